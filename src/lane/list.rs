//! Lanes at a glance, with the worktrees that others made.

use std::num::NonZero;
use std::path::PathBuf;

use super::drift::own_work;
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
        let uncommitted = self.uncommitted_in(&lanes);
        lanes
            .into_iter()
            .zip(uncommitted)
            .map(|(lane, paths)| self.summed_up(self.following_rename(lane)?, paths))
            .collect()
    }

    pub fn overview(&self, lane: Lane) -> Result<Overview> {
        let uncommitted = self.uncommitted_in(std::slice::from_ref(&lane)).pop().flatten();
        self.summed_up(lane, uncommitted)
    }

    pub fn unmanaged(&self) -> Result<Vec<Unmanaged>> {
        let lanes = self.registry.all()?;
        let mut found = Vec::new();
        for checkout in self.repo.location().linked_checkouts() {
            let marker = LaneMarker::read(&checkout.git_dir).ok().flatten();
            let is_its = |lane: &Lane| {
                marker.as_ref().is_some_and(|marker| marker.id == lane.id)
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

    /// Each lane needs a look at all of its files, so they are shared out among the cores.
    fn uncommitted_in(&self, lanes: &[Lane]) -> Vec<Option<Vec<PathBuf>>> {
        let lanes: Vec<_> = lanes.iter().map(|lane| (lane, self.env_for(lane, &lane.path))).collect();
        let look = |(lane, env): &(&Lane, _)| own_work(&Repo::open(lane.checkout()?.location()?, env).ok()?).ok();
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        std::thread::scope(|scope| {
            let shares = lanes.chunks(lanes.len().div_ceil(cores).max(1));
            let workers: Vec<_> =
                shares.map(|share| scope.spawn(|| share.iter().map(look).collect::<Vec<_>>())).collect();
            workers.into_iter().flat_map(|worker| worker.join().expect("a panic ends the process")).collect()
        })
    }

    fn summed_up(&self, mut lane: Lane, uncommitted: Option<Vec<PathBuf>>) -> Result<Overview> {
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
            _ if uncommitted.as_ref().is_some_and(|paths| !paths.is_empty())
                || tip.is_some_and(|tip| tip != run.tip) =>
            {
                Standing::Void
            }
            true => Standing::Passed,
            false => Standing::Failed,
        });
        Ok(Overview { status: lane.status(), tip, uncommitted, distance, checks, lane })
    }
}
