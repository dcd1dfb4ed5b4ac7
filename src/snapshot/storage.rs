//! The stored snapshots: a record for each, named so that a listing of the folder is in order of time.

use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::contents::{self, Contents};
use super::model::{Snapshot, SnapshotId, Weight};
use super::{Error, Result, digests};
use crate::store::repositories::Move;
use crate::store::{self, Store, record};
use crate::sys::fs::{Access, Draft};

const RECENT_VERSION: &str = "1";
/// How long a snapshot stands in for the later doors that see the same line.
pub(super) const SAME_COMMAND: Duration = Duration::from_secs(10 * 60);

pub struct SnapshotStore {
    folder: PathBuf,
    pub contents: Contents,
}

impl SnapshotStore {
    pub fn of(store: &Store) -> Self {
        let folder = store.path("snapshots");
        Self { contents: Contents { folder: folder.join("contents") }, folder }
    }

    pub(super) fn records(&self) -> PathBuf {
        self.folder.join("records")
    }

    pub(super) fn record_of(&self, saving: &Saving) -> PathBuf {
        self.records().join(format!("{:016x}-{}.json", saving.micros, saving.id))
    }

    pub(super) fn timelines(&self) -> PathBuf {
        self.folder.join("timelines")
    }

    /// Oldest first.
    pub(super) fn paths(&self) -> Result<Vec<PathBuf>> {
        Ok(record::paths_in(&self.records(), "json")?)
    }

    /// Each is read only when the caller reaches it. One that cannot be read does not hide the others.
    pub fn newest_first(&self) -> Result<impl Iterator<Item = Snapshot> + use<>> {
        Ok(self.paths()?.into_iter().rev().filter_map(|path| record::read(&path).ok().flatten()))
    }

    /// The snapshot whose id begins with `typed`.
    pub fn get(&self, typed: &str) -> Result<Snapshot> {
        let start = typed.trim().to_ascii_lowercase();
        let is_meant = |path: &PathBuf| id_in(path).is_some_and(|id| !start.is_empty() && id.starts_with(&start));
        match &self.paths()?.into_iter().filter(is_meant).collect::<Vec<_>>()[..] {
            [] => None,
            [path] => record::read(path)?,
            _ => return Err(Error::Ambiguous(typed.to_owned())),
        }
        .ok_or_else(|| Error::Unknown(typed.to_owned()))
    }

    /// Takes out the snapshot of something that did not happen after all.
    pub fn withdraw(&self, id: &SnapshotId) -> Result<()> {
        let Some(path) = self.paths()?.into_iter().find(|path| id_in(path) == Some(&id.0)) else { return Ok(()) };
        Ok(std::fs::remove_file(&path).map_err(store::Error::io("remove", &path))?)
    }

    /// Points the snapshots of a repository that has moved at its new place.
    pub fn follow(&self, moved: &Move) -> Result<()> {
        // Pruning must not come between the reading and the writing.
        let recent = self.recent()?;
        recent.share()?;
        for path in self.paths()? {
            let Ok(Some(mut snapshot)) = record::read::<Snapshot>(&path) else { continue };
            if moved.covers(snapshot.created) && moved.rewrite(snapshot.paths_mut()) {
                snapshot.files.sort_by(|one, other| one.path.cmp(&other.path));
                record::write(&path, &snapshot)?;
            }
        }
        Ok(())
    }

    /// Fails as a save would, if one would.
    pub fn probe(&self) -> Result<()> {
        self.recent()?;
        for folder in [&self.records(), &self.contents.folder] {
            Draft::new(folder, Access::Private).map_err(store::Error::io("write in", folder))?;
        }
        Ok(())
    }

