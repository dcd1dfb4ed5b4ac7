//! The `Agent-Seal` trailer, and the bytes that its signature covers.

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::change::Identity;
use super::{Claims, Field};
use crate::repo::Author;
use crate::store;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Seal {
    /// The scheme and the key's id, as in `hmac:0123456789abcdef`.
    pub key: String,
    /// Seconds since 1970.
    pub time: u64,
    pub change: Identity,
    pub signature: Vec<u8>,
}

impl Seal {
    /// `None` unless it is written exactly as we would write it.
    pub fn parse(value: &[u8]) -> Option<Self> {
        let value = str::from_utf8(value).ok()?;
        let mut words = value.strip_prefix("v1 ")?.split(' ');
        let mut next = |name| words.next()?.strip_prefix(name);
        let seal = Self {
            key: next("key=")?.to_owned(),
            time: next("time=")?.parse().ok()?,
            change: hex::FromHex::from_hex(next("change=")?).ok()?,
            signature: BASE64_STANDARD.decode(next("sig=")?).ok()?,
        };
        let (scheme, id) = seal.key.split_once(':')?;
        let is_id = id.len() == 16 && id.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        let fits = matches!((scheme, seal.signature.len()), ("hmac", 32) | ("ed25519", 64));
        (is_id && fits && seal.to_string() == value).then_some(seal)
    }

    /// Whether a seal names a version after ours.
    pub fn is_newer(value: &[u8]) -> bool {
        let version = || str::from_utf8(value).ok()?.strip_prefix('v')?.split_once(' ')?.0.parse::<u32>().ok();
        version().is_some_and(|version| version > 1)
    }

    pub fn payload(&self, author: &Author, claims: &Claims) -> Vec<u8> {
        let (time, change) = (self.time.to_string(), hex::encode(self.change));
        let own = ["lanekeeper seal v1", &self.key, &time, &change].map(str::as_bytes);
        let claims = claims.0.iter().filter(|(field, _)| *field != Field::Seal);
        let claims = claims.flat_map(|(field, value)| [field.key().as_bytes(), value]);
        store::length_prefixed(own.into_iter().chain([&author.name[..], &author.email]).chain(claims))
    }
}

/// The time that a seal made now states.
pub fn now() -> u64 {
    store::Timestamp::now().system_time().duration_since(std::time::UNIX_EPOCH).unwrap_or_default().as_secs()
}

impl fmt::Display for Seal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (change, signature) = (hex::encode(self.change), BASE64_STANDARD.encode(&self.signature));
        write!(f, "v1 key={} time={} change={change} sig={signature}", self.key, self.time)
    }
}
