//! What can go wrong in saving and undoing.

use std::path::PathBuf;

use crate::repo::{self, ObjectId};
use crate::store;
use crate::sys::fs::FileError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Repo(#[from] repo::Error),
    #[error(transparent)]
    File(#[from] FileError),
    #[error("no git repository is there yet")]
    NoRepository,
    #[error("there is no snapshot `{0}`; `lanekeeper snapshots --all` lists them")]
    Unknown(String),
    #[error("several snapshots begin with `{0}`; give more of the id")]
    Ambiguous(String),
    #[error("{} is no longer a folder, and undo never follows a link; move it aside", .0.display())]
    InTheWay(PathBuf),
    #[error("{} now belongs to another worktree; remove that one first", .0.display())]
    NameTaken(PathBuf),
    #[error("{} was committed, and git no longer has its content ({id}); undo what discarded that commit first", path.display())]
    GoneFromGit { path: PathBuf, id: ObjectId },
    #[error("git no longer has all the history of {0}; undo the later snapshots that discarded commits first")]
    HistoryGone(ObjectId),
    #[error("undo would replace what it cannot save first: {0}; move that aside, or raise the cap in [snapshots]")]
    PresentUncovered(String),
    #[error(
        "the client's sandbox forbids saving this, and its hook has not; run the command by itself, so that the hook sees it"
    )]
    NotSavedByHook,
}
