//! Clearing away old sessions, requests and grants.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::error::Result;
use crate::authority::request::{Request, State};
use crate::authority::{Binding, grant};
use crate::provenance;
use crate::repo::Repo;
use crate::store::lanes::{Lane, Phase, Registry};
use crate::store::{RawPath, Session, SessionId, Store, Timestamp, record};
use crate::sys::Environment;

const OLD: Duration = Duration::from_secs(30 * 86_400);
/// Clearing reads commits, so it waits until there is a week's worth to do.
const OVERDUE: Duration = Duration::from_secs(37 * 86_400);

/// Called as a session starts. Whatever fails is tried again by the next one.
pub fn sweep(store: &Store, env: &Environment) {
    Binding::sweep(store);
    let _ = clear(store, env);
}

fn clear(store: &Store, env: &Environment) -> Result<()> {
    let (sessions, requests) = (Session::paths(store)?, Request::paths(store)?);
    if !sessions.iter().chain(&requests).any(|path| is_older(path, OVERDUE)) {
        return Ok(());
    }
    let old = |paths: Vec<PathBuf>| Vec::from_iter(paths.into_iter().filter(|path| is_older(path, OLD)));
    let (sessions, requests) = (old(sessions), old(requests));
    clear_sessions(store, record::read_each(sessions.clone()).records, env)?;
    for request in record::read_each::<Request>(requests.clone()).records {
        // A seal names the approval that its commit was made under.
        let session = request.subject.session.as_ref().map(|id| Session::find(store, id)).transpose()?.flatten();
        if request.state(store)? != State::Approved && !(session.is_some() && request.was_approved(store)) {
            request.remove(store)?;
        }
    }
    // What stays is looked at again when it has grown old once more.
    for path in sessions.iter().chain(&requests) {
        let _ = File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
    }
    Ok(())
}

fn is_older(path: &Path, age: Duration) -> bool {
    record::written(path).is_some_and(|time| time.age() > age)
}

fn clear_sessions(store: &Store, mut old: Vec<Session>, env: &Environment) -> Result<()> {
    old.retain(|session| !session.is_live() && !session.left_running.iter().any(|process| process.is_alive()));
    let mut named = HashSet::<SessionId>::new();
    named.extend(Session::all(store)?.records.iter().flat_map(Session::relatives).cloned());
    // Revoking an approval takes its session's grants.
    let in_force = Request::all(store)?.records.into_iter().filter(|it| matches!(it.state(store), Ok(State::Approved)));
    named.extend(in_force.filter_map(|request| request.subject.session));
    let mut by_repository = BTreeMap::<Option<RawPath>, Vec<Session>>::new();
    old.into_iter().for_each(|session| by_repository.entry(session.repository.clone()).or_default().push(session));

    for (repository, sessions) in by_repository {
        let lanes = repository.as_ref().map_or(Ok(Vec::new()), |it| Registry::filed_under(store, it).all());
        let sealed = repository.as_ref().map_or(Some(HashSet::new()), |it| named_by_seals(it, &sessions, env));
        // Where a lane cannot be read, any session may be one of its.
        let Ok(lanes) = lanes else { continue };
        for session in sessions {
            let its_lanes: Vec<_> = lanes.iter().filter(|lane| names(lane, &session)).collect();
            let is_named = !its_lanes.is_empty()
                || named.contains(&session.id)
                || sealed.as_ref().is_none_or(|sealed| sealed.contains(&session.id))
                || Session::checkpoint_path(store, &session.id).exists();
            if !is_named {
                grant::remove_all_of(store, &session.id)?;
                session.remove(store)?;
            } else if its_lanes.iter().all(|lane| lane.phase == Phase::Removed) {
                session.shelve(store)?;
            }
        }
    }
    Ok(())
}

fn names(lane: &Lane, session: &Session) -> bool {
    lane.holds(session) || [&lane.creator, &lane.owner].iter().any(|it| it.session.as_ref() == Some(&session.id))
}

/// `None` if the repository cannot be read.
fn named_by_seals(git_dir: &Path, sessions: &[Session], env: &Environment) -> Option<HashSet<SessionId>> {
    let since: Timestamp = sessions.iter().map(|session| session.started).min()?;
    let repo = Repo::discover(git_dir, env).ok().filter(|repo| repo.location().repository() == git_dir)?;
    provenance::sessions_named(&repo, since).ok()
}
