//! Taking a lane off its host. All that it has is brought here first, so a cut connection loses nothing.

use serde::{Deserialize, Serialize};

use super::call::{Call, Visit};
use crate::gate::Force;
use crate::lane::Lanes;
use crate::lane::error::{Refusal, Result};
use crate::repo::{ObjectId, Range, Sign};
use crate::store::Lock;
use crate::store::lanes::{Lane, LaneName, LaneStatus, Mirror, Phase};

impl Lanes<'_> {
    /// The commits that only the host has, each with a label. It refuses as a removal would.
    pub(in crate::lane) fn leavings(
        &self,
        mirror: &Mirror,
        lane: &Lane,
        force: Force,
    ) -> Result<Vec<(String, ObjectId)>> {
        self.hosts.call(mirror, &Leavings { name: lane.name.clone(), force })
    }

    pub(in crate::lane) fn clear_host(&self, mirror: &Mirror, lane: &Lane, force: Force) -> Result<()> {
        let leavings = self.leavings(mirror, lane, force)?;
        let tips = leavings.iter().map(|(_, commit)| *commit).collect();
        self.fetch(mirror, &[lane], Range { tips, hidden: Vec::new() })?;
        for (label, commit) in leavings {
            if !self.repo.is_on_a_branch(commit)? {
                self.keep(&self.repo, &lane.branch, &label, commit)?;
            }
        }
        // A full disk is a good reason for a removal, and the host has an earlier copy of the config.
        if let Some(Err(error)) = lane.remote_checkout().map(|_| self.prepare(mirror)) {
            self.context.progress.warn_of("the lane is torn down as it was last configured", &error);
        }
        self.hosts
            .call(mirror, &Remove { name: lane.name.clone(), force, brought: self.repo.branch_tip(&lane.branch)? })
    }
}

#[derive(Serialize, Deserialize)]
pub struct Leavings {
    name: LaneName,
    force: Force,
}

impl Call for Leavings {
    const NAME: &str = "leavings";
    type Reply = Vec<(String, ObjectId)>;

    fn answer(self, visit: &mut Visit) -> Result<Self::Reply> {
        let Some((lanes, lane, _lock)) = visit.find(&self.name)? else { return Ok(Vec::new()) };
        lanes.expect_removable(&lane, &lane.path, self.force)?;
        if lane.status() != LaneStatus::Active {
            return Ok(Vec::new());
        }
        let mut leavings = lanes.strays(&lanes.repo, &lane)?;
        let stash = lanes.inside(&lane)?.stash_entries()?;
        leavings.extend(stash.iter().map(|entry| ("stash".to_owned(), entry.commit)));
        leavings.extend(lanes.head_of(&lane)?.map(|head| ("detached".to_owned(), head)));
        if lanes.unfinished(&lane)?.is_some() {
            let (files, message) = (lanes.present_files(&lane)?, format!("Uncommitted work of lane {}\n", lane.name));
            let commit = lanes.repo.write_commit(files.tree, &[files.head], message.as_bytes(), Sign::No)?;
            leavings.push(("uncommitted".to_owned(), commit));
        }
        Ok(leavings)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Remove {
    name: LaneName,
    force: Force,
    /// The newest of its commits that the asking machine has.
    brought: Option<ObjectId>,
}

impl Call for Remove {
    const NAME: &str = "remove";
    type Reply = ();

    fn answer(self, visit: &mut Visit) -> Result<()> {
        let Some((lanes, lane, lock)) = visit.find(&self.name)? else { return Ok(()) };
        drop(lock);
        let tip = lanes.repo.branch_tip(&lane.branch)?;
        if tip.is_some() && tip != self.brought {
            return Err(Refusal::Moved(self.name).into());
        }
        if lane.phase != Phase::Removed
            && let Some(snapshot) = lanes.remove(&self.name, &lane.path, self.force)?.snapshot
        {
            visit.context.progress.note(&format!(
                "The files that git had no copy of are in snapshot {snapshot} there. In a lane of this name on that \
                 host, `lanekeeper undo --lane {} {snapshot} PATH` brings one back.",
                self.name
            ));
        }
        tip.map(|_| lanes.repo.swap_branch(&lane.branch, tip, None, "lanekeeper: lane remove")).transpose()?;
        Ok(())
    }
}

impl Visit {
    /// `None` if nothing is left of it. It waits for any removal that a connection since cut has begun.
    fn find(&self, name: &LaneName) -> Result<Option<(Lanes<'_>, Lane, Lock)>> {
        let Some(lanes) = self.has_mirror().then(|| self.lanes()).transpose()? else { return Ok(None) };
        let lock = lanes.registry.lock(name)?;
        let lane = lanes.registry.find(name)?.filter(Lane::was_made).map(|_| lanes.get(name)).transpose()?;
        Ok(lane.map(|lane| (lanes, lane, lock)))
    }
}
