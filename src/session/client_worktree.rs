//! A worktree that a client makes for itself: its agent is guarded there, as it was where it began.

use std::path::Path;

use super::error::Result;
use super::life;
use super::progress::Progress;
use crate::gate::Chore;
use crate::repo::Repo;
use crate::setup::clients::{self, Unshared};
use crate::store::{Session, Store};
use crate::sys::{self, Environment, Process};

/// Keeps the sessions in step with a chore that has been done.
pub(super) fn follow(
    chore: &Chore,
    store: &Store,
    session: &Session,
    env: &Environment,
    progress: &dyn Progress,
) -> Result<()> {
    match chore {
        Chore::AddsWorktree(top) => enter(store, session, top, env, progress),
        Chore::RemovesWorktree(top) => leave(store, session, top),
        Chore::Records | Chore::Restores | Chore::SetsUpWorktree => Ok(()),
    }
}

/// Gives the commands that run in the new worktree a child session, whose workspace it is.
fn enter(store: &Store, parent: &Session, top: &Path, env: &Environment, progress: &dyn Progress) -> Result<()> {
    let fresh = Session::new(parent.policy.clone(), top);
    let mut child = Session {
        parent: Some(parent.id.clone()),
        agent: parent.agent.clone(),
        follows_model: parent.follows_model || parent.implicit.is_some(),
        process: parent.process,
        repository: parent.repository.clone(),
        lane: parent.lane.clone(),
        remotes: parent.remotes.clone(),
        sandbox: parent.sandbox.clone(),
        ..fresh
    };
    life::start(store, env, &mut child)?;
    parent.delegate_lane(store, &child, top)?;
    share_agent_hooks(store, &Repo::discover(top, env)?, parent.process, env, progress);
    Ok(())
}

/// Ends that session, once the worktree has gone.
fn leave(store: &Store, parent: &Session, top: &Path) -> Result<()> {
    clients::withdraw(store, top)?;
    let child = parent.clone().acting_in(store, top)?;
    if *child.workspace == *top { life::end(store, &child.id) } else { Ok(()) }
}

/// Gives a further checkout the project's hooks for agent clients, and says which it is left without.
pub fn share_agent_hooks(
    store: &Store,
    checkout: &Repo,
    borrower: Option<Process>,
    env: &Environment,
    progress: &dyn Progress,
) {
    let top = checkout.location().top();
    let unshared = clients::share(store, checkout, borrower, env).unwrap_or_else(|error| {
        progress.warn_of(&format!("{} may lack the project's hooks for agent clients", top.display()), &error);
        Vec::new()
    });
    for Unshared { client, why } in unshared.iter().filter(|it| !clients::has_hook(it.client, &env.in_dir(top))) {
        progress.warn(&format!(
            "{client} has no hook in {}: {}.\n`lanekeeper init --agent {client} --user` installs one that reaches it.",
            top.display(),
            sys::explained(why),
        ));
    }
}
