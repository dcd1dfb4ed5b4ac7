//! The git discards whose loss can be looked up before their line runs.

use super::{Analysis, Discard, Effect, GitDiscard, GitPlace, Loss, Reach, Step, Tier};

impl Analysis {
    /// Up to this step, each discard will meet the repository as it is now, provided that together they lose nothing.
    pub fn last_foreseen_step(&self) -> Option<usize> {
        let (mut found, mut place) = (None, None);
        for (index, step) in self.steps.iter().enumerate() {
            // Seen from two checkouts, each of two branches would seem to keep the other's commits.
            if step.is_foreseeable() && step.places().all(|here| *place.get_or_insert(here) == here) {
                found = Some(index);
            } else if step.changes_anything() {
                break;
            }
            if step.may_add_to_losses() {
                break;
            }
        }
        found
    }
}

impl Step {
    pub fn discards(&self) -> impl Iterator<Item = &Discard> {
        self.effects.iter().flat_map(|effect| &effect.discards)
    }

    /// Whether a discard could lose more after this step than before it.
    pub(super) fn may_add_to_losses(&self) -> bool {
        self.changes_anything() && !(self.is_foreseeable() && self.discards().all(brings_nothing_in))
    }

    fn changes_anything(&self) -> bool {
        self.effects.iter().any(|effect| effect.tier > Tier::ReadOnly)
    }

    fn is_foreseeable(&self) -> bool {
        self.effects.iter().any(Effect::is_dangerous_only_by_its_loss)
    }

    fn places(&self) -> impl Iterator<Item = &GitPlace> {
        self.discards().filter_map(|discard| if let Discard::Git { place, .. } = discard { Some(place) } else { None })
    }
}

impl Effect {
    pub fn is_dangerous_only_by_its_loss(&self) -> bool {
        (self.tier, self.rule.loss, self.rail) == (Tier::Dangerous, Loss::Saveable, None)
            && self.is_exact
            && self.reach < Reach::Shared
            && !self.discards.is_empty()
            && self.discards.iter().all(takes_only_content)
    }
}

/// A tag or a note is worth something by itself, whatever else keeps its commit.
fn takes_only_content(discard: &Discard) -> bool {
    use GitDiscard::*;
    match discard {
        Discard::Git { what: Ref { name, .. }, .. } => name == "HEAD" || name.starts_with(b"refs/heads/"),
        Discard::Git { what, .. } => {
            matches!(what, Edits { .. } | Removal(_) | Untracked { .. } | AllStashes | Worktree(_))
        }
        _ => false,
    }
}

/// It moves no ref, and writes no other commit's files.
fn brings_nothing_in(discard: &Discard) -> bool {
    match discard {
        Discard::Git { what: GitDiscard::Edits { source, .. }, .. } => source.as_ref().is_none_or(|it| it == "HEAD"),
        Discard::Git { what: GitDiscard::Ref { name, to }, .. } => to.is_none() && name != "HEAD",
        Discard::Git { what, .. } => matches!(what, GitDiscard::Untracked { .. } | GitDiscard::AllStashes),
        _ => false,
    }
}
