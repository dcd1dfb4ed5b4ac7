//! Who may do what: keys, the supervisor, requests and grants. The caller arrives as a value.

mod binding;
pub mod caller;
mod error;
pub mod events;
pub mod grant;
pub mod keys;
pub mod request;
pub mod supervisor;
pub mod trust;

pub use binding::Binding;
pub use error::{Error, Result};
