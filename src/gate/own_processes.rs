//! Which processes a session has started.

use std::path::Path;

use crate::authority::caller::{self, Caller};
use crate::shell::is_shell;
use crate::store::{Session, Store};
use crate::sys::{self, Peer, Process};

/// A session, as one of its callers sees it.
#[derive(Clone, Copy)]
pub struct OwnProcesses<'a> {
    pub store: &'a Store,
    pub caller: &'a Peer,
    pub session: &'a Session,
}

impl OwnProcesses<'_> {
    pub fn is_caller(&self, pid: u32) -> bool {
        self.caller.pid() == pid
    }

    /// Whether a command of that process's would be this session's, or a child session's.
    ///
    /// One that has left its parent, as a server in the background does, still has the session in its environment.
    pub fn contains(&self, pid: u32) -> bool {
        let Some(other) = Peer::of(pid).filter(|other| !self.hosts_the_session(other.process())) else { return false };
        let Ok(Caller::Session(theirs)) = caller::identify(self.store, &other) else { return false };
        theirs.lineage(self.store).is_ok_and(|line| line.iter().any(|session| session.id == self.session.id))
    }

    /// The client and what started it are in the session, and are not its work. The shells that run its calls are.
    fn hosts_the_session(&self, process: Process) -> bool {
        let runs_a_shell = || {
            let words = sys::arguments_of(process).unwrap_or_default();
            words.first().and_then(|program| Path::new(program).file_name()).is_some_and(is_shell)
        };
        self.session.process == Some(process) || (self.caller.ancestors().any(|it| it == process) && !runs_a_shell())
    }
}
