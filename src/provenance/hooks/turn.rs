//! Agents that share a checkout commit in turn.
//!
//! git passes each message through one file, with no lock, so one commit could get another's message and trailers.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::repo::Location;
use crate::sys::{Peer, Process};

const TELL_AFTER: Duration = Duration::from_secs(3);
/// A commit that takes longer is stuck, or waits for ours.
const PATIENCE: Duration = Duration::from_secs(15 * 60);

/// Names the git whose turn it is. That git's end frees it too.
fn path(location: &Location) -> PathBuf {
    location.git_dir.join("LANEKEEPER_TURN")
}

fn holder(location: &Location) -> Option<Process> {
    serde_json::from_slice(&fs::read(path(location)).ok()?).ok()
}

/// Waits until the turn is `git`'s, or that of a git above the caller. `tell` hears once whom a long wait is for.
///
/// Where the git folder cannot be written there is no turn to take, and no commit either.
pub fn take(location: &Location, git: Process, caller: &Peer, tell: impl FnOnce(Process)) {
    let is_ours = |holder: Process| holder == git || caller.ancestry().any(|above| above == holder);
    let (began, mut tell) = (Instant::now(), Some(tell));
    loop {
        let folder = File::open(&location.git_dir).and_then(|folder| folder.lock().map(|()| folder));
        let other = match holder(location).filter(|holder| *holder == git || holder.is_alive()) {
            Some(holder) if is_ours(holder) => return,
            Some(other) if began.elapsed() < PATIENCE => other,
            _ => return drop(fs::write(path(location), serde_json::json!(git).to_string())),
        };
        drop(folder);
        tell.take_if(|_| began.elapsed() > TELL_AFTER).into_iter().for_each(|tell| tell(other));
        std::thread::sleep((began.elapsed() / 10).clamp(Duration::from_millis(1), Duration::from_millis(100)));
    }
}

pub(super) fn end(location: &Location, git: Process) {
    if holder(location) == Some(git) {
        let _ = fs::remove_file(path(location));
    }
}
