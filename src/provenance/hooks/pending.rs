//! What one hook of a commit leaves for the next. It lasts as long as the commit takes, in the checkout's git folder.

use std::path::PathBuf;

use bstr::BString;
use serde::{Deserialize, Serialize};

use crate::provenance::message::Message;
use crate::provenance::{CommitOrigin, Result};
use crate::repo::{Commit, Location, ObjectId};
use crate::store::{self, Record, record};
use crate::sys::Process;
use crate::sys::fs::failed;

#[derive(Serialize, Deserialize)]
pub struct Pending {
    /// The git that is committing. A note from any other is left over from a commit that was given up.
    pub git: Option<Process>,
    pub head: Option<ObjectId>,
    /// What goes into the commit besides `head`.
    #[serde(rename = "making")]
    pub origin: CommitOrigin,
    /// The message began as a template, and git aborts only if nobody adds to that.
    pub from_template: bool,
    /// Set once the trailers are written.
    pub expected: Option<Expected>,
}

#[derive(Serialize, Deserialize)]
pub struct Expected {
    pub amends: bool,
    /// The commit's [`fingerprint`].
    pub fingerprint: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<BString>,
}

impl Record for Pending {
    const VERSION: u32 = 1;
}

impl Pending {
    fn path(location: &Location) -> PathBuf {
        location.git_dir.join("LANEKEEPER_COMMIT")
    }

    pub fn read(location: &Location, git: Option<Process>) -> Option<Self> {
        record::read::<Self>(&Self::path(location)).ok()?.filter(|pending| pending.git == git)
    }

    /// Not synced: after a crash there is no commit in progress for it to describe.
    pub fn write(&self, location: &Location) -> Result<()> {
        let path = Self::path(location);
        Ok(std::fs::write(&path, record::encode(&path, self)?).map_err(failed("write", &path))?)
    }

    pub fn remove(location: &Location) {
        // One that stays is ignored by every other git.
        let _ = std::fs::remove_file(Self::path(location));
    }
}

/// A digest of all that a commit's status depends on.
pub fn fingerprint(commit: &Commit, message: &Message<'_>) -> String {
    let claims = message.claims().lines();
    let ids = [&commit.tree].into_iter().chain(&commit.parents).map(|id| id.as_bytes());
    store::digest([&claims[..], &commit.author.name, &commit.author.email].into_iter().chain(ids))
}
