//! A session's record, which is the only source of its authority, and the processes that belong to it.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Client, Error, Result, SessionId};
use crate::policy::Policy;
use crate::policy::contract::Scope;
use crate::store::journal::Journal;
use crate::store::{self, RawPath, Record, Store, Timestamp, record};
use crate::sys::Process;

pub const SESSION_VARIABLE: &str = "LANEKEEPER_SESSION";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Session {
    pub id: SessionId,
    pub started: Timestamp,
    pub ended: Option<Timestamp>,
    pub parent: Option<SessionId>,
    pub agent: Identity,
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
    /// The number of the journal's last entry before it began.
    pub journal_start: u64,
    pub forked_from: Option<Fork>,
    #[serde(rename = "outposts", default, skip_serializing_if = "Vec::is_empty")]
    pub subsessions: Vec<super::subsession::LaneSubsession>,
}

/// What an agent is called in trailers and requests. It grants nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub name: Option<String>,
    pub role: Option<String>,
    pub model: Option<String>,
}

/// The lane that a session is kept in.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LaneBinding {
    pub name: String,
    /// Canonical.
    pub path: RawPath,
    /// Without `refs/heads/`, as is `target`.
    pub branch: String,
    /// The branch that it will land on.
    pub target: Option<String>,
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
            parent: None,
            agent: Identity::default(),
            implicit: None,
            process: None,
            repository: None,
            workspace: workspace.into(),
            lane: None,
            policy,
            journal_start: 0,
            forked_from: None,
            subsessions: Vec::new(),
        }
    }

    /// Sets the workspace from the contract's scope. `checkout` and `main_checkout` are `cwd` outside a repository.
    pub fn apply_scope(&mut self, cwd: &Path, checkout: &Path, main_checkout: &Path) -> Result<()> {
        let root_of = |scope: &Scope| match scope {
            Scope::CurrentDirectory => Ok(cwd.to_owned()),
            Scope::Repository if self.lane.is_none() => Ok(main_checkout.to_owned()),
            Scope::Worktree | Scope::Repository => Ok(checkout.to_owned()),
            Scope::Root(root) => {
                let found = checkout.join(root).canonicalize().ok().filter(|root| root.is_dir());
                found.ok_or_else(|| Error::Scope { root: root.clone(), why: "is no folder" })
            }
        };
        let root = root_of(&self.policy.contract().scope)?;
        // An untrusted file may narrow the scope, and may not widen it.
        let untrusted = self.policy.untrusted.as_ref().and_then(|config| root_of(&config.contract.scope).ok());
        self.workspace = untrusted.filter(|narrower| narrower.starts_with(&root)).unwrap_or(root).into();
        Ok(())
    }

    /// Makes this a child of `parent`: bound by its policy, and within its workspace unless it has a lane of its own.
    pub fn descend_from(&mut self, parent: &Self) {
        self.parent = Some(parent.id.clone());
        self.policy.inherit(&parent.policy);
        if self.lane.is_none() || self.lane == parent.lane || self.repository != parent.repository {
            self.lane.clone_from(&parent.lane);
            self.repository.clone_from(&parent.repository);
            if !self.workspace.starts_with(&*parent.workspace) {
                self.workspace.clone_from(&parent.workspace);
            }
        }
    }

    /// Stores a new session, and says whether it was new.
    pub fn start(&mut self, store: &Store) -> Result<bool> {
        self.journal_start = Journal::of(store).last_seq()?;
        Ok(record::create(&Self::path(store, &self.id), self)?)
    }

    /// Changes a stored session, under a lock.
    pub fn update(store: &Store, id: &SessionId, change: impl FnOnce(&mut Self)) -> Result<Self> {
        let _lock = store::Lock::wait(&store.path("sessions/lock"))?;
        let mut session = Self::get(store, id)?;
        change(&mut session);
        record::write(&Self::path(store, id), &session)?;
        Ok(session)
    }

    pub fn find(store: &Store, id: &SessionId) -> Result<Option<Self>> {
        Ok(record::read(&Self::path(store, id))?)
    }

    pub fn get(store: &Store, id: &SessionId) -> Result<Self> {
        Self::find(store, id)?.ok_or_else(|| Error::UnknownSession(id.clone()))
    }

    /// Every session, oldest first.
    pub fn all(store: &Store) -> Result<Vec<Self>> {
        let mut sessions: Vec<Self> = record::read_all(&store.path("sessions"))?;
        sessions.sort_by_key(|session| session.started);
        Ok(sessions)
    }

    pub fn is_live(&self) -> bool {
        self.ended.is_none() && self.process.is_some_and(Process::is_alive)
    }

    pub fn mission(&self) -> Option<&str> {
        self.policy.contract().mission.as_deref()
    }

    pub fn task(&self) -> Option<&str> {
        self.policy.contract().task.as_deref()
    }

    /// Puts a process, and all below it, in this session, whatever their environments say.
    pub fn bind(&self, store: &Store, process: Process) -> Result<Binding> {
        let link = Binding::path(store, process, None);
        store::point_link(&link, self.id.as_str().as_ref())?;
        Ok(Binding { link })
    }

    fn path(store: &Store, id: &SessionId) -> PathBuf {
        store.path(format!("sessions/{id}.json"))
    }
}

/// A link from a process to its session. It lapses with the process.
pub struct Binding {
    link: PathBuf,
}

impl Binding {
    /// With a client, the link counts only for commands that carry that client's marker.
    pub(super) fn path(store: &Store, process: Process, client: Option<Client>) -> PathBuf {
        store.path(format!("processes/{process}.{}", client.map_or("all", Client::name)))
    }

    pub(super) fn read(store: &Store, process: Process, client: Option<Client>) -> Option<SessionId> {
        fs::read_link(Self::path(store, process, client)).ok()?.to_str()?.parse().ok()
    }

    /// Takes a process that goes on running out of the session.
    pub fn release(self) {
        // A link that stays only keeps the process governed.
        let _ = fs::remove_file(self.link);
    }

    /// Removes links that have long outlived their processes.
    ///
    /// Age counts too, since a process in another pid namespace only looks dead.
    pub fn sweep(store: &Store) {
        const GRACE: std::time::Duration = std::time::Duration::from_secs(7 * 24 * 3600);
        for entry in fs::read_dir(store.path("processes")).into_iter().flatten().flatten() {
            let path = entry.path();
            let process = path.file_stem().and_then(|stem| {
                let (pid, started) = stem.to_str()?.split_once('-')?;
                Some(Process { pid: pid.parse().ok()?, started: started.parse().ok()? })
            });
            let made = entry.metadata().and_then(|found| found.modified());
            if made.is_ok_and(|made| Timestamp::from(made).age() > GRACE) && !process.is_some_and(Process::is_alive) {
                Self { link: path }.release();
            }
        }
    }
}
