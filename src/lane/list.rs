//! Lanes at a glance, with the worktrees that others made.

use std::path::{Path, PathBuf};

use super::drift::own_work;
use super::remote::Patience;
use super::{Lanes, Result};
use crate::names::named_enum;
use crate::repo::{BranchName, ObjectId, Repo, Worktree};
use crate::store::lanes::{Lane, LaneMarker, LaneStatus, Phase};

pub struct Overview {
    pub lane: Lane,
    pub status: LaneStatus,
    pub tip: Option<ObjectId>,
    /// `None` if it has no checkout that can be read.
    pub uncommitted: Option<Vec<PathBuf>>,
    /// Commits that its target lacks, and commits of its target that it lacks.
    pub distance: Option<(usize, usize)>,
    pub checks: Option<Standing>,
}

impl Overview {
    pub fn is_dirty(&self) -> Option<bool> {
        self.uncommitted.as_ref().map(|paths| !paths.is_empty())
    }

    fn with(mut self, uncommitted: Option<Vec<PathBuf>>) -> Self {
        self.uncommitted = uncommitted.or_else(|| self.lane.uncommitted_on_host());
        if self.is_dirty() == Some(true) {
            self.checks = self.checks.and(Some(Standing::Void));
        }
        self
    }
}

named_enum! {
    /// What the last run of the checks says about the lane as it is now.
    "standing" enum Standing {
        Passed = "passed",
        Failed = "failed",
        /// The lane has drifted since.
        Void = "void",
    }
}

/// A worktree that is no lane. lanekeeper leaves it alone.
pub struct Unmanaged {
    pub checkout: Worktree,
    pub branch: Option<BranchName>,
}

impl Lanes<'_> {
    pub fn list(&self, removed_too: bool) -> Result<Vec<Overview>> {
        let mut lanes = self.registry.all()?;
        lanes.retain(|lane| lane.phase == Phase::Ready || (removed_too && lane.was_made()));
        self.overviews(lanes.into_iter().map(|lane| self.following_rename(lane)).collect::<Result<_>>()?)
    }

    pub fn overview(&self, lane: Lane) -> Result<Overview> {
        Ok(self.overviews(vec![lane])?.remove(0))
    }

    /// The worktrees that are no lane's. The records are read again only for one that `listed` does not account for.
    pub fn unmanaged(&self, listed: &[Overview]) -> Result<Vec<Unmanaged>> {
        let id_in = |git_dir: &Path| LaneMarker::read(git_dir).ok().flatten().map(|marker| marker.id);
        let mut git_dirs = self.repo.location().linked_git_dirs();
        git_dirs.retain(|git_dir| id_in(git_dir).is_none_or(|id| listed.iter().all(|it| it.lane.id != id)));
        if git_dirs.is_empty() {
            return Ok(Vec::new());
        }
        let (lanes, mut found) = (self.registry.all()?, Vec::new());
        for checkout in git_dirs.into_iter().filter_map(Worktree::linked) {
            let id = id_in(&checkout.git_dir);
            let is_its = |lane: &Lane| {
                id.as_ref() == Some(&lane.id)
                    || (!lane.was_made() && checkout.path == *lane.path)
                    || checkout.path == lane.scratch()
            };
            if !lanes.iter().any(is_its) {
                let branch = self.repo.branch_at(&checkout)?;
                found.push(Unmanaged { checkout, branch });
            }
        }
        Ok(found)
    }

    /// Each lane needs a look at all of its files. Those are shared out among the cores, while this thread reads refs.
    pub(super) fn overviews(&self, mut lanes: Vec<Lane>) -> Result<Vec<Overview>> {
        self.sight(&mut lanes, Patience::Glance)?;
        let places: Vec<_> = lanes.iter().map(|lane| (lane.checkout(), self.env_for(lane, &lane.path))).collect();
        let look = |(checkout, env): &(Option<Worktree>, _)| {
            own_work(&Repo::open(checkout.as_ref()?.location()?, env).ok()?).ok()
        };
        std::thread::scope(|scope| {
            let shares = places.chunks(places.len().div_ceil(crate::sys::cores()).max(1));
            let workers: Vec<_> =
                shares.map(|share| scope.spawn(|| share.iter().map(look).collect::<Vec<_>>())).collect();
            let committed = lanes.into_iter().map(|lane| self.committed(lane)).collect::<Result<Vec<_>>>()?;
            let uncommitted = workers.into_iter().flat_map(|worker| worker.join().expect("a panic ends the process"));
            Ok(committed.into_iter().zip(uncommitted).map(|(overview, paths)| overview.with(paths)).collect())
        })
    }

    /// All that can be said without a look at its files.
    fn committed(&self, mut lane: Lane) -> Result<Overview> {
        // One damaged clone must not hide the other lanes.
        if let Err(error) = self.exchange(&lane) {
            self.context.progress.warn_of(&format!("the newest commits of lane {} cannot be read", lane.name), &error);
        }
        self.settle(&mut lane)?;
        let tip = self.tip(&lane)?;
        let distance = |(tip, target)| -> Result<_> {
            Ok((self.repo.commits_beyond(tip, target)?.len(), self.repo.commits_beyond(target, tip)?.len()))
        };
        let distance = tip.zip(self.target_tip(&lane)?).map(distance).transpose()?;
        let checks = lane.checks.as_ref().map(|run| match run.passed() {
            _ if tip.is_some_and(|tip| tip != run.tip) => Standing::Void,
            true => Standing::Passed,
            false => Standing::Failed,
        });
        Ok(Overview { status: lane.status(), tip, uncommitted: None, distance, checks, lane })
    }
}
