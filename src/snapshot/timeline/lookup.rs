//! What a state has at any path, with HEAD filling in what it does not list.

use std::cell::RefCell;
use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use bstr::BString;

use super::state::{Held, State};
use crate::repo::{History, ObjectId, Paths, Repo, Version, name_of, path_of};
use crate::snapshot::contents::Content;
use crate::snapshot::model::PathState;
use crate::snapshot::{Error, Result};

pub struct Lookup<'a> {
    repo: &'a Repo,
    history: History<'a>,
    /// The entries of each tree that has been read, and by its own id those of a commit's.
    trees: RefCell<HashMap<ObjectId, HashMap<BString, Version>>>,
}

impl<'a> Lookup<'a> {
    pub fn new(repo: &'a Repo) -> Self {
        Self { repo, history: repo.objects().reader(), trees: RefCell::default() }
    }

    /// `None` where the state does not know.
    pub fn file(&self, state: &State, name: &Path) -> Result<Option<PathState>> {
        let above = name.ancestors().skip(1).filter_map(|folder| state.files.get(folder));
        let hiding = above.filter(|held| !matches!(held, Held::Folder(_) | Held::Committed(_))).last();
        let mode = match hiding.or(state.files.get(name)) {
            Some(Held::Repository(_) | Held::Passed | Held::LeftOut(_)) => return Ok(None),
            _ if hiding.is_some() => return Ok(Some(PathState::Absent)),
            Some(Held::Absent) => return Ok(Some(PathState::Absent)),
            Some(&Held::Folder(mode)) => return Ok(Some(PathState::Folder { mode })),
            Some(Held::Link(target)) => return Ok(Some(PathState::Link { target: target.clone() })),
            Some(&Held::File(mode, content)) => return Ok(Some(PathState::File { mode, content })),
            Some(Held::Committed(mode)) => Some(*mode),
            None => None,
        };
        let Some(version) = self.committed(state, name)? else { return Ok(Some(PathState::Absent)) };
        let (mode, id) = (mode.unwrap_or(state.usual_mode.of(version)), version.id);
        let gone = || Error::GoneFromGit { path: name.to_owned(), id };
        Ok(if version.is_submodule() {
            None
        } else if version.is_folder() {
            Some(PathState::Folder { mode })
        } else if version.is_file() {
            let (size, repository) = (self.repo.object_size(id).ok_or_else(gone)?, &self.repo.location().common_dir);
            Some(PathState::Blob { mode, size, id, repository: repository.into() })
        } else {
            Some(PathState::Link { target: path_of(&self.repo.blob_bytes(id)?).into() })
        })
    }

    /// What the state's HEAD has at a path.
    pub fn committed(&self, state: &State, name: &Path) -> Result<Option<Version>> {
        let Some(commit) = state.head.commit else { return Ok(None) };
        let (mut trees, mut found) = (self.trees.borrow_mut(), None::<Version>);
        for part in name {
            let id = match found {
                None => commit,
                Some(folder) if folder.is_folder() => folder.id,
                Some(_) => return Ok(None),
            };
            let entries = match trees.entry(id) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let tree = if found.is_none() { self.repo.tree_of(id)? } else { id };
                    new.insert(self.history.entries(tree)?.into_iter().collect())
                }
            };
            let Some(entry) = entries.get(name_of(Path::new(part))) else { return Ok(None) };
            found = Some(*entry);
        }
        Ok(found)
    }

    /// The paths at which two states may differ although neither lists them.
    pub fn unlisted_differences(&self, one: &State, other: &State) -> Result<BTreeSet<PathBuf>> {
        let mut differences = self.repo.differences(one.head.commit, other.head.commit, Paths::All)?;
        if one.usual_mode != other.usual_mode {
            differences.extend(self.repo.differences(None, one.head.commit, Paths::All)?);
        }
        Ok(differences.iter().map(|difference| difference.file().to_owned()).collect())
    }

    /// A copy and a blob are the same if their bytes are.
    pub fn is_same(&self, one: &PathState, other: &PathState) -> bool {
        match (one, other) {
            (PathState::File { mode, content }, PathState::Blob { mode: its_mode, size, id, .. }) => {
                (mode, &content.size) == (its_mode, size)
                    && self.repo.blob_bytes(*id).is_ok_and(|bytes| Content::of_bytes(&bytes) == *content)
            }
            (PathState::Blob { .. }, PathState::File { .. }) => self.is_same(other, one),
            _ => one == other,
        }
    }
}
