//! The shims' place on `PATH`.

use std::ffi::OsString;
use std::path::PathBuf;

use super::{Error, Result};
use crate::store::Store;
use crate::sys::{self, Environment};

/// What goes first on a session's `PATH`: the shims, then their stand-ins for when the binary is gone.
pub fn session_folders(store: &Store) -> [PathBuf; 2] {
    [store.shims(), store.path("stand-ins")]
}

/// Moves whatever shims are on `PATH` to its front.
pub(super) fn put_shims_first(env: &mut Environment) {
    let (shims, rest): (Vec<_>, Vec<_>) = env.search_path().partition(|folder| sys::is_shim_folder(folder));
    if !shims.is_empty()
        && let Ok(path) = join(shims.into_iter().chain(rest))
    {
        env.set("PATH", path);
    }
}

/// Folders as a value for `PATH`.
pub(super) fn join(folders: impl IntoIterator<Item = PathBuf>) -> Result<OsString> {
    let folders: Vec<_> = folders.into_iter().collect();
    std::env::join_paths(&folders).map_err(|_| Error::NotForPath(folders.into_iter().next().unwrap_or_default()))
}
