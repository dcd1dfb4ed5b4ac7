//! The paths at which two trees differ.

use std::cmp::Ordering;
use std::path::Path;

use bstr::{BString, ByteSlice};
use gix::objs::Kind;
use serde::Serialize;

use super::error::{Doing, Result};
use super::id::{ObjectId, Version};
use super::names::path_of;
use super::objects::History;
use super::pathspec::Paths;
use super::repository::Repo;

/// git's own default limit on a tree's depth.
const MAX_DEPTH: usize = 2048;

/// One path, with what it held and what it holds.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Difference {
    pub path: BString,
    pub old: Option<Version>,
    pub new: Option<Version>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Added,
    Modified,
    Deleted,
}

impl Difference {
    pub fn kind(&self) -> ChangeKind {
        match (self.old, self.new) {
            (None, _) => ChangeKind::Added,
            (_, None) => ChangeKind::Deleted,
            _ => ChangeKind::Modified,
        }
    }

    /// From the top.
    pub fn file(&self) -> &Path {
        path_of(&self.path)
    }
}

impl Repo {
    /// The paths at which two commits or trees differ. `None` has no files. A rename is a deletion and an addition.
    pub fn differences(
        &self,
        old: Option<ObjectId>,
        new: Option<ObjectId>,
        paths: Paths<'_>,
    ) -> Result<Vec<Difference>> {
        if old == new {
            return Ok(Vec::new());
        }
        let (history, mut scope, mut differences) = (self.objects().reader(), self.scope(paths)?, Vec::new());
        let tree = |id: Option<ObjectId>| -> Result<_> {
            let id = id.unwrap_or(history.empty_tree());
            history.peel(id)?.map_or(Ok(id), |commit| Ok(history.commit(commit)?.tree))
        };
        history.compare(tree(old)?, tree(new)?, |difference| {
            let is_submodule = [difference.old, difference.new].into_iter().flatten().any(Version::is_submodule);
            differences.extend(Some(difference).filter(|it| scope.holds(&it.path, is_submodule)));
            Ok(())
        })?;
        Ok(differences)
    }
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
    fn peek(&self, id_length: usize) -> Option<(&[u8], Version, usize)> {
        let rest = self.rest();
        let name_end = rest.find_byte(0)?;
        let (mode, name) = rest[..name_end].split_once_str(" ")?;
        let stored = u32::from_str_radix(mode.to_str().ok()?, 8).ok()?;
        let mode = match stored & 0o170_000 {
            0o100_000 if stored & 0o100 == 0 => Version::FILE,
            0o100_000 => Version::PROGRAM,
            kind @ (Version::FOLDER | Version::LINK) => kind,
            _ => Version::SUBMODULE,
        };
        let length = name_end + 1 + id_length;
        let id = ObjectId(gix::ObjectId::from_bytes_or_panic(rest.get(name_end + 1..length)?));
        Some((name, Version { mode, id }, length))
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
fn sort_key(name: &[u8], entry: Version) -> impl Iterator<Item = u8> {
    name.iter().copied().chain((entry.is_folder()).then_some(b'/'))
}

impl History<'_> {
    /// Visits each path that differs, in byte order. Folders that are the same on both sides are not read.
    pub fn compare(&self, old: ObjectId, new: ObjectId, mut visit: impl FnMut(Difference) -> Result<()>) -> Result<()> {
        let id_length = old.as_bytes().len();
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

            if entry.is_folder() {
                if levels.len() > MAX_DEPTH {
                    return failed("folders are nested too deep");
                }
                path.push(b'/');
                let sides = [self.listing(old.map(|old| old.id))?, self.listing(new.map(|new| new.id))?];
                levels.push(Level(sides, path.len()));
            } else if old != new {
                visit(Difference { path: path.clone().into(), old, new })?;
            }
        }
        Ok(())
    }

    /// What a tree holds at a path of names with slashes between them.
    pub fn entry_at(&self, tree: ObjectId, path: &[u8]) -> Result<Option<Version>> {
        let mut found = Version { mode: Version::FOLDER, id: tree };
        for wanted in path.split_str("/").filter(|name| !matches!(*name, b"" | b".")) {
            let entry = if found.is_folder() { self.find_entry(found.id, |name, _| name == wanted)? } else { None };
            let Some(entry) = entry else { return Ok(None) };
            found = entry;
        }
        Ok(Some(found))
    }

    /// The first of one tree's own entries that is wanted.
    pub(super) fn find_entry(
        &self,
        tree: ObjectId,
        mut is_wanted: impl FnMut(&[u8], Version) -> bool,
    ) -> Result<Option<Version>> {
        let mut listing = self.listing(Some(tree))?;
        while !listing.rest().is_empty() {
            let Some((name, entry, length)) = listing.peek(tree.as_bytes().len()) else {
                return Err("it is malformed").doing(format!("read tree {tree}"));
            };
            if is_wanted(name, entry) {
                return Ok(Some(entry));
            }
            listing.at += length;
        }
        Ok(None)
    }

    /// Every file in a tree, at any depth, with `prefix` before its path.
    pub(super) fn files_in(&self, tree: ObjectId, prefix: &[u8]) -> Result<Vec<(BString, Version)>> {
        let mut files = Vec::new();
        self.compare(self.empty_tree(), tree, |Difference { path, new, .. }| {
            files.extend(new.map(|new| ([prefix, &path].concat().into(), new)));
            Ok(())
        })?;
        Ok(files)
    }

    /// One tree's own entries.
    pub fn entries(&self, tree: ObjectId) -> Result<Vec<(BString, Version)>> {
        let mut entries = Vec::new();
        self.find_entry(tree, |name, entry| {
            entries.push((name.into(), entry));
            false
        })?;
        Ok(entries)
    }

    fn listing(&self, tree: Option<ObjectId>) -> Result<Listing> {
        let stored = tree.filter(|id| !id.0.is_empty_tree()).map(|id| self.read(id, Kind::Tree));
        Ok(Listing { bytes: stored.transpose()?.unwrap_or_default(), at: 0 })
    }
}
