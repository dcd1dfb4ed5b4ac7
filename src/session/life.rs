//! Starting and ending a session.

use super::error::{Error, Result};
use super::moves::start_tracking;
use super::prepare::{SessionOptions, prepare};
use crate::authority::caller::{self, Caller};
use crate::authority::events::{Event, Kind};
use crate::authority::keys::{Keyring, Purpose};
use crate::clients::Client;
use crate::repo::{Location, Repo};
use crate::store::{Identity, KnownRemotes, PersonFolders, Session, SessionId, Store, Timestamp};
use crate::sys::{Environment, Peer};

/// The caller's session, which a client's marker starts if need be. `None` for a person.
pub fn current(store: &Store, peer: &Peer) -> Result<Option<Session>> {
    Ok(match caller::identify(store, peer)? {
        Caller::Session(session) => Some(*session),
        Caller::Marked(client, id) => Some(start_implicit(store, &peer.env, client, id, None)?),
        Caller::Person => None,
    })
}

/// Stores a new session and journals its start. Of several racers, all get the first one's.
pub fn start(store: &Store, env: &Environment, session: &mut Session) -> Result<()> {
    if session.remotes.is_none() {
        // A repository that cannot be read has no remote that is known.
        session.remotes =
            Some(Repo::discover(&session.workspace, env).map(|it| KnownRemotes::of(&it)).unwrap_or_default());
    }
    if session.folders.is_none() {
        let parent = session.parent.as_ref().map(|id| Session::find(store, id)).transpose()?.flatten();
        session.folders = Some(parent.and_then(|parent| parent.folders).unwrap_or_else(|| PersonFolders::of(env)));
    }
    if session.create(store)? {
        if let Some(location) = Location::find(&session.workspace) {
            start_tracking(store, &location, session.started);
        }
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
    let prepared = prepare(store, env, &SessionOptions { agent, ..SessionOptions::default() })?;
    let mut session = Session { id, implicit: Some(client), ..prepared };
    match start(store, env, &mut session) {
        // It still judges this one command. Nothing that needs a record will pass.
        Err(Error::Store(error)) if error.is_read_only() => Ok(session),
        started => started.map(|()| session),
    }
}

pub fn end(store: &Store, id: &SessionId) -> Result<()> {
    let ended = Session::update(store, id, |session| session.ended = Some(Timestamp::now()))?;
    Ok(Event::new(Kind::SessionEnded, Some(&ended)).record(store, &ended.policy.config).map(drop)?)
}
