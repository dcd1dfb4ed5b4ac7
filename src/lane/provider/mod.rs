//! Providers: the ways to make a lane, each with what it can do.

mod copy_on_write;
mod interface;

use std::path::Path;

use interface::LINKED_WORKTREE;
pub use interface::{Capabilities, Provider};

use super::Result;
use super::files::link_entries;
pub use crate::policy::settings::lanes::Provider as Kind;
use crate::repo::{Repo, WorktreeHead};
use crate::setup::git_hooks::KEPT_FOLDER;
use crate::sys::Environment;

pub const ALL: [Kind; 4] = [Kind::GitWorktree, Kind::CopyOnWrite, Kind::Clone, Kind::Remote];

pub fn of(kind: Kind) -> &'static dyn Provider {
    match kind {
        Kind::GitWorktree => &GitWorktree,
        Kind::CopyOnWrite => &copy_on_write::CopyOnWrite,
        Kind::Clone => &OwnClone,
        Kind::Remote => &Remote,
    }
}

struct GitWorktree;

impl Provider for GitWorktree {
    fn capabilities(&self) -> Capabilities {
        LINKED_WORKTREE
    }
}

/// A repository of its own, which borrows the main one's objects.
struct OwnClone;

impl Provider for OwnClone {
    fn capabilities(&self) -> Capabilities {
        Capabilities { own_repository: true, ..LINKED_WORKTREE }
    }

    fn make(&self, repository: &Repo, path: &Path, head: WorktreeHead<'_>, env: &Environment) -> Result<Repo> {
        let clone = repository.add_clone(path, head, env)?;
        link_hooks(&repository.location().common_dir, &clone.location().git_dir)?;
        Ok(clone)
    }
}

/// A clone on another machine, which `lane::remote` makes. On this one it has only the checkout for `--here`.
struct Remote;

impl Provider for Remote {
    fn capabilities(&self) -> Capabilities {
        Capabilities { remote_compute: true, ..OwnClone.capabilities() }
    }

    fn make(&self, repository: &Repo, path: &Path, head: WorktreeHead<'_>, env: &Environment) -> Result<Repo> {
        OwnClone.make(repository, path, head, env)
    }
}

/// From one git folder to another.
pub(super) fn link_hooks(from: &Path, to: &Path) -> Result<()> {
    let mut folders = ["hooks", KEPT_FOLDER].into_iter().filter(|folder| from.join(folder).is_dir());
    folders.try_for_each(|folder| link_entries(&from.join(folder), &to.join(folder)))
}
