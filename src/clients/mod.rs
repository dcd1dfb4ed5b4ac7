//! All that is known of each agent client: one entry in `table.rs`, and the dialects that the entries choose from.

pub mod answer;
mod client;
mod fields;
pub mod paths;
mod payload;
mod spec;
mod table;
mod tool;

pub use client::Client;
pub use payload::{Event, Payload};
pub use spec::{Attach, EntryShape, Moment, ShimRoute};
pub use tool::{FileAccess, ToolCall};
