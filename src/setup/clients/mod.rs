//! Our hook in agent clients' settings: installing it, finding it, and taking it out.

mod attach;
mod checkouts;
mod entry;
mod error;
mod exports;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod install;
mod receipt;
mod settings;
mod switches;
mod toml_settings;
mod trust;
mod unfit;

pub use attach::{Attachment, attach, switch_off_sandbox};
pub use checkouts::{Unshared, lacking, share, withdraw};
pub use error::{Error, Result};
pub use exports::{export_session, with_shims};
pub use install::{Gap, Installed, Scope, has_hook, install, installed, uninstall};
pub use receipt::Receipts;
pub use switches::OffSwitch;
pub use trust::awaits_trust;
