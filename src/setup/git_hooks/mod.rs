//! Making git call lanekeeper, while every hook that a repository already has goes on running.
//!
//! A session's hooks are [`inject`]ed through its environment, and need nothing in the repository.
//! `init` installs [`scripts`] for all other callers. Either way, [`chain`] finds the hook to run next.

pub mod chain;
mod config_variables;
pub mod inject;
pub mod scripts;
mod slots;

use std::ffi::OsStr;
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// The hooks in which lanekeeper has work to do.
const OURS: [&str; 7] =
    ["pre-commit", "pre-merge-commit", "prepare-commit-msg", "commit-msg", "post-commit", "post-merge", "pre-push"];

/// The hooks that cost little, and lead only to the repository's own, except for a server's `pre-receive`.
const OTHERS: [&str; 16] = [
    "post-rewrite",
    "applypatch-msg",
    "pre-applypatch",
    "post-applypatch",
    "pre-rebase",
    "post-checkout",
    "pre-auto-gc",
    "sendemail-validate",
    "pre-receive",
    "update",
    "post-receive",
    "post-update",
    "p4-changelist",
    "p4-prepare-changelist",
    "p4-post-changelist",
    "p4-pre-submit",
];

/// Hooks that git calls very often, or whose mere presence changes what it does.
const COSTLY: [&str; 4] = ["reference-transaction", "post-index-change", "push-to-checkout", "proc-receive"];

/// One of the hooks that git knows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
pub struct Hook(&'static str);

impl Hook {
    /// The one that `doctor` calls.
    pub const PROBED: Self = Self("prepare-commit-msg");

    /// Checks the seals of what is pushed to a bare repository.
    pub const SERVER: Self = Self("pre-receive");

    fn ours() -> impl Iterator<Item = Self> {
        OURS.into_iter().map(Self)
    }

    pub fn all() -> impl Iterator<Item = Self> {
        OURS.into_iter().chain(OTHERS).chain(COSTLY).map(Self)
    }

    pub fn named(name: &OsStr) -> Option<Self> {
        Self::all().find(|hook| name == hook.0)
    }

    pub fn name(self) -> &'static str {
        self.0
    }

    pub fn is_ours(self) -> bool {
        OURS.contains(&self.0)
    }

    /// Whether the repository's hook goes first, because it may change the files or the message that we look at.
    pub fn theirs_goes_first(self) -> bool {
        matches!(self.0, "pre-commit" | "pre-merge-commit" | "prepare-commit-msg" | "commit-msg")
    }

    /// Whether git writes something to its input that both we and the repository's hook need.
    pub fn shares_input(self) -> bool {
        matches!(self.0, "pre-push" | "pre-receive")
    }
}

impl fmt::Display for Hook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

/// A path as a value in a git config file.
fn config_quoted(text: impl AsRef<OsStr>) -> Vec<u8> {
    let mut quoted = vec![b'"'];
    for byte in text.as_ref().as_bytes() {
        match byte {
            b'"' | b'\\' => quoted.extend([b'\\', *byte]),
            b'\n' => quoted.extend(b"\\n"),
            _ => quoted.push(*byte),
        }
    }
    quoted.push(b'"');
    quoted
}

/// A config file that sends git to `folder` for its hooks.
fn hooks_path_config(folder: &Path) -> Vec<u8> {
    [b"[core]\n\thooksPath = ", &*config_quoted(folder), b"\n"].concat()
}

/// The `includeIf` conditions that hold in each checkout of one repository, and not in its submodules.
fn conditions(common_dir: &Path) -> [Vec<u8>; 2] {
    let mut exact = b"gitdir:".to_vec();
    for byte in common_dir.as_os_str().as_bytes() {
        match byte {
            b'*' | b'?' | b'[' | b'\\' => exact.extend([b'\\', *byte]),
            // A config key cannot hold one.
            b'\n' => exact.push(b'?'),
            _ => exact.push(*byte),
        }
    }
    [[&exact, &b"/worktrees/*"[..]].concat(), exact]
}
