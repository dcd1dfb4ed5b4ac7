//! All that is known of each agent client: one entry in `table/`, and the dialects that the entries choose from.

pub mod answer;
mod arguments;
mod client;
mod described;
mod description;
mod fields;
mod model;
mod moved;
pub mod paths;
mod payload;
mod program;
mod spec;
mod table;
mod tool;
pub mod transcripts;

pub use arguments::{FileAccess, NamedPath, Whereabouts};
pub use client::Client;
pub use described::{Descriptions, adopt};
pub use moved::Moved;
pub use payload::{Event, Payload};
pub use program::program_of;
pub use spec::{Attach, EntryShape, Moment, OffSetting, OwnSandbox, ShimRoute};
pub use tool::{ToolCall, patched_files};
