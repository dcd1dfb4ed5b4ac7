//! Lanes whose repository has moved.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use super::record::{Lane, LaneMarker};
use super::registry::{FOLDER, Registry};
use crate::repo::{Loan, Location, Worktree};
use crate::store::repositories::{Move, Site};
use crate::store::{Error, Result, Store, make_private_dir, record};
use crate::sys::fs::entries;

impl Registry {
    /// Where a repository was when its lanes were made, if that is not where it is. Their markers tell, so this finds
    /// a move that happened before the repository had an id.
    pub fn former_site(store: &Store, location: &Location) -> Option<Site> {
        location.record_dirs().iter().find_map(|git_dir| {
            let marker = LaneMarker::read(git_dir).ok()??;
            let mut records = entries(&store.path(FOLDER)).map(|folder| folder.join(format!("{}.json", marker.name)));
            let lane =
                records.find_map(|path| record::read::<Lane>(&path).ok()?.filter(|lane| lane.id == marker.id))?;
            // If a repository is still there, this is the same one, or may be a copy of it.
            let (record, loan) = (lane.git_dir.as_ref()?, Loan::in_folder(lane.git_dir.as_ref()?));
            let former = loan.as_ref().map(Loan::lender).or_else(|| record.parent()?.parent())?;
            (!former.canonicalize().is_ok_and(|real| real == former)).then(|| Site::around(former))
        })
    }

    /// The old and the new path of each lane that has moved along with its repository.
    pub fn moved_along(store: &Store, moved: &Move) -> Result<Vec<(PathBuf, PathBuf)>> {
        let new_place = |lane: &Lane| {
            let git_dir = moved.new_path(lane.git_dir.as_ref()?)?;
            let known_to_git = Worktree::linked(git_dir).map(|worktree| worktree.path);
            let places = known_to_git.into_iter().chain(moved.new_path(&lane.path)).chain(beside(moved, &lane.path));
            let is_there = |place: &PathBuf| place.join(".git").is_file() || Loan::note_beside(place).is_file();
            places.into_iter().find(is_there).filter(|place| *place != *lane.path)
        };
        let lanes = Self::filed_under(store, &moved.from.git_dir).stored(moved)?;
        Ok(lanes.iter().filter_map(|lane| Some((lane.path.0.clone(), new_place(lane)?))).collect())
    }

    /// Files a repository's lanes under its new place.
    pub fn follow(store: &Store, moved: &Move) -> Result<()> {
        let [old, new] = [&moved.from, &moved.to].map(|site| Self::filed_under(store, &site.git_dir));
        for part in ["contracts", "evidence", "hosts", "landings"] {
            let is_covered =
                |file: &PathBuf| file.metadata().and_then(|it| it.modified()).is_ok_and(|at| moved.covers(at.into()));
            for file in entries(&old.path(part)).filter(is_covered) {
                make_private_dir(&new.path(part))?;
                let target = new.path(part).join(file.file_name().unwrap_or_default());
                fs::rename(&file, target).map_err(Error::io("move", &file))?;
            }
        }
        for mut lane in old.stored(moved)? {
            let pending = lane.pending_session.iter_mut().flat_map(|session| session.paths_mut());
            moved.rewrite(
                [&mut lane.path, &mut lane.source.checkout].into_iter().chain(&mut lane.git_dir).chain(pending),
            );
            new.save(&lane)?;
            if moved.from.git_dir != moved.to.git_dir {
                old.forget(&lane)?;
            }
        }
        Ok(())
    }

    /// The records of the repository that moved, as they were written.
    fn stored(&self, moved: &Move) -> Result<Vec<Lane>> {
        let all = record::read_each::<Lane>(record::paths_in(&self.path(""), "json")?).records;
        Ok(all.into_iter().filter(|lane| moved.covers(lane.created)).collect())
    }
}

/// Where a lane is if a folder above both it and the repository has moved, or if its folder was renamed to match.
fn beside(moved: &Move, lane: &Path) -> Vec<PathBuf> {
    let [from, to] = [&moved.from, &moved.to].map(|site| site.checkout.as_deref().unwrap_or(&site.git_dir));
    let above =
        from.ancestors().zip(to.ancestors()).find_map(|(from, to)| Some(to.join(lane.strip_prefix(from).ok()?)));
    let suffix = lane.as_os_str().as_bytes().strip_prefix(from.as_os_str().as_bytes());
    let renamed = suffix.map(|suffix| OsString::from_vec([to.as_os_str().as_bytes(), suffix].concat()).into());
    above.into_iter().chain(renamed).collect()
}
