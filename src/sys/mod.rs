//! The operating system: the environment, files, children, process ancestry and terminals.

mod cell;
mod child;
mod environment;
mod foreground;
pub mod fs;
mod landlock;
mod peer;
mod process;
mod programs;
pub mod pty;
mod raw;
mod report;
mod rights;
mod running;
pub mod socket;
pub mod streams;
mod terminal;
mod watch;
pub mod yaml;

pub use cell::{Cell, STACK, unconfined};
pub use child::{exec, lines_of, output_of, run_job};
pub use environment::Environment;
pub use foreground::{pass_on, supervise, with_signals};
pub use landlock::Abi;
pub use peer::{Peer, Visit};
pub use process::{Process, arguments_of, cores, stop_all};
pub use programs::{SHIM_FOLDER_MARK, is_shim_folder, real_program, real_programs};
pub use raw::{blank_variable, ignore_broken_pipes, invoked_path};
pub use report::{causes, explained};
pub use rights::Rights;
pub use running::{PortUse, Protocol, RunningProcess, has_children, port_users, running_processes};
pub use terminal::{Keyboard, exit_on_hangup, read_line, reserve_standard_streams};
pub use watch::Watch;
