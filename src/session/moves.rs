//! Keeping a repository's lanes, snapshots, sessions and trust when its folder is renamed or moved.

use std::path::Path;

use super::error::Result;
use crate::authority::grant::StandingGrant;
use crate::authority::trust::RepositoryConfig;
use crate::repo::{Loan, Location, Repo, Worktree};
use crate::setup::clients::Receipts;
use crate::snapshot::SnapshotStore;
use crate::snapshot::timeline::Timelines;
use crate::store::lanes::Registry;
use crate::store::repositories::{Move, Recognition, Repositories, Site};
use crate::store::{Session, Store, Timestamp};
use crate::sys::Environment;

/// Notes where a repository is, before the first thing is stored for it. `since` is that thing's date.
pub fn start_tracking(store: &Store, location: &Location, since: Timestamp) {
    if !is_in_use(location) {
        // A git folder that cannot be written is no reason to refuse the work.
        let _ = Repositories::of(store).add(&Site::of(location), since);
    }
}

/// If the repository has moved, brings its things along.
pub fn catch_up(store: &Store, location: &Location, env: &Environment) -> Result<Option<Move>> {
    let (repositories, site) = (Repositories::of(store), Site::of(location));
    let recognise = || -> Result<Recognition> {
        Ok(match repositories.recognise(&site)? {
            Recognition::New if let Some(from) = Registry::former_site(store, location) => {
                Recognition::Moved(repositories.moved(from, site.clone())?)
            }
            known => known,
        })
    };
    match (store.root().is_dir() && is_in_use(location)).then(recognise).transpose()? {
        None | Some(Recognition::Unmoved) => return Ok(None),
        Some(Recognition::New) => {
            // A store that cannot be written is reported by whatever needs it.
            let _ = repositories.add(&site, Timestamp::now());
            return Ok(None);
        }
        Some(Recognition::Moved(_)) => {}
    }
    let _lock = repositories.lock()?;
    // Another process may have followed it meanwhile.
    let Recognition::Moved(mut moved) = recognise()? else { return Ok(None) };
    moved.lanes = Registry::moved_along(store, &moved)?;
    if !location.linked_git_dirs().is_empty() {
        // One worktree that git cannot repair must not strand the rest. Its lane shows as missing.
        let linked = moved.lanes.iter().map(|(_, now)| &**now).filter(|now| now.join(".git").is_file());
        let _ = Repo::open(location.clone(), env)?.repair_worktrees(linked);
    }
    for clone in
        location.record_dirs().into_iter().filter_map(Worktree::linked).filter(|it| it.git_dir.starts_with(&it.path))
    {
        let now = moved.lanes.iter().find(|(before, _)| *before == clone.path).map_or(&clone.path, |(_, now)| now);
        if Loan::note_beside(now).is_file() {
            Repo::open(location.clone(), env)?.repair_clone(now)?;
        }
    }
    repositories.vacate(&moved, |departed| follow(store, departed))?;
    follow(store, &moved)?;
    // This comes last, so a move that is cut short is followed again.
    repositories.arrive(&site)?;
    Ok(Some(moved))
}

/// Whether lanekeeper has worked in this repository. Merely looking at another leaves no trace in it.
fn is_in_use(location: &Location) -> bool {
    let has_our_folder = |git_dir: &Path| git_dir.join("lanekeeper").is_dir();
    has_our_folder(location.repository()) || location.linked_git_dirs().iter().any(|git_dir| has_our_folder(git_dir))
}

fn follow(store: &Store, moved: &Move) -> Result<()> {
    let storage = SnapshotStore::of(store);
    storage.follow(moved)?;
    Timelines::read(&storage)?.follow(&storage, moved)?;
    RepositoryConfig::follow(store, moved)?;
    StandingGrant::follow(store, moved)?;
    Receipts::open(store)?.follow(moved)?;
    Session::follow(store, moved)?;
    // Without an id, it is the lanes that show the move, so they go last.
    Ok(Registry::follow(store, moved)?)
}
