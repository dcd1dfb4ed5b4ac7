//! What the rules may ask about the machine.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use bstr::{BStr, BString};

use crate::clients::Moved;
use crate::sys::{PortUse, Protocol, RunningProcess};

/// Every path given is absolute, and has no link before its last part.
pub trait World {
    /// Canonical.
    fn cwd(&self) -> &Path;
    fn variable(&self, name: &OsStr) -> Option<&OsStr>;
    fn landmarks(&self) -> &Landmarks;

    /// What is at `path`. A link is not followed.
    fn entry(&self, path: &Path) -> Option<FileInfo>;
    /// Whether a folder above it is closed to us, so that `entry` cannot tell. `sudo` could still reach it.
    fn is_out_of_sight(&self, path: &Path) -> bool;
    fn link_target(&self, path: &Path) -> Option<PathBuf>;
    /// Up to `most` of a folder's entries, in no order.
    fn list(&self, folder: &Path, most: usize) -> Vec<(OsString, FileKind)>;
    /// Up to `most` bytes of a regular file.
    fn read(&self, file: &Path, most: usize) -> Option<Vec<u8>>;

    /// The repository that holds `path`.
    fn checkout(&self, path: &Path) -> Option<CheckoutPaths>;
    fn is_ignored(&self, path: &Path, kind: FileKind) -> bool;
    /// Whether the index has this file, or any file in this folder.
    fn is_tracked(&self, path: &Path) -> bool;
    /// Each value of a key, as git in `dir` would find them.
    fn git_config(&self, dir: &Path, key: &str) -> Vec<BString>;
    /// The keys and values in the text of a git config file. `None` if it is not valid.
    fn git_settings_in(&self, text: &BStr) -> Option<Vec<(BString, BString)>>;
    /// The branches whose history has this commit. `None` if that cannot be found out.
    fn branches_with(&self, dir: &Path, commit: &BStr) -> Option<Vec<BString>>;
    fn current_branch(&self, dir: &Path) -> Option<BString>;
    fn is_revision(&self, dir: &Path, revision: &BStr) -> bool;
    fn is_ancestor(&self, dir: &Path, ancestor: &BStr, descendant: &BStr) -> bool;
    /// Where a push from `dir` to this URL would go, once the config has rewritten it.
    fn push_urls(&self, dir: &Path, url: &BStr) -> Vec<BString>;
    fn is_lane(&self, top: &Path) -> bool;

    /// Every process but the one that asks. `None` if they cannot be listed.
    fn processes(&self) -> Option<&[RunningProcess]>;
    /// `None` if some of them cannot be seen.
    fn port_users(&self, protocol: Protocol, port: u16, how: PortUse) -> Option<Vec<u32>>;
    /// Whether the session started it.
    fn is_own_process(&self, pid: u32) -> bool;
}

/// The folders that give other paths their meaning. All are canonical.
#[derive(Debug)]
pub struct Landmarks {
    pub workspace: PathBuf,
    /// The person's, whatever `HOME` says by now.
    pub home: Option<PathBuf>,
    pub temp: Vec<PathBuf>,
    /// lanekeeper's state, the user's config and the binary.
    pub own: Vec<PathBuf>,
    /// The agent clients' files that the person keeps elsewhere than usual.
    pub moved: Moved,
}

#[derive(Debug, Clone, Copy)]
pub struct FileInfo {
    pub kind: FileKind,
    pub len: u64,
    /// Device and inode: the same for every spelling of its name.
    pub identity: (u64, u64),
    /// It was made during this session.
    pub is_new: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    File,
    Folder,
    Link,
    /// A device, socket or FIFO.
    Special,
}

#[derive(Debug, Clone)]
pub struct CheckoutPaths {
    pub top: PathBuf,
    /// This checkout's own git folder.
    pub git_dir: PathBuf,
    /// The git folder that all checkouts of the repository share.
    pub common_dir: PathBuf,
}

/// How much of a checkout is the session's own, to change as it likes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ownership {
    Nothing,
    /// The files, the index and `HEAD`. The refs, config and hooks are those of a repository that is not.
    Worktree,
    Repository,
}
