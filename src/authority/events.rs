//! What the journal records, and reading one session's part of it.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use super::grant::Door;
use crate::names::named_enum;
use crate::policy::{Config, Decision};
use crate::rules::{Action, Tier};
use crate::store::journal::{Journal, Numbered};
use crate::store::{RawPath, RequestId, Result, Session, SessionId, Store, Timestamp, redact};

/// A command or message is cut here, so that one huge line cannot push the rest out of the journal.
const MAX_TEXT: usize = 4096;

named_enum! {
    "event" enum Kind {
        Decision = "decision",
        Approved = "approved",
        Denied = "denied",
        Revoked = "revoked",
        Trusted = "trusted",
        KeyRotated = "key-rotated",
        SupervisorToken = "supervisor-token",
        SessionStarted = "session-started",
        SessionEnded = "session-ended",
        Note = "note",
        Checkpoint = "checkpoint",
        Forked = "forked",
        Undone = "undone",
        Resealed = "resealed",
        LaneCreated = "lane-created",
        LaneResumed = "lane-resumed",
        LaneAssigned = "lane-assigned",
        LaneSynced = "lane-synced",
        LaneChecked = "lane-checked",
        LaneIntegration = "lane-integration",
        LaneClosed = "lane-closed",
        LaneRemoved = "lane-removed",
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Event {
    pub event: Kind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<SessionId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lane: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub door: Option<Door>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tier: Option<Tier>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decision: Option<Decision>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cwd: Option<RawPath>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub actions: Vec<Action>,
    /// The request that was filed, or the one whose grant let the command run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request: Option<RequestId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

impl Event {
    pub fn new(event: Kind, session: Option<&Session>) -> Self {
        Self {
            event,
            session: session.map(|session| session.id.clone()),
            lane: session.and_then(|session| Some(session.lane.as_ref()?.name.clone())),
            door: None,
            tier: None,
            decision: None,
            command: None,
            cwd: None,
            rules: Vec::new(),
            actions: Vec::new(),
            request: None,
            snapshot: None,
            message: None,
        }
    }

    /// Adds to its message.
    #[must_use]
    pub fn saying(self, message: impl Display) -> Self {
        let earlier = self.message.as_ref().map(|earlier| format!("{earlier}; ")).unwrap_or_default();
        Self { message: Some(format!("{earlier}{message}")), ..self }
    }

    /// Appends it to the journal with its secrets taken out, and returns its number.
    pub fn record(mut self, store: &Store, config: &Config) -> Result<u64> {
        for text in [&mut self.command, &mut self.message].into_iter().flatten() {
            *text = abridged(text);
        }
        Journal::of(store).append(&self, config.journal.max_size.0)
    }
}

/// Text without its secrets, and of bounded length.
pub fn abridged(text: &str) -> String {
    // Cut long first, so that a secret which straddles the final cut is still seen whole.
    let mut kept = redact(&text[..text.floor_char_boundary(2 * MAX_TEXT)]);
    if text.len() > 2 * MAX_TEXT || kept.len() > MAX_TEXT {
        kept.truncate(kept.floor_char_boundary(MAX_TEXT));
        kept += &format!("… ({} bytes in all)", text.len());
    }
    kept
}

/// A session's entries, oldest first, beginning with those that it took over by a fork.
pub fn of_session(store: &Store, session: &Session) -> Result<Vec<Numbered<Event>>> {
    let mut entries = Vec::new();
    let mut source = Some((session.clone(), u64::MAX));
    while let Some((session, through)) = source {
        for numbered in Journal::of(store).newest_first::<Event>(session.journal_start, session.id.as_str())? {
            let numbered = numbered?;
            if numbered.seq <= through && numbered.entry.session.as_ref() == Some(&session.id) {
                entries.push(numbered);
            }
        }
        source = match session.forked_from.filter(|fork| fork.through < through) {
            Some(fork) => Session::find(store, &fork.session)?.map(|source| (source, fork.through)),
            None => None,
        };
    }
    entries.reverse();
    Ok(entries)
}

/// Which of the journal's entries are wanted.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Filter {
    pub session: Option<SessionId>,
    pub lane: Option<String>,
    pub tier: Option<Tier>,
    pub decision: Option<Decision>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub newest: usize,
}

impl Filter {
    /// Those that `is_wanted` takes too, newest first.
    pub fn entries(&self, store: &Store, is_wanted: impl Fn(&Event) -> bool) -> Result<Vec<Numbered<Event>>> {
        // Text that each wanted line must hold, so that the others need not be parsed.
        let needle = self.decision.map(|decision| format!("\"decision\":\"{decision}\""));
        let needle = needle.or(self.lane.as_ref().map(|lane| serde_json::json!(lane).to_string())).unwrap_or_default();
        let journal = Journal::of(store);
        let newest_first: Box<dyn Iterator<Item = _>> = match &self.session {
            Some(id) => Box::new(of_session(store, &Session::get(store, id)?)?.into_iter().rev().map(Ok)),
            None => Box::new(journal.newest_first::<Event>(0, &needle)?),
        };
        let mut entries = Vec::new();
        for numbered in newest_first {
            let numbered = numbered?;
            if entries.len() == self.newest || self.since.is_some_and(|since| numbered.time < since) {
                break;
            }
            if self.matches(&numbered) && is_wanted(&numbered.entry) {
                entries.push(numbered);
            }
        }
        Ok(entries)
    }

    fn matches(&self, Numbered { time, entry, .. }: &Numbered<Event>) -> bool {
        (self.lane.is_none() || self.lane == entry.lane)
            && (self.tier.is_none() || self.tier == entry.tier)
            && (self.decision.is_none() || self.decision == entry.decision)
            && self.until.is_none_or(|until| *time <= until)
    }
}
