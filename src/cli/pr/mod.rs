//! `pr`: pull requests, through `gh` or `glab`.

mod commands;
mod report;
mod site;
mod write;

pub use commands::{Args, plan};
use site::{Site, Which};
