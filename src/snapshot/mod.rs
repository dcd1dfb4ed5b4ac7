//! Undo: working out what a command would lose, saving it, and bringing it back.
//!
//! A `Plan` scans the disk and writes nothing. Saving it puts a `Snapshot` on the `SnapshotStore`. An `Undo` compares a
//! snapshot with the present, and saves the present through a plan of its own before it changes anything.

mod choose;
mod contents;
mod coverage;
mod losses;
mod model;
mod plan;
mod prune;
mod save;
mod scan;
mod storage;
mod undo;

use std::io;
use std::path::{Path, PathBuf};

pub use choose::{LONG_RUN, Place};
pub use coverage::Coverage;
pub use losses::{shown, size};
pub use model::{GitState, RemoteTip, Role, Snapshot, SnapshotId, State, Weight};
use plan::Plan;
pub use storage::SnapshotStore;
pub use undo::{Step, Undo, Undone};

use crate::authority::SessionId;
use crate::repo::changes::Oid;
use crate::{repo, store};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Repo(#[from] repo::Error),
    #[error("cannot {doing} {}: {cause}", path.display())]
    File { doing: &'static str, path: PathBuf, cause: io::Error },
    #[error("there is no snapshot `{0}`; `lanekeeper snapshots --all` lists them")]
    Unknown(String),
    #[error("several snapshots begin with `{0}`; give more of the id")]
    Ambiguous(String),
    #[error("{} is no longer a folder, and undo never follows a link; move it aside", .0.display())]
    InTheWay(PathBuf),
    #[error("{} now belongs to another worktree; remove that one first", .0.display())]
    NameTaken(PathBuf),
    #[error("{} was committed, and git no longer has its content ({id}); undo what discarded that commit first", path.display())]
    GoneFromGit { path: PathBuf, id: Oid },
    #[error("git no longer has all the history of {0}; undo the later snapshots that discarded commits first")]
    HistoryGone(Oid),
    #[error("undo would replace what it cannot save first: {0}; move that aside, or raise the cap in [snapshots]")]
    PresentUncovered(String),
    #[error(
        "the client's sandbox forbids saving this, and its hook has not; run the command by itself, so that the hook sees it"
    )]
    NotSavedByHook,
}

impl Error {
    /// For `map_err`: names one of the user's files, and what was being done to it.
    fn file(doing: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::File { doing, path: path.to_owned(), cause }
    }
}

/// Why a snapshot is taken.
pub struct Cause<'a> {
    pub command: &'a str,
    pub session: Option<&'a SessionId>,
    /// The workspace that the command ran in.
    pub checkout: &'a Path,
}
