//! Commits, trees and blobs exactly as they are stored: no replace refs, grafts, attributes or filters.

use std::fs::{self, File};
use std::path::Path;
use std::sync::Arc;

use gix::objs::{Find, FindHeader, Header, Kind};
use gix::odb::pack::cache;

use super::commit::{self, Commit};
use super::error::{Doing, Error, Result};
use super::id::ObjectId;
use super::location::Location;
use super::names::name_of;
use super::repository::Repo;
use super::subprocess::Git;
use crate::sys::Environment;

/// The size of each cache of a reader that meets the same objects again.
pub(super) const CACHE_SIZE: usize = 2 << 20;

/// A repository's objects. Each thread makes its own reader from this.
#[derive(Clone)]
pub struct Objects<'a> {
    stores: Vec<Arc<gix::odb::Store>>,
    hash: gix::hash::Kind,
    location: &'a Location,
    env: &'a Environment,
}

impl Repo {
    pub fn objects(&self) -> Objects<'_> {
        let (stores, hash) = (vec![self.gix.objects.store()], self.gix.object_hash());
        Objects { stores, hash, location: &self.location, env: &self.env }
    }

    pub fn commit(&self, id: ObjectId) -> Result<Commit> {
        self.objects().reader().commit(id)
    }

    pub fn tree_of(&self, commit: ObjectId) -> Result<ObjectId> {
        Ok(self.commit(commit)?.tree)
    }

    /// The first line of a commit's message.
    pub fn subject_of(&self, commit: ObjectId) -> Result<String> {
        Ok(self.commit(commit)?.subject())
    }

    /// `None` if the object is not here. A partial clone does not fetch it.
    pub fn object_size(&self, id: ObjectId) -> Option<u64> {
        match self.gix.try_find_header(id.0) {
            Ok(header) => Some(header?.size()),
            Err(_) => Some(self.objects().ask_header(id)?.size),
        }
    }

    pub fn blob_bytes(&self, id: ObjectId) -> Result<Vec<u8>> {
        self.objects().reader().read(id, Kind::Blob)
    }

    /// A blob as a checkout would write it at `path`, through its filters.
    pub fn blob_as_file(&self, id: ObjectId, path: &Path) -> Result<Vec<u8>> {
        let path = path.strip_prefix(self.location.top()).unwrap_or(path);
        let git = self.git()?.args(["cat-file", "--filters"]).arg("--path").arg(path);
        git.arg(id.to_string()).run()
    }

    pub fn add_blob(&self, bytes: &[u8]) -> Result<ObjectId> {
        self.gix.write_blob(bytes).map(ObjectId::from).doing("write an object")
    }

    /// Whether the file or link at `path` has exactly this blob's bytes.
    pub fn holds_blob(&self, path: &Path, id: ObjectId) -> bool {
        let hash = || {
            let found = fs::symlink_metadata(path).ok().filter(|found| Some(found.len()) == self.object_size(id))?;
            let mut hasher = gix::hash::io::Write::new(std::io::sink(), id.0.kind());
            hasher.hash.update(format!("blob {}\0", found.len()).as_bytes());
            if found.is_file() {
                std::io::copy(&mut File::open(path).ok()?, &mut hasher).ok()?;
            } else {
                hasher.hash.update(name_of(&fs::read_link(path).ok()?));
            }
            hasher.hash.try_finalize().ok()
        };
        hash() == Some(id.0)
    }

    /// With the objects of a push that is not accepted yet, which git keeps in a folder of their own, and with all that
    /// a clone's lender has.
    pub fn all_objects(&self) -> Result<Objects<'_>> {
        let mut objects = self.objects();
        let incoming = self.env.get("GIT_QUARANTINE_PATH").map(|folder| self.env.cwd().join(folder));
        let lenders = self.location.loan.as_ref().map(|loan| loan.lender().join("objects"));
        for folder in incoming.into_iter().chain(lenders).filter(|folder| folder.is_dir()) {
            objects.stores.push(objects.store_at(&folder)?);
        }
        Ok(objects)
    }
}

impl<'a> Objects<'a> {
    /// The same objects, with nothing mapped. The pages of packs that were read stay in memory until `self` is dropped.
    pub fn afresh(&self) -> Result<Self> {
        let stores = self.stores.iter().map(|store| self.store_at(store.path())).collect::<Result<_>>()?;
        Ok(Self { stores, ..self.clone() })
    }

    fn store_at(&self, folder: &Path) -> Result<Arc<gix::odb::Store>> {
        Ok(gix::odb::at(folder, self.hash).doing(format!("open {}", folder.display()))?.store())
    }

