//! Lanes: providers, the lifecycle, the private stash, drift and integration.

mod checks;
mod clones;
mod close;
mod contracts;
mod create;
mod drift;
mod error;
mod evidence;
mod files;
mod fork;
mod integrate;
mod jobs;
mod landing;
mod lanes;
mod list;
mod ownership;
mod populate;
mod proposal;
pub mod provider;
mod recover;
mod remove;
mod review;
mod sessions;
pub mod stash;

pub use create::CreateOptions;
pub use drift::DriftedFile;
pub use error::{Error, Refusal, Result};
pub use fork::ForkOrigin;
pub use integrate::SignOffs;
pub use lanes::Lanes;
pub use list::{Overview, Standing, Unmanaged};
pub use proposal::{IntegrateOptions, Proposal};
pub use remove::Removal;
pub use review::ReviewItem;
