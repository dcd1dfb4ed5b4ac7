//! Why something could not be set up.

use std::io;
use std::path::PathBuf;

use crate::sys::fs::FileError;
use crate::{repo, store};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum Error {
    #[error(transparent)]
    #[diagnostic(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Repo(#[from] repo::Error),
    #[error("cannot tell where lanekeeper's own binary is: {0}")]
    NoBinary(io::Error),
    #[error("{} cannot go on PATH, because it holds a colon", .0.display())]
    #[diagnostic(help("set LANEKEEPER_HOME to another folder"))]
    NotForPath(PathBuf),
    #[error("another tool wrote {}", hook.display())]
    #[diagnostic(help("move it to {}, where it will still run, and try again", home.display()))]
    StrayHook { hook: PathBuf, home: PathBuf },
    #[error(transparent)]
    #[diagnostic(help("check that it is yours and writable"))]
    File(#[from] FileError),
}
