//! Moving a checkout from one commit to the next without touching anyone's edits, and with no stash.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::diff::{ChangeKind, Difference};
use super::error::{Doing, Result};
use super::id::{ObjectId, Version};
use super::index::Index;
use super::names::{name_of, path_of};
use super::pathspec::Paths;
use super::repository::Repo;
use super::staging::DraftIndex;
use super::subprocess::{Git, nul_joined, nul_split};
use super::untracked::UntrackedKind;
use crate::sys::fs::{Access, Draft, failed};

/// Tells an index lock of ours, which a crash may have left, from git's.
const LOCK_CONTENT: &[u8] = b"lanekeeper is moving this checkout. If it has crashed, run `lanekeeper lane prune`.\n";

/// git's own lock on the index. While it is held, nobody can commit the old files on top of the new commit.
#[must_use]
pub struct IndexLock {
    /// What the index will be. One refresh serves both the rehearsal and the move.
    draft: DraftIndex,
    _file: LockFile,
}

struct LockFile(PathBuf);

impl Drop for LockFile {
    fn drop(&mut self) {
        // One that stays is taken over by the next landing.
        let _ = fs::remove_file(&self.0);
    }
}

impl Repo {
    /// `None` if a git keeps hold of the lock. The caller must be the only lanekeeper that moves this checkout.
    pub fn lock_index(&self) -> Result<Option<IndexLock>> {
        let path = self.location.git_dir.join("index.lock");
        for _ in 0..100 {
            let draft = Draft::beside(&path, Access::Private, LOCK_CONTENT);
            let is_taken = draft.and_then(|draft| draft.create(&path)).map_err(failed("lock", &path))?;
            if is_taken || fs::read(&path).is_ok_and(|content| content == LOCK_CONTENT) {
                let (_file, draft) = (LockFile(path), DraftIndex::of(self)?);
                draft.refresh(self)?;
                return Ok(Some(IndexLock { draft, _file }));
            }
            std::thread::sleep(Duration::from_millis(50));
        }
        Ok(None)
    }

    /// The edited, staged, untracked and ignored paths here that going from `old` to `new` would overwrite.
    pub fn in_the_way(&self, old: ObjectId, new: ObjectId) -> Result<Vec<PathBuf>> {
        let (changes, index) = (self.differences(Some(old), Some(new), Paths::All)?, self.index()?);
        let changed: BTreeSet<&Path> = changes.iter().map(Difference::file).collect();
        let mut edits = self.changes(&index, Paths::All)?;
        // As with `git merge`, a submodule's own checkout stays where it is.
        edits.retain(|_, edit| !edit.head.is_some_and(Version::is_submodule));
        let mut found: BTreeSet<_> = edits.keys().map(|path| path_of(path).to_owned()).collect();
        found.retain(|path| path.ancestors().any(|part| changed.contains(part)));
        for change in changes.iter().filter(|change| change.kind() == ChangeKind::Added) {
            found.extend(self.occupant(&index, change.file(), &changed)?);
        }
        Ok(found.into_iter().collect())
    }

    /// What is where a new file would go, unless the move itself deletes it.
    fn occupant(&self, index: &Index, added: &Path, changed: &BTreeSet<&Path>) -> Result<Option<PathBuf>> {
        let top = self.work_dir()?;
        let parts: Vec<_> = added.ancestors().collect();
        for part in parts.into_iter().rev().skip(1) {
            match fs::symlink_metadata(top.join(part)) {
                Err(_) => return Ok(None),
                Ok(found) if found.is_dir() => {}
                Ok(_) => return Ok((part == added || !changed.contains(part)).then(|| part.to_owned())),
            }
        }
        let mut is_occupied = false;
        self.visit_untracked(index, Paths::Exactly(&[name_of(added).to_owned()]), |found| {
            is_occupied |= found.kind != UntrackedKind::Folder;
            !is_occupied
        })?;
        Ok(is_occupied.then(|| added.to_owned()))
    }

