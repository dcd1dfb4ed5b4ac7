//! Which snapshots belong to the place where someone stands, and which of them a bare `undo` means.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Result;
use super::model::{PathState, SavedPath, Snapshot, Weight};
use super::scan::look;
use super::storage::SnapshotStore;
use crate::repo::Location;

/// This many scratch snapshots in a row are a script's doing, such as a `configure`.
pub const LONG_RUN: usize = 20;

/// Snapshots that one session takes this close together are one piece of work, such as a loop.
pub(super) const SAME_WORK: Duration = Duration::from_secs(10);

/// A checkout, or a folder that is in none.
pub struct Place {
    folder: PathBuf,
    checkout: Option<Location>,
}

impl Place {
    pub fn at(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), checkout: Location::find(folder) }
    }

    /// Whether the snapshot was taken here or of something here. That of a deleted checkout belongs to what is left:
    /// the folders above it, and its repository's other checkouts.
    pub fn has(&self, snapshot: &Snapshot) -> bool {
        let ends = [snapshot.files.first(), snapshot.files.last()].into_iter().flatten();
        let mut paths = [&snapshot.checkout]
            .into_iter()
            .chain(snapshot.repositories.iter().map(|git| &git.checkout))
            .chain(ends.map(|entry| &entry.path));
        let Some(here) = &self.checkout else {
            let is_near = |path: &Path| path.starts_with(&self.folder) || self.folder.starts_with(path);
            return paths.any(|path| is_near(path) && Location::find(path).is_none());
        };
        paths.any(|path| path.starts_with(here.top()) && Location::find(path).as_ref() == Some(here))
            || snapshot
                .repositories
                .iter()
                .any(|git| *git.repository == *here.common_dir && (git.git_dir.is_some() || !git.checkout.exists()))
    }
}

impl SnapshotStore {
    /// The latest snapshot of this place, passing over a long run of scratch. Also how many that passed over.
    ///
    /// A precaution counts only if it `differs` from the present.
    pub fn latest_in(&self, place: &Place, differs: impl Fn(&Snapshot) -> bool) -> Result<Option<(Snapshot, usize)>> {
        let mut snapshots = self.newest_first()?.filter(|it| place.has(it) && (!it.is_precaution || differs(it)));
        let Some(latest) = snapshots.next() else { return Ok(None) };
        let behind = (latest.weight == Weight::Scratch)
            .then(|| snapshots.zip(1..).find(|(snapshot, _)| snapshot.weight > Weight::Scratch));
        Ok(behind.flatten().filter(|(_, run)| *run >= LONG_RUN).or(Some((latest, 0))))
    }

    /// The latest snapshot that has something at or below each of these paths.
    pub fn latest_with(&self, paths: &[PathBuf]) -> Result<Option<Snapshot>> {
        Ok(self.newest_first()?.find(|snapshot| paths.iter().all(|path| snapshot.has_below(path))))
    }

    /// As `latest_with`, among those that `differs` accepts. It is given what the snapshots just before it, of the same
    /// piece of work, have at those paths, since a loop loses a folder one file at a time.
    pub fn latest_work_on(&self, paths: &[PathBuf], differs: impl Fn(&Snapshot) -> bool) -> Result<Option<Snapshot>> {
        let has_any = |snapshot: &Snapshot| paths.iter().any(|path| snapshot.has_below(path));
        let mut snapshots = self.newest_first()?;
        let Some(mut latest) = snapshots.find(|snapshot| has_any(snapshot) && differs(snapshot)) else {
            return Ok(None);
        };
        let mut files: BTreeMap<_, _> = latest.files.drain(..).map(|file| (file.path.clone(), file)).collect();
        let mut began = latest.created;
        for earlier in snapshots.filter(|it| it.session == latest.session) {
            if earlier.created.plus(SAME_WORK) < began {
                break;
            }
            began = earlier.created;
            let is_lost = |file: &SavedPath| file.state != PathState::Absent && matches!(look(&file.path), Ok(None));
            for file in earlier.files.into_iter().filter(|file| paths.iter().any(|path| file.path.starts_with(path))) {
                // What is there, and was last touched by an earlier command, may be just as its owner wants it.
                if is_lost(&file) || earlier.command.split(' ').next() == latest.command.split(' ').next() {
                    files.entry(file.path.clone()).or_insert(file);
                }
            }
        }
        latest.files = files.into_values().collect();
        Ok(Some(latest))
    }
}

impl Snapshot {
    pub fn has_below(&self, path: &Path) -> bool {
        self.files.iter().any(|entry| entry.path.starts_with(path))
    }
}
