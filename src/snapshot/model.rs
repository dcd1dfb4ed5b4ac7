//! A snapshot, as it is stored: how some paths, index entries and refs were at one moment.

use std::ffi::OsStr;
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::{BStr, ByteSlice};
use serde::{Deserialize, Serialize};

use super::contents::Content;
pub use super::id::SnapshotId;
use super::losses::Losses;
use crate::repo::{BranchName, IndexFlag, Location, ObjectId, RefName, Staged};
use crate::store::{RawPath, Record, SessionId, Timestamp};

/// Why a snapshot is taken.
pub struct Cause<'a> {
    pub command: &'a str,
    pub session: Option<&'a SessionId>,
    /// The workspace that the command ran in.
    pub checkout: &'a Path,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Snapshot {
    pub id: SnapshotId,
    pub created: Timestamp,
    pub command: String,
    pub session: Option<SessionId>,
    pub checkout: RawPath,
    pub weight: Weight,
    pub at_risk: Losses,
    /// It was taken in case the command replaced these files, which it may not have.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_precaution: bool,
    /// Sorted by path, so a folder comes before what it holds.
    pub files: Vec<SavedPath>,
    pub repositories: Vec<GitState>,
}

impl Record for Snapshot {
    const VERSION: u32 = 1;
}

/// How much a snapshot is likely to be missed. A lighter one never pushes out a heavier.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Weight {
    /// Single files that had only just been made.
    Scratch,
    /// Other single files.
    Files,
    /// Folders, whatever git discards, and what `undo` replaces.
    Work,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SavedPath {
    /// Absolute, with no link before its last part.
    pub path: RawPath,
    pub role: Role,
    #[serde(flatten)]
    pub state: PathState,
}

/// What a path is to its owner. When not everything fits in a snapshot, the earlier roles do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Edited,
    Untracked,
    /// A file that git was not asked about.
    File,
    /// A part of a git folder.
    Git,
    Ignored,
    Committed,
    /// A folder, or a place where nothing was.
    Layout,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum PathState {
    Absent,
    Folder {
        mode: u32,
    },
    Link {
        target: RawPath,
    },
    File {
        mode: u32,
        content: Content,
    },
    /// A file of which the git folder `repository` has a copy.
    Blob {
        mode: u32,
        size: u64,
        id: ObjectId,
        repository: RawPath,
    },
}

/// What is saved of one checkout's git state.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct GitState {
    pub checkout: RawPath,
    /// The git folder that all checkouts share. Refs go back there even if this checkout has gone.
    pub repository: RawPath,
    /// The checkout's own git folder, if the checkout does not lead to it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub git_dir: Option<RawPath>,
    pub head: Option<Head>,
    pub refs: Vec<Ref>,
    /// Sorted by the bytes of the path.
    pub index: Vec<IndexEntry>,
    pub stash: Vec<Stashed>,
    pub remote_tips: Vec<RemoteTip>,
    /// The staged content that no commit has.
    pub blobs: Vec<Content>,
    /// The commits that no remaining ref leads to.
    pub pack: Option<Content>,
    /// The landing that restoring `refs` takes back, or brings again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub landed: Option<Landed>,
}

/// The commit at which an integration left its target, and the lane's branch.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Landed {
    pub commit: ObjectId,
    pub from: BranchName,
}

/// Bytes that git uses as a name: a path from the top, a remote, or a remote's branch.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Name(RawPath);

impl Name {
    pub fn new(bytes: &[u8]) -> Self {
        Self(OsStr::from_bytes(bytes).into())
    }

    pub fn bytes(&self) -> &BStr {
        self.0.as_bytes().as_bstr()
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.bytes().fmt(f)
    }
}

