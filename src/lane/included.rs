//! The ignored files that `.worktreeinclude` has copied into each lane.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::error::{Result, some_of};
use super::files::copy_entry;
use crate::repo::{Repo, Untracked};
use crate::session::lane_env::is_python_environment;
use crate::setup::detect::INCLUDE_FILE;

/// Returns what is worth telling.
pub(super) fn copy(source: &Repo, worktree: &Repo) -> Result<Vec<String>> {
    let (from, to) = (source.work_dir()?, worktree.work_dir()?);
    let ((wanted, pythons), mut copied) = (wanted(source)?, Vec::new());
    for path in &wanted {
        if copy_entry(from, to, path)? {
            copied.push(path);
        }
    }
    let why = "a Python environment names the checkout that it was made in. Make one in `lanes.setup`.";
    let notes = [
        (!copied.is_empty()).then(|| format!("Copied what {INCLUDE_FILE} lists: {}", some_of(&copied))),
        (!pythons.is_empty()).then(|| format!("Left out {}: {why}", some_of(&pythons))),
    ];
    Ok(notes.into_iter().flatten().collect())
}

/// The files to copy, and the Python environments that are left out.
pub(super) fn wanted(source: &Repo) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
    let (top, mut listed) = (source.location().top(), listed(source)?);
    let folders: BTreeSet<_> = listed.iter().flat_map(|path| path.ancestors().skip(1)).collect();
    let pythons = folders.into_iter().filter(|it| *it != Path::new("") && is_python_environment(&top.join(it)));
    let pythons: Vec<_> = pythons.map(Path::to_owned).collect();
    listed.retain(|path| !pythons.iter().any(|python| path.starts_with(python)));
    Ok((listed, pythons))
}

/// The copies in the checkout at `top` that still have the size and time of the source's files.
pub(super) fn unchanged(source: &Repo, top: &Path) -> Result<BTreeSet<PathBuf>> {
    let stamp = |file: &Path| fs::symlink_metadata(file).and_then(|found| Ok((found.len(), found.modified()?))).ok();
    let is_same = |path: &PathBuf| {
        stamp(&top.join(path)).is_some_and(|it| Some(it) == stamp(&source.location().top().join(path)))
    };
    Ok(listed(source)?.into_iter().filter(is_same).map(|path| top.join(path)).collect())
}

fn listed(source: &Repo) -> Result<Vec<PathBuf>> {
    let patterns = source.location().work_dir.as_ref().map(|top| top.join(INCLUDE_FILE)).filter(|it| it.is_file());
    let mut paths =
        patterns.map(|it| source.untracked(Untracked::IgnoredAndListedIn(&it))).transpose()?.unwrap_or_default();
    // A folder here is a repository of its own, or another lane.
    paths.retain(|path| !path.as_os_str().as_encoded_bytes().ends_with(b"/"));
    Ok(paths)
}
