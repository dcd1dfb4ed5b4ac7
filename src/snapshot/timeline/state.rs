//! A checkout at one moment, and the difference between two such.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::repo::{IndexFlag, Location, Staged, UsualMode};
use crate::snapshot::contents::Content;
use crate::snapshot::losses::Names;
use crate::snapshot::model::{Head, SnapshotId};
use crate::store::RawPath;

/// Stands for the checkout's own git folder in a state's paths, wherever that is.
pub const GIT_FOLDER: &str = ".git";

/// Paths are from the top. One that is not listed is as HEAD has it, with the usual permissions.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct State {
    pub head: Head,
    pub usual_mode: UsualMode,
    pub files: BTreeMap<PathBuf, Held>,
    pub index: BTreeMap<PathBuf, Indexed>,
}

/// What a state has at a path.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Held {
    Absent,
    Folder(u32),
    Link(RawPath),
    File(u32, Content),
    /// What HEAD has, with these permissions.
    Committed(u32),
    /// A submodule or another repository, at this point of its own timeline.
    Repository(Option<SnapshotId>),
    /// Build output, or a checkout that is somebody else's. Nobody misses it.
    Passed,
    /// Work that is not held, for this reason.
    LeftOut(String),
}

/// An index entry that is not HEAD's.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Indexed {
    pub staged: Staged,
    pub mark: Option<IndexFlag>,
    /// Copies of its versions, which `git gc` may take once they are unstaged.
    pub blobs: Vec<Content>,
}

/// What makes one state of another. A path with `None` is no longer listed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Delta {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub head: Option<Head>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usual_mode: Option<UsualMode>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<(RawPath, Option<Held>)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub index: Vec<(RawPath, Option<Indexed>)>,
}

impl State {
    pub fn after<'a>(deltas: impl IntoIterator<Item = &'a Delta>) -> Self {
        let mut state = Self::default();
        deltas.into_iter().for_each(|delta| state.apply(delta));
        state
    }

    pub fn apply(&mut self, delta: &Delta) {
        fn patch<T: Clone>(listed: &mut BTreeMap<PathBuf, T>, edits: &[(RawPath, Option<T>)]) {
            for (path, value) in edits {
                match value {
                    Some(value) => listed.insert(path.to_path_buf(), value.clone()),
                    None => listed.remove(&**path),
                };
            }
        }
        if let Some(head) = &delta.head {
            self.head = head.clone();
        }
        self.usual_mode = delta.usual_mode.unwrap_or(self.usual_mode);
        patch(&mut self.files, &delta.files);
        patch(&mut self.index, &delta.index);
    }

    pub fn delta_to(&self, next: &Self) -> Delta {
        fn edits<T: Clone + PartialEq>(
            old: &BTreeMap<PathBuf, T>,
            new: &BTreeMap<PathBuf, T>,
        ) -> Vec<(RawPath, Option<T>)> {
            let set = new.iter().filter(|(path, value)| old.get(*path) != Some(value));
            let gone = old.keys().filter(|path| !new.contains_key(*path)).map(|path| (path.into(), None));
            set.map(|(path, value)| (path.into(), Some(value.clone()))).chain(gone).collect()
        }
        Delta {
            head: (self.head != next.head).then(|| next.head.clone()),
            usual_mode: (self.usual_mode != next.usual_mode).then_some(next.usual_mode),
            files: edits(&self.files, &next.files),
            index: edits(&self.index, &next.index),
        }
    }

    /// The work that it does not hold, each with the reason.
    pub fn left_out(&self) -> Names {
        let named = |(path, held): (&PathBuf, &Held)| match held {
            Held::LeftOut(why) => Some(format!("{} ({why})", path.display())),
            _ => None,
        };
        self.files.iter().filter_map(named).collect()
    }
}

impl Delta {
    /// Each piece of stored content that it brings in.
    pub fn contents(&self) -> impl Iterator<Item = &Content> {
        let files = self.files.iter().filter_map(|(_, held)| match held {
            Some(Held::File(_, content)) => Some(content),
            _ => None,
        });
        files.chain(self.index.iter().flat_map(|(_, indexed)| indexed).flat_map(|indexed| &indexed.blobs))
    }
}

/// Where one of a state's paths is on the disk.
pub fn on_disk(location: &Location, path: &Path) -> PathBuf {
    path.strip_prefix(GIT_FOLDER).map_or_else(|_| location.top().join(path), |inner| location.git_dir.join(inner))
}
