//! The shims' place on `PATH`.

use std::ffi::OsString;
use std::path::PathBuf;

use super::{Error, Result};
use crate::store::Store;

/// What goes first on a session's `PATH`: the shims, then their stand-ins for when the binary is gone.
pub fn session_folders(store: &Store) -> [PathBuf; 2] {
    [store.shims(), store.path("stand-ins")]
}

/// Folders as a value for `PATH`.
pub(super) fn join(folders: impl IntoIterator<Item = PathBuf>) -> Result<OsString> {
    let folders: Vec<_> = folders.into_iter().collect();
    std::env::join_paths(&folders).map_err(|_| Error::NotForPath(folders.into_iter().next().unwrap_or_default()))
}
