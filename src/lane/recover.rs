//! Clearing up after a lanekeeper that failed, or died, while it was making a lane.

use std::fs;
use std::path::Path;

use super::{Error, Lanes, Result};
use crate::repo::{Location, Repo, Worktree};
use crate::store::Lock;
use crate::store::lanes::{Lane, LaneMarker, LaneName, Phase};
use crate::sys::fs::{failed, remove_tree};

impl Lanes<'_> {
    /// Locks a lane's name, with nothing half done under it.
    pub(super) fn claim(&self, name: &LaneName) -> Result<Lock> {
        self.recover_abandoned()?;
        let lock = self.registry.lock(name)?;
        self.recover(name)?;
        Ok(lock)
    }

    pub(super) fn recover_abandoned(&self) -> Result<()> {
        for lane in self.registry.all()? {
            let is_half_done = lane.is_being_made() || lane.pending_session.is_some();
            if is_half_done && let Some(_lock) = self.registry.lock_if_free(&lane.name)? {
                self.recover(&lane.name)?;
            }
        }
        Ok(())
    }

    /// Undoes a making that did not reach its last write, and completes one that did. The caller holds the lock.
    pub(super) fn recover(&self, name: &LaneName) -> Result<()> {
        let Some(mut lane) = self.registry.find(name)? else { return Ok(()) };
        if lane.is_being_made() {
            // Someone who interrupted a slow set-up may have worked in the folder since.
            let is_whole = |found: &Location| LaneMarker::read(found.record_dir()).is_ok_and(|marker| marker.is_some());
            let Some(location) = self.half_made(&lane)?.filter(is_whole) else { return self.unmake(name) };
            lane.git_dir = Some(location.record_dir().into());
            self.registry.save(&lane)?;
            match self.save_files(&lane, &Repo::open(location, &self.env_for(&lane, &lane.path))?) {
                Err(Error::Refused(_)) => {
                    self.context.progress.warn(&format!("lane {name} was interrupted, and is not fully set up"))
                }
                saved => {
                    let snapshot = saved?.map(|id| format!(" Its files are in snapshot {id}.")).unwrap_or_default();
                    self.context.progress.note(&format!("Lane {name} was interrupted, and is taken away.{snapshot}"));
                    return self.unmake(name);
                }
            }
            lane.phase = Phase::Ready;
            self.registry.save(&lane)?;
        }
        let Some(mut session) = lane.pending_session.take() else { return Ok(()) };
        session.create(self.store)?;
        Ok(self.registry.save(&lane)?)
    }

    /// Takes away all that a making has done so far.
    pub(super) fn unmake(&self, name: &LaneName) -> Result<()> {
        let Some(lane) = self.registry.find(name)?.filter(Lane::is_being_made) else { return Ok(()) };
        let _git_lock = self.registry.inherited_lock(name)?;
        // Registration writes the `.git` file before there is a repository to find.
        let is_begun = lane.path.join(".git").is_file() || Location::clone_around(&lane.path).is_some();
        let is_unregistered = Location::at(&lane.path).is_none() && is_begun;
        if is_unregistered || self.half_made(&lane)?.is_some() {
            fs::rename(&*lane.path, lane.trash()).map_err(failed("remove", &lane.path))?;
        }
        remove_tree(&lane.trash())?;
        // Whatever else has come to be there is someone's own.
        if fs::remove_dir(&*lane.path).is_ok() || !lane.path.exists() {
            self.forget_worktree(&lane.path)?;
        }
        self.unpin_baseline(&self.repo, &lane)?;
        lane.release_ports(self.store)?;

        let start = Some(lane.source.commit);
        if lane.phase == Phase::Creating && self.repo.branch_tip(&lane.branch)? == start {
            self.repo.swap_branch(&lane.branch, start, None, "lanekeeper: lane new failed")?;
        }
        match self.repo.branch_tip(&lane.branch)? {
            Some(_) => Ok(self.registry.save(&Lane { phase: Phase::Removed, pending_session: None, ..lane })?),
            None => Ok(self.registry.forget(&lane)?),
        }
    }

    /// The worktree at the lane's path, if it is the one that was being made.
    fn half_made(&self, lane: &Lane) -> Result<Option<Location>> {
        let is_linked =
            |found: &Location| found.repository() == self.repo.location().common_dir && found.is_further_checkout();
        let Some(location) = Location::at(&lane.path).filter(is_linked) else { return Ok(None) };
        let is_ours = match LaneMarker::read(location.record_dir())? {
            Some(marker) => marker.id == lane.id,
            None => {
                let checkout = Worktree { path: lane.path.0.clone(), git_dir: location.git_dir.clone() };
                !location.git_dir.join("index").exists()
                    || self.repo.branch_at(&checkout)?.is_some_and(|it| it == lane.branch)
            }
        };
        Ok(is_ours.then_some(location))
    }

    /// Drops git's record of a worktree whose folder is gone, and the lanes' folder with its last lane.
    pub(super) fn forget_worktree(&self, path: &Path) -> Result<()> {
        let _git_lock = self.registry.lock_worktrees()?;
        self.repo.forget_worktree(path)?;
        self.repo.forget_clone(path)?;
        // It fails while anything is in there.
        let _ = path.parent().map(fs::remove_dir);
        Ok(())
    }
}
