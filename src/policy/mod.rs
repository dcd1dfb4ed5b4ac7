//! Config, modes and contracts. Effects become a tier and a decision.

mod allowance;
mod config;
pub mod contract;
mod file;
mod judge;
mod layers;
mod lenient;
mod mode;
pub mod settings;
#[cfg(test)]
mod tests;
mod user_rule;
mod verdict;
mod wildcard;

pub use allowance::Allowance;
pub use config::Config;
pub use contract::Contract;
pub use file::{Error, Layer, REPOSITORY_FILE, user_config_path};
pub use judge::{Case, Facts, Placement};
pub use layers::{Policy, Trust};
pub use mode::Mode;
pub use user_rule::UserRule;
pub use verdict::{Decision, Finding, Objection, Verdict};
pub use wildcard::wildcard_match;
