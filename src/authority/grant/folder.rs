//! Grants on disk, each under a MAC.

use std::marker::PhantomData;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Grant;
use super::approval::Approval;
use crate::authority::Result;
use crate::authority::keys::{Key, Keyring, Purpose};
use crate::store::{self, Lock, Record, RequestId, SessionId, Store, record};
use crate::sys::fs::{FileError, remove_tree};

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

/// One session's grants, or the standing ones.
pub struct Folder<T> {
    pub(super) path: PathBuf,
    holds: PhantomData<T>,
}

impl Folder<Grant> {
    pub fn of(store: &Store, session: Option<&SessionId>) -> Self {
        Self::named(store, session.map_or("person", SessionId::as_str))
    }
}

pub fn remove_all_of(store: &Store, session: &SessionId) -> Result<(), FileError> {
    remove_tree(&Folder::of(store, Some(session)).path)
}

impl<T: Approval> Folder<T> {
    pub(super) fn named(store: &Store, name: &str) -> Self {
        Self { path: store.path("grants").join(name), holds: PhantomData }
    }

    pub fn exists(&self) -> bool {
        self.path.exists()
    }

    pub fn lock(&self) -> Result<Lock, store::Error> {
        Lock::wait(&self.path.join("lock"))
    }

    pub fn file(&self, id: &RequestId) -> PathBuf {
        self.path.join(format!("{id}.json"))
    }

    fn message(id: &RequestId, text: &str) -> Vec<u8> {
        store::length_prefixed([T::KIND, id.as_str(), text])
    }

    pub fn write(&self, grant: &T, key: &Key) -> Result<()> {
        let path = self.file(grant.id());
        let text = serde_json::to_string(grant).map_err(|error| store::Error::io("write", &path)(error.into()))?;
        Ok(record::write(&path, &Signed { mac: key.sign(&Self::message(grant.id(), &text)), grant: text })?)
    }

    /// `None` for a grant that is missing, edited or made with another key.
    pub fn read(&self, id: &RequestId, key: &Key) -> Result<Option<T>> {
        let signed = match record::read::<Signed>(&self.file(id)) {
            Err(store::Error::Damaged { .. }) => None,
            read => read?,
        };
        let authentic = signed.filter(|signed| key.verifies(&Self::message(id, &signed.grant), &signed.mac));
        Ok(authentic.and_then(|signed| serde_json::from_slice(signed.grant.as_bytes()).ok()))
    }

    /// The grants that are authentic and live, with the key that they are signed with.
    pub fn live(&self, store: &Store) -> Result<Option<(Vec<T>, Key)>> {
        let paths = record::paths_in(&self.path, "json")?;
        let Some(keyring) = (!paths.is_empty()).then(|| Keyring::read(store, Purpose::Grant)).transpose()?.flatten()
        else {
            return Ok(None);
        };
        let ids = paths.iter().filter_map(|path| path.file_stem()?.to_str()?.parse().ok());
        let grants = ids.filter_map(|id| self.read(&id, &keyring.current).transpose());
        let mut grants = grants.collect::<Result<Vec<_>>>()?;
        grants.retain(T::is_live);
        Ok(Some((grants, keyring.current)))
    }
}
