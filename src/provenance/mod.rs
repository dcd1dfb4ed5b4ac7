//! Who made each commit: trailers, the seal over them, and checking both. `docs/seal-format.md` is the format.

pub mod attribution;
mod change;
mod check_run;
mod claims;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
pub mod hooks;
mod keys;
mod leaks;
mod message;
mod reseal;
mod seal;
mod sealing;
pub mod transfer;
mod verify;

use std::path::PathBuf;

pub use check_run::record_check_run;
pub use claims::{Claims, Field};
pub use sealing::CommitOrigin;
pub use verify::{Report, Verifier};

use crate::authority;
use crate::policy::settings::Provenance as Settings;
pub use crate::policy::settings::SealStatus as Status;
use crate::repo::{self, ObjectId, Repo};
use crate::store::{self, Store};
use crate::sys::Environment;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Repo(#[from] repo::Error),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Authority(#[from] authority::Error),
    #[error("{} is too short to be a key; set it to what `lanekeeper key export` prints", keys::KEY_VARIABLE)]
    ShortKey,
    #[error("cannot seal with {}: {why}; correct `signing_key` under [provenance]", path.display())]
    SigningKey { path: PathBuf, why: String },
    #[error("cannot read the allowed signers in {}: {cause}", path.display())]
    Signers { path: PathBuf, cause: std::io::Error },
    #[error("{commit} is {status}, and only a stale or squashed commit can be adopted; see `lanekeeper verify`")]
    NotAdoptable { commit: ObjectId, status: Status },
    #[error("{0} is not on the current branch; switch to a branch that has it")]
    NotOnBranch(ObjectId),
    #[error("cannot use the attribution index; delete `attribution` in the state folder, and it is built again")]
    Index(#[from] rusqlite::Error),
}

/// Makes and checks the seals of one repository.
#[derive(Clone, Copy)]
pub struct Sealer<'a> {
    pub repo: &'a Repo,
    pub store: &'a Store,
    pub env: &'a Environment,
    /// From a policy's trusted config.
    pub settings: &'a Settings,
}
