//! Where each repository was last seen, so that what is filed under its path can follow it.
//!
//! A random id in the git folder says which repository it is. The place is kept here, where a copied or forged git
//! folder cannot choose it.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::ids::RepositoryId;
use super::{Error, Lock, RawPath, Record, Result, Store, Timestamp, random_hex, record};
use crate::repo::Location;

/// Where a repository is.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    /// The git folder that all checkouts share.
    pub git_dir: RawPath,
    /// The main checkout, if it has one and that can be told.
    pub checkout: Option<RawPath>,
}

impl Site {
    pub fn of(location: &Location) -> Self {
        let main = Location::at(location.main_checkout()).filter(|main| main.git_dir == location.repository());
        Self { git_dir: location.repository().into(), checkout: main.and_then(|main| main.work_dir).map(RawPath) }
    }

    /// The usual layout around a git folder that is no longer there to be asked.
    pub fn around(git_dir: &Path) -> Self {
        let checkout = git_dir.parent().filter(|_| git_dir.ends_with(".git"));
        Self { git_dir: git_dir.into(), checkout: checkout.map(RawPath::from) }
    }

    fn is_same(&self, other: &Self) -> bool {
        let checkouts = self.checkout.as_ref().zip(other.checkout.as_ref());
        self.git_dir == other.git_dir && checkouts.is_none_or(|(ours, theirs)| ours == theirs)
    }
}

/// A repository's change of place.
pub struct Move {
    pub from: Site,
    pub to: Site,
    /// Its other checkouts that have moved too.
    pub lanes: Vec<(PathBuf, PathBuf)>,
    /// When another repository took the old place. What was stored for that place since then is the other's.
    succeeded: Option<Timestamp>,
}

impl Move {
    /// Whether something that was stored at this time belongs to the repository that moved.
    pub fn covers(&self, stored: Timestamp) -> bool {
        self.succeeded.is_none_or(|succeeded| stored < succeeded)
    }

    /// Where a path is now, if it has moved.
    pub fn new_path(&self, path: &Path) -> Option<PathBuf> {
        let lanes = self.lanes.iter().map(|(from, to)| (&**from, &**to));
        let git_dir = (&*self.from.git_dir, &*self.to.git_dir);
        let checkout = self.from.checkout.as_deref().zip(self.to.checkout.as_deref());
        let (to, rest) =
            lanes.chain([git_dir]).chain(checkout).find_map(|(from, to)| Some((to, path.strip_prefix(from).ok()?)))?;
        Some(to.iter().chain(rest).collect())
    }

    /// Rewrites the paths that have moved, and says whether any had.
    pub fn rewrite<'a>(&self, paths: impl IntoIterator<Item = &'a mut RawPath>) -> bool {
        paths.into_iter().filter_map(|path| self.new_path(path).map(|new| path.0 = new)).count() > 0
    }
}

#[derive(Serialize, Deserialize)]
struct IdNote {
    id: RepositoryId,
}

impl Record for IdNote {
    const VERSION: u32 = 1;
}

#[derive(Serialize, Deserialize)]
struct LastSeen {
    #[serde(flatten)]
    site: Site,
    /// When it came to be there.
    since: Timestamp,
    /// The inode of its first git folder, which a rename keeps and a copy does not.
    inode: Option<u64>,
}

impl Record for LastSeen {
    const VERSION: u32 = 1;
}

/// What the store makes of a repository that it is shown.
pub enum Recognition {
    Unmoved,
    /// It has not been seen before, or it is a copy of one that is still in its place.
    New,
    Moved(Move),
}

pub struct Repositories {
    folder: PathBuf,
}

impl Repositories {
    pub fn of(store: &Store) -> Self {
        Self { folder: store.path("repositories") }
    }

    /// Held while a move is followed.
    pub fn lock(&self) -> Result<Lock> {
        Lock::wait(&self.folder.join("lock"))
    }

