//! The facts that the judge needs about each effect: whose checkout and branch it touches.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::{BStr, ByteSlice};

use super::world::Disk;
use super::{Result, allowance, user_rules};
use crate::policy::{Facts, Mode, Placement};
use crate::repo::{BranchName, Location, Repo};
use crate::rules::{self, Analysis, BranchChange, BranchChangeKind, Effect, GitCall, Ownership, Side, Step, World};
use crate::store::lanes::Registry;
use crate::store::{LaneBinding, Session, Store};
use crate::sys::fs::resolve;
use crate::sys::{Environment, is_shim_folder};

/// `unreviewed` says why the operation needs a sign-off, if it does.
pub fn facts(
    analysis: &Analysis,
    unreviewed: Option<&str>,
    session: &Session,
    store: &Store,
    env: &Environment,
    world: &Disk<'_>,
) -> Result<Vec<Vec<Facts>>> {
    let about = |step: &Step, effect: &Effect| {
        let is_harmless = |it: &&BranchChange| it.kind == BranchChangeKind::Advance && it.side == Side::Local;
        let harmful = effect.branches.iter().find(|change| !is_harmless(change));
        let repo =
            harmful.and_then(|change| Repo::discover(change.repo.as_deref().unwrap_or(&session.workspace), env).ok());
        let default_branch =
            repo.map(|repo| repo.default_branch()).transpose()?.flatten().map(|name| name.bytes().to_owned());
        let place = match &session.lane {
            Some(lane) => from_lane(effect, session, lane, store, env, world)?,
            None => without_lane(effect, session, world),
        };
        let placement = match (unreviewed, place) {
            (Some(why), Placement::Foreign(place)) => Placement::Reviewed(format!("{why} {place}")),
            (Some(why), _) => Placement::Reviewed(why.to_owned()),
            (None, place) => place,
        };
        let allowance = allowance::covering(effect, session, store, env);
        Ok(Facts {
            placement,
            default_branch,
            allowance,
            meant_by: user_rules::meaning(effect, step, &session.policy, world),
            writes_moved_memory: effect.writes.iter().any(|path| world.landmarks().moved.is_memory(path)),
        })
    };
    analysis.steps.iter().map(|step| step.effects.iter().map(|effect| about(step, effect)).collect()).collect()
}

/// The checkout of the session's repository that holds `path`.
fn checkout_of(path: &Path, session: &Session) -> Option<Location> {
    let found = Location::find(path)?;
    let is_in_clone = |found: &Location| {
        Location::clone_around(&found.common_dir).is_some_and(|(top, _)| found.common_dir.starts_with(top.join(".git")))
    };
    match session.repository.as_deref() == Some(found.repository()) {
        true => Some(found),
        // A submodule is part of the checkout around it, and its git folder says which that is.
        false if found.common_dir.starts_with(session.repository.as_deref()?) || is_in_clone(&found) => {
            checkout_of(found.top().parent()?, session)
        }
        false => None,
    }
}

fn is_own_worktree(top: &Path, world: &Disk<'_>) -> bool {
    rules::ownership(top, world) == Ownership::Worktree
}

/// git's stash is shared by all checkouts.
fn uses_stash(effect: &Effect) -> bool {
    effect.git.as_ref().is_some_and(|git| git.subcommand == "stash")
}

fn without_lane(effect: &Effect, session: &Session, world: &Disk<'_>) -> Placement {
    if session.policy.configs().all(|config| config.mode() != Mode::WorktreeAuto) {
        return Placement::Own;
    }
    // A worktree that the session started in serves as its lane, whoever made it.
    let is_own = |found: &Location| found.is_further_checkout() && session.workspace.starts_with(found.top());
    let stays_in =
        |found: &Location| effect.branches.is_empty() && !uses_stash(effect) && is_own_worktree(found.top(), world);
    let mut checkouts = effect.writes.iter().filter_map(|path| checkout_of(path, session));
    let common = checkouts.any(|found| !is_own(&found) && !stays_in(&found));
    if common { Placement::Common } else { Placement::Own }
}

