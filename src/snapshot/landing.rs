//! A landing as a snapshot. It holds only the target's old tip: when that comes back, the checkout follows it.

use super::losses::Names;
use super::model::{Cause, Landed, SnapshotId, Weight};
use super::save::{Reuse, UNDO};
use super::scan::LossScanner;
use super::storage::SnapshotStore;
use super::{Error, Plan, Result};
use crate::policy::settings::Snapshots;
use crate::repo::{BranchName, Location, ObjectId, RefName, Repo};
use crate::sys::Environment;

impl Landed {
    /// Saves that `target` is at `old`. `checkout` is the target's, if it has one.
    pub fn save(
        &self,
        (target, old): (&BranchName, ObjectId),
        checkout: &Location,
        storage: &SnapshotStore,
        cause: &Cause<'_>,
        env: &Environment,
        settings: &Snapshots,
    ) -> Result<Option<SnapshotId>> {
        let mut scanner = LossScanner::new(env, settings);
        scanner.weigh(Weight::Work);
        let checkout = scanner.open(checkout.clone())?;
        let draft = scanner.draft(&checkout);
        draft.reference(target.full(), Some(old), Some(self.commit));
        draft.state.landed = Some(self.clone());
        Plan::of(scanner).save_by(storage, cause, UNDO, Reuse::Never)
    }

    /// Refuses to move `target` from `now` to `then` if that would undo more than the landing, or only a part of it.
    pub(super) fn check_move(&self, repo: &Repo, target: &BranchName, now: ObjectId, then: ObjectId) -> Result<()> {
        // A commit that only the snapshot has cannot be compared until its pack is back.
        if repo.object_size(then).is_none() {
            return Ok(());
        }
        if then != self.commit
            && let Some(remote) = self.pushed_to(repo)?
        {
            let is_merge = repo.commit(self.commit)?.parents.get(1).is_some();
            let is_own_merge = is_merge && repo.branch_tip(&self.from)? != Some(self.commit);
            let (old, new) = (then.short(), self.commit.short());
            let revert = if is_own_merge { format!("-m 1 {new}") } else { format!("{old}..{new}") };
            return Err(Error::LandingPushed { remote, revert });
        }
        let later = repo.commits_beyond(now, self.commit)?;
        if !later.is_empty() {
            let named = later.into_iter().map(|commit| Ok(format!("{} {}", commit.short(), repo.subject_of(commit)?)));
            let commits = named.collect::<Result<Names>>()?.to_string();
            return Err(Error::LandingBuiltOn { target: target.clone(), commits });
        }
        for checkout in repo.checkouts_of(target)?.into_iter().filter(|it| it.location().is_some()) {
            if checkout.operation().is_some() {
                return Err(Error::LandingBusy(checkout.path));
            }
            let edited = repo.at(&checkout)?.in_the_way(now, then)?;
            if !edited.is_empty() {
                return Err(Error::LandingEdited(Names::from_iter(edited.iter().map(|it| it.display())).to_string()));
            }
        }
        Ok(())
    }

    /// A remote's branch that has it. The lane's own does not count: that was pushed for review.
    fn pushed_to(&self, repo: &Repo) -> Result<Option<RefName>> {
        let lanes_own = [&b"/"[..], self.from.bytes()].concat();
        let mut remote = repo.sound_references(&[RefName::new("refs/remotes/")])?.into_iter().rev();
        let has_it =
            |(name, tip): &(RefName, _)| !name.bytes().ends_with(&lanes_own) && repo.is_ancestor(self.commit, *tip);
        Ok(remote.find(has_it).map(|(name, _)| name))
    }
}
