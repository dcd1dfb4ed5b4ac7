//! Reading the index with its flags, and setting single entries of it.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::time::{Duration, SystemTime};

use bstr::{BStr, BString, ByteSlice};
use gix::index::entry::Flags;
use serde::{Deserialize, Serialize};

use super::{Oid, Version, fields, records, with_nuls};
use crate::repo::{Doing, Repo, Result};

/// What the index has at a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Staged {
    Nothing,
    /// `git add -N`.
    Intended,
    Entry(Version),
    /// The base, ours and theirs.
    Conflict([Option<Version>; 3]),
}

impl From<Option<Version>> for Staged {
    fn from(version: Option<Version>) -> Self {
        version.map_or(Self::Nothing, Self::Entry)
    }
}

impl Staged {
    /// Each version with its stage number.
    pub fn stages(self) -> impl Iterator<Item = (usize, Version)> {
        let stages = match self {
            Self::Nothing | Self::Intended => [None; 4],
            Self::Entry(version) => [Some(version), None, None, None],
            Self::Conflict([base, ours, theirs]) => [None, base, ours, theirs],
        };
        stages.into_iter().enumerate().filter_map(|(stage, version)| Some((stage, version?)))
    }
}

/// A flag that tells git not to look at a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mark {
    AssumeUnchanged,
    SkipWorktree,
}

/// The index as it is on disk, so a folder outside a sparse checkout may be one entry.
pub struct Index(gix::worktree::Index);

impl Index {
    pub fn version(&self, path: &BStr) -> Option<Version> {
        self.0.entry_by_path(path).map(version_of)
    }

    /// Whether it has this file, or any file in this folder. The empty path is the top.
    pub fn tracks(&self, path: &BStr) -> bool {
        path.is_empty() || self.0.entry_range(path).is_some() || self.0.path_is_directory(path)
    }

    /// The flag on a path that is known to be tracked.
    pub fn mark(&self, path: &BStr) -> Option<Mark> {
        match self.0.entry_by_path(path) {
            Some(entry) => mark_of(entry),
            None => self.0.is_sparse().then_some(Mark::SkipWorktree),
        }
    }

    pub(super) fn is_intended(&self, path: &BStr) -> bool {
        self.0.entry_by_path(path).is_some_and(|entry| entry.flags.contains(Flags::INTENT_TO_ADD))
    }
}

fn version_of(entry: &gix::index::Entry) -> Version {
    Version { mode: entry.mode.bits(), id: Oid(entry.id) }
}

fn mark_of(entry: &gix::index::Entry) -> Option<Mark> {
    let marks = [(Flags::SKIP_WORKTREE, Mark::SkipWorktree), (Flags::ASSUME_VALID, Mark::AssumeUnchanged)];
    marks.into_iter().find(|(flag, _)| entry.flags.contains(*flag)).map(|(_, mark)| mark)
}

impl Repo {
    pub fn index_file(&self) -> Result<Index> {
        self.gix.index_or_empty().map(Index).doing("read the index")
    }

    /// Every path in the index, with sparse folders spelled out.
    pub fn staged(&self) -> Result<BTreeMap<BString, Staged>> {
        let (index, output) = (self.index_file()?, self.git()?.args(["ls-files", "--stage", "-z"]).run()?);
        let mut all = BTreeMap::new();
        for (about, path) in records(&output).filter_map(|record| record.split_once_str("\t")) {
            let [mode, id, stage] = fields(about)?;
            let version = Version::parse(mode, id)?;
            let staged = all.entry(path.into()).or_insert(Staged::Conflict([None; 3]));
            match (stage, staged) {
                ([stage @ b'1'..=b'3'], Staged::Conflict(stages)) => stages[usize::from(stage - b'1')] = version,
                (_, staged) if index.is_intended(path.as_bstr()) => *staged = Staged::Intended,
                (_, staged) => *staged = version.into(),
            }
        }
        Ok(all)
    }

