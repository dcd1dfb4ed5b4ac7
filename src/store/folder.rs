//! Where the state folder is.

use std::path::{Path, PathBuf};

use super::error::{Error, Result};
use crate::sys::{self, Environment};

pub const HOME_VARIABLE: &str = "LANEKEEPER_HOME";

/// The state folder. Holding one touches nothing on disk: each write makes the folders that it needs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Store {
    root: PathBuf,
}

impl Store {
    pub fn at(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    /// `$LANEKEEPER_HOME`, or else the XDG state folder.
    pub fn locate(env: &Environment) -> Result<Self> {
        let chosen = env.get(HOME_VARIABLE).map(|root| env.cwd().join(root));
        let xdg = || env.path("XDG_STATE_HOME").map(|state| state.join("lanekeeper"));
        let usual = || env.home().map(|home| home.join(".local/state/lanekeeper"));
        chosen.or_else(xdg).or_else(usual).map(Self::at).ok_or(Error::NoHome)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.join(relative)
    }

    /// The folder that goes first on a session's `PATH`.
    pub fn shims(&self) -> PathBuf {
        self.path("shims")
    }

    /// The store that a folder of shims belongs to, if it is one.
    pub fn of_shims(folder: &Path) -> Option<Self> {
        let root = folder.parent().filter(|_| folder.ends_with("shims"))?;
        sys::is_shim_folder(folder).then(|| Self::at(root))
    }
}
