//! Which paths the ignore rules match.

use std::path::PathBuf;

use gix::index::entry::Mode;
use gix::worktree::stack::state::ignore::Source;

use super::error::{Doing, Result};
use super::index::Index;
use super::names::{name_of, path_of};
use super::repository::Repo;
use crate::sys::fs::resolve_folders;

pub(super) struct Ignores(gix::worktree::Stack);

impl Ignores {
    pub fn matches(&mut self, repo: &Repo, name: &[u8], is_folder: bool) -> Result<bool> {
        let mode = if is_folder { Mode::DIR } else { Mode::FILE };
        Ok(self.0.at_path(path_of(name), Some(mode), &repo.gix.objects).doing("read the ignore rules")?.is_excluded())
    }
}

impl Repo {
    pub(super) fn ignores(&self, index: &Index) -> Result<Ignores> {
        let stack = self.gix.excludes(&index.0, None, Source::WorktreeThenIdMappingIfNotSkipped);
        Ok(Ignores(stack.doing("read the ignore rules")?.detach()))
    }

    /// Those that are ignored and not tracked. They need not exist, and one that ends in a slash is a folder.
    pub fn ignored_among(&self, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let (top, index) = (self.work_dir()?, self.index()?);
        let (mut ignores, mut found) = (self.ignores(&index)?, Vec::new());
        for path in paths {
            let full = resolve_folders(&top.join(path));
            let Ok(name) = full.strip_prefix(top).map(name_of) else { continue };
            let is_folder = name_of(path).ends_with(b"/") || full.symlink_metadata().is_ok_and(|it| it.is_dir());
            if !index.tracks(name) && ignores.matches(self, name, is_folder)? {
                found.push(path.clone());
            }
        }
        Ok(found)
    }
}
