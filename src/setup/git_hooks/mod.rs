//! Making git call lanekeeper, while every hook that a repository already has goes on running.
//!
//! A session's hooks are [`inject`]ed through its environment, and need nothing in the repository.
//! `init` installs [`scripts`] for all other callers. Either way, [`chain`] finds the hook to run next.

pub mod chain;
pub mod config_file;
pub mod config_variables;
mod hook;
pub mod inject;
pub mod scripts;
mod slots;
mod theirs;

pub use hook::Hook;
pub use theirs::KEPT_FOLDER;
