//! Why a client's settings could not be changed.

use std::path::{Path, PathBuf};

use super::unfit::Unfit;
use crate::clients::Client;
use crate::sys::fs::FileError;
use crate::{repo, setup, store};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum Error {
    #[error(transparent)]
    #[diagnostic(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Repo(#[from] repo::Error),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Setup(#[from] setup::Error),
    #[error("{} was left as it is, because {why}", path.display())]
    #[diagnostic(help("correct it or move it aside"))]
    Unfit { path: PathBuf, why: Unfit },
    #[error(transparent)]
    #[diagnostic(help("check that it is yours and writable"))]
    File(#[from] FileError),
    #[error("a client's settings cannot name {}, which is not UTF-8", .0.display())]
    #[diagnostic(help("install lanekeeper elsewhere"))]
    OddBinary(PathBuf),
    #[error("a client's command cannot name {}, which is not UTF-8", .0.display())]
    #[diagnostic(help("set LANEKEEPER_HOME to another folder, or start the client with `lanekeeper run`"))]
    OddStateFolder(PathBuf),
    #[error("there is no place for the user's settings")]
    #[diagnostic(help("set HOME"))]
    NoHome,
    #[error("`{0}` is a git hook's name, so it cannot be a client's")]
    #[diagnostic(help("rename [clients.{0}] in your config"))]
    GitHookName(Client),
    #[error("{0} reads hooks only from your own settings, and from no project's")]
    #[diagnostic(help("run `lanekeeper init --agent {0} --user`"))]
    UserOnly(Client),
    #[error("a hook in {} would switch off the `{event}` hooks in {}", file.display(), beside.display())]
    #[diagnostic(help("move them to the top level of {}, and try again", file.display()))]
    WouldOverrule { file: PathBuf, beside: PathBuf, event: &'static str },
    #[error("{0}")]
    Unattached(String),
}

impl Error {
    pub(super) fn unfit(path: &Path) -> impl FnOnce(Unfit) -> Self {
        move |why| Self::Unfit { path: path.to_owned(), why }
    }
}
