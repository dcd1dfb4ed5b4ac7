//! The keys of a config file.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::lenient::{self, is_default};
use super::settings::{self, CommandLine};
use super::{Allowance, Contract, Mode, UserRule};
use crate::clients::Descriptions;
use crate::rules::Tier;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    #[serde(skip_serializing_if = "is_default")]
    pub mode: Option<Mode>,
    /// The authorised tier, in place of the mode's own.
    #[serde(skip_serializing_if = "is_default", deserialize_with = "lenient::optional_tier")]
    pub tier: Option<Tier>,
    #[serde(skip_serializing_if = "is_default", deserialize_with = "lenient::optional_tier")]
    pub max_tier: Option<Tier>,
    #[serde(skip_serializing_if = "is_default")]
    pub allow: BTreeSet<Allowance>,
    /// Branch patterns. `None` protects the default branch.
    #[serde(skip_serializing_if = "is_default")]
    pub protected: Option<Vec<String>>,
    #[serde(rename = "rule", skip_serializing_if = "is_default")]
    pub rules: Vec<UserRule>,
    #[serde(skip_serializing_if = "is_default")]
    pub contract: Contract,
    /// Run for each new request.
    #[serde(skip_serializing_if = "is_default")]
    pub notify: Option<CommandLine>,
    #[serde(skip_serializing_if = "is_default")]
    pub clients: Descriptions,
    #[serde(skip_serializing_if = "is_default")]
    pub shims: settings::Shims,
    #[serde(skip_serializing_if = "is_default")]
    pub journal: settings::Journal,
    #[serde(skip_serializing_if = "is_default")]
    pub snapshots: settings::Snapshots,
    #[serde(skip_serializing_if = "is_default")]
    pub lanes: settings::Lanes,
    #[serde(skip_serializing_if = "is_default")]
    pub provenance: settings::Provenance,
    #[serde(skip_serializing_if = "is_default")]
    pub sandbox: settings::Sandbox,
    #[serde(skip_serializing_if = "is_default")]
    pub hosts: settings::Hosts,
}

impl Config {
    pub fn mode(&self) -> Mode {
        self.mode.unwrap_or_default()
    }
}
