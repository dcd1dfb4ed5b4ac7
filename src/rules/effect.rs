//! What reading a command line yields: the steps it would run, and what each does.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use bstr::BString;

use super::{Actions, Discard, GitCall, Rail, Reach, Rule, Tier};

/// Everything that a line would do.
#[derive(Debug, Clone)]
pub struct Analysis {
    /// False when the line is not valid shell, or is past a limit.
    pub parsed: bool,
    pub steps: Vec<Step>,
}

impl Analysis {
    pub fn effects(&self) -> impl Iterator<Item = &Effect> {
        self.steps.iter().flat_map(|step| &step.effects)
    }

    /// The tier by the built-in rules alone.
    pub fn tier(&self) -> Tier {
        let tiers = self.effects().map(|effect| effect.tier);
        tiers.max().unwrap_or(Tier::ReadOnly)
    }
}

/// One program run, or one redirection or file edit.
///
/// A wrapper and the command inside it are separate steps, so `sudo rm x` is two. A command yields the same `argv`
/// and `cwd` whether it is read from a line or met by a shim: that is how one approval passes both.
#[derive(Debug, Clone)]
pub struct Step {
    /// The words after expansion, program first. `None` stands for words that only running the line would reveal.
    /// Empty when no program runs, as for a redirection.
    pub argv: Vec<Option<OsString>>,
    /// The step as a person would write it. Untrusted text.
    pub text: String,
    /// Where it runs: `None` if that is unknown, or on another host or in a container.
    pub cwd: Option<PathBuf>,
    /// The variables that its line exports to it, as `NAME=value`. `None` where no line is to be seen.
    pub variables: Option<Vec<BString>>,
    /// Empty for a step that only reads and has no action.
    pub effects: Vec<Effect>,
}

/// One thing that a step does. It starts with its rule's values, which the arguments may then raise.
#[derive(Debug, Clone)]
pub struct Effect {
    pub rule: &'static Rule,
    pub tier: Tier,
    pub reach: Reach,
    pub rail: Option<Rail>,
    pub actions: Actions,
    /// What is particular to this use, such as the target's name. Untrusted text.
    pub detail: Option<String>,
    /// The resolved paths on this machine that it changes. For git, the folder that git runs in; for a program whose
    /// writes are unknown, its working directory.
    pub writes: Vec<PathBuf>,
    /// The branches that it moves or deletes, here or on a remote.
    pub branches: Vec<BranchChange>,
    /// What it throws away, where a snapshot could save it. Present at any tier: `rm file` has one.
    pub discards: Vec<Discard>,
    /// Its discards are just what the command names: none is a guess, and nothing that runs beside it can add to them.
    pub is_exact: bool,
    /// What it may also replace. That is saved as far as it fits, and has no say in the verdict.
    pub precautions: Vec<Discard>,
    /// The git command that causes it.
    pub git: Option<Arc<GitCall>>,
    pub ordinary: Option<OrdinaryWork>,
}

impl Effect {
    pub fn new(rule: &'static Rule) -> Self {
        Self {
            rule,
            tier: rule.tier,
            reach: rule.reach,
            rail: rule.rail,
            actions: rule.actions,
            detail: None,
            writes: Vec::new(),
            branches: Vec::new(),
            discards: Vec::new(),
            is_exact: false,
            precautions: Vec::new(),
            git: None,
            ordinary: None,
        }
    }
}

/// Work of a kind that an allowance may cover, as far as the command shows. The gate finds out whose it is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum OrdinaryWork {
    /// A push of the effect's branches and of nothing else, forced at most by a lease.
    Push(Option<Lease>),
    /// Opening, editing or discussing a pull request.
    PullRequest(ForgeProject),
    /// Running a container on this machine, with no more of it than the workspace.
    Container,
}

/// What `--force-with-lease` expects to find on the remote.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lease {
    /// What was last seen there, which is nothing for a branch that was never seen.
    LastSeen,
    /// A commit that the command names.
    Given,
}

/// The project that a forge's tool is pointed at.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ForgeProject {
    /// `OWNER/NAME`, `HOST/OWNER/NAME` or a URL.
    Named(String),
    /// The one that the remotes of this folder's repository lead to.
    OfFolder(PathBuf),
}

/// A change to a branch. Policy decides from these whether a protected branch, or another lane's, is touched.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BranchChange {
    /// The folder that git runs in, if it is known.
    pub repo: Option<PathBuf>,
    /// The name without `refs/heads/`. `None` when it may be any branch, as with `git push --mirror`.
    pub name: Option<BString>,
    pub kind: BranchChangeKind,
    pub side: Side,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BranchChangeKind {
    /// It gains commits and loses none.
    Advance,
    /// It may lose commits.
    Rewrite,
    Delete,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Side {
    Local,
    Remote {
        /// The remote's name or URL, as typed or as git would choose it.
        remote: BString,
        /// The local revision that is pushed. `None` for a delete, or when there are many.
        source: Option<BString>,
    },
}
