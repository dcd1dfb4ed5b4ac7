//! A session's life: prepare it, start it, serve its calls, run a job in it, and end it.

pub mod agent_hook;
mod client_worktree;
mod context;
mod error;
mod expiry;
pub mod git_hook;
mod job;
pub mod lane_env;
mod launch;
mod leftovers;
mod life;
mod model;
mod moves;
mod past;
mod prepare;
mod progress;
mod recorder;
pub mod relay;
pub mod replay;
pub mod shim;

pub use client_worktree::share_agent_hooks;
pub use context::Context;
pub use error::Error;
pub use job::{Failure, Finished, Job};
pub use launch::Launch;
pub use leftovers::Leftovers;
pub use life::{end, start};
pub use moves::start_tracking;
pub use prepare::{SessionOptions, prepare};
pub use progress::Progress;
