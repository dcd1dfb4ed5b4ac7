//! The pipeline, and an adapter for each door: read, judge, save, record, run.

mod admit;
pub mod agent_hook;
mod allowance;
mod assess;
mod assessment;
mod client_process;
mod error;
pub mod git_hook;
mod housekeeping;
pub mod in_hook;
mod lane_stash;
pub mod notify;
mod operation;
mod own_command;
mod own_processes;
mod placement;
mod pre_push;
mod push_seals;
mod sandboxed;
pub mod shim;
mod standing;
mod stopped;
mod store_access;
mod user_rules;
pub mod world;

pub use admit::{Ask, GateRequest, IN_CALL_VARIABLE, Outcome, Recourse, Saved, Stop};
pub use assess::Gate;
pub use assessment::Assessment;
pub use client_process::{ClientProcess, parent_client};
pub use error::{Error, Result};
pub use housekeeping::Chore;
pub use operation::Operation;
pub use own_command::{Force, OwnCommand};
pub use push_seals::SealCheck;
pub use sandboxed::Beyond;
pub use store_access::StoreAccess;
