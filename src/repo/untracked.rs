//! What is in a checkout and not in its index.

use std::fs::{self, FileType};
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};
use gix::glob::pattern::Case;
use gix::utils::str::precompose_os_string;

use super::error::{Doing, Result};
use super::index::Index;
use super::names::{name_of, path_of};
use super::pathspec::Paths;
use super::preload::in_shares;
use super::repository::Repo;
use crate::sys::fs::{failed, is_absent, is_masked};

const FOLDERS_AT_ONCE: usize = 1024;
/// With fewer, starting a thread costs more than it saves.
const FOLDERS_PER_THREAD: usize = 16;

/// Which ignored files are wanted.
pub enum Untracked<'a> {
    /// All of them. An ignored folder stands for all in it.
    Ignored,
    /// Those that this file of ignore patterns matches.
    IgnoredAndListedIn(&'a Path),
}

pub struct UntrackedPath {
    /// From the top.
    pub name: BString,
    pub kind: UntrackedKind,
    pub is_ignored: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UntrackedKind {
    /// Or a link.
    File,
    /// One that holds nothing tracked.
    Folder,
    Repository,
}

impl UntrackedPath {
    /// As git lists it, with a slash after a folder.
    fn listed(&self) -> PathBuf {
        let end: &[u8] = if self.kind == UntrackedKind::File { b"" } else { b"/" };
        path_of(&[&self.name[..], end].concat()).to_owned()
    }
}

impl Repo {
    /// Visits a folder before what it holds, and enters it if `visit` says so. A repository is never entered.
    pub fn visit_untracked(
        &self,
        index: &Index,
        paths: Paths<'_>,
        mut visit: impl FnMut(UntrackedPath) -> bool,
    ) -> Result<()> {
        let (top, mut scope, mut ignores) = (self.work_dir()?, self.scope(paths)?, self.ignores(index)?);
        let disk = self.gix.filesystem_options().doing("read the file system's settings")?;
        let folded = disk.ignore_case.then(|| index.0.prepare_icase_backing());
        let list = |prefix: &BString| -> Result<Vec<(BString, FileType)>> {
            let folder = top.join(path_of(prefix));
            let entries = match fs::read_dir(&folder) {
                // git cannot see into it either.
                Err(error) if is_absent(&error) || error.kind() == ErrorKind::PermissionDenied => return Ok(Vec::new()),
                entries => entries.map_err(failed("list", &folder))?,
            };
            let below = index.0.prefixed_entries(prefix.as_bstr()).unwrap_or_default();
            let (mut name, mut found) = (prefix.clone(), Vec::new());
            for entry in entries {
                let (own, on_disk) =
                    entry.and_then(|it| Ok((it.file_name(), it.file_type()?))).map_err(failed("list", &folder))?;
                let own = if disk.precompose_unicode { precompose_os_string(own.into()) } else { own.into() };
                name.truncate(prefix.len());
                name.extend_from_slice(own.as_bytes());
                let tracked = match &folded {
                    Some(lookup) => index.0.entry_by_path_icase(name.as_bstr(), true, lookup),
                    None => {
                        let at = below.partition_point(|it| it.path(&index.0) < name.as_bstr());
                        below.get(at).filter(|it| it.path(&index.0) == name)
                    }
                };
                let is_new = tracked.is_none_or(|it| on_disk.is_dir() && !it.mode.is_submodule());
                if is_new && own.as_bytes() != b".git" && !(on_disk.is_file() && is_masked(&folder.join(&*own))) {
                    found.push((name.clone(), on_disk));
                }
            }
            Ok(found)
        };
        let mut folders = vec![BString::default()];
        while !folders.is_empty() {
            // Listing is most of the work, so many folders are listed at once.
            let batch = folders.split_off(folders.len().saturating_sub(FOLDERS_AT_ONCE));
            let listed =
                in_shares(&batch, FOLDERS_PER_THREAD, |share| share.iter().map(list).collect::<Result<Vec<_>>>());
            for (name, on_disk) in listed.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().flatten() {
                let (is_folder, path) = (on_disk.is_dir(), name.as_bstr());
                let holds_tracked = || match &folded {
                    Some(lookup) => index.0.path_is_directory_icase(path, true, lookup),
                    None => index.0.path_is_directory(path),
                };
                let kind = match is_folder {
                    true if !scope.may_enter(&name) => continue,
                    true if holds_tracked() => None,
                    true if gix::discover::is_git(&top.join(path_of(path)).join(".git")).is_ok() => {
                        Some(UntrackedKind::Repository)
                    }
                    true => Some(UntrackedKind::Folder),
                    false if on_disk.is_file() || on_disk.is_symlink() => Some(UntrackedKind::File),
                    false => continue,
                };
                let enters = match kind.filter(|_| scope.holds(&name, is_folder)) {
                    Some(kind) => visit(UntrackedPath {
                        is_ignored: ignores.matches(self, &name, is_folder)?,
                        name: name.clone(),
                        kind,
                    }),
                    None => true,
                };
                if enters && matches!(kind, None | Some(UntrackedKind::Folder)) {
                    folders.push([&name[..], b"/"].concat().into());
                }
            }
        }
        Ok(())
    }

    /// The files and repositories that are not ignored, sorted.
    pub(super) fn visible_untracked(&self, index: &Index) -> Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        self.visit_untracked(index, Paths::All, |found| {
            paths.extend((!found.is_ignored && found.kind != UntrackedKind::Folder).then(|| found.listed()));
            !found.is_ignored
        })?;
        paths.sort();
        Ok(paths)
    }

    /// Sorted, and with a slash after each folder.
    pub fn untracked(&self, which: Untracked<'_>) -> Result<Vec<PathBuf>> {
        let patterns = match which {
            Untracked::Ignored => None,
            Untracked::IgnoredAndListedIn(file) => Some(patterns_in(file)?),
        };
        let mut paths = Vec::new();
        self.visit_untracked(&self.index()?, Paths::All, |found| {
            let is_wanted = found.is_ignored
                && patterns
                    .as_ref()
                    .is_none_or(|patterns| found.kind != UntrackedKind::Folder && lists(patterns, &found));
            paths.extend(is_wanted.then(|| found.listed()));
            !is_wanted
        })?;
        paths.sort();
        Ok(paths)
    }
}

fn patterns_in(file: &Path) -> Result<gix::ignore::Search> {
    let mut patterns = gix::ignore::Search::default();
    let added = fs::read(file).and_then(|text| patterns.add_patterns_buffer(&text, file, None, Default::default()));
    added.map_err(failed("read", file))?;
    Ok(patterns)
}

/// Whether the patterns match the path, or a folder above it.
fn lists(patterns: &gix::ignore::Search, found: &UntrackedPath) -> bool {
    let parts = path_of(&found.name).ancestors().map(name_of).filter(|part| !part.is_empty());
    parts.enumerate().any(|(above, part)| {
        let is_folder = above > 0 || found.kind != UntrackedKind::File;
        let matched = patterns.pattern_matching_relative_path(part, Some(is_folder), Case::Sensitive);
        matched.is_some_and(|matched| !matched.pattern.is_negative())
    })
}
