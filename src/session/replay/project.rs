//! The repository that `replay` is run in, and the folders that are or were its checkouts.

use std::path::{Path, PathBuf};

use bstr::{ByteSlice, ByteVec};

use crate::repo::Location;
use crate::session::context::Context;
use crate::session::error::Result;
use crate::store::lanes::Registry;
use crate::sys::fs::resolve;

pub struct Project {
    /// The caller's checkout. `None` outside a repository.
    pub here: Option<Location>,
    /// Its checkouts, or else the caller's folder.
    pub folders: Vec<PathBuf>,
    /// The folder that holds its lanes and no other repository's.
    lanes: Option<PathBuf>,
}

impl Project {
    pub fn of(context: &Context) -> Result<Self> {
        let env = context.env();
        let root = context.policy_on_disk(env.cwd())?.config.lanes.root;
        let Some(here) = Location::find(env.cwd()) else {
            return Ok(Self { here: None, folders: vec![env.cwd().to_owned()], lanes: None });
        };
        let main = here.main_checkout();
        let worktrees = here.linked_checkouts().map(|checkout| checkout.path);
        let lanes = Registry::of(&context.store, &here).all()?.into_iter().map(|lane| lane.path.0);
        let folders = [main, here.top()].map(Path::to_owned).into_iter().chain(worktrees).chain(lanes).collect();

        let (root, name) = (root.as_os_str().as_encoded_bytes(), main.file_name().unwrap_or_default());
        let own = root.contains_str("{repo}").then(|| root.replace("{repo}", name.as_encoded_bytes()));
        let lanes = own.map(|root| resolve(&main.join(env.expand_home(&root.into_path_buf_lossy()))));
        Ok(Self { here: Some(here), folders, lanes })
    }

    pub fn holds(&self, folder: &Path) -> bool {
        let folder = resolve(folder);
        self.folders.iter().chain(&self.lanes).any(|own| folder.starts_with(own))
    }

    pub fn is_lane(&self, folder: &Path) -> bool {
        self.lanes.is_some() && resolve(folder).parent() == self.lanes.as_deref()
    }
}
