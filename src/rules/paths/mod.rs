//! Judging a path by where it resolves.

mod delete;
mod names;
mod ownership;
mod precautions;
mod read;
mod resolve;
mod search;
mod secrets;
mod sweep;
pub mod table;
mod write;
mod zone;

pub use delete::Depth;
pub use names::{is_disk, is_output_file, is_output_folder};
pub use ownership::{FRESH_NAME, is_settled};
pub use resolve::{Last, known_part};
pub use search::{FindTest, Search};
pub use secrets::Secrecy;
pub use write::WriteKind;
pub use zone::Zone;
