//! A session's record, which is the only source of its authority.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::journal::Journal;
use super::record::{self, Listing};
use super::repositories::Move;
use super::{Error, KnownRemotes, Lock, PersonFolders, RawPath, Record, Result, SessionId, Store, Timestamp};
use crate::clients::Client;
use crate::policy::Policy;
use crate::repo::BranchName;
use crate::sys::Process;

pub const SESSION_VARIABLE: &str = "LANEKEEPER_SESSION";
/// Holds the old sessions that something still names. They are found by id, and left out of lists.
const SHELF: &str = "sessions/old";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Session {
    pub id: SessionId,
    pub started: Timestamp,
    pub ended: Option<Timestamp>,
    /// How its command ended, as a shell would number it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exit: Option<i32>,
    /// The processes that were still running then.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_running: Vec<Process>,
    pub parent: Option<SessionId>,
    pub agent: Identity,
    /// Whether its client named the model, which it may then change. What `run --model` said stands.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub follows_model: bool,
    /// The latest calls of subagents that run on another model.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub subagent_calls: Vec<SubagentCall>,
    /// The client whose hook or marker started it. `None` when `run` did.
    pub implicit: Option<Client>,
    /// The process that it lasts as long as, where that is known.
    pub process: Option<Process>,
    /// The repository's common git folder.
    pub repository: Option<RawPath>,
    pub workspace: RawPath,
    pub lane: Option<LaneBinding>,
    /// Pinned at the start, so that changing a file changes nothing.
    pub policy: Policy,
    /// Pinned when it is stored. Without them, the present ones count.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remotes: Option<KnownRemotes>,
    /// Pinned in the same way.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folders: Option<PersonFolders>,
    /// The session whose sandbox it runs in: itself, or one above it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sandbox: Option<SessionId>,
    /// The number of the journal's last entry before it began.
    pub journal_start: u64,
    pub forked_from: Option<Fork>,
    #[serde(rename = "outposts", default, skip_serializing_if = "Vec::is_empty")]
    pub subsessions: Vec<LaneSubsession>,
}

/// What an agent is called in trailers and requests. It grants nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub name: Option<String>,
    pub role: Option<String>,
    pub model: Option<String>,
}

impl Identity {
    pub fn of_jobs() -> Self {
        Self { name: Some("lanekeeper".to_owned()), role: None, model: None }
    }
}

/// A shell line, as it can be known again among a process's arguments.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SubagentCall {
    pub model: String,
    /// The client's ids for the call, the subagent and its parent's conversation.
    pub id: Option<String>,
    pub subagent: Option<String>,
    pub conversation: Option<String>,
    /// How many words the line has, and their hash.
    pub length: usize,
    pub digest: String,
}

/// The lane that a session is kept in.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LaneBinding {
    pub name: String,
    /// Canonical.
    pub path: RawPath,
    pub branch: BranchName,
    /// The branch that it will land on.
    pub target: Option<BranchName>,
}

/// A lane or worktree that a client has moved into by itself, with no new process that `run` could put in a session.
///
/// It gets a child session, and a command is that child's while its directory is in the lane. So a subagent can work
/// there at the same time as its parent works where it began.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LaneSubsession {
    path: RawPath,
    session: SessionId,
}

/// A forked session's journal begins with its source's entries, up to and including number `through`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Fork {
    pub session: SessionId,
    pub through: u64,
}

impl Record for Session {
    const VERSION: u32 = 1;
}

impl Session {
    /// A session that is not stored yet, with no parent, lane or repository.
    pub fn new(policy: Policy, workspace: impl Into<RawPath>) -> Self {
        Self {
            id: SessionId::random(),
            started: Timestamp::now(),
            ended: None,
            exit: None,
            left_running: Vec::new(),
            parent: None,
            agent: Identity::default(),
            follows_model: false,
            subagent_calls: Vec::new(),
            implicit: None,
            process: None,
            repository: None,
            workspace: workspace.into(),
            lane: None,
            policy,
            remotes: None,
            folders: None,
            sandbox: None,
            journal_start: 0,
            forked_from: None,
            subsessions: Vec::new(),
        }
    }

    /// Stores a new session, and says whether it was new.
    pub fn create(&mut self, store: &Store) -> Result<bool> {
        self.journal_start = Journal::of(store).last_seq()?;
        record::create(&Self::path(store, &self.id), self)
    }

    /// Changes a stored session, under a lock.
    pub fn update(store: &Store, id: &SessionId, change: impl FnOnce(&mut Self)) -> Result<Self> {
        let _lock = Lock::wait(&store.path("sessions/lock"))?;
        let mut session = Self::get(store, id)?;
        change(&mut session);
        record::write(&Self::path(store, id), &session)?;
        record::remove(&Self::shelved_path(store, id))?;
        Ok(session)
    }

    pub fn find(store: &Store, id: &SessionId) -> Result<Option<Self>> {
        let shelved = || record::read(&Self::shelved_path(store, id));
        record::read(&Self::path(store, id))?.map_or_else(shelved, |found| Ok(Some(found)))
    }

    pub fn get(store: &Store, id: &SessionId) -> Result<Self> {
        Self::find(store, id)?.ok_or_else(|| Error::UnknownSession(id.clone()))
    }

