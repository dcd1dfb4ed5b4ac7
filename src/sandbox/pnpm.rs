//! Telling pnpm where its store is.
//!
//! Untold, it tests a write in the folder above the store, which holds programs on `PATH` and is closed. It would then
//! keep a store in the checkout, where the next `git add` takes it.

use std::path::Path;

use bstr::ByteSlice;

use super::places::in_home;
use crate::sys::Environment;

/// The second is for pnpm 11.
const VARIABLES: [&str; 2] = ["npm_config_store_dir", "pnpm_config_store_dir"];

pub fn name_store(workspace: &Path, env: &mut Environment) {
    let Some(store) = in_home([".local/share/pnpm/store"], env).pop().filter(|it| it.is_dir()) else { return };
    // npm warns of a variable that it does not know.
    if !workspace.join("package-lock.json").exists() && !is_named(workspace, env) {
        VARIABLES.into_iter().for_each(|name| env.set(name, &store));
    }
}

/// A variable would override the user's own choice.
fn is_named(workspace: &Path, env: &Environment) -> bool {
    let own = in_home([".npmrc", ".config/pnpm/rc", ".config/pnpm/config.yaml"], env);
    let files = own.into_iter().chain([".npmrc", "pnpm-workspace.yaml"].map(|name| workspace.join(name)));
    env.vars().any(|(name, _)| VARIABLES.iter().any(|it| name.eq_ignore_ascii_case(it)))
        || files.flat_map(std::fs::read).any(|text| text.contains_str("store-dir") || text.contains_str("storeDir"))
}
