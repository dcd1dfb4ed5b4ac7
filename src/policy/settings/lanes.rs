//! The `[lanes]` table.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Span;
use crate::names::named_enum;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Lanes {
    /// The folder that lanes are made in, from the main checkout. `{repo}` stands for that checkout's name.
    pub root: PathBuf,
    pub branch_prefix: String,
    pub provider: Provider,
    pub retention: Retention,
    pub strategy: Strategy,
    pub lfs: Lfs,
    pub submodules: bool,
    /// Shell lines that make a new checkout ready for work.
    pub setup: Vec<String>,
    /// Shell lines that run in a lane before it is removed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub teardown: Vec<String>,
    /// Further variables that checks and set-up commands may see. `*` stands for any letters.
    pub pass_env: Vec<String>,
    /// How long one check or set-up command may take.
    pub timeout: Span,
}

impl Default for Lanes {
    fn default() -> Self {
        Self {
            root: "../{repo}.lanes".into(),
            branch_prefix: "lane/".to_owned(),
            provider: Provider::GitWorktree,
            retention: Retention::Explicit,
            strategy: Strategy::PreferFf,
            lfs: Lfs::Content,
            submodules: true,
            setup: Vec::new(),
            teardown: Vec::new(),
            pass_env: Vec::new(),
            timeout: Span(Duration::from_secs(3600)),
        }
    }
}

named_enum! {
    "provider" enum Provider {
        GitWorktree = "git-worktree" | "worktree",
        CopyOnWrite = "copy-on-write" | "cow",
        Clone = "clone",
        Remote = "remote",
    }
}

named_enum! {
    /// What happens to a lane when its session ends.
    "retention" enum Retention {
        Explicit = "explicit",
        KeepOnFailure = "keep-on-failure",
        AlwaysRemove = "always-remove",
        AlwaysKeep = "always-keep",
    }
}

named_enum! {
    "strategy" enum Strategy {
        PreferFf = "prefer-ff",
        FfOnly = "ff-only",
        Merge = "merge" | "no-ff",
        Squash = "squash",
    }
}

named_enum! {
    /// What a lane holds for the files that Git LFS tracks.
    "LFS choice" enum Lfs {
        Content = "content",
        Pointers = "pointers",
    }
}
