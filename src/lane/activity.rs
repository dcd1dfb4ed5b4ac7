//! What each agent in a repository is doing, or has done.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Lanes, Result};
use crate::authority::events::{Event, Kind};
use crate::authority::grant::Door;
use crate::authority::request::{Request, State};
use crate::policy::Decision;
use crate::provenance::Field;
use crate::provenance::attribution::{Attribution, Query};
use crate::store::journal::Journal;
use crate::store::{Session, SessionId, Timestamp};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum AgentState {
    Working,
    /// For an answer to a request.
    Waiting,
    Exited(i32),
    /// It is over, and left no word of how: it was killed, or `run` did not start it.
    Ended,
    /// A client that only has the hook, whose process is not known.
    Unknown,
}

impl std::fmt::Display for AgentState {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Working => f.write_str("working"),
            Self::Waiting => f.write_str("waiting"),
            Self::Exited(status) => write!(f, "exited {status}"),
            Self::Ended => f.write_str("ended"),
            Self::Unknown => f.write_str("unknown"),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Activity {
    pub session: Session,
    /// Only the machine that ran it can tell.
    pub is_over: bool,
    pub state: AgentState,
    pub last_command: Option<String>,
    /// Oldest first.
    pub stops: Vec<Stop>,
}

/// A command that was stopped, however often it was tried.
#[derive(Serialize, Deserialize)]
pub struct Stop {
    pub command: String,
    pub request: Option<(Request, State)>,
}

impl Activity {
    pub fn pending(&self) -> impl Iterator<Item = &Request> {
        self.stops.iter().flat_map(|stop| &stop.request).filter(|(_, state)| *state == State::Pending).map(|(it, _)| it)
    }
}

impl Lanes<'_> {
    /// The sessions that were at work at some time since then, oldest first.
    pub fn activity(&self, since: Timestamp) -> Result<Vec<Activity>> {
        let mut sessions = self.sessions()?;
        let is_here = |session: &Session| session.repository.as_deref() == Some(self.repo.location().repository());
        sessions.retain(|it| is_here(it) && !it.is_job() && it.ended.is_none_or(|ended| ended >= since));
        let mut decisions: BTreeMap<SessionId, Vec<Event>> = BTreeMap::new();
        for numbered in Journal::of(self.store).newest_first::<Event>(0, "")? {
            let numbered = numbered?;
            if numbered.time < since {
                break;
            }
            let Some(id) = numbered.entry.session.clone().filter(|_| numbered.entry.event == Kind::Decision) else {
                continue;
            };
            let kept = decisions.entry(id).or_default();
            // A git hook's entry only repeats the command that called it.
            let is_last = kept.is_empty() && numbered.entry.door != Some(Door::GitHook);
            if is_last || numbered.entry.decision != Some(Decision::Allow) {
                kept.push(numbered.entry);
            }
        }
        // One that has never been seen to end counts only while there are signs of it.
        sessions
            .retain(|it| it.ended.is_some() || it.is_live() || it.started >= since || decisions.contains_key(&it.id));
        let here = sessions.into_iter().map(|it| self.activity_of(decisions.remove(&it.id).unwrap_or_default(), it));
        let mut all = here.chain(self.activity_on_hosts(since)?.into_iter().map(Ok)).collect::<Result<Vec<_>>>()?;
        all.sort_by_key(|activity| activity.session.started);
        Ok(all)
    }

    /// `decisions` are its last one and its stops, newest first.
    fn activity_of(&self, decisions: Vec<Event>, session: Session) -> Result<Activity> {
        let mut stops: Vec<Stop> = Vec::new();
        for event in decisions.iter().rev().filter(|event| event.decision != Some(Decision::Allow)) {
            let command = event.command.clone().unwrap_or_default();
            let is_same = |it: &Stop| {
                it.command == command && it.request.as_ref().map(|(it, _)| &it.id) == event.request.as_ref()
            };
            if !stops.iter().any(is_same) {
                let request = event.request.as_ref().and_then(|id| Request::get(self.store, id).ok());
                let state = request.as_ref().map(|request| request.state(self.store)).transpose()?;
                stops.push(Stop { command, request: request.zip(state) });
            }
        }
        let last_command = decisions.into_iter().next().and_then(|event| event.command);
        let mut activity =
            Activity { is_over: session.is_over(), session, state: AgentState::Unknown, last_command, stops };
        activity.state = match &activity.session {
            Session { exit: Some(status), .. } => AgentState::Exited(*status),
            _ if activity.pending().next().is_some() => AgentState::Waiting,
            session if session.is_live() => AgentState::Working,
            session if session.ended.is_some() || session.process.is_some() => AgentState::Ended,
            _ => AgentState::Unknown,
        };
        Ok(activity)
    }

    /// For each of these sessions, its commits that some branch holds, newest first.
    pub fn commits_by<'a>(&self, sessions: impl Iterator<Item = &'a Session>) -> Result<Vec<Vec<Attribution>>> {
        let index = self.sealer().index()?;
        let commits = |session: &Session| {
            let (query, mut found) =
                (Query { claims: vec![(Field::Session, session.id.to_string())], verified_only: false }, Vec::new());
            index.each(&query, |commit| found.push(commit))?;
            Ok(found)
        };
        sessions.map(commits).collect()
    }
}
