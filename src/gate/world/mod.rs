//! The real machine, as the rules see it.

use std::path::PathBuf;
use std::time::SystemTime;

use crate::rules::World;
use crate::sys::Environment;

/// The places and times that give a path its meaning.
#[derive(Debug, Clone)]
pub struct Bounds {
    /// Canonical. Where tier 1 may write.
    pub workspace: PathBuf,
    /// lanekeeper's own files and folders: its state, the user's config and the binary.
    pub own: Vec<PathBuf>,
    /// When the session began. What was made since is the session's own.
    pub session_start: Option<SystemTime>,
}

/// Answers from the disk, lazily: a question that is not asked costs nothing.
pub struct Disk<'a> {
    env: &'a Environment,
    bounds: &'a Bounds,
}

impl<'a> Disk<'a> {
    pub fn new(env: &'a Environment, bounds: &'a Bounds) -> Self {
        Self { env, bounds }
    }
}

impl World for Disk<'_> {}
