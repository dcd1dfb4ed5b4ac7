//! Which paths differ: between HEAD, the index and the files, or between two commits.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use bstr::{BString, ByteSlice};

use super::{Oid, Staged, Version, fields, records};
use crate::repo::git::Git;
use crate::repo::{Doing, ObjectId, Repo, Result};

/// The part of a checkout that a question is about.
#[derive(Debug, Clone, Copy)]
pub enum Paths<'a> {
    All,
    /// These files and folders, named from the top.
    Exactly(&'a [BString]),
    /// Pathspecs as they were typed in `dir`.
    Typed {
        dir: &'a Path,
        pathspecs: &'a [BString],
    },
}

/// A tracked path at which HEAD, the index and the file do not all agree.
#[derive(Debug, Clone)]
pub struct Change {
    pub head: Option<Version>,
    pub staged: Staged,
    /// The file differs from the index, or is gone.
    pub is_edited: bool,
}

/// What two trees have at a path.
#[derive(Debug, Clone, Copy)]
pub struct Difference {
    pub old: Option<Version>,
    pub new: Option<Version>,
}

impl Repo {
    /// The changes to tracked files, by path from the top. It includes edits that an index flag hides from git.
    pub fn changes(&self, paths: Paths<'_>) -> Result<BTreeMap<BString, Change>> {
        let status = ["status", "--porcelain=v2", "-z", "--no-renames", "-uno", "--ignore-submodules=untracked"];
        let status = self.git_about(paths, status)?;
        let (output, index) = std::thread::scope(|scope| {
            let output = scope.spawn(|| status.run());
            let index = self.index_file();
            (output.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), index)
        });
        let (output, index) = (output?, index?);
        let mut changes =
            records(&output).filter_map(|record| parse(record).transpose()).collect::<Result<BTreeMap<_, _>>>()?;
        for (_, change) in changes.iter_mut().filter(|(path, _)| index.is_intended(path.as_bstr())) {
            (change.head, change.staged) = (None, Staged::Intended);
        }

        let mut hidden = self.hidden_edits(&index)?;
        if !hidden.is_empty() && !matches!(paths, Paths::All) {
            let listed = self.git_about(paths, ["ls-files", "-z", "--full-name"])?.run()?;
            let listed: BTreeSet<_> = records(&listed).collect();
            hidden.retain(|(path, _)| listed.contains(path.as_slice()));
        }
        for (path, version) in hidden {
            let unstaged = Change { head: Some(version), staged: Staged::Entry(version), is_edited: true };
            changes.entry(path).or_insert(unstaged).is_edited = true;
        }
        Ok(changes)
    }

    /// The paths at which two commits or trees differ. `None` has no files.
    pub fn differences(
        &self,
        old: Option<Oid>,
        new: Option<Oid>,
        paths: Paths<'_>,
    ) -> Result<BTreeMap<BString, Difference>> {
        let mut differences = BTreeMap::new();
        if old == new {
            return Ok(differences);
        }
        let empty = Oid(ObjectId::empty_tree(self.gix.object_hash()));
        let [old, new] = [old, new].map(|tree| tree.unwrap_or(empty).to_string());
        let output = self.git_about(paths, ["diff-tree", "-r", "-z", "--no-renames", &old, &new])?.run()?;
        let mut records = records(&output);
        while let (Some(record), Some(path)) = (records.next(), records.next()) {
            let [old_mode, new_mode, old_id, new_id, _] = fields(&record[1..])?;
            let (old, new) = (Version::parse(old_mode, old_id)?, Version::parse(new_mode, new_id)?);
            differences.insert(path.into(), Difference { old, new });
        }
        Ok(differences)
    }

    /// The files and folders that `git clean` with these options would remove, when run in the canonical `dir`.
    pub fn cleaned(&self, dir: &Path, options: &[BString], pathspecs: &[BString]) -> Result<Vec<PathBuf>> {
        // No plumbing has quite the rules of `clean`, so its dry run is read. git's language is pinned.
        let command = ["clean", "--dry-run"].map(OsStr::new).into_iter();
        let command = command.chain(options.iter().map(|option| OsStr::from_bytes(option)));
        let output = self.git_about(Paths::Typed { dir, pathspecs }, command)?.run()?;
        let resolve = |quoted: &[u8]| {
            let (name, _) = gix::quote::ansi_c::undo(quoted.as_bstr())
                .map_err(|error| error.to_string())
                .doing("read a name from `git clean`")?;
            let mut path = dir.to_owned();
            for part in Path::new(OsStr::from_bytes(&name)).components() {
                match part {
                    Component::ParentDir => drop(path.pop()),
                    Component::CurDir => {}
                    part => path.push(part),
                }
            }
            Ok(path)
        };
        output.lines().filter_map(|line| line.strip_prefix(b"Would remove ")).map(resolve).collect()
    }

    fn git_about(&self, paths: Paths<'_>, command: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Git> {
        let (git, pathspecs) = match paths {
            Paths::All => (self.git()?, &[][..]),
            Paths::Exactly(names) => (self.git()?.env("GIT_LITERAL_PATHSPECS", "1"), names),
            Paths::Typed { dir, pathspecs } => (Git::in_dir(dir, &self.env)?, pathspecs),
        };
        // Merely asking must not start a monitor that the repository's config names.
        let git = git.args(["-c", "core.fsmonitor=false"]).args(command).arg("--");
        Ok(git.args(pathspecs.iter().map(|pathspec| OsStr::from_bytes(pathspec))))
    }
}

fn parse(record: &[u8]) -> Result<Option<(BString, Change)>> {
    Ok(match record.first() {
        Some(b'1') => {
            let [_, states, _, head_mode, index_mode, _, head_id, index_id, path] = fields(record)?;
            let staged = Version::parse(index_mode, index_id)?.into();
            let head = Version::parse(head_mode, head_id)?;
            Some((path.into(), Change { head, staged, is_edited: !states.ends_with(b".") }))
        }
        Some(b'u') => {
            let [_, _, _, mode1, mode2, mode3, _, id1, id2, id3, path] = fields(record)?;
            let stages = [Version::parse(mode1, id1)?, Version::parse(mode2, id2)?, Version::parse(mode3, id3)?];
            Some((path.into(), Change { head: stages[1], staged: Staged::Conflict(stages), is_edited: true }))
        }
        _ => None,
    })
}
