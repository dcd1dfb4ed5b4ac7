//! A checkout's working files: what is uncommitted, as a list or as trees, and how two trees differ.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde::Serialize;
use tempfile::TempDir;

use super::{Doing, Git, ObjectId, Repo, Result, fields, id_in, is_absent, joined, path_of, paths_in};
use crate::repo::changes::{Oid, Paths};

/// An untracked file above this size is not copied into the repository's objects.
const LARGEST_UNTRACKED: u64 = 64 << 20;

/// A checkout at one moment. Ignored files are no part of it.
#[derive(Debug, Clone)]
pub struct Files {
    pub head: ObjectId,
    pub staged: ObjectId,
    /// The tree of the working files, untracked ones included.
    pub working: ObjectId,
    /// Untracked files too large for `working`, and repositories inside this one.
    pub left_out: Vec<PathBuf>,
}

#[derive(Debug, Clone)]
pub struct Change {
    pub kind: ChangeKind,
    pub path: PathBuf,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Added,
    Modified,
    Deleted,
}

/// One file's changed lines. A binary file has none.
pub struct LineCount {
    pub path: PathBuf,
    pub added: u64,
    pub deleted: u64,
}

/// Which files that git does not track are wanted.
pub enum Untracked<'a> {
    /// Those that git does not ignore.
    Visible,
    /// Those that it ignores. A folder of nothing else stands for all in it.
    Ignored,
    /// Those that this file of ignore patterns matches, if git ignores them too.
    IgnoredAndListedIn(&'a Path),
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

    pub fn git(&self, repo: &Repo) -> Result<Git> {
        Ok(repo.git_to_the_end()?.env("GIT_INDEX_FILE", self.path()))
    }
}

impl Repo {
    /// The paths that are staged, edited or untracked, and submodules that hold any such.
    pub fn uncommitted(&self) -> Result<Vec<PathBuf>> {
        let status = ["status", "--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules=none"];
        let listed = self.git()?.args(status).run()?;
        let mut paths: Vec<_> = fields(&listed).filter_map(|entry| Some(path_of(entry.get(3..)?).to_owned())).collect();
        paths.sort();
        paths.dedup();
        Ok(paths)
    }

    pub fn untracked(&self, which: Untracked<'_>) -> Result<Vec<PathBuf>> {
        let git = self.git()?.args(["ls-files", "-z", "--others"]);
        Ok(paths_in(&match which {
            Untracked::Visible => git.arg("--exclude-standard").run()?,
            Untracked::Ignored => git.args(["--ignored", "--exclude-standard", "--directory"]).run()?,
            Untracked::IgnoredAndListedIn(patterns) => {
                return self.ignored_among(&paths_in(&git.args(["--ignored", "--exclude-from"]).arg(patterns).run()?));
            }
        }))
    }

    pub fn ignored_among(&self, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let git = self.git()?.args(["check-ignore", "-z", "--stdin"]).input(joined(paths));
        Ok(paths_in(&git.answer()?.unwrap_or_default()))
    }

    /// Stores the working files as trees, and touches neither them nor the index.
    pub fn files(&self) -> Result<Files> {
        let (top, head) = (self.work_dir()?, self.commit_of("HEAD".into())?);
        let draft = DraftIndex::of(self)?;
        // An index with conflicts has no tree.
        let staged = draft.git(self)?.arg("write-tree").run().map_or_else(|_| self.tree_of(head), |id| id_in(&id))?;
        let fits = |path: &PathBuf| {
            fs::symlink_metadata(top.join(path)).is_ok_and(|found| !found.is_dir() && found.len() <= LARGEST_UNTRACKED)
        };
        let (kept, left_out): (Vec<_>, Vec<_>) = self.untracked(Untracked::Visible)?.into_iter().partition(fits);
        let lenient = ["-c", "core.safecrlf=false"];
        draft.git(self)?.args(lenient).args(["add", "--update"]).run()?;
        let add = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
        draft.git(self)?.args(lenient).args(add).input(joined(kept)).run()?;
        let working = id_in(&draft.git(self)?.arg("write-tree").run()?)?;
        Ok(Files { head, staged, working, left_out })
    }

    /// Gives this clean checkout, which is at `files.head`, the same uncommitted work.
    pub fn take_on(&self, files: &Files) -> Result<()> {
        let read = || self.git_to_the_end().map(|git| git.args(["read-tree", "--no-recurse-submodules"]));
        read()?.args(["--reset", "-u", &files.working.to_string()]).run()?;
        read()?.args(["--reset", &files.staged.to_string()]).run().map(drop)
    }

    /// How two trees or commits differ. A rename is a deletion and an addition.
    pub fn tree_changes(&self, from: ObjectId, to: ObjectId) -> Result<Vec<Change>> {
        let differences = self.differences(Some(Oid(from)), Some(Oid(to)), Paths::All)?;
        let changes = differences.into_iter().map(|(path, difference)| {
            let kind = match (difference.old, difference.new) {
                (None, _) => ChangeKind::Added,
                (_, None) => ChangeKind::Deleted,
                _ => ChangeKind::Modified,
            };
            Change { kind, path: path_of(&path).to_owned() }
        });
        Ok(changes.collect())
    }

    pub fn line_counts(&self, from: ObjectId, to: ObjectId) -> Result<Vec<LineCount>> {
        let listed = self.diff_tree(from, to)?.args(["-z", "--no-renames", "--numstat"]).run()?;
        let count = |entry: &[u8]| {
            let mut parts = entry.splitn_str(3, "\t");
            let mut number = || Some(parts.next()?.to_str().ok()?.parse().unwrap_or(0));
            Some(LineCount { added: number()?, deleted: number()?, path: path_of(parts.next()?).to_owned() })
        };
        Ok(fields(&listed).filter_map(count).collect())
    }

    /// A patch that `git apply` takes.
    pub fn patch(&self, from: ObjectId, to: ObjectId) -> Result<Vec<u8>> {
        self.diff_tree(from, to)?.args(["--patch", "--binary", "--find-renames"]).run()
    }

    fn diff_tree(&self, from: ObjectId, to: ObjectId) -> Result<Git> {
        Ok(self.git()?.args(["diff-tree", "-r", "--ignore-submodules=none", &from.to_string(), &to.to_string()]))
    }
}
