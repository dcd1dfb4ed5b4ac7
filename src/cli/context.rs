//! What every command starts from.

use anyhow::Result;

use super::{explain, ui};
use crate::authority::caller::{self, Caller};
use crate::authority::events::Event;
use crate::authority::grant::Door;
use crate::authority::supervisor::Supervisor;
use crate::authority::{Session, trust};
use crate::gate::{Gate, GateRequest, Operation, Outcome, sessions};
use crate::policy::Policy;
use crate::repo::{Location, Repo};
use crate::rules::Analysis;
use crate::store::Store;
use crate::sys::{Environment, Peer};

pub struct Context {
    pub peer: Peer,
    pub store: Store,
}

impl Context {
    pub fn new(peer: Peer) -> Result<Self> {
        Ok(Self { store: caller::store_for(&peer, None)?, peer })
    }

    pub fn env(&self) -> &Environment {
        &self.peer.env
    }

    pub fn repo(&self) -> Result<Repo> {
        Ok(Repo::discover(self.env().cwd(), self.env())?)
    }

    /// The caller's session, which a client's marker starts if need be. `None` for a person.
    pub fn session(&self) -> Result<Option<Session>> {
        Ok(sessions::current(&self.store, &self.peer)?)
    }

    /// The session's pinned policy, or for a person the one on disk.
    pub fn policy(&self) -> Result<Policy> {
        if let Caller::Session(session) = caller::identify(&self.store, &self.peer)? {
            return Ok(session.policy);
        }
        let location = Location::find(self.env().cwd());
        Ok(trust::load_policy(Some(&self.store), self.env(), location.as_ref().map(Location::main_checkout))?)
    }

    pub fn supervisor(&self) -> Result<Supervisor> {
        Ok(Supervisor::authenticate(&self.store, &self.peer)?)
    }

    /// Journals something that has been done. A broken repository config does not keep it off the record.
    pub fn record(&self, event: Event) -> Result<u64> {
        let policy = self.policy().or_else(|_| trust::load_policy(None, self.env(), None))?;
        Ok(event.record(&self.store, &policy.config)?)
    }

    /// Takes one of our own commands through the gate, if an agent is calling, and says why if it is stopped.
    pub fn admits(&self, analysis: &Analysis) -> Result<bool> {
        let Some(gate) = Gate::for_agent(&self.store, &self.peer)? else { return Ok(true) };
        let Outcome::Stop(stop) = gate.admit(&GateRequest::new(Door::Command, Operation::Known(analysis)))? else {
            return Ok(true);
        };
        ui::fail(explain::stop(&stop));
        Ok(false)
    }
}
