//! Private folders, files that appear whole or not at all, and locks.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

use tempfile::NamedTempFile;

use super::{Error, Result};

pub fn make_private_dir(path: &Path) -> Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(path).map_err(Error::io("make", path))
}

/// Tries `act`, and once more after making the folder that `path` is in.
fn with_parent<T>(doing: &'static str, path: &Path, act: impl Fn() -> io::Result<T>) -> Result<T> {
    match act() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            make_private_dir(parent(path))?;
            act()
        }
        result => result,
    }
    .map_err(Error::io(doing, path))
}

fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// A private file beside `path` that holds `bytes`, safely on disk.
fn staged(path: &Path, bytes: &[u8]) -> Result<NamedTempFile> {
    with_parent("write", path, || {
        let mut file = NamedTempFile::new_in(parent(path))?;
        file.write_all(bytes)?;
        file.as_file().sync_data()?;
        Ok(file)
    })
}

/// Replaces a private file. A reader, or a crash, finds either the old content or the new.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    staged(path, bytes)?.persist(path).map(drop).map_err(|failed| Error::io("write", path)(failed.error))
}

/// Writes a private file unless one is there, and says whether it did. Of several racers, one wins.
pub(super) fn write_new(path: &Path, bytes: &[u8]) -> Result<bool> {
    match staged(path, bytes)?.persist_noclobber(path) {
        Ok(_) => Ok(true),
        Err(failed) if failed.error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        Err(failed) => Err(Error::io("write", path)(failed.error)),
    }
}

/// Makes `link` a symbolic link to `target`, with no moment at which it is missing.
pub fn point_link(link: &Path, target: &Path) -> Result<()> {
    if fs::read_link(link).is_ok_and(|present| present == target) {
        return Ok(());
    }
    with_parent("make the link", link, || {
        let staged = tempfile::Builder::new().make_in(parent(link), |path| std::os::unix::fs::symlink(target, path))?;
        staged.persist(link).map_err(|failed| failed.error)
    })
}

/// An exclusive lock, which the system releases when its holder ends in any way.
#[derive(Debug)]
#[must_use]
pub struct Lock(File);

impl Lock {
    pub fn wait(path: &Path) -> Result<Self> {
        let file = Self::open(path)?;
        file.lock().map_err(Error::io("lock", path))?;
        Ok(Self(file))
    }

    /// `None` if another process holds it.
    pub fn attempt(path: &Path) -> Result<Option<Self>> {
        let file = Self::open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(Error::io("lock", path)(cause)),
        }
    }

    fn open(path: &Path) -> Result<File> {
        let open = || File::options().read(true).write(true).create(true).truncate(false).mode(0o600).open(path);
        with_parent("open", path, open)
    }

    pub(super) fn file(&self) -> &File {
        &self.0
    }
}
