//! What would be lost, counted and named for a reader.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use serde::{Deserialize, Serialize};

/// How many names of each kind are kept, and how many of those a sentence gives.
const NAMES_KEPT: usize = 20;
const NAMES_SAID: usize = 5;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Losses {
    /// All that git has no other copy of, whether it is saved or not.
    pub lost: Vec<Group>,
    /// What is not saved, each with the reason.
    pub uncovered: Names,
    /// The same, of what was to be saved only as a precaution.
    #[serde(default, skip_serializing_if = "Names::is_empty")]
    pub skipped: Names,
    /// An empty `lost` proves nothing: git may take a name otherwise than the scan did, or remove more of its own data.
    #[serde(skip)]
    pub(super) may_be_more: bool,
    /// The conflicted files that nobody has edited. They are saved, though git can make them again.
    #[serde(skip)]
    pub(super) untouched_conflicts: BTreeSet<PathBuf>,
}

/// Whether a verdict counts on something being saved.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    Required,
    Precaution,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Group {
    pub kind: LossKind,
    #[serde(flatten)]
    pub names: Names,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum LossKind {
    Repository,
    Edited,
    Untracked,
    Ignored,
    File,
    Commit,
    Stash,
    RemoteBranch,
}

impl LossKind {
    fn noun(self, count: usize) -> &'static str {
        let (one, many) = match self {
            Self::Repository => ("git folder", "git folders"),
            Self::Edited => ("edited file", "edited files"),
            Self::Untracked => ("untracked file", "untracked files"),
            Self::Ignored => ("ignored file", "ignored files"),
            Self::File => ("file", "files"),
            Self::Commit => ("commit on no other branch", "commits on no other branch"),
            Self::Stash => ("stash entry", "stash entries"),
            Self::RemoteBranch => ("remote branch as last fetched", "remote branches as last fetched"),
        };
        if count == 1 { one } else { many }
    }
}

/// A count, and the first few names. They are untrusted text.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Names {
    pub count: usize,
    pub names: Vec<String>,
}

impl Names {
    pub(super) fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// Takes in names that are relative to `folder`.
    pub(super) fn add_from(&mut self, folder: &Path, inner: Self) {
        self.count += inner.count - inner.names.len();
        inner.names.iter().for_each(|name| self.add(format_args!("{}/{name}", folder.display())));
    }

    fn add(&mut self, name: impl fmt::Display) {
        self.count += 1;
        if self.names.len() < NAMES_KEPT {
            self.names.push(name.to_string());
        }
    }
}

impl<T: fmt::Display> FromIterator<T> for Names {
    fn from_iter<I: IntoIterator<Item = T>>(all: I) -> Self {
        let mut names = Self::default();
        all.into_iter().for_each(|name| names.add(name));
        names
    }
}

impl fmt::Display for Names {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let said = &self.names[..self.names.len().min(NAMES_SAID)];
        f.write_str(&said.join(", "))?;
        match self.count.saturating_sub(said.len()) {
            0 => Ok(()),
            more => write!(f, " and {more} more"),
        }
    }
}

impl Losses {
    pub(super) fn add(&mut self, kind: LossKind, name: impl fmt::Display) {
        let at = self.lost.binary_search_by_key(&kind, |group| group.kind).unwrap_or_else(|at| {
            self.lost.insert(at, Group { kind, names: Names::default() });
            at
        });
        self.lost[at].names.add(name);
    }

    pub(super) fn leave_out(&mut self, need: Need, name: impl fmt::Display, why: impl fmt::Display) {
        let names = if need == Need::Required { &mut self.uncovered } else { &mut self.skipped };
        names.add(format_args!("{name} ({why})"));
    }

    /// Such as "3 edited files (a, b, c), 1 stash entry (On main: d)". `None` if git has a copy of everything.
    pub fn named(&self) -> Option<String> {
        self.list(|names| format!(" ({names})"))
    }

    /// As `named`, without the names.
    pub fn counted(&self) -> Option<String> {
        self.list(|_| String::new())
    }

    fn list(&self, detail: impl Fn(&Names) -> String) -> Option<String> {
        let said =
            |Group { kind, names }: &Group| format!("{} {}{}", names.count, kind.noun(names.count), detail(names));
        self.lost.iter().map(said).reduce(|all, group| all + ", " + &group)
    }
}

/// A path from `cwd`, if it is below that.
pub fn shown<'a>(path: &'a Path, cwd: &Path) -> std::path::Display<'a> {
    path.strip_prefix(cwd).ok().filter(|inner| !inner.as_os_str().is_empty()).unwrap_or(path).display()
}

pub fn size(bytes: u64) -> impl fmt::Display {
    ByteSize(bytes).display().iec()
}
