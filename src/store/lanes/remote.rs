//! What is known here of a lane on another machine.

use serde::{Deserialize, Serialize};

use crate::policy::settings::HostName;
use crate::repo::ObjectId;
use crate::store::{RawPath, SessionId, Timestamp};

/// A repository's copy on a host, which its lanes there borrow from.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Mirror {
    pub host: HostName,
    /// It may start with `~`.
    pub folder: RawPath,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Remote {
    pub mirror: Mirror,
    /// The lane's folder there. It is shown, and never opened here.
    pub path: RawPath,
    pub port: Option<u16>,
    /// When the lane was removed, if it was.
    pub removed: Option<Timestamp>,
    #[serde(skip)]
    pub seen: Seen,
}

/// What the host has just said.
#[derive(Debug, Clone, Default)]
pub enum Seen {
    #[default]
    NotAsked,
    Unreachable,
    /// The host has no checkout of it.
    Missing,
    Active(Checkout),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Checkout {
    pub head: Option<ObjectId>,
    /// `None` if its files cannot be read.
    pub uncommitted: Option<Vec<RawPath>>,
    /// A merge or the like, in progress.
    pub operation: Option<String>,
    pub in_use_by: Option<SessionId>,
}