fn from_lane(
    effect: &Effect,
    session: &Session,
    lane: &LaneBinding,
    store: &Store,
    env: &Environment,
    world: &Disk<'_>,
) -> Result<Placement> {
    let foreign = |what: String| {
        Ok(Placement::Foreign(format!("{what} This session works in lane {}, at {}.", lane.name, lane.path.display())))
    };
    // The workspace lies outside the lane in a worktree that the client has made from it.
    let outside =
        effect.writes.iter().filter(|path| !path.starts_with(&*lane.path) && !path.starts_with(&*session.workspace));
    let is_foreign = |found: &Location| uses_stash(effect) || !is_own_worktree(found.top(), world);
    if let Some(other) = outside.filter_map(|path| checkout_of(path, session)).find(is_foreign) {
        return foreign(format!("{} is another checkout.", other.top().display()));
    }
    if effect.git.as_ref().is_some_and(|git| stashes_past_the_shim(git, lane)) {
        return foreign("git's own stash is shared by all lanes; plain `git stash` uses this lane's.".to_owned());
    }
    // A clone's branches are its own.
    let is_here =
        |dir: &Path| Location::find(dir).is_some_and(|found| session.repository.as_deref() == Some(&found.common_dir));
    let local = |change: &&BranchChange| change.side == Side::Local && change.repo.as_deref().is_none_or(is_here);
    let takes_patterns = effect.git.as_ref().is_some_and(|git| git.picks_branches());
    for change in effect.branches.iter().filter(local) {
        match &change.name {
            Some(name) if let Some(whose) = owner(name.as_bstr(), session, lane, store, env, world)? => {
                return foreign(format!("It moves {name}, {whose}."));
            }
            None if takes_patterns => return foreign("It may move any branch.".to_owned()),
            // A name that only running the line reveals is judged at git's shim.
            _ => {}
        }
    }
    Ok(Placement::Own)
}

/// Whether a line names git by its path to use the stash, so that no shim can send it to the lane's own.
fn stashes_past_the_shim(git: &GitCall, lane: &LaneBinding) -> bool {
    let folder = Path::new(OsStr::from_bytes(&git.program)).parent().filter(|folder| *folder != Path::new(""));
    git.subcommand == "stash"
        && folder.is_some_and(|folder| !is_shim_folder(folder))
        && resolve(&git.place.dir).starts_with(&*lane.path)
        && Location::clone_around(&lane.path).is_none()
}

/// Whose a branch is, in words, if the lane's session may not move it.
fn owner(
    name: &BStr,
    session: &Session,
    lane: &LaneBinding,
    store: &Store,
    env: &Environment,
    world: &Disk<'_>,
) -> Result<Option<String>> {
    let name = BranchName::new(name);
    if name == lane.branch {
        return Ok(None);
    }
    if lane.target.as_ref().is_some_and(|target| name == *target) {
        return Ok(Some("which `lanekeeper lane integrate` moves".to_owned()));
    }
    let repo = Repo::discover(session.repository.as_deref().unwrap_or(&lane.path), env)?;
    let mut lanes = Registry::of(store, repo.location()).all()?;
    lanes.retain(|other| other.name.as_str() != lane.name);
    if let Some(other) = lanes.iter().find(|other| name == other.branch) {
        return Ok(Some(format!("the branch of lane {}", other.name)));
    }
    // A branch that was renamed, or that a person is working on, is as much someone else's.
    let mut checkouts = repo.checkouts_of(&name)?.into_iter();
    let other = checkouts.find(|checkout| {
        ![&*lane.path, &*session.workspace].contains(&&*checkout.path) && !is_own_worktree(&checkout.path, world)
    });
    Ok(other.map(|checkout| format!("which is checked out at {}", checkout.path.display())))
}
