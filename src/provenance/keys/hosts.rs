//! The key that a host seals with, and trusting it on the machine whose lanes it runs.
//!
//! The private half is made on the host and stays there, so no key of this machine's has to travel.

use std::path::PathBuf;

use ssh_key::PublicKey;

use super::signers::Signers;
use super::ssh::{self, SigningKey};
use crate::policy::settings::HostName;
use crate::provenance::{Error, Result, Sealer};
use crate::store::lanes::Registry;
use crate::store::{self, Lock, Store};
use crate::sys::fs::is_absent;

/// This machine's key as a host: its file, and its public half.
pub fn host_key(store: &Store) -> Result<(PathBuf, String)> {
    let path = store.path("keys/host");
    store::make_private_dir(&store.path("keys"))?;
    SigningKey::make(&path, "lanekeeper host")?;
    let public = ssh::listed(SigningKey::read(path.clone())?.public());
    Ok((path, public))
}

impl Sealer<'_> {
    /// From now on, seals by this key verify in this repository on this machine.
    pub fn trust_host(&self, host: &HostName, key: &str) -> Result<()> {
        let path = self.host_signers_path();
        let key = PublicKey::from_openssh(key)
            .map_err(|why| Error::SigningKey { path: path.clone(), why: why.to_string() })?;
        let _lock = Lock::wait(&path.with_extension("lock"))?;
        let present = self.host_signers()?;
        if !Signers::parse(&present).lists(&ssh::name(&key)) {
            store::write_atomically(&path, &[present, ssh::signers_line(host.as_str(), &key).into()].concat())?;
        }
        Ok(())
    }

    /// As an allowed-signers file has them.
    pub(super) fn host_signers(&self) -> Result<Vec<u8>> {
        let path = self.host_signers_path();
        match std::fs::read(&path) {
            Err(error) if is_absent(&error) => Ok(Vec::new()),
            read => read.map_err(|cause| Error::Signers { path, cause }),
        }
    }

    fn host_signers_path(&self) -> PathBuf {
        Registry::of(self.store, self.repo.location()).host_signers()
    }
}
