//! Config, modes and contracts. Effects become a tier and a decision.

mod config;
pub mod contract;
mod file;
mod judge;
mod layers;
mod lenient;
mod mode;
mod names;
pub mod settings;
#[cfg(test)]
mod tests;
mod user_rule;
mod verdict;

pub use config::Config;
pub use contract::Contract;
pub use file::{Error, Layer, REPOSITORY_FILE, user_config_path};
pub use judge::{Case, Facts, Placement};
pub use layers::{Policy, Trust};
pub use mode::Mode;
pub(crate) use names::named_enum;
pub use names::{UnknownName, normal as normal_name, wildcard_match};
pub use user_rule::UserRule;
pub use verdict::{Decision, Finding, Objection, Verdict};
