//! Codex skips a hook until its config holds a hash of it.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::entry::{Form, HookCall, handler_binary};
use super::receipt;
use super::switches::settings_of;
use crate::clients::{Attach, Client, Moment};
use crate::repo::Location;
use crate::sys::Environment;

/// Where Codex says that a hook is from, if its `-c` flags define it.
const FLAGS_FILE: &str = "/<session-flags>/config.toml";
const USUAL_TIMEOUT_SECONDS: u64 = 600;

/// The settings for `-c` that define our hook and vouch for it alone, for one run.
pub(super) fn vouched_hook(call: HookCall<'_>) -> Vec<String> {
    let Form::Json { entry, .. } = call.form() else { return Vec::new() };
    let results = call.client.other_events.iter().filter(|it| call.hears_results && matches!(it.1, Moment::AfterTool));
    let (mut settings, mut trusted) = (Vec::new(), Vec::new());
    for (event, moment) in call.client.events.iter().chain(results) {
        let handler = &call.at(*moment, &entry)["hooks"][0];
        let (command, timeout) = (&handler["command"], &handler["timeout"]);
        settings.push(format!(r#"hooks.{event}=[{{hooks=[{{type="command",command={command},timeout={timeout}}}]}}]"#));
        trusted.push(format!(
            r#""{}"={{trusted_hash="{}"}}"#,
            key(FLAGS_FILE.as_ref(), event, [0, 0]),
            hash(event, handler)
        ));
    }
    settings.push(format!("hooks.state={{{}}}", trusted.join(",")));
    settings
}

/// Whether the client would skip our hook in this file, because the person has not trusted it as it now is.
pub fn awaits_trust(client: Client, file: &Path, env: &Environment) -> bool {
    let guarding = client.events.iter().find(|(_, moment)| matches!(moment, Moment::BeforeTool));
    let Some((event, _)) = guarding.filter(|_| matches!(client.attach, Attach::TrustedConfig)) else { return false };
    // In a linked worktree it reads the main checkout's file.
    let linked = Location::find(env.cwd()).filter(|it| it.loan.is_none() && file == it.top().join(client.project_file));
    let file = &linked.map_or_else(|| file.to_owned(), |it| it.main_checkout().join(client.project_file));
    let text = |file: &Path| receipt::read(file).ok().flatten().unwrap_or_default();
    let states = |file: PathBuf| Some(toml::from_str::<Value>(&text(&file)).ok()?["hooks"]["state"].clone());
    let states: Vec<_> = settings_of(client, env).into_iter().filter_map(states).collect();
    let is_trusted = |place, handler| {
        let mut states = states.iter().map(|states| &states[key(file, event, place)]);
        states.any(|state| state["trusted_hash"] == hash(event, handler) && state["enabled"] != false)
    };
    let hooks: Value = serde_json::from_str(&text(file)).unwrap_or_default();
    !items(&hooks["hooks"][event]).any(|(group, entry)| {
        items(&entry["hooks"])
            .any(|(at, handler)| handler_binary(handler).is_some() && is_trusted([group, at], handler))
    })
}

fn items(list: &Value) -> impl Iterator<Item = (usize, &Value)> {
    list.as_array().into_iter().flatten().enumerate()
}

fn key(file: &Path, event: &str, [group, handler]: [usize; 2]) -> String {
    format!("{}:{}:{group}:{handler}", file.display(), heck::AsSnakeCase(event))
}

/// Of the hook with its defaults filled in, and its keys sorted.
fn hash(event: &str, handler: &Value) -> String {
    let timeout = handler["timeout"].as_u64().unwrap_or(USUAL_TIMEOUT_SECONDS);
    let handler = json!({"async": false, "command": handler["command"], "timeout": timeout, "type": "command"});
    let hook = json!({"event_name": heck::AsSnakeCase(event).to_string(), "hooks": [handler]});
    format!("sha256:{}", hex::encode(Sha256::digest(hook.to_string())))
}
