//! What can go wrong with a repository.

use std::path::PathBuf;

use bstr::BString;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} is not in a git repository; go to one, or make one with `git init`", .0.display())]
    NoRepository(PathBuf),
    #[error("{} is a bare repository, which has no files; go to a checkout", .0.display())]
    Bare(PathBuf),
    #[error("git is not on PATH; install it")]
    NoGit,
    #[error("`git {command}` failed: {stderr}")]
    Git { command: String, stderr: String },
    #[error("`{0}` names no commit here; `git log --all --oneline` lists them")]
    UnknownRevision(BString),
    #[error(transparent)]
    File(#[from] crate::sys::fs::FileError),
    #[error("cannot {doing}")]
    Other { doing: String, source: Box<dyn std::error::Error + Send + Sync> },
}

/// Names what was being done when gix or the disk failed.
pub(super) trait Doing<T> {
    fn doing(self, what: impl Into<String>) -> Result<T>;
}

impl<T, E: Into<Box<dyn std::error::Error + Send + Sync>>> Doing<T> for std::result::Result<T, E> {
    fn doing(self, what: impl Into<String>) -> Result<T> {
        self.map_err(|source| Error::Other { doing: what.into(), source: source.into() })
    }
}
