//! Commits, trees and blobs exactly as they are stored: no replace refs, grafts, attributes or filters.

mod commit;
mod rewrite;
mod staging;
mod trees;
mod walk;

use std::path::{Path, PathBuf};

use gix::objs::{Find, FindHeader, Kind};
use gix::odb::pack::cache;

pub use commit::{Author, Commit};
pub use trees::{Difference, Entry};
pub use walk::Range;

use super::{Doing, Error, Git, ObjectId, Repo, Result};
use crate::sys::Environment;

/// The size of each cache of a reader that goes through many commits.
const CACHE_SIZE: usize = 2 << 20;

/// Where a repository's objects are. Each thread opens its own reader from this.
#[derive(Clone)]
pub struct Objects<'a> {
    folders: Vec<PathBuf>,
    hash: gix::hash::Kind,
    top: &'a Path,
    common_dir: &'a Path,
    env: &'a Environment,
}

impl Repo {
    pub fn objects(&self) -> Objects<'_> {
        let common_dir = &self.location.common_dir;
        // Until a push is accepted, git keeps its objects in a folder of their own.
        let incoming = self.env.get("GIT_QUARANTINE_PATH").map(|folder| self.env.cwd().join(folder));
        let folders = [common_dir.join("objects")].into_iter().chain(incoming.filter(|folder| folder.is_dir()));
        let (top, env) = (self.location.top(), &self.env);
        Objects { folders: folders.collect(), hash: self.gix.object_hash(), top, common_dir, env }
    }
}

impl<'a> Objects<'a> {
    pub fn open(&self) -> Result<History<'a>> {
        let open = |folder: &PathBuf| gix::odb::at(folder, self.hash).doing(format!("open {}", folder.display()));
        Ok(History { stores: self.folders.iter().map(open).collect::<Result<_>>()?, objects: self.clone() })
    }

    /// A reader for a run of neighbouring commits, which share most of their trees and blobs.
    pub fn open_cached(&self) -> Result<History<'a>> {
        let mut history = self.open()?;
        for store in &mut history.stores {
            store.set_pack_cache(|| Box::new(cache::lru::MemoryCappedHashmap::new(CACHE_SIZE)));
        }
        Ok(history)
    }

    /// The commits whose parents a shallow clone left out, sorted.
    pub fn shallow(&self) -> Vec<ObjectId> {
        let listed = std::fs::read_to_string(self.common_dir.join("shallow")).unwrap_or_default();
        let mut ids: Vec<ObjectId> = listed.lines().filter_map(|line| line.parse().ok()).collect();
        ids.sort();
        ids
    }
}

/// A reader of objects. The packs that it has touched stay in memory until it is dropped.
pub struct History<'a> {
    stores: Vec<gix::odb::Handle>,
    objects: Objects<'a>,
}

impl History<'_> {
    pub fn empty_tree(&self) -> ObjectId {
        ObjectId::empty_tree(self.objects.hash)
    }

    pub fn commit(&self, id: ObjectId) -> Result<Commit> {
        Commit::parse(&self.read(id, Kind::Commit)?).ok_or("it is malformed").doing(format!("read commit {id}"))
    }

    pub fn has(&self, id: ObjectId) -> bool {
        self.stores.iter().any(|store| gix::objs::Exists::exists(store, &id))
    }

    /// A blob's bytes, unless there are more than `limit` of them.
    pub fn blob(&self, id: ObjectId, limit: u64) -> Result<Option<Vec<u8>>> {
        let mut headers = self.stores.iter().filter_map(|store| store.try_header(&id).ok().flatten());
        if headers.next().is_some_and(|header| header.size > limit) {
            return Ok(None);
        }
        Ok(Some(self.read(id, Kind::Blob)?).filter(|bytes| bytes.len() as u64 <= limit))
    }

    /// The commit that an id names, through any tags. `None` for anything else, and for what is not here.
    pub fn peel(&self, mut id: ObjectId) -> Result<Option<ObjectId>> {
        loop {
            match self.find(id)? {
                Some((Kind::Commit, _)) => return Ok(Some(id)),
                Some((Kind::Tag, tag)) => match commit::first_id(&tag, "object ") {
                    Some(target) => id = target,
                    None => return Ok(None),
                },
                _ => return Ok(None),
            }
        }
    }

    fn read(&self, id: ObjectId, kind: Kind) -> Result<Vec<u8>> {
        match self.find(id)? {
            Some((found, bytes)) if found == kind => Ok(bytes),
            Some((found, _)) => Err(format!("it is a {found}")).doing(format!("read {id} as a {kind}")),
            // In a partial clone, git fetches it.
            None => {
                let git = Git::in_dir(self.objects.top, self.objects.env)?.env("GIT_NO_REPLACE_OBJECTS", "1");
                git.args(["cat-file", &kind.to_string(), &id.to_string()]).run()
            }
        }
    }

    fn find(&self, id: ObjectId) -> Result<Option<(Kind, Vec<u8>)>> {
        let mut bytes = Vec::new();
        for store in self.stores.iter().rev() {
            let failed = |source| Error::Other { doing: format!("read object {id}"), source: Box::new(source) };
            if let Some(found) = store.try_find(&id, &mut bytes).map_err(failed)? {
                return Ok(Some((found.kind, found.data.to_vec())));
            }
        }
        Ok(None)
    }
}
