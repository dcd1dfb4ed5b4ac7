//! What checking a commit has found, and what to do about it.

use serde::Serialize;

use super::keys::Barred;
use super::seal::Seal;
use super::{Claims, Status};
use crate::policy::settings::Place;
use crate::repo::ObjectId;

/// Why a commit has its status.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Finding {
    Genuine,
    NoClaims,
    OtherChange,
    NoParent,
    Joined,
    UnknownHmacKey,
    UnknownSigner,
    /// The checkout's allowed signers have the key, and the trusted base's do not.
    ProposedSigner,
    BarredSigner(Barred),
    NewerFormat,
    NoSeal,
    Malformed,
    WrongSignature,
}

impl Finding {
    /// The status, the reason, and what to do.
    pub fn meaning(self) -> (Status, &'static str, Option<&'static str>) {
        const DISOWN: &str = "find out who wrote these trailers; then drop the commit, or have a person reword it without them \
             (if they are in a note, `git notes --ref lanekeeper remove` it)";
        let (status, reason, fix) = match self {
            Self::Genuine => {
                return (Status::Verified, "the seal covers these claims, this author and this change", None);
            }
            Self::NoClaims => return (Status::Unsealed, "it has no agent trailers", None),
            Self::OtherChange => (
                Status::Stale,
                "the seal is genuine, but was made for another change",
                "review the commit, then have the supervisor adopt it with `lanekeeper reseal COMMIT`",
            ),
            Self::NoParent => (
                Status::Stale,
                "the seal is genuine, but this shallow clone lacks the parent to check the change against",
                "fetch more history with `git fetch --unshallow`",
            ),
            Self::Joined => (
                Status::Squashed,
                "it holds the seals of commits that were joined, and none of its own",
                "verify before squashing, or review it and have the supervisor run `lanekeeper reseal COMMIT`",
            ),
            Self::UnknownHmacKey => (
                Status::UnknownKey,
                "it was sealed with a secret key that is not on this machine",
                "have its maker run `lanekeeper key share`, after which their commits verify anywhere. This one does only \
                 where LANEKEEPER_SEAL_KEY holds its key",
            ),
            Self::UnknownSigner => (
                Status::UnknownKey,
                "its key is not among the allowed signers",
                "have its maker run `lanekeeper key share`, and land that change on the default branch",
            ),
            Self::ProposedSigner => (
                Status::UnknownKey,
                "its key is among this checkout's allowed signers, but not yet among the trusted base's",
                "land the line from `lanekeeper key share` on the default branch and fetch it, or verify with --base",
            ),
            Self::BarredSigner(why) => {
                let (reason, fix) = why.explanation();
                (Status::UnknownKey, reason, fix)
            }
            Self::NewerFormat => (Status::UnknownKey, "its seal has a newer format", "upgrade lanekeeper"),
            Self::NoSeal => (Status::Forged, "it has agent trailers and no seal", DISOWN),
            Self::Malformed => (Status::Forged, "its seal is malformed", DISOWN),
            Self::WrongSignature => (Status::Forged, "its trailers or its author differ from what was sealed", DISOWN),
        };
        (status, reason, Some(fix))
    }
}

impl Barred {
    fn explanation(self) -> (&'static str, &'static str) {
        match self {
            Self::Expired => (
                "its key is an allowed signer, but the seal was made after the key's `valid-before`",
                "extend `valid-before` if the key is still good, or have its maker replace the key",
            ),
            Self::NotYetValid => (
                "its key is an allowed signer, but the seal was made before the key's `valid-after`",
                "correct `valid-after`, which is read as UTC",
            ),
            Self::OtherNamespace => (
                "its key is an allowed signer, but not for the namespace `lanekeeper-seal`",
                "add lanekeeper-seal to that line's `namespaces`",
            ),
            Self::Authority => (
                "its key is listed only as a `cert-authority`, which signs nothing itself",
                "give the key a line of its own, as `lanekeeper key share` does",
            ),
            Self::Nobody => (
                "its key is listed, but that line's principals match nobody",
                "start the line with an address that no `!` excludes",
            ),
            Self::BadLine => (
                "its key is on a line of the allowed signers that cannot be read",
                "correct the line that the warning names",
            ),
        }
    }
}

/// One commit, checked.
#[derive(Debug, Clone, Serialize)]
pub struct Report {
    pub commit: ObjectId,
    pub status: Status,
    pub reason: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<&'static str>,
    pub subject: String,
    pub author: String,
    /// What the message or the note says. It is a fact only if the status is `verified`.
    #[serde(skip_serializing_if = "Claims::is_empty")]
    pub claims: Claims,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// The key's principals among the allowed signers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signer: Option<String>,
    #[serde(skip)]
    pub(super) seal: Option<Seal>,
    #[serde(skip)]
    pub(super) place: Place,
}
