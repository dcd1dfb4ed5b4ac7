//! Private files, links and locks in the state folder.

use std::fs::{self, File, TryLockError};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use rustix::io::{FdFlags, fcntl_setfd};

use super::{Error, Result};
use crate::sys::fs::{Access, Draft, folder_of, replace_link};

pub fn make_private_dir(path: &Path) -> Result<()> {
    Access::Private.make_folder(path).map_err(Error::io("make", path))
}

fn synced_draft(path: &Path, bytes: &[u8]) -> std::io::Result<Draft> {
    Draft::beside(path, Access::Private, bytes)?.synced()
}

/// Replaces a private file.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    synced_draft(path, bytes).and_then(|draft| draft.replace(path)).map_err(Error::io("write", path))
}

/// Writes a private file unless one is there, and says whether it did.
pub(super) fn write_new(path: &Path, bytes: &[u8]) -> Result<bool> {
    synced_draft(path, bytes).and_then(|draft| draft.create(path)).map_err(Error::io("write", path))
}

/// Makes `link` a symbolic link to `target`, unless it is one.
pub fn point_link(link: &Path, target: &Path) -> Result<()> {
    if fs::read_link(link).is_ok_and(|present| present == target) {
        return Ok(());
    }
    Access::Private.in_folder(folder_of(link), || replace_link(link, target)).map_err(Error::io("make the link", link))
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
        Access::Private.in_folder(folder_of(path), open).map_err(Error::io("open", path))
    }

    pub(super) fn file(&self) -> &File {
        &self.0
    }
}

/// A lock that the git processes started under it hold too.
///
/// If lanekeeper is killed, a git that it started runs on for a moment. Whoever comes to clear up waits for that git.
/// Run nothing but git under one: whatever starts would keep it through a crash.
#[must_use]
pub struct InheritedLock(Lock);

impl InheritedLock {
    pub fn wait(path: &Path) -> Result<Self> {
        let lock = Lock::wait(path)?;
        fcntl_setfd(&lock.0, FdFlags::empty()).map_err(|errno| Error::io("lock", path)(errno.into()))?;
        Ok(Self(lock))
    }
}

impl Drop for InheritedLock {
    fn drop(&mut self) {
        // This frees it even if a child has left a daemon behind. Failing that, closing the file will do.
        let _ = self.0.0.unlock();
    }
}
