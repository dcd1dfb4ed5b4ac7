//! The operating system: the environment, exec, process ancestry and terminals.

mod child;
mod environment;
mod process;
mod programs;
mod raw;
mod terminal;

pub use child::{pass_on, supervise};
pub use environment::Environment;
pub use process::{Process, ancestry, arguments_of};
pub use programs::{SHIM_FOLDER_MARK, real_program, real_programs};
pub use raw::{exec, ignore_broken_pipes, invoked_path};
pub use terminal::{Keyboard, read_line, reserve_standard_streams};
