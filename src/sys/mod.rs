//! The operating system: the environment, exec, process ancestry and terminals.

mod environment;
mod process;
mod programs;
mod raw;

pub use environment::Environment;
pub use process::{Process, ancestry, arguments_of};
pub use programs::{SHIM_FOLDER_MARK, real_program, real_programs};
pub use raw::{exec, ignore_broken_pipes, invoked_path};
