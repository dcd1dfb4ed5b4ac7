//! The git command that is running this hook. Nothing that git tells a hook says whether it is amending.

use bstr::BString;

use crate::rules::{CommitFlags, GitCall};
use crate::sys::{self, Peer, Process};

/// A good guess, which post-commit checks against the commit itself.
#[derive(Default)]
pub struct Invocation {
    pub process: Option<Process>,
    pub call: Option<GitCall>,
    /// A rebase, cherry-pick or revert is committing by itself, without `git commit`.
    pub is_sequencer: bool,
    pub amends: bool,
    /// commit-msg is sure to run.
    pub checks_message: bool,
    pub cleanup: Option<BString>,
}

impl Invocation {
    pub fn above(hook: &Peer) -> Self {
        let git = |process| Some((process, GitCall::from_argv(&sys::arguments_of(process)?, &hook.env)?));
        let Some((process, git)) = hook.ancestors().find_map(git) else { return Self::default() };
        let (flags, process, call) = (git.commit_flags(), Some(process), Some(git));
        match flags {
            Some(CommitFlags { amends, skips_hooks, cleanup, .. }) => {
                Self { process, call, is_sequencer: false, amends, checks_message: !skips_hooks, cleanup }
            }
            None => Self { process, call, is_sequencer: true, ..Self::default() },
        }
    }

    pub fn is(&self, subcommand: &str) -> bool {
        self.call.as_ref().is_some_and(|call| call.subcommand == subcommand)
    }
}
