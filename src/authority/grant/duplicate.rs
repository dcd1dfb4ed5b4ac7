//! Telling a duplicate hook call from a second run, where the client gives no id to tell them by.
//!
//! Each hook entry sees each run once. So the same content at another entry is the same call, and at the same entry
//! it is a new one. No clock is involved, and no entry lets two runs through on one approval.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Grant;
use super::folder::Folder;
use crate::authority::Result;
use crate::store::{self, Record, SessionId, Store, record};

/// A tool call, known only by its content.
pub struct DuplicateCall {
    folder: Folder<Grant>,
    path: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Call {
    id: String,
    /// The client's own id, if any entry was told it.
    given: Option<String>,
    entries: Vec<String>,
}

impl Record for Call {
    const VERSION: u32 = 1;
}

impl DuplicateCall {
    /// `None` in a session that was never granted anything, where there is no claim to share.
    pub fn of(store: &Store, session: &SessionId, digest: &str) -> Option<Self> {
        let folder = Folder::of(store, Some(session));
        folder.exists().then(|| Self { path: folder.path.join("calls").join(digest), folder })
    }

    /// Notes that `entry` has seen it, and returns an id that is the same for all duplicates of the call.
    pub fn call(&self, entry: &str, given: Option<&str>) -> Result<String> {
        let _lock = self.folder.lock()?;
        let is_same = |last: &Call| match (last.given.as_deref(), given) {
            (Some(last), Some(given)) => last == given,
            _ => !last.entries.iter().any(|seen| seen == entry),
        };
        let new = || Call { id: store::random_hex::<8>(), given: None, entries: Vec::new() };
        let mut call = record::read(&self.path)?.filter(is_same).unwrap_or_else(new);
        call.given = call.given.or(given.map(str::to_owned));
        call.entries.push(entry.to_owned());
        record::write(&self.path, &call)?;
        Ok(call.id)
    }

    /// The call was stopped, and the client may never show it to its other entries.
    pub fn forget(&self) {
        // A record that stays can only cost a second approval.
        let _ = std::fs::remove_file(&self.path);
    }
}
