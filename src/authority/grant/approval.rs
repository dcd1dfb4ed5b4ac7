//! A request's grant: making it, taking it back, and what has become of it.

use std::time::Duration;

use super::folder::Folder;
use super::{Extent, Grant};
use crate::authority::keys::{Keyring, Purpose};
use crate::authority::request::{Request, State};
use crate::authority::supervisor::Supervisor;
use crate::authority::{Error, Result};
use crate::store::{Store, Timestamp};

pub const DEFAULT_LIFETIME: Duration = Duration::from_secs(10 * 60);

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
    pub(in crate::authority) fn state(store: &Store, request: &Request) -> Result<Option<State>> {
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
}
