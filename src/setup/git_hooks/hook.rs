//! The hooks that git knows.

use std::ffi::OsStr;
use std::fmt;

use crate::gate::git_hook::GitEvent;

/// The hooks in which lanekeeper has work to do.
const OURS: [(&str, GitEvent); 7] = [
    ("pre-commit", GitEvent::BeforeCommit),
    ("pre-merge-commit", GitEvent::BeforeCommit),
    ("prepare-commit-msg", GitEvent::PrepareMessage),
    ("commit-msg", GitEvent::CheckMessage),
    ("post-commit", GitEvent::AfterCommit),
    ("post-merge", GitEvent::AfterCommit),
    ("pre-push", GitEvent::BeforePush),
];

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

    pub const PRE_COMMIT: Self = Self("pre-commit");
    /// Those that a plain commit can do without. Our commit-msg then does pre-commit's work too.
    pub(super) const SPARED: [Self; 2] = [Self::PRE_COMMIT, Self("prepare-commit-msg")];
    /// The only one that `git history` calls.
    pub(super) const REF_TRANSACTION: Self = Self("reference-transaction");

    pub(super) fn ours() -> impl Iterator<Item = Self> {
        OURS.into_iter().map(|(name, _)| Self(name))
    }

    pub fn all() -> impl Iterator<Item = Self> {
        Self::ours().chain(OTHERS.map(Self)).chain(COSTLY.map(Self))
    }

    pub fn named(name: &OsStr) -> Option<Self> {
        Self::all().find(|hook| name == hook.0)
    }

    pub fn name(self) -> &'static str {
        self.0
    }

    pub fn is_ours(self) -> bool {
        Self::ours().any(|ours| ours == self)
    }

    /// `None` if lanekeeper has no work to do in it.
    pub fn event(self) -> Option<GitEvent> {
        let ours = OURS.into_iter().find(|(name, _)| *name == self.0).map(|(_, event)| event);
        match self {
            Self::SERVER => Some(GitEvent::Receive),
            Self::REF_TRANSACTION => Some(GitEvent::RefTransaction),
            _ => ours,
        }
    }

    /// Whether git writes something to its input that both we and the repository's hook need.
    pub fn shares_input(self) -> bool {
        matches!(self.event(), Some(GitEvent::BeforePush | GitEvent::Receive | GitEvent::RefTransaction))
    }

    pub(super) fn is_costly(self) -> bool {
        COSTLY.contains(&self.0)
    }
}

impl fmt::Display for Hook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}
