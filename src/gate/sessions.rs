//! Putting a session together from the config, the flags, its parent and its place.

use super::Result;
use crate::authority::caller::{self, Caller};
use crate::authority::events::{Event, Kind};
use crate::authority::keys::{Keyring, Purpose};
use crate::authority::{self, Client, Identity, LaneBinding, Session, SessionId, trust};
use crate::lane::Registry;
use crate::policy::{Layer, Mode, Policy};
use crate::repo::Location;
use crate::store::{RawPath, Store};
use crate::sys::{Environment, Peer};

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

/// The caller's session, which a client's marker starts if need be. `None` for a person.
pub fn current(store: &Store, peer: &Peer) -> Result<Option<Session>> {
    Ok(match caller::identify(store, peer)? {
        Caller::Session(session) => Some(*session),
        Caller::Marked(client, id) => Some(start_implicit(store, &peer.env, client, id, None)?),
        Caller::Person => None,
    })
}

/// A session for the working directory, not yet stored.
pub fn prepare(store: &Store, env: &Environment, options: &SessionOptions<'_>) -> Result<Session> {
    let location = Location::find(env.cwd());
    let repository = location.as_ref().map(|found| RawPath::from(&found.common_dir));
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
    if lane.is_some() {
        policy.default_to(Mode::WorktreeAuto);
    }

    let mut session = Session { repository, lane, agent: options.agent.clone(), ..Session::new(policy, env.cwd()) };
    let checkout = location.as_ref().map_or(env.cwd(), Location::top);
    session.apply_scope(env.cwd(), checkout, main_checkout.unwrap_or(checkout))?;
    if let Some(parent) = options.parent {
        session.descend_from(parent);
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

/// Stores a new session and journals its start.
pub fn start(store: &Store, session: &mut Session) -> Result<(), authority::Error> {
    if session.start(store)? {
        // By the time of its first commit, a client's sandbox may have made the store read-only.
        Keyring::read_or_make(store, Purpose::Seal)?;
        let started = Event::new(Kind::SessionStarted, Some(session)).saying(format!("mode {}", session.policy.mode()));
        Event { cwd: Some(session.workspace.clone()), ..started }.record(store, &session.policy.config)?;
    } else {
        *session = Session::get(store, &session.id)?;
    }
    Ok(())
}

/// Starts the session of a client that was seen outside any other.
pub fn start_implicit(
    store: &Store,
    env: &Environment,
    client: Client,
    id: SessionId,
    model: Option<String>,
) -> Result<Session> {
    let agent = Identity { name: Some(client.name().to_owned()), role: None, model };
    let mut session = Session {
        id,
        implicit: Some(client),
        ..prepare(store, env, &SessionOptions { agent, ..SessionOptions::default() })?
    };
    match start(store, &mut session) {
        // In a sandbox the session lasts for this one command.
        Err(authority::Error::Store(error)) if error.is_read_only() => {}
        started => started?,
    }
    Ok(session)
}
