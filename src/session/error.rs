//! Why a session cannot start, or cannot serve a call.

use std::path::PathBuf;

use crate::sys::fs::FileError;
use crate::{authority, gate, policy, repo, setup, snapshot, store};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Authority(#[from] authority::Error),
    #[error(transparent)]
    Config(#[from] policy::Error),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Gate(#[from] gate::Error),
    #[error(transparent)]
    Repo(#[from] repo::Error),
    #[error(transparent)]
    Setup(#[from] setup::Error),
    #[error(transparent)]
    Clients(#[from] setup::clients::Error),
    #[error(transparent)]
    Snapshot(#[from] snapshot::Error),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error("the scope {} is no folder; correct the contract's `scope`", .0.display())]
    NoSuchScope(PathBuf),
    #[error("an agent can only add notes to its own session; leave out --session")]
    NotYourJournal,
}
