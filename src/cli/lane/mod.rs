//! `lane`: making, inspecting, landing and removing lanes.

mod close;
mod commands;
mod drift;
mod integrate;
mod list;
pub mod new;
pub mod remove;
mod report;
mod shell;
pub mod stash;
mod sync;
mod which;

pub use commands::{Args, plan};
pub use report::Report;
use which::Which;
