//! A grant, and the claims that runs have made on it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::approval::Approval;
use super::{Claimant, Door, Resources, StoppedEffect, Subject};
use crate::rules::Tier;
use crate::store::{RequestId, Timestamp};
use crate::sys::Process;

pub const DEFAULT_LIFETIME: Duration = Duration::from_secs(10 * 60);

/// What a grant covers besides its request's own command.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Extent {
    Once,
    /// Whatever is stopped by the same rules, on the same rails.
    Rule,
    /// Whatever is stopped only for its tier, up to this one.
    Tier(Tier),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Grant {
    pub id: RequestId,
    pub(in crate::authority) subject: Subject,
    /// Where the command was stopped.
    pub(in crate::authority) door: Door,
    pub(in crate::authority) needs: Vec<StoppedEffect>,
    pub extent: Extent,
    pub expires: Timestamp,
    pub approver: String,
    pub(in crate::authority) revoked: bool,
    pub(in crate::authority) claims: Vec<Claim>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(into = "StoredClaim", from = "StoredClaim")]
pub(in crate::authority) enum Claim {
    /// On one of the request's own effects, by its place in `needs`. It shuts the door to other runs.
    Once { need: usize, visit: Visit },
    /// On the grant's extent, which no claim uses up.
    Extent { visit: Visit },
}

/// Who passed a door, and the ids that they saw there.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(in crate::authority) struct Visit {
    pub door: Door,
    call: Option<String>,
    pub process: Option<Process>,
    pub resources: Resources,
}

impl Approval for Grant {
    const KIND: &str = "lanekeeper grant 1";

    fn id(&self) -> &RequestId {
        &self.id
    }

    fn is_live(&self) -> bool {
        !self.revoked && Timestamp::now() < self.expires
    }
}

impl Claim {
    pub fn need(&self) -> Option<usize> {
        match self {
            Self::Once { need, .. } => Some(*need),
            Self::Extent { .. } => None,
        }
    }

    pub fn visit(&self) -> &Visit {
        let (Self::Once { visit, .. } | Self::Extent { visit }) = self;
        visit
    }
}

impl Visit {
    pub fn new(claimant: &Claimant, resources: &Resources) -> Self {
        let Claimant { door, call, lineage } = claimant;
        Self { door: *door, call: call.clone(), process: lineage.first().copied(), resources: resources.clone() }
    }

    /// Whether it was made earlier in the claimant's own run: by the same tool call, or by a process at or above it.
    pub fn is_by(&self, claimant: &Claimant) -> bool {
        (self.call.is_some() && self.call == claimant.call)
            || self.process.is_some_and(|process| claimant.lineage.contains(&process))
    }
}

#[derive(Serialize, Deserialize)]
struct StoredClaim {
    /// The largest number marks a claim on the extent.
    need: usize,
    #[serde(flatten)]
    visit: Visit,
}

impl From<Claim> for StoredClaim {
    fn from(claim: Claim) -> Self {
        match claim {
            Claim::Once { need, visit } => Self { need, visit },
            Claim::Extent { visit } => Self { need: usize::MAX, visit },
        }
    }
}

impl From<StoredClaim> for Claim {
    fn from(StoredClaim { need, visit }: StoredClaim) -> Self {
        if need == usize::MAX { Self::Extent { visit } } else { Self::Once { need, visit } }
    }
}
