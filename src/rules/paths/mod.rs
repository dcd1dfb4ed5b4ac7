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
pub use names::{CACHE_NAMES, HOME_CACHES, is_disk, is_output_file, is_output_folder};
pub use ownership::{FRESH_NAME, is_settled};
pub use resolve::{Last, known_part};
pub use search::{FindTest, Search};
pub use secrets::{HOME_SECRET_FOLDERS, HOME_SECRETS, HOME_SETTINGS, SYSTEM_SECRETS, Secrecy};
pub use write::WriteKind;
pub use zone::Zone;
