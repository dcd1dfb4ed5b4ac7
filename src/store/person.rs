//! The folders that were the person's when a session began.

use serde::{Deserialize, Serialize};

use super::RawPath;
use crate::policy;
use crate::sys::Environment;

/// A script may point the variables that name them anywhere, which changes none of these.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PersonFolders {
    pub home: Option<RawPath>,
    /// The folder of their lanekeeper config.
    pub config: Option<RawPath>,
    pub temp: Option<RawPath>,
}

impl PersonFolders {
    pub fn of(env: &Environment) -> Self {
        let config = policy::user_config_path(env).and_then(|file| Some(file.parent()?.into()));
        Self { home: env.home().map(RawPath::from), config, temp: env.path("TMPDIR").map(RawPath::from) }
    }
}
