//! One repository's lane records in the state folder.

use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use super::inherited_lock::InheritedLock;
use super::record::{LaneMarker, Phase};
use super::{Lane, Name, Result};
use crate::repo::Location;
use crate::store::{self, Lock, Store, record};

pub struct Registry {
    folder: PathBuf,
}

impl Registry {
    pub fn of(store: &Store, location: &Location) -> Self {
        let repository = store::digest([location.common_dir.as_os_str().as_bytes()]);
        Self { folder: store.path("lanes").join(&repository[..16]) }
    }

    pub fn find(&self, name: &Name) -> store::Result<Option<Lane>> {
        Ok(record::read(&self.record_path(name))?.map(as_on_disk))
    }

    /// By name, with those that are removed or still being made.
    pub fn all(&self) -> store::Result<Vec<Lane>> {
        Ok(record::read_all(&self.folder)?.into_iter().map(as_on_disk).collect())
    }

    /// The lane that a checkout is, if it is one.
    pub fn at(&self, location: &Location) -> store::Result<Option<Lane>> {
        if location.git_dir == location.common_dir {
            return Ok(None);
        }
        let Some(marker) = LaneMarker::read(&location.git_dir)? else { return Ok(None) };
        Ok(self.find(&marker.name)?.filter(|lane| lane.id == marker.id && lane.phase == Phase::Ready))
    }

    pub(super) fn save(&self, lane: &Lane) -> Result<()> {
        Ok(record::write(&self.record_path(&lane.name), lane)?)
    }

    pub(super) fn forget(&self, lane: &Lane) -> Result<()> {
        let path = self.record_path(&lane.name);
        Ok(std::fs::remove_file(&path).map_err(store::Error::io("remove", &path))?)
    }

    /// Whoever changes a lane or its record holds this.
    pub(super) fn lock(&self, name: &Name) -> Result<Lock> {
        Ok(Lock::wait(&self.lock_path(name))?)
    }

    pub(super) fn lock_if_free(&self, name: &Name) -> Result<Option<Lock>> {
        Ok(Lock::attempt(&self.lock_path(name))?)
    }

    /// Held while git writes a lane's checkout.
    pub(super) fn inherited_lock(&self, name: &Name) -> Result<InheritedLock> {
        InheritedLock::wait(&self.path(format!("locks/{name}.fence")))
    }

    /// Held while git's list of worktrees changes, since git cannot read a half-written entry.
    pub(super) fn lock_worktrees(&self) -> Result<InheritedLock> {
        InheritedLock::wait(&self.path("locks/worktrees"))
    }

    pub(super) fn path(&self, relative: impl AsRef<std::path::Path>) -> PathBuf {
        self.folder.join(relative)
    }

    fn record_path(&self, name: &Name) -> PathBuf {
        self.path(format!("{name}.json"))
    }

    fn lock_path(&self, name: &Name) -> PathBuf {
        self.path(format!("locks/{name}.lock"))
    }
}

/// A lane follows `git worktree move`, and is back once `lanekeeper undo` has restored its checkout.
fn as_on_disk(mut lane: Lane) -> Lane {
    if let Some(checkout) = lane.checkout().filter(|checkout| checkout.location().is_some()) {
        lane.path = checkout.path.into();
        if lane.phase == Phase::Removed {
            lane.phase = Phase::Ready;
        }
    }
    lane
}