    /// A reader that shares nothing with the repository's, and lets go of all that it has read when it is dropped.
    pub fn open(&self) -> Result<History<'a>> {
        Ok(self.afresh()?.cached_reader())
    }

    pub fn reader(&self) -> History<'a> {
        let handle = |store: &Arc<gix::odb::Store>| {
            let mut handle = store.to_cache();
            handle.ignore_replacements = true;
            handle
        };
        History { stores: self.stores.iter().map(handle).collect(), objects: self.clone() }
    }

    /// A reader for a run of neighbouring commits, which share most of their trees and blobs.
    pub fn cached_reader(&self) -> History<'a> {
        let mut history = self.reader();
        for store in &mut history.stores {
            store.set_pack_cache(|| Box::new(cache::lru::MemoryCappedHashmap::new(CACHE_SIZE)));
            store.set_object_cache(|| Box::new(cache::object::MemoryCappedHashmap::new(CACHE_SIZE / 2)));
        }
        history
    }

    fn cat_file(&self) -> Result<Git> {
        // Only a `Repo` knows which of a clone's settings must not be obeyed.
        let git = Repo::open(self.location.clone(), self.env)?.git()?.env("GIT_NO_REPLACE_OBJECTS", "1");
        Ok(git.setting("core.packedGitWindowSize", "16m").setting("core.packedGitLimit", "64m").arg("cat-file"))
    }

    /// gix maps a whole pack into memory, which a `ulimit` may forbid. git maps a part at a time.
    fn ask_header(&self, id: ObjectId) -> Option<Header> {
        let git = self.cat_file().ok()?.arg("--batch-check=%(objecttype) %(objectsize)");
        let answer = String::from_utf8(git.input(format!("{id}\n")).run().ok()?).ok()?;
        let (kind, size) = answer.trim_end().split_once(' ')?;
        Some(Header { kind: Kind::from_bytes(kind.as_bytes()).ok()?, size: size.parse().ok()? })
    }

    fn ask_bytes(&self, id: ObjectId, kind: Kind) -> Result<Vec<u8>> {
        self.cat_file()?.args([kind.to_string(), id.to_string()]).run()
    }

    /// The commits whose parents a shallow clone left out, sorted.
    pub fn shallow(&self) -> Vec<ObjectId> {
        let listed = fs::read_to_string(self.location.common_dir.join("shallow")).unwrap_or_default();
        let mut ids: Vec<ObjectId> =
            listed.lines().filter_map(|line| ObjectId::from_hex(line.as_bytes()).ok()).collect();
        ids.sort();
        ids
    }
}

/// One thread's reader of objects.
pub struct History<'a> {
    stores: Vec<gix::odb::Handle>,
    pub(super) objects: Objects<'a>,
}

impl History<'_> {
    pub fn empty_tree(&self) -> ObjectId {
        ObjectId(self.objects.hash.empty_tree())
    }

    pub fn commit(&self, id: ObjectId) -> Result<Commit> {
        Commit::parse(&self.read(id, Kind::Commit)?).ok_or("it is malformed").doing(format!("read commit {id}"))
    }

    pub fn has(&self, id: ObjectId) -> bool {
        self.stores.iter().any(|store| gix::objs::Exists::exists(store, &id.0))
    }

    /// Whether one pack holds both commits, `first` ahead of `second`.
    ///
    /// A packed object is a delta against one ahead of it, so reading in the pack's order is several times faster.
    pub fn packs_in_order(&self, first: ObjectId, second: ObjectId) -> bool {
        let place = |id: ObjectId| gix::odb::pack::Find::try_find(&self.stores[0], &id.0, &mut Vec::new()).ok()??.1;
        place(first).zip(place(second)).is_some_and(|(a, b)| a.pack_id == b.pack_id && a.pack_offset < b.pack_offset)
    }

    /// A blob's bytes, unless there are more than `limit` of them.
    pub fn blob(&self, id: ObjectId, limit: u64) -> Result<Option<Vec<u8>>> {
        let header = |store: &gix::odb::Handle| store.try_header(&id.0).unwrap_or_else(|_| self.objects.ask_header(id));
        if self.stores.iter().find_map(header).is_some_and(|header| header.size > limit) {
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

    pub(super) fn read(&self, id: ObjectId, kind: Kind) -> Result<Vec<u8>> {
        match self.find(id)? {
            Some((found, bytes)) if found == kind => Ok(bytes),
            Some((found, _)) => Err(format!("it is a {found}")).doing(format!("read {id} as a {kind}")),
            // In a partial clone, git fetches it.
            None => self.objects.ask_bytes(id, kind),
        }
    }

    fn find(&self, id: ObjectId) -> Result<Option<(Kind, Vec<u8>)>> {
        let mut bytes = Vec::new();
        for store in self.stores.iter().rev() {
            match store.try_find(&id.0, &mut bytes) {
                Ok(Some(found)) => return Ok(Some((found.kind, found.data.to_vec()))),
                Ok(None) => {}
                Err(source) => {
                    let failed = || Error::Other { doing: format!("read object {id}"), source: Box::new(source) };
                    let kind = self.objects.ask_header(id).ok_or_else(failed)?.kind;
                    return Ok(Some((kind, self.objects.ask_bytes(id, kind)?)));
                }
            }
        }
        Ok(None)
    }
}