impl Serialize for RefName {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Name::new(self.bytes()).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for RefName {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Name::deserialize(deserializer).map(|name| Self::new(name.bytes()))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    /// `None` when HEAD is detached.
    pub branch: Option<RefName>,
    /// `None` before the first commit.
    pub commit: Option<ObjectId>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ref {
    pub name: RefName,
    /// `None` if there was no such ref.
    pub target: Option<ObjectId>,
    /// The config that goes when a branch does, as keys and values.
    pub config: Vec<(String, String)>,
    /// Where HEAD was, for a command such as `git checkout -B` that overwrites a branch and switches to it.
    pub switched_from: Option<Head>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct IndexEntry {
    pub path: Name,
    pub staged: Staged,
    pub mark: Option<IndexFlag>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stashed {
    pub id: ObjectId,
    pub message: String,
    /// How many entries were older. `None` if it was not in the stash.
    pub older: Option<usize>,
}

/// Where a remote's branch was when it was last fetched.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RemoteTip {
    pub remote: Name,
    pub branch: Name,
    pub commit: ObjectId,
}

impl fmt::Display for Head {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.branch {
            Some(branch) => branch.fmt(f),
            None => f.write_str(&self.commit.map(ObjectId::short).unwrap_or_default()),
        }
    }
}

impl Head {
    /// Such as "main at 3f9a1c2".
    pub fn described(&self) -> String {
        let branch = self.branch.as_ref().and_then(RefName::branch).map(|branch| branch.to_string());
        Vec::from_iter(branch.into_iter().chain(self.commit.map(ObjectId::short))).join(" at ")
    }
}

impl RemoteTip {
    /// The command that puts the branch back. `undo` never talks to a remote itself.
    pub fn command(&self) -> String {
        let refspec = format!("{}:{}", self.commit, BranchName::new(self.branch.bytes()).full());
        shell_words::join(["git", "push", "--force-with-lease", "--", &self.remote.to_string(), &refspec])
    }
}

impl Snapshot {
    pub fn entry(&self, path: &Path) -> Option<&SavedPath> {
        self.files.binary_search_by(|entry| (*entry.path).cmp(path)).ok().map(|at| &self.files[at])
    }

    /// Each absolute path that it holds, but for links' targets, which are content.
    pub(super) fn paths_mut(&mut self) -> impl Iterator<Item = &mut RawPath> {
        let files = self.files.iter_mut().flat_map(|SavedPath { path, state, .. }| match state {
            PathState::Blob { repository, .. } => [Some(path), Some(repository)],
            _ => [Some(path), None],
        });
        let repositories = self
            .repositories
            .iter_mut()
            .flat_map(|git| [&mut git.checkout, &mut git.repository].into_iter().chain(&mut git.git_dir));
        files.flatten().chain(repositories).chain([&mut self.checkout])
    }

    /// Each piece of stored content that it needs.
    pub(super) fn contents(&self) -> impl Iterator<Item = &Content> {
        let files = self.files.iter().filter_map(|entry| match &entry.state {
            PathState::File { content, .. } => Some(content),
            _ => None,
        });
        files.chain(self.repositories.iter().flat_map(|git| git.blobs.iter().chain(&git.pack)))
    }

    /// Whether it has all that `other` has.
    pub(super) fn contains(&self, other: &Self) -> bool {
        other.files.iter().all(|theirs| self.entry(&theirs.path).is_some_and(|ours| ours.state == theirs.state))
            && other.repositories.iter().all(|theirs| self.repositories.iter().any(|ours| ours.contains(theirs)))
    }
}

impl GitState {
    pub(super) fn new(location: &Location) -> Self {
        Self {
            checkout: location.top().into(),
            repository: (&location.common_dir).into(),
            git_dir: location.is_detached().then(|| (&location.git_dir).into()),
            head: None,
            refs: Vec::new(),
            index: Vec::new(),
            stash: Vec::new(),
            remote_tips: Vec::new(),
            blobs: Vec::new(),
            pack: None,
            landed: None,
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.head.is_none()
            && self.refs.is_empty()
            && self.index.is_empty()
            && self.stash.is_empty()
            && self.remote_tips.is_empty()
    }

    pub(super) fn index_entry(&self, path: &BStr) -> Option<&IndexEntry> {
        self.index.binary_search_by(|entry| entry.path.bytes().cmp(path)).ok().map(|at| &self.index[at])
    }

    fn contains(&self, other: &Self) -> bool {
        let has_stashed = |theirs: &Stashed| self.stash.iter().any(|ours| ours.id == theirs.id && ours.older.is_some());
        (&self.checkout, &self.git_dir) == (&other.checkout, &other.git_dir)
            && (other.head.is_none() || self.head == other.head)
            && other
                .refs
                .iter()
                .all(|theirs| self.refs.iter().any(|ours| (&ours.name, ours.target) == (&theirs.name, theirs.target)))
            && other.index.iter().all(|theirs| self.index_entry(theirs.path.bytes()) == Some(theirs))
            && other.stash.iter().all(has_stashed)
            && other.remote_tips.iter().all(|theirs| self.remote_tips.contains(theirs))
    }
}