    /// Stores a snapshot whose contents are already stored, and returns the line that notes it.
    pub(super) fn add(&self, snapshot: &Snapshot, by: String, earlier: &[Saving]) -> Result<Saving> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64;
        // A clock that is set back must not change which snapshot is the latest.
        // The list of recent saves is empty after pruning, and misses a save that was killed. Only for scratch files
        // and runs of saves is its word enough, since those come too often to list the folder for each.
        let newest = match earlier {
            [.., last] if snapshot.weight == Weight::Scratch => Some(last.micros),
            [.., third, _, last] if now.abs_diff(third.micros) < 1_000_000 => Some(last.micros),
            _ => self.paths()?.iter().rev().find_map(|path| micros_in(path)),
        };
        let micros = now.max(newest.map_or(0, |newest| newest.saturating_add(1)));
        let mut saving = Saving { micros, id: snapshot.id.to_string(), by, bytes: 0 };
        let bytes = record::encode(&self.records(), snapshot)?;
        saving.bytes = snapshot.contents().map(|content| content.size).sum::<u64>() + bytes.len() as u64;
        let path = self.record_of(&saving);
        contents::put(&path, &bytes)?;
        // Without the list, later doors are only slower.
        let _ = digests::write(&path, snapshot);
        Ok(saving)
    }

    /// Opens the list of recent saves, which is also the lock: savers share it, and pruning takes it alone.
    pub(super) fn recent(&self) -> Result<Recent> {
        let path = self.folder.join("recent");
        let open = || File::options().read(true).append(true).create(true).mode(0o600).open(&path);
        let file = match open() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                store::make_private_dir(&self.folder)?;
                open()
            }
            // What an earlier door has saved can still be found.
            Err(error) => File::open(&path).map_err(|_| error),
            opened => opened,
        };
        Ok(Recent { file: file.map_err(store::Error::io("open", &path))?, path })
    }
}

/// The first of these records that has all that `wanted` has.
pub(super) fn first_containing(records: impl IntoIterator<Item = PathBuf>, wanted: &Snapshot) -> Option<SnapshotId> {
    let record = records.into_iter().find(|record| digests::record_contains(record, wanted))?;
    Some(SnapshotId(id_in(&record)?.to_owned()))
}

fn id_in(path: &Path) -> Option<&str> {
    Some(path.file_stem()?.to_str()?.split_once('-')?.1)
}

fn micros_in(path: &Path) -> Option<u64> {
    u64::from_str_radix(path.file_stem()?.to_str()?.split_once('-')?.0, 16).ok()
}

/// The saves since the last pruning, a line each. It spares a save from looking through the store.
pub(super) struct Recent {
    pub file: File,
    pub path: PathBuf,
}

pub(super) struct Saving {
    micros: u64,
    id: String,
    /// Stands for the session and the workspace.
    pub by: String,
    pub bytes: u64,
}

impl Saving {
    /// The same save, once pruning has taken its size into account.
    pub fn counted(&self) -> Self {
        Self { micros: self.micros, id: self.id.clone(), by: self.by.clone(), bytes: 0 }
    }

    pub fn age(&self) -> Duration {
        SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(Duration::from_micros(self.micros))
    }

    fn parse(line: &str) -> Option<Self> {
        let mut fields = line.strip_prefix(RECENT_VERSION)?.strip_prefix(' ')?.split(' ');
        let (micros, bytes) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
        Some(Self { micros, bytes, id: fields.next()?.to_owned(), by: fields.next()?.to_owned() })
    }
}

pub(super) fn size_of_all(savings: &[Saving]) -> u64 {
    savings.iter().fold(0, |sum, saving| sum.saturating_add(saving.bytes))
}

impl Recent {
    /// Keeps pruning away until this is dropped, and returns the saves, oldest first.
    pub fn share(&self) -> Result<Vec<Saving>> {
        let mut bytes = Vec::new();
        let read = self.file.lock_shared().and_then(|()| (&self.file).read_to_end(&mut bytes));
        read.map_err(store::Error::io("read", &self.path))?;
        let mut savings: Vec<_> = String::from_utf8_lossy(&bytes).lines().filter_map(Saving::parse).collect();
        // Saves that overlap note themselves in any order.
        savings.sort_by_key(|saving| saving.micros);
        Ok(savings)
    }

    /// Leaves the first save, which stands for the size of all, and the last.
    pub fn shorten(&self, savings: &[Saving]) -> Result<()> {
        let [first, .., last] = savings else { return Ok(()) };
        self.file.set_len(0).map_err(store::Error::io("write", &self.path))?;
        self.note(&Saving { bytes: size_of_all(savings), ..first.counted() })?;
        self.note(&last.counted())
    }

    pub fn note(&self, Saving { micros, bytes, id, by }: &Saving) -> Result<()> {
        let line = format!("{RECENT_VERSION} {micros} {bytes} {id} {by}\n");
        Ok((&self.file).write_all(line.as_bytes()).map_err(store::Error::io("write", &self.path))?)
    }
}
