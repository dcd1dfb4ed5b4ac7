//! A worktree filled by reflinks, which share the source's disk blocks until one side writes.
//!
//! Build output comes along, and every file keeps its time, so the first build in the lane has nothing to redo.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::interface::{Capabilities, LINKED_WORKTREE, Provider};
use crate::lane::error::{Result, some_of};
use crate::lane::files::{copy_entry, copy_tree};
use crate::repo::{Filling, Repo, Untracked};
use crate::rules::{is_output_file, is_output_folder};

pub struct CopyOnWrite;

impl Provider for CopyOnWrite {
    fn capabilities(&self) -> Capabilities {
        Capabilities { copy_on_write: true, lfs_pointers: false, ..LINKED_WORKTREE }
    }

    fn obstacle(&self, source: &Repo, root: &Path) -> Option<String> {
        let Ok(top) = source.work_dir() else { return Some("a bare repository has no files to share".to_owned()) };
        let there = root.ancestors().find(|folder| folder.is_dir())?;
        let probe = || {
            let mut original = tempfile::NamedTempFile::new_in(&source.location().git_dir)?;
            original.write_all(b"probe")?;
            reflink_copy::reflink(original.path(), tempfile::tempdir_in(there)?.path().join("probe"))
        };
        let why = |error| {
            format!(
                "the file system cannot make reflinks from {} ({error}), as APFS, Btrfs and XFS can within one volume",
                top.display()
            )
        };
        probe().err().map(why)
    }

    fn fill(&self, source: &Repo, worktree: &Repo, filling: Filling<'_>) -> Result<Option<String>> {
        let (from, to) = (source.work_dir()?, worktree.work_dir()?);
        // git then rewrites whichever of these differ from the commit.
        for path in worktree.expect_files()? {
            if fs::symlink_metadata(from.join(&path)).is_ok_and(|found| found.is_file()) {
                copy_entry(from, to, &path)?;
            }
        }
        worktree.fill_the_rest(filling)?;

        let mut built = source.untracked(Untracked::Ignored)?;
        built.retain(|path| is_portable_build_output(from.join(path).components().as_path()));
        let built: Vec<PathBuf> = worktree.ignored_among(&built)?;
        built.iter().try_for_each(|path| copy_tree(from, to, path))?;
        Ok((!built.is_empty()).then(|| format!("Shared the build output: {}", some_of(&built))))
    }
}

/// A Python environment is not: its scripts name the checkout that it was made in.
fn is_portable_build_output(ignored: &Path) -> bool {
    let holds = |name: &str| ignored.join(name).exists();
    match ignored.is_dir() {
        true => is_output_folder(ignored, holds, || true) && !crate::session::lane_env::is_python_environment(ignored),
        false => is_output_file(ignored),
    }
}
