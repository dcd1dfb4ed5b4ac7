//! Where this program is, for the links and scripts that start it.

use std::path::PathBuf;
use std::sync::OnceLock;

use super::error::{Error, Result};
use crate::sys::Environment;

pub fn this_binary() -> Result<PathBuf> {
    // Once an upgrade has replaced the file, the system no longer tells a long-lived process where it was.
    static FOUND: OnceLock<PathBuf> = OnceLock::new();
    if let Some(this) = FOUND.get() {
        return Ok(this.clone());
    }
    let this = std::env::current_exe().and_then(|this| this.canonicalize()).map_err(Error::NoBinary)?;
    Ok(FOUND.get_or_init(|| this).clone())
}

/// A path to this binary that will outlast an upgrade: a package manager keeps the link on `PATH`, not its target.
pub fn binary(env: &Environment) -> Result<PathBuf> {
    let this = this_binary()?;
    let mut on_path = env.search_path().filter(|folder| folder.is_absolute()).map(|folder| folder.join("lanekeeper"));
    Ok(on_path.find(|path| path.exists() && path.canonicalize().is_ok_and(|target| target == this)).unwrap_or(this))
}
