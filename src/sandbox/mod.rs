//! What a session may touch, enforcing it, and the socket by which its doors reach `run`.

pub mod client;
mod client_folder;
pub mod denial;
mod error;
mod git_config;
mod host;
mod places;
mod plan;
mod pnpm;
pub mod probes;
pub mod protocol;
pub mod server;
pub mod signing;
mod variables;
pub mod way_out;

pub use error::Error;
pub use git_config::{Helper, route_git};
pub use host::{Host, REENTRY_FOLDER, SOCKET_VARIABLE, socket_of};
pub use plan::{for_clone, usable_abi};
