//! lanekeeper is a command-line tool. Its interface is its commands; this library only holds their code.

mod authority;
mod cli;
mod clients;
mod forge;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod gate;
mod lane;
mod names;
mod policy;
mod provenance;
mod repo;
mod rules;
mod sandbox;
mod session;
mod setup;
mod shell;
mod snapshot;
mod store;
mod sys;

pub use cli::main;
