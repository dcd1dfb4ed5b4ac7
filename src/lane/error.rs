//! What can go wrong with a lane, and what lanekeeper declines to do.

use std::path::PathBuf;

use crate::policy::settings::HostName;
use crate::policy::settings::lanes::Provider;
use crate::repo::{BranchName, Upstream};
use crate::session::{self, Failure};
use crate::store::SessionId;
use crate::store::lanes::{BadName, LaneName, LaneStatus};
use crate::sys::fs::FileError;
use crate::{authority, policy, provenance, repo, snapshot, store};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum Error {
    #[error(transparent)]
    #[diagnostic(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Repo(#[from] repo::Error),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Authority(#[from] authority::Error),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Config(#[from] policy::Error),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Provenance(#[from] provenance::Error),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Snapshot(#[from] snapshot::Error),
    #[error("cannot save the lane's files, so it stays")]
    #[diagnostic(transparent)]
    NotSaved(#[source] snapshot::Error),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Host(#[from] super::remote::Error),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Session(#[from] session::Error),
    #[error(transparent)]
    BadName(#[from] BadName),
    #[error("`{0}` cannot be a branch's name")]
    #[diagnostic(help("`git help check-ref-format` has the rules"))]
    BadBranch(BranchName),
    #[error("there is no lane {0}")]
    #[diagnostic(help("`lanekeeper lane list` shows them"))]
    Unknown(LaneName),
    #[error("this folder is not in a lane")]
    #[diagnostic(help("name one from `lanekeeper lane list`"))]
    NotInLane,
    #[error("lane {0} already exists")]
    #[diagnostic(help("work in it with `lanekeeper run --lane {0}`, or choose another name"))]
    Exists(LaneName),
    #[error("lane {0} is {1}")]
    #[diagnostic(help("`lanekeeper lane resume {0}` checks its branch out again"))]
    NotActive(LaneName, LaneStatus),
    #[error("branch {0} already exists")]
    #[diagnostic(help("choose another name, or another branch with --branch"))]
    BranchExists(BranchName),
    #[error("there is no branch {0}")]
    #[diagnostic(help("`git branch` lists them"))]
    NoBranch(BranchName),
    #[error("lane {0} has no branch any more")]
    #[diagnostic(help("make it anew with `lanekeeper lane new {0}`"))]
    BranchGone(LaneName),
    #[error("{} already exists", .0.display())]
    #[diagnostic(help("move it away, or choose another name"))]
    PathTaken(PathBuf),
    #[error("this repository has no commit yet")]
    #[diagnostic(help("make one first"))]
    NoCommit,
    #[error("a sandbox could not write in a new lane")]
    #[diagnostic(help("work on a branch in this one, or ask a person to start another"))]
    InSandbox,
    #[error("a push from here would run the main checkout's hooks outside the sandbox")]
    #[diagnostic(help("leave out --push, and then run `git push` in the lane"))]
    PushFromSandbox,
    #[error("uncommitted changes can be carried only onto HEAD")]
    #[diagnostic(help("give --allow-dirty or --from, not both"))]
    CarryElsewhere,
    #[error("provider {provider} cannot make this lane: {why}")]
    #[diagnostic(help("use --provider git-worktree"))]
    Provider { provider: Provider, why: String },
    #[error("the set-up command `{line}` {how}\n{}", output.trim_end())]
    #[diagnostic(help("fix it, or `lanes.setup`"))]
    Setup { line: String, how: Failure, output: String },
    #[error("{0} has no remote to be pushed to")]
    #[diagnostic(help("add one with `git remote add`, or leave out --push"))]
    NoRemote(BranchName),
    #[error("removing lane {name} needs its path as a confirmation")]
    #[diagnostic(help("add --confirm {}", shell_words::quote(&path.to_string_lossy()).into_owned()))]
    Unconfirmed { name: LaneName, path: PathBuf },
    #[error("lane {name} is not at that path")]
    #[diagnostic(help("confirm with --confirm {}", shell_words::quote(&path.to_string_lossy()).into_owned()))]
    WrongPath { name: LaneName, path: PathBuf },
    #[error("lane {0} has no target branch")]
    #[diagnostic(help("name one with --into"))]
    NoTarget(LaneName),
    #[error("a lane cannot land on its own branch, {0}")]
    #[diagnostic(help("name another with --into"))]
    OwnBranch(BranchName),
    #[error("there is no such thing as `{what}`")]
    #[diagnostic(help("{known}"))]
    NoSuchItem { what: String, known: String },
    #[error("session {0} has no checkpoint")]
    #[diagnostic(help("make one with `lanekeeper session checkpoint {0}`, or name a point with --at"))]
    NoCheckpoint(SessionId),
    #[error("the point's files could not all be written: {0}")]
    #[diagnostic(help("try another point from `lanekeeper timeline`"))]
    PointNotCopied(String),
    #[error("session {0} does not work in a repository, so it has no files to mark")]
    NoFiles(SessionId),
    #[error("an agent can do this only for its own session, or one that it started")]
    #[diagnostic(help("{0} is neither"))]
    NotYourSession(SessionId),
}

/// A sound request that the state of the work rules out. Nothing has changed.
#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum Refusal {
    #[error("this checkout has uncommitted changes ({})",
        some_of(.0))]
    #[diagnostic(help("commit them, carry them with --allow-dirty, or leave them behind with --from HEAD"))]
    DirtySource(Vec<PathBuf>),
    #[error("lane {lane} is in use by {owner}")]
    #[diagnostic(help("wait for that session to end"))]
    InUse { lane: LaneName, owner: String },
    #[error("lane {lane} belongs to {owner}")]
    #[diagnostic(help("a person can hand it over with `lanekeeper lane assign {lane} SESSION`"))]
    NotYours { lane: LaneName, owner: String },
    #[error("lane {lane} has {what}")]
    #[diagnostic(help("commit that work, or add --force to save it and remove the lane"))]
    Unsaved { lane: LaneName, what: String },
    #[error("lane {lane} holds more than a snapshot can save. {what}")]
    #[diagnostic(help("move or delete that first"))]
    Unsavable { lane: LaneName, what: String },
    #[error("lane {lane} is locked ({reason})")]
    #[diagnostic(help("unlock it with `git worktree unlock`"))]
    Locked { lane: LaneName, reason: String },
    #[error("lane {lane} has {what}")]
    #[diagnostic(help("commit or stash that first"))]
    Uncommitted { lane: LaneName, what: String },
    #[error("lane {lane} has commits checked out that {branch} lacks")]
    #[diagnostic(help("switch back to that branch, and merge them"))]
    HeadOffBranch { lane: LaneName, branch: BranchName },
    #[error("another git holds {}", .0.display())]
    #[diagnostic(help("wait for it, or delete the file if that git has crashed"))]
    IndexLocked(PathBuf),
    #[error("lane {0} has gained commits since this was decided")]
    #[diagnostic(help("run the command again"))]
    Moved(LaneName),
    #[error("the required check `{0}` is in a .lanekeeper.toml that is not trusted")]
    #[diagnostic(help("a person must run `lanekeeper trust`"))]
    Untrusted(String),
    #[error("lane {lane} needs a person's sign-off. {why}")]
    #[diagnostic(help("give it with `lanekeeper lane sign-off {lane}`"))]
    Unreviewed { lane: LaneName, why: String },
    #[error("{} has uncommitted work in the way ({})", checkout.display(), some_of(paths))]
    #[diagnostic(help("commit it or move it aside"))]
    InTheWay { checkout: PathBuf, paths: Vec<PathBuf> },
    #[error("{} has a {operation} in progress", checkout.display())]
    #[diagnostic(help("finish or abort it first"))]
    Busy { checkout: PathBuf, operation: &'static str },
    #[error("{0} is checked out in several places")]
    #[diagnostic(help("switch all but one of them to another branch"))]
    SeveralCheckouts(BranchName),
    #[error("{target} has commits that lane {lane} lacks, so it cannot fast-forward")]
    #[diagnostic(help("rebase the lane, or use --strategy merge"))]
    Diverged { lane: LaneName, target: BranchName },
    #[error("{target} lacks commits that {upstream} has, so {outcome}")]
    #[diagnostic(help("bring them in first, with `git pull` on {target}"))]
    Behind { target: BranchName, upstream: Upstream, outcome: &'static str },
    #[error("{target} has landed here, and was not pushed: {why}")]
    #[diagnostic(help("the lane is kept; when the cause is gone, run the same command again"))]
    NotPushed { target: BranchName, why: String },
    #[error("the teardown command `{line}` {how}\n{}", output.trim_end())]
    #[diagnostic(help("fix it, or add --force to remove the lane all the same"))]
    Teardown { line: String, how: Failure, output: String },
    #[error("{0} moved each time that the checks ran")]
    #[diagnostic(help("try again when it is quieter"))]
    TargetKeptMoving(BranchName),
    #[error("host {host}: {message}")]
    OnHost {
        host: HostName,
        message: String,
        #[help]
        help: Option<String>,
    },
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
