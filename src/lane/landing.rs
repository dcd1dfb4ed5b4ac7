//! The second stage of an integration: one lane at a time moves the target, and the target's checkout follows.

use serde::{Deserialize, Serialize};

use super::error::some_of;
use super::{Lanes, Refusal, Result};
use crate::repo::{BranchName, ObjectId, Repo};
use crate::snapshot::{Cause, Landed, SnapshotStore};
use crate::store::InheritedLock;
use crate::store::lanes::Lane;
use crate::store::{self, Lock, Record, record};
use crate::sys::fs::failed;

/// Stored from just before a branch moves until its checkout has followed.
#[derive(Serialize, Deserialize)]
struct Landing {
    target: BranchName,
    old: ObjectId,
    new: ObjectId,
}

impl Record for Landing {
    const VERSION: u32 = 1;
}

impl Lanes<'_> {
    /// Waits for the turn to move `target`, and finishes any landing that was cut short there.
    pub(super) fn queue_for(&self, target: &BranchName) -> Result<Lock> {
        let path = self.landing_file(target, "queue");
        let turn = match Lock::attempt(&path)? {
            Some(turn) => turn,
            None => {
                self.context.progress.note(&format!("Waiting for another lane to land on {target}."));
                Lock::wait(&path)?
            }
        };
        self.finish_landing(target)?;
        Ok(turn)
    }

    /// Finishes or undoes all that a crash has left, in lanes that nobody is working on.
    pub fn tidy(&self) -> Result<()> {
        self.recover_abandoned()?;
        for Landing { target, .. } in record::read_all(&self.registry.path("landings"))? {
            if let Some(_turn) = Lock::attempt(&self.landing_file(&target, "queue"))? {
                self.finish_landing(&target)?;
            }
        }
        for lane in self.registry.all()?.into_iter().filter(|lane| lane.scratch().exists()) {
            if let Some(_lock) = self.registry.lock_if_free(&lane.name)? {
                let _git_lock = self.registry.inherited_lock(&lane.name)?;
                self.remove_scratch(&lane)?;
            }
        }
        Ok(())
    }

    /// The target's checkout, if it has one. It is refused unless it can go from `old` to `new` unharmed.
    pub(super) fn clear_checkout(&self, target: &BranchName, old: ObjectId, new: ObjectId) -> Result<Option<Repo>> {
        let Some(checkout) = self.checkout_to_move(target)? else { return Ok(None) };
        let paths = checkout.in_the_way(old, new)?;
        if paths.is_empty() {
            return Ok(Some(checkout));
        }
        Err(Refusal::InTheWay { checkout: checkout.location().top().to_owned(), paths }.into())
    }

    fn checkout_to_move(&self, target: &BranchName) -> Result<Option<Repo>> {
        let mut checkouts = self.repo.checkouts_of(target)?;
        checkouts.retain(|checkout| checkout.location().is_some());
        let checkout = match &checkouts[..] {
            [] => return Ok(None),
            [only] => only,
            _ => return Err(Refusal::SeveralCheckouts(target.to_owned()).into()),
        };
        match checkout.operation() {
            Some(operation) => Err(Refusal::Busy { checkout: checkout.path.clone(), operation }.into()),
            None => Ok(Some(self.repo.at(checkout)?)),
        }
    }

    /// Moves the target if it is still at `old`, and says whether it was.
    pub(super) fn land(&self, lane: &Lane, target: &BranchName, old: ObjectId, new: ObjectId) -> Result<bool> {
        let _git_lock = InheritedLock::wait(&self.landing_file(target, "fence"))?;
        let landing = Landing { target: target.to_owned(), old, new };
        record::write(&self.landing_file(target, "json"), &landing)?;
        let moved = self.move_both(lane, &landing);
        // If the branch has moved and its checkout has not, the next turn tries again.
        if moved.is_ok() || self.repo.branch_tip(target)? != Some(new) {
            self.forget_landing(target)?;
        }
        moved
    }

    fn move_both(&self, lane: &Lane, landing: &Landing) -> Result<bool> {
        let Landing { ref target, old, new } = *landing;
        let Some(checkout) = self.checkout_to_move(target)? else {
            return self.save_and_swap(lane, landing, None);
        };
        let lock = checkout.lock_index()?.ok_or_else(|| locked(&checkout))?;
        // Nobody can commit or switch there now, so what is seen next stays true.
        let is_same = |now: Repo| now.location() == checkout.location();
        if self.repo.branch_tip(target)? != Some(old) || !self.clear_checkout(target, old, new)?.is_some_and(is_same) {
            return Ok(false);
        }
        checkout.rehearse_move(&lock, old, new)?;
        if !self.save_and_swap(lane, landing, Some(&checkout))? {
            return Ok(false);
        }
        self.tell_of_edits(&checkout, &checkout.follow_head(&lock, old, new)?);
        Ok(true)
    }

    /// The snapshot comes first, so that a landing which is killed can be taken back too.
    fn save_and_swap(&self, lane: &Lane, landing: &Landing, checkout: Option<&Repo>) -> Result<bool> {
        let Landing { ref target, old, new } = *landing;
        let (repo, storage) = (checkout.unwrap_or(&self.repo), SnapshotStore::of(self.store));
        let place =
            checkout.map_or_else(|| self.home().map(|it| it.location().clone()), |it| Ok(it.location().clone()))?;
        let command = format!("lanekeeper lane integrate {}", lane.name);
        let cause =
            Cause { command: &command, session: self.caller().map(|it| &it.id), checkout: repo.location().top() };
        let (landed, settings) = (Landed { commit: new, from: lane.branch.clone() }, &self.policy.config.snapshots);
        let saved = if old == new {
            Ok(None)
        } else {
            landed.save((target, old), &place, &storage, &cause, self.env, settings)
        };
        // A landing discards nothing, so it goes ahead without one.
        let saved =
            saved.inspect_err(|error| self.context.progress.warn_of("`undo` will not have this landing", error));

        let moved = repo.swap_branch(target, Some(old), Some(new), &format!("lanekeeper: integrate {}", lane.name));
        if let Ok(Some(id)) = saved.as_ref()
            && !matches!(moved, Ok(true))
            && repo.branch_tip(target)? != Some(new)
        {
            // One that stays is harmless, since undoing it drops no commit.
            let _ = storage.withdraw(id);
        }
        Ok(moved?)
    }

    fn finish_landing(&self, target: &BranchName) -> Result<()> {
        let _git_lock = InheritedLock::wait(&self.landing_file(target, "fence"))?;
        let Some(Landing { old, new, .. }) = record::read(&self.landing_file(target, "json"))? else { return Ok(()) };
        if let Some(checkout) = self.checkout_to_move(target)? {
            let lock = checkout.lock_index()?.ok_or_else(|| locked(&checkout))?;
            if self.repo.branch_tip(target)? == Some(new) {
                self.context.progress.note(&format!("Finishing a landing on {target} that was cut short."));
                self.tell_of_edits(&checkout, &checkout.follow_head(&lock, old, new)?);
            }
        }
        self.forget_landing(target)
    }

    fn tell_of_edits(&self, checkout: &Repo, edited: &[std::path::PathBuf]) {
        if !edited.is_empty() {
            let (paths, top) = (some_of(edited), checkout.location().top().display());
            self.context
                .progress
                .warn(&format!("edited during the landing, so left without the lane's changes in {top}: {paths}"));
        }
    }

    fn forget_landing(&self, target: &BranchName) -> Result<()> {
        let path = self.landing_file(target, "json");
        Ok(std::fs::remove_file(&path).map_err(failed("remove", &path))?)
    }

    fn landing_file(&self, target: &BranchName, extension: &str) -> std::path::PathBuf {
        self.registry.path(format!("landings/{}.{extension}", &store::digest([target.bytes()])[..16]))
    }
}

fn locked(checkout: &Repo) -> Refusal {
    Refusal::IndexLocked(checkout.location().git_dir.join("index.lock"))
}
