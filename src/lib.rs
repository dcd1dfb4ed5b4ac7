//! lanekeeper is a command-line tool. Its interface is its commands; this library only holds their code.

mod cli;
mod gate;
mod repo;
mod rules;
mod shell;
mod sys;

pub use cli::main;
