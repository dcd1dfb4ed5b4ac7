//! Bringing a lane's target into it. The result is worked out away from the checkout, so a conflict changes nothing.

use std::path::PathBuf;

use super::integrate::own_claims;
use super::{Error, Lanes, Refusal, Result};
use crate::authority::events::Kind;
use crate::provenance::{Claims, CommitOrigin};
use crate::repo::{BranchName, Commit, Merged, Note, ObjectId, Repo, Sign};
use crate::snapshot::timeline::{Occasion, Timeline};
use crate::store::RawPath;
use crate::store::lanes::{Baseline, Lane, LaneName};

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SyncBy {
    Rebase,
    Merge,
}

#[derive(serde::Serialize, serde::Deserialize)]
pub struct Synced {
    pub target: BranchName,
    pub before: ObjectId,
    /// The lane's new tip, or the files that conflict.
    pub outcome: std::result::Result<ObjectId, Vec<RawPath>>,
}

type Outcome<T> = std::result::Result<T, Vec<PathBuf>>;

/// A lane with its target in it: its tip, and its uncommitted work on top of that.
struct Moved {
    tip: ObjectId,
    staged: ObjectId,
    working: ObjectId,
    notes: Vec<Note>,
}

/// Gives up with the conflicts, if there are any.
macro_rules! merged {
    ($merged:expr) => {
        match $merged {
            Merged::Tree(tree) => tree,
            Merged::Conflicts(paths) => return Ok(Err(paths)),
        }
    };
}

