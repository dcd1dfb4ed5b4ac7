//! What a lane's files are now, against the mark that was recorded and against the commit that it began at.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::{Error, Lanes, Result};
use crate::clients::Client;
use crate::policy::REPOSITORY_FILE;
use crate::repo::{ChangeKind, LineCount, Location, ObjectId, Paths, RefName, Repo};
use crate::setup::detect::INCLUDE_FILE;
use crate::store::Timestamp;
use crate::store::lanes::{Baseline, Lane, LaneName, LaneStatus, Phase};

pub struct Drift {
    pub recorded: Baseline,
    pub present: Baseline,
    pub changes: Vec<DriftedFile>,
}

pub struct DriftedFile {
    pub kind: ChangeKind,
    pub path: PathBuf,
}

impl Drift {
    pub fn has_drifted(&self) -> bool {
        self.recorded.head != self.present.head || !self.changes.is_empty()
    }
}

/// All that a lane has done since it left its target, uncommitted work included.
pub struct Work<'a> {
    repo: &'a Repo,
    pub base: ObjectId,
    tree: ObjectId,
}

impl Work<'_> {
    pub fn patch(&self) -> Result<Vec<u8>> {
        Ok(self.repo.patch(self.base, self.tree)?)
    }

    pub fn summary(&self) -> Result<Vec<LineCount>> {
        Ok(self.repo.line_counts(self.base, self.tree)?)
    }
}

impl Lanes<'_> {
    pub fn drift(&self, lane: &Lane) -> Result<Drift> {
        let (recorded, present) = (lane.baseline.clone(), self.present_files(lane)?);
        let differences = self.repo.differences(Some(recorded.tree), Some(present.tree), Paths::All)?;
        let mut changes: Vec<_> =
            differences.iter().map(|it| DriftedFile { kind: it.kind(), path: it.file().to_owned() }).collect();
        let mut before = BTreeMap::from_iter(recorded.left_out.iter().cloned());
        for (path, stamp) in &present.left_out {
            let kind = match before.remove(path) {
                Some(earlier) if earlier == *stamp => continue,
                Some(_) => ChangeKind::Modified,
                None => ChangeKind::Added,
            };
            changes.push(DriftedFile { kind, path: path.0.clone() });
        }
        changes.extend(before.into_keys().map(|path| DriftedFile { kind: ChangeKind::Deleted, path: path.0 }));
        Ok(Drift { recorded, present, changes })
    }

    /// Makes the lane's present files the ones that drift is measured from.
    pub fn record_baseline(&self, name: &LaneName) -> Result<Lane> {
        let _lock = self.claim(name)?;
        let mut lane = self.get(name)?;
        self.expect_entry(&lane)?;
        lane.baseline = self.present_files(&lane)?;
        self.pin_baseline(&lane, &lane.baseline)?;
        self.registry.save(&lane)?;
        Ok(lane)
    }

    pub fn work(&self, lane: &Lane) -> Result<Work<'_>> {
        let tip = self.tip(lane)?.ok_or_else(|| Error::BranchGone(lane.name.clone()))?;
        let tree = if lane.status() == LaneStatus::Active { self.present_files(lane)?.tree } else { tip };
        let fork = self.target_tip(lane)?.and_then(|target| self.repo.fork_point(tip, target));
        Ok(Work { repo: &self.repo, base: fork.unwrap_or(lane.source.commit), tree })
    }

    pub(super) fn target_tip(&self, lane: &Lane) -> Result<Option<ObjectId>> {
        Ok(lane.target.as_ref().map(|target| self.repo.branch_tip(target)).transpose()?.flatten())
    }

    /// An active lane's files, on whichever machine.
    pub(super) fn present_files(&self, lane: &Lane) -> Result<Baseline> {
        match lane.mirror().filter(|_| lane.status() == LaneStatus::Active) {
            Some(mirror) => self.files_on_host(mirror, lane),
            None => self.baseline_of(&self.inside(lane)?),
        }
    }

    /// The main repository has its trees.
    pub(super) fn baseline_of(&self, checkout: &Repo) -> Result<Baseline> {
        let files = checkout.files()?;
        self.take_from(checkout, [files.head, files.staged, files.working])?;
        let stamped = |path: PathBuf| {
            let found = fs::symlink_metadata(checkout.location().top().join(&path));
            let stamp = found.map(|found| format!("{} {}.{}", found.len(), found.mtime(), found.mtime_nsec()));
            (path.into(), stamp.unwrap_or_default())
        };
        let left_out = files.left_out.into_iter().map(stamped).collect();
        Ok(Baseline { time: Timestamp::now(), head: files.head, staged: files.staged, tree: files.working, left_out })
    }

    pub(super) fn pinned_baseline(&self, lane: &Lane, worktree: &Repo) -> Result<Baseline> {
        let baseline = self.baseline_of(worktree)?;
        self.pin_baseline(lane, &baseline)?;
        Ok(baseline)
    }

    pub(super) fn pin_baseline(&self, lane: &Lane, baseline: &Baseline) -> Result<()> {
        let is_wanted = lane.phase != Phase::Removed;
        Ok(self.repo.pin(is_wanted.then(|| (baseline_ref(lane), Some(baseline.tree))))?)
    }

    pub(super) fn unpin_baseline(&self, repo: &Repo, lane: &Lane) -> Result<()> {
        let name = baseline_ref(lane);
        Ok(repo.pin(repo.target_of(&name)?.map(|_| (name, None)))?)
    }
}

fn baseline_ref(lane: &Lane) -> RefName {
    RefName::new(format!("refs/lanekeeper/marks/{}", lane.id))
}

/// The mark of a checkout that holds exactly this commit.
pub(super) fn clean_baseline(repo: &Repo, commit: ObjectId) -> Result<Baseline> {
    let tree = repo.tree_of(commit)?;
    Ok(Baseline { time: Timestamp::now(), head: commit, staged: tree, tree, left_out: Vec::new() })
}

/// A checkout's uncommitted paths, without lanekeeper's own files and without other checkouts inside it.
pub(super) fn own_work(checkout: &Repo) -> Result<Vec<PathBuf>> {
    let location = checkout.location();
    let is_checkout = |path: &Path| Location::at(path).is_some_and(|found| found.repository() == location.repository());
    let mut paths = checkout.uncommitted()?;
    paths.retain(|path| !is_own_file(location.top(), path) && !is_checkout(&location.top().join(path)));
    Ok(paths)
}

/// What `init` writes: the config, public keys, and the settings by which hook managers and clients call lanekeeper.
fn is_own_file(top: &Path, path: &Path) -> bool {
    let hook_managers = [".husky", ".githooks", "lefthook-local.yml", ".lefthook-local.yml"];
    let is_setting = Client::all().flat_map(Client::project_files).chain(hook_managers).any(|it| path.starts_with(it));
    let calls_us =
        || top.join(path).is_file() && fs::read(top.join(path)).is_ok_and(|it| it.contains_str("lanekeeper"));
    [REPOSITORY_FILE, INCLUDE_FILE].iter().any(|name| path == *name)
        || path.starts_with(".lanekeeper")
        || (is_setting && calls_us())
}