    /// Asks git whether it could make the move.
    pub fn rehearse_move(&self, lock: &IndexLock, old: ObjectId, new: ObjectId) -> Result<()> {
        self.two_way(&lock.draft, old, new)?.arg("--dry-run").run().map(drop)
    }

    /// Brings the index and files from `old` to `new`, which HEAD is at already. A move that was cut short is
    /// finished. Returns the files that have been edited meanwhile, which are left as they are.
    pub fn follow_head(&self, lock: &IndexLock, old: ObjectId, new: ObjectId) -> Result<Vec<PathBuf>> {
        let draft = &lock.draft;
        let mut edited = Vec::new();
        if self.two_way(draft, old, new)?.run().is_err() {
            edited = self.clear_the_way(draft, old, new)?;
            draft.refresh(self)?;
            self.two_way(draft, old, new)?.run()?;
        }
        fs::rename(draft.path(), self.location.git_dir.join("index")).doing("replace the index")?;
        Ok(edited)
    }

    /// The ignored and other unrecorded files that going from the working files `old` to `new` would overwrite.
    pub fn unrecorded_in_the_way(&self, old: ObjectId, new: ObjectId) -> Result<Vec<PathBuf>> {
        let (changes, index) = (self.differences(Some(old), Some(new), Paths::All)?, self.index()?);
        let changed: BTreeSet<&Path> = changes.iter().map(Difference::file).collect();
        let added = changes.iter().filter(|change| change.kind() == ChangeKind::Added);
        added.filter_map(|change| self.occupant(&index, change.file(), &changed).transpose()).collect()
    }

    /// Turns the working files `old` into `new`, and gives the index `staged`. git refuses, and changes nothing, if
    /// one of those files has been edited meanwhile.
    pub fn replace_work(&self, lock: &IndexLock, old: ObjectId, new: ObjectId, staged: ObjectId) -> Result<()> {
        let draft = &lock.draft;
        let hold = |tree: ObjectId| {
            draft.git(self)?.args(["read-tree", "--reset", "--no-recurse-submodules", &tree.to_string()]).run()?;
            draft.refresh(self)
        };
        hold(old)?;
        self.two_way(draft, old, new)?.run()?;
        hold(staged)?;
        fs::rename(draft.path(), self.location.git_dir.join("index")).doing("replace the index")
    }

    fn two_way(&self, draft: &DraftIndex, old: ObjectId, new: ObjectId) -> Result<Git> {
        let read = ["read-tree", "-m", "-u", "--no-recurse-submodules", &old.to_string(), &new.to_string()];
        Ok(draft.git(self)?.args(read))
    }

    /// Deletes what an interrupted move wrote, and tells the index that files edited since need no update.
    fn clear_the_way(&self, draft: &DraftIndex, old: ObjectId, new: ObjectId) -> Result<Vec<PathBuf>> {
        let differing = draft.git(self)?.args(["diff-files", "-z", "--name-only", "--ignore-submodules"]).run()?;
        let differing = BTreeSet::from_iter(nul_split(&differing).map(path_of));
        let mut edited = Vec::new();
        for change in self.differences(Some(old), Some(new), Paths::All)? {
            let (kind, path) = (change.kind(), change.file());
            let file = self.work_dir()?.join(path);
            let target = || fs::read_link(&file).map(|target| target.into_os_string().into_vec());
            let is_suspect = kind == ChangeKind::Added || differing.contains(path);
            let Some(Ok(content)) = is_suspect.then(|| target().or_else(|_| fs::read(&file))) else { continue };
            let wanted = change.new.map(|new| self.blob_as_file(new.id, path)).transpose()?;
            if wanted.is_some_and(|wanted| wanted.starts_with(&content)) {
                fs::remove_file(&file).doing(format!("replace {}", file.display()))?;
            } else {
                edited.push(path.to_owned());
            }
        }
        if !edited.is_empty() {
            let reset = ["--literal-pathspecs", "reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul"];
            draft
                .git(self)?
                .args(reset)
                .arg(new.to_string())
                .input(nul_joined(edited.iter().map(|path| name_of(path))))
                .run()?;
        }
        Ok(edited)
    }
}
