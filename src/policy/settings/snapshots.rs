//! The `[snapshots]` table.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Size, Span};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Snapshots {
    /// The most that is saved of one file, or of one repository's orphaned commits.
    pub max_file: Size,
    pub max_snapshot: Size,
    /// The most that all snapshots take together.
    pub max_total: Size,
    pub max_age: Span,
}

impl Default for Snapshots {
    fn default() -> Self {
        Self {
            max_file: Size(256 << 20),
            max_snapshot: Size(1 << 30),
            max_total: Size(4 << 30),
            max_age: Span(Duration::from_secs(30 * 86_400)),
        }
    }
}
