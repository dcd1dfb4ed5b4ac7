//! Linked worktrees, and the git work that lanes are made of.

mod add;
mod branches;
mod files;
mod landing;
mod merge;
mod progress;
mod stash;
mod submodules;

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub use add::{Filling, Head};
use bstr::{BString, ByteSlice};
pub use files::{Change, ChangeKind, Files, LineCount, Untracked};
pub use merge::{Merged, Sign};
pub use stash::{Shadow, StashEntry};

use super::{Doing, Git, Location, ObjectId, Repo, Result};
use crate::sys::fs::{is_absent, remove_tree};

/// One of a repository's checkouts, as its git folder describes it. The folder itself may be gone.
#[derive(Debug, Clone)]
pub struct Checkout {
    pub path: PathBuf,
    pub git_dir: PathBuf,
}

impl Checkout {
    /// The checkout that a linked worktree's git folder points at.
    pub fn linked(git_dir: PathBuf) -> Option<Self> {
        let pointer = fs::read(git_dir.join("gitdir")).ok()?;
        let path = git_dir.join(path_of(pointer.trim_end()).parent()?);
        Some(Self { path: path.canonicalize().unwrap_or(path), git_dir })
    }

    /// `None` unless the folder is there and points back, with no link in its place.
    pub fn location(&self) -> Option<Location> {
        Location::at(&self.path).filter(|found| found.git_dir == self.git_dir)
    }

    /// The reason given to `git worktree lock`, if it is locked.
    pub fn lock_reason(&self) -> Option<String> {
        fs::read(self.git_dir.join("locked")).ok().map(|reason| reason.trim().to_str_lossy().into_owned())
    }

    /// The git operation that has been started here and not finished.
    pub fn operation(&self) -> Option<&'static str> {
        let marks = [
            ("rebase-merge", "rebase"),
            ("rebase-apply", "rebase or am"),
            ("MERGE_HEAD", "merge"),
            ("CHERRY_PICK_HEAD", "cherry-pick"),
            ("REVERT_HEAD", "revert"),
            ("sequencer", "cherry-pick or revert"),
            ("BISECT_LOG", "bisect"),
        ];
        marks.into_iter().find(|(file, _)| self.git_dir.join(file).exists()).map(|(_, name)| name)
    }

    /// Whether a rebase or bisect has left this branch for the moment, and will return to it.
    fn will_return_to(&self, branch: &str) -> bool {
        ["rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"].iter().any(|file| {
            let name = fs::read_to_string(self.git_dir.join(file)).unwrap_or_default();
            name.trim().trim_start_matches("refs/heads/") == branch
        })
    }
}

impl Location {
    /// The git folders of the linked worktrees, half-made ones too.
    pub fn linked_git_dirs(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.common_dir.join("worktrees")).into_iter().flatten().flatten();
        let mut folders: Vec<_> = entries.map(|entry| entry.path()).collect();
        folders.sort();
        folders
    }

    pub fn linked_checkouts(&self) -> impl Iterator<Item = Checkout> + use<> {
        self.linked_git_dirs().into_iter().filter_map(Checkout::linked)
    }
}

impl Repo {
    /// Another checkout of this repository. Its refs can be read even if its folder is gone.
    pub fn at(&self, checkout: &Checkout) -> Result<Self> {
        let (git_dir, common_dir) = (checkout.git_dir.clone(), self.location.common_dir.clone());
        Self::open(checkout.location().unwrap_or(Location { work_dir: None, git_dir, common_dir }), &self.env)
    }

    /// The repository's first checkout. A bare repository has none.
    pub fn first_checkout(&self) -> Option<Checkout> {
        let git_dir = self.location.common_dir.clone();
        // A submodule's git folder names its checkout.
        let named = self.config("core.worktree").and_then(|path| git_dir.join(path_of(&path)).canonicalize().ok());
        let checkout = Checkout { path: named.unwrap_or_else(|| self.location.main_checkout().to_owned()), git_dir };
        let is_bare = self.config_flag("core.bare") || checkout.location()?.work_dir.is_none();
        (!is_bare).then_some(checkout)
    }

    /// The branch that a checkout is on.
    pub fn branch_at(&self, checkout: &Checkout) -> Result<Option<BString>> {
        if !self.gix_reads_refs() {
            return self.at(checkout)?.current_branch();
        }
        let head = fs::read(checkout.git_dir.join("HEAD")).unwrap_or_default();
        Ok(head.trim().strip_prefix(b"ref: refs/heads/").map(BString::from))
    }

    /// The checkouts that are on a branch, or in the middle of work on it.
    pub fn checkouts_of(&self, branch: &str) -> Result<Vec<Checkout>> {
        let mut found = Vec::new();
        for checkout in self.first_checkout().into_iter().chain(self.location.linked_checkouts()) {
            if checkout.will_return_to(branch) || self.branch_at(&checkout)?.is_some_and(|name| name == branch) {
                found.push(checkout);
            }
        }
        Ok(found)
    }

    /// Drops git's record of a worktree at `path`, however little of it was written.
    pub fn forget_worktree(&self, path: &Path) -> Result<()> {
        let name = path.file_name().unwrap_or_default().as_bytes();
        for git_dir in self.location.linked_git_dirs() {
            let is_it = match Checkout::linked(git_dir.clone()) {
                Some(checkout) => checkout.path == path,
                // git names the folder after the worktree's, with a number if that name is taken.
                None => (git_dir.file_name().and_then(|id| id.as_bytes().strip_prefix(name)))
                    .is_some_and(|number| number.iter().all(u8::is_ascii_digit)),
            };
            if is_it {
                // Without this file git ignores the rest, so no reader meets half a worktree.
                let _ = fs::remove_file(git_dir.join("gitdir"));
                remove_tree(&git_dir)?;
            }
        }
        Ok(())
    }

    fn config_flag(&self, key: &str) -> bool {
        self.gix.config_snapshot().boolean(key).unwrap_or(false)
    }

    /// git for a change that must not be cut short: a signal to our process group does not reach it.
    fn git_to_the_end(&self) -> Result<Git> {
        Ok(self.git()?.apart().args(["-c", "core.fsmonitor=false"]))
    }
}

fn path_of(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// The fields of git's `-z` output.
fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}

fn paths_in(output: &[u8]) -> Vec<PathBuf> {
    fields(output).map(|path| path_of(path).to_owned()).collect()
}

/// Paths as git's `-z` input.
fn joined(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<u8> {
    paths.into_iter().flat_map(|path| [path.as_ref().as_os_str().as_bytes(), b"\0"].concat()).collect()
}

fn id_in(output: &[u8]) -> Result<ObjectId> {
    ObjectId::from_hex(output.trim()).doing("read an object id from git")
}
