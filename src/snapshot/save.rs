//! Saving a plan. Contents go in first and the record last, so a save that is cut short leaves no snapshot.

use std::fs;
use std::path::Path;

use super::model::{PathState, Role, SavedPath, Snapshot, SnapshotId};
use super::scan::Found;
use super::storage::{SAME_COMMAND, Saving, SnapshotStore, first_containing};
use super::{Cause, Coverage, Error, Plan, Result, prune};
use crate::rules::is_output_file;
use crate::store::{self, SessionId, Store, Timestamp};

/// How far back a door that cannot write looks for what an earlier door has saved.
const MOST_SEARCHED: usize = 100;

impl Coverage {
    /// Saves what is covered. `None` if there was nothing to save.
    ///
    /// If the caller's last snapshot has it all, that one is returned and nothing is written.
    pub fn save(&self, store: &Store, cause: &Cause<'_>) -> Result<Option<SnapshotId>> {
        let Some(plan) = self.plan() else { return Ok(None) };
        let session = cause.session.map_or("", SessionId::as_str);
        let by = store::digest([session.as_bytes(), cause.checkout.as_os_str().as_encoded_bytes()]);
        plan.save_by(&SnapshotStore::of(store), cause, &by[..8], Reuse::Allowed)
    }

    /// For a door that cannot write: the snapshot in which a client's hook has saved it all.
    ///
    /// The hook last let a call through at `since`. What that call has made since is not missed, nor is build output.
    pub fn find_saved(&self, store: &Store, cause: &Cause<'_>, since: Timestamp) -> Result<Option<SnapshotId>> {
        let Some(plan) = self.plan().filter(|plan| !plan.is_only_precaution()) else { return Ok(None) };
        let is_missed = |path: &Path| {
            let born = fs::symlink_metadata(path).and_then(|found| found.created());
            plan.requires(path) && !is_output_file(path) && !born.is_ok_and(|born| Timestamp::from(born) >= since)
        };
        let storage = SnapshotStore::of(store);
        let unsaved = || Error::NotSavedByHook;
        let present = plan.capture(&storage, cause, is_missed).map_err(|_| unsaved())?;
        if present.files.iter().all(|entry| entry.role == Role::Layout) && present.repositories.is_empty() {
            return Ok(None);
        }
        first_containing(storage.paths()?.into_iter().rev().take(MOST_SEARCHED), &present).map(Some).ok_or_else(unsaved)
    }
}

impl Plan {
    pub(super) fn save_by(
        &self,
        storage: &SnapshotStore,
        cause: &Cause<'_>,
        by: &str,
        reuse: Reuse,
    ) -> Result<Option<SnapshotId>> {
        if self.files.is_empty() && self.drafts.is_empty() {
            return Ok(None);
        }
        let recent = storage.recent()?;
        let mut savings = recent.share()?;
        let last = savings.iter().rev().find(|saving| saving.by == by || saving.by == UNDO);
        let last = last.filter(|last| reuse == Reuse::Allowed && last.by == by && last.age() < SAME_COMMAND);
        match self.write(storage, cause, by, last, &savings) {
            Ok((id, None)) => Ok(Some(id)),
            Ok((id, Some(saving))) => {
                // The snapshot stands whether or not the housekeeping works.
                let _ = recent.note(&saving);
                savings.push(saving);
                if reuse == Reuse::Allowed {
                    let _ = prune::if_due(storage, &recent, &savings, self.weight, &self.settings);
                }
                Ok(Some(id))
            }
            Err(error) => {
                // Half a snapshot must not be what keeps a disk full.
                let _ = prune::if_idle(storage, &recent, savings.last(), &self.settings);
                Err(error)
            }
        }
    }

    fn write(
        &self,
        storage: &SnapshotStore,
        cause: &Cause<'_>,
        by: &str,
        last: Option<&Saving>,
        earlier: &[Saving],
    ) -> Result<(SnapshotId, Option<Saving>)> {
        let mut snapshot = self.capture(storage, cause, |_| true)?;
        if let Some(id) = first_containing(last.map(|last| storage.record_of(last)), &snapshot) {
            return Ok((id, None));
        }
        self.capture_objects(storage, &mut snapshot)?;
        let saving = storage.add(&snapshot, by.to_owned(), earlier)?;
        Ok((snapshot.id, Some(saving)))
    }

    /// Stores the files' bytes, and returns a snapshot that lacks only git's objects.
    fn capture(&self, storage: &SnapshotStore, cause: &Cause<'_>, wanted: impl Fn(&Path) -> bool) -> Result<Snapshot> {
        let mut files = Vec::with_capacity(self.files.len());
        for (path, item) in self.files.iter().filter(|(path, _)| wanted(path)) {
            let state = match item.found {
                Found::Known(ref state) => Some(state.clone()),
                Found::Unread { mode, size } => {
                    let content = storage.contents.add_file(path, size, self.settings.max_file.0)?;
                    content.map(|content| PathState::File { mode, content })
                }
            };
            files.extend(state.map(|state| SavedPath { path: path.into(), role: item.role, state }));
        }
        Ok(Snapshot {
            id: SnapshotId::fresh(),
            created: Timestamp::now(),
            command: cause.command.to_owned(),
            session: cause.session.cloned(),
            checkout: cause.checkout.into(),
            weight: self.weight,
            at_risk: self.losses.clone(),
            is_precaution: self.is_only_precaution(),
            files,
            repositories: self.drafts.iter().map(|draft| draft.state.clone()).collect(),
        })
    }

    fn capture_objects(&self, storage: &SnapshotStore, snapshot: &mut Snapshot) -> Result<()> {
        for (draft, state) in self.drafts.iter().zip(&mut snapshot.repositories) {
            let repo = draft.checkout.repo();
            for id in draft.blobs.keys() {
                state.blobs.push(storage.contents.add(&repo.blob_bytes(*id)?)?);
            }
            if let Some((reach, _)) = &draft.history {
                state.pack = Some(storage.contents.add(&repo.pack_of(reach)?)?);
            }
        }
        Ok(())
    }
}

/// Marks the saves that `undo` makes. What was saved before one of them is no longer the latest word.
pub(super) const UNDO: &str = "undo";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reuse {
    Allowed,
    Never,
}
