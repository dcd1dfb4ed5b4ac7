//! git.

pub mod table;
