//! Scanning worktrees that are removed or pruned.

use std::collections::BTreeMap;
use std::path::Path;

use bstr::ByteSlice;

use super::draft::head_of;
use super::scanner::LossScanner;
use crate::repo::{Loan, Location, Paths, Staged, TrackedChange};
use crate::snapshot::Result;

impl LossScanner<'_> {
    /// A linked worktree goes with its own git folder, which holds its HEAD and its index. A clone goes with its record.
    pub(super) fn worktree(&mut self, path: &Path) -> Result<()> {
        if let Some(loan) = Location::at(path).and_then(|found| found.loan) {
            self.doomed.insert(loan.0.clone());
            self.git_data(&loan.0)?;
            self.git_data(&Loan::note_beside(path))?;
        }
        let Some(location) = Location::at(path).filter(|it| it.git_dir != it.common_dir) else {
            // git also takes the end of a worktree's path for its name.
            self.losses.may_be_more = true;
            return self.removed(path);
        };
        // Its git folder holds its submodules' commits, and what an unfinished operation has set aside.
        let submodules = location.git_dir.join("modules");
        self.losses.may_be_more |= location.operation_paths().chain([submodules]).any(|path| path.exists());
        self.doomed.insert(location.git_dir.clone());
        self.removed(path)?;
        self.removed(&location.git_dir)?;
        let checkout = self.open(location)?;
        let changes = checkout.changes(Paths::All)?;
        self.losses.may_be_more |= !changes.is_empty();
        let draft = self.draft(&checkout);
        for (name, change) in changes {
            draft.staged(name.as_bstr(), &change)?;
        }
        draft.leaves(head_of(checkout.repo())?, None);
        Ok(())
    }

    /// A worktree that was only moved still needs its git folder, and the objects that its HEAD and index name.
    pub(super) fn missing_worktrees(&mut self, repository: &Location) -> Result<()> {
        for missing in repository.linked_checkouts().filter(|it| it.location().is_none() && it.lock_reason().is_none())
        {
            self.git_data(&missing.git_dir)?;
            let Some(location) = Location::of(missing.git_dir, None) else { continue };
            let checkout = self.open(location)?;
            let (repo, draft) = (checkout.repo(), self.draft(&checkout));
            draft.leaves(head_of(repo)?, None);
            let committed = repo.differences(None, repo.head()?, Paths::All)?;
            let committed: BTreeMap<_, _> = committed.into_iter().filter_map(|it| Some((it.path, it.new?))).collect();
            for (name, version) in repo.entries(checkout.index()?, Paths::All, |_| true)? {
                let head = committed.get(&name).copied();
                if head != Some(version) {
                    draft.staged(
                        name.as_bstr(),
                        &TrackedChange { head, staged: Staged::Entry(version), is_edited: false },
                    )?;
                }
            }
        }
        Ok(())
    }
}
