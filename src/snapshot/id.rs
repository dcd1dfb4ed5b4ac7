//! The id of a snapshot or a point.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::store;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SnapshotId(String);

impl SnapshotId {
    /// Made from the moment and the process, which is as good as chance and opens no device.
    pub(super) fn fresh() -> Self {
        let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        Self(store::digest([now, std::process::id().into()].map(u128::to_be_bytes))[..10].to_owned())
    }

    /// The id in the name of a snapshot's record.
    pub(super) fn of_record(path: &Path) -> Option<Self> {
        Some(Self(path.file_stem()?.to_str()?.split_once('-')?.1.to_owned()))
    }

    pub(super) fn starts_with(&self, start: &str) -> bool {
        self.0.starts_with(start)
    }
}

impl fmt::Display for SnapshotId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
