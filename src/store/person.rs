//! The folders that were the person's when a session began.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::RawPath;
use crate::clients::Moved;
use crate::policy;
use crate::sys::Environment;
use crate::sys::fs::resolve;

/// A script may point the variables that name them anywhere, which changes none of these.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PersonFolders {
    pub home: Option<RawPath>,
    /// The folder of their lanekeeper config.
    pub config: Option<RawPath>,
    pub temp: Option<RawPath>,
    /// Where their variables put agent clients' files, by variable.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub clients: BTreeMap<String, RawPath>,
}

impl PersonFolders {
    pub fn of(env: &Environment) -> Self {
        let config = policy::user_config_path(env).and_then(|file| Some(file.parent()?.into()));
        let moved = |name: &str| {
            let path = env.cwd().join(env.expand_home(env.get(name)?.as_ref()));
            Some((name.to_owned(), path.into()))
        };
        let clients = Moved::variables().filter_map(moved).collect();
        Self { home: env.home().map(RawPath::from), config, temp: env.path("TMPDIR").map(RawPath::from), clients }
    }

    /// With canonical paths.
    pub fn moved(&self) -> Moved {
        Moved::by(|name| self.clients.get(name).map(|path| resolve(path)))
    }
}
