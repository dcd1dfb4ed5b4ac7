//! Providers: the ways to fill a lane, each with what it can do.

mod copy_on_write;
mod interface;

use std::path::Path;

use interface::LINKED_WORKTREE;
pub use interface::{Capabilities, Provider};

use super::Result;
pub use crate::policy::settings::lanes::Provider as Kind;
use crate::repo::{Filling, Repo};

pub const ALL: [Kind; 2] = [Kind::GitWorktree, Kind::CopyOnWrite];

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
