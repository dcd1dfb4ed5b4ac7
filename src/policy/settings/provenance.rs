//! The `[provenance]` table.

use std::path::PathBuf;

use crate::names::named_enum;
use serde::{Deserialize, Serialize};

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
}

impl Default for Provenance {
    fn default() -> Self {
        Self {
            signing_key: None,
            allowed_signers: ".lanekeeper/allowed_signers".into(),
            server_accepts: vec![SealStatus::Verified, SealStatus::Unsealed],
        }
    }
}
