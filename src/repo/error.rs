//! What can go wrong with a repository.

use std::path::PathBuf;

use bstr::BString;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum Error {
    #[error("{} is not in a git repository", .0.display())]
    #[diagnostic(help("go to one, or make one with `git init`"))]
    NoRepository(PathBuf),
    #[error("{} is a worktree whose repository is not where it was", .0.display())]
    #[diagnostic(help(
        "if the main checkout has moved, go there and run `lanekeeper status` or `git worktree repair`"
    ))]
    Stranded(PathBuf),
    #[error("something else changed the stash meanwhile")]
    #[diagnostic(help("look at `git stash list`, and run the same command again"))]
    StashChanged,
    #[error("{} is a bare repository, which has no files", .0.display())]
    #[diagnostic(help("go to a checkout"))]
    Bare(PathBuf),
    #[error("git is not on PATH")]
    #[diagnostic(help("install it"))]
    NoGit,
    #[error("`git {command}` failed: {stderr}")]
    Git { command: String, stderr: String },
    #[error("the disk that holds {} is full", .0.display())]
    #[diagnostic(help("make room there, and try again"))]
    DiskFull(PathBuf),
    #[error("git could not reach the remote ({0})")]
    Unreachable(std::process::ExitStatus),
    #[error("`{0}` names no commit here")]
    #[diagnostic(help("`git log --all --oneline` lists them"))]
    UnknownRevision(BString),
    #[error(transparent)]
    File(#[from] crate::sys::fs::FileError),
    #[error("cannot {doing}")]
    #[diagnostic(help("if the repository is damaged, `git status` or `git fsck` says how"))]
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
