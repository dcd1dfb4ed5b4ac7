//! Lanes on other machines.
//!
//! A host keeps a mirror of the repository, and an ordinary clone lane beside it, which its own lanekeeper looks after.
//! The lane's branch is copied here, so all that merges and lands reads only this repository.
//!
//! Each question to a host is a `Call`. Its type, the host's answer and the asking side stand together, by subject.

mod call;
mod connection;
mod error;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod hosts;
mod making;
mod mirror;
mod objects;
mod records;
mod relay;
mod removing;
mod serve;
mod sighting;
mod task;
mod transport;
mod wire;
mod work;

pub use error::Error;
pub use hosts::Hosts;
pub use records::WhichRequests;
pub use relay::Attended;
pub use serve::serve;
pub use task::{RunOrder, Task};
pub(super) use transport::Patience;
pub use wire::PROTOCOL;
