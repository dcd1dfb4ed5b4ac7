//! Ending what a lane has running, before it is removed.

use super::{Lanes, Refusal, Result};
use crate::gate::Force;
use crate::session::Leftovers;
use crate::store::Session;
use crate::store::lanes::{Author, Lane, LaneStatus};

/// What has to happen first.
pub(super) struct Teardown {
    lines: Vec<String>,
    sessions: Vec<Session>,
}

impl Teardown {
    pub fn is_needless(&self) -> bool {
        self.lines.is_empty() && self.leftovers().is_empty()
    }

    pub fn leftovers(&self) -> Leftovers {
        Leftovers::of(&self.sessions)
    }
}

impl Lanes<'_> {
    pub(super) fn teardown_of(&self, lane: &Lane) -> Result<Teardown> {
        let is_active = lane.status() == LaneStatus::Active;
        let lines = if is_active { self.trusted_lines(|settings| &settings.teardown)? } else { Vec::new() };
        let is_its_job = |it: &Session| {
            it.is_job() && it.started >= lane.created && [&*lane.path, &lane.scratch()].contains(&&*it.workspace)
        };
        let mut sessions = self.sessions()?;
        sessions.retain(|session| (lane.holds(session) || is_its_job(session)) && session.is_over());
        Ok(Teardown { lines, sessions })
    }

    pub(super) fn tear_down(&self, lane: &Lane, teardown: &Teardown, force: Force) -> Result<()> {
        let progress = self.context.progress;
        for line in &teardown.lines {
            progress.note(&format!("Tearing down: {line}"));
            let finished = self.run_in(&lane.path, lane, line.as_bytes(), Author::Person)?;
            match finished.failure.map(|how| Refusal::Teardown { line: line.clone(), how, output: finished.output }) {
                Some(failure) if force == Force::No => return Err(failure.into()),
                Some(failure) => progress.warn(&failure.to_string()),
                None => {}
            }
        }
        let left = teardown.leftovers();
        if !left.is_empty() {
            progress.note(&format!("Stopping {left}"));
            left.stop();
        }
        Ok(())
    }
}
