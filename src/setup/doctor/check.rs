//! One finding, and the probe that a door answers.

use std::fmt::Display;
use std::process::Command;
use std::time::Duration;

use miette::Diagnostic;
use serde::Serialize;

use crate::authority::grant::Door;
use crate::names::named_enum;
use crate::setup::usage;
use crate::store::{Store, Timestamp};
use crate::sys::{Environment, causes, run_job};

/// With this set, a shim or a git hook only says that it was reached, and then refuses: it is no way past them.
pub(super) const PROBE_VARIABLE: &str = "LANEKEEPER_PROBE";
pub const PROBE_ANSWER: &str = "lanekeeper answered the probe";

pub(super) const AGENT_HOOK: &str =
    "add the client's own hook, which sees every command: `lanekeeper init --agent CLIENT`";
/// A profile may wait for ever on a terminal or a network.
const PATIENCE: Duration = Duration::from_secs(30);

/// All that a probe prints.
pub(super) fn said_by(command: &mut Command) -> Option<String> {
    run_job(command, PATIENCE).and_then(|job| job.tail(1 << 20)).ok()
}

pub fn is_probe(env: &Environment) -> bool {
    env.get(PROBE_VARIABLE).is_some()
}

named_enum! {
    "status" enum Status {
        Ok = "ok",
        Warning = "warning",
        Fault = "fault",
    }
}

#[derive(Debug, Serialize)]
pub struct Check {
    pub name: String,
    pub status: Status,
    pub detail: String,
    pub fix: Option<String>,
    /// The door that it is about, if any.
    pub door: Option<Door>,
    /// When a real command last came through that door, in any repository.
    pub last_used: Option<Timestamp>,
}

impl Check {
    pub fn ok(name: &str, detail: impl Display) -> Self {
        let (name, detail) = (name.to_owned(), detail.to_string());
        Self { name, status: Status::Ok, detail, fix: None, door: None, last_used: None }
    }

    pub fn warning(name: &str, detail: impl Display, fix: impl Display) -> Self {
        Self { status: Status::Warning, fix: Some(fix.to_string()), ..Self::ok(name, detail) }
    }

    pub(super) fn fault(name: &str, detail: impl Display, fix: impl Display) -> Self {
        Self { status: Status::Fault, ..Self::warning(name, detail, fix) }
    }

    /// A fault that an error describes. `otherwise` is the fix if the error has no hint.
    pub(super) fn failed(name: &str, error: &dyn Diagnostic, otherwise: &str) -> Self {
        Self::fault(name, causes(error), error.help().as_deref().unwrap_or(&otherwise))
    }

    pub(super) fn about(self, door: Door, store: &Store) -> Self {
        Self { door: Some(door), last_used: usage::last(store, door), ..self }
    }
}
