//! What a git command line means. Nothing here touches the disk.

mod built_in;
mod call;
mod commit;
mod help;
mod push;
#[cfg(test)]
mod tests;

pub use built_in::GitBuiltIn;
pub use call::GitCall;
pub use commit::CommitFlags;
pub(super) use commit::MERGE_SYNTAX;
pub(super) use push::{PUSH_SYNTAX, is_dry_push};
