//! The keys of a config file, and how one layer is laid over another.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::lenient::{self, is_default};
use super::settings::{self, CommandLine};
use super::{Contract, Error, Layer, Mode, UserRule};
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
    pub shims: settings::Shims,
    #[serde(skip_serializing_if = "is_default")]
    pub journal: settings::Journal,
    #[serde(skip_serializing_if = "is_default")]
    pub snapshots: settings::Snapshots,
    #[serde(skip_serializing_if = "is_default")]
    pub lanes: settings::Lanes,
    #[serde(skip_serializing_if = "is_default")]
    pub provenance: settings::Provenance,
}

impl Config {
    pub fn mode(&self) -> Mode {
        self.mode.unwrap_or_default()
    }

    /// Tables merge key by key and other values are replaced, except that rules add up and the lowest cap holds.
    pub(super) fn with(&self, layer: &Layer) -> Result<Self, Error> {
        let merge = || {
            let mut merged = serde_json::to_value(self)?;
            overlay(&mut merged, layer.values());
            serde_json::from_value::<Self>(merged)
        };
        let mut merged = merge().map_err(|error| layer.error(error))?;
        if layer.values().get("rule").is_some() {
            merged.rules.splice(..0, self.rules.iter().cloned());
        }
        merged.max_tier = merged.max_tier.into_iter().chain(self.max_tier).min();
        let sets = |key| layer.values().get(key).is_some();
        if (sets("mode") || merged.contract.mode.is_some()) && !sets("tier") {
            merged.tier = None;
        }
        merged.mode = merged.contract.mode.take().or(merged.mode);
        Ok(merged)
    }
}

fn overlay(below: &mut Value, above: &Value) {
    match (below, above) {
        (Value::Object(below), Value::Object(above)) => {
            above.iter().for_each(|(key, value)| overlay(below.entry(key).or_insert(Value::Null), value));
        }
        (below, above) => *below = above.clone(),
    }
}