impl Lanes<'_> {
    pub fn sync(&self, name: &LaneName, by: SyncBy) -> Result<Synced> {
        let _lock = self.claim(name)?;
        let lane = self.get(name)?;
        self.expect_entry(&lane)?;
        self.expect_unused(&lane)?;
        let target = lane.target.clone().ok_or_else(|| Error::NoTarget(name.clone()))?;
        let onto = self.repo.branch_tip(&target)?.ok_or_else(|| Error::NoBranch(target.clone()))?;
        let synced = match lane.remote_checkout().and(lane.mirror()) {
            Some(mirror) => self.sync_on_host(mirror, &lane, (target, onto), by)?,
            None => self.sync_here(&lane, target, onto, by)?,
        };
        // This brings the new tip here, even one that a sync over a connection since cut has made.
        let lane = self.get(name)?;
        if let Some(tip) = synced.outcome.as_ref().ok().filter(|tip| **tip != synced.before) {
            let message = format!("from {} to {}", synced.before.short(), tip.short());
            self.journal(Kind::LaneSynced, &lane, message)?;
        }
        Ok(synced)
    }

    fn sync_here(&self, lane: &Lane, target: BranchName, onto: ObjectId, by: SyncBy) -> Result<Synced> {
        let (worktree, name) = (self.inside(lane)?, &lane.name);
        if let Some(operation) = lane.checkout().and_then(|checkout| checkout.operation()) {
            return Err(Refusal::Busy { checkout: lane.path.0.clone(), operation }.into());
        }
        let branch = worktree.current_branch()?.filter(|branch| *branch != target);
        let branch =
            branch.ok_or_else(|| Refusal::HeadOffBranch { lane: name.clone(), branch: lane.branch.clone() })?;

        let before = worktree.commit_of("HEAD".into())?;
        self.heed_rewrite(lane, &target, onto, before);
        let outcome = match self.repo.is_ancestor(onto, before) {
            true => Ok(before),
            false => self.move_onto(lane, &worktree, &branch, onto, by)?,
        };
        Ok(Synced { target, before, outcome: outcome.map_err(|paths| paths.into_iter().map(RawPath).collect()) })
    }

    fn move_onto(
        &self,
        lane: &Lane,
        worktree: &Repo,
        branch: &BranchName,
        onto: ObjectId,
        by: SyncBy,
    ) -> Result<Outcome<ObjectId>> {
        let _git_lock = self.registry.inherited_lock(&lane.name)?;
        self.take_point(lane, worktree);
        let lock = worktree
            .lock_index()?
            .ok_or_else(|| Refusal::IndexLocked(worktree.location().git_dir.join("index.lock")))?;
        let present = self.baseline_of(worktree)?;
        let moved = match self.work_out(lane, &present, onto, by)? {
            Ok(moved) => moved,
            Err(conflicts) => return Ok(Err(conflicts)),
        };
        worktree.location().loan.as_ref().map(|loan| self.repo.lend(loan)).transpose()?;
        let worktree = self.inside(lane)?;
        let in_the_way = worktree.unrecorded_in_the_way(present.tree, moved.working)?;
        if !in_the_way.is_empty() {
            return Ok(Err(in_the_way));
        }
        self.repo.add_notes(&moved.notes)?;
        // If this is cut short between the two, the target's changes show as uncommitted, and another sync finishes it.
        worktree.replace_work(&lock, present.tree, moved.working, moved.staged)?;
        match worktree.swap_branch(branch, Some(present.head), Some(moved.tip), "lanekeeper: lane sync")? {
            true => Ok(Ok(moved.tip)),
            false => Err(Refusal::Moved(lane.name.clone()).into()),
        }
    }

    /// So that `undo --to` can take the sync back. Nothing is discarded, so it goes ahead without one.
    fn take_point(&self, lane: &Lane, worktree: &Repo) {
        let (settings, command) = (&self.policy.config.snapshots, format!("lanekeeper lane sync {}", lane.name));
        let timeline = Timeline::at(self.store, &lane.path, worktree.env()).filter(|_| settings.timeline);
        let take = || timeline.map(|it| it.take(Occasion::Program(&command), self.caller().map(|it| &it.id), settings));
        if let Some(Err(error)) = take() {
            self.context.progress.warn_of("`undo --to` will not have the lane as it was", &error);
        }
    }

    fn work_out(&self, lane: &Lane, present: &Baseline, onto: ObjectId, by: SyncBy) -> Result<Outcome<Moved>> {
        let (head, side) = (present.head, self.merge_side(lane, present.head, onto)?);
        let own = self.repo.commits_beyond(head, side)?.into_iter().rev();
        let own: Vec<_> = own.map(|id| Ok((id, self.repo.commit(id)?))).collect::<Result<_>>()?;
        let has_merges = own.iter().any(|(_, commit)| commit.parents.len() != 1);
        let (mut tip, mut notes) = (onto, Vec::new());
        if by == SyncBy::Rebase && !has_merges {
            for (id, commit) in own {
                let tree = merged!(self.repo.replay(commit.parents[0], id, tip)?);
                let was_empty = commit.tree == self.repo.tree_of(commit.parents[0])?;
                if was_empty || tree != self.repo.tree_of(tip)? {
                    tip = self.replayed(id, Commit { tree, parents: vec![tip], ..commit }, &mut notes)?;
                }
            }
        } else if !self.repo.is_ancestor(head, onto) {
            if by == SyncBy::Rebase {
                self.context.progress.note("The lane has merge commits, which a rebase would drop, so it merges.");
            }
            tip = self.merge_commit(lane, merged!(self.repo.merge(head, side)?), [head, onto], &mut notes)?;
        }
        let carry = |tree| self.repo.replay(head, self.repo.stand_in(tree, &[head])?, tip);
        Ok(Ok(Moved { tip, working: merged!(carry(present.tree)?), staged: merged!(carry(present.staged)?), notes }))
    }

    fn replayed(&self, original: ObjectId, mut draft: Commit, notes: &mut Vec<Note>) -> Result<ObjectId> {
        let sealed = self.sealer().seal(&draft, &CommitOrigin::Replay(original), None)?;
        draft.message.clone_from(&sealed.message);
        Ok(self.repo.recommit(original, &draft).inspect(|id| notes.extend(sealed.note_on(*id)))?)
    }

    fn merge_commit(
        &self,
        lane: &Lane,
        tree: ObjectId,
        parents: [ObjectId; 2],
        notes: &mut Vec<Note>,
    ) -> Result<ObjectId> {
        let target = lane.target.as_ref().map(ToString::to_string).unwrap_or_default();
        let message = format!("Merge {target} into lane {}\n", lane.name);
        let draft = self.repo.commit(self.repo.write_commit(tree, &parents, message.as_bytes(), Sign::No)?)?;
        let maker = self.caller().map_or_else(|| own_claims(lane), Claims::of_session);
        let sealed = self.sealer().seal(&draft, &CommitOrigin::Fresh, Some(&maker))?;
        let commit = self.repo.write_commit(tree, &parents, &sealed.message, Sign::AsConfigured)?;
        notes.extend(sealed.note_on(commit));
        Ok(commit)
    }
}
