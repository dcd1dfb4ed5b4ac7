//! The key that makes seals, and the keys that they are checked against.

mod hosts;
mod share;
mod signer_options;
mod signers;
mod ssh;

use std::path::PathBuf;

pub use hosts::host_key;
pub use share::{Shared, Whose};
pub use signers::{Authenticity, BadLine, Barred, Signers};
use ssh::SigningKey;

use super::seal::Seal;
use super::{Error, Result, Sealer};
use crate::authority::keys::{Key, Keyring, Purpose};
use crate::store::Store;
use crate::sys::Environment;

/// HMAC keys for a machine that has none of its own, with spaces between them. The first one seals.
pub const KEY_VARIABLE: &str = "LANEKEEPER_SEAL_KEY";
const MIN_KEY_LENGTH: usize = 16;

pub fn from_environment(env: &Environment) -> Result<Vec<Key>> {
    let text = env.get(KEY_VARIABLE).unwrap_or_default().to_string_lossy();
    let key = |secret: &str| {
        (secret.len() >= MIN_KEY_LENGTH).then(|| Key::from_secret(secret)).ok_or(Error::ShortKey(KEY_VARIABLE))
    };
    text.split_ascii_whitespace().map(key).collect()
}

fn hmac_name(key: &Key) -> String {
    format!("hmac:{}", key.id())
}

pub enum Signer {
    Hmac(Key),
    Ssh(Box<SigningKey>),
}

impl Sealer<'_> {
    pub(super) fn signer(&self) -> Result<Signer> {
        if let Some(key) = self.signing_key()? {
            return Ok(Signer::Ssh(Box::new(key)));
        }
        Ok(Signer::Hmac(match from_environment(self.env.outside())?.into_iter().next() {
            Some(key) => key,
            None => Keyring::read_or_make(self.store, Purpose::Seal)?.current,
        }))
    }

    pub(super) fn signing_key_path(&self) -> Option<PathBuf> {
        let path = self.env.outside().expand_home(self.settings.signing_key.as_ref()?);
        Some(self.repo.location().main_checkout().join(path))
    }

    fn signing_key(&self) -> Result<Option<SigningKey>> {
        self.signing_key_path().map(|path| crate::sys::unconfined(|| SigningKey::read(path))).transpose()
    }

    /// The HMAC keys at hand, these signers, the key that this user signs with, and those of their hosts.
    pub(super) fn keys(&self, mut signers: Signers) -> Result<Keys> {
        // A signing key that cannot be read stops sealing, and need not stop checking.
        if let Ok(Some(own)) = self.signing_key() {
            signers.add_own(own.public().clone());
        }
        signers.add_unlisted(Signers::parse(&self.host_signers()?));
        let hmac = hmac_keys(self.store, self.env)?.into_iter().map(|key| (hmac_name(&key), key)).collect();
        Ok(Keys { hmac, signers })
    }
}

pub fn hmac_keys(store: &Store, env: &Environment) -> Result<Vec<Key>> {
    let mut keys = from_environment(env.outside())?;
    keys.extend(Keyring::read(store, Purpose::Seal)?.iter().flat_map(Keyring::keys).cloned());
    Ok(keys)
}

impl Signer {
    /// The key's name in a seal.
    pub fn name(&self) -> String {
        match self {
            Self::Hmac(key) => hmac_name(key),
            Self::Ssh(key) => ssh::name(key.public()),
        }
    }

    pub fn sign(&self, payload: &[u8], env: &Environment) -> Result<Vec<u8>> {
        match self {
            Self::Hmac(key) => Ok(key.sign(payload)),
            Self::Ssh(key) => key.sign(payload, env),
        }
    }
}

pub struct Keys {
    hmac: Vec<(String, Key)>,
    pub signers: Signers,
}

impl Keys {
    /// Changes whenever a verdict could.
    pub fn digest(&self) -> String {
        crate::store::digest(self.hmac.iter().map(|(name, _)| name.clone()).chain(self.signers.terms()))
    }

    pub fn authenticate(&self, seal: &Seal, payload: &[u8]) -> Authenticity<'_> {
        match self.hmac.iter().find(|(name, _)| *name == seal.key) {
            Some((_, key)) if key.verifies(payload, &seal.signature) => Authenticity::Genuine(None),
            Some(_) => Authenticity::Wrong,
            None => self.signers.authenticate(seal, payload),
        }
    }
}
