//! Finding the hook that git would have run if lanekeeper were not there.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use super::theirs::{OWN_FOLDER, Theirs, behind};
use super::{Hook, inject};
use crate::gate::in_hook::{self, EVENT_VARIABLE};
use crate::repo::{self, Location};
use crate::setup::search_path;
use crate::sys::{self, Environment, Peer};

/// The start of the command that our script or link at `ours` stands in front of. Empty if there is none.
pub fn next(ours: &Path, hook: Hook, location: Option<&Location>, env: &Environment) -> repo::Result<Vec<OsString>> {
    let program = if ours.parent().is_some_and(|it| it.ends_with(OWN_FOLDER) || inject::store_of(it).is_some()) {
        Theirs::of(location.ok_or_else(|| repo::Error::NoRepository(env.cwd().to_owned()))?, env)?.program(hook)
    } else {
        behind(ours, hook)
    };
    Ok(program
        .map(|program| vec![program.into()])
        .or_else(|| large_file_upload(hook, location?, env))
        .unwrap_or_default())
}

/// Git LFS adds its pre-push hook by itself, and gives up without a word if it finds ours there. Without that hook, a
/// push would leave the files behind.
fn large_file_upload(hook: Hook, location: &Location, env: &Environment) -> Option<Vec<OsString>> {
    let has_objects =
        || fs::read_dir(location.common_dir.join("lfs/objects")).is_ok_and(|mut all| all.next().is_some());
    let program =
        (hook.name() == "pre-push" && has_objects()).then(|| sys::real_program("git-lfs".as_ref(), env))??;
    Some(vec![program.into(), hook.name().into()])
}

/// The environment for the repository's hook: git's config as it would be without us, the shims ahead of the folder
/// that git has put first on `PATH`, and a note of this event.
pub fn environment(hook: Hook, peer: &Peer) -> Environment {
    let mut theirs = peer.env.clone();
    inject::hide(&mut theirs);
    search_path::put_shims_first(&mut theirs);
    if let Some(git) = peer.ancestors().next().filter(|_| !is_answered(hook, peer)) {
        theirs.set(EVENT_VARIABLE, format!("{hook} {}", git.pid));
    }
    theirs
}

/// Whether an outer lanekeeper is answering this very event, and has led here through the repository's hook.
pub fn is_answered(hook: Hook, peer: &Peer) -> bool {
    let Some((_, git)) = in_hook::event(peer).filter(|(name, _)| *name == hook.name()) else { return false };
    // A hook may run git again, and then that git's event is a new one.
    peer.ancestors().find(|process| process.pid == git || in_hook::is_git(*process)).is_some_and(|it| it.pid == git)
}
