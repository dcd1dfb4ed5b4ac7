//! The names of refs and branches, and paths as git spells them. All are bytes.

use std::ffi::OsStr;
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::{BStr, BString, ByteSlice};
use serde::{Deserialize, Serialize};

const BRANCHES: &str = "refs/heads/";

/// A ref's full name, such as `refs/heads/main` or `HEAD`. One that ends in a slash is a folder of refs.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct RefName(BString);

/// A local branch, such as `main`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", from = "String")]
pub struct BranchName(BString);

impl RefName {
    pub fn new(name: impl AsRef<[u8]>) -> Self {
        Self(name.as_ref().into())
    }

    pub fn head() -> Self {
        Self::new("HEAD")
    }

    /// The folder of all refs.
    pub fn root() -> Self {
        Self::new("refs/")
    }

    pub fn stash() -> Self {
        Self::new("refs/stash")
    }

    /// Keeps the commit of the timeline's latest point from `git gc`. Each checkout has its own.
    pub fn latest_point() -> Self {
        Self::new("refs/worktree/lanekeeper/point")
    }

    /// The notes that hold claims and seals.
    pub fn notes() -> Self {
        Self::new("refs/notes/lanekeeper")
    }

    /// The folder into which each remote's notes may be fetched.
    pub fn fetched_notes() -> Self {
        Self::new("refs/lanekeeper/notes/")
    }

    /// Where a remote's branch was when it was last fetched. With no branch, the folder of them all.
    pub fn tracking(remote: &[u8], branch: &[u8]) -> Self {
        Self::new([b"refs/remotes/", remote, b"/", branch].concat())
    }

    /// The folders of the refs that people publish: branches, remote branches and tags.
    pub fn public_folders() -> [Self; 3] {
        [BRANCHES, "refs/remotes/", "refs/tags/"].map(Self::new)
    }

    pub fn bytes(&self) -> &BStr {
        self.0.as_bstr()
    }

    pub fn branch(&self) -> Option<BranchName> {
        self.0.strip_prefix(BRANCHES.as_bytes()).map(BranchName::new)
    }

    /// The rest of the name, if it is in this folder.
    pub fn within(&self, folder: &Self) -> Option<&[u8]> {
        self.0.strip_prefix(folder.0.as_slice())
    }

    pub fn is_valid(&self) -> bool {
        gix::validate::reference::name_partial(self.bytes()).is_ok()
    }
}

impl BranchName {
    pub fn new(name: impl AsRef<[u8]>) -> Self {
        Self(name.as_ref().into())
    }

    /// A name that may have been given in full.
    pub fn typed(name: impl AsRef<[u8]>) -> Self {
        RefName::new(&name).branch().unwrap_or_else(|| Self::new(name))
    }

    pub fn bytes(&self) -> &BStr {
        self.0.as_bstr()
    }

    /// `None` if it is not UTF-8, so that no record or forge can hold it.
    pub fn as_str(&self) -> Option<&str> {
        self.0.to_str().ok()
    }

    pub fn full(&self) -> RefName {
        RefName::new([BRANCHES.as_bytes(), &self.0].concat())
    }

    /// Whether git would take this as a branch's name, and never as an option.
    pub fn is_valid(&self) -> bool {
        !self.0.starts_with(b"-") && self.0 != "HEAD" && self.0 != "@" && self.full().is_valid()
    }
}

impl From<String> for BranchName {
    fn from(name: String) -> Self {
        Self(name.into())
    }
}

impl From<BranchName> for String {
    fn from(name: BranchName) -> Self {
        name.to_string()
    }
}

impl fmt::Display for RefName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for BranchName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

pub fn path_of(name: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(name))
}

pub fn name_of(path: &Path) -> &BStr {
    path.as_os_str().as_bytes().as_bstr()
}

/// Text that git may have put in C's quotes.
pub fn unquoted(text: &[u8]) -> BString {
    gix::quote::ansi_c::undo(text.as_bstr()).map_or_else(|_| text.into(), |(plain, _)| plain.into_owned())
}
