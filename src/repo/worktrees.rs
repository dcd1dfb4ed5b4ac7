//! A repository's checkouts, as its git folder records them.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::error::{Error, Result};
use super::loan::Loan;
use super::location::Location;
use super::names::{BranchName, RefName, path_of};
use super::repository::{Backend, Repo};
use crate::sys::fs::{remove_tree, sorted_entries};

/// One of a repository's checkouts, as its git folder describes it. The folder itself may be gone.
#[derive(Debug, Clone)]
pub struct Worktree {
    pub path: PathBuf,
    pub git_dir: PathBuf,
}

impl Worktree {
    /// The checkout that a linked worktree's git folder, or a clone's record, points at.
    pub fn linked(git_dir: PathBuf) -> Option<Self> {
        let pointer = fs::read(git_dir.join("gitdir")).ok()?;
        let path = git_dir.join(path_of(pointer.trim_end()).parent()?);
        if Loan::in_folder(&git_dir).is_some() {
            return Some(Self { git_dir: path.join(".git"), path });
        }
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
    fn will_return_to(&self, branch: &BranchName) -> bool {
        ["rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"].iter().any(|file| {
            let name = fs::read_to_string(self.git_dir.join(file)).unwrap_or_default();
            BranchName::typed(name.trim()) == *branch
        })
    }
}

impl Location {
    /// The files and folders by which git knows that a merge, pick or rebase is under way, whether or not one is.
    pub fn operation_paths(&self) -> impl Iterator<Item = PathBuf> {
        let merge = ["MERGE_HEAD", "MERGE_MODE", "MERGE_MSG", "MERGE_AUTOSTASH", "SQUASH_MSG"];
        let others = ["CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD", "rebase-merge", "rebase-apply", "sequencer"];
        merge.into_iter().chain(others).map(|name| self.git_dir.join(name))
    }

    /// The git folders of the linked worktrees, half-made ones too.
    pub fn linked_git_dirs(&self) -> Vec<PathBuf> {
        sorted_entries(&self.common_dir.join("worktrees"))
    }

    /// Those, and the records of the clones that borrow from this repository.
    pub fn record_dirs(&self) -> Vec<PathBuf> {
        [self.linked_git_dirs(), sorted_entries(&Loan::all_of(&self.common_dir))].concat()
    }

    pub fn linked_checkouts(&self) -> impl Iterator<Item = Worktree> + use<> {
        self.linked_git_dirs().into_iter().filter_map(Worktree::linked)
    }
}

impl Repo {
    /// Another checkout of this repository. Its refs can be read even if its folder is gone.
    pub fn at(&self, checkout: &Worktree) -> Result<Self> {
        let location = checkout.location().or_else(|| Location::of(checkout.git_dir.clone(), None));
        Self::open(location.ok_or_else(|| Error::NoRepository(checkout.git_dir.clone()))?, &self.env)
    }

    /// The main checkout, or a clone's only one, provided that it is there. A bare repository has none.
    pub fn first_checkout(&self) -> Option<Worktree> {
        let path = if self.location.loan.is_some() { self.location.top() } else { self.location.main_checkout() };
        let (path, git_dir) = (path.to_owned(), self.location.common_dir.clone());
        let checkout = Worktree { path, git_dir };
        (!self.config_flag("core.bare") && checkout.location()?.work_dir.is_some()).then_some(checkout)
    }

    /// The branch that a checkout is on.
    pub fn branch_at(&self, checkout: &Worktree) -> Result<Option<BranchName>> {
        if self.backend == Backend::Git {
            return self.at(checkout)?.current_branch();
        }
        let head = fs::read(checkout.git_dir.join("HEAD")).unwrap_or_default();
        Ok(head.trim().strip_prefix(b"ref: ").and_then(|name| RefName::new(name).branch()))
    }

    /// The checkouts that are on a branch, or in the middle of work on it.
    pub fn checkouts_of(&self, branch: &BranchName) -> Result<Vec<Worktree>> {
        let mut found = Vec::new();
        for checkout in self.first_checkout().into_iter().chain(self.location.linked_checkouts()) {
            if checkout.will_return_to(branch) || self.branch_at(&checkout)?.is_some_and(|name| name == *branch) {
                found.push(checkout);
            }
        }
        Ok(found)
    }

    /// Reconnects the linked worktrees after a move. Those that have moved themselves have to be named.
    pub fn repair_worktrees<'a>(&self, moved: impl IntoIterator<Item = &'a Path>) -> Result<()> {
        self.note_main_checkout()?;
        self.git()?.apart().args(["worktree", "repair", "--"]).args(moved).run().map(drop)
    }

    /// Drops git's record of a worktree at `path`, however little of it was written.
    pub fn forget_worktree(&self, path: &Path) -> Result<()> {
        let name = path.file_name().unwrap_or_default().as_bytes();
        for git_dir in self.location.linked_git_dirs() {
            let is_it = match Worktree::linked(git_dir.clone()) {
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
}
