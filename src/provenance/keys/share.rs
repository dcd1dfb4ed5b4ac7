//! Giving a person a signing key, and listing it among the project's allowed signers.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::signers::Signers;
use super::ssh::{self, SigningKey};
use crate::policy::{self, Layer};
use crate::provenance::seal;
use crate::provenance::{Error, Result, Sealer};
use crate::store::RawPath;
use crate::sys::fs::{failed, is_absent, rewrite};

/// Where the rail on secrets and the sandbox both keep an agent from it.
const USUAL_KEY: &str = "~/.ssh/lanekeeper";

/// What `key share` has found or done. Each step is left out if it was done before.
#[derive(serde::Serialize)]
pub struct Shared {
    /// Its name in a seal.
    pub key: String,
    pub key_file: RawPath,
    pub made: bool,
    /// The config that now names it, if it had to be told.
    pub configured: Option<RawPath>,
    pub allowed_signers: RawPath,
    pub added: bool,
    /// The hosts whose keys were added.
    pub hosts: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Whose {
    Own,
    /// Also those of the hosts that have run this repository's lanes.
    HostsToo,
}

impl Sealer<'_> {
    pub fn share_key(&self, whose: Whose) -> Result<Shared> {
        let signers = self.repo.work_dir()?.join(self.env.expand_home(&self.settings.allowed_signers));
        let listing = match std::fs::read(&signers) {
            Err(error) if is_absent(&error) => Vec::new(),
            read => read.map_err(|cause| Error::Signers { path: signers.clone(), cause })?,
        };
        let principal = self.repo.author()?.email.to_str_lossy().into_owned();
        let (key_file, config) = match self.signing_key_path() {
            Some(named) => (named, None),
            None => (self.env.expand_home(USUAL_KEY.as_ref()), Some(self.config_with_key()?)),
        };
        // The missing half of a key that ssh-agent holds is not ours to make.
        let made = key_file.extension().is_none_or(|it| it != "pub") && SigningKey::make(&key_file, &principal)?;
        let public = SigningKey::read(key_file.clone())?.public().clone();
        if let Some((path, text)) = &config {
            rewrite(path, text.as_bytes()).map_err(failed("write", path))?;
        }
        let key = ssh::name(&public);
        let added = !Signers::parse(&listing).allows(&key, seal::now());
        let (known, hosts) = (Signers::parse(&listing), Signers::parse(&self.host_signers()?));
        let hosts = hosts.keys().filter(|(_, key)| whose == Whose::HostsToo && !known.lists(&ssh::name(key)));
        let hosts: Vec<_> = hosts.collect();
        let new = added.then_some((&*principal, &public)).into_iter().chain(hosts.iter().copied());
        let lines: String = new.map(|(principal, key)| ssh::signers_line(principal, key)).collect();
        if !lines.is_empty() {
            append(&signers, &listing, &lines)?;
        }
        let hosts = hosts.into_iter().map(|(host, _)| host.to_owned()).collect();
        let configured = config.map(|(path, _)| (&path).into());
        Ok(Shared {
            key,
            key_file: (&key_file).into(),
            made,
            configured,
            allowed_signers: (&signers).into(),
            added,
            hosts,
        })
    }

    fn config_with_key(&self) -> Result<(PathBuf, String)> {
        let path = policy::user_config_path(self.env).filter(|_| self.env.home().is_some()).ok_or(Error::NoHome)?;
        let text = Layer::text_with(&path, "provenance", "signing_key", USUAL_KEY)?;
        Ok((path, text))
    }
}

/// The file comes out as OpenSSH reads it, however it was saved.
fn append(path: &Path, present: &[u8], line: &str) -> Result<()> {
    let lines: String = Signers::lines_of(present).iter().map(|line| format!("{line}\n")).collect();
    Ok(rewrite(path, (lines + line).as_bytes()).map_err(failed("write", path))?)
}