    /// Every session that is not on the shelf, oldest first.
    pub fn all(store: &Store) -> Result<Listing<Self>> {
        Ok(Self::in_order(Self::paths(store)?))
    }

    pub fn all_with_shelved(store: &Store) -> Result<Listing<Self>> {
        Ok(Self::in_order([Self::paths(store)?, record::paths_in(&store.path(SHELF), "json")?].concat()))
    }

    pub fn paths(store: &Store) -> Result<Vec<PathBuf>> {
        record::paths_in(&store.path("sessions"), "json")
    }

    fn in_order(paths: Vec<PathBuf>) -> Listing<Self> {
        let mut all = record::read_each::<Self>(paths);
        all.records.sort_by_key(|session| session.started);
        all
    }

    pub fn shelve(&self, store: &Store) -> Result<()> {
        let (_lock, path) = (Lock::wait(&store.path("sessions/lock"))?, Self::path(store, &self.id));
        super::make_private_dir(&store.path(SHELF))?;
        std::fs::rename(&path, Self::shelved_path(store, &self.id)).map_err(Error::io("move", &path))
    }

    pub fn remove(&self, store: &Store) -> Result<()> {
        record::remove(&Self::path(store, &self.id))
    }

    /// The other sessions that its record names.
    pub fn relatives(&self) -> impl Iterator<Item = &SessionId> {
        let children = self.subsessions.iter().map(|subsession| &subsession.session);
        self.parent.iter().chain(self.forked_from.as_ref().map(|fork| &fork.session)).chain(children)
    }

    /// Where its last checkpoint is, if it has one.
    pub fn checkpoint_path(store: &Store, id: &SessionId) -> PathBuf {
        store.path(format!("checkpoints/{id}.json"))
    }

    pub fn is_live(&self) -> bool {
        self.ended.is_none() && self.process.is_some_and(Process::is_alive)
    }

    /// A client that only has the hook may go on with a session after its process has gone.
    pub fn is_over(&self) -> bool {
        self.ended.is_some() || (self.implicit.is_none() && self.process.is_some_and(|process| !process.is_alive()))
    }

    /// Whether it is one of lanekeeper's own, for a check or a set-up command.
    pub fn is_job(&self) -> bool {
        self.agent == Identity::of_jobs() && self.lane.is_none()
    }

    /// The client that it is a session of, if that is one which we know.
    pub fn client(&self) -> Option<Client> {
        self.implicit.or_else(|| self.agent.name.as_ref()?.parse().ok())
    }

    pub fn mission(&self) -> Option<&str> {
        self.policy.contract().mission.as_deref()
    }

    pub fn task(&self) -> Option<&str> {
        self.policy.contract().task.as_deref()
    }

    /// This session, then its parent, and so on.
    pub fn lineage(&self, store: &Store) -> Result<Vec<Self>> {
        let mut line = vec![self.clone()];
        while let Some(id) = line.last().and_then(|last| last.parent.as_ref()) {
            let Some(parent) = Self::find(store, id)?.filter(|_| line.iter().all(|seen| seen.id != *id)) else { break };
            line.push(parent);
        }
        Ok(line)
    }

    /// Hands this session's commands in `child`'s lane to `child`.
    pub fn delegate_lane(&self, store: &Store, child: &Self, path: &Path) -> Result<()> {
        let add = |stored: &mut Self| {
            stored.subsessions.retain(|subsession| *subsession.path != *path);
            stored.subsessions.push(LaneSubsession { path: path.into(), session: child.id.clone() });
        };
        Self::update(store, &self.id, add).map(drop)
    }

    /// The session that a command of this one's is in, when it runs in `dir`.
    pub fn acting_in(self, store: &Store, dir: &Path) -> Result<Self> {
        let Some(subsession) = self.subsessions.iter().find(|subsession| dir.starts_with(&*subsession.path)) else {
            return Ok(self);
        };
        let child = Self::find(store, &subsession.session)?.filter(|child| child.ended.is_none());
        Ok(child.unwrap_or(self))
    }

    /// Points the sessions of a repository that has moved at its new place.
    pub fn follow(store: &Store, moved: &Move) -> Result<()> {
        for mut session in Self::all_with_shelved(store)?.records {
            if moved.covers(session.started) && moved.rewrite(session.paths_mut()) {
                Self::update(store, &session.id, |stored| _ = moved.rewrite(stored.paths_mut()))?;
            }
        }
        Ok(())
    }

    pub(super) fn paths_mut(&mut self) -> impl Iterator<Item = &mut RawPath> {
        let lanes = self.lane.iter_mut().map(|lane| &mut lane.path);
        let subsessions = self.subsessions.iter_mut().map(|subsession| &mut subsession.path);
        self.repository.iter_mut().chain([&mut self.workspace]).chain(lanes).chain(subsessions)
    }

    fn path(store: &Store, id: &SessionId) -> PathBuf {
        store.path(format!("sessions/{id}.json"))
    }

    fn shelved_path(store: &Store, id: &SessionId) -> PathBuf {
        store.path(format!("{SHELF}/{id}.json"))
    }
}
