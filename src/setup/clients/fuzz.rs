//! What must hold for any file of another program's settings.

use super::entry::HookCall;
use super::settings::{self, Events, Worktrees};
use crate::clients::Client;

/// A file is refused, or our hook goes into it and comes out again.
pub fn client_settings(bytes: &[u8]) {
    let Ok(text) = str::from_utf8(bytes) else { return };
    crate::sys::yaml::settings(text);
    for client in Client::all() {
        settings::off_switch(text, client);
        let call = HookCall { client, binary: "/bin/lanekeeper", label: None, hears_results: false };
        let Ok(with) = settings::with_hooks_at(Events::of(client), text, call, Worktrees::Lanes) else { continue };
        assert!(settings::binary_in(&with, client).is_some() && settings::sees_every_call(&with, client), "{client}");
        let without = settings::without_hooks(&with, client).expect("what we wrote can be read");
        assert_eq!(settings::binary_in(&without.unwrap_or_default(), client), None, "{client}");
    }
}
