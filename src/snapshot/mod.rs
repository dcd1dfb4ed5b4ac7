//! Undo: working out what a command would lose, saving it, and bringing it back.
//!
//! A `Plan` scans the disk and writes nothing. Saving it puts a `Snapshot` on the `SnapshotStore`. An `Undo` compares a
//! snapshot with the present, and saves the present through a plan of its own before it changes anything.

mod choose;
mod contents;
mod coverage;
mod digests;
mod error;
mod id;
mod landing;
mod losses;
mod model;
mod plan;
mod prune;
mod save;
mod scan;
mod storage;
#[cfg(test)]
mod tests;
pub mod timeline;
mod undo;

pub use choose::{LONG_RUN, Place};
pub use coverage::Coverage;
pub use error::{Error, Result};
pub use losses::{Names, shown, size};
pub use model::{Cause, GitState, Landed, PathState, RemoteTip, Role, Snapshot, SnapshotId, Weight};
use plan::Plan;
pub use storage::SnapshotStore;
pub use undo::{Undo, UndoStep, Undone};
