//! Which session, if any, a process is in.

use std::path::Path;

use super::{Binding, Error, Result};
use crate::clients::Client;
use crate::shell::is_shell;
use crate::store::{self, SESSION_VARIABLE, Session, SessionId, Store};
use crate::sys::{self, Peer, Process};

/// What is known about the caller before any session is made.
pub enum Caller {
    Session(Box<Session>),
    /// An agent's command, by its client's marker, whose implicit session has not started yet.
    Marked(Client, SessionId),
    Person,
}

/// The store that governs this process.
///
/// A session's store is found through its shims, so that changing `HOME` or `LANEKEEPER_HOME` does not leave it.
/// `shims` is the folder that this program was started from, if it is a shim.
pub fn store_for(peer: &Peer, shims: Option<&Path>) -> Result<Store> {
    if let Some(visit) = peer.visit() {
        return Ok(Store::at(&visit.state));
    }
    let env = &peer.env;
    let own = shims.and_then(Store::of_shims);
    let named = Store::locate(env);
    if let (Some(own), Ok(named)) = (&own, &named)
        && own == named
        && env.get(SESSION_VARIABLE).is_some()
    {
        return Ok(own.clone());
    }
    let on_path = env.search_path().filter_map(|folder| Store::of_shims(&folder));
    let rivals: Vec<_> = own.clone().into_iter().chain(on_path).collect();
    let usual = own.filter(|_| env.get(store::HOME_VARIABLE).is_none()).map_or(named, Ok);
    // Nearly always there is only one, and the ancestors need not be read.
    let has_choice = rivals.iter().any(|rival| usual.as_ref().ok() != Some(rival));
    let governing = rivals.into_iter().find(|store| has_choice && bound_session(store, peer, None).is_some());
    Ok(governing.map_or(usual, Ok)?)
}

pub fn identify(store: &Store, peer: &Peer) -> Result<Caller> {
    Ok(match identify_process(store, peer)? {
        Caller::Session(session) => Caller::Session(Box::new(session.acting_in(store, peer.env.cwd())?)),
        other => other,
    })
}

/// Who is calling, wherever they stand. Ancestry comes first, so that a child cannot take a wider session by editing a
/// variable.
pub fn identify_process(store: &Store, peer: &Peer) -> Result<Caller> {
    let env = &peer.env;
    let named = || env.get(SESSION_VARIABLE).map(|id| id.to_string_lossy().parse().map_err(|_| Error::LostSession));
    let marked = Client::marked_in(env);
    let session = match bound_session(store, peer, None).map(Ok).or_else(named) {
        Some(id) => Some(Session::find(store, &id?)?.ok_or(Error::LostSession)?),
        None => None,
    };
    // One client process can hold several conversations, and its marker says which this is.
    let has_own_id = |session: &Session| matches!(marked, Some((client, Some(_))) if session.implicit == Some(client));
    let (client, id) = match (session, marked) {
        (Some(session), Some((client, Some(id)))) if has_own_id(&session) => {
            let exact = Session::find(store, &implicit_id(client, id))?;
            return Ok(Caller::Session(Box::new(exact.unwrap_or(session))));
        }
        (Some(session), _) => return Ok(Caller::Session(Box::new(session))),
        (None, None) => return Ok(Caller::Person),
        (None, Some((client, Some(id)))) => (client, implicit_id(client, id)),
        (None, Some((client, None))) => {
            let by_process = || implicit_id(client, &client_process(peer).to_string());
            (client, bound_session(store, peer, Some(client)).unwrap_or_else(by_process))
        }
    };
    Ok(Session::find(store, &id)?.map_or(Caller::Marked(client, id), |session| Caller::Session(Box::new(session))))
}

/// The id of the implicit session for a client's own session id.
pub fn implicit_id(client: Client, its_id: &str) -> SessionId {
    SessionId::derived([client.name(), its_id])
}

fn bound_session(store: &Store, peer: &Peer, client: Option<Client>) -> Option<SessionId> {
    peer.ancestry_within_sandbox().find_map(|process| Binding::read(store, process, client))
}

/// The nearest ancestor that is a known client, or else the nearest that is no shell and no git.
fn client_process(peer: &Peer) -> Process {
    let named: Vec<_> =
        peer.ancestors().map(|process| (process, sys::arguments_of(process).unwrap_or_default())).collect();
    let is_client = |words: &[std::ffi::OsString]| words.iter().take(3).any(|word| Client::of_program(word).is_some());
    let is_go_between = |words: &[std::ffi::OsString]| {
        words.first().and_then(|path| Path::new(path).file_name()).is_some_and(|name| is_shell(name) || name == "git")
    };
    let found = named.iter().find(|(_, words)| is_client(words));
    found
        .or_else(|| named.iter().find(|(_, words)| !is_go_between(words)))
        .map_or_else(|| peer.process(), |(process, _)| *process)
}
