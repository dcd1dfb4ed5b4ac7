//! Why something could not be set up.

use std::io;
use std::path::PathBuf;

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
