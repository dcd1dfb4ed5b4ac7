//! What can go wrong with a lane, and what lanekeeper declines to do.

use std::path::PathBuf;

use crate::policy::settings::lanes::Provider;
use crate::repo::BranchName;
use crate::session::{self, Failure};
use crate::store::SessionId;
use crate::store::lanes::{BadName, LaneName, LaneStatus};
use crate::sys::fs::FileError;
use crate::{authority, policy, provenance, repo, snapshot, store};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Repo(#[from] repo::Error),
    #[error(transparent)]
    Authority(#[from] authority::Error),
    #[error(transparent)]
    Config(#[from] policy::Error),
    #[error(transparent)]
    Provenance(#[from] provenance::Error),
    #[error("cannot save the lane's files, so it stays")]
    Snapshot(#[from] snapshot::Error),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Session(#[from] session::Error),
    #[error(transparent)]
    BadName(#[from] BadName),
    #[error("`{0}` cannot be a branch's name; `git help check-ref-format` has the rules")]
    BadBranch(BranchName),
    #[error("there is no lane {0}; `lanekeeper lane list` shows them")]
    Unknown(LaneName),
    #[error("this folder is not in a lane; name one from `lanekeeper lane list`")]
    NotInLane,
    #[error("lane {0} already exists; work in it with `lanekeeper run --lane {0}`, or choose another name")]
    Exists(LaneName),
    #[error("lane {0} is {1}; `lanekeeper lane resume {0}` checks its branch out again")]
    NotActive(LaneName, LaneStatus),
    #[error("branch {0} already exists; choose another name, or another branch with --branch")]
    BranchExists(BranchName),
    #[error("there is no branch {0}; `git branch` lists them")]
    NoBranch(BranchName),
    #[error("lane {0} has no branch any more; make it anew with `lanekeeper lane new {0}`")]
    BranchGone(LaneName),
    #[error("{} already exists; move it away, or choose another name", .0.display())]
    PathTaken(PathBuf),
    #[error("this repository has no commit yet; make one first")]
    NoCommit,
    #[error("uncommitted changes can be carried only onto HEAD; give --allow-dirty or --from, not both")]
    CarryElsewhere,
    #[error("provider {provider} cannot make this lane: {why}; use --provider git-worktree")]
    Provider { provider: Provider, why: String },
    #[error("the set-up command `{line}` {how}; fix it, or `lanes.setup`\n{output}")]
    Setup { line: String, how: Failure, output: String },
    #[error("lane {name} is not at that path; confirm with --confirm {}", shell_words::quote(&path.to_string_lossy()))]
    WrongPath { name: LaneName, path: PathBuf },
    #[error("lane {0} has no target branch; name one with --into")]
    NoTarget(LaneName),
    #[error("a lane cannot land on its own branch, {0}; name another with --into")]
    OwnBranch(BranchName),
    #[error("there is no such thing as `{what}`; {known}")]
    NoSuchItem { what: String, known: String },
    #[error("session {0} has no checkpoint; make one with `lanekeeper session checkpoint {0}`")]
    NoCheckpoint(SessionId),
    #[error("session {0} does not work in a repository, so it has no files to mark")]
    NoFiles(SessionId),
    #[error("an agent can do this only for its own session, or one that it started; {0} is neither")]
    NotYourSession(SessionId),
}

/// A sound request that the state of the work rules out. Nothing has changed.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error(
        "this checkout has uncommitted changes ({}); commit them, carry them with --allow-dirty, or leave them behind with --from HEAD",
        some_of(.0)
    )]
    DirtySource(Vec<PathBuf>),
    #[error("lane {lane} is in use by {owner}; wait for that session to end")]
    InUse { lane: LaneName, owner: String },
    #[error("lane {lane} belongs to {owner}; a person can hand it over with `lanekeeper lane assign {lane} SESSION`")]
    NotYours { lane: LaneName, owner: String },
    #[error("lane {lane} has {what}; commit that work, or add --force to save it and remove the lane")]
    Unsaved { lane: LaneName, what: String },
    #[error("lane {lane} holds more than a snapshot can save. {what} Move or delete that first")]
    Unsavable { lane: LaneName, what: String },
    #[error("lane {lane} is locked ({reason}); unlock it with `git worktree unlock`")]
    Locked { lane: LaneName, reason: String },
    #[error("lane {lane} has {what}; commit or stash that first")]
    Uncommitted { lane: LaneName, what: String },
    #[error("lane {lane} has commits checked out that {branch} lacks; switch back to that branch, and merge them")]
    HeadOffBranch { lane: LaneName, branch: BranchName },
    #[error("another git holds {}; wait for it, or delete the file if that git has crashed", .0.display())]
    IndexLocked(PathBuf),
    #[error("lane {0} has gained commits since this was decided; run the command again")]
    Moved(LaneName),
    #[error(
        "the required check `{0}` is in a .lanekeeper.toml that is not trusted; a person must run `lanekeeper trust`"
    )]
    Untrusted(String),
    #[error("lane {lane} needs a person's sign-off. {why} Give it with `lanekeeper lane sign-off {lane}`")]
    Unreviewed { lane: LaneName, why: String },
    #[error("{} has uncommitted work in the way ({}); commit it or move it aside", checkout.display(), some_of(paths))]
    InTheWay { checkout: PathBuf, paths: Vec<PathBuf> },
    #[error("{} has a {operation} in progress; finish or abort it first", checkout.display())]
    Busy { checkout: PathBuf, operation: &'static str },
    #[error("{0} is checked out in several places; switch all but one of them to another branch")]
    SeveralCheckouts(BranchName),
    #[error(
        "{target} has commits that lane {lane} lacks, so it cannot fast-forward; rebase the lane, or use --strategy merge"
    )]
    Diverged { lane: LaneName, target: BranchName },
    #[error("{0} moved each time that the checks ran; try again when it is quieter")]
    TargetKeptMoving(BranchName),
    #[error("lane {lane} cannot be closed yet: {}", owed.join("; "))]
    CloseoutIncomplete { lane: LaneName, owed: Vec<String> },
}

/// A few paths in words, and how many more there are.
pub(super) fn some_of<P: AsRef<std::path::Path>>(paths: &[P]) -> String {
    const SHOWN: usize = 8;
    let shown: Vec<_> =
        paths.iter().take(SHOWN).map(|path| path.as_ref().to_string_lossy().replace('\n', "\\n")).collect();
    match paths.len().saturating_sub(SHOWN) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
