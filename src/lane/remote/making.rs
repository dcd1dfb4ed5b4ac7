//! Making a lane on a host, and making it again.
//!
//! Nothing is recorded here until the host has finished. What a cut connection leaves there, the next try clears away.

use serde::{Deserialize, Serialize};

use super::call::{Call, Visit};
use super::transport::Patience;
use crate::authority::events::Kind;
use crate::gate::Force;
use crate::lane::Lanes;
use crate::lane::create::{Carried, CreateOptions};
use crate::lane::error::{Error, Result, some_of};
use crate::policy::Layer;
use crate::policy::settings::lanes::{Lfs, Provider, Retention};
use crate::repo::{BranchName, Files, ObjectId, Range};
use crate::store::RawPath;
use crate::store::lanes::{Baseline, Lane, LaneName, LaneStatus, Mirror, Phase, Reason, Remote, Seen};

impl Lanes<'_> {
    pub(in crate::lane) fn make_on_host(
        &self,
        mirror: &Mirror,
        mut lane: Lane,
        carried: Option<&Files>,
    ) -> Result<Lane> {
        if lane.lfs == Lfs::Content {
            return Err(Error::Provider { provider: lane.provider, why: "it sends no LFS content".to_owned() });
        }
        self.prepare(mirror)?;
        self.tell_what_stays(&mirror.host)?;
        let start = lane.source.commit;
        self.open_on_host(mirror, &mut lane, Opening::New, start, carried)?;
        if let Some(files) = carried.filter(|files| !files.left_out.is_empty()) {
            self.context.progress.warn(&format!("{} was not carried along", some_of(&files.left_out)));
        }
        // If this is where it ends, the next look at the lane makes the branch.
        self.follow(&lane, start)?;
        self.journal(Kind::LaneCreated, &lane, format!("{} at {}, on {}", lane.branch, start.short(), mirror.host))?;
        Ok(lane)
    }

    pub(in crate::lane) fn reopen_on_host(&self, mirror: &Mirror, mut lane: Lane) -> Result<Lane> {
        self.sight(std::slice::from_mut(&mut lane), Patience::Full)?;
        let start = self.repo.branch_tip(&lane.branch)?.ok_or_else(|| Error::BranchGone(lane.name.clone()))?;
        self.prepare(mirror)?;
        self.open_on_host(mirror, &mut lane, Opening::Again, start, None)?;
        self.journal(Kind::LaneResumed, &lane, format!("{}, on {}", lane.branch, mirror.host))?;
        Ok(lane)
    }

    fn open_on_host(
        &self,
        mirror: &Mirror,
        lane: &mut Lane,
        opening: Opening,
        start: ObjectId,
        carried: Option<&Files>,
    ) -> Result<()> {
        let was_active = lane.status() == LaneStatus::Active;
        if !was_active {
            let target = lane.target.clone().zip(self.target_tip(lane)?);
            self.send(mirror, Range { tips: vec![start], hidden: Vec::new() }, Vec::from_iter(target))?;
        }
        let carried = carried.map(|files| [files.staged, files.working]);
        if let Some(trees) = carried {
            self.send(mirror, Range { tips: trees.into(), hidden: vec![self.repo.tree_of(start)?] }, Vec::new())?;
        }
        let call = Open {
            name: lane.name.clone(),
            opening,
            branch: lane.branch.clone(),
            target: lane.target.clone(),
            start,
            carried,
            sandboxed: lane.sandboxed,
            reason: lane.reason,
            contract: lane.pinned.file.map(|_| Layer::contract(&self.registry.contract_path(&lane.id))).transpose()?,
            mission: lane.mission.clone(),
            task: lane.task.clone(),
        };
        let Opened { path, port, baseline } = self.hosts.call(mirror, &call)?;
        lane.phase = Phase::Ready;
        lane.remote = Some(Remote { mirror: mirror.clone(), path, port, removed: None, seen: Seen::NotAsked });
        if !was_active {
            self.fetch_files(mirror, lane, &baseline)?;
            self.pin_baseline(lane, &baseline)?;
            lane.baseline = baseline;
        }
        Ok(self.registry.save(lane)?)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Opening {
    New,
    Again,
}

#[derive(Serialize, Deserialize)]
pub struct Open {
    name: LaneName,
    opening: Opening,
    branch: BranchName,
    target: Option<BranchName>,
    /// Where its branch is, unless the host still has its checkout.
    start: ObjectId,
    /// The trees of the staged and of the working files.
    carried: Option<[ObjectId; 2]>,
    sandboxed: bool,
    reason: Reason,
    contract: Option<Layer>,
    mission: Option<String>,
    task: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Opened {
    path: RawPath,
    port: Option<u16>,
    baseline: Baseline,
}

impl Call for Open {
    const NAME: &str = "open";
    type Reply = Opened;

    fn answer(self, visit: &mut Visit) -> Result<Opened> {
        let lanes = visit.lanes()?;
        if self.sandboxed || lanes.policy.wants_sandbox() {
            lanes.expect_sandbox_to_work()?;
        }
        // This waits for a lanekeeper that is still at work for a connection that has gone.
        drop(lanes.claim(&self.name)?);
        let earlier = lanes.registry.find(&self.name)?;
        if let Some(earlier) = earlier.as_ref().filter(|it| self.opening == Opening::New && it.phase == Phase::Ready) {
            let snapshot = lanes.remove(&self.name, &earlier.path, Force::SaveFirst)?.snapshot;
            let saved = snapshot.map(|id| format!(" Its files are in snapshot {id} there.")).unwrap_or_default();
            visit
                .context
                .progress
                .note(&format!("An earlier lane {} was left here, and is taken away.{saved}", self.name));
        }

        let _lock = lanes.claim(&self.name)?;
        let Lane { path, port, baseline, .. } = match earlier.filter(|_| self.opening == Opening::Again) {
            Some(mut lane) => {
                if lane.status() != LaneStatus::Active {
                    self.set_branch(&lanes, Some(self.start))?;
                }
                lane.sandboxed |= self.sandboxed;
                lanes.reopen(lane, None)?
            }
            None => self.make(&lanes)?,
        };
        Ok(Opened { path, port, baseline })
    }
}

impl Open {
    fn make(&self, lanes: &Lanes<'_>) -> Result<Lane> {
        self.set_branch(lanes, None)?;
        let options = CreateOptions {
            branch: Some(&self.branch),
            // So nothing but lanekeeper writes in the mirror.
            provider: Some(Provider::Clone),
            sandboxed: self.sandboxed,
            lfs: Some(Lfs::Pointers),
            reason: Some(self.reason),
            // Only the machine that made it can tell whether its work is safe.
            retention: Some(Retention::Explicit),
            contract: self.contract.as_ref(),
            mission: self.mission.as_deref(),
            task: self.task.as_deref(),
            ..CreateOptions::default()
        };
        let lane = Lane { target: self.target.clone(), ..lanes.draft(&self.name, &options, self.start)? };
        let files =
            self.carried.map(|[staged, working]| Files { head: self.start, staged, working, left_out: Vec::new() });
        lanes.build(lane, &lanes.repo, &Carried { files, point: None })
    }

    /// What an earlier lane has left on the branch gets another.
    fn set_branch(&self, lanes: &Lanes<'_>, tip: Option<ObjectId>) -> Result<()> {
        let (repo, old) = (&lanes.repo, lanes.repo.branch_tip(&self.branch)?);
        if let Some(old) = old.filter(|old| !repo.is_ancestor(*old, self.start)) {
            lanes.keep(repo, &self.branch, "kept", old)?;
        }
        Ok(repo.pin((old != tip).then(|| (self.branch.full(), tip)))?)
    }
}
