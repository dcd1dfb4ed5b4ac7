//! A first pass over the files, which sets aside those that plainly have not changed.
//!
//! Nearly all of a status goes to `lstat`, and that is cheaper from a file's own folder than by its whole path.

use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::Path;

use bstr::ByteSlice;
use gix::index::entry::stat::{Options, Time};
use gix::index::entry::{Flags, Stat};
use gix::index::{Entry, State};
use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, fstat, openat, statat};

use super::id::Version;
use super::index::{IndexFlag, flag_of};
use super::names::path_of;
use crate::sys::fs::is_masked;

/// With fewer, starting a thread costs more than it saves.
pub(super) const ENTRIES_PER_THREAD: usize = 500;

pub(super) struct Preload<'a> {
    /// An index of only those entries that need a closer look.
    pub suspects: State,
    /// The permissions of each plain file and each folder that was met.
    pub modes: Vec<Seen<'a>>,
}

pub(super) struct Seen<'a> {
    pub name: &'a [u8],
    /// Its mode in the index, or in a tree.
    pub kind: u32,
    pub mode: u32,
}

/// Looks at the entries that begin with `prefix`.
pub(super) fn preload<'a>(index: &'a State, prefix: &[u8], top: &Path, options: Options) -> Preload<'a> {
    let entries = index.prefixed_entries(prefix.as_bstr()).unwrap_or_default();
    let sift = |share: &'a [Entry]| {
        let mut folders = OpenFolders { top, open: Vec::new(), seen: Vec::with_capacity(share.len()) };
        let is_suspect = |entry: &&'a Entry| {
            let is_plain = entry.stage_raw() == 0 && !entry.flags.contains(Flags::INTENT_TO_ADD);
            // git zeroes the size of an entry whose time it does not trust.
            let is_trusted = !entry.stat.is_racy(index.timestamp(), options) && entry.stat.size != 0;
            let matches = |(mode, stat): (u32, Stat)| mode == entry.mode.bits() && stat.matches(&entry.stat, options);
            let flag = flag_of(entry);
            let found = (flag != Some(IndexFlag::SkipWorktree))
                .then(|| folders.look(entry.path(index), entry.mode.bits()))
                .flatten();
            let is_hidden = || found.is_none() && is_masked(&top.join(path_of(entry.path(index))));
            flag.is_none() && !(is_plain && (is_trusted && found.is_some_and(matches) || is_hidden()))
        };
        (share.iter().filter(is_suspect).collect::<Vec<_>>(), folders.seen)
    };
    let sifted =
        in_shares(entries, ENTRIES_PER_THREAD, sift).into_iter().reduce(|(mut found, mut modes), (more, seen)| {
            found.extend(more);
            modes.extend(seen);
            (found, modes)
        });
    let (found, modes) = sifted.unwrap_or_default();
    let mut suspects = State::new(index.object_hash());
    suspects.set_timestamp(index.timestamp());
    for entry in found {
        suspects.dangerously_push_entry(entry.stat, entry.id, entry.flags, entry.mode, entry.path(index));
    }
    Preload { suspects, modes }
}

/// Divides the items among the cores, `least` or more to each. The results are in the items' order.
pub(super) fn in_shares<'a, T: Sync, R: Send>(
    items: &'a [T],
    least: usize,
    work: impl Fn(&'a [T]) -> R + Sync,
) -> Vec<R> {
    let share = if items.len() > least { items.len().div_ceil(crate::sys::cores()) } else { 0 };
    std::thread::scope(|scope| {
        let mut shares = items.chunks(share.max(least));
        let own = shares.next().unwrap_or_default();
        let workers: Vec<_> = shares.map(|share| scope.spawn(|| work(share))).collect();
        let others = workers.into_iter().map(|worker| worker.join().expect("a panic ends the process"));
        [work(own)].into_iter().chain(others).collect()
    })
}

/// The folders on the way to the last file, each with its name.
struct OpenFolders<'a, 'top> {
    top: &'top Path,
    open: Vec<(&'a [u8], OwnedFd)>,
    seen: Vec<Seen<'a>>,
}

impl<'a> OpenFolders<'a, '_> {
    /// A file's mode and `stat` as the index would have them. No link is followed.
    fn look(&mut self, path: &'a [u8], staged: u32) -> Option<(u32, Stat)> {
        let flags = OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        if self.open.is_empty() {
            self.open.push((b"", openat(CWD, self.top, flags, Mode::empty()).ok()?));
        }
        let (mut depth, mut name) = (0, path);
        while let Some(slash) = name.find_byte(b'/') {
            let folder = &name[..slash];
            if self.open.get(depth + 1).is_none_or(|(open, _)| *open != folder) {
                self.open.truncate(depth + 1);
                let opened = openat(self.at(depth), folder, flags, Mode::empty()).ok()?;
                self.see(&path[..path.len() - name.len() + slash], Version::FOLDER, fstat(&opened).ok()?.st_mode);
                self.open.push((folder, opened));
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
        if mode != Version::LINK && staged != Version::LINK {
            self.see(path, staged, found.st_mode);
        }
        // The index keeps the low 32 bits of each.
        let mtime = Time { secs: found.st_mtime as u32, nsecs: found.st_mtime_nsec as u32 };
        let ctime = Time { secs: found.st_ctime as u32, nsecs: found.st_ctime_nsec as u32 };
        let (dev, ino, size) = (found.st_dev as u32, found.st_ino as u32, found.st_size as u32);
        Some((mode, Stat { mtime, ctime, dev, ino, uid: found.st_uid, gid: found.st_gid, size }))
    }

    fn see(&mut self, name: &'a [u8], kind: u32, mode: impl Into<u32>) {
        self.seen.push(Seen { name, kind, mode: mode.into() & 0o7777 });
    }

    fn at(&self, depth: usize) -> BorrowedFd<'_> {
        self.open[depth].1.as_fd()
    }
}
