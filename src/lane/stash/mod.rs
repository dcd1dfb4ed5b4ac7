//! A lane's private stash.

mod redirect;
mod stack;

pub use redirect::{Redirect, redirect};
pub use stack::{Ending, Stash, StashCall, StashItem};
