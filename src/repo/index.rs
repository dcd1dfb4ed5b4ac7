//! Reading the index, with its flags.

use std::collections::BTreeSet;
use std::path::Path;

use bstr::{BStr, ByteSlice};
use gix::index::entry::{Flags, Mode};
use serde::{Deserialize, Serialize};

use super::error::{Doing, Result};
use super::id::{ObjectId, Version};
use super::names::path_of;
use super::repository::Repo;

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
    /// What a commit would get.
    pub fn entry(self) -> Option<Version> {
        if let Self::Entry(version) = self { Some(version) } else { None }
    }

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
pub enum IndexFlag {
    AssumeUnchanged,
    SkipWorktree,
}

/// The index at one moment. A folder outside a sparse checkout may be one entry.
pub struct Index(pub(super) gix::index::File);

impl Index {
    pub fn staged(&self, path: &BStr) -> Staged {
        let entries = self.0.entry_range(path).map_or(&[][..], |range| &self.0.entries()[range]);
        let at = |stage| entries.iter().find(|entry| entry.stage_raw() == stage).map(version_of);
        match entries.first() {
            None => Staged::Nothing,
            Some(entry) if entry.stage_raw() != 0 => Staged::Conflict([1, 2, 3].map(at)),
            Some(entry) if entry.flags.contains(Flags::INTENT_TO_ADD) => Staged::Intended,
            Some(entry) => Staged::Entry(version_of(entry)),
        }
    }

    /// Whether it has this file, or any file in this folder. The empty path is the top.
    pub fn tracks(&self, path: &BStr) -> bool {
        path.is_empty() || self.0.entry_range(path).is_some() || self.0.path_is_directory(path)
    }

    pub fn submodules(&self) -> impl Iterator<Item = &BStr> {
        self.0.entries().iter().filter(|entry| entry.mode.is_submodule()).map(|entry| entry.path(&self.0))
    }

    /// Each folder that holds a tracked file at any depth, with the top as the empty path.
    pub fn folders(&self) -> BTreeSet<&Path> {
        let mut folders = BTreeSet::new();
        for entry in self.0.entries() {
            _ = path_of(entry.path(&self.0)).ancestors().skip(1).all(|folder| folders.insert(folder));
        }
        folders
    }

    /// The flag on a path that is known to be tracked.
    pub fn flag(&self, path: &BStr) -> Option<IndexFlag> {
        match self.0.entry_by_path(path) {
            Some(entry) => flag_of(entry),
            None => self.0.is_sparse().then_some(IndexFlag::SkipWorktree),
        }
    }
}

pub(super) fn version_of(entry: &gix::index::Entry) -> Version {
    Version { mode: entry.mode.bits(), id: ObjectId(entry.id) }
}

pub(super) fn flag_of(entry: &gix::index::Entry) -> Option<IndexFlag> {
    let flags = [(Flags::SKIP_WORKTREE, IndexFlag::SkipWorktree), (Flags::ASSUME_VALID, IndexFlag::AssumeUnchanged)];
    flags.into_iter().find(|(bit, _)| entry.flags.contains(*bit)).map(|(_, flag)| flag)
}

impl Repo {
    /// As git does, it spells out a sparse folder that is on the disk after all.
    pub fn index(&self) -> Result<Index> {
        self.read_index(|folder| self.location.top().join(path_of(folder)).exists())
    }

    /// With every sparse folder spelled out.
    pub fn full_index(&self) -> Result<Index> {
        self.read_index(|_| true)
    }

    fn read_index(&self, spells_out: impl Fn(&BStr) -> bool) -> Result<Index> {
        // git does not verify the checksum either, which takes longer than the rest.
        let (path, hash) = (self.location.git_dir.join("index"), self.gix.object_hash());
        let options = gix::index::decode::Options { thread_limit: Some(1), ..Default::default() };
        let mut index = gix::index::File::at_or_default(path, hash, true, options).doing("read the index")?;
        if index.is_sparse() {
            let mut folders = Vec::new();
            index.remove_entries(|_, path, entry| {
                let goes = entry.mode.is_sparse() && spells_out(path);
                folders.extend(goes.then(|| (path.to_owned(), ObjectId(entry.id))));
                goes
            });
            for (folder, tree) in folders {
                for (path, Version { mode, id }) in self.objects().reader().files_in(tree, &folder)? {
                    let (flags, mode) = (Flags::EXTENDED | Flags::SKIP_WORKTREE, Mode::from_bits_truncate(mode));
                    index.dangerously_push_entry(Default::default(), id.0, flags, mode, path.as_bstr());
                }
            }
            index.sort_entries();
        }
        Ok(Index(index))
    }
}
