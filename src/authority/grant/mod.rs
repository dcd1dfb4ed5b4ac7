//! Grants: an approval, authenticated, that each door can claim once.

mod claim;
mod duplicate;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod stopped;

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use claim::{Claimant, Door, claim, claimed_by_hook, held_by_ancestor};
pub use duplicate::DuplicateCall;
pub use stopped::{Invocation, Precision, Resource, StoppedEffect, Subject};

use super::keys::{Key, Keyring, Purpose};
use super::request::{Request, State};
use super::supervisor::Supervisor;
use super::{Error, RequestId, Result, SessionId};
use crate::rules::Tier;
use crate::store::{self, Lock, Record, Store, Timestamp, record};

pub const DEFAULT_LIFETIME: Duration = Duration::from_secs(10 * 60);

/// What a grant covers besides its request's own command.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Extent {
    Once,
    /// Whatever is stopped by the same rules, on the same rails.
    Rule,
    /// Whatever is stopped only for its tier, up to this one.
    Tier(Tier),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Grant {
    pub id: RequestId,
    subject: Subject,
    /// Where the command was stopped.
    door: Door,
    needs: Vec<StoppedEffect>,
    pub extent: Extent,
    pub expires: Timestamp,
    pub approver: String,
    revoked: bool,
    claims: Vec<claim::Claim>,
}

/// A grant as it is stored. The MAC covers the text, so no later change to the type can alter what was signed.
#[derive(Serialize, Deserialize)]
struct Signed {
    grant: String,
    #[serde(with = "hex")]
    mac: Vec<u8>,
}

impl Record for Signed {
    const VERSION: u32 = 1;
}

impl Grant {
    pub fn mint(
        store: &Store,
        supervisor: &Supervisor,
        request: &Request,
        extent: Extent,
        lifetime: Duration,
    ) -> Result<Self> {
        let folder = Folder::of(store, request.subject.session.as_ref());
        let _lock = folder.lock()?;
        request.expect_open(store)?;
        let grant = Self {
            id: request.id.clone(),
            subject: request.subject.clone(),
            door: request.door,
            needs: request.needs.clone(),
            extent,
            expires: Timestamp::now().plus(lifetime),
            approver: supervisor.to_string(),
            revoked: false,
            claims: Vec::new(),
        };
        folder.write(&grant, &Keyring::read_or_make(store, Purpose::Grant)?.current)?;
        Ok(grant)
    }

    pub fn revoke(store: &Store, _: &Supervisor, request: &Request) -> Result<()> {
        let folder = Folder::of(store, request.subject.session.as_ref());
        let _lock = folder.lock()?;
        let key = Keyring::read_or_make(store, Purpose::Grant)?.current;
        let grant = folder.read(&request.id, &key)?.ok_or_else(|| Error::NoGrant(request.id.clone()))?;
        folder.write(&Self { revoked: true, ..grant }, &key)
    }

    /// `None` if the request was never approved.
    pub(super) fn state(store: &Store, request: &Request) -> Result<Option<State>> {
        let folder = Folder::of(store, request.subject.session.as_ref());
        if !folder.path(&request.id).exists() {
            return Ok(None);
        }
        let keyring = Keyring::read(store, Purpose::Grant)?;
        let grant = keyring.map(|keyring| folder.read(&request.id, &keyring.current)).transpose()?.flatten();
        Ok(Some(match grant {
            None | Some(Self { revoked: true, .. }) => State::Revoked,
            Some(grant) if grant.extent == Extent::Once && !grant.claims.is_empty() => State::Used,
            Some(grant) if !grant.is_live() => State::Expired,
            Some(_) => State::Approved,
        }))
    }

    fn is_live(&self) -> bool {
        !self.revoked && Timestamp::now() < self.expires
    }
}

/// One session's grants.
struct Folder(PathBuf);

impl Folder {
    fn of(store: &Store, session: Option<&SessionId>) -> Self {
        Self(store.path("grants").join(session.map_or("person", SessionId::as_str)))
    }

    fn lock(&self) -> Result<Lock, store::Error> {
        Lock::wait(&self.0.join("lock"))
    }

    fn path(&self, id: &RequestId) -> PathBuf {
        self.0.join(format!("{id}.json"))
    }

    fn message(id: &RequestId, text: &str) -> Vec<u8> {
        store::length_prefixed(["lanekeeper grant 1", id.as_str(), text])
    }

    fn write(&self, grant: &Grant, key: &Key) -> Result<()> {
        let path = self.path(&grant.id);
        let text = serde_json::to_string(grant).map_err(|error| store::Error::io("write", &path)(error.into()))?;
        Ok(record::write(&path, &Signed { mac: key.sign(&Self::message(&grant.id, &text)), grant: text })?)
    }

    /// `None` for a grant that is missing, edited or made with another key.
    fn read(&self, id: &RequestId, key: &Key) -> Result<Option<Grant>> {
        let signed = match record::read::<Signed>(&self.path(id)) {
            Err(store::Error::Damaged { .. }) => None,
            read => read?,
        };
        let authentic = signed.filter(|signed| key.verifies(&Self::message(id, &signed.grant), &signed.mac));
        Ok(authentic.and_then(|signed| serde_json::from_str(&signed.grant).ok()))
    }

    /// The grants that are authentic and live, with the key that they are signed with.
    fn live(&self, store: &Store) -> Result<Option<(Vec<Grant>, Key)>> {
        let paths = record::paths_in(&self.0, "json")?;
        let Some(keyring) = (!paths.is_empty()).then(|| Keyring::read(store, Purpose::Grant)).transpose()?.flatten()
        else {
            return Ok(None);
        };
        let ids = paths.iter().filter_map(|path| path.file_stem()?.to_str()?.parse().ok());
        let grants = ids.filter_map(|id| self.read(&id, &keyring.current).transpose());
        let mut grants = grants.collect::<Result<Vec<_>>>()?;
        grants.retain(Grant::is_live);
        Ok(Some((grants, keyring.current)))
    }
}
