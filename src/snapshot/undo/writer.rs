//! Putting one path into a saved state. A file appears whole, by a rename, so no link is ever written through.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::present::Present;
use super::step::Problems;
use crate::repo::{Location, Repo};
use crate::snapshot::model::PathState;
use crate::snapshot::scan::{look, mode_of};
use crate::snapshot::storage::SnapshotStore;
use crate::snapshot::{Error, Result};
use crate::sys::Environment;
use crate::sys::fs::{Access, Draft, failed, remove_tree, replace_link};

const OWNER_ALL: u32 = 0o700;

/// Where saved bytes come from: the snapshot store, or a repository.
pub(super) struct Sources<'a> {
    storage: &'a SnapshotStore,
    env: &'a Environment,
    repos: RefCell<BTreeMap<PathBuf, Rc<Repo>>>,
}

impl<'a> Sources<'a> {
    pub fn new(storage: &'a SnapshotStore, env: &'a Environment) -> Self {
        Self { storage, env, repos: RefCell::default() }
    }

    pub fn repo(&self, git_dir: &Path) -> Result<Rc<Repo>> {
        let mut repos = self.repos.borrow_mut();
        if !repos.contains_key(git_dir) {
            let location = Location::of(git_dir.to_owned(), None).ok_or(Error::NoRepository)?;
            repos.insert(git_dir.to_owned(), Rc::new(Repo::open(location, self.env)?));
        }
        Ok(repos[git_dir].clone())
    }

    /// Writes out the bytes that `path` had.
    pub fn copy(&self, path: &Path, state: &PathState, mut out: impl Write) -> Result<()> {
        let mut sink = |bytes: &[u8]| Ok(out.write_all(bytes).map_err(failed("write", path))?);
        match state {
            PathState::Absent | PathState::Folder { .. } => Ok(()),
            PathState::Link { target } => sink(target.as_bytes()),
            PathState::File { content, .. } => self.storage.contents.copy(content, sink),
            PathState::Blob { size, id, repository, .. } => {
                let holder = self.repo(repository).ok().and_then(|repo| Some((repo.object_size(*id)?, repo)));
                match holder.ok_or_else(|| Error::GoneFromGit { path: path.to_owned(), id: *id })? {
                    (stored, repo) if stored == *size => sink(&repo.blob_bytes(*id)?),
                    _ => sink(&Repo::discover(path, self.env)?.blob_as_file(*id, path)?),
                }
            }
        }
    }
}

pub(super) struct Writer<'a> {
    sources: &'a Sources<'a>,
    /// The modes that folders get at the end. Until then they are open to their owner.
    modes: BTreeMap<PathBuf, u32>,
}

impl<'a> Writer<'a> {
    pub fn new(sources: &'a Sources<'a>) -> Self {
        Self { sources, modes: BTreeMap::new() }
    }

    pub fn write(&mut self, path: &Path, state: &PathState) -> Result<()> {
        let unwritten = || failed("write", path);
        let Some(folder) = path.parent() else { return Ok(()) };
        // It may have gone with a folder that a file has replaced.
        if *state == PathState::Absent && Present::default().at(path)?.is_none() {
            return Ok(());
        }
        self.open(folder)?;
        let found = look(path)?;
        let is_folder = found.as_ref().is_some_and(fs::Metadata::is_dir);
        let make_room = || if is_folder { remove_tree(path).map_err(|error| error.cause) } else { Ok(()) };
        let written = match state {
            PathState::Absent => {
                self.modes.remove(path);
                if is_folder { fs::remove_dir(path) } else { fs::remove_file(path) }.map_err(failed("remove", path))
            }
            PathState::Folder { mode } => {
                if !is_folder {
                    found.map_or(Ok(()), |_| fs::remove_file(path)).map_err(unwritten())?;
                    fs::DirBuilder::new().mode(mode | OWNER_ALL).create(path).map_err(unwritten())?;
                }
                self.modes.insert(path.to_owned(), *mode);
                set_mode(path, mode | OWNER_ALL).map_err(unwritten())
            }
            PathState::Link { target } => make_room().and_then(|()| replace_link(path, target)).map_err(unwritten()),
            PathState::File { mode, .. } | PathState::Blob { mode, .. } => {
                let mut draft = Draft::new(folder, Access::Mode(*mode)).map_err(unwritten())?;
                self.sources.copy(path, state, &mut draft)?;
                // Once more, since writing drops the set-id bits.
                make_room().and_then(|()| draft.replace(path)).and_then(|()| set_mode(path, *mode)).map_err(unwritten())
            }
        };
        Ok(written?)
    }

    /// Lets git write a file at `path`, even in a read-only folder.
    pub fn open_for(&mut self, path: &Path) -> Result<()> {
        let is_folder = |folder: &&Path| matches!(look(folder), Ok(Some(found)) if found.is_dir());
        path.ancestors().skip(1).find(is_folder).map_or(Ok(()), |folder| self.open(folder))
    }

    /// Makes sure that a folder is there, is no link, and can be written in.
    fn open(&mut self, folder: &Path) -> Result<()> {
        if self.modes.contains_key(folder) {
            return Ok(());
        }
        let Some(found) = look(folder)? else {
            folder.parent().map_or(Ok(()), |parent| self.open(parent))?;
            return Ok(fs::create_dir(folder).map_err(failed("make", folder))?);
        };
        if !found.is_dir() || folder.canonicalize().is_ok_and(|real| real != folder) {
            return Err(Error::InTheWay(folder.to_owned()));
        }
        // If the folder is someone else's, the write that follows says so.
        if mode_of(&found) & OWNER_ALL != OWNER_ALL && set_mode(folder, mode_of(&found) | OWNER_ALL).is_ok() {
            self.modes.insert(folder.to_owned(), mode_of(&found));
        }
        Ok(())
    }

    pub fn finish(self, problems: &mut Problems) {
        // git may have put a file or a link where a folder was.
        let is_folder = |folder: &Path| matches!(Present::default().at(folder), Ok(Some(found)) if found.is_dir());
        for (folder, mode) in self.modes.iter().rev().filter(|(folder, _)| is_folder(folder)) {
            problems.note(set_mode(folder, *mode).map_err(failed("set the mode of", folder)));
        }
    }
}

fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode))
}
