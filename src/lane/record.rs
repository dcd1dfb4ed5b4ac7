//! What is stored about a lane.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Error;
use super::contracts::PinnedContracts;
use crate::authority::{LaneBinding, Session, SessionId};
use crate::policy::named_enum;
use crate::policy::settings::lanes::{Lfs, Provider, Retention, Strategy};
use crate::repo::Repo;
use crate::repo::changes::Oid;
use crate::repo::worktree::{Checkout, Files};
use crate::store::{self, RawPath, Record, Timestamp, record};

/// Safe as a file's name, as part of a ref's, and as a command's argument.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Name(String);

impl Name {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl std::str::FromStr for Name {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let is_valid = name.len() <= 100
            && name.starts_with(char::is_alphanumeric)
            && name.chars().all(|letter| letter.is_alphanumeric() || "-_.".contains(letter))
            && Repo::is_branch_name(name);
        is_valid.then(|| Self(name.to_owned())).ok_or(Error::BadName)
    }
}

impl TryFrom<String> for Name {
    type Error = Error;

    fn try_from(name: String) -> Result<Self, Error> {
        name.parse()
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Lane {
    pub name: Name,
    /// Tells it from an earlier lane of the same name.
    pub id: String,
    pub(super) phase: Phase,
    /// Canonical. It follows `git worktree move`.
    pub path: RawPath,
    pub(super) git_dir: Option<RawPath>,
    /// Without `refs/heads/`, as is `target`.
    pub branch: String,
    pub target: Option<String>,
    pub provider: Provider,
    pub lfs: Lfs,
    pub reason: Reason,
    pub retention: Retention,
    pub creator: Actor,
    pub owner: Actor,
    pub source: Source,
    pub created: Timestamp,
    pub mission: Option<String>,
    pub task: Option<String>,
    #[serde(rename = "kept")]
    pub(super) pinned: PinnedContracts,
    /// The `PATH` of the person who last started work in it.
    pub(super) search_path: Option<RawPath>,
    /// What drift is measured from.
    #[serde(rename = "mark")]
    pub baseline: Baseline,
    pub checks: Option<CheckRun>,
    pub sign_offs: Vec<SignOff>,
    pub integration: Option<Integration>,
    /// The last integration that moved a branch.
    pub landed: Option<Integration>,
    pub closure: Option<Closure>,
    /// A fork's session, until it has a record of its own. The two are made by the one write of this record.
    #[serde(rename = "unborn")]
    pub(super) pending_session: Option<Box<Session>>,
}

impl Record for Lane {
    const VERSION: u32 = 1;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Phase {
    /// The branch and the checkout are being made. Nobody has been told of them, so a crash takes both away.
    Creating,
    /// A branch that was kept is being checked out again.
    Restoring,
    Ready,
    Removed,
}

named_enum! {
    "status" enum Status {
        Active = "active",
        Removed = "removed",
        Missing = "missing",
    }
}

named_enum! {
    "reason" enum Reason {
        ConversationFork = "conversation-fork",
        SubagentLane = "subagent-lane",
        TaskLane = "task-lane",
        Experiment = "experiment",
        Other = "other",
    }
}

/// A person, or an agent with its session.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Actor {
    pub name: String,
    pub session: Option<SessionId>,
}

impl From<&Session> for Actor {
    fn from(session: &Session) -> Self {
        let name = session.agent.name.clone().unwrap_or_else(|| "agent".to_owned());
        Self { name, session: Some(session.id.clone()) }
    }
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.session {
            Some(session) => write!(f, "{} (session {session})", self.name),
            None => f.write_str(&self.name),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Source {
    pub checkout: RawPath,
    pub branch: Option<String>,
    pub commit: Oid,
}

/// A checkout's files at one moment.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Baseline {
    pub time: Timestamp,
    pub head: Oid,
    pub staged: Oid,
    pub tree: Oid,
    /// What is too large for `tree`, each with a stamp of its size and time.
    pub left_out: Vec<(RawPath, String)>,
}

impl Baseline {
    pub(super) fn files(&self) -> Files {
        let left_out = self.left_out.iter().map(|(path, _)| path.0.clone()).collect();
        Files { head: self.head.0, staged: self.staged.0, working: self.tree.0, left_out }
    }
}

/// The checks' results, which hold only for the trees named here.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CheckRun {
    /// What `Agent-Verification` calls it.
    pub id: String,
    pub time: Timestamp,
    pub tip: Oid,
    pub target: String,
    pub onto: Oid,
    /// The merged tree that they ran on.
    pub tree: Oid,
    pub results: Vec<CheckResult>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CheckResult {
    pub name: String,
    /// What was checked, whatever its name.
    pub what: String,
    pub required: bool,
    pub outcome: Outcome,
    pub detail: Option<String>,
    pub output: String,
    pub seconds: f64,
}

named_enum! {
    "outcome" enum Outcome {
        Passed = "passed",
        Failed = "failed",
        Skipped = "skipped",
    }
}

impl CheckRun {
    pub fn passed(&self) -> bool {
        self.results.iter().all(|result| !result.required || result.outcome == Outcome::Passed)
    }
}

/// A person's word on one matter, for the lane's files as they were.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SignOff {
    pub what: String,
    pub tree: Oid,
    pub by: String,
    pub time: Timestamp,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Integration {
    pub state: State,
    pub target: String,
    pub strategy: Strategy,
    pub tip: Oid,
    /// Where the target was.
    pub onto: Option<Oid>,
    /// Where the target is about to go, or has gone.
    pub commit: Option<Oid>,
    pub conflicts: Vec<RawPath>,
    pub time: Timestamp,
}

named_enum! {
    "state" enum State {
        Pending = "pending",
        Integrating = "integrating",
        Integrated = "integrated",
        Conflict = "conflict",
        Failed = "failed",
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Closure {
    pub summary: Option<String>,
    pub ticked: Vec<String>,
    pub by: Actor,
    pub time: Timestamp,
}

/// In a lane's own git folder, so that the lane is known by neither its path nor its branch.
#[derive(Serialize, Deserialize)]
pub(super) struct LaneMarker {
    pub name: Name,
    pub id: String,
}

impl Record for LaneMarker {
    const VERSION: u32 = 1;
}

impl LaneMarker {
    const FILE: &str = "lanekeeper/lane.json";

    pub fn read(git_dir: &Path) -> store::Result<Option<Self>> {
        record::read(&git_dir.join(Self::FILE))
    }

    pub fn write(&self, git_dir: &Path) -> store::Result<()> {
        record::write(&git_dir.join(Self::FILE), self)
    }
}

impl Lane {
    pub fn status(&self) -> Status {
        match self.phase {
            Phase::Ready if self.checkout().is_some_and(|checkout| checkout.location().is_some()) => Status::Active,
            Phase::Ready => Status::Missing,
            Phase::Creating | Phase::Restoring | Phase::Removed => Status::Removed,
        }
    }

    pub fn binding(&self) -> LaneBinding {
        let (branch, target) = (self.branch.clone(), self.target.clone());
        LaneBinding { name: self.name.to_string(), path: self.path.clone(), branch, target }
    }

    /// git's record of its checkout, while there is one.
    pub fn checkout(&self) -> Option<Checkout> {
        let is_ours =
            |git_dir: &&RawPath| LaneMarker::read(git_dir).ok().flatten().is_some_and(|marker| marker.id == self.id);
        Checkout::linked(self.git_dir.as_ref().filter(is_ours)?.0.clone())
    }

    pub(super) fn is_being_made(&self) -> bool {
        matches!(self.phase, Phase::Creating | Phase::Restoring)
    }

    pub(super) fn was_made(&self) -> bool {
        self.phase != Phase::Creating
    }

    /// Where its checks run. Some tools skip all below a hidden folder, so this is not one.
    pub(super) fn scratch(&self) -> PathBuf {
        self.path.with_file_name(format!("_check-{}", self.id))
    }

    /// Where its files go to be deleted. No lane's name starts as these two do.
    pub(super) fn trash(&self) -> PathBuf {
        self.path.with_file_name(format!("_removed-{}", self.id))
    }
}
