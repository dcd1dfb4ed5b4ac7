//! The programs that have rules, a family to a file.

pub mod git;
pub mod own;
