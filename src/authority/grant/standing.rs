//! Standing grants: approvals that hold for every session in a repository, until they are revoked.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::StoppedEffect;
use super::approval::Approval;
use super::folder::Folder;
use crate::authority::keys::{Keyring, Purpose};
use crate::authority::{Error, Result};
use crate::policy::Allowance;
use crate::store::repositories::Move;
use crate::store::{RawPath, RequestId, Store, Timestamp, record};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StandingGrant {
    pub id: RequestId,
    /// Its common git folder.
    pub repository: RawPath,
    pub allowances: BTreeSet<Allowance>,
    /// The steps that no allowance covers, each of which may run again as it is.
    exact: Vec<StoppedEffect>,
    pub created: Timestamp,
    pub expires: Option<Timestamp>,
    pub approver: String,
}

impl Approval for StandingGrant {
    const KIND: &str = "lanekeeper standing grant 1";

    fn id(&self) -> &RequestId {
        &self.id
    }

    fn is_live(&self) -> bool {
        self.expires.is_none_or(|expires| Timestamp::now() < expires)
    }
}

impl StandingGrant {
    /// A grant for a request's needs, not yet approved by anyone.
    pub(in crate::authority) fn draft(id: &RequestId, repository: &Path, needs: &[StoppedEffect]) -> Result<Self> {
        let exact: Vec<_> = needs.iter().filter(|need| need.allowance.is_none()).cloned().collect();
        if let Some(open) = exact.iter().find(|need| need.anywhere.is_none()) {
            return Err(Error::NotExact(open.command.clone()));
        }
        Ok(Self {
            id: id.clone(),
            repository: repository.into(),
            allowances: needs.iter().filter_map(|need| need.allowance).collect(),
            exact,
            created: Timestamp::now(),
            expires: None,
            approver: String::new(),
        })
    }

    /// The live ones of every repository, oldest first.
    pub fn all(store: &Store) -> Result<Vec<Self>> {
        let mut grants = Self::folder(store).live(store)?.map(|(grants, _)| grants).unwrap_or_default();
        grants.sort_by_key(|grant| grant.created);
        Ok(grants)
    }

    pub fn find(store: &Store, id: &RequestId) -> Result<Option<Self>> {
        let is_stored = Self::folder(store).file(id).exists();
        Ok(is_stored.then(|| Self::all(store)).transpose()?.into_iter().flatten().find(|grant| grant.id == *id))
    }

    pub fn commands(&self) -> BTreeSet<&str> {
        self.exact.iter().map(|need| &*need.command).collect()
    }

    pub fn covers(&self, wanted: &StoppedEffect) -> bool {
        let is_same = |granted: &StoppedEffect| {
            granted.anywhere == wanted.anywhere
                && granted.has_variables_of(wanted)
                && granted.stands_for(wanted)
                && granted.resources.push_as_far_as(&wanted.resources)
        };
        wanted.allowance.is_some_and(|it| self.allowances.contains(&it)) || self.exact.iter().any(is_same)
    }

    pub(in crate::authority) fn write(&self, store: &Store) -> Result<()> {
        Self::folder(store).write(self, &Keyring::read_or_make(store, Purpose::Grant)?.current)
    }

    pub(in crate::authority) fn remove(store: &Store, id: &RequestId) -> Result<()> {
        Ok(record::remove(&Self::folder(store).file(id))?)
    }

    /// Keeps the grants of a repository that has moved.
    pub fn follow(store: &Store, moved: &Move) -> Result<()> {
        for mut grant in Self::all(store)? {
            if moved.covers(grant.created) && moved.rewrite([&mut grant.repository]) {
                grant.write(store)?;
            }
        }
        Ok(())
    }

    fn folder(store: &Store) -> Folder<Self> {
        Folder::named(store, "standing")
    }
}
