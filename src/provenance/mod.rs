//! Who made each commit: trailers, the seal over them, and checking both. `docs/seal-format.md` is the format.

pub mod attribution;
mod change;
mod check_run;
mod claims;
mod error;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
pub mod hooks;
mod keys;
mod leaks;
mod message;
mod reseal;
mod seal;
mod sealer;
mod sealing;
pub mod transfer;
mod verify;

pub use check_run::record_check_run;
pub use claims::{Claims, Field};
pub use error::{Error, Result};
pub use sealer::Sealer;
pub use sealing::CommitOrigin;
pub use verify::{Report, Verifier};

pub use crate::policy::settings::SealStatus as Status;