    pub fn recognise(&self, site: &Site) -> Result<Recognition> {
        let Some((id, last)) = self.last_seen(&site.git_dir)? else { return Ok(Recognition::New) };
        let is_original = || last.inode == inode_of(site);
        Ok(if last.site.is_same(site) {
            Recognition::Unmoved
        } else if last.site.git_dir != site.git_dir && id_in(&last.site.git_dir) == Some(id) && !is_original() {
            Recognition::New
        } else {
            Recognition::Moved(self.moved(last.site, site.clone())?)
        })
    }

    pub fn moved(&self, from: Site, to: Site) -> Result<Move> {
        let is_successor = |last: &LastSeen| last.site.git_dir == from.git_dir && from.git_dir != to.git_dir;
        let other = self.last_seen(&from.git_dir)?.filter(|(id, _)| id_in(&to.git_dir).as_ref() != Some(id));
        let successor = other.map(|(_, last)| last).filter(is_successor);
        Ok(Move { succeeded: successor.map(|last| last.since), lanes: Vec::new(), from, to })
    }

    /// Makes room at a place for a repository that has moved there. Whichever was there before has gone somewhere
    /// unknown, so `follow` files its things beside that place until it is seen again.
    pub fn vacate<E: From<Error>>(&self, moved: &Move, follow: impl Fn(&Move) -> Result<(), E>) -> Result<(), E> {
        for path in
            record::paths_in(&self.folder, "json")?.into_iter().filter(|_| moved.from.git_dir != moved.to.git_dir)
        {
            let Ok(Some(LastSeen { site: from, since, inode })) = record::read(&path) else { continue };
            if from.git_dir == moved.to.git_dir {
                let mut aside = from.checkout.as_ref().unwrap_or(&from.git_dir).as_os_str().to_owned();
                aside.extend([".moved-".as_ref(), path.file_stem().unwrap_or_default()]);
                let to = Site::around(&Path::new(&aside).join(".git"));
                follow(&Move { from, to: to.clone(), lanes: Vec::new(), succeeded: None })?;
                record::write(&path, &LastSeen { site: to, since, inode })?;
            }
        }
        Ok(())
    }

    /// Gives a new repository, or a copy, an id of its own. One that another state folder has given it is kept.
    pub fn add(&self, site: &Site, since: Timestamp) -> Result<()> {
        let given = id_in(&site.git_dir).filter(|id| !self.path(id).exists());
        let id = given.unwrap_or_else(|| RepositoryId::derived([random_hex::<16>()]));
        record::write(&self.path(&id), &LastSeen { site: site.clone(), since, inode: inode_of(site) })?;
        record::write(&note_in(&site.git_dir), &IdNote { id })
    }

    /// Notes where a repository has moved to.
    pub fn arrive(&self, site: &Site) -> Result<()> {
        let Some((id, last)) = self.last_seen(&site.git_dir)? else { return self.add(site, Timestamp::now()) };
        record::write(&self.path(&id), &LastSeen { site: site.clone(), since: Timestamp::now(), ..last })
    }

    /// Takes the id out of the git folder, and forgets the place.
    pub fn forget(&self, site: &Site) -> Result<()> {
        if let Some((id, _)) = self.last_seen(&site.git_dir)?.filter(|(_, last)| last.site.is_same(site)) {
            record::remove(&self.path(&id))?;
        }
        record::remove(&note_in(&site.git_dir))
    }

    fn last_seen(&self, git_dir: &Path) -> Result<Option<(RepositoryId, LastSeen)>> {
        let Some(id) = id_in(git_dir) else { return Ok(None) };
        Ok(record::read(&self.path(&id))?.map(|last| (id, last)))
    }

    fn path(&self, id: &RepositoryId) -> PathBuf {
        self.folder.join(id.as_str()).with_extension("json")
    }
}

fn note_in(git_dir: &Path) -> PathBuf {
    git_dir.join("lanekeeper/id.json")
}

fn inode_of(site: &Site) -> Option<u64> {
    site.git_dir.metadata().ok().map(|found| found.ino())
}

/// A note that cannot be read names no repository, and is replaced. A link that a move has left behind has none.
fn id_in(git_dir: &Path) -> Option<RepositoryId> {
    git_dir.canonicalize().ok().filter(|real| real == git_dir)?;
    record::read::<IdNote>(&note_in(git_dir)).ok()?.map(|note| note.id)
}
