//! Why a sandbox cannot start, or cannot be left.

use std::io;
use std::path::PathBuf;

use crate::sys::fs::FileError;
use crate::{repo, setup, store};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum Error {
    #[error("this system cannot confine files, so nothing was run")]
    #[diagnostic(help("the sandbox needs Linux 6.2 or later with Landlock switched on; or run without the sandbox"))]
    NoLandlock,
    #[error("a sandbox that can write in {} could change what guards it ({})", .outer.display(), .inner.display())]
    #[diagnostic(help("start in a project's own folder, and name narrower folders in `[sandbox] write`"))]
    TooWide { outer: PathBuf, inner: PathBuf },
    #[error("the `lanekeeper run` of this sandbox does not answer ({0})")]
    #[diagnostic(help("only commands that read can run now; commits are safe, so start the session again"))]
    Gone(io::Error),
    #[error("{0}")]
    #[diagnostic(help("`lanekeeper outside -- COMMAND` asks a person to let one command out of the sandbox"))]
    Withheld(String),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Repo(#[from] repo::Error),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Setup(#[from] setup::Error),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Store(#[from] store::Error),
}
