//! What is asked of a checkout file by file, with the index and the ignore rules read once.

use std::cell::{OnceCell, RefCell};
use std::path::Path;

use bstr::{BStr, BString};

use super::error::Result;
use super::ignore::Ignores;
use super::index::Index;
use super::names::name_of;
use super::repository::Repo;

/// Where the repository cannot be read, each plain answer is the one that protects more.
pub struct Facts {
    repo: Repo,
    index: OnceCell<Index>,
    ignores: OnceCell<Option<RefCell<Ignores>>>,
}

impl Facts {
    pub fn new(repo: Repo) -> Self {
        Self { repo, index: OnceCell::new(), ignores: OnceCell::new() }
    }

    pub fn repo(&self) -> &Repo {
        &self.repo
    }

    pub fn config(&self, key: &str) -> Vec<BString> {
        self.repo.gix.config_snapshot().plumbing().strings(key).unwrap_or_default()
    }

    pub fn index(&self) -> Result<&Index> {
        if let Some(index) = self.index.get() {
            return Ok(index);
        }
        self.repo.index().map(|index| self.index.get_or_init(|| index))
    }

    pub fn is_tracked(&self, path: &Path) -> bool {
        self.name(path).is_some_and(|name| self.index().ok().is_none_or(|index| index.tracks(name)))
    }

    pub fn is_ignored(&self, path: &Path, is_folder: bool) -> bool {
        let ignores = self.ignores.get_or_init(|| self.repo.ignores(self.index().ok()?).ok().map(RefCell::new));
        let (Some(ignores), Some(name)) = (ignores, self.name(path)) else { return false };
        ignores.borrow_mut().matches(&self.repo, name, is_folder).unwrap_or(false)
    }

    fn name<'a>(&self, path: &'a Path) -> Option<&'a BStr> {
        path.strip_prefix(self.repo.work_dir().ok()?).ok().map(name_of).filter(|name| !name.is_empty())
    }
}
