//! Scanning a merge, pick or rebase that is under way.

use std::rc::Rc;

use bstr::{BStr, ByteSlice};

use super::checkout::ScannedCheckout;
use super::draft::head_of;
use super::scanner::LossScanner;
use crate::repo::{Paths, Repo, Staged, TrackedChange};
use crate::rules::Ending;
use crate::snapshot::Result;

impl LossScanner<'_> {
    /// What a reset removes. It leaves the folders, and so a rebase, as they are.
    pub(super) fn operation_files(&mut self, repo: &Repo) -> Result<()> {
        // It names edits that are neither in the files nor yet in the stash.
        self.losses.may_be_more |= repo.location().git_dir.join("MERGE_AUTOSTASH").exists();
        repo.location().operation_paths().filter(|path| !path.is_dir()).try_for_each(|path| self.git_data(&path))
    }

    /// Notes a conflicted file that holds what git wrote there, or one of its sides.
    pub(super) fn note_untouched_conflict(
        &mut self,
        checkout: &ScannedCheckout,
        name: &BStr,
        change: &TrackedChange,
        drops_sides: bool,
    ) {
        if !matches!(change.staged, Staged::Conflict(_)) {
            return;
        }
        let (repo, path) = (checkout.repo(), checkout.path_of(name));
        // With no operation under way, as after `checkout -m`, a side may be edits that no commit has.
        if drops_sides && !repo.location().operation_paths().any(|path| path.exists()) {
            return;
        }
        let as_merged = repo.resolve([b"AUTO_MERGE:", name.as_bytes()].concat().as_bstr()).ok().flatten();
        if change.staged.stages().map(|(_, side)| side.id).chain(as_merged).any(|id| repo.holds_blob(&path, id)) {
            self.losses.untouched_conflicts.insert(path);
        }
    }

    /// All that it takes to go on from where the operation stood: its notes, HEAD and the branch.
    pub(super) fn given_up(&mut self, checkout: &Rc<ScannedCheckout>, ending: Ending) -> Result<()> {
        let repo = checkout.repo();
        repo.location().operation_paths().try_for_each(|path| self.git_data(&path))?;
        let Some(start) = repo.operation_start()?.filter(|_| ending != Ending::Quit) else { return Ok(()) };
        if ending == Ending::Abort {
            self.edits(checkout, Paths::All, Some(start.to_string().as_str().into()))?;
        }
        let (head, draft) = (head_of(repo)?, self.draft(checkout));
        if let Some(branch) = head.branch.clone().or_else(|| repo.rebased_branch()) {
            let tip = repo.target_of(&branch)?;
            draft.reference(branch, tip, Some(start));
        }
        draft.leaves(head, Some(start));
        Ok(())
    }
}
