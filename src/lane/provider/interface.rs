//! What a provider is.

use std::path::Path;

use serde::Serialize;

use crate::lane::Result;
use crate::repo::{Filling, Repo};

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
};

pub trait Provider {
    fn capabilities(&self) -> Capabilities;

    /// Why it cannot make a copy of `source` in the folder `root`, if it cannot.
    fn obstacle(&self, source: &Repo, root: &Path) -> Option<String>;

    /// Writes HEAD's files into an empty worktree. Returns anything worth telling.
    fn fill(&self, source: &Repo, worktree: &Repo, filling: Filling<'_>) -> Result<Option<String>>;
}
