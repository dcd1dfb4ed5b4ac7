//! All that is known of each agent client: one entry in `table.rs`, and the dialects that the entries choose from.

pub mod answer;
mod arguments;
mod client;
mod fields;
pub mod paths;
mod payload;
mod spec;
mod table;
mod tool;
pub mod transcripts;

pub use arguments::{FileAccess, NamedPath, Whereabouts};
pub use client::Client;
pub use payload::{Event, Payload};
pub use spec::{Attach, EntryShape, Moment, OwnSandbox, ShimRoute};
pub use tool::ToolCall;
