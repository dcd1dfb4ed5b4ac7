//! Undo: working out what a command would lose, saving it, and bringing it back.

use std::path::Path;

use crate::authority::SessionId;
use crate::policy::settings::Snapshots;
use crate::rules::Discard;
use crate::store::{self, Store};
use crate::sys::Environment;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] store::Error),
}

impl Error {
    /// Whether the state folder refused a write, as it does inside a client's sandbox.
    pub fn is_read_only(&self) -> bool {
        matches!(self, Self::Store(error) if error.is_read_only())
    }
}

/// Why a snapshot is taken.
pub struct Cause<'a> {
    pub command: &'a str,
    pub session: Option<&'a SessionId>,
    /// The workspace that the command ran in.
    pub checkout: &'a Path,
}

/// What some discards would lose. Making one writes nothing.
#[derive(serde::Serialize)]
pub struct Plan {}

impl Plan {
    /// Whatever cannot be examined counts as uncovered.
    pub fn new(_discards: &[&Discard], _env: &Environment, _settings: &Snapshots) -> Self {
        Self {}
    }

    pub fn is_covered(&self) -> bool {
        true
    }

    /// Whole sentences on what would be lost, and whether it is saved first. `None` if nothing would be.
    pub fn describe(&self) -> Option<String> {
        None
    }

    /// Saves what is covered. `None` if there was nothing to save.
    pub fn save(&self, _store: &Store, _cause: &Cause<'_>) -> Result<Option<String>, Error> {
        Ok(None)
    }
}
