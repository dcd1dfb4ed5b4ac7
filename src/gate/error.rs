//! Why the gate could not decide.

use std::path::PathBuf;

use crate::snapshot::SnapshotId;
use crate::{authority, policy, provenance, repo, snapshot, store};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum Error {
    #[error("the sandbox's git config leads the remote {0} to another place than the person's does")]
    #[diagnostic(help("put its URL back, and remove any `insteadOf` for it"))]
    DisguisedRemote(String),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Authority(#[from] authority::Error),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Config(#[from] policy::Error),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Repo(#[from] repo::Error),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Provenance(#[from] provenance::Error),
    #[error("cannot save what this would discard")]
    #[diagnostic(transparent)]
    Snapshot(#[from] snapshot::Error),
    #[error("cannot seal the commit")]
    #[diagnostic(transparent)]
    Seal(#[source] provenance::Error),
    #[error("this hook needs git's arguments")]
    #[diagnostic(help("call it with \"$@\""))]
    NoHookArguments,
    #[error("{} is outside this session's workspace", path.display())]
    #[diagnostic(help("a person may run `lanekeeper undo {snapshot}`"))]
    UndoOutside { path: PathBuf, snapshot: SnapshotId },
}
