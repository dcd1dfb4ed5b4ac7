//! Keeping a remote lane and this repository in step: its commits come here, and its target goes there.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::call::{Call, Visit};
use super::transport::Patience;
use crate::lane::Lanes;
use crate::lane::error::Result;
use crate::repo::{Note, ObjectId, Range};
use crate::store::RawPath;
use crate::store::lanes::{Actor, Baseline, Checkout, Lane, LaneName, LaneStatus, Mirror, Seen};

impl Lanes<'_> {
    /// Does so for each of these that is on a host, and has not been asked about. At a glance, a host that fails only
    /// marks its lanes.
    pub(in crate::lane) fn sight(&self, lanes: &mut [Lane], patience: Patience) -> Result<()> {
        let mut by_mirror: BTreeMap<Mirror, Vec<&mut Lane>> = BTreeMap::new();
        for lane in lanes.iter_mut().filter(|it| it.remote.as_ref().is_some_and(|it| matches!(it.seen, Seen::NotAsked)))
        {
            if let Some(mirror) = lane.mirror().cloned() {
                by_mirror.entry(mirror).or_default().push(lane);
            }
        }
        let looks = by_mirror
            .iter()
            .map(|(mirror, lanes)| (mirror.clone(), Look(lanes.iter().map(|it| it.name.clone()).collect())));
        for ((mirror, sightings), lanes) in
            self.hosts.call_each(looks, patience).into_iter().zip(by_mirror.values_mut())
        {
            match sightings.and_then(|sightings| self.take_in(&mirror, lanes, sightings)) {
                Err(error) if patience == Patience::Glance => {
                    self.hosts.pass_over(&mirror.host, &error);
                    lanes.iter_mut().flat_map(|lane| &mut lane.remote).for_each(|it| it.seen = Seen::Unreachable);
                }
                taken => taken?,
            }
        }
        Ok(())
    }

    fn take_in(&self, mirror: &Mirror, lanes: &mut [&mut Lane], mut sightings: Vec<Sighting>) -> Result<()> {
        let tips = sightings.iter().flat_map(Sighting::commits).collect();
        let hidden = sightings.iter().filter_map(|sighting| sighting.target).collect();
        self.fetch(mirror, &Vec::from_iter(lanes.iter().map(|lane| &**lane)), Range { tips, hidden })?;
        let mut moved_targets = BTreeMap::new();
        for lane in lanes {
            let mut seen = Seen::Missing;
            if let Some(sighting) = sightings.extract_if(.., |it| it.name == lane.name).next() {
                self.repo.adopt_notes(sighting.notes.clone(), sighting.commits().collect(), &lane.branch)?;
                sighting.tip.map(|tip| self.follow(lane, tip)).transpose()?;
                let target = self.target_tip(lane)?.filter(|tip| sighting.target != Some(*tip));
                moved_targets.extend(lane.target.clone().zip(target));
                lane.owner = Some(sighting.owner).filter(|it| it.session.is_some()).unwrap_or(lane.owner.clone());
                seen = sighting.checkout.map_or(Seen::Missing, Seen::Active);
            }
            lane.remote.iter_mut().for_each(|remote| remote.seen = seen.clone());
        }
        if !moved_targets.is_empty()
            && let Err(error) = self.send(mirror, Range::default(), moved_targets.into_iter().collect())
        {
            // Work must be able to come away from a host that can take nothing more.
            self.context
                .progress
                .warn_of(&format!("the lanes on {} have an old view of their target", mirror.host), &error);
        }
        Ok(())
    }

    /// The lane's files as they are now. This repository has their trees.
    pub(in crate::lane) fn files_on_host(&self, mirror: &Mirror, lane: &Lane) -> Result<Baseline> {
        let files = self.hosts.call(mirror, &Files(lane.name.clone()))?;
        self.fetch_files(mirror, lane, &files).map(|()| files)
    }

    pub(super) fn fetch_files(&self, mirror: &Mirror, lane: &Lane, files: &Baseline) -> Result<()> {
        self.fetch(mirror, &[lane], Range { tips: vec![files.head], hidden: Vec::new() })?;
        // A bare tree has no history by which git could tell what it shares.
        let hidden = vec![self.repo.tree_of(files.head)?];
        self.fetch(mirror, &[], Range { tips: vec![files.staged, files.tree], hidden })
    }
}

#[derive(Serialize, Deserialize)]
pub struct Look(Vec<LaneName>);

#[derive(Serialize, Deserialize)]
pub struct Sighting {
    name: LaneName,
    tip: Option<ObjectId>,
    /// Where the mirror has the lane's target.
    target: Option<ObjectId>,
    checkout: Option<Checkout>,
    owner: Actor,
    notes: Vec<Note>,
}

impl Call for Look {
    const NAME: &str = "look";
    type Reply = Vec<Sighting>;

    fn answer(self, visit: &mut Visit) -> Result<Vec<Sighting>> {
        if !visit.has_mirror() {
            return Ok(Vec::new());
        }
        let lanes = visit.lanes()?;
        let is_wanted = |lane: &Lane| lane.was_made() && self.0.contains(&lane.name);
        let wanted = || lanes.registry.all().map(|all| Vec::from_iter(all.into_iter().filter(is_wanted)));
        let statuses = |lanes: &[Lane]| Vec::from_iter(lanes.iter().map(Lane::status));
        loop {
            // What is seen of a lane while it is being deleted means nothing.
            let chosen = wanted()?;
            let (before, sightings) = (statuses(&chosen), Sighting::of_each(chosen, &lanes));
            if statuses(&wanted()?) == before {
                return sightings;
            }
        }
    }
}

impl Sighting {
    fn commits(&self) -> impl Iterator<Item = ObjectId> + use<> {
        self.tip.into_iter().chain(self.checkout.as_ref().and_then(|checkout| checkout.head))
    }

    fn of_each(wanted: Vec<Lane>, lanes: &Lanes<'_>) -> Result<Vec<Self>> {
        let mut sessions = lanes.sessions()?;
        sessions.retain(|session| session.is_live());
        let mut sightings = Vec::new();
        for overview in lanes.overviews(wanted)? {
            let (lane, tip) = (overview.lane, overview.tip);
            let target = lanes.target_tip(&lane)?;
            let checkout = Checkout {
                head: lanes.head_of(&lane)?,
                uncommitted: overview.uncommitted.map(|paths| paths.into_iter().map(RawPath).collect()),
                operation: lane.checkout().and_then(|checkout| checkout.operation()).map(str::to_owned),
                in_use_by: sessions.iter().find(|session| lane.holds(session)).map(|session| session.id.clone()),
            };
            let notes = lanes.repo.notes_in(&Range { tips: Vec::from_iter(tip), hidden: Vec::from_iter(target) })?;
            let checkout = (overview.status == LaneStatus::Active).then_some(checkout);
            sightings.push(Self { name: lane.name, tip, target, checkout, owner: lane.owner, notes });
        }
        Ok(sightings)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Files(LaneName);

impl Call for Files {
    const NAME: &str = "files";
    type Reply = Baseline;

    fn answer(self, visit: &mut Visit) -> Result<Baseline> {
        let lanes = visit.lanes()?;
        lanes.present_files(&lanes.get(&self.0)?)
    }
}
