//! Looking at what discards would touch. A few plain files cost an `lstat` each; only more than that opens git.

mod checkout;
mod draft;
mod files;
mod git;
mod guess;
mod lists;
mod overwritten;
mod scanner;
mod submodules;
mod unfinished;
mod worktrees;

pub use checkout::{FileStanding, ScannedCheckout};
pub use draft::{GitDraft, branch_config, head_of};
pub use files::{look, mode_of};
pub use scanner::{Found, Item, LossScanner};
