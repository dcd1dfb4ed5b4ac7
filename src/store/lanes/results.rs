//! What has come of a lane's work: its checks, sign-offs and integrations.

use serde::{Deserialize, Serialize};

use crate::names::named_enum;
use crate::policy::settings::lanes::Strategy;
use crate::repo::{BranchName, ObjectId};
use crate::store::{RawPath, Timestamp};

/// The checks' results, which hold only for the trees named here.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CheckRun {
    /// What `Agent-Verification` calls it.
    pub id: String,
    pub time: Timestamp,
    pub tip: ObjectId,
    pub target: BranchName,
    pub onto: ObjectId,
    /// The merged tree that they ran on.
    pub tree: ObjectId,
    pub results: Vec<CheckResult>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CheckResult {
    pub name: String,
    /// What was checked, whatever its name.
    pub what: String,
    pub required: bool,
    pub outcome: CheckOutcome,
    pub detail: Option<String>,
    pub output: String,
    pub seconds: f64,
}

named_enum! {
    "outcome" enum CheckOutcome {
        Passed = "passed",
        Failed = "failed",
        Skipped = "skipped",
    }
}

impl CheckRun {
    pub fn passed(&self) -> bool {
        self.results.iter().all(|result| !result.required || result.outcome == CheckOutcome::Passed)
    }
}

/// A person's approval of one review item, for the lane's files as they were.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SignOff {
    pub what: String,
    pub tree: ObjectId,
    pub by: String,
    pub time: Timestamp,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Integration {
    pub state: IntegrationState,
    pub target: BranchName,
    pub strategy: Strategy,
    pub tip: ObjectId,
    /// Where the target was.
    pub onto: Option<ObjectId>,
    /// Where the target is about to go, or has gone.
    pub commit: Option<ObjectId>,
    pub conflicts: Vec<RawPath>,
    pub time: Timestamp,
}

named_enum! {
    "state" enum IntegrationState {
        Pending = "pending",
        Integrating = "integrating",
        Integrated = "integrated",
        Conflict = "conflict",
        Failed = "failed",
    }
}
