//! What is stored about a lane.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::name::LaneName;
use super::pinned::PinnedContracts;
use super::remote::{Checkout, Mirror, Remote, Seen};
use super::results::{CheckRun, Integration, SignOff};
use crate::names::named_enum;
use crate::policy::settings::lanes::{Lfs, Provider, Retention};
use crate::repo::{BranchName, Files, Location, ObjectId, Worktree};
use crate::store::{self, LaneBinding, RawPath, Record, Session, SessionId, Timestamp, record};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Lane {
    pub name: LaneName,
    /// Tells it from an earlier lane of the same name.
    pub id: String,
    pub phase: Phase,
    /// The repository's common git folder. The registry that the record is read from knows it.
    #[serde(skip)]
    pub repository: PathBuf,
    /// Canonical. It follows `git worktree move`. A remote lane has nothing there, and may run checks beside it.
    pub path: RawPath,
    pub git_dir: Option<RawPath>,
    pub branch: BranchName,
    pub target: Option<BranchName>,
    pub provider: Provider,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remote: Option<Remote>,
    /// A sandboxed session has worked in it, so later ones are sandboxed too, and its set-up and checks.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sandboxed: bool,
    /// The first of its own ports.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub port: Option<u16>,
    pub lfs: Lfs,
    pub reason: Reason,
    pub retention: Retention,
    pub creator: Actor,
    pub owner: Actor,
    pub source: LaneSource,
    pub created: Timestamp,
    pub mission: Option<String>,
    pub task: Option<String>,
    #[serde(rename = "kept")]
    pub pinned: PinnedContracts,
    /// The `PATH` of the person who last started work in it.
    pub search_path: Option<RawPath>,
    /// What drift is measured from.
    #[serde(rename = "mark")]
    pub baseline: Baseline,
    pub checks: Option<CheckRun>,
    pub sign_offs: Vec<SignOff>,
    pub integration: Option<Integration>,
    /// The last integration that moved a branch.
    pub landed: Option<Integration>,
    /// The squashes before that one, oldest first. Once it is undone, only they tell what the target has of the lane.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub squashed: Vec<Integration>,
    pub closure: Option<Closure>,
    /// A fork's session, until it has a record of its own. The two are made by the one write of this record.
    #[serde(rename = "unborn")]
    pub pending_session: Option<Box<Session>>,
}

