//! Why the gate could not decide.

use std::path::PathBuf;

use crate::snapshot::SnapshotId;
use crate::{authority, policy, provenance, repo, snapshot, store};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Authority(#[from] authority::Error),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Config(#[from] policy::Error),
    #[error(transparent)]
    Repo(#[from] repo::Error),
    #[error(transparent)]
    Provenance(#[from] provenance::Error),
    #[error("cannot save what this would discard")]
    Snapshot(#[from] snapshot::Error),
    #[error("cannot seal the commit")]
    Seal(#[source] provenance::Error),
    #[error("this hook needs git's arguments; call it with \"$@\"")]
    NoHookArguments,
    #[error("{} is outside this session's workspace; a person may run `lanekeeper undo {snapshot}`", path.display())]
    UndoOutside { path: PathBuf, snapshot: SnapshotId },
}
