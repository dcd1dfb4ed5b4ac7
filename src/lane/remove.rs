//! Removing lanes without losing work: by hand, at a session's end, and by pruning.

use std::fs;
use std::path::Path;

use super::drift::own_work;
use super::error::some_of;
use super::included;
use super::remote::{self, Patience};
use super::stash::Stash;
use super::{Error, Lanes, Refusal, Result};
use crate::authority::events::{Event, Kind};
use crate::gate::Force;
use crate::policy::settings::lanes::Retention;
use crate::repo::{BranchName, ObjectId, Repo};
use crate::rules::{Discard, GitDiscard, GitPlace};
use crate::snapshot::{Cause, Coverage};
use crate::store::Timestamp;
use crate::store::lanes::{Lane, LaneName, LaneStatus, Phase, Seen};
use crate::sys::fs::{failed, remove_tree, resolve_folders};

pub struct Removal {
    pub lane: Lane,
    pub branch_kept: bool,
    /// Holds the files that git had no copy of.
    pub snapshot: Option<String>,
}

impl Lanes<'_> {
    /// Everything that would refuse a removal, short of measuring the snapshot.
    pub fn expect_removable(&self, lane: &Lane, confirmed: &Path, force: Force) -> Result<()> {
        self.expect_confirmed(lane, confirmed)?;
        if let Some(mirror) = lane.mirror() {
            return self.leavings(mirror, lane, force).map(drop);
        }
        self.expect_unused(lane)?;
        self.expect_unlocked(lane)?;
        if force == Force::No && lane.status() == LaneStatus::Active {
            let worktree = self.inside(lane)?;
            let submodules = worktree.submodules_with_own_commits()?;
            let submodules: Vec<_> = submodules.iter().map(|submodule| submodule.location().top()).collect();
            let stashed = Stash::of(&worktree, &lane.name).entries()?.len();
            let what =
                (self.unfinished(lane)?)
                    .or((stashed > 0)
                        .then(|| format!("work in its stash (`lanekeeper lane stash list --lane {}`)", lane.name)))
                    .or((!submodules.is_empty())
                        .then(|| format!("commits found nowhere else in {}", some_of(&submodules))));
            if let Some(what) = what {
                return Err(Refusal::Unsaved { lane: lane.name.clone(), what }.into());
            }
        }
        Ok(())
    }

    pub fn expect_confirmed(&self, lane: &Lane, confirmed: &Path) -> Result<()> {
        let path = &**lane.shown_path();
        // The last part is not followed: a link to the lane is not the lane.
        let meant =
            if lane.remote.is_some() { confirmed.into() } else { resolve_folders(&self.env.cwd().join(confirmed)) };
        if meant == path { Ok(()) } else { Err(Error::WrongPath { name: lane.name.clone(), path: path.to_owned() }) }
    }

    /// What is uncommitted in an active lane, in words.
    pub(super) fn unfinished(&self, lane: &Lane) -> Result<Option<String>> {
        let on_host = lane.remote_checkout().and_then(|checkout| checkout.operation.as_deref());
        if let Some(operation) = on_host.or_else(|| lane.checkout()?.operation()) {
            return Ok(Some(format!("a {operation} in progress")));
        }
        let paths = lane.uncommitted_on_host().map_or_else(|| own_work(&self.inside(lane)?), Ok)?;
        Ok((!paths.is_empty()).then(|| format!("uncommitted changes ({})", some_of(&paths))))
    }

    pub(super) fn expect_unlocked(&self, lane: &Lane) -> Result<()> {
        match lane.checkout().and_then(|checkout| checkout.lock_reason()) {
            Some(reason) => Err(Refusal::Locked { lane: lane.name.clone(), reason }.into()),
            None => Ok(()),
        }
    }

    pub fn remove(&self, name: &LaneName, confirmed: &Path, force: Force) -> Result<Removal> {
        let _lock = self.claim(name)?;
        let lane = self.get(name)?;
        self.expect_removable(&lane, confirmed, force)?;
        // The caller may be standing in the lane.
        let home = self.home()?;
        let spent = self.spent_branch(&home, &lane)?;
        let snapshot = match lane.mirror() {
            Some(mirror) => self.clear_host(mirror, &lane, force).map(|()| None)?,
            None => self.clear_here(&home, &lane, force)?,
        };
        self.end(&home, lane, spent, snapshot)
    }

    /// Gives up a remote lane without a word to its host, where all of it stays as it is.
    pub fn forget(&self, name: &LaneName) -> Result<Removal> {
        let _lock = self.claim(name)?;
        let lane = self.recorded(name)?;
        let remote = lane.remote.as_ref().ok_or_else(|| remote::Error::NothingToForget(name.clone()))?;
        if self.caller.is_some() {
            return Err(remote::Error::ForPerson(remote.mirror.host.clone()).into());
        }
        // Its branch stays, so that `lane resume` can go back to it.
        self.end(&self.home()?, lane, None, None)
    }

    /// Stops what runs in the lane, and saves what it alone has. Returns the snapshot.
    fn clear_here(&self, home: &Repo, lane: &Lane, force: Force) -> Result<Option<String>> {
        let (is_active, teardown) = (lane.is_active_here(), self.teardown_of(lane)?);
        if !teardown.is_needless() {
            // Nothing is stopped for a removal that would then be refused.
            is_active.then(|| self.coverage_of(lane, &self.inside(lane)?)).transpose()?;
            self.tear_down(lane, &teardown, force)?;
        }
        self.empty_clone(home, lane)?;
        self.withdraw_agent_hooks(lane);
        let keep_hooks = |_: &Error| _ = self.renew_agent_hooks(lane);
        if is_active { self.save_files(lane, &self.inside(lane)?).inspect_err(keep_hooks) } else { Ok(None) }
    }

    /// `spent` is the tip of its branch, if that goes too.
    fn end(&self, home: &Repo, mut lane: Lane, spent: Option<ObjectId>, snapshot: Option<String>) -> Result<Removal> {
        if let Some(remote) = &mut lane.remote {
            (remote.seen, remote.removed) = (Seen::Missing, remote.removed.or(Some(Timestamp::now())));
            self.stop_following(home, &lane)?;
        }
        self.take_down(&lane)?;
        lane.release_ports(self.store)?;
        if spent.is_some() {
            home.swap_branch(&lane.branch, spent, None, "lanekeeper: lane remove")?;
        }
        let branch_kept = home.branch_tip(&lane.branch)?.is_some();
        let was_removed = lane.phase == Phase::Removed;
        let lane = Lane { phase: Phase::Removed, ..lane };
        self.registry.save(&lane)?;
        if !was_removed {
            let event = Event { snapshot: snapshot.clone(), ..self.event(Kind::LaneRemoved, &lane) };
            event.record(self.store, &self.policy.config)?;
        }
        Ok(Removal { lane, branch_kept, snapshot })
    }

    /// Applies the lane's retention, now that a session in it has ended.
    pub(super) fn retain(&self, name: &LaneName, succeeded: bool) -> Result<Option<Removal>> {
        let lane = self.get(name)?;
        let force = match lane.retention {
            Retention::AlwaysRemove => Force::SaveFirst,
            Retention::KeepOnFailure if succeeded => Force::No,
            _ => return Ok(None),
        };
        // A session that ran inside the lane's own leaves the lane to that one.
        if self.caller().is_some_and(|caller| lane.holds(caller)) {
            return Ok(None);
        }
        self.remove(name, lane.shown_path(), force).map(Some)
    }

    /// The lanes that `lane prune` takes: those whose folder is gone and, if asked, those whose work has landed.
    pub fn prunable(&self, landed_too: bool) -> Result<Vec<Lane>> {
        let (mut found, mut all) = (Vec::new(), self.registry.all()?);
        self.sight(&mut all, Patience::Glance)?;
        for lane in all {
            let is_done = || -> Result<bool> {
                let has_landed = self.tip(&lane)?.map(|tip| self.has_landed(&self.repo, &lane, tip)).transpose()?;
                Ok(lane.landed.is_some() && has_landed == Some(true) && lane.retention != Retention::AlwaysKeep)
            };
            let is_wanted = match lane.status() {
                LaneStatus::Missing => true,
                LaneStatus::Active => landed_too && is_done()?,
                LaneStatus::Removed | LaneStatus::Unreachable => false,
            };
            let is_free =
                || self.expect_entry(&lane).and_then(|()| self.expect_removable(&lane, lane.shown_path(), Force::No));
            let is_asked_about = landed_too && lane.landed.is_some() && lane.status() == LaneStatus::Active;
            match is_wanted.then(is_free) {
                Some(Ok(())) => found.push(lane),
                Some(Err(why)) => self.context.progress.note(&format!("Passing over: {why}.")),
                None if is_asked_about && lane.retention != Retention::AlwaysKeep => {
                    self.context
                        .progress
                        .note(&format!("Passing over: lane {} has work that its target lacks.", lane.name));
                }
                None => {}
            }
        }
        Ok(found)
    }

    /// Saves all in the lane that git has no copy of, ignored files included.
    pub(super) fn save_files(&self, lane: &Lane, worktree: &Repo) -> Result<Option<String>> {
        let mut bundles = Vec::new();
        for (index, submodule) in worktree.submodules_with_own_commits()?.iter().enumerate() {
            let name = submodule.location().top().file_name().unwrap_or_default().display();
            bundles.push(lane.path.join(format!("{name}.{}-{index}.bundle", lane.id)));
            submodule.bundle_own_commits(&bundles[index])?;
        }
        let drop_bundles = |_: &Error| bundles.iter().for_each(|bundle| _ = fs::remove_file(bundle));
        let coverage = self.coverage_of(lane, worktree).inspect_err(drop_bundles)?;
        if !bundles.is_empty() {
            self.context.progress.note(&format!("Submodules' commits are saved as {}", some_of(&bundles)));
        }
        let command = format!("lanekeeper lane remove {}", lane.name);
        let cause = Cause { command: &command, session: self.caller().map(|caller| &caller.id), checkout: &lane.path };
        Ok(coverage.save(self.store, &cause).map_err(Error::NotSaved)?.map(|id| id.to_string()))
    }

    /// Refuses a lane that cannot be saved whole. Where room is short, it does without copies of the main checkout's files.
    fn coverage_of(&self, lane: &Lane, worktree: &Repo) -> Result<Coverage> {
        let (home, settings) = (self.home()?, &self.policy.config.snapshots);
        let what = GitDiscard::Worktree(lane.path.0.clone());
        let discard = Discard::Git { place: GitPlace::at(home.location().top()), what };
        let mut coverage = Coverage::of(&[&discard], worktree.env(), settings);
        if !coverage.is_whole() {
            coverage = Coverage::sparing(&discard, included::unchanged(&home, &lane.path)?, worktree.env(), settings);
        }
        let what = || coverage.describe().unwrap_or_default();
        if coverage.is_whole() {
            Ok(coverage)
        } else {
            Err(Refusal::Unsavable { lane: lane.name.clone(), what: what() }.into())
        }
    }

    /// Deletes the lane's checkout, or what a crash has left of it. Whatever else is at its path stays.
    pub(super) fn take_down(&self, lane: &Lane) -> Result<()> {
        let (_git_lock, home) = (self.registry.inherited_lock(&lane.name)?, self.home()?);
        let (checkout, trash) = (lane.checkout(), lane.trash());
        if let Some(head) = self.head_of(lane)?
            && !home.is_on_a_branch(head)?
        {
            self.keep(&home, &lane.branch, "detached", head)?;
        }
        // One rename ends the lane, so a crash never leaves half of its files to be taken for edits.
        if lane.is_active_here() {
            fs::rename(&*lane.path, &trash).map_err(failed("remove", &lane.path))?;
        }
        remove_tree(&trash)?;
        self.remove_scratch(lane)?;
        let is_half_forgotten = |git_dir: &Path| git_dir.is_dir() && !git_dir.join("gitdir").exists();
        if checkout.is_some() || lane.git_dir.as_deref().is_some_and(is_half_forgotten) {
            self.forget_worktree(checkout.as_ref().map_or(&lane.path, |checkout| &checkout.path))?;
        }
        self.unpin_baseline(&home, lane)
    }

    /// Deletes the checkout that the lane's checks ran in.
    pub(super) fn remove_scratch(&self, lane: &Lane) -> Result<()> {
        remove_tree(&lane.scratch())?;
        self.forget_worktree(&lane.scratch())
    }

    /// The tip of the lane's branch, if all of it has landed and nothing else needs it.
    fn spent_branch(&self, home: &Repo, lane: &Lane) -> Result<Option<ObjectId>> {
        let Some(tip) = home.branch_tip(&lane.branch)? else { return Ok(None) };
        let is_target = |other: &Lane| other.phase == Phase::Ready && other.target.as_ref() == Some(&lane.branch);
        let own = lane.checkout().map(|checkout| checkout.git_dir);
        let is_needed = !self.has_landed(home, lane, tip)?
            || home.checkouts_of(&lane.branch)?.into_iter().any(|checkout| Some(checkout.git_dir) != own)
            || self.registry.all()?.iter().any(is_target);
        Ok((!is_needed).then_some(tip))
    }

    /// Whether the lane's target, or the branch that it was last integrated into, holds its work up to `tip`.
    pub(super) fn has_landed(&self, repo: &Repo, lane: &Lane, tip: ObjectId) -> Result<bool> {
        let holds = |branch: &BranchName, commit: ObjectId| -> Result<bool> {
            Ok(repo.branch_tip(branch)?.is_some_and(|head| repo.is_ancestor(commit, head)))
        };
        if let Some(landed) = lane.landed.as_ref().filter(|landed| repo.is_ancestor(tip, landed.tip))
            && let Some(commit) = landed.commit
            && (holds(&landed.target, commit)? || self.has_same_changes(landed)?)
        {
            return Ok(true);
        }
        lane.target.as_ref().map_or(Ok(false), |target| holds(target, tip))
    }
}
