//! Bringing a snapshot back. Only what differs from the present is touched, and that is saved first.

mod apply;
mod diff;
mod files;
mod git;
mod present;
mod step;
mod writer;

pub use apply::{Undo, Undone};
pub use step::UndoStep;
