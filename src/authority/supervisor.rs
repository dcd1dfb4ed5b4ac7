//! The supervisor: a person at a terminal outside every session, or a program that holds the token.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::caller::{self, Caller};
pub use super::error::{INCARNATION_VARIABLE, TOKEN_VARIABLE};
use super::keys::Key;
use super::{Error, Result};
use crate::store::{self, Record, Store, Timestamp, record};
use crate::sys::{self, Peer};

pub const TOKEN_PREFIX: &str = "lktoken_";

/// Proof that the caller was the supervisor a moment ago. Each privileged step takes one.
#[derive(Debug)]
pub struct Supervisor {
    incarnation: Option<String>,
}

impl Supervisor {
    pub fn authenticate(store: &Store, peer: &Peer) -> Result<Self> {
        let env = &peer.env;
        match caller::identify(store, peer) {
            Ok(Caller::Person) => {}
            Ok(_) | Err(Error::LostSession) => return Err(Error::InSession),
            Err(error) => return Err(error),
        }
        let Some(token) = env.get(TOKEN_VARIABLE) else {
            return if peer.at_terminal { Ok(Self { incarnation: None }) } else { Err(Error::NoTerminal) };
        };
        let incarnation = env.text(INCARNATION_VARIABLE).unwrap_or_default();
        match Credential::read(store)? {
            Some(stored) if stored.incarnation == incarnation && stored.is_for(&token.to_string_lossy()) => {
                Ok(Self { incarnation: Some(stored.incarnation) })
            }
            _ => Err(Error::WrongToken),
        }
    }
}

impl fmt::Display for Supervisor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.incarnation {
            Some(incarnation) => write!(f, "supervisor {incarnation}"),
            None => f.write_str("terminal"),
        }
    }
}

/// What is stored of the token: the incarnation id's HMAC under it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Credential {
    pub incarnation: String,
    pub created: Timestamp,
    #[serde(with = "hex")]
    hash: Vec<u8>,
}

impl Record for Credential {
    const VERSION: u32 = 1;
}

impl Credential {
    pub fn read(store: &Store) -> Result<Option<Self>> {
        let path = Self::path(store);
        Ok(sys::unconfined(move || record::read(&path))?)
    }

    /// Makes the first token. This is the only time that it is known.
    pub fn init(store: &Store, _: &Supervisor) -> Result<(Self, Key)> {
        let made = Self::generate();
        record::create(&Self::path(store), &made.0)?.then_some(made).ok_or(Error::SupervisorExists)
    }

    /// Replaces the token, which voids the old one.
    pub fn rotate(store: &Store, _: &Supervisor) -> Result<(Self, Key)> {
        let made = Self::generate();
        record::write(&Self::path(store), &made.0)?;
        Ok(made)
    }

    pub fn is_for(&self, token: &str) -> bool {
        Key::from_secret(token).verifies(self.incarnation.as_bytes(), &self.hash)
    }

    fn generate() -> (Self, Key) {
        let token = Key::from_secret(&format!("{TOKEN_PREFIX}{}", store::random_hex::<32>()));
        let incarnation = store::random_hex::<6>();
        (Self { hash: token.sign(incarnation.as_bytes()), incarnation, created: Timestamp::now() }, token)
    }

    fn path(store: &Store) -> PathBuf {
        store.path("keys/supervisor.json")
    }
}
