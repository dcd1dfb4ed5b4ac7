//! What one checkout says about its files. Each thing is looked up once, and only when it is needed.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::{BStr, BString, ByteSlice};

use crate::repo::{Changes, Facts, Index, Paths, Repo, Result, Staged, UntrackedKind, Version};
use crate::rules;

/// After this many questions about single folders, one about the whole checkout is cheaper.
const MOST_QUESTIONS: usize = 3;

pub struct ScannedCheckout {
    pub facts: Facts,
    /// For each path that git has been asked about, the changed paths at or below it.
    changed: RefCell<BTreeMap<PathBuf, BTreeSet<BString>>>,
}

/// How a file stands with git.
#[derive(Clone, Copy)]
pub enum FileStanding {
    Committed(Version),
    Edited,
    Untracked,
    Ignored,
    GitData,
    Unknown,
}

pub struct UntrackedFile {
    pub path: PathBuf,
    pub is_ignored: bool,
}

impl ScannedCheckout {
    pub fn new(repo: Repo) -> Self {
        Self { facts: Facts::new(repo), changed: RefCell::default() }
    }

    pub fn repo(&self) -> &Repo {
        self.facts.repo()
    }

    pub fn top(&self) -> &Path {
        self.repo().location().top()
    }

    pub fn path_of(&self, name: &[u8]) -> PathBuf {
        self.top().join(OsStr::from_bytes(name))
    }

    pub(super) fn name_of<'a>(&self, path: &'a Path) -> &'a BStr {
        path.strip_prefix(self.top()).unwrap_or(path).as_os_str().as_bytes().as_bstr()
    }

    pub fn index(&self) -> Result<&Index> {
        self.facts.index()
    }

    pub fn changes(&self, paths: Paths<'_>) -> Result<Changes> {
        self.repo().changes(self.index()?, paths)
    }

    pub fn is_build_output(&self, folder: &Path) -> Result<bool> {
        // A rule may ignore what the folder holds, and not the folder. Another may then make an exception.
        let is_all_ignored = || {
            let mut entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
            self.facts.is_ignored(&folder.join("any"), false)
                && entries
                    .all(|entry| self.facts.is_ignored(&entry.path(), entry.file_type().is_ok_and(|it| it.is_dir())))
        };
        let is_ignored = || self.facts.is_ignored(folder, true) || is_all_ignored();
        Ok(rules::is_output_folder(folder, |name| folder.join(name).exists(), is_ignored) && !self.tracks(folder)?)
    }

    pub fn tracks(&self, path: &Path) -> Result<bool> {
        Ok(self.index()?.tracks(self.name_of(path)))
    }

    /// Those that are not build output. After `most` ignored paths it enters no more ignored folders, and so for others.
    pub fn untracked_files(&self, paths: Paths<'_>, most: usize) -> Result<Vec<UntrackedFile>> {
        let (mut files, mut met) = (Vec::new(), [0, 0]);
        self.repo().visit_untracked(self.index()?, paths, |found| {
            let (path, is_ignored) = (self.path_of(&found.name), found.is_ignored);
            let met = &mut met[usize::from(is_ignored)];
            *met += 1;
            if found.kind != UntrackedKind::File {
                return *met < most && !self.is_build_output(&path).unwrap_or(false);
            }
            files.extend((!is_ignored || !rules::is_output_file(&path)).then_some(UntrackedFile { path, is_ignored }));
            false
        })?;
        Ok(files)
    }

    /// How the file at `path` stands. `root` holds it, and is what git is asked about if need be.
    pub fn standing(&self, path: &Path, root: &Path) -> Result<FileStanding> {
        let name = self.name_of(path);
        let Staged::Entry(version) = self.index()?.staged(name) else {
            return Ok(match self.tracks(path)? {
                true => FileStanding::Edited,
                false if self.facts.is_ignored(path, false) => FileStanding::Ignored,
                false => FileStanding::Untracked,
            });
        };
        let mut changed = self.changed.borrow_mut();
        if let Some((_, names)) = changed.iter().find(|(asked, _)| path.starts_with(asked)) {
            return Ok(if names.contains(name) { FileStanding::Edited } else { FileStanding::Committed(version) });
        }
        let (asked, changes) = match changed.len() >= MOST_QUESTIONS || self.top().starts_with(root) {
            true => (self.top(), self.changes(Paths::All)?),
            false => (root, self.changes(Paths::Exactly(&[self.name_of(root).to_owned()]))?),
        };
        let standing = if changes.contains_key(name) { FileStanding::Edited } else { FileStanding::Committed(version) };
        changed.insert(asked.to_owned(), changes.into_keys().collect());
        Ok(standing)
    }
}
