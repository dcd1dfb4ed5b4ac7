//! The `[sandbox]` table.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// A relative path is taken from the workspace.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sandbox {
    pub enabled: bool,
    /// Further files, folders and sockets that may be written.
    pub write: Vec<PathBuf>,
    /// Secrets that may be read after all.
    pub read: Vec<PathBuf>,
    /// Further secrets.
    pub hide: Vec<PathBuf>,
    /// Variables that go in although their names look like a token's. `*` stands for any letters.
    pub pass_env: Vec<String>,
}
