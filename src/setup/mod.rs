//! What lanekeeper puts on disk for others to call: shims, git hooks and clients' settings.

pub mod clients;
pub mod doctor;
pub mod git_hooks;
pub mod repository;
pub mod session_env;
pub mod shims;
pub mod startup;
mod template;
pub mod usage;

use std::io;
use std::path::PathBuf;

use crate::sys::Environment;
use crate::sys::fs::FileError;
use crate::{repo, store};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Repo(#[from] repo::Error),
    #[error("cannot tell where lanekeeper's own binary is: {0}")]
    NoBinary(io::Error),
    #[error("{} cannot go on PATH, because it holds a colon; set LANEKEEPER_HOME to another folder", .0.display())]
    NotForPath(PathBuf),
    #[error("another tool wrote {}; move it to {}, where it will still run, and try again", hook.display(), home.display())]
    StrayHook { hook: PathBuf, home: PathBuf },
    #[error("{0}; check that it is yours and writable")]
    File(#[from] FileError),
}

fn this_binary() -> Result<PathBuf> {
    std::env::current_exe().and_then(|this| this.canonicalize()).map_err(Error::NoBinary)
}

/// A path to this binary that will outlast an upgrade: a package manager keeps the link on `PATH`, not its target.
fn binary(env: &Environment) -> Result<PathBuf> {
    let this = this_binary()?;
    let mut on_path = env.search_path().filter(|folder| folder.is_absolute()).map(|folder| folder.join("lanekeeper"));
    Ok(on_path.find(|path| path.exists() && path.canonicalize().is_ok_and(|target| target == this)).unwrap_or(this))
}
