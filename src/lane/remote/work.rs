//! What is done to a lane's files where they are: syncing and checking.

use serde::{Deserialize, Serialize};

use super::call::{Call, Visit};
use super::error::Error;
use crate::lane::Lanes;
use crate::lane::checks::CommandCheck;
use crate::lane::error::Result;
use crate::lane::sync::{SyncBy, Synced};
use crate::repo::{BranchName, ObjectId, Range};
use crate::store::lanes::{CheckResult, Integration, Lane, LaneName, Mirror};

impl Lanes<'_> {
    pub(in crate::lane) fn sync_on_host(
        &self,
        mirror: &Mirror,
        lane: &Lane,
        target: (BranchName, ObjectId),
        by: SyncBy,
    ) -> Result<Synced> {
        self.prepare(mirror)?;
        self.send(mirror, Range::default(), vec![target])?;
        let (name, landed, squashed) = (lane.name.clone(), lane.landed.clone(), lane.squashed.clone());
        self.hosts.call(mirror, &Sync { name, by, landed, squashed })
    }

    /// The host says how each command ended, and nothing else: it cannot leave one out, or make it optional.
    pub(in crate::lane) fn check_on_host(
        &self,
        lane: &Lane,
        commands: &[CommandCheck],
        commit: ObjectId,
    ) -> Result<Vec<CheckResult>> {
        let mirror =
            lane.remote_checkout().and(lane.mirror()).ok_or_else(|| Error::NoPlaceForChecks(lane.name.clone()))?;
        self.prepare(mirror)?;
        self.send(mirror, Range { tips: vec![commit], hidden: Vec::new() }, Vec::new())?;
        let results =
            self.hosts.call(mirror, &Check { name: lane.name.clone(), commands: commands.to_vec(), commit })?;
        if results.len() != commands.len() {
            return Err(Error::Garbled("the results are not those of the checks".to_owned()).into());
        }
        let result = |(command, theirs): (&CommandCheck, CheckResult)| {
            let CheckResult { outcome, detail, output, seconds, .. } = theirs;
            CheckResult { outcome, detail, output, seconds, ..command.wanted.result(None) }
        };
        Ok(commands.iter().zip(results).map(result).collect())
    }
}

#[derive(Serialize, Deserialize)]
pub struct Sync {
    name: LaneName,
    by: SyncBy,
    /// After a squash, only these tell what the target has of the lane.
    landed: Option<Integration>,
    squashed: Vec<Integration>,
}

impl Call for Sync {
    const NAME: &str = "sync";
    type Reply = Synced;

    fn answer(self, visit: &mut Visit) -> Result<Synced> {
        let lanes = visit.lanes()?;
        let lock = lanes.claim(&self.name)?;
        lanes.registry.save(&Lane { landed: self.landed, squashed: self.squashed, ..lanes.get(&self.name)? })?;
        drop(lock);
        lanes.sync(&self.name, self.by)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Check {
    name: LaneName,
    commands: Vec<CommandCheck>,
    commit: ObjectId,
}

impl Call for Check {
    const NAME: &str = "check";
    type Reply = Vec<CheckResult>;

    fn answer(self, visit: &mut Visit) -> Result<Vec<CheckResult>> {
        let lanes = visit.lanes()?;
        let _lock = lanes.claim(&self.name)?;
        lanes.check_here(&lanes.get(&self.name)?, &self.commands, self.commit)
    }
}
