//! What each command's JSON says about a lane.

use serde::Serialize;

use crate::policy::settings::HostName;
use crate::policy::settings::lanes::{Provider, Retention};
use crate::repo::BranchName;
use crate::store::lanes::{Actor, Lane, LaneName, LaneSource, LaneStatus, Reason};
use crate::store::{RawPath, Timestamp};

#[derive(Serialize)]
pub struct Report<'a> {
    name: &'a LaneName,
    path: &'a RawPath,
    branch: &'a BranchName,
    status: LaneStatus,
    target: Option<&'a BranchName>,
    provider: Provider,
    host: Option<&'a HostName>,
    reason: Reason,
    retention: Retention,
    owner: &'a Actor,
    creator: &'a Actor,
    source: &'a LaneSource,
    created: Timestamp,
    mission: Option<&'a str>,
    task: Option<&'a str>,
    port: Option<u16>,
}

/// A report, followed by the fields that one command adds.
#[derive(Serialize)]
pub struct With<A, B> {
    #[serde(flatten)]
    pub report: A,
    #[serde(flatten)]
    pub more: B,
}

impl<'a> Report<'a> {
    pub fn of(lane: &'a Lane) -> Self {
        Self {
            name: &lane.name,
            path: lane.shown_path(),
            branch: &lane.branch,
            status: lane.status(),
            target: lane.target.as_ref(),
            provider: lane.provider,
            host: lane.remote.as_ref().map(|remote| &remote.mirror.host),
            reason: lane.reason,
            retention: lane.retention,
            owner: &lane.owner,
            creator: &lane.creator,
            source: &lane.source,
            created: lane.created,
            mission: lane.mission.as_deref(),
            task: lane.task.as_deref(),
            port: lane.shown_port(),
        }
    }

    pub fn with<B>(self, more: B) -> With<Self, B> {
        With { report: self, more }
    }
}
