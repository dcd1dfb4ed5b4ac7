//! Arguments and output, a file per command. The only code that prints.

mod agent_hook;
mod agent_setup;
mod agent_worktree;
mod approve;
mod attribution;
mod check;
mod choice;
mod commands;
mod completions;
mod contract;
mod demo;
mod doctor;
mod entry;
mod exit;
mod explain;
mod git_hook;
mod hook;
mod init;
mod key;
mod lane;
mod listing;
mod log;
mod planned;
mod pr;
mod replay;
mod requests;
mod reseal;
mod rules;
mod run;
mod session;
mod shell_init;
mod shim;
mod snapshots;
mod status;
mod supervisor;
mod timeline;
mod trust;
mod ui;
mod undo;
mod uninstall;
mod verify;

pub use entry::main;
use exit::{ERROR, Exit};
use planned::Planned;

use crate::session::Context;
