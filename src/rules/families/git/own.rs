//! git in what the session has made: noting the checkouts that a line makes, and what is a worktree's alone.

use std::path::{Path, PathBuf};

use bstr::{BStr, BString, ByteSlice};

use super::refs::full_name;
use super::run::Git;
use super::table::*;
use crate::rules::options::Options;
use crate::rules::paths::{Last, is_settled};
use crate::rules::reader::{NewCheckout, Site};
use crate::rules::text::{Text, bytes_of, listed, unknown};
use crate::rules::{Action, Discard, Effect, GitDiscard, GitPlace, Ownership};

impl Git<'_, '_, '_> {
    /// Notes the repository that `init` or `clone` makes in a folder, and returns its top if it is the session's own.
    pub(super) fn note_repository(&mut self, word: &[u8], options: &Options) -> Option<PathBuf> {
        let reader = &mut *self.call.reader;
        let top = reader.resolve(word, Last::Follow).filter(|top| reader.is_own_folder(top))?;
        let is_taken = reader.world.checkout(&top).is_some_and(|found| found.top == top) && !reader.is_scratch(&top);
        if is_taken || self.line.place.git_dir.is_some() || options.has("--separate-git-dir") {
            return None;
        }
        let new = NewCheckout { ownership: Ownership::Repository, added_to: None };
        reader.new_checkouts.entry(top.clone()).or_insert(new);
        Some(top)
    }

    /// Notes what `git worktree add` makes, and the branch that it checks out there.
    pub(super) fn note_worktree(&mut self, options: &Options) {
        let reader = &*self.call.reader;
        let Some(top) = options.operand(1).and_then(|word| reader.resolve(word, Last::Follow)) else { return };
        // git refuses a folder that holds a checkout.
        if reader.world.checkout(&top).is_some_and(|it| it.top == top) && reader.ownership(&top) == Ownership::Nothing {
            return;
        }
        let ownership = match () {
            () if !reader.is_own_folder(&top) => Ownership::Nothing,
            () if self.repo.as_ref().is_some_and(|dir| reader.is_scratch(dir)) => Ownership::Repository,
            () if is_settled(&top) => Ownership::Worktree,
            () => Ownership::Nothing,
        };
        let is_branch = |name: &BStr| self.is_revision(&full_name("refs/heads/", name)) || !self.is_revision(name);
        let branch = match (options.value("-b -B"), options.operand(2)) {
            (Some(new), _) => Some(new.into()),
            _ if options.has("-d --detach") => None,
            (_, Some(start)) if start == "-" || start.starts_with(b"@{") => Some(unknown()),
            (_, Some(start)) => is_branch(start).then(|| start.into()),
            (_, None) => Some(bytes_of(&top).base_name().into()),
        };
        let added_to = self.known_repo();
        self.call.reader.branches.insert(top.clone(), branch);
        self.call.reader.new_checkouts.insert(top, NewCheckout { ownership, added_to });
    }

    /// Judges `git worktree remove`, if the worktree is the session's own.
    pub(super) fn remove_own_worktree(&mut self, word: &[u8]) -> bool {
        let reader = &*self.call.reader;
        let Some(path) = reader.resolve(word, Last::Follow) else { return false };
        let is_there = reader.world.checkout(&path).is_some_and(|found| found.top == path);
        let is_own =
            (is_there || reader.new_checkouts.contains_key(&path)) && reader.ownership(&path) != Ownership::Nothing;
        if is_own {
            let is_worth_saving = is_there && reader.ownership(&path) == Ownership::Worktree;
            self.call.note(&GIT_SCRATCH, word);
            if is_worth_saving {
                self.precaution(GitDiscard::Worktree(path));
            }
        }
        is_own
    }

    /// Puts one tier 1 effect in the place of these. The files that they lose are still saved, unless they are temp or build output.
    pub(super) fn excuse(&mut self, effects: Vec<Effect>) {
        let reader = &*self.call.reader;
        let is_worth_saving = self.new_top().is_none()
            && self.repo.as_ref().is_some_and(|dir| reader.is_lasting(dir) || !reader.is_scratch(dir));
        let scratch = self.hit(&GIT_SCRATCH);
        for effect in effects {
            if effect.actions.contains(Action::Network) {
                scratch.actions = scratch.actions.with(Action::Network);
            }
            let lost = effect.discards.into_iter().chain(effect.precautions);
            scratch.precautions.extend(lost.filter(|discard| is_worth_saving && is_of_files(discard)));
        }
    }

    /// Excuses the effects that stay in a worktree of the session's own, and returns those on what it shares.
    pub(super) fn excuse_in_own_worktree(&mut self, effects: Vec<Effect>) -> Vec<Effect> {
        let moves_only_head = listed("reset merge rebase pull", &self.line.subcommand)
            && !self.line.args.iter().any(|word| word.starts_with(b"--update"))
            && self.switch("rebase.updateRefs") != Some(true);
        let stays = |effect: &Effect| {
            let is = |rule| std::ptr::eq(effect.rule, rule);
            let is_of_checkout = is(&GIT_RESET_HARD) || is(&GIT_DISCARD_EDITS) || is(&GIT_CLEAN);
            effect.branches.is_empty() && (is_of_checkout || (is(&GIT_HISTORY) && moves_only_head))
        };
        let (own, mut shared): (Vec<_>, Vec<_>) = effects.into_iter().partition(stays);
        if !own.is_empty() {
            self.excuse(own);
        }
        if let Some(source) = self.new_top().and(self.known_repo()) {
            for effect in &mut shared {
                let discards = std::mem::take(&mut effect.discards).into_iter();
                effect.discards = discards.filter_map(|discard| self.seen_from(&source, discard)).collect();
                effect.precautions.clear();
            }
        }
        shared
    }

    /// A discard in a worktree that is still to be made, as the checkout that adds it would name it.
    fn seen_from(&self, source: &Path, discard: Discard) -> Option<Discard> {
        let (false, Discard::Git { what, .. }) = (is_of_files(&discard), discard) else { return None };
        let what = match what {
            GitDiscard::Ref { name, .. } if name == "HEAD" => {
                let branch: BString = self.current_branch().filter(|branch| branch.is_known())?;
                GitDiscard::Ref { name: full_name("refs/heads/", branch.as_bytes()), to: None }
            }
            GitDiscard::Ref { name, .. } => GitDiscard::Ref { name, to: None },
            other => other,
        };
        Some(Discard::Git { place: GitPlace::at(source), what })
    }

    /// The top of the checkout that git runs in, if an earlier command of the line would have made it.
    pub(super) fn new_top(&self) -> Option<&Path> {
        let repo = self.repo.as_deref().filter(|_| self.call.scope().site == Site::Here)?;
        Some(self.call.reader.new_checkout(repo)?.0)
    }
}

fn is_of_files(discard: &Discard) -> bool {
    use GitDiscard::*;
    let Discard::Git { what, .. } = discard else { return true };
    !matches!(what, Ref { .. } | RefsIn(_) | StashEntry(_) | AllStashes | RemoteBranch { .. } | MissingWorktrees)
}
