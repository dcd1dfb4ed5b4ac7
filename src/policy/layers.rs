//! Laying files and flags over each other, into the configs that a command is judged under.

use serde::{Deserialize, Serialize};

use super::{Config, Contract, Error, Layer, Mode};
use serde_json::Value;

/// Whether a person has run `trust` on a repository's file as it now is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Trust {
    Trusted,
    Untrusted,
}

/// Everything that a command is judged under. It must satisfy each config here, so none can loosen another.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Policy {
    /// The trusted layers and the flags. Settings, and commands to run, come only from here.
    pub config: Config,
    /// The same with the repository's file laid in, while that file is not trusted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub untrusted: Option<Box<Config>>,
    /// The configs of the sessions above this one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inherited: Vec<Config>,
}

impl Policy {
    pub fn new(user: Option<&Layer>, repository: Option<(&Layer, Trust)>) -> Result<Self, Error> {
        let config = user.iter().try_fold(Config::default(), |config, layer| config.with(layer))?;
        Ok(match repository.filter(|(layer, _)| !layer.is_empty()) {
            None => Self { config, ..Self::default() },
            Some((layer, Trust::Trusted)) => Self { config: config.with(layer)?, ..Self::default() },
            Some((layer, Trust::Untrusted)) => {
                Self { untrusted: Some(Box::new(config.with(layer)?)), config, ..Self::default() }
            }
        })
    }

    /// This policy with a contract file, or flags, laid over it.
    pub fn with(self, layer: &Layer) -> Result<Self, Error> {
        let untrusted = self.untrusted.map(|config| config.with(layer).map(Box::new)).transpose()?;
        Ok(Self { config: self.config.with(layer)?, untrusted, inherited: self.inherited })
    }

    /// Sets the mode where nothing else has.
    pub fn default_to(&mut self, mode: Mode) {
        for config in self.own_configs() {
            config.mode.get_or_insert(mode);
        }
    }

    /// The same for another machine: without this one's programs, folders and keys.
    #[must_use]
    pub fn portable(mut self) -> Self {
        for config in [&mut self.config].into_iter().chain(self.untrusted.as_deref_mut()).chain(&mut self.inherited) {
            let usual = Config::default();
            (config.notify, config.hosts) = (usual.notify, usual.hosts);
            (config.lanes.root, config.lanes.provider) = (usual.lanes.root, usual.lanes.provider);
            config.provenance.signing_key = None;
            if config.provenance.allowed_signers.is_absolute() || config.provenance.allowed_signers.starts_with("~") {
                config.provenance.allowed_signers = usual.provenance.allowed_signers;
            }
        }
        self
    }

    pub fn seal_with(&mut self, key: &std::path::Path) {
        self.own_configs().for_each(|config| config.provenance.signing_key = Some(key.to_owned()));
    }

    fn own_configs(&mut self) -> impl Iterator<Item = &mut Config> {
        std::iter::once(&mut self.config).chain(self.untrusted.as_deref_mut())
    }

    /// Binds this policy by a parent session's as well.
    pub fn inherit(&mut self, parent: &Self) {
        self.inherited.extend(parent.configs().cloned());
    }

    /// Each config that a command must satisfy, the one in force first.
    pub fn configs(&self) -> impl Iterator<Item = &Config> {
        std::iter::once(&self.config).chain(self.untrusted.as_deref()).chain(&self.inherited)
    }

    pub fn mode(&self) -> Mode {
        self.config.mode()
    }

    /// Whether a person can approve what is stopped.
    pub fn asks(&self) -> bool {
        self.configs().all(|config| config.mode().asks())
    }

    /// Any config can ask for the sandbox, and none can call off another's.
    pub fn wants_sandbox(&self) -> bool {
        self.configs().any(|config| config.sandbox.enabled)
    }

    pub fn contract(&self) -> &Contract {
        &self.config.contract
    }
}

impl Config {
    /// Tables merge key by key and other values are replaced, but rules and allowances add up, and the lowest cap holds.
    fn with(&self, layer: &Layer) -> Result<Self, Error> {
        let merge = || {
            let mut merged = serde_json::to_value(self)?;
            overlay(&mut merged, layer.values());
            serde_json::from_value::<Self>(merged)
        };
        let mut merged = merge().map_err(|error| layer.error(error))?;
        if layer.values().get("rule").is_some() {
            merged.rules.splice(..0, self.rules.iter().cloned());
        }
        merged.allow.extend(&self.allow);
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
