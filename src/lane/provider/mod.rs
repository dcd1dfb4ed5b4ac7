//! Providers: the ways to fill a lane, each with what it can do.

mod copy_on_write;

use std::path::Path;

use serde::Serialize;

use super::Result;
pub use crate::policy::settings::lanes::Provider as Kind;
use crate::repo::Repo;
use crate::repo::worktree::Filling;

pub const ALL: [Kind; 2] = [Kind::GitWorktree, Kind::CopyOnWrite];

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
const LINKED_WORKTREE: Capabilities = Capabilities {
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

pub fn of(kind: Kind) -> &'static dyn Provider {
    match kind {
        Kind::GitWorktree => &GitWorktree,
        Kind::CopyOnWrite => &copy_on_write::CopyOnWrite,
    }
}

struct GitWorktree;

impl Provider for GitWorktree {
    fn capabilities(&self) -> Capabilities {
        LINKED_WORKTREE
    }

    fn obstacle(&self, _: &Repo, _: &Path) -> Option<String> {
        None
    }

    fn fill(&self, _: &Repo, worktree: &Repo, filling: Filling<'_>) -> Result<Option<String>> {
        worktree.fill(filling)?;
        Ok(None)
    }
}
