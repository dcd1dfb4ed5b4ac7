//! The files and folders that differ from a snapshot.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::path::PathBuf;

use super::present::Present;
use super::step::{Problems, UndoStep, is_chosen};
use super::writer::{Sources, Writer};
use crate::repo::Location;
use crate::snapshot::model::{PathState, Role, SavedPath, Snapshot};
use crate::snapshot::scan::{Found, LossScanner, look, mode_of};
use crate::snapshot::{Error, Result};
use crate::store::lanes::LaneMarker;

/// For a folder that a snapshot needs and does not describe.
const PLAIN_FOLDER: PathState = PathState::Folder { mode: 0o755 };

pub(super) struct FileWork {
    /// Sorted by path.
    pub entries: Vec<SavedPath>,
}

impl FileWork {
    pub fn new(snapshot: &Snapshot, only: &[PathBuf], sources: &Sources<'_>) -> Result<Self> {
        let is_folder = |entry: &SavedPath| matches!(entry.state, PathState::Folder { .. });
        let leads_to_chosen =
            |entry: &SavedPath| is_folder(entry) && only.iter().any(|it| it.starts_with(&*entry.path));
        let (mut present, mut entries, mut in_the_way) = (Present::default(), Vec::new(), BTreeSet::new());
        for entry in snapshot.files.iter().filter(|entry| is_chosen(&entry.path, only) || leads_to_chosen(entry)) {
            if let Some(obstacle) = present.obstacle(&entry.path)?
                && entry.state != PathState::Absent
                && !snapshot.entry(&obstacle).is_some_and(is_folder)
            {
                // A link that the snapshot does not know may be where the folder has moved to.
                if snapshot.entry(&obstacle).is_none() && !look(&obstacle)?.is_some_and(|found| found.is_file()) {
                    return Err(Error::InTheWay(obstacle));
                }
                in_the_way.insert(obstacle);
            }
            let found = present.at(&entry.path)?;
            if found.as_ref().map_or(entry.state == PathState::Absent, |found| is_as_saved(entry, found, sources)) {
                continue;
            }
            // git gives a new worktree the name of a removed one.
            if found.is_some()
                && entry.role == Role::Git
                && entry.state != PathState::Absent
                && entry.path.ends_with("gitdir")
            {
                return Err(Error::NameTaken(entry.path.parent().unwrap_or(&entry.path).to_owned()));
            }
            let is_a_lanes = || LaneMarker::is_in(&entry.path) || is_branch_of_whole_clone(entry, snapshot);
            if found.is_some() && entry.state != PathState::Absent && is_a_lanes() {
                return Err(Error::LaneTaken(snapshot.id.clone()));
            }
            entries.push(entry.clone());
        }
        entries.retain(|entry| !in_the_way.contains(&*entry.path));
        let folder = |path: PathBuf| SavedPath { path: path.into(), role: Role::Layout, state: PLAIN_FOLDER };
        entries.extend(in_the_way.into_iter().map(folder));
        entries.sort_by(|one, other| one.path.cmp(&other.path));
        let mut work = Self { entries };
        work.spare_folders_in_use(&mut present)?;
        Ok(work)
    }

    /// A folder that was not there goes only if all that it holds does: what has been put in it since is not ours.
    fn spare_folders_in_use(&mut self, present: &mut Present) -> Result<()> {
        let mut removed = BTreeSet::new();
        for entry in self.entries.iter().rev().filter(|entry| entry.state == PathState::Absent) {
            let empties =
                || fs::read_dir(&*entry.path).is_ok_and(|all| all.flatten().all(|it| removed.contains(&it.path())));
            if present.at(&entry.path)?.is_some_and(|found| !found.is_dir() || empties()) {
                removed.insert(entry.path.to_path_buf());
            }
        }
        self.entries.retain(|entry| entry.state != PathState::Absent || removed.contains(&*entry.path));
        Ok(())
    }

    pub fn remove_too(&mut self, paths: impl Iterator<Item = PathBuf>) -> Result<()> {
        self.entries.extend(paths.map(|path| SavedPath {
            path: path.into(),
            role: Role::Layout,
            state: PathState::Absent,
        }));
        self.entries.sort_by(|one, other| one.path.cmp(&other.path));
        self.entries.dedup_by(|later, earlier| later.path == earlier.path);
        self.spare_folders_in_use(&mut Present::default())
    }

    pub fn steps(&self) -> impl Iterator<Item = UndoStep> {
        self.entries.iter().map(|SavedPath { path, state, .. }| match state {
            PathState::Absent => UndoStep::Remove { path: path.clone() },
            _ => UndoStep::Restore { path: path.clone() },
        })
    }

    pub fn scan(&self, scanner: &mut LossScanner<'_>) -> Result<()> {
        let mut present = Present::default();
        for SavedPath { path, role, state } in &self.entries {
            match (present.at(path)?, state) {
                // What it holds either stays or has an entry of its own.
                (Some(found), PathState::Folder { .. } | PathState::Absent) if found.is_dir() => {
                    scanner.note(path, *role, Found::Known(PathState::Folder { mode: mode_of(&found) }));
                }
                _ => present.scan(path, *role, scanner)?,
            }
        }
        Ok(())
    }

    pub fn apply(&self, wanted: impl Fn(Role) -> bool, writer: &mut Writer<'_>, problems: &mut Problems) {
        let entries = self.entries.iter().filter(|entry| wanted(entry.role));
        let (gone, there): (Vec<_>, Vec<_>) = entries.partition(|entry| entry.state == PathState::Absent);
        for entry in there.into_iter().chain(gone.into_iter().rev()) {
            problems.note(writer.write(&entry.path, &entry.state));
        }
    }
}

/// Written over a clone that has been checked out again, such a file would take its newer commits off their branch.
fn is_branch_of_whole_clone(entry: &SavedPath, snapshot: &Snapshot) -> bool {
    let clone = (entry.role == Role::Git).then(|| Location::clone_around(&entry.path)).flatten();
    clone.is_some_and(|(top, _)| {
        entry.path.starts_with(top.join(".git/refs/heads")) && snapshot.entry(&top.join(".git/config")).is_some()
    })
}

fn is_as_saved(SavedPath { path, state, .. }: &SavedPath, found: &Metadata, sources: &Sources<'_>) -> bool {
    let is_file = |mode: u32, size: u64| found.is_file() && mode_of(found) == mode && found.len() == size;
    match state {
        PathState::Absent => false,
        PathState::Folder { mode } => found.is_dir() && mode_of(found) == *mode,
        PathState::Link { target } => {
            fs::read_link(&**path).is_ok_and(|present| present.as_os_str() == target.as_os_str())
        }
        PathState::File { mode, content } => is_file(*mode, content.size) && content.is_in(path),
        PathState::Blob { mode, size, id, repository } => {
            is_file(*mode, *size) && sources.repo(repository).is_ok_and(|repo| repo.holds_blob(path, *id))
        }
    }
}
