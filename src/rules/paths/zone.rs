//! Whose a place is, and whether what is there is worth keeping.

use std::path::{Path, PathBuf};

use super::names;
use super::resolve::known_part;
use crate::clients;
use crate::rules::FileKind;
use crate::rules::reader::Reader;
use crate::rules::text::{bytes_of, is_within, listed};

/// How many entries of a temp folder are searched for repositories.
const MAX_SEARCH: usize = 2000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Zone {
    Workspace,
    Temp,
    Outside,
}

impl Reader<'_> {
    /// The nearest landmark above a path decides, so a home folder under `/tmp` is not temp.
    pub fn zone(&self, path: &Path) -> Zone {
        let landmarks = self.world.landmarks();
        if landmarks.moved.is_scratch(path) && !landmarks.moved.is_scratch(&landmarks.workspace) {
            return Zone::Temp;
        }
        let is_workspace = |folder: &Path| folder == landmarks.workspace;
        for folder in path.ancestors() {
            if landmarks.temp.iter().any(|temp| temp == folder) && landmarks.home.as_deref() != Some(folder) {
                let is_checkout = || self.world.checkout(folder).is_some_and(|found| found.top == folder);
                if is_workspace(folder) && is_checkout() {
                    return Zone::Workspace;
                }
                return if self.is_in_old_repository(known_part(path), folder) { Zone::Outside } else { Zone::Temp };
            }
            if landmarks.home.as_deref() == Some(folder) && path.strip_prefix(folder).is_ok_and(is_home_cache) {
                return Zone::Temp;
            }
            // Starting in the home folder or the system's does not make its settings a project's files.
            if landmarks.home.as_deref() == Some(folder) {
                let is_setting = path.strip_prefix(folder).is_ok_and(|inner| bytes_of(inner).starts_with(b"."));
                return if is_workspace(folder) && !is_setting { Zone::Workspace } else { Zone::Outside };
            }
            if is_workspace(folder) && !names::is_foundation(folder) && !names::is_in_system_tree(folder) {
                return Zone::Workspace;
            }
        }
        Zone::Outside
    }

    fn is_in_old_repository(&self, path: &Path, temp: &Path) -> bool {
        path.ancestors().take_while(|folder| *folder != temp).any(|folder| self.is_old_repository(folder))
    }

    /// The top of a checkout that was there before the session.
    pub(super) fn is_old_repository(&self, folder: &Path) -> bool {
        let is_old = |name: &str| self.world.entry(&folder.join(name)).is_some_and(|entry| !entry.is_new);
        let is_bare = || is_old("objects") && is_old("refs") && self.world.entry(&folder.join("HEAD")).is_some();
        is_old(".git") || (!folder.ends_with(".git") && is_bare())
    }

    /// A folder in temp may still hold what is not temp.
    pub(super) fn shelters_work(&self, folder: &Path) -> bool {
        let landmarks = self.world.landmarks();
        if [&landmarks.workspace]
            .into_iter()
            .chain(&landmarks.home)
            .any(|known| known.starts_with(folder) && known != folder)
        {
            return true;
        }
        landmarks.temp.iter().any(|temp| folder.starts_with(temp)) && self.holds_old_repository(folder)
    }

    /// A temp folder as a whole, where other programs keep their files too.
    pub(super) fn is_shared_temp(&self, folder: &Path) -> bool {
        let landmarks = self.world.landmarks();
        landmarks.temp.iter().any(|temp| temp == folder)
            && !folder.parent().is_some_and(|above| self.zone(above) == Zone::Workspace)
            && self.world.entry(folder).is_some_and(|entry| !entry.is_new)
    }

    /// Even a new folder may, once one has been moved there.
    pub(super) fn holds_old_repository(&self, folder: &Path) -> bool {
        let (mut level, mut left) = (vec![folder.to_owned()], MAX_SEARCH);
        for _ in 0..3 {
            let mut deeper: Vec<PathBuf> = Vec::new();
            for folder in &level {
                let entries = self.world.list(folder, left);
                left -= entries.len();
                deeper.extend(
                    entries
                        .into_iter()
                        .filter(|(_, kind)| *kind == FileKind::Folder)
                        .map(|(name, _)| folder.join(name)),
                );
            }
            if deeper.iter().any(|folder| self.is_old_repository(folder)) {
                return true;
            }
            level = deeper;
        }
        false
    }

    /// Whether a path in the workspace is build output, or inside some. git is asked only if a name suggests it.
    pub fn is_build_output(&self, path: &Path) -> bool {
        let workspace = &self.world.landmarks().workspace;
        let mut folders = path.ancestors().take_while(|folder| folder.starts_with(workspace) && folder != workspace);
        folders.any(|folder| self.is_build_folder(folder)) && !self.world.is_tracked(path)
    }

    /// Whether what is at a path is neither temp nor build output.
    pub fn is_lasting(&self, path: &Path) -> bool {
        self.zone(path) != Zone::Temp && !self.is_build_output(path)
    }

    /// Whether a file or link is there that somebody would miss.
    pub fn is_worth_saving(&self, path: &Path) -> bool {
        self.world.entry(path).is_some_and(|entry| matches!(entry.kind, FileKind::File | FileKind::Link))
            && !names::is_output_file(path)
            && self.is_lasting(path)
    }

    pub(super) fn is_build_folder(&self, folder: &Path) -> bool {
        let holds = |name: &str| self.world.entry(&folder.join(name)).is_some();
        // Some tools put a `.gitignore` of `*` in the folder, and leave the repository's alone.
        let is_ignored = || {
            self.world.is_ignored(folder, FileKind::Folder)
                || self.world.is_ignored(&folder.join("any"), FileKind::File)
        };
        self.world.entry(folder).is_none_or(|entry| entry.kind == FileKind::Folder)
            && names::is_output_folder(folder, holds, is_ignored)
    }

    /// Whether changing this path would alter or switch off lanekeeper.
    pub(super) fn is_guarded(&self, path: &Path, zone: Zone) -> bool {
        self.world.landmarks().own.iter().any(|own| path.starts_with(own))
            || self.world.landmarks().moved.is_hook_setting(path)
            || (names::is_guard_file(path) && zone != Zone::Temp && !self.guards_only_scratch(path))
    }
}

fn is_home_cache(inner: &Path) -> bool {
    let below = ["Library/Caches", ".cache"].iter().find_map(|folder| inner.strip_prefix(folder).ok());
    below.and_then(|below| below.iter().next()).is_some_and(|name| listed(names::CACHE_NAMES, bytes_of(name)))
        || is_within(names::HOME_CACHES, inner)
        || clients::paths::is_scratch(inner)
}
