//! A first pass over the files, which sets aside those that plainly have not changed.
//!
//! Nearly all of a status goes to `lstat`, and that is cheaper from a file's own folder than by its whole path.

use std::num::NonZero;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::Path;

use bstr::ByteSlice;
use gix::index::entry::stat::{Options, Time};
use gix::index::entry::{Flags, Stat};
use gix::index::{Entry, State};
use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, openat, statat};

use super::id::Version;
use super::index::flag_of;

/// With fewer, starting a thread costs more than it saves.
pub(super) const ENTRIES_PER_THREAD: usize = 500;

/// An index of only those entries, among the ones that begin with `prefix`, that need a closer look.
pub(super) fn suspects(index: &State, prefix: &[u8], top: &Path, options: Options) -> State {
    let entries = index.prefixed_entries(prefix.as_bstr()).unwrap_or_default();
    let sift = |share: &'_ [Entry]| -> Vec<Entry> {
        let mut folders = OpenFolders { top, open: Vec::new() };
        let mut is_unchanged = |entry: &Entry| {
            let is_plain = entry.stage_raw() == 0 && !entry.flags.contains(Flags::INTENT_TO_ADD);
            // git zeroes the size of an entry whose time it does not trust.
            let is_trusted = !entry.stat.is_racy(index.timestamp(), options) && entry.stat.size != 0;
            let matches = |(mode, stat): (u32, Stat)| mode == entry.mode.bits() && stat.matches(&entry.stat, options);
            is_plain && is_trusted && folders.look(entry.path(index)).is_some_and(matches)
        };
        share.iter().filter(|entry| flag_of(entry).is_none() && !is_unchanged(entry)).cloned().collect()
    };
    let cores = || std::thread::available_parallelism().map_or(1, NonZero::get);
    let share = if entries.len() > ENTRIES_PER_THREAD { entries.len().div_ceil(cores()) } else { 0 };
    let found = std::thread::scope(|scope| {
        let mut shares = entries.chunks(share.max(ENTRIES_PER_THREAD));
        let own = shares.next().unwrap_or_default();
        let workers: Vec<_> = shares.map(|share| scope.spawn(|| sift(share))).collect();
        let mut found = sift(own);
        found.extend(workers.into_iter().flat_map(|worker| worker.join().expect("a panic ends the process")));
        found
    });
    let mut suspects = State::new(index.object_hash());
    suspects.set_timestamp(index.timestamp());
    for entry in found {
        suspects.dangerously_push_entry(entry.stat, entry.id, entry.flags, entry.mode, entry.path(index));
    }
    suspects
}

/// The folders on the way to the last file, each with its name.
struct OpenFolders<'a> {
    top: &'a Path,
    open: Vec<(&'a [u8], OwnedFd)>,
}

impl<'a> OpenFolders<'a> {
    /// A file's mode and `stat` as the index would have them. No link is followed.
    fn look(&mut self, path: &'a [u8]) -> Option<(u32, Stat)> {
        let flags = OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        if self.open.is_empty() {
            self.open.push((b"", openat(CWD, self.top, flags, Mode::empty()).ok()?));
        }
        let (mut depth, mut name) = (0, path);
        while let Some(slash) = name.find_byte(b'/') {
            let folder = &name[..slash];
            if self.open.get(depth + 1).is_none_or(|(open, _)| *open != folder) {
                self.open.truncate(depth + 1);
                self.open.push((folder, openat(self.at(depth), folder, flags, Mode::empty()).ok()?));
            }
            (depth, name) = (depth + 1, &name[slash + 1..]);
        }
        let found = statat(self.at(depth), name, AtFlags::SYMLINK_NOFOLLOW).ok()?;
        let mode = match FileType::from_raw_mode(found.st_mode) {
            FileType::RegularFile if found.st_mode & 0o100 == 0 => Version::FILE,
            FileType::RegularFile => Version::PROGRAM,
            FileType::Symlink => Version::LINK,
            _ => return None,
        };
        // The index keeps the low 32 bits of each.
        let mtime = Time { secs: found.st_mtime as u32, nsecs: found.st_mtime_nsec as u32 };
        let ctime = Time { secs: found.st_ctime as u32, nsecs: found.st_ctime_nsec as u32 };
        let (dev, ino, size) = (found.st_dev as u32, found.st_ino as u32, found.st_size as u32);
        Some((mode, Stat { mtime, ctime, dev, ino, uid: found.st_uid, gid: found.st_gid, size }))
    }

    fn at(&self, depth: usize) -> BorrowedFd<'_> {
        self.open[depth].1.as_fd()
    }
}
