//! What the rules ask about a repository. Where it cannot be read, each answer is the one that protects more.

use std::cell::{OnceCell, RefCell};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::{BString, ByteSlice};
use gix::index::entry::Mode;
use gix::worktree::stack::state::ignore::Source;

use super::Repo;

pub struct Facts {
    repo: Repo,
    index: OnceCell<Option<gix::worktree::Index>>,
    excludes: OnceCell<Option<RefCell<gix::worktree::Stack>>>,
}

impl Facts {
    pub fn new(repo: Repo) -> Self {
        Self { repo, index: OnceCell::new(), excludes: OnceCell::new() }
    }

    pub fn repo(&self) -> &Repo {
        &self.repo
    }

    pub fn config(&self, key: &str) -> Vec<BString> {
        self.repo.gix.config_snapshot().plumbing().strings(key).unwrap_or_default()
    }

    pub fn is_tracked(&self, path: &Path) -> bool {
        let Some(relative) = self.relative(path) else { return false };
        let name = relative.as_os_str().as_bytes().as_bstr();
        self.index().is_none_or(|index| index.entry_by_path(name).is_some() || index.path_is_directory(name))
    }

    pub fn is_ignored(&self, path: &Path, is_folder: bool) -> bool {
        let excludes = self.excludes.get_or_init(|| {
            let stack = self.repo.gix.excludes(self.index()?, None, Source::WorktreeThenIdMappingIfNotSkipped);
            Some(RefCell::new(stack.ok()?.detach()))
        });
        let (Some(excludes), Some(relative)) = (excludes, self.relative(path)) else { return false };
        let mode = if is_folder { Mode::DIR } else { Mode::FILE };
        let mut excludes = excludes.borrow_mut();
        excludes.at_path(relative, Some(mode), &self.repo.gix.objects).is_ok_and(|found| found.is_excluded())
    }

    fn index(&self) -> Option<&gix::worktree::Index> {
        self.index.get_or_init(|| self.repo.gix.index_or_empty().ok()).as_ref()
    }

    fn relative<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        path.strip_prefix(self.repo.work_dir().ok()?).ok().filter(|relative| !relative.as_os_str().is_empty())
    }
}

/// Each value of a key in the system's and the user's config, which is all that git reads outside a repository.
pub fn global_config(key: &str) -> Vec<BString> {
    gix::config::File::from_globals().ok().and_then(|config| config.strings(key)).unwrap_or_default()
}
