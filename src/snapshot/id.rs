//! The id of a snapshot or a point.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::store;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SnapshotId(pub(super) String);

impl SnapshotId {
    /// Made from the moment and the process, which is as good as chance and opens no device.
    pub(super) fn fresh() -> Self {
        let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        Self(store::digest([now, std::process::id().into()].map(u128::to_be_bytes))[..10].to_owned())
    }
}

impl fmt::Display for SnapshotId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
