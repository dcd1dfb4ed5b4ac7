//! Who made each commit: claims in trailers or notes, the seal over them, and checking both. `docs/seal-format.md` is the format.

pub mod attribution;
mod blame;
mod change;
mod check_run;
mod claims;
mod error;
mod fold;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
pub mod hooks;
mod keys;
mod leaks;
mod message;
mod named;
mod report;
mod reseal;
mod seal;
mod sealer;
mod sealing;
pub mod transfer;
mod verify;
pub mod wording;

pub use blame::Blame;
pub use check_run::record_check_run;
pub use claims::{Claims, Field};
pub use error::{Error, Result};
pub use keys::{BadLine, Shared, Whose, host_key};
pub use named::sessions_named;
pub use report::Report;
pub use sealer::Sealer;
pub use sealing::CommitOrigin;
pub use verify::Verifier;

pub use crate::policy::settings::SealStatus as Status;
