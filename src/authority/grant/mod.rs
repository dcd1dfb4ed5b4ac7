//! Grants: an approval, authenticated, that each door can claim once.

mod approval;
mod claim;
mod door;
mod duplicate;
mod folder;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod matching;
mod model;
mod resources;
mod standing;
mod stopped;
#[cfg(test)]
mod tests;

pub(super) use approval::Approval;
pub use claim::{claim, claimed_by_hook, held_by_ancestor};
pub use door::{Claimant, Door};
pub use duplicate::DuplicateCall;
pub(super) use folder::Folder;
pub use folder::remove_all_of;
pub use model::{DEFAULT_LIFETIME, Extent, Grant};
pub use resources::{Resource, Resources};
pub use standing::StandingGrant;
pub use stopped::{Invocation, Precision, StoppedEffect, Subject};
