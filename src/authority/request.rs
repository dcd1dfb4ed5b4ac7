//! Requests: what a stopped command leaves for the supervisor to decide.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::grant::{Approval, Door, Extent, Folder, Grant, StandingGrant, StoppedEffect, Subject};
use super::keys::{Keyring, Purpose};
use super::supervisor::Supervisor;
use super::{Error, Result};
use crate::names::named_enum;
use crate::rules::Tier;
use crate::store::record::Listing;
use crate::store::{RawPath, Record, RequestId, Session, Store, Timestamp, record};

/// After this, a request that was not approved is forgotten, and so is a denial.
const LIFETIME: Duration = Duration::from_secs(24 * 3600);

named_enum! {
    "state" enum State {
        Pending = "pending",
        Approved = "approved",
        /// Its one run has begun.
        Used = "used",
        Denied = "denied",
        Revoked = "revoked",
        Expired = "expired",
        /// It needs no answer any more: its session has ended, or another approval covers it.
        Lapsed = "lapsed",
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Request {
    pub id: RequestId,
    pub created: Timestamp,
    #[serde(flatten)]
    pub subject: Subject,
    pub lane: Option<String>,
    pub door: Door,
    /// The whole line, without its secrets.
    pub command: String,
    pub cwd: RawPath,
    pub tier: Tier,
    pub needs: Vec<StoppedEffect>,
    /// What would be lost, in words.
    pub loss: Option<String>,
    pub denial: Option<Denial>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Denial {
    pub reason: Option<String>,
    pub by: String,
    pub time: Timestamp,
}

impl Record for Request {
    const VERSION: u32 = 1;
}

/// Whether filing made a request, or found the one that an earlier try made.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Filed {
    New,
    Again,
}

impl Request {
    /// Stores the request that `draft` makes from its id, or returns the open one for the same operation.
    ///
    /// Ids follow from the operation, so retries and racers arrive at the same file without a lock or an index.
    pub fn file(
        store: &Store,
        subject: &Subject,
        needs: &[StoppedEffect],
        draft: impl Fn(RequestId) -> Self,
    ) -> Result<(Self, Filed)> {
        let identities = || needs.iter().map(StoppedEffect::identity);
        let operation = serde_json::json!([subject, identities().collect::<Vec<_>>()]).to_string();
        for attempt in 0_u64.. {
            let request = draft(RequestId::derived([operation.as_bytes(), &attempt.to_be_bytes()]));
            let path = Self::path(store, &request.id);
            if !path.exists() && record::create(&path, &request)? {
                return Ok((request, Filed::New));
            }
            // A damaged request is passed over like one for another operation.
            let Some(earlier) = record::read_each::<Self>([path]).records.pop() else { continue };
            let same =
                earlier.subject == *subject && earlier.needs.iter().map(StoppedEffect::identity).eq(identities());
            if same && matches!(earlier.state(store)?, State::Pending | State::Denied | State::Lapsed) {
                return Ok((earlier, Filed::Again));
            }
        }
        unreachable!("a folder cannot hold a request for every number")
    }

    pub fn get(store: &Store, id: &RequestId) -> Result<Self> {
        record::read(&Self::path(store, id))?.ok_or_else(|| Error::UnknownRequest(id.clone()))
    }

    /// Every request, oldest first.
    pub fn all(store: &Store) -> Result<Listing<Self>> {
        Self::written_since(store, None)
    }

    /// The requests that wait for an answer, oldest first.
    pub fn pending(store: &Store) -> Result<Listing<Self>> {
        let Listing { records, unreadable } = Self::written_since(store, Some(Timestamp::now().minus(LIFETIME)))?;
        let pending =
            records.into_iter().map(|request| Ok((request.state(store)? == State::Pending).then_some(request)));
        Ok(Listing { records: pending.filter_map(Result::transpose).collect::<Result<_>>()?, unreadable })
    }

    pub fn paths(store: &Store) -> Result<Vec<PathBuf>> {
        Ok(record::paths_in(&store.path("requests"), "json")?)
    }

    fn written_since(store: &Store, since: Option<Timestamp>) -> Result<Listing<Self>> {
        let mut paths = Self::paths(store)?;
        paths.retain(|path| record::written(path) >= since);
        let mut listing = record::read_each::<Self>(paths);
        listing.records.sort_by_key(|request| request.created);
        Ok(listing)
    }

    pub fn state(&self, store: &Store) -> Result<State> {
        let grants = self.grants(store);
        if StandingGrant::find(store, &self.id)?.is_some() {
            return Ok(State::Approved);
        }
        if !grants.file(&self.id).exists() {
            return Ok(match self.denial {
                _ if self.created.age() > LIFETIME => State::Expired,
                Some(_) => State::Denied,
                None if self.has_lapsed(store)? => State::Lapsed,
                None => State::Pending,
            });
        }
        let keyring = Keyring::read(store, Purpose::Grant)?;
        Ok(match keyring.map(|keyring| grants.read(&self.id, &keyring.current)).transpose()?.flatten() {
            None | Some(Grant { revoked: true, .. }) => State::Revoked,
            Some(grant) if grant.extent == Extent::Once && !grant.claims.is_empty() => State::Used,
            Some(grant) if !grant.is_live() => State::Expired,
            Some(_) => State::Approved,
        })
    }

    fn has_lapsed(&self, store: &Store) -> Result<bool> {
        let session = self.subject.session.as_ref().and_then(|id| Session::find(store, id).ok()?);
        Ok(session.as_ref().is_some_and(Session::is_over) || self.is_covered(store)?)
    }

    /// Whether approvals of other requests would let it run now.
    pub fn is_covered(&self, store: &Store) -> Result<bool> {
        let session = self.subject.session.as_ref().and_then(|id| Session::find(store, id).ok()?);
        let mut standing = StandingGrant::all(store)?;
        standing.retain(|grant| session.as_ref().is_some_and(|it| it.repository.as_ref() == Some(&grant.repository)));
        let mut grants = self.grants(store).live(store)?.map(|(grants, _)| grants).unwrap_or_default();
        grants.retain(|grant| grant.subject == self.subject);
        let is_covered =
            |need| standing.iter().any(|it| it.covers(need)) || grants.iter().any(|it| it.extends_to(need));
        Ok(self.needs.iter().all(is_covered))
    }

    /// An unused approval of the very same words, which were then about other commits.
    pub fn outdated_approval(&self, store: &Store) -> Result<Option<RequestId>> {
        let grants = self.grants(store).live(store)?.into_iter().flat_map(|(grants, _)| grants);
        let has_moved = |then: &StoppedEffect| {
            self.needs.iter().any(|now| now.operation == then.operation && now.resources != then.resources)
        };
        let mut unused = grants.filter(|grant| grant.extent == Extent::Once && grant.claims.is_empty());
        Ok(unused.find(|grant| grant.needs.iter().any(has_moved)).map(|grant| grant.id))
    }

    pub fn approve(&self, store: &Store, supervisor: &Supervisor, extent: Extent, lifetime: Duration) -> Result<Grant> {
        let grants = self.grants(store);
        let _lock = grants.lock()?;
        self.expect_open(store)?;
        let grant = Grant {
            id: self.id.clone(),
            subject: self.subject.clone(),
            door: self.door,
            needs: self.needs.clone(),
            extent,
            expires: Timestamp::now().plus(lifetime),
            approver: supervisor.to_string(),
            revoked: false,
            claims: Vec::new(),
        };
        grants.write(&grant, &Keyring::read_or_make(store, Purpose::Grant)?.current)?;
        Ok(grant)
    }

    /// What approving it for good would grant.
    pub fn standing_grant(&self, store: &Store) -> Result<StandingGrant> {
        let session = self.subject.session.as_ref().map(|id| Session::get(store, id)).transpose()?;
        let repository = session.and_then(|session| session.repository).ok_or(Error::NoRepository)?;
        StandingGrant::draft(&self.id, &repository, &self.needs)
    }

    pub fn approve_always(
        &self,
        store: &Store,
        supervisor: &Supervisor,
        lifetime: Option<Duration>,
    ) -> Result<StandingGrant> {
        let mut standing = self.standing_grant(store)?;
        // This settles the request, and leaves nothing to be claimed once the standing grant is gone.
        standing.approver = self.approve(store, supervisor, Extent::Once, Duration::ZERO)?.approver;
        standing.expires = lifetime.map(|lifetime| standing.created.plus(lifetime));
        standing.write(store).map(|()| standing)
    }

    pub fn revoke(&self, store: &Store, _: &Supervisor) -> Result<()> {
        let grants = self.grants(store);
        let _lock = grants.lock()?;
        StandingGrant::remove(store, &self.id)?;
        let key = Keyring::read_or_make(store, Purpose::Grant)?.current;
        let grant = grants.read(&self.id, &key)?.ok_or_else(|| Error::NoGrant(self.id.clone()))?;
        grants.write(&Grant { revoked: true, ..grant }, &key)
    }

    pub fn deny(&mut self, store: &Store, supervisor: &Supervisor, reason: Option<String>) -> Result<()> {
        self.expect_open(store)?;
        self.denial = Some(Denial { reason, by: supervisor.to_string(), time: Timestamp::now() });
        Ok(record::write(&Self::path(store, &self.id), self)?)
    }

    /// A denied request is still open: the supervisor may think again. A lapsed one can still get a standing grant.
    pub fn expect_open(&self, store: &Store) -> Result<()> {
        match self.state(store)? {
            State::Pending | State::Denied | State::Lapsed => Ok(()),
            state => Err(Error::Settled { id: self.id.clone(), state: state.into() }),
        }
    }

    pub fn was_approved(&self, store: &Store) -> bool {
        self.grants(store).file(&self.id).exists()
    }

    /// Its grant goes first, since a later request may get the same id.
    pub fn remove(&self, store: &Store) -> Result<()> {
        record::remove(&self.grants(store).file(&self.id))?;
        Ok(record::remove(&Self::path(store, &self.id))?)
    }

    fn grants(&self, store: &Store) -> Folder<Grant> {
        Folder::of(store, self.subject.session.as_ref())
    }

    fn path(store: &Store, id: &RequestId) -> PathBuf {
        store.path(format!("requests/{id}.json"))
    }
}
