//! Scanning a merge, pick or rebase that is under way.

use std::rc::Rc;

use super::checkout::ScannedCheckout;
use super::draft::head_of;
use super::scanner::LossScanner;
use crate::repo::{Paths, Repo};
use crate::rules::Ending;
use crate::snapshot::Result;

impl LossScanner<'_> {
    /// What a reset removes. It leaves the folders, and so a rebase, as they are.
    pub(super) fn operation_files(&mut self, repo: &Repo) -> Result<()> {
        repo.location().operation_paths().filter(|path| !path.is_dir()).try_for_each(|path| self.git_data(&path))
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
