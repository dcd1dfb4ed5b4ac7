//! The HMAC keys for seals and for grants. They are made on first use, and old ones are kept for checking.

use std::fmt;
use std::path::PathBuf;

use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use sha2::Sha256;

use super::Result;
use crate::store::{self, Lock, Record, Store, Timestamp, record};
use crate::sys;

/// Starts every key, so that one can be recognised in a log or a staged file.
pub const SECRET_PREFIX: &str = "lkkey_";

/// Seal keys are shared with CI, so grants have their own.
#[derive(Debug, Clone, Copy)]
pub enum Purpose {
    Seal,
    Grant,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Key {
    secret: String,
    pub created: Timestamp,
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Key({})", self.id())
    }
}

impl Key {
    /// The key is the text's own bytes.
    pub fn from_secret(secret: &str) -> Self {
        Self { secret: secret.trim().to_owned(), created: Timestamp::now() }
    }

    fn generate() -> Self {
        Self::from_secret(&format!("{SECRET_PREFIX}{}", store::random_hex::<32>()))
    }

    /// A public name for the key.
    pub fn id(&self) -> String {
        store::digest(["lanekeeper key id", &self.secret])[..16].to_owned()
    }

    pub fn reveal(&self) -> &str {
        &self.secret
    }

    /// HMAC-SHA-256.
    pub fn sign(&self, message: &[u8]) -> Vec<u8> {
        self.mac(message).finalize().into_bytes().to_vec()
    }

    /// Compares in constant time.
    pub fn verifies(&self, message: &[u8], tag: &[u8]) -> bool {
        self.mac(message).verify_slice(tag).is_ok()
    }

    fn mac(&self, message: &[u8]) -> Hmac<Sha256> {
        Hmac::<Sha256>::new_from_slice(self.secret.as_bytes())
            .expect("HMAC takes any length of key")
            .chain_update(message)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Keyring {
    pub current: Key,
    pub retired: Vec<Key>,
}

impl Record for Keyring {
    const VERSION: u32 = 1;
}

impl Keyring {
    /// `None` before the first use.
    pub fn read(store: &Store, purpose: Purpose) -> Result<Option<Self>> {
        let path = Self::path(store, purpose);
        Ok(sys::unconfined(move || record::read(&path))?)
    }

    pub fn read_or_make(store: &Store, purpose: Purpose) -> Result<Self> {
        loop {
            if let Some(keyring) = Self::read(store, purpose)? {
                return Ok(keyring);
            }
            let made = Self { current: Key::generate(), retired: Vec::new() };
            let path = Self::path(store, purpose);
            let (file, content) = (path.clone(), made.clone());
            if sys::unconfined(move || record::create(&file, &content))? {
                return Ok(made);
            }
            if !path.exists() {
                return Err(store::Error::damaged(&path, "it is a link to nothing").into());
            }
        }
    }

    pub fn rotate(store: &Store, purpose: Purpose) -> Result<Self> {
        let _lock = Lock::wait(&store.path("keys/lock"))?;
        let mut keyring = Self::read_or_make(store, purpose)?;
        keyring.retired.push(std::mem::replace(&mut keyring.current, Key::generate()));
        record::write(&Self::path(store, purpose), &keyring)?;
        Ok(keyring)
    }

    pub fn keys(&self) -> impl Iterator<Item = &Key> {
        std::iter::once(&self.current).chain(self.retired.iter().rev())
    }

    fn path(store: &Store, purpose: Purpose) -> PathBuf {
        store.path(match purpose {
            Purpose::Seal => "keys/seal.json",
            Purpose::Grant => "keys/grant.json",
        })
    }
}
