//! The transcripts that clients keep: where they are, and the tool calls in them.

mod calls;
mod find;
mod formats;
mod rows;

pub use calls::{Calls, PastCall, Seen, Skipped};
pub use find::{folder_of, kept};
pub use formats::client_names;
