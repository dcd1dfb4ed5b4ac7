//! Our hook in agent clients' settings: installing it, finding it, and taking it out.

mod attach;
mod entry;
mod error;
mod exports;
mod install;
mod receipt;
mod settings;

pub use attach::{Attachment, attach, switch_off_sandbox};
pub use error::{Error, Result};
pub use exports::{export_session, with_shims};
pub use install::{Installed, Scope, install, installed, uninstall};
pub use receipt::Receipts;
