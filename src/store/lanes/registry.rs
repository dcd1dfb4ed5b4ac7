//! One repository's lane records in the state folder.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::name::LaneName;
use super::pinned::Author;
use super::record::{Lane, LaneMarker, Phase};
use crate::policy::{self, Layer};
use crate::repo::Location;
use crate::store::{self, InheritedLock, Lock, Result, Session, Store, record};
use crate::sys::fs::entries;

pub(super) const FOLDER: &str = "lanes";

pub struct Registry {
    folder: PathBuf,
    repository: PathBuf,
}

#[derive(serde::Serialize, serde::Deserialize)]
struct MirrorId {
    id: String,
}

impl store::Record for MirrorId {
    const VERSION: u32 = 1;
}

impl Registry {
    pub fn of(store: &Store, location: &Location) -> Self {
        Self::filed_under(store, location.repository())
    }

    pub fn filed_under(store: &Store, common_dir: &Path) -> Self {
        let name = store::digest([common_dir.as_os_str().as_bytes()]);
        Self { folder: store.path(FOLDER).join(&name[..16]), repository: common_dir.to_owned() }
    }

    /// The remote lanes of every repository, removed ones too. A record that cannot be read is passed over.
    pub fn remote_lanes(store: &Store) -> Vec<Lane> {
        let records = entries(&store.path(FOLDER)).flat_map(|folder| record::paths_in(&folder, "json")).flatten();
        let mut lanes = record::read_each::<Lane>(records).records;
        lanes.retain(|lane| lane.remote.is_some());
        lanes
    }

    /// What tells this repository's mirrors from those of others with its name.
    pub fn mirror_id(&self) -> Result<String> {
        let (path, new) = (self.path("hosts/mirror.json"), MirrorId { id: store::random_hex::<4>() });
        record::create(&path, &new)?;
        Ok(record::read(&path)?.unwrap_or(new).id)
    }

    /// An allowed-signers file of the keys that this repository's hosts seal with.
    pub fn host_signers(&self) -> PathBuf {
        self.path("hosts/allowed_signers")
    }

    pub fn find(&self, name: &LaneName) -> Result<Option<Lane>> {
        Ok(record::read(&self.record_path(name))?.map(|lane| self.as_on_disk(lane)))
    }

    /// By name, with those that are removed or still being made.
    pub fn all(&self) -> Result<Vec<Lane>> {
        Ok(record::read_all(&self.folder)?.into_iter().map(|lane| self.as_on_disk(lane)).collect())
    }

    /// The lane that a checkout is, if it is one.
    pub fn at(&self, location: &Location) -> Result<Option<Lane>> {
        let marker = location.is_further_checkout().then(|| LaneMarker::read(location.record_dir())).transpose()?;
        let Some(marker) = marker.flatten() else { return Ok(None) };
        Ok(self.find(&marker.name)?.filter(|lane| lane.id == marker.id && lane.phase == Phase::Ready))
    }

    /// What a lane lays over the config of a session that starts in it. An agent's contract could widen a person's
    /// session, so it counts only below a parent.
    pub fn layers(&self, lane: &Lane, parent: Option<&Session>) -> Result<Vec<Layer>, policy::Error> {
        let counts = lane.pinned.file.is_some_and(|author| author == Author::Person || parent.is_some());
        let file = counts.then(|| Layer::contract(&self.contract_path(&lane.id))).transpose()?;
        let purpose = Layer::purpose(lane.mission.as_deref(), lane.task.as_deref());
        Ok(file.into_iter().chain([purpose, Layer::sandbox(lane.sandboxed)]).collect())
    }

    pub fn contract_path(&self, id: &str) -> PathBuf {
        self.path(format!("contracts/{id}"))
    }

    pub fn save(&self, lane: &Lane) -> Result<()> {
        record::write(&self.record_path(&lane.name), lane)
    }

    pub fn forget(&self, lane: &Lane) -> Result<()> {
        record::remove(&self.record_path(&lane.name))
    }

    /// Whoever changes a lane or its record holds this.
    pub fn lock(&self, name: &LaneName) -> Result<Lock> {
        Lock::wait(&self.lock_path(name))
    }

    pub fn lock_if_free(&self, name: &LaneName) -> Result<Option<Lock>> {
        Lock::attempt(&self.lock_path(name))
    }

    /// Held while git writes a lane's checkout.
    pub fn inherited_lock(&self, name: &LaneName) -> Result<InheritedLock> {
        InheritedLock::wait(&self.path(format!("locks/{name}.fence")))
    }

    /// Held while git's list of worktrees changes, since git cannot read a half-written entry.
    pub fn lock_worktrees(&self) -> Result<InheritedLock> {
        InheritedLock::wait(&self.path("locks/worktrees"))
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.folder.join(relative)
    }

    fn record_path(&self, name: &LaneName) -> PathBuf {
        self.path(format!("{name}.json"))
    }

    fn lock_path(&self, name: &LaneName) -> PathBuf {
        self.path(format!("locks/{name}.lock"))
    }

    /// A lane follows `git worktree move`, and is back once `lanekeeper undo` has restored its checkout.
    fn as_on_disk(&self, mut lane: Lane) -> Lane {
        lane.repository.clone_from(&self.repository);
        if let Some(checkout) = lane.checkout().filter(|checkout| checkout.location().is_some()) {
            lane.path = checkout.path.into();
            if lane.phase == Phase::Removed {
                lane.phase = Phase::Ready;
            }
        }
        lane
    }
}
