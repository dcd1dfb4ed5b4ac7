//! The small values that records are made of.

use std::ffi::OsString;
use std::fmt;
use std::ops::Deref;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use jiff::civil::{DateTime, Time};
use jiff::tz::TimeZone;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::{Digest, Sha256};

use crate::policy::settings::Span;

/// A path that survives JSON: a string, or `{"hex": …}` when it is not UTF-8.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RawPath(pub PathBuf);

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Spelling {
    Text(String),
    Bytes {
        #[serde(with = "hex")]
        hex: Vec<u8>,
    },
}

impl Serialize for RawPath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.to_str() {
            Some(text) => serializer.serialize_str(text),
            None => Spelling::Bytes { hex: self.as_bytes().to_vec() }.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for RawPath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(match Spelling::deserialize(deserializer)? {
            Spelling::Text(text) => Self(text.into()),
            Spelling::Bytes { hex } => Self(OsString::from_vec(hex).into()),
        })
    }
}

impl RawPath {
    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_os_str().as_bytes()
    }
}

impl<P: Into<PathBuf>> From<P> for RawPath {
    fn from(path: P) -> Self {
        Self(path.into())
    }
}

impl Deref for RawPath {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

/// A moment, stored as RFC 3339 in UTC, to the millisecond.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timestamp(Duration);

impl Timestamp {
    /// The last second of the year 9999, past which RFC 3339 has no spelling.
    const LAST: Duration = Duration::from_secs(253_402_300_799);

    pub fn now() -> Self {
        SystemTime::now().into()
    }

    /// An age, a date or a time, as people write them. With no offset it is in `zone`, and with no date its latest.
    pub fn typed(text: &str, zone: &TimeZone) -> Option<Self> {
        let text = text.trim().trim_end_matches("ago").trim();
        if let Ok(Span(age)) = text.parse() {
            return Some(Self::now().minus(age));
        }
        let latest = || {
            let time = Time::strptime("%H:%M", text).or_else(|_| Time::strptime("%H:%M:%S", text)).ok()?;
            let now = zone.to_datetime(jiff::Timestamp::now());
            Some(if time <= now.time() { now.date() } else { now.date().yesterday().ok()? }.to_datetime(time))
        };
        let in_zone = || zone.to_timestamp(text.parse::<DateTime>().ok().or_else(latest)?).ok();
        let exact = text.parse::<jiff::Timestamp>().ok().or_else(in_zone)?;
        SystemTime::try_from(exact).ok().map(Self::from)
    }

    pub fn system_time(self) -> SystemTime {
        SystemTime::UNIX_EPOCH + self.0
    }

    #[must_use]
    pub fn plus(self, span: Duration) -> Self {
        Self::since_epoch(self.0.saturating_add(span))
    }

    #[must_use]
    pub fn minus(self, span: Duration) -> Self {
        Self::since_epoch(self.0.saturating_sub(span))
    }

    /// Zero for a moment that is still to come.
    pub fn age(self) -> Duration {
        Self::now().0.saturating_sub(self.0)
    }

    fn since_epoch(span: Duration) -> Self {
        Self(Duration::new(span.as_secs(), span.subsec_millis() * 1_000_000).min(Self::LAST))
    }
}

impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Self {
        Self::since_epoch(time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default())
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        humantime::format_rfc3339_millis(self.system_time()).fmt(f)
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        humantime::parse_rfc3339(&text).map(Self::from).map_err(serde::de::Error::custom)
    }
}

/// Each field behind its length as 8 big-endian bytes, so that no two lists of fields encode alike.
pub fn length_prefixed(fields: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<u8> {
    let mut encoded = Vec::new();
    for field in fields {
        encoded.extend((field.as_ref().len() as u64).to_be_bytes());
        encoded.extend(field.as_ref());
    }
    encoded
}

/// SHA-256 of a list of fields, in hex.
pub fn digest(fields: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    hex::encode(Sha256::digest(length_prefixed(fields)))
}

/// `BYTES` random bytes, in hex.
pub fn random_hex<const BYTES: usize>() -> String {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).expect("every supported system has a random source");
    hex::encode(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typed_time_is_in_the_zone_unless_it_has_an_offset() {
        let zone = TimeZone::fixed(jiff::tz::offset(2));
        let read = |text| Timestamp::typed(text, &zone).map(|time| time.to_string());
        for text in ["2030-01-31", " 2030-01-31T00:00 ", "2030-01-31 00:00:00", "2030-01-30T23:00:00+01:00"] {
            assert_eq!(read(text).unwrap(), "2030-01-30T22:00:00.000Z", "{text}");
        }
        assert!(read("14:30").unwrap().ends_with("T12:30:00.000Z") && read("2h ago").is_some());
        assert_eq!([read("soon"), read("2030-02-30"), read("")], [None, None, None]);
    }
}
