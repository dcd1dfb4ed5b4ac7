//! When each door was last really used. The time of an empty file holds it, so noting a use is one system call.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::PathBuf;
use std::time::SystemTime;

use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, utimensat};

use crate::authority::grant::Door;
use crate::store::{Store, Timestamp};

const FOLDER: &str = "used";

/// Nothing is lost but a line of `doctor`'s report if this fails, so it never says so.
pub fn note(store: &Store, door: Door) {
    // The kernel's own "now" lags, and could come out before the start of the session that is calling.
    let Some(now) = SystemTime::UNIX_EPOCH.elapsed().ok().and_then(|now| Timespec::try_from(now).ok()) else { return };
    let path = path(store, door);
    let touch = || utimensat(CWD, &path, &Timestamps { last_access: now, last_modification: now }, AtFlags::empty());
    if touch() == Err(rustix::io::Errno::NOENT) && prepare(store).is_ok() {
        let _ = touch();
    }
}

/// Makes the files that are missing, dated to mean "never". It makes no state folder for someone who has none.
pub(super) fn prepare(store: &Store) -> io::Result<()> {
    let allow_present =
        |error: io::Error| if error.kind() == io::ErrorKind::AlreadyExists { Ok(()) } else { Err(error) };
    fs::DirBuilder::new().mode(0o700).create(store.path(FOLDER)).or_else(allow_present)?;
    [Door::AgentHook, Door::Shell, Door::Shim, Door::GitHook].into_iter().try_for_each(|door| {
        let made = File::options().write(true).create_new(true).mode(0o600).open(path(store, door));
        made.and_then(|file| file.set_modified(SystemTime::UNIX_EPOCH)).or_else(allow_present)
    })
}

pub fn last(store: &Store, door: Door) -> Option<Timestamp> {
    let time = fs::metadata(path(store, door)).and_then(|found| found.modified()).ok()?;
    (time != SystemTime::UNIX_EPOCH).then(|| time.into())
}

fn path(store: &Store, door: Door) -> PathBuf {
    store.path(FOLDER).join(<&str>::from(door))
}
