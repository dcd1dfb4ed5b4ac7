//! The rules for git's subcommands.

mod config;
mod discards;
mod dispatch;
mod files;
mod includes;
mod occasional;
mod own;
mod push;
mod refs;
mod remotes;
mod rewrites;
mod run;
pub mod table;

pub use dispatch::PROGRAMS;
pub use table::RULES;
