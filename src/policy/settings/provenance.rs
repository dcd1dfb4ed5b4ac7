//! The `[provenance]` table.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::names::{UnknownName, named_enum, normal};
use crate::policy::lenient::is_default;

named_enum! {
    /// What checking a commit's seal found.
    "status" enum SealStatus {
        Verified = "verified",
        Unsealed = "unsealed",
        Stale = "stale",
        Squashed = "squashed",
        UnknownKey = "unknown-key",
        Forged = "forged",
    }
}

impl SealStatus {
    pub fn passes(self) -> bool {
        matches!(self, Self::Verified | Self::Unsealed)
    }
}

named_enum! {
    /// Where a commit's claims and seal are kept.
    #[derive(Default)]
    "place" enum Place {
        #[default]
        Trailers = "trailers" | "trailer",
        Notes = "notes" | "note",
    }
}

/// A trailer of the project's own, such as `Assisted-by: {agent}:{model}`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct TrailerTemplate(String);

impl TrailerTemplate {
    const BLANKS: [&str; 6] = ["agent", "model", "role", "session", "mission", "task"];

    /// The trailer on one line. `value_of` is given each blank's name, and its first failure is the result.
    pub fn fill<E>(&self, mut value_of: impl FnMut(&str) -> Result<String, E>) -> Result<String, E> {
        let (mut line, mut rest) = (String::new(), self.0.as_str());
        while let Some((before, (name, after))) = rest.split_once('{').and_then(|(a, b)| Some((a, b.split_once('}')?)))
        {
            line += before;
            line += &value_of(&normal(name))?;
            rest = after;
        }
        Ok(line + rest)
    }
}

impl TryFrom<String> for TrailerTemplate {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let is_key = |key: &str| !key.is_empty() && key.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'-');
        let is_value = |value: &str| !value.is_empty() && !value.contains(char::is_control);
        let parts = text.split_once(':').map(|(key, value)| (key.trim(), value.trim()));
        let Some((key, value)) = parts.filter(|(key, value)| is_key(key) && is_value(value)) else {
            return Err(format!("{text:?} is no trailer; write one line such as \"Assisted-by: {{agent}}:{{model}}\""));
        };
        if normal(key).starts_with("agent-") {
            return Err(format!("`{key}` starts as lanekeeper's own trailers do; choose another key"));
        }
        let template = Self(format!("{key}: {value}"));
        let known = |name: &str| match Self::BLANKS.contains(&name) {
            true => Ok(String::new()),
            false => Err(UnknownName { kind: "blank", name: name.into(), known: Self::BLANKS.map(Into::into).into() }),
        };
        match template.fill(known).map_err(|unknown| unknown.to_string())?.contains(['{', '}']) {
            true => Err(format!("{text:?} has a brace without its partner; write a blank as {{agent}}")),
            false => Ok(template),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Provenance {
    /// An OpenSSH Ed25519 key to seal with, in place of the HMAC key. A public key names one in ssh-agent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signing_key: Option<PathBuf>,
    /// A relative path is read from the trusted base commit, and any other from the disk.
    pub allowed_signers: PathBuf,
    /// The statuses that `hook pre-receive` lets in.
    pub server_accepts: Vec<SealStatus>,
    #[serde(skip_serializing_if = "is_default")]
    pub place: Place,
    /// Trailers for the message, wherever the seal is.
    #[serde(skip_serializing_if = "is_default")]
    pub also: Vec<TrailerTemplate>,
}

impl Default for Provenance {
    fn default() -> Self {
        Self {
            signing_key: None,
            allowed_signers: ".lanekeeper/allowed_signers".into(),
            server_accepts: vec![SealStatus::Verified, SealStatus::Unsealed],
            place: Place::default(),
            also: Vec::new(),
        }
    }
}