impl Record for Lane {
    const VERSION: u32 = 1;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Phase {
    /// The branch and the checkout are being made. Nobody has been told of them, so a crash takes both away.
    Creating,
    /// A branch that was kept is being checked out again.
    Restoring,
    Ready,
    Removed,
}

named_enum! {
    "status" enum LaneStatus {
        Active = "active",
        Removed = "removed",
        Missing = "missing",
        /// Its host does not answer.
        Unreachable = "unreachable",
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
pub struct LaneSource {
    pub checkout: RawPath,
    pub branch: Option<BranchName>,
    pub commit: ObjectId,
}

/// A checkout's files at one moment.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Baseline {
    pub time: Timestamp,
    pub head: ObjectId,
    pub staged: ObjectId,
    pub tree: ObjectId,
    /// What is too large for `tree`, each with a stamp of its size and time.
    pub left_out: Vec<(RawPath, String)>,
}

impl Baseline {
    pub fn files(&self) -> Files {
        let left_out = self.left_out.iter().map(|(path, _)| path.0.clone()).collect();
        Files { head: self.head, staged: self.staged, working: self.tree, left_out }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Closure {
    pub summary: Option<String>,
    pub ticked: Vec<String>,
    pub by: Actor,
    pub time: Timestamp,
}

/// In the repository's record of a lane's checkout, so that the lane is known by neither its path nor its branch.
#[derive(Serialize, Deserialize)]
pub struct LaneMarker {
    pub name: LaneName,
    pub id: String,
}

impl Record for LaneMarker {
    const VERSION: u32 = 1;
}

impl LaneMarker {
    const FILE: &str = "lanekeeper/lane.json";

    /// The marker of the lane that a linked worktree is, if it is one. Such a lane shares the repository's refs.
    pub fn at(location: &Location) -> store::Result<Option<Self>> {
        if location.git_dir == location.common_dir { Ok(None) } else { Self::read(&location.git_dir) }
    }

    pub fn is_in(file: &Path) -> bool {
        file.ends_with(Self::FILE) && file.iter().any(|part| part.as_encoded_bytes().ends_with(b".git"))
    }

    pub fn read(git_dir: &Path) -> store::Result<Option<Self>> {
        record::read(&git_dir.join(Self::FILE))
    }

    pub fn write(&self, git_dir: &Path) -> store::Result<()> {
        record::write(&git_dir.join(Self::FILE), self)
    }
}

impl Lane {
    pub fn status(&self) -> LaneStatus {
        match self.phase {
            Phase::Ready if let Some(remote) = &self.remote => match remote.seen {
                Seen::NotAsked | Seen::Active(_) => LaneStatus::Active,
                Seen::Missing => LaneStatus::Missing,
                Seen::Unreachable => LaneStatus::Unreachable,
            },
            Phase::Ready if self.checkout().is_some_and(|checkout| checkout.location().is_some()) => LaneStatus::Active,
            Phase::Ready => LaneStatus::Missing,
            Phase::Creating | Phase::Restoring | Phase::Removed => LaneStatus::Removed,
        }
    }

    pub fn is_active_here(&self) -> bool {
        self.remote.is_none() && self.status() == LaneStatus::Active
    }

    /// Where it is, if it is on another machine and has not been removed from there.
    pub fn mirror(&self) -> Option<&Mirror> {
        self.remote.as_ref().filter(|_| self.phase == Phase::Ready).map(|remote| &remote.mirror)
    }

    /// What its host has just said of its files.
    pub fn remote_checkout(&self) -> Option<&Checkout> {
        match &self.remote.as_ref()?.seen {
            Seen::Active(checkout) => Some(checkout),
            Seen::NotAsked | Seen::Unreachable | Seen::Missing => None,
        }
    }

    pub fn uncommitted_on_host(&self) -> Option<Vec<PathBuf>> {
        Some(self.remote_checkout()?.uncommitted.as_ref()?.iter().map(|path| path.0.clone()).collect())
    }

    /// Its folder, on whichever machine.
    pub fn shown_path(&self) -> &RawPath {
        self.remote.as_ref().map_or(&self.path, |remote| &remote.path)
    }

    /// The first of its ports, on whichever machine.
    pub fn shown_port(&self) -> Option<u16> {
        self.remote.as_ref().map_or(self.port, |remote| remote.port)
    }

    /// Whether this is the lane that a session is kept in.
    pub fn holds(&self, session: &Session) -> bool {
        session.repository.as_deref() == Some(&self.repository)
            && session.started >= self.created
            && session.lane.as_ref().is_some_and(|bound| bound.name == self.name.as_str())
    }

    /// Whether a session works in it, made it, or was given it.
    pub fn belongs_to(&self, session: &Session) -> bool {
        self.holds(session) || [&self.creator, &self.owner].iter().any(|it| it.session.as_ref() == Some(&session.id))
    }

    pub fn sign_off_for(&self, name: &str, tree: ObjectId) -> Option<&SignOff> {
        self.sign_offs.iter().rfind(|given| given.what == name && given.tree == tree)
    }

    pub fn binding(&self) -> LaneBinding {
        let (branch, target) = (self.branch.clone(), self.target.clone());
        LaneBinding { name: self.name.to_string(), path: self.path.clone(), branch, target }
    }

    /// git's record of its checkout, while there is one.
    pub fn checkout(&self) -> Option<Worktree> {
        let is_ours =
            |git_dir: &&RawPath| LaneMarker::read(git_dir).ok().flatten().is_some_and(|marker| marker.id == self.id);
        Worktree::linked(self.git_dir.as_ref().filter(is_ours)?.0.clone())
    }

    pub fn is_being_made(&self) -> bool {
        matches!(self.phase, Phase::Creating | Phase::Restoring)
    }

    pub fn was_made(&self) -> bool {
        self.phase != Phase::Creating
    }

    /// Where its checks run. Some tools skip all below a hidden folder, so this is not one.
    pub fn scratch(&self) -> PathBuf {
        self.path.with_file_name(format!("_check-{}", self.id))
    }

    /// Where its files go to be deleted. No lane's name starts as these two do.
    pub fn trash(&self) -> PathBuf {
        self.path.with_file_name(format!("_removed-{}", self.id))
    }
}
