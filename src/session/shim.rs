//! Serving a call at a shim.

use std::ffi::OsString;
use std::path::Path;

use super::error::Result;
use super::life;
use super::prepare::{SessionOptions, prepare};
use super::progress::Progress;
use crate::authority::caller;
use crate::authority::grant::Door;
use crate::gate::{Ask, Gate, GateRequest, IN_CALL_VARIABLE, Operation, Outcome, Saved, StoreAccess};
use crate::policy::REPOSITORY_FILE;
use crate::repo::Location;
use crate::rules::GitCall;
use crate::setup::{session_env, usage};
use crate::store::Store;
use crate::sys::Peer;

pub struct ShimCall<'a> {
    pub door: Door,
    /// The program's name, then its arguments.
    pub words: &'a [OsString],
    pub git: Option<&'a GitCall>,
    /// Where the shim was found.
    pub folder: Option<&'a Path>,
    pub ask: Ask<'a>,
    pub progress: &'a dyn Progress,
}

impl ShimCall<'_> {
    /// Takes the call through its caller's gate, and fits the environment to it. While the gate is broken, only what
    /// reads may pass.
    pub fn admit(&self, peer: &mut Peer) -> Result<Outcome> {
        match self.pass(peer) {
            Err(_) if Operation::Argv(self.words).is_harmless(&peer.env) => Ok(Outcome::Run(Saved::NotNeeded)),
            outcome => outcome,
        }
    }

    fn pass(&self, peer: &mut Peer) -> Result<Outcome> {
        let store = caller::store_for(peer, self.folder)?;
        let Some(gate) = self.gate(&store, peer)? else { return Ok(Outcome::Run(Saved::NotNeeded)) };
        usage::note(&store, self.door);
        if let Some(saved) = gate.save_for_writer(self.words) {
            return Ok(Outcome::Run(saved));
        }
        // In a client's sandbox, the hooks that the session began with will do.
        if let Some(Err(error)) =
            gate.agent().map(|session| session_env::at_shim(&store, session, self.git, &mut peer.env))
            && gate.store_access(self.door)? == StoreAccess::Direct
        {
            self.progress.warn_of("lanekeeper's git hooks may not run", &error);
        }
        if self.door == Door::Shell {
            peer.env.set(IN_CALL_VARIABLE, "1");
        }
        Ok(gate
            .admit(&GateRequest { ask: Some(self.ask), ..GateRequest::new(self.door, Operation::Argv(self.words)) })?)
    }

    /// A person has one only in a repository with a config, and is asked once: by the program's shim, not the shell's.
    fn gate(&self, store: &Store, peer: &Peer) -> Result<Option<Gate>> {
        if let Some(session) = life::current(store, peer)? {
            return Ok(Some(Gate::for_agent(store, peer, session)));
        }
        let has_config = |found: Location| found.main_checkout().join(REPOSITORY_FILE).exists();
        if self.door == Door::Shell || !Location::find(peer.env.cwd()).is_some_and(has_config) {
            return Ok(None);
        }
        Ok(Some(Gate::for_person(store, peer, prepare(store, &peer.env, &SessionOptions::default())?)))
    }
}
