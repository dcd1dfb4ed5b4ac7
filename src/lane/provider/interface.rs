//! What a provider is.

use std::path::Path;

use serde::Serialize;

use crate::lane::Result;
use crate::repo::{Filling, Repo, WorktreeHead};
use crate::sys::Environment;

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Capabilities {
    pub create: bool,
    pub list: bool,
    pub remove: bool,
    pub resume: bool,
    pub diff_summary: bool,
    pub merge_back: bool,
    pub copy_on_write: bool,
    pub remote_compute: bool,
    pub lfs_pointers: bool,
    /// Its refs, config and stash are its own, so it needs no write to the main repository.
    pub own_repository: bool,
}

/// What any linked worktree can do.
pub const LINKED_WORKTREE: Capabilities = Capabilities {
    create: true,
    list: true,
    remove: true,
    resume: true,
    diff_summary: true,
    merge_back: true,
    copy_on_write: false,
    remote_compute: false,
    lfs_pointers: true,
    own_repository: false,
};

pub trait Provider {
    fn capabilities(&self) -> Capabilities;

    /// Why it cannot make a copy of `source` in the folder `root`, if it cannot.
    fn obstacle(&self, _source: &Repo, _root: &Path) -> Option<String> {
        None
    }

    /// Makes an empty checkout of `repository` at `path`. `env` is the one for all work in a repository of its own.
    fn make(&self, repository: &Repo, path: &Path, head: WorktreeHead<'_>, _env: &Environment) -> Result<Repo> {
        Ok(repository.add_worktree(path, head)?)
    }

    /// Writes HEAD's files into an empty worktree. Returns anything worth telling.
    fn fill(&self, source: &Repo, worktree: &Repo, filling: Filling<'_>) -> Result<Option<String>> {
        worktree.fill(source, filling)?;
        Ok(None)
    }
}
