//! The git commands that a repository's own hook starts.
//!
//! Hook managers set edits aside and fetch their tools as a part of any commit. That is the repository's routine, and
//! not the agent's choice, so what stays on this machine and can be undone is saved and runs.

use std::path::Path;

use crate::rules::{Analysis, BranchChangeKind, Effect, Loss, Reach, Step, Tier};
use crate::sys::{self, Peer};

/// Names the hook, and the git process, that lanekeeper is answering.
pub const EVENT_VARIABLE: &str = "LANEKEEPER_HOOK_EVENT";

/// The hook's name and the process id in that variable.
pub fn event(peer: &Peer) -> Option<(&str, u32)> {
    let (hook, git) = peer.env.text(EVENT_VARIABLE)?.split_once(' ')?;
    Some((hook, git.parse().ok()?))
}

pub fn is_git(process: sys::Process) -> bool {
    sys::arguments_of(process).is_some_and(|words| words.first().is_some_and(|it| Path::new(it).ends_with("git")))
}

/// Lowers a hook's routine to tier 1. The judge raises a discard again if no snapshot covers it.
pub(super) fn excuse_routine(analysis: &mut Analysis, peer: &Peer) {
    let Some((_, git)) = event(peer) else { return };
    let runs_git =
        |step: &&mut Step| step.argv.first().and_then(Option::as_ref).is_some_and(|it| Path::new(it).ends_with("git"));
    let effects = analysis.steps.iter_mut().filter(runs_git).flat_map(|step| &mut step.effects);
    let routine: Vec<_> = effects.filter(|effect| effect.tier > Tier::Dev && is_routine(effect)).collect();
    // The variable alone proves nothing: anyone can set it, and a daemon keeps it.
    if !routine.is_empty() && peer.ancestors().skip_while(|process| process.pid != git).any(is_git) {
        routine.into_iter().for_each(|effect| effect.tier = Tier::Dev);
    }
}

fn is_routine(effect: &Effect) -> bool {
    let is_saved = effect.rule.loss == Loss::Saveable && !effect.discards.is_empty();
    (effect.tier < Tier::Dangerous || is_saved)
        && effect.reach != Reach::Shared
        && effect.branches.iter().all(|change| change.kind == BranchChangeKind::Advance)
}
