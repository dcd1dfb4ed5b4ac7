//! Following a line as a shell would, without running it, and handing each command to its rules.

mod builtins;
mod call;
mod expand;
mod forks;
mod glob;
mod order;
mod pid_files;
mod redirect;
mod scope;
mod state;
mod steps;
mod stream;
mod variables;
mod walk;

pub use builtins::{BUILTINS, run_builtin};
pub use call::ProgramCall;
pub use scope::{OWN_PROCESS, Origin, Scope, Site};
pub use state::{Dispatch, ITEM, Made, NewCheckout, Reader};
pub use stream::{Stream, Taint};
