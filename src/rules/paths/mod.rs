//! Judging a path by where it resolves.

mod delete;
mod names;
pub mod output;
mod read;
mod resolve;
mod search;
pub mod table;
mod write;
mod zone;

pub use delete::Depth;
pub use read::Secrecy;
pub use resolve::{Last, known_part};
pub use search::{Search, Test};
pub use write::Change;
pub use zone::Zone;
