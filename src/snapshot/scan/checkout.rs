//! What one checkout says about its files. Each thing is looked up once, and only when it is needed.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::{BStr, BString, ByteSlice};

use crate::repo::changes::{Index, Paths, Version};
use crate::repo::facts::Facts;
use crate::repo::{Repo, Result};

/// After this many questions about single folders, one about the whole checkout is cheaper.
const MOST_QUESTIONS: usize = 3;

pub struct Checkout {
    pub facts: Facts,
    index: OnceCell<Index>,
    /// For each path that git has been asked about, the changed paths at or below it.
    changed: RefCell<BTreeMap<PathBuf, BTreeSet<BString>>>,
}

/// How a file stands with git.
#[derive(Clone, Copy)]
pub enum Standing {
    Committed(Version),
    Edited,
    Untracked,
    Ignored,
    GitData,
    Unknown,
}

impl Checkout {
    pub fn new(repo: Repo) -> Self {
        Self { facts: Facts::new(repo), index: OnceCell::new(), changed: RefCell::default() }
    }

    pub fn repo(&self) -> &Repo {
        self.facts.repo()
    }

    pub fn top(&self) -> &Path {
        self.repo().location().top()
    }

    pub fn path_of(&self, name: &[u8]) -> PathBuf {
        self.top().join(OsStr::from_bytes(name))
    }

    fn name_of<'a>(&self, path: &'a Path) -> &'a BStr {
        path.strip_prefix(self.top()).unwrap_or(path).as_os_str().as_bytes().as_bstr()
    }

    pub fn index(&self) -> Result<&Index> {
        if let Some(index) = self.index.get() {
            return Ok(index);
        }
        self.repo().index_file().map(|index| self.index.get_or_init(|| index))
    }

    pub fn tracks(&self, path: &Path) -> Result<bool> {
        Ok(self.index()?.tracks(self.name_of(path)))
    }

    /// How the file at `path` stands. `root` holds it, and is what git is asked about if need be.
    pub fn standing(&self, path: &Path, root: &Path) -> Result<Standing> {
        let name = self.name_of(path);
        let Some(version) = self.index()?.version(name) else {
            return Ok(match self.tracks(path)? {
                true => Standing::Edited,
                false if self.facts.is_ignored(path, false) => Standing::Ignored,
                false => Standing::Untracked,
            });
        };
        let mut changed = self.changed.borrow_mut();
        if let Some((_, names)) = changed.iter().find(|(asked, _)| path.starts_with(asked)) {
            return Ok(if names.contains(name) { Standing::Edited } else { Standing::Committed(version) });
        }
        let (asked, changes) = match changed.len() >= MOST_QUESTIONS || self.top().starts_with(root) {
            true => (self.top(), self.repo().changes(Paths::All)?),
            false => (root, self.repo().changes(Paths::Exactly(&[self.name_of(root).to_owned()]))?),
        };
        let standing = if changes.contains_key(name) { Standing::Edited } else { Standing::Committed(version) };
        changed.insert(asked.to_owned(), changes.into_keys().collect());
        Ok(standing)
    }
}
