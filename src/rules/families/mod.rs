//! The programs that have rules, a family to a file.

pub mod archives;
mod catalog;
pub mod clouds;
pub mod containers;
pub mod databases;
pub mod disks;
mod dispatch;
pub mod editors;
pub mod files;
pub mod find;
pub mod forges;
pub mod formatters;
pub mod general;
pub mod git;
pub mod infrastructure;
pub mod inline;
pub mod kubernetes;
pub mod languages;
pub mod make;
pub mod migrations;
pub mod network;
pub mod own;
pub mod packages;
pub mod permissions;
pub mod readers;
pub mod runners;
pub mod secrets;
pub mod services;
pub mod shells;
mod sql;
pub mod system;
pub mod vcs;
pub mod windows;
pub mod wrappers;

pub use catalog::catalog;
pub use dispatch::DISPATCH;
