//! Writing the index, which git does: single entries of the real one, or a copy of it.

use std::collections::BTreeSet;
use std::fs;
use std::fs::File;
use std::path::PathBuf;

use bstr::BString;
use tempfile::TempDir;

use super::error::{Doing, Error, Result};
use super::id::Version;
use super::index::{IndexFlag, Staged};
use super::location::Location;
use super::names::path_of;
use super::repository::Repo;
use super::subprocess::{Git, nul_joined, nul_split};
use crate::sys::fs::{Access, failed, folder_of, is_absent, resolve_folders};

impl Repo {
    /// Those of `paths` that a sparse checkout leaves out. None, if git is too old to say.
    pub fn outside_sparse_checkout(&self, paths: &[&BString]) -> Result<BTreeSet<BString>> {
        if !self.config_flag("core.sparseCheckout") {
            return Ok(BTreeSet::new());
        }
        let git = self.git()?.args(["sparse-checkout", "check-rules", "-z"]);
        let Ok(inside) = git.input(nul_joined(paths.iter().copied())).run() else { return Ok(BTreeSet::new()) };
        let inside: BTreeSet<_> = nul_split(&inside).collect();
        Ok(paths.iter().filter(|path| !inside.contains(path.as_slice())).map(|path| (*path).clone()).collect())
    }

    /// Sets these entries, and leaves the rest of the index and all files alone.
    pub fn stage(&self, entries: &[(BString, Staged, Option<IndexFlag>)]) -> Result<()> {
        let null = self.gix.object_hash().null();
        let removals = entries.iter().map(|(path, ..)| (format!("0 {null} 0"), path));
        let additions = entries.iter().flat_map(|(path, staged, _)| {
            staged.stages().map(move |(stage, Version { mode, id })| (format!("{mode:o} {id} {stage}"), path))
        });
        let lines = removals.chain(additions).map(|(about, path)| [about.as_bytes(), b"\t", path].concat());
        self.with_paths(&["update-index", "-z", "--index-info"], nul_joined(lines))?;

        for (wanted, flag) in
            [(IndexFlag::AssumeUnchanged, "--assume-unchanged"), (IndexFlag::SkipWorktree, "--skip-worktree")]
        {
            let marked = entries.iter().filter(|(.., mark)| *mark == Some(wanted)).map(|(path, ..)| path);
            self.with_paths(&["update-index", flag, "-z", "--stdin"], nul_joined(marked))?;
        }
        let top = self.work_dir()?;
        let intended = entries.iter().filter(|(_, staged, _)| *staged == Staged::Intended).map(|(path, ..)| path);
        let is_file =
            |path: PathBuf| resolve_folders(&path) == path && path.symlink_metadata().is_ok_and(|it| !it.is_dir());
        let (there, gone): (Vec<_>, Vec<_>) = intended.partition(|path| is_file(top.join(path_of(path))));
        let add = ["add", "--intent-to-add", "--force", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul"];
        self.with_paths(&add, nul_joined(there))?;
        if gone.is_empty() {
            return Ok(());
        }
        // git makes such an entry only from a file, so it is shown empty ones elsewhere.
        let stand_ins = tempfile::tempdir().doing("make a temp folder")?;
        for file in gone.iter().map(|path| stand_ins.path().join(path_of(path))) {
            Access::Private.in_folder(folder_of(&file), || fs::write(&file, "")).map_err(failed("write", &file))?;
        }
        let elsewhere = Location::of(self.location.git_dir.clone(), Some(stand_ins.path()));
        let elsewhere = elsewhere.ok_or_else(|| Error::NoRepository(top.to_owned()))?;
        Self::open(elsewhere, &self.env)?.with_paths(&add, nul_joined(gone))
    }

    /// Writes these files from the index, over whatever is there.
    pub fn check_out_files(&self, paths: &[BString]) -> Result<()> {
        self.with_paths(&["checkout-index", "--force", "-z", "--stdin"], nul_joined(paths))
    }

    /// Notes which files match their entries, without which plumbing would call them all edited.
    pub fn refresh_index(&self) -> Result<()> {
        self.git()?.args(["update-index", "-q", "--unmerged", "--refresh"]).answer().map(drop)
    }

    fn with_paths(&self, command: &[&str], input: Vec<u8>) -> Result<()> {
        if input.is_empty() {
            return Ok(());
        }
        self.git()?.env("GIT_LITERAL_PATHSPECS", "1").args(command).input(input).run().map(drop)
    }
}

/// A copy of the index, for git to work on while the real one stays as it is.
pub(super) struct DraftIndex(TempDir);

impl DraftIndex {
    pub fn of(repo: &Repo) -> Result<Self> {
        let git_dir = &repo.location.git_dir;
        let folder = tempfile::tempdir_in(git_dir).or_else(|_| tempfile::tempdir());
        let draft = Self(folder.doing("make a temporary folder")?);
        let copy = || {
            let mut real = File::open(git_dir.join("index"))?;
            let mut copy = File::create(draft.path())?;
            std::io::copy(&mut real, &mut copy)?;
            // git compares this time with each file's, to find edits made in the index's own second.
            copy.set_modified(real.metadata()?.modified()?)
        };
        copy().or_else(|error| if is_absent(&error) { Ok(()) } else { Err(error) }).doing("copy the index")?;
        Ok(draft)
    }

    pub fn path(&self) -> PathBuf {
        self.0.path().join("index")
    }

    /// Its status says only whether some file is edited.
    pub fn refresh(&self, repo: &Repo) -> Result<()> {
        self.git(repo)?.args(["update-index", "-q", "--ignore-submodules", "--refresh"]).output().map(drop)
    }

    pub fn git(&self, repo: &Repo) -> Result<Git> {
        Ok(repo.git()?.apart().env("GIT_INDEX_FILE", self.path()))
    }
}
