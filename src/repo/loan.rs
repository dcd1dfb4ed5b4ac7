//! The record of a clone that borrows another repository's objects.
//!
//! Whoever works in the clone can write all of it, so nothing that lanekeeper relies on is kept there. The record is
//! in the lender's git folder, and a note beside the clone's folder leads to it. Each names the other.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

const RECORDS: &str = "lanekeeper/clones";

/// The record's folder. Like a linked worktree's git folder, it names its checkout in a file `gitdir`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Loan(pub PathBuf);

impl Loan {
    pub fn new(lender: &Path, top: &Path) -> Self {
        Self(Self::all_of(lender).join(top.file_name().unwrap_or_default()))
    }

    /// The folder of a repository's records.
    pub fn all_of(lender: &Path) -> PathBuf {
        lender.join(RECORDS)
    }

    /// `None` for any folder but a record's.
    pub fn in_folder(folder: &Path) -> Option<Self> {
        folder.parent()?.ends_with(RECORDS).then(|| Self(folder.to_owned()))
    }

    /// No lane's name starts as this file's does.
    pub fn note_beside(top: &Path) -> PathBuf {
        top.with_file_name(OsString::from_iter(["_clone-".as_ref(), top.file_name().unwrap_or_default()]))
    }

    /// The lender's common git folder.
    pub fn lender(&self) -> &Path {
        self.0.ancestors().nth(3).unwrap_or(&self.0)
    }

    /// Hard links to the lender's object files, which outlast its `git gc`.
    pub(super) fn pool(&self) -> PathBuf {
        self.lender().join("lanekeeper/pools").join(self.0.file_name().unwrap_or_default())
    }

    pub fn has_pool(&self) -> bool {
        self.pool().is_dir()
    }

    /// What the clone's `alternates` names: a link to the pool, or to the lender's own objects while there is none.
    pub(super) fn objects(&self) -> PathBuf {
        self.0.join("objects")
    }

    /// The refs that the clone began with.
    pub(super) fn first_refs(&self) -> PathBuf {
        self.0.join("first-refs")
    }
}
