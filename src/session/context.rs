//! Who is calling one of lanekeeper's commands, and under what policy.

use std::path::Path;

use super::error::{Error, Result};
use super::prepare::{SessionOptions, prepare};
use super::progress::Progress;
use super::{life, moves};
use crate::authority::caller::{self, Caller};
use crate::authority::events::{Event, Kind};
use crate::authority::supervisor::Supervisor;
use crate::authority::{Binding, trust};
use crate::gate::{Gate, Outcome, OwnCommand, Saved};
use crate::policy::{Layer, Policy};
use crate::repo::{Location, Repo};
use crate::sandbox::server::Server;
use crate::sandbox::{self, Host};
use crate::setup::session_env;
use crate::setup::shims::Spares;
use crate::store::record::Listing;
use crate::store::repositories::Move;
use crate::store::{PersonFolders, Session, Store};
use crate::sys::{Environment, Peer};

pub struct Context {
    pub peer: Peer,
    pub store: Store,
    pub progress: &'static dyn Progress,
}

/// What a session has for as long as it runs.
struct Entered {
    env: Environment,
    binding: Binding,
    server: Option<Server>,
    _spares: Option<Spares>,
}

impl Context {
    pub fn new(peer: Peer, progress: &'static dyn Progress) -> Result<Self> {
        let mut context = Self { store: caller::store_for(&peer, None)?, peer, progress };
        if let Some((top, _)) = Location::clone_around(context.env().cwd()).filter(|_| !context.peer.is_served()) {
            // A broken config is reported by the command that needs it.
            let policy = context.policy().unwrap_or_default();
            context.peer.env = sandbox::for_clone(top, &context.store, context.env(), &policy);
        }
        Ok(context)
    }

    pub fn env(&self) -> &Environment {
        &self.peer.env
    }

    /// The environment for work in other places than the caller's checkout. A person who stands in a clone is confined
    /// for that clone's sake alone.
    pub fn general_env(&self) -> &Environment {
        if self.peer.is_served() { self.env() } else { self.env().outside() }
    }

    pub fn repo(&self) -> Result<Repo> {
        Ok(Repo::discover(self.env().cwd(), self.env())?)
    }

    /// The caller's session, which a client's marker starts if need be. `None` for a person.
    pub fn session(&self) -> Result<Option<Session>> {
        life::current(&self.store, &self.peer)
    }

    /// As `session`, but it starts none.
    pub fn stored_session(&self) -> Result<Option<Session>> {
        Ok(match caller::identify(&self.store, &self.peer)? {
            Caller::Session(session) => Some(*session),
            Caller::Marked(..) | Caller::Person => None,
        })
    }

    /// The session's pinned policy, or for a person the one on disk.
    pub fn policy(&self) -> Result<Policy> {
        self.stored_session()?.map_or_else(|| self.policy_on_disk(self.env().cwd()), |session| Ok(session.policy))
    }

    pub fn policy_on_disk(&self, dir: &Path) -> Result<Policy> {
        let location = Location::find(dir);
        Ok(trust::load_policy(Some(&self.store), self.env(), location.as_ref().map(Location::main_checkout))?)
    }

    /// Follows the repository that a person stands in, if it has moved. An agent cannot move its own workspace.
    pub fn follow_move(&self) {
        let is_person = || matches!(self.stored_session(), Ok(None));
        let Some(location) = Location::find(self.env().cwd()).filter(|_| is_person()) else { return };
        match moves::catch_up(&self.store, &location, self.env()) {
            Ok(None) => {}
            Ok(Some(Move { from, .. })) => self.progress.note(&format!(
                "This repository has moved from {}. Its lanes, snapshots and trust have followed it.",
                from.checkout.unwrap_or(from.git_dir).display()
            )),
            Err(error) => {
                self.progress.warn_of("this repository may have moved, and its things have not followed", &error)
            }
        }
    }

    pub fn supervisor(&self) -> Result<Supervisor> {
        Ok(Supervisor::authenticate(&self.store, &self.peer)?)
    }

