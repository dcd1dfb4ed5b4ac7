//! Why a session cannot start, or cannot serve a call.

use std::path::PathBuf;

use crate::sys::fs::FileError;
use crate::{authority, gate, policy, repo, sandbox, setup, snapshot, store};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum Error {
    #[error(transparent)]
    #[diagnostic(transparent)]
    Authority(#[from] authority::Error),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Config(#[from] policy::Error),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Gate(#[from] gate::Error),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Repo(#[from] repo::Error),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Sandbox(#[from] sandbox::Error),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Setup(#[from] setup::Error),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Clients(#[from] setup::clients::Error),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Snapshot(#[from] snapshot::Error),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Store(#[from] store::Error),
    #[error("the scope {} is no folder", .0.display())]
    #[diagnostic(help("correct the contract's `scope`"))]
    NoSuchScope(PathBuf),
    #[error("an agent can only add notes to its own session")]
    #[diagnostic(help("leave out --session"))]
    NotYourJournal,
}
