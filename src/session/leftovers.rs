//! The processes that sessions have left running.

use std::fmt;
use std::time::Duration;

use bstr::BString;

use crate::authority::events;
use crate::store::{SESSION_VARIABLE, Session};
use crate::sys::{self, Peer, Process};

/// For a server to close its files.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Leftovers(Vec<(Process, BString)>);

impl Leftovers {
    /// Those below this process, which has adopted the orphans of its session.
    pub(super) fn below_us() -> Self {
        let us = Process::current();
        if sys::has_children() {
            Self::matching(|it| it.ancestors().any(|parent| parent == us))
        } else {
            Self(Vec::new())
        }
    }

    /// Those of sessions that are over: what each was seen to leave, with its children, and whatever names one.
    pub fn of(sessions: &[Session]) -> Self {
        let was_left = |process| sessions.iter().any(|session| session.left_running.contains(&process));
        let names_one =
            |it: &Peer| sessions.iter().any(|session| it.env.text(SESSION_VARIABLE) == Some(session.id.as_str()));
        Self::matching(|it| names_one(it) || it.ancestry().any(was_left))
    }

    fn matching(is_wanted: impl Fn(&Peer) -> bool) -> Self {
        let own: Vec<_> = Peer::current().ancestry().collect();
        let running = sys::running_processes().into_iter().flatten();
        let found = running.filter_map(|it| Some((Peer::of(it.pid).filter(&is_wanted)?.process(), it.command_line)));
        Self(found.filter(|(process, _)| process.is_alive() && !own.contains(process)).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn processes(&self) -> Vec<Process> {
        self.0.iter().map(|(process, _)| *process).collect()
    }

    pub fn stop(&self) {
        sys::stop_all(&self.processes(), PATIENCE);
    }
}

impl fmt::Display for Leftovers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 5;
        let name = |(process, line): &(Process, BString)| {
            format!("`{:.60}` (process {})", events::abridged(&line.to_string()).replace('\n', " "), process.pid)
        };
        let more = self.0.len().checked_sub(SHOWN + 1).map(|more| format!("{} more", more + 1));
        f.write_str(&self.0.iter().take(SHOWN).map(name).chain(more).collect::<Vec<_>>().join(", "))
    }
}