    /// The gate that the caller's session has, or that a new one would have here, with `flags` laid over its policy.
    pub fn gate_with(&self, flags: Layer) -> Result<Gate> {
        let session = match self.stored_session()? {
            Some(session) => Session { policy: session.policy.with(&flags)?, ..session },
            None => prepare(&self.store, self.env(), &SessionOptions { layers: &[flags], ..Default::default() })?,
        };
        Ok(Gate::for_agent(&self.store, &self.peer, session))
    }

    /// Decides whether the caller may run one of lanekeeper's commands.
    pub fn admit(&self, command: &OwnCommand) -> Result<Outcome> {
        let gate = match command {
            OwnCommand::Reads | OwnCommand::StartsSession => None,
            OwnCommand::Supervises => self.supervisor().map(|_| None)?,
            _ => match self.session()? {
                Some(session) => Some(Gate::for_agent(&self.store, &self.peer, session)),
                None if command.discards() => {
                    let session = prepare(&self.store, self.env(), &SessionOptions::default())?;
                    Some(Gate::for_person(&self.store, &self.peer, session))
                }
                None => None,
            },
        };
        Ok(gate.map_or(Ok(Outcome::Run(Saved::NotNeeded)), |gate| gate.admit_own(command))?)
    }

    /// Journals something that has been done. A broken repository config does not keep it off the record.
    pub fn record(&self, event: Event) -> Result<u64> {
        let policy = self.policy().or_else(|_| trust::load_policy(None, self.env(), None))?;
        Ok(event.record(&self.store, &policy.config)?)
    }

    pub fn add_note(&self, session: &Session, text: &str) -> Result<u64> {
        if self.session()?.is_some_and(|caller| caller.id != session.id) {
            return Err(Error::NotYourJournal);
        }
        self.record(Event::new(Kind::Note, Some(session)).saying(text))
    }

    /// The records that could be read. The others are reported.
    pub fn readable<T>(&self, listing: Listing<T>) -> Vec<T> {
        listing.unreadable.iter().for_each(|error| self.progress.warn_of("passing over a record", error));
        listing.records
    }

    /// Starts the session, keeps the caller in it while `work` runs with the session's environment, and ends it.
    pub(super) fn within<T, E: From<Error>>(
        &self,
        session: &mut Session,
        env: &Environment,
        work: impl FnOnce(&Environment, Option<&Host>) -> Result<T, E>,
    ) -> Result<T, E> {
        let Entered { env: inside, binding, server, _spares } = self.enter(session, env)?;
        let result = work(&inside, server.as_ref().map(|server| &*server.host));
        drop(server);
        binding.release();
        // The work's own result matters more than this record of it.
        if let Err(error) = life::end(&self.store, &session.id) {
            self.progress.warn_of(&format!("the end of session {} was not recorded", session.id), &error);
        }
        result
    }

    fn enter(&self, session: &mut Session, env: &Environment) -> Result<Entered> {
        let mut inside = session_env::prepare(&self.store, session, env)?;
        let has_sandbox = session.sandbox.as_ref() == Some(&session.id);
        let warn = |error| self.progress.warn_of("deleting the state folder would end this session's guard", &error);
        // A sandbox cannot delete the state folder.
        let spares =
            session.sandbox.is_none().then(|| Spares::add(&self.store, &mut inside).map_err(warn).ok()).flatten();
        let host = has_sandbox.then(|| Host::new(&self.store, session, env, &inside)).transpose()?;
        if let Some(host) = &host {
            inside = host.env.clone();
            session.folders =
                Some(PersonFolders { temp: inside.path("TMPDIR").map(Into::into), ..PersonFolders::of(env) });
        }
        let process = self.peer.process();
        session.process = Some(process);
        life::start(&self.store, self.env(), session)?;
        super::expiry::sweep(&self.store, self.env());
        let binding = Binding::new(&self.store, &session.id, process, None)?;
        Ok(Entered { env: inside, binding, server: host.map(Server::start).transpose()?, _spares: spares })
    }
}
