//! Whose a lane is, who is working in it, and who may go in.

use super::{Lanes, Refusal, Result};
use crate::authority::events::Kind;
use crate::session::lane_env;
use crate::store::lanes::{Actor, Lane, LaneName};
use crate::store::{RawPath, Session};

impl Lanes<'_> {
    pub(super) fn actor(&self) -> Actor {
        let person = || {
            let name = self.repo.config("user.name").map(|name| name.to_string());
            let name = name.or_else(|| self.env.text("USER").map(str::to_owned));
            Actor { name: name.unwrap_or_else(|| "a person".to_owned()), session: None }
        };
        self.caller().map_or_else(person, Actor::from)
    }

    /// Hands a lane to a session, by its id, or to anyone by name.
    pub fn assign(&self, name: &LaneName, owner: &str) -> Result<Lane> {
        let session = owner.parse().ok().map(|id| Session::find(self.store, &id)).transpose()?.flatten();
        let named = || Actor { name: owner.to_owned(), session: None };
        let _lock = self.claim(name)?;
        let mut lane = self.get(name)?;
        if self.caller().is_some_and(|caller| !lane.belongs_to(caller)) {
            return Err(not_yours(&lane).into());
        }
        lane.owner = session.as_ref().map_or_else(named, Actor::from);
        self.registry.save(&lane)?;
        self.journal(Kind::LaneAssigned, &lane, format!("to {}", lane.owner))?;
        Ok(lane)
    }

    /// Makes a session that is about to start the lane's owner.
    pub(super) fn hand_to(&self, name: &LaneName, session: &Session) -> Result<()> {
        let _lock = self.registry.lock(name)?;
        let lane = self.get(name)?;
        self.inside(&lane)?;
        Ok(self.registry.save(&Lane { owner: session.into(), ..lane })?)
    }

    /// Every session that has worked in the lane, oldest first.
    pub(super) fn sessions_of(&self, lane: &Lane) -> Result<Vec<Session>> {
        if let Some(remote) = &lane.remote {
            return Ok(self.history_on_host(&remote.mirror, lane)?.sessions);
        }
        // Another's damaged record is passed over. Without its owner's, the lane would look cleaner than it is.
        lane.owner.session.as_ref().map(|id| Session::find(self.store, id)).transpose()?;
        let all = self.context.readable(Session::all_with_shelved(self.store)?);
        Ok(all.into_iter().filter(|session| lane.holds(session)).collect())
    }

    /// Every session that can be read. Each that cannot is reported once.
    pub(super) fn sessions(&self) -> Result<Vec<Session>> {
        let all = Session::all(self.store)?;
        Ok(if self.has_reported.replace(true) { all.records } else { self.context.readable(all) })
    }

    /// A running session that owns the lane or works in it, other than the caller's own line.
    pub fn live_session(&self, lane: &Lane) -> Result<Option<Session>> {
        let own = self.caller().map(|caller| caller.lineage(self.store)).transpose()?.unwrap_or_default();
        let uses = |session: &Session| lane.holds(session) || lane.owner.session.as_ref() == Some(&session.id);
        let is_other = |session: &Session| own.iter().all(|own| own.id != session.id);
        Ok(self.sessions()?.iter().find(|session| uses(session) && session.is_live() && is_other(session)).cloned())
    }

    pub(super) fn expect_unused(&self, lane: &Lane) -> Result<()> {
        let Some(session) = self.live_session(lane)? else { return Ok(()) };
        let pid = session.process.map(|process| format!(", process {}", process.pid)).unwrap_or_default();
        Err(Refusal::InUse { lane: lane.name.clone(), owner: format!("{}{pid}", Actor::from(&session)) }.into())
    }

    /// A person may enter any lane. An agent may enter its own, or a free one if it is kept in none.
    pub fn expect_entry(&self, lane: &Lane) -> Result<()> {
        match self.caller() {
            Some(caller) if !lane.belongs_to(caller) && caller.lane.is_some() => Err(not_yours(lane).into()),
            Some(caller) if !lane.belongs_to(caller) => self.expect_unused(lane),
            _ => Ok(()),
        }
    }

    /// A person's `PATH`: the caller's, or the one that came with the calling agent's own lane.
    pub(super) fn trusted_search_path(&self) -> Result<Option<RawPath>> {
        let own = || lane_env::without_pythons_of(self.repo.location(), self.env).raw("PATH").map(RawPath::from);
        let Some(caller) = self.caller() else { return Ok(own()) };
        Ok(self.lane_of(caller)?.and_then(|lane| lane.search_path))
    }

    pub(super) fn lane_of(&self, session: &Session) -> Result<Option<Lane>> {
        let name = session.lane.as_ref().and_then(|bound| bound.name.parse().ok());
        Ok(name.map(|name| self.registry.find(&name)).transpose()?.flatten().filter(|lane| lane.holds(session)))
    }
}

fn not_yours(lane: &Lane) -> Refusal {
    Refusal::NotYours { lane: lane.name.clone(), owner: lane.owner.to_string() }
}
