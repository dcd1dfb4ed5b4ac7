//! Asking whether a stored snapshot already has some files.
//!
//! `find -exec rm` is saved as a whole, and then each `rm` asks about its one file. To read the record each time would
//! be quadratic, so a large one has a sorted list of digests beside it.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::contents;
use super::model::{SavedPath, Snapshot};
use crate::store::{self, record};

/// Up to this many files, the record is as quick to read.
const FEW: usize = 32;
const WIDTH: usize = 16;

type FileDigest = [u8; WIDTH];

pub fn path_for(record: &Path) -> PathBuf {
    record.with_extension("digests")
}

/// Lists the files of the snapshot that has just been stored at `record`.
pub fn write(record: &Path, snapshot: &Snapshot) -> store::Result<()> {
    if snapshot.files.len() <= FEW {
        return Ok(());
    }
    let mut digests = digests_of(&snapshot.files, record).map_err(store::Error::io("read", record))?;
    digests.sort_unstable();
    contents::put(&path_for(record), digests.as_flattened())
}

/// Whether the snapshot stored at `record` has all that `wanted` has. One that cannot be read has nothing.
pub fn record_contains(record: &Path, wanted: &Snapshot) -> bool {
    let is_in_record = || matches!(record::read::<Snapshot>(record), Ok(Some(stored)) if stored.contains(wanted));
    (wanted.repositories.is_empty() && are_listed(&wanted.files, record).unwrap_or(false)) || is_in_record()
}

fn are_listed(files: &[SavedPath], record: &Path) -> io::Result<bool> {
    let list = File::open(path_for(record))?;
    let count = list.metadata()?.len() / WIDTH as u64;
    for digest in digests_of(files, record)? {
        if !search(&list, count, &digest)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn search(list: &File, count: u64, wanted: &FileDigest) -> io::Result<bool> {
    let (mut range, mut found) = (0..count, [0; WIDTH]);
    while !range.is_empty() {
        let middle = range.start.midpoint(range.end);
        list.read_exact_at(&mut found, middle * WIDTH as u64)?;
        range = match found.cmp(wanted) {
            std::cmp::Ordering::Less => middle + 1..range.end,
            std::cmp::Ordering::Equal => return Ok(true),
            std::cmp::Ordering::Greater => range.start..middle,
        };
    }
    Ok(false)
}

/// Each digest also covers the record's size and time, so a list never speaks for a record that has changed or gone.
fn digests_of(files: &[SavedPath], record: &Path) -> io::Result<Vec<FileDigest>> {
    let stored = fs::metadata(record)?;
    let stamp = (stored.len(), stored.mtime(), stored.mtime_nsec());
    let digest = |file: &SavedPath| {
        let whole = Sha256::digest(serde_json::to_vec(&(stamp, &file.path, &file.state))?);
        Ok(std::array::from_fn(|at| whole[at]))
    };
    files.iter().map(digest).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::snapshot::{PathState, Role, SnapshotId, Weight};
    use crate::store::Timestamp;

    fn snapshot(names: impl IntoIterator<Item = usize>, mode: u32) -> Snapshot {
        let file = |name| SavedPath {
            path: PathBuf::from(format!("/work/{name:04}")).into(),
            role: Role::Layout,
            state: PathState::Folder { mode },
        };
        Snapshot {
            id: SnapshotId::fresh(),
            created: Timestamp::now(),
            command: "rm".to_owned(),
            session: None,
            checkout: Path::new("/work").into(),
            weight: Weight::Work,
            at_risk: Default::default(),
            is_precaution: false,
            files: names.into_iter().map(file).collect(),
            repositories: Vec::new(),
        }
    }

    fn stored(folder: &Path) -> PathBuf {
        let (record, all) = (folder.join("1-a.json"), snapshot(0..100, 0o755));
        record::write(&record, &all).unwrap();
        write(&record, &all).unwrap();
        record
    }

    #[test]
    fn the_list_has_exactly_the_files_of_its_record() {
        let folder = tempfile::tempdir().unwrap();
        let record = stored(folder.path());
        let is_listed = |wanted: Snapshot| are_listed(&wanted.files, &record).unwrap();
        for name in 0..200 {
            assert_eq!(is_listed(snapshot([name], 0o755)), name < 100, "{name}");
            assert!(!is_listed(snapshot([name], 0o700)), "{name}");
        }
        assert!(is_listed(snapshot([3, 99], 0o755)));
        assert!(!is_listed(snapshot([3, 100], 0o755)));
    }

    #[test]
    fn the_record_has_the_last_word() {
        let (folder, wanted) = (tempfile::tempdir().unwrap(), snapshot([7], 0o755));
        let record = stored(folder.path());
        fs::write(path_for(&record), "cut short").unwrap();
        assert!(record_contains(&record, &wanted));

        record::write(&stored(folder.path()), &snapshot(50..100, 0o755)).unwrap();
        assert!(!record_contains(&record, &wanted));
        fs::write(stored(folder.path()), "").unwrap();
        assert!(!record_contains(&record, &wanted));
        fs::remove_file(stored(folder.path())).unwrap();
        assert!(!record_contains(&record, &wanted));
    }
}
