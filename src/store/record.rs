//! Records: one JSON file each, with a format version.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Error, Result, Timestamp, files};

/// A stored value. A new field with a default needs no new version; any other change needs one, and a migration.
pub trait Record: Serialize + DeserializeOwned {
    const VERSION: u32;
}

#[derive(Serialize)]
struct Versioned<'a, T> {
    version: u32,
    #[serde(flatten)]
    record: &'a T,
}

pub fn encode<T: Record>(path: &Path, record: &T) -> Result<Vec<u8>> {
    let versioned = Versioned { version: T::VERSION, record };
    let mut bytes = serde_json::to_vec(&versioned).map_err(|error| Error::io("write", path)(error.into()))?;
    bytes.push(b'\n');
    Ok(bytes)
}

pub fn decode<T: Record>(path: &Path, bytes: &[u8]) -> Result<T> {
    #[derive(Deserialize)]
    struct Header {
        version: u32,
    }
    // serde's messages can quote the input, and the input may be a key.
    let damaged = |error: serde_json::Error| Error::damaged(path, format!("bad data at column {}", error.column()));
    let Header { version } = serde_json::from_slice(bytes).map_err(damaged)?;
    if version > T::VERSION {
        return Err(Error::Newer { path: path.to_owned(), found: version, known: T::VERSION });
    }
    serde_json::from_slice(bytes).map_err(damaged)
}

/// `None` if there is no such file.
pub fn read<T: Record>(path: &Path) -> Result<Option<T>> {
    match fs::read(path) {
        Ok(bytes) => decode(path, &bytes).map(Some),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::io("read", path)(error)),
    }
}

pub fn write<T: Record>(path: &Path, record: &T) -> Result<()> {
    files::write_atomically(path, &encode(path, record)?)
}

/// Writes the record unless one is there, and says whether it did. Of several racers, one wins.
pub fn create<T: Record>(path: &Path, record: &T) -> Result<bool> {
    files::write_new(path, &encode(path, record)?)
}

/// Deletes the record, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.map_err(Error::io("remove", path)),
    }
}

/// The files in a folder that have this extension, sorted by name. A missing folder has none.
pub fn paths_in(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut paths = all_in(folder)?;
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    Ok(paths)
}

/// Every path in a folder, sorted. A folder that is not there has none, and any other failure is an error.
pub fn all_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.map_err(Error::io("list", folder))?,
    };
    let paths = entries.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>();
    let mut paths = paths.map_err(Error::io("list", folder))?;
    paths.sort();
    Ok(paths)
}

/// `None` if it has gone.
pub fn written(path: &Path) -> Option<Timestamp> {
    Some(path.metadata().and_then(|found| found.modified()).ok()?.into())
}

/// Every `.json` record in a folder.
pub fn read_all<T: Record>(folder: &Path) -> Result<Vec<T>> {
    paths_in(folder, "json")?.iter().filter_map(|path| read(path).transpose()).collect()
}

/// Records, and the files among them that were passed over.
pub struct Listing<T> {
    pub records: Vec<T>,
    pub unreadable: Vec<Error>,
}

/// For folders that every repository shares, where one bad file must not stand in the way of all the others.
pub fn read_each<T: Record>(paths: impl IntoIterator<Item = PathBuf>) -> Listing<T> {
    let mut listing = Listing { records: Vec::new(), unreadable: Vec::new() };
    for path in paths {
        match read(&path) {
            Ok(record) => listing.records.extend(record),
            Err(error) => listing.unreadable.push(error),
        }
    }
    listing
}
