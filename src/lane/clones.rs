//! Keeping the main repository and a lane that has a repository of its own in step.
//!
//! The lane's branch is copied into the main repository, so all that follows reads only the main one.

use super::{Lanes, Result, provider};
use crate::policy::settings::lanes::Provider;
use crate::repo::{BranchName, Loan, ObjectId, RefName, RefUpdate, Repo};
use crate::store::lanes::{Lane, Phase, StashRefs};
use crate::sys::fs::failed;

impl Lanes<'_> {
    /// Brings the lane's commits here, and shows it where its target is now.
    pub(super) fn exchange(&self, lane: &Lane) -> Result<()> {
        let Some((clone, loan)) = self.clone_of(lane)? else { return Ok(()) };
        self.bring_branch(lane, &clone)?;
        let may_write = self.env.cell().is_none_or(|cell| cell.rights.may_write(&lane.path));
        if may_write && let Err(error) = self.show_target(lane, &clone, &loan) {
            self.context.progress.warn_of(&format!("lane {} has an old view of its target", lane.name), &error);
        }
        Ok(())
    }

    /// The same for each lane that works towards this branch, which has moved.
    pub(super) fn announce(&self, target: &BranchName) {
        for lane in self.registry.all().into_iter().flatten().filter(|lane| lane.target.as_ref() == Some(target)) {
            self.exchange_quietly(&lane);
        }
    }

    /// The next command about the lane tries again, and reports what fails.
    pub(super) fn exchange_quietly(&self, lane: &Lane) {
        if let Ok(Some((clone, loan))) = self.clone_of(lane) {
            let _ = (self.bring_branch(lane, &clone), self.show_target(lane, &clone, &loan));
        }
    }

    /// Gives a clone the hooks that the main repository has gained.
    pub(super) fn share_hooks(&self, lane: &Lane) -> Result<()> {
        let Some((clone, _)) = self.clone_of(lane)? else { return Ok(()) };
        let (from, to) = (&self.repo.location().common_dir, &clone.location().git_dir);
        // Its folder of hooks may have become a link to anywhere.
        let link = || provider::link_hooks(from, to);
        clone.env().cell().map_or_else(link, |cell| cell.hold(link).map_err(failed("write in", to))?)
    }

    fn clone_of(&self, lane: &Lane) -> Result<Option<(Repo, Loan)>> {
        let is_clone = lane.provider == Provider::Clone && lane.phase == Phase::Ready;
        let location = is_clone.then(|| lane.checkout()?.location()).flatten();
        let Some(loan) = location.and_then(|location| location.loan) else { return Ok(None) };
        Ok(Some((self.inside(lane)?, loan)))
    }

    fn bring_branch(&self, lane: &Lane, clone: &Repo) -> Result<()> {
        let (head, theirs) = (clone.head()?, clone.branch_tip(&lane.branch)?);
        self.repo.take_objects(clone, head.into_iter().chain(theirs))?;
        self.repo.take_notes(clone, head.into_iter().chain(theirs).collect(), &lane.branch)?;
        // Work that went on from the lane's branch under another name is still the lane's.
        let theirs = head.filter(|head| theirs.is_none_or(|theirs| self.repo.is_ancestor(theirs, *head))).or(theirs);
        theirs.map_or(Ok(()), |theirs| self.follow(lane, theirs))
    }

    /// Moves the copy of the lane's branch to the lane's own tip.
    pub(super) fn follow(&self, lane: &Lane, theirs: ObjectId) -> Result<()> {
        let (brought, ours) = (self.repo.target_of(&brought_ref(lane))?, self.repo.branch_tip(&lane.branch)?);
        if ours == Some(theirs) {
            return Ok(());
        }
        // What someone has committed to the copy is not the lane's to drop.
        let is_a_copy = |ours: &ObjectId| Some(*ours) == brought || self.repo.is_ancestor(*ours, theirs);
        if let Some(ours) = ours.filter(|ours| !is_a_copy(ours) && *ours != lane.source.commit) {
            self.keep(&self.repo, &lane.branch, "kept", ours)?;
        }
        for checkout in self.repo.checkouts_of(&lane.branch)? {
            let checkout = self.repo.at(&checkout)?;
            if let Some(head) = checkout.head()? {
                checkout.detach_head(head, "lanekeeper: the lane has moved on")?;
                let (top, branch) = (checkout.location().top().display(), &lane.branch);
                self.context
                    .progress
                    .note(&format!("{branch} has moved on, so {top} stays where it was, on no branch."));
            }
        }
        let updates = [(lane.branch.full(), ours), (brought_ref(lane), brought)];
        let moved = self.repo.update_refs(updates.map(|(name, old)| RefUpdate::swap(name, old, Some(theirs))), WHY);
        // Another lanekeeper may have brought it meanwhile.
        if self.repo.branch_tip(&lane.branch)? == Some(theirs) { Ok(()) } else { Ok(moved?) }
    }

    fn show_target(&self, lane: &Lane, clone: &Repo, loan: &Loan) -> Result<()> {
        let (Some(target), Some(tip)) = (&lane.target, self.target_tip(lane)?) else { return Ok(()) };
        let seen = clone.branch_tip(target)?;
        let is_current = seen == Some(tip);
        if !is_current || !loan.has_pool() {
            self.repo.lend(loan)?;
        }
        if is_current || !clone.checkouts_of(target)?.is_empty() {
            return Ok(());
        }
        // Commits that the lane has made on its own copy of the target stay.
        let shown = clone.target_of(&RefName::new(SHOWN_REF))?;
        let is_ours = seen.is_none_or(|seen| Some(seen) == shown || self.repo.is_ancestor(seen, tip))
            || !self.repo.refs_changed_in(clone, loan)?.contains_key(&target.full());
        if is_ours {
            let updates = [(target.full(), seen), (RefName::new(SHOWN_REF), shown)];
            let moved = clone.update_refs(updates.map(|(name, old)| RefUpdate::swap(name, old, Some(tip))), WHY);
            // Another lanekeeper may have shown it meanwhile.
            if clone.branch_tip(target)? == seen {
                moved?;
            }
        }
        Ok(())
    }

    /// Before a clone is deleted: gives a name here to every commit that only it has.
    pub(super) fn empty_clone(&self, home: &Repo, lane: &Lane) -> Result<()> {
        let Some((clone, loan)) = self.clone_of(lane)? else { return Ok(()) };
        for (label, commit) in self.strays(home, lane)? {
            if !home.is_on_a_branch(commit)? {
                self.keep(home, &lane.branch, &label, commit)?;
            }
        }
        let stash = clone.stash_entries()?;
        let (kept, numbers) = (StashRefs::of(&lane.name), 1..);
        home.pin(numbers.zip(stash.iter().rev()).map(|(number, entry)| (kept.name(number), Some(entry.commit))))?;
        self.stop_following(home, lane)?;
        Ok(home.drop_pool(&loan)?)
    }

    pub(super) fn stop_following(&self, home: &Repo, lane: &Lane) -> Result<()> {
        Ok(home.pin(home.target_of(&brought_ref(lane))?.map(|_| (brought_ref(lane), None)))?)
    }

    /// The commits of a clone's own branches and tags, each with a label. They are copied in, and so is its stash.
    pub(super) fn strays(&self, home: &Repo, lane: &Lane) -> Result<Vec<(String, ObjectId)>> {
        let Some((clone, loan)) = self.clone_of(lane)? else { return Ok(Vec::new()) };
        let (refs, stash) = (home.refs_changed_in(&clone, &loan)?, clone.stash_entries()?);
        home.take_objects(&clone, refs.values().copied().chain(stash.iter().map(|entry| entry.commit)))?;
        home.take_notes(&clone, refs.values().copied().collect(), &lane.branch)?;
        let mut strays = Vec::new();
        for (name, id) in refs {
            let label = name.branch().map_or("tagged".to_owned(), |branch| branch.to_string().replace('/', "-"));
            strays.extend(home.objects().reader().peel(id)?.map(|commit| (label, commit)));
        }
        Ok(strays)
    }

    /// Gives a clone that is checked out again the stash that `empty_clone` kept.
    pub(super) fn return_stash(&self, lane: &Lane, clone: &Repo) -> Result<()> {
        let kept = StashRefs::of(&lane.name).list(&self.repo)?;
        let entries: Vec<_> = kept.iter().map(|it| self.repo.stash_commit(it.commit)).collect::<Result<_, _>>()?;
        Ok(clone.set_stash_entries(&entries)?)
    }

    /// Only once the clone is there to stay.
    pub(super) fn forget_kept_stash(&self, lane: &Lane) -> Result<()> {
        let kept = if lane.provider == Provider::Clone { StashRefs::of(&lane.name).list(&self.repo)? } else { vec![] };
        Ok(self.repo.pin(kept.into_iter().map(|entry| (entry.name, None)))?)
    }

    /// Puts commits that would be on no branch on one that is named after the lane's.
    pub(super) fn keep(&self, home: &Repo, branch: &BranchName, label: &str, commit: ObjectId) -> Result<()> {
        let rescue = BranchName::new(format!("{branch}-{label}-{}", commit.short()));
        home.swap_branch(&rescue, None, Some(commit), "lanekeeper: keep a lane's commits")?;
        self.context.progress.note(&format!("Commits that would have been on no branch are now on {rescue}"));
        Ok(())
    }
}

const WHY: &str = "lanekeeper: follow the lane";
/// In a clone: the tip of its target that it was last shown.
const SHOWN_REF: &str = "refs/lanekeeper/shown";

/// The tip that was last copied in.
fn brought_ref(lane: &Lane) -> RefName {
    RefName::new(format!("refs/lanekeeper/brought/{}", lane.id))
}
