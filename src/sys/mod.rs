//! The operating system: the environment, files, children, process ancestry and terminals.

mod child;
mod environment;
mod foreground;
pub mod fs;
mod peer;
mod process;
mod programs;
mod raw;
mod report;
mod running;
mod terminal;
mod watch;

pub use child::{output_of, run_job};
pub use environment::Environment;
pub use foreground::{pass_on, supervise};
pub use peer::Peer;
pub use process::{Process, arguments_of};
pub use programs::{SHIM_FOLDER_MARK, is_shim_folder, real_program, real_programs};
pub use raw::{exec, ignore_broken_pipes, invoked_path};
pub use report::{causes, explained};
pub use running::{PortUse, Protocol, RunningProcess, port_users, running_processes};
pub use terminal::{Keyboard, read_line, reserve_standard_streams};
pub use watch::Watch;
