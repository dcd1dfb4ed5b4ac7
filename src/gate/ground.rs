//! The facts that the judge needs about each effect: whose checkout and branch it touches.

use std::path::Path;

use super::Result;
use crate::authority::{LaneBinding, Session};
use crate::policy::{Facts, Ground, Mode};
use crate::repo::{Location, Repo};
use crate::rules::{BranchChange, BranchChangeKind, Effect, Reading, Side};
use crate::store::Store;
use crate::sys::Environment;

pub fn facts(reading: &Reading, session: &Session, store: &Store, env: &Environment) -> Result<Vec<Vec<Facts>>> {
    let about = |effect: &Effect| {
        let harmful = effect.branches.iter().find(|change| change.kind != BranchChangeKind::Advance);
        let repo =
            harmful.and_then(|change| Repo::discover(change.repo.as_deref().unwrap_or(&session.workspace), env).ok());
        let default_branch = repo.map(|repo| repo.default_branch()).transpose()?.flatten();
        Ok(Facts { ground: ground(effect, session, store)?, default_branch })
    };
    reading.steps.iter().map(|step| step.effects.iter().map(about).collect()).collect()
}

fn ground(effect: &Effect, session: &Session, store: &Store) -> Result<Ground> {
    let checkout_of =
        |path: &Path| Location::find(path).filter(|found| session.repository.as_deref() == Some(&found.common_dir));
    let Some(lane) = &session.lane else {
        if session.policy.configs().all(|config| config.mode() != Mode::WorktreeAuto) {
            return Ok(Ground::Own);
        }
        // A worktree that the session started in serves as its lane, whoever made it.
        let is_own = |found: &Location| found.git_dir != found.common_dir && session.workspace.starts_with(found.top());
        let common = effect.writes.iter().filter_map(|path| checkout_of(path)).any(|found| !is_own(&found));
        return Ok(if common { Ground::Common } else { Ground::Own });
    };

    let stay = format!("This session works in lane {}, at {}.", lane.name, lane.path.display());
    let outside = effect.writes.iter().filter(|path| !path.starts_with(&*lane.path));
    if let Some(other) = outside.filter_map(|path| checkout_of(path)).next() {
        return Ok(Ground::Foreign(format!("{} is another checkout. {stay}", other.top().display())));
    }
    let local = |change: &&BranchChange| {
        change.side == Side::Local && change.repo.as_deref().is_none_or(|dir| checkout_of(dir).is_some())
    };
    for change in effect.branches.iter().filter(local) {
        if let Some(whose) = owner(change, lane, store)? {
            return Ok(Ground::Foreign(format!("It moves {whose}. {stay}")));
        }
    }
    Ok(Ground::Own)
}

/// The branch in words, if the lane's session may not move it.
fn owner(change: &BranchChange, lane: &LaneBinding, _store: &Store) -> Result<Option<String>> {
    Ok(match &change.name {
        Some(name) if *name == lane.branch => None,
        Some(name) if lane.target.as_ref().is_some_and(|target| name == target) => {
            Some(format!("{name}, which `lanekeeper lane integrate` moves"))
        }
        Some(name) => name.starts_with(b"lane/").then(|| format!("{name}, another lane's branch")),
        None => None,
    })
}
