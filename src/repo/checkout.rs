//! Making a linked worktree: registering it, which is quick, and then filling it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use bstr::ByteSlice;

use super::error::{Doing, Result};
use super::id::ObjectId;
use super::location::MAIN_CHECKOUT_NOTE;
use super::names::{BranchName, name_of, path_of};
use super::progress::FileCount;
use super::repository::{Backend, Repo};
use super::subprocess::Git;
use super::worktrees::Worktree;
use crate::sys::fs::{Access, Draft, failed, replace_link};

#[derive(Debug, Clone, Copy)]
pub enum WorktreeHead<'a> {
    /// A branch that exists.
    Branch(&'a BranchName),
    Detached(ObjectId),
}

/// How to fill a new worktree.
#[derive(Clone, Copy)]
pub struct Filling<'a> {
    /// Leaves Git LFS files as pointers.
    pub lfs_pointers: bool,
    /// Told the files written and the files in all, now and then, once a checkout has proved slow.
    pub progress: &'a (dyn Fn(usize, usize) + Sync),
}

impl Repo {
    /// Registers an empty worktree at `path`, with this checkout's sparse patterns. One caller at a time.
    pub fn add_worktree(&self, path: &Path, head: WorktreeHead<'_>) -> Result<Self> {
        self.note_main_checkout()?;
        if self.backend == Backend::Gix {
            let head = match head {
                WorktreeHead::Branch(name) => gix::worktree::add::Head::Attached(
                    name.full().bytes().try_into().doing(format!("use {name} as a branch"))?,
                ),
                WorktreeHead::Detached(commit) => gix::worktree::add::Head::Detached(commit.0),
            };
            // gix refuses if any other worktree is damaged. git is more forgiving, and words a real refusal better.
            if let Ok(prepared) = self.gix.prepare_add_worktree(path, head, &AtomicBool::new(false)) {
                prepared.persist().doing(format!("add a worktree at {}", path.display()))?;
                return Self::discover(path, &self.env);
            }
        }
        let git = self.git()?.apart().args(["worktree", "add", "--quiet", "--no-checkout"]);
        match head {
            WorktreeHead::Branch(name) => git.arg("--").arg(path).bytes(name.bytes()),
            WorktreeHead::Detached(commit) => git.args(["--detach", "--"]).arg(path).arg(commit.to_string()),
        }
        .run()?;
        Self::discover(path, &self.env)
    }

    /// A git folder that is kept apart does not name its checkout, which a linked worktree needs for the config.
    pub(super) fn note_main_checkout(&self) -> Result<()> {
        let unnamed =
            |main: &Worktree| main.git_dir != main.path.join(".git") && self.config("core.worktree").is_none();
        let Some(main) = self.first_checkout().filter(unnamed) else { return Ok(()) };
        let note = main.git_dir.join(MAIN_CHECKOUT_NOTE);
        let draft = Draft::beside(&note, Access::Mode(0o644), name_of(&main.path));
        Ok(draft.and_then(|draft| draft.replace(&note)).map_err(failed("write", &note))?)
    }

    /// git-crypt looks for its keys in each checkout's own git folder.
    pub fn share_filter_keys(&self) -> Result<()> {
        let [keys, link] = [self.location.repository(), &self.location.git_dir].map(|it| it.join("git-crypt"));
        let linked = keys.is_dir().then(|| replace_link(&link, &keys));
        Ok(linked.unwrap_or(Ok(())).map_err(failed("make the link", &link))?)
    }

    /// Whether the commit has a file that should be written bit by bit. gix holds each one whole in memory.
    fn has_large_file(&self, commit: ObjectId) -> Result<bool> {
        const LARGE: u64 = 32 << 20;
        // This checkout's index knows the size of each file that the two share.
        let mut found = self.index()?.0.entries().iter().any(|entry| u64::from(entry.stat.size) > LARGE);
        let history = self.objects().reader();
        let own = self.head()?.map_or(Ok(history.empty_tree()), |head| self.tree_of(head))?;
        history.compare(own, self.tree_of(commit)?, |difference| {
            found = found || difference.new.is_some_and(|new| self.object_size(new.id) > Some(LARGE));
            Ok(())
        })?;
        Ok(found)
    }

    /// Writes HEAD's files into this new worktree, which was made from `source`.
    pub fn fill(&self, source: &Self, filling: Filling<'_>) -> Result<()> {
        // gix fills only linked worktrees, and no clones.
        let suits_gix = self.backend == Backend::Gix && self.location.loan.is_none() && !self.uses_filters();
        let is_small = || self.head().ok().flatten().is_some_and(|it| matches!(source.has_large_file(it), Ok(false)));
        let worktree = self.gix.worktree().filter(|_| suits_gix && is_small());
        let Some(worktree) = worktree else { return self.fill_the_rest(filling) };
        let count = FileCount::default();
        let outcome = std::thread::scope(|scope| {
            let (_running, watch) = mpsc::channel::<()>();
            let watched = count.clone();
            scope.spawn(move || {
                let mut pause = Duration::from_secs(1);
                while watch.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                    let (done, total) = watched.read();
                    (filling.progress)(done, total);
                    pause = Duration::from_millis(100);
                }
            });
            worktree.checkout(count, &AtomicBool::new(false))
        });
        let outcome = outcome.doing(format!("check out the files in {}", self.location.top().display()))?;
        // Names that differ only in case, on a disk that cannot tell them apart, end as git would leave them.
        let is_whole =
            outcome.errors.is_empty() && outcome.collisions.is_empty() && outcome.delayed_paths_unprocessed.is_empty();
        if is_whole { Ok(()) } else { self.fill_the_rest(filling) }
    }

    /// Fills this new worktree's index, and lists the files that it will hold.
    pub fn expect_files(&self) -> Result<Vec<PathBuf>> {
        self.git()?.apart().args(["read-tree", "HEAD"]).run()?;
        let index = self.index()?.0;
        Ok(index.entries().iter().map(|entry| path_of(entry.path(&index)).to_owned()).collect())
    }

    /// Writes those of HEAD's files that are missing or differ, and leaves the rest untouched.
    pub fn fill_the_rest(&self, filling: Filling<'_>) -> Result<()> {
        let git = || -> Result<Git> {
            let git = self.git()?.apart();
            Ok(if filling.lfs_pointers { git.env("GIT_LFS_SKIP_SMUDGE", "1") } else { git })
        };
        git()?.args(["update-index", "-q", "--refresh"]).run()?;
        let threads = self.config("checkout.workers").is_none().then_some(["-c", "checkout.workers=0"]);
        let read = ["read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD"];
        git()?.args(threads.into_iter().flatten()).args(read).run().map(drop)
    }

    pub fn uses_lfs(&self) -> bool {
        self.location.repository().join("lfs/objects").is_dir() || self.attributes().contains_str("filter=lfs")
    }

    fn uses_filters(&self) -> bool {
        self.uses_lfs() || self.attributes().contains_str("filter=")
    }

    fn attributes(&self) -> Vec<u8> {
        let committed = || self.blob_bytes(self.resolve("HEAD:.gitattributes".into()).ok()??).ok();
        let local = fs::read(self.location.common_dir.join("info/attributes"));
        [committed().unwrap_or_default(), local.unwrap_or_default()].concat()
    }
}
