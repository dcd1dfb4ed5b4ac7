//! A lock that the git processes started under it hold too.
//!
//! If lanekeeper is killed, a git that it started runs on for a moment. Whoever comes to clear up waits for that git.

use std::fs::File;
use std::path::Path;

use rustix::io::{FdFlags, fcntl_setfd};

use super::Result;
use crate::store;
use crate::sys::fs::failed;

/// Run nothing but git under one: whatever starts would keep it through a crash.
#[must_use]
pub struct InheritedLock(File);

impl InheritedLock {
    pub fn wait(path: &Path) -> Result<Self> {
        store::make_private_dir(path.parent().unwrap_or(path))?;
        let lock = || {
            let file = File::options().append(true).create(true).open(path)?;
            file.lock()?;
            fcntl_setfd(&file, FdFlags::empty())?;
            Ok(Self(file))
        };
        Ok(lock().map_err(failed("lock", path))?)
    }
}

impl Drop for InheritedLock {
    fn drop(&mut self) {
        // This frees it even if a child has left a daemon behind. Failing that, closing the file will do.
        let _ = self.0.unlock();
    }
}
