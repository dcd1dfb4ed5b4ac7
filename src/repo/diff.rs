//! The paths at which two trees differ.

use std::cmp::Ordering;

use bstr::{BStr, ByteSlice};
use gix::objs::Kind;

use super::History;
use crate::repo::{Doing, ObjectId, Result};

/// git's own default limit on a tree's depth.
const MAX_DEPTH: usize = 2048;
const FOLDER: u32 = 0o040_000;

/// A file, link or submodule.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Entry {
    /// One of the modes that git writes today.
    pub mode: u32,
    pub id: ObjectId,
}

impl Entry {
    pub fn is_file(self) -> bool {
        matches!(self.mode, 0o100_644 | 0o100_755)
    }
}

/// One path, with what it held and what it holds.
pub struct Difference<'a> {
    pub path: &'a BStr,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

/// What is still to be read of one tree.
struct Listing {
    bytes: Vec<u8>,
    at: usize,
}

/// The two sides of one folder, and how long the folder's path is.
struct Level([Listing; 2], usize);

impl Listing {
    fn rest(&self) -> &[u8] {
        &self.bytes[self.at..]
    }

    /// The next entry's name, content and stored length. `None` at the end, or if it is malformed.
    fn peek(&self, id_length: usize) -> Option<(&[u8], Entry, usize)> {
        let rest = self.rest();
        let name_end = rest.find_byte(0)?;
        let (mode, name) = rest[..name_end].split_once_str(" ")?;
        let stored = u32::from_str_radix(mode.to_str().ok()?, 8).ok()?;
        let mode = match stored & 0o170_000 {
            0o100_000 if stored & 0o100 == 0 => 0o100_644,
            0o100_000 => 0o100_755,
            kind @ (FOLDER | 0o120_000) => kind,
            _ => 0o160_000,
        };
        let length = name_end + 1 + id_length;
        let id = ObjectId::from_bytes_or_panic(rest.get(name_end + 1..length)?);
        Some((name, Entry { mode, id }, length))
    }
}

impl Level {
    /// Passes the entries that both sides store alike, which is nearly all of them.
    fn skip_shared(&mut self, id_length: usize) {
        let [old, new] = &mut self.0;
        while let Some(entry) = old.rest().find_byte(0).and_then(|end| old.rest().get(..end + 1 + id_length))
            && new.rest().starts_with(entry)
        {
            let length = entry.len();
            old.at += length;
            new.at += length;
        }
    }
}

/// A folder sorts as if its name ended in a slash.
fn sort_key(name: &[u8], entry: Entry) -> impl Iterator<Item = u8> {
    name.iter().copied().chain((entry.mode == FOLDER).then_some(b'/'))
}

impl History<'_> {
    /// Visits each path that differs, in byte order. Folders that are the same on both sides are not read.
    pub fn compare(
        &self,
        old: ObjectId,
        new: ObjectId,
        mut visit: impl FnMut(Difference<'_>) -> Result<()>,
    ) -> Result<()> {
        let id_length = self.objects.hash.len_in_bytes();
        let failed = |why: &str| Err(why).doing(format!("compare tree {old} with {new}"));
        let mut path = Vec::new();
        let mut levels = vec![Level([self.listing(Some(old))?, self.listing(Some(new))?], 0)];
        while let Some(level) = levels.last_mut() {
            level.skip_shared(id_length);
            let mut next = [0, 1].map(|side| level.0[side].peek(id_length));
            if (0..2).any(|side| next[side].is_none() && !level.0[side].rest().is_empty()) {
                return failed("a tree is malformed");
            }
            if let [Some(old), Some(new)] = next {
                match sort_key(old.0, old.1).cmp(sort_key(new.0, new.1)) {
                    Ordering::Less => next[1] = None,
                    Ordering::Greater => next[0] = None,
                    Ordering::Equal => {}
                }
            }
            let Some((name, entry, _)) = next[0].or(next[1]) else {
                levels.pop();
                continue;
            };
            path.truncate(level.1);
            path.extend(name);
            let [old, new] = next.map(|side| side.map(|(_, entry, _)| entry));
            let lengths = next.map(|side| side.map_or(0, |(_, _, length)| length));
            level.0.iter_mut().zip(lengths).for_each(|(listing, length)| listing.at += length);

            if entry.mode == FOLDER {
                if levels.len() > MAX_DEPTH {
                    return failed("folders are nested too deep");
                }
                path.push(b'/');
                let sides = [self.listing(old.map(|old| old.id))?, self.listing(new.map(|new| new.id))?];
                levels.push(Level(sides, path.len()));
            } else if old != new {
                visit(Difference { path: path.as_bstr(), old, new })?;
            }
        }
        Ok(())
    }

    /// What a tree holds at a path of names with slashes between them.
    pub fn entry_at(&self, tree: ObjectId, path: &[u8]) -> Result<Option<Entry>> {
        let mut found = Entry { mode: FOLDER, id: tree };
        for wanted in path.split_str("/").filter(|name| !matches!(*name, b"" | b".")) {
            let mut listing = self.listing((found.mode == FOLDER).then_some(found.id))?;
            found = loop {
                match listing.peek(self.objects.hash.len_in_bytes()) {
                    None => return Ok(None),
                    Some((name, entry, _)) if name == wanted => break entry,
                    Some((_, _, length)) => listing.at += length,
                }
            };
        }
        Ok(Some(found))
    }

    fn listing(&self, tree: Option<ObjectId>) -> Result<Listing> {
        let stored = tree.filter(|id| !id.is_empty_tree()).map(|id| self.read(id, Kind::Tree));
        Ok(Listing { bytes: stored.transpose()?.unwrap_or_default(), at: 0 })
    }
}
