//! The pipeline, and a small adapter for each door.

pub mod world;
