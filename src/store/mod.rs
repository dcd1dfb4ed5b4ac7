//! The state folder: versioned records, the journal, locks, and which sessions and lanes exist.
//!
//! What a shim reads or writes is a plain file, so that no command waits for a database to open.

mod error;
mod files;
mod folder;
mod ids;
pub mod journal;
pub mod lanes;
mod person;
pub mod record;
mod redact;
mod remotes;
pub mod repositories;
mod sessions;
mod values;

pub use error::{Error, Result};
pub use files::{InheritedLock, Lock, make_private_dir, point_link, write_atomically};
pub use folder::{HOME_VARIABLE, Store};
pub use ids::{RequestId, SessionId};
pub use person::PersonFolders;
pub use record::Record;
pub use redact::redact;
pub use remotes::KnownRemotes;
pub use sessions::{Fork, Identity, LaneBinding, SESSION_VARIABLE, Session, SubagentCall};
pub use values::{RawPath, Timestamp, digest, length_prefixed, random_hex};
