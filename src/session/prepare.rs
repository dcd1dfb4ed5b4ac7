//! Putting a session together from the config, the flags, its parent and its place.

use std::path::Path;

use super::error::{Error, Result};
use super::moves;
use crate::authority::trust;
use crate::policy::contract::Scope;
use crate::policy::{Layer, Mode, Policy};
use crate::repo::Location;
use crate::store::lanes::Registry;
use crate::store::{Identity, LaneBinding, RawPath, Session, Store};
use crate::sys::Environment;

/// What a new session is asked to be.
#[derive(Default)]
pub struct SessionOptions<'a> {
    pub parent: Option<&'a Session>,
    /// A contract file and the flags, in the order in which they are laid over the config.
    pub layers: &'a [Layer],
    /// The lane in the working directory, if the caller has been let into it. Its own lane needs no mention.
    pub lane: Option<LaneBinding>,
    pub agent: Identity,
}

/// A session for the working directory, not yet stored.
pub fn prepare(store: &Store, env: &Environment, options: &SessionOptions<'_>) -> Result<Session> {
    let location = Location::find(env.cwd());
    if let Some(location) = location.as_ref().filter(|_| options.parent.is_none()) {
        // Until it works the config is untrusted, which is safe, and lanekeeper's own commands say why.
        let _ = moves::catch_up(store, location, env);
    }
    let repository = location.as_ref().map(|found| RawPath::from(found.repository()));
    let main_checkout = location.as_ref().map(Location::main_checkout);
    let policy = match options.parent.filter(|parent| parent.repository == repository) {
        Some(parent) => Policy { inherited: Vec::new(), ..parent.policy.clone() },
        None => trust::load_policy(Some(store), env, main_checkout)?,
    };
    let (lane, kept) = match location.as_ref().map(|location| lane_at(store, location, options)).transpose()?.flatten()
    {
        Some((lane, kept)) => (Some(lane), kept),
        None => (None, Vec::new()),
    };
    let mut policy = kept.iter().chain(options.layers).try_fold(policy, Policy::with)?;
    // A parent's mode binds its child too, so a wider one would only be shown.
    if lane.is_some() && options.parent.is_none_or(|parent| parent.policy.mode() != Mode::Safe) {
        policy.default_to(Mode::WorktreeAuto);
    }

    let mut session = Session { repository, lane, agent: options.agent.clone(), ..Session::new(policy, env.cwd()) };
    let checkout = location.as_ref().map_or(env.cwd(), Location::top);
    apply_scope(&mut session, env.cwd(), checkout, main_checkout.unwrap_or(checkout))?;
    if let Some(parent) = options.parent {
        descend_from(&mut session, parent);
    }
    Ok(session)
}

/// The lane that a session which starts here is kept in, and what that lane lays over the config.
fn lane_at(
    store: &Store,
    location: &Location,
    options: &SessionOptions<'_>,
) -> Result<Option<(LaneBinding, Vec<Layer>)>> {
    let registry = Registry::of(store, location);
    let Some(lane) = registry.at(location)? else { return Ok(None) };
    // An agent does not gain a lane by going to its folder.
    if options.lane.is_none() && options.parent.is_some_and(|parent| !lane.belongs_to(parent)) {
        return Ok(None);
    }
    Ok(Some((options.lane.clone().unwrap_or_else(|| lane.binding()), registry.layers(&lane, options.parent)?)))
}

/// Sets the workspace from the contract's scope. `checkout` and `main_checkout` are `cwd` outside a repository.
fn apply_scope(session: &mut Session, cwd: &Path, checkout: &Path, main_checkout: &Path) -> Result<()> {
    let root_of = |scope: &Scope| match scope {
        Scope::CurrentDirectory => Ok(cwd.to_owned()),
        Scope::Repository if session.lane.is_none() => Ok(main_checkout.to_owned()),
        Scope::Worktree | Scope::Repository => Ok(checkout.to_owned()),
        Scope::Root(root) => {
            let found = checkout.join(root).canonicalize().ok().filter(|root| root.is_dir());
            found.ok_or_else(|| Error::NoSuchScope(root.clone()))
        }
    };
    let root = root_of(&session.policy.contract().scope)?;
    // An untrusted file may narrow the scope, and may not widen it.
    let untrusted = session.policy.untrusted.as_ref().and_then(|config| root_of(&config.contract.scope).ok());
    session.workspace = untrusted.filter(|narrower| narrower.starts_with(&root)).unwrap_or(root).into();
    Ok(())
}

/// Makes it a child of `parent`: bound by its policy, and within its workspace unless it has a lane of its own.
pub(super) fn descend_from(session: &mut Session, parent: &Session) {
    session.parent = Some(parent.id.clone());
    session.policy.inherit(&parent.policy);
    session.remotes.clone_from(&parent.remotes);
    session.folders.clone_from(&parent.folders);
    session.sandbox.clone_from(&parent.sandbox);
    if session.lane.is_none() || session.lane == parent.lane || session.repository != parent.repository {
        session.lane.clone_from(&parent.lane);
        session.repository.clone_from(&parent.repository);
        if !session.workspace.starts_with(&*parent.workspace) {
            session.workspace.clone_from(&parent.workspace);
        }
    }
}