    /// The marked files that differ from the index. `git status` passes over them, but `git reset` may not.
    pub(super) fn hidden_edits(&self, Index(index): &Index) -> Result<Vec<(BString, Version)>> {
        let top = self.work_dir()?;
        let is_edited = |entry: &gix::index::Entry, mark| {
            let path = top.join(OsStr::from_bytes(entry.path(index)));
            let Ok(found) = fs::symlink_metadata(&path) else { return mark == Mark::AssumeUnchanged };
            let noted = SystemTime::UNIX_EPOCH + Duration::new(entry.stat.mtime.secs.into(), entry.stat.mtime.nsecs);
            // An edit in the second that the index was written leaves no trace in the time.
            let is_settled = i64::from(entry.stat.mtime.secs) < index.timestamp().unix_seconds();
            let same_stat = found.len() == u64::from(entry.stat.size) && found.modified().is_ok_and(|at| at == noted);
            !(same_stat && is_settled || self.holds_blob(&path, Oid(entry.id)))
        };
        let files = index.entries().iter().filter(|entry| !entry.mode.is_sparse() && !entry.mode.is_submodule());
        let edited = files.filter(|entry| mark_of(entry).is_some_and(|mark| is_edited(entry, mark)));
        Ok(edited.map(|entry| (entry.path(index).to_owned(), version_of(entry))).collect())
    }

    /// Those of `paths` that a sparse checkout leaves out. None, if git is too old to say.
    pub fn outside_sparse_checkout(&self, paths: &[&BString]) -> Result<BTreeSet<BString>> {
        if self.gix.config_snapshot().boolean("core.sparseCheckout") != Some(true) {
            return Ok(BTreeSet::new());
        }
        let git = self.git()?.args(["sparse-checkout", "check-rules", "-z"]);
        let Ok(inside) = git.input(with_nuls(paths.iter().copied())).run() else { return Ok(BTreeSet::new()) };
        let inside: BTreeSet<_> = records(&inside).collect();
        Ok(paths.iter().filter(|path| !inside.contains(path.as_slice())).map(|path| (*path).clone()).collect())
    }

    /// Sets these entries, and leaves the rest of the index and all files alone.
    pub fn stage(&self, entries: &[(BString, Staged, Option<Mark>)]) -> Result<()> {
        let null = self.gix.object_hash().null();
        let removals = entries.iter().map(|(path, ..)| (format!("0 {null} 0"), path));
        let additions = entries.iter().flat_map(|(path, staged, _)| {
            staged.stages().map(move |(stage, Version { mode, id })| (format!("{mode:o} {id} {stage}"), path))
        });
        let lines = removals.chain(additions).flat_map(|(about, path)| [about.as_bytes(), b"\t", path, b"\0"].concat());
        self.with_paths(&["update-index", "-z", "--index-info"], lines.collect())?;

        for (wanted, flag) in [(Mark::AssumeUnchanged, "--assume-unchanged"), (Mark::SkipWorktree, "--skip-worktree")] {
            let marked = entries.iter().filter(|(.., mark)| *mark == Some(wanted)).map(|(path, ..)| path);
            self.with_paths(&["update-index", flag, "-z", "--stdin"], with_nuls(marked))?;
        }
        let top = self.work_dir()?;
        let intended = entries.iter().filter(|(_, staged, _)| *staged == Staged::Intended).map(|(path, ..)| path);
        let intended = intended.filter(|path| top.join(OsStr::from_bytes(path)).symlink_metadata().is_ok());
        let add = ["add", "--intent-to-add", "--force", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul"];
        self.with_paths(&add, with_nuls(intended))
    }

    /// Writes these files from the index, over whatever is there.
    pub fn check_out_files(&self, paths: &[BString]) -> Result<()> {
        self.with_paths(&["checkout-index", "--force", "-z", "--stdin"], with_nuls(paths))
    }

    /// Notes which files match their entries, without which plumbing would call them all edited.
    pub fn refresh_index(&self) -> Result<()> {
        self.git()?.args(["update-index", "-q", "--unmerged", "--refresh"]).answer().map(drop)
    }

    fn with_paths(&self, command: &[&str], input: Vec<u8>) -> Result<()> {
        if input.is_empty() {
            return Ok(());
        }
        self.git()?.env("GIT_LITERAL_PATHSPECS", "1").args(command).input(input).run().map(drop)
    }
}
