//! What lanekeeper puts on disk for others to call: shims, git hooks and clients' settings.

mod binary;
pub mod clients;
pub mod detect;
pub mod doctor;
mod error;
pub mod git_hooks;
pub mod repository;
mod search_path;
pub mod session_env;
pub mod shims;
pub mod startup;
mod template;
pub mod usage;

use binary::binary;
pub use binary::this_binary;
pub use error::{Error, Result};
