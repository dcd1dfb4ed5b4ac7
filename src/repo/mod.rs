//! The only code that touches gix or starts git.
//!
//! gix does the reading. Real git updates refs, merges, stashes, runs filters, packs, writes the index and talks to
//! remotes, and it stands in for gix where the `Backend` says so.

mod attributes;
mod checkout;
mod clashes;
mod clean;
mod commit;
mod committing;
mod config;
mod diff;
mod entries;
mod error;
mod facts;
mod hooks;
mod id;
mod ignore;
mod index;
mod landing;
mod lines;
mod location;
mod merge;
mod modes;
mod names;
mod objects;
mod operation;
mod packs;
mod pathspec;
mod pending_commit;
mod preload;
mod progress;
mod refs;
mod remote;
mod repository;
mod revision;
mod shadow;
mod staging;
mod stash;
mod status;
mod submodules;
mod subprocess;
#[cfg(test)]
pub mod tests;
mod untracked;
mod walk;
mod working_tree;
mod worktrees;

pub use checkout::{Filling, WorktreeHead};
pub use clean::Clean;
pub use commit::{Author, Commit};
pub use committing::Sign;
pub use config::{config_quoted, global_config, settings_in};
pub use diff::{ChangeKind, Difference};
pub use error::{Error, Result};
pub use facts::Facts;
pub use id::{ObjectId, Version};
pub use index::{Index, IndexFlag, Staged};
pub use lines::LineCount;
pub use location::Location;
pub use merge::Merged;
pub use modes::UsualMode;
pub use names::{BranchName, RefName, name_of, path_of};
pub use objects::{History, Objects};
pub use pathspec::Paths;
pub use refs::{RefUpdate, USUAL_DEFAULT_BRANCHES};
pub use remote::Address;
pub use repository::Repo;
pub use shadow::Shadow;
pub use stash::StashEntry;
pub use status::{Changes, TrackedChange};
pub use subprocess::git_version;
pub use untracked::{Untracked, UntrackedKind};
pub use walk::{Range, Walk};
pub use working_tree::Files;
pub use worktrees::Worktree;
