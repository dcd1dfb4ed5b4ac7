//! Keeping the store within its age and size.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;

use super::contents::Content;
use super::model::{Snapshot, Weight};
use super::storage::{Recent, SAME_COMMAND, Saving, SnapshotStore, size_of_all};
use super::timeline::Timelines;
use super::{Result, digests};
use crate::policy::settings::Snapshots;
use crate::store::{self, Timestamp, record};

/// Pruning reads every record, so it waits for this many saves of scratch files, this long, or a twentieth of the
/// store's size.
const SAVES_BETWEEN: usize = 512;
const TIME_BETWEEN: Duration = Duration::from_secs(86_400);
/// A snapshot that follows another in its checkout this closely is part of a run.
const RUN_GAP: Duration = Duration::from_secs(2);
const MOST_SCRATCH_IN_RUNS: usize = 1000;

#[derive(Debug, Default, Serialize)]
pub struct Pruned {
    pub removed: usize,
    pub freed: u64,
    pub kept: usize,
    pub size: u64,
}

struct Candidate {
    path: PathBuf,
    created: Timestamp,
    weight: Weight,
    is_in_run: bool,
    record_size: u64,
    contents: HashSet<Content>,
}

/// Prunes if it is time, after a save of this weight.
pub(super) fn if_due(
    storage: &SnapshotStore,
    recent: &Recent,
    savings: &[Saving],
    weight: Weight,
    settings: &Snapshots,
) -> Result<()> {
    let is_long = savings.len() > SAVES_BETWEEN;
    let is_due = (is_long && weight == Weight::Scratch)
        || size_of_all(savings) > settings.max_total.0 / 20
        || savings.first().is_some_and(|first| first.age() > TIME_BETWEEN.min(settings.max_age.0));
    match (is_due, is_long) {
        (true, _) => if_idle(storage, recent, savings.last(), settings),
        (_, true) if is_idle(recent) => recent.shorten(savings),
        _ => Ok(()),
    }
}

/// Takes the lock for this process alone, if no save or undo has it.
fn is_idle(recent: &Recent) -> bool {
    recent.file.unlock().is_ok() && recent.file.try_lock().is_ok()
}

/// Prunes, unless a save or an undo is under way. `last` is kept, and stays on the list of recent saves.
pub(super) fn if_idle(
    storage: &SnapshotStore,
    recent: &Recent,
    last: Option<&Saving>,
    settings: &Snapshots,
) -> Result<()> {
    if !is_idle(recent) {
        return Ok(());
    }
    let spared = last.map(|last| storage.record_of(last));
    storage.sweep(recent, settings, spared.as_deref())?;
    last.map_or(Ok(()), |last| recent.note(&last.counted()))
}

impl SnapshotStore {
    /// Removes the snapshots that are past the limits, and whatever no snapshot needs.
    pub fn prune(&self, settings: &Snapshots) -> Result<Pruned> {
        let recent = self.recent()?;
        recent.file.lock().map_err(store::Error::io("lock", &recent.path))?;
        self.sweep(&recent, settings, None)
    }

    fn sweep(&self, recent: &Recent, settings: &Snapshots, spared: Option<&Path>) -> Result<Pruned> {
        recent.file.set_len(0).map_err(store::Error::io("write", &recent.path))?;
        let candidates = self.candidates()?;
        let all = candidates.len();
        let kept = choose(candidates, settings, spared);
        let mut contents: HashSet<_> = kept.iter().flat_map(|kept| &kept.contents).copied().collect();
        let size_of = |contents: &HashSet<Content>| contents.iter().map(|content| content.size).sum::<u64>();
        let records = kept.iter().map(|kept| kept.record_size).sum::<u64>();
        // Points get only the room that snapshots leave.
        let room = settings.max_total.0.saturating_sub(records + size_of(&contents));
        let timelines = Timelines::read(self)?.thin(settings, room, &mut contents)?;
        let mut pruned = Pruned { removed: all - kept.len(), kept: kept.len(), ..Pruned::default() };
        pruned.size = records + timelines + size_of(&contents);
        let in_use = kept.iter().filter(|kept| kept.created.age() < SAME_COMMAND);
        let lists = in_use.map(|kept| digests::path_for(&kept.path));
        let files = kept.iter().map(|kept| kept.path.clone()).chain(lists).collect();
        // Records go first, so that none is ever left without its contents.
        pruned.freed = remove_all_but(&self.records(), &files)?
            + remove_all_but(&self.contents.folder, &contents.iter().map(|it| self.contents.path(it)).collect())?;
        Ok(pruned)
    }

    /// Oldest first. A record that a power cut left unreadable is no candidate, but one from a later version is an error.
    fn candidates(&self) -> Result<Vec<Candidate>> {
        let (mut candidates, mut latest) = (Vec::new(), HashMap::new());
        for path in self.paths()? {
            let bytes = fs::read(&path).map_err(store::Error::io("read", &path))?;
            let snapshot: Snapshot = match record::decode(&path, &bytes) {
                Err(store::Error::Damaged { .. }) => continue,
                decoded => decoded?,
            };
            let Snapshot { created, weight, .. } = snapshot;
            let before = latest.insert((snapshot.checkout.clone(), weight), created);
            candidates.push(Candidate {
                path,
                created,
                weight,
                is_in_run: weight < Weight::Work && before.is_some_and(|before| created < before.plus(RUN_GAP)),
                record_size: bytes.len() as u64,
                contents: snapshot.contents().copied().collect(),
            });
        }
        Ok(candidates)
    }
}

/// Hands out the room: to the heavier first, then to those that stand alone, then to the newer.
///
/// Work never gets all of it, so that a single file is still worth saving in a full store.
fn choose(mut candidates: Vec<Candidate>, settings: &Snapshots, spared: Option<&Path>) -> Vec<Candidate> {
    candidates.reverse();
    candidates.sort_by_key(|candidate| (std::cmp::Reverse(candidate.weight), candidate.is_in_run));
    let (mut used, mut scratch, mut stored) = (0, 0, HashSet::new());
    candidates.retain(|candidate| {
        let new_contents = candidate.contents.iter().filter(|content| !stored.contains(*content));
        let cost = candidate.record_size + new_contents.map(|content| content.size).sum::<u64>();
        let room = match candidate.weight {
            // The newest may fill the store alone.
            Weight::Work if used == 0 && settings.max_total.0 > 0 => u64::MAX,
            Weight::Work => settings.max_total.0 / 20 * 17,
            Weight::Files | Weight::Scratch => settings.max_total.0 / 20 * 19,
        };
        let is_churn = candidate.weight == Weight::Scratch && candidate.is_in_run;
        scratch += usize::from(is_churn);
        let fits = used + cost <= room && !(is_churn && scratch > MOST_SCRATCH_IN_RUNS);
        let is_kept = spared == Some(&candidate.path) || fits && candidate.created.age() < settings.max_age.0;
        if is_kept {
            used += cost;
            stored.extend(candidate.contents.iter().copied());
        }
        is_kept
    });
    candidates
}

/// Returns how many bytes that freed.
fn remove_all_but(folder: &Path, kept: &HashSet<PathBuf>) -> Result<u64> {
    let Ok(entries) = fs::read_dir(folder) else { return Ok(0) };
    let mut freed = 0;
    for entry in entries.flatten().filter(|entry| !kept.contains(&entry.path())) {
        freed += entry.metadata().map_or(0, |found| found.len());
        fs::remove_file(entry.path()).map_err(store::Error::io("remove", &entry.path()))?;
    }
    Ok(freed)
}
