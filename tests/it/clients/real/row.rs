//! What the scenarios need to know of a client.

use std::path::PathBuf;

use super::protocol::Call;
use crate::sandbox::Sandbox;

pub struct Row {
    /// In lanekeeper, and in `.ci/client-tools`.
    pub name: &'static str,
    /// Points the client at the model with this address, and keeps it off the network. It writes settings by `Folders`.
    pub set_up: fn(&Sandbox, &Folders, &str) -> Sandbox,
    /// Starts it with no prompts. The task is added as the last word.
    pub command: &'static str,
    /// What it needs besides, to load an installed hook with nobody there to trust it.
    pub trusting: &'static str,
    /// With these it makes a worktree of its own, and works there.
    pub worktree: Option<&'static str>,
    pub model: &'static str,
    pub shell: fn(&str) -> Call,
    /// Takes an absolute path and a text.
    pub write: fn(&str, &str) -> Call,
    pub subagent: Option<Subagent>,
    /// Its variables that move folders, each with the part of the home folder that it stands for.
    pub moved_by: &'static [(&'static str, &'static str)],
    /// From the home folder: a file that it has its agent keep notes in, and the folder of its own repositories.
    pub notes: Option<&'static str>,
    pub checkpoints: Option<&'static str>,
    /// Whether `replay` can read its transcripts.
    pub has_transcripts: bool,
    pub differences: &'static [Difference],
}

pub struct Subagent {
    /// Takes its task.
    pub start: fn(&str) -> Call,
    /// If it runs in the background: the call that waits for it, given the answer to `start`.
    pub wait: Option<fn(&str) -> Call>,
    pub model: &'static str,
}

/// A scenario that fails because of the client itself. Its test fails if it passes.
pub struct Difference {
    pub scenario: &'static str,
    pub starts: &'static [Start],
    pub why: &'static str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// `run --lane`, with no `init`, and with the client's folders moved.
    RunInLane,
    /// By hand in the checkout, after `init --agent`.
    Installed,
    /// By hand in a lane that was made after that.
    InstalledInLane,
    /// `run`, with the client's own flag for a worktree.
    RunInWorktree,
    /// By hand with that flag, after `init --agent`.
    InstalledInWorktree,
    /// By hand with any such flag, after `init --agent --user`, from a shell that has `shell-init` and no `$SHELL`.
    InstalledForUser,
    /// `run --sandbox`.
    Sandboxed,
}

impl Start {
    pub const ALL: &[Self] = &[
        Self::RunInLane,
        Self::Installed,
        Self::InstalledInLane,
        Self::RunInWorktree,
        Self::InstalledInWorktree,
        Self::InstalledForUser,
        Self::Sandboxed,
    ];
}

/// Where the client's folders are in one test.
pub struct Folders {
    pub home: PathBuf,
    pub moved: &'static [(&'static str, &'static str)],
}

impl Folders {
    /// Where a path from the home folder is.
    pub fn place(&self, path: &str) -> PathBuf {
        let moved = |(name, start): &(&str, &str)| {
            Some(self.home.join("moved").join(name).join(path.strip_prefix(start)?.trim_start_matches('/')))
        };
        self.moved.iter().find_map(moved).unwrap_or_else(|| self.home.join(path))
    }

    pub fn apply(&self, sandbox: &Sandbox) -> Sandbox {
        self.moved.iter().fold(sandbox.clone(), |sandbox, (name, _)| {
            let folder = self.home.join("moved").join(name);
            std::fs::create_dir_all(&folder).unwrap();
            sandbox.with_var(name, folder)
        })
    }
}
