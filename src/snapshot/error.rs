//! What can go wrong in saving and undoing.

use std::path::PathBuf;

use super::id::SnapshotId;
use crate::repo::{self, BranchName, ObjectId, RefName};
use crate::store::{self, Timestamp};
use crate::sys::fs::FileError;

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
    File(#[from] FileError),
    #[error("no git repository is there yet")]
    NoRepository,
    #[error("there is no snapshot `{0}`")]
    #[diagnostic(help("`lanekeeper snapshots --all` lists them"))]
    Unknown(String),
    #[error("this checkout has no timeline yet")]
    #[diagnostic(help("an agent's session starts one, unless `snapshots.timeline` is off"))]
    NoPoints,
    #[error("there is no point `{0}` in this checkout")]
    #[diagnostic(help("give an id from `lanekeeper timeline`, an age such as 10m, a time such as 14:30, or `start`"))]
    UnknownPoint(String),
    #[error("`{when}` is before the first point, which was taken at {time}")]
    #[diagnostic(help("name point {first} to go back as far as there is"))]
    BeforeFirstPoint { when: String, first: SnapshotId, time: Timestamp },
    #[error("git no longer has commit {0}, which that point stands on")]
    #[diagnostic(help("fetch it from another clone, or take single files with `lanekeeper undo PATH`"))]
    PointGone(ObjectId),
    #[error("several snapshots or points begin with `{0}`")]
    #[diagnostic(help("give more of the id"))]
    Ambiguous(String),
    #[error("{} is no longer a folder, and undo never follows a link", .0.display())]
    #[diagnostic(help("move it aside"))]
    InTheWay(PathBuf),
    #[error("{} now belongs to another worktree", .0.display())]
    #[diagnostic(help("remove that one first"))]
    NameTaken(PathBuf),
    #[error("snapshot {0} is of an earlier lane, and a new one is in its folder")]
    #[diagnostic(help("name the files that you want after the id; `lanekeeper snapshots show {0}` lists them"))]
    LaneTaken(SnapshotId),
    #[error("{} was committed, and git no longer has its content ({id})", path.display())]
    #[diagnostic(help("undo what discarded that commit first"))]
    GoneFromGit { path: PathBuf, id: ObjectId },
    #[error("git no longer has all the history of {0}")]
    #[diagnostic(help("undo the later snapshots that discarded commits first"))]
    HistoryGone(ObjectId),
    #[error("that landing has been pushed: {remote} has it")]
    #[diagnostic(help("take it back with a new commit: `git revert {revert}`"))]
    LandingPushed { remote: RefName, revert: String },
    #[error("{target} has later commits, which undo would drop: {commits}")]
    #[diagnostic(help("take those back first, or keep them and use `git revert` or `lanekeeper lane integrate`"))]
    LandingBuiltOn { target: BranchName, commits: String },
    #[error("uncommitted work is in the files that the landing changed: {0}")]
    #[diagnostic(help("stash it or move it aside, and undo again"))]
    LandingEdited(String),
    #[error("a git operation is in progress in {}", .0.display())]
    #[diagnostic(help("finish or abort it, and undo again"))]
    LandingBusy(PathBuf),
    #[error("undo would replace what it cannot save first: {0}")]
    #[diagnostic(help("move that aside, or raise the cap in [snapshots]"))]
    PresentUncovered(String),
    #[error("the client's sandbox forbids saving this, and its hook has not")]
    #[diagnostic(help("run the command by itself, so that the hook sees it"))]
    NotSavedByHook,
}

impl Error {
    /// Whether a landing cannot be taken back as things stand.
    pub fn is_refusal(&self) -> bool {
        matches!(
            self,
            Self::LandingPushed { .. } | Self::LandingBuiltOn { .. } | Self::LandingEdited(_) | Self::LandingBusy(_)
        )
    }
}
