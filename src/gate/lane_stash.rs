//! In a lane, `git stash` means the lane's own stash, so that is what a drop would lose.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::error::Result;
use crate::repo::{Location, Repo};
use crate::rules::{Discard, GitDiscard, GitPlace};
use crate::store::lanes::{LaneMarker, StashRefs, stash_position};
use crate::sys::Environment;

/// The refs that go, for each of `discards` that drops stash entries in a lane.
pub fn discards<'a>(discards: impl Iterator<Item = &'a Discard>, env: &Environment) -> Result<Vec<Discard>> {
    let mut found = Vec::new();
    for discard in discards {
        let (place, only) = match discard {
            Discard::Git { place, what: GitDiscard::AllStashes } => (place, None),
            Discard::Git { place, what: GitDiscard::StashEntry(typed) } => (place, Some(OsStr::from_bytes(typed))),
            _ => continue,
        };
        let named = place.git_dir.as_ref().map(|git_dir| git_dir.as_os_str());
        let Some(location) = Location::as_git_finds(&place.dir, named) else { continue };
        let Some(marker) = LaneMarker::at(&location)? else { continue };
        let place = GitPlace::at(location.top());
        for (position, entry) in StashRefs::of(&marker.name).list(&Repo::open(location, env)?)?.into_iter().enumerate()
        {
            if only.is_none_or(|typed| stash_position(typed) == Some(position)) {
                let what = GitDiscard::Ref { name: entry.name.bytes().into(), to: None };
                found.push(Discard::Git { place: place.clone(), what });
            }
        }
    }
    Ok(found)
}
