//! Comparing a snapshot with the present, and applying the difference.

use std::path::{Path, PathBuf};

use super::files::FileWork;
use super::git::{self, GitWork};
use super::step::{Problems, UndoStep};
use super::writer::{Sources, Writer};
use crate::policy::settings::Snapshots;
use crate::repo::Location;
use crate::snapshot::losses::Names;
use crate::snapshot::model::{GitState, PathState, RemoteTip, Role, Snapshot, SnapshotId, Weight};
use crate::snapshot::save::{Reuse, UNDO};
use crate::snapshot::scan::LossScanner;
use crate::snapshot::storage::SnapshotStore;
use crate::snapshot::{Cause, Coverage, Error, Result};
use crate::sys::Environment;

/// The difference between a snapshot and the present. Making one writes nothing.
pub struct Undo<'a> {
    snapshot: &'a Snapshot,
    pub(super) storage: &'a SnapshotStore,
    pub(super) env: &'a Environment,
    /// Empty means all of the snapshot.
    only: &'a [PathBuf],
    pub(super) files: FileWork,
    git: Vec<GitWork<'a>>,
    /// The git states that can be compared only once their git folder is back.
    waiting: Vec<&'a GitState>,
}

pub struct Undone {
    /// The snapshot of what was replaced.
    pub present: Option<SnapshotId>,
    /// What could not be brought back. All else was.
    pub problems: Vec<String>,
}

impl<'a> Undo<'a> {
    pub fn new(
        snapshot: &'a Snapshot,
        only: &'a [PathBuf],
        storage: &'a SnapshotStore,
        env: &'a Environment,
    ) -> Result<Self> {
        let mut files = FileWork::new(snapshot, only, &Sources::new(storage, env))?;
        let (mut git, mut waiting) = (Vec::new(), Vec::new());
        for state in &snapshot.repositories {
            let comes_back = snapshot.entry(&state.checkout.join(".git")).is_some();
            match Location::at(&state.checkout).is_none() && comes_back {
                true => waiting.push(state),
                false => match GitWork::new(state, snapshot, only, env)? {
                    Some(work) => git.push(work),
                    None => waiting.push(state),
                },
            }
        }
        files.remove_too(git.iter().flat_map(GitWork::files_to_remove))?;
        Ok(Self { snapshot, storage, env, only, files, git, waiting })
    }

    /// Whether everything already is as it was.
    pub fn is_needless(&self) -> bool {
        let is_stuck = self.git.iter().any(GitWork::is_blocked) || self.only.is_empty() && !self.waiting.is_empty();
        self.steps().is_empty() && self.remote_tips().next().is_none() && !is_stuck && self.uncovered().is_none()
    }

    /// What the snapshot could not save, if that may be among what is asked for.
    fn uncovered(&self) -> Option<&'a Names> {
        let uncovered = &self.snapshot.at_risk.uncovered;
        // The names are text for a reader, so a folder's own name is all there is to go by.
        let may_hold = |path: &PathBuf| {
            let is_file = self.snapshot.entry(path).is_some_and(|it| !matches!(it.state, PathState::Folder { .. }));
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let is_named = uncovered.names.iter().any(|it| it.contains(&*name));
            !is_file
                && (is_named || uncovered.count > uncovered.names.len() || self.snapshot.checkout.starts_with(path))
        };
        (uncovered.count > 0 && (self.only.is_empty() || self.only.iter().any(may_hold))).then_some(uncovered)
    }

    pub fn steps(&self) -> Vec<UndoStep> {
        self.files.steps().chain(self.git.iter().flat_map(GitWork::steps)).collect()
    }

    /// Each remote branch that was overwritten, with the checkout to push it back from.
    pub fn remote_tips(&self) -> impl Iterator<Item = (&'a Path, &'a RemoteTip)> + use<'a> {
        let states = if self.only.is_empty() { &self.snapshot.repositories[..] } else { &[] };
        states.iter().flat_map(|state| state.remote_tips.iter().map(|tip| (&*state.checkout, tip)))
    }

    /// The git folders that it may add objects to or change refs in.
    pub fn repositories(&self) -> impl Iterator<Item = &Path> {
        self.snapshot.repositories.iter().map(|state| &*state.repository)
    }

    /// The checkouts that end at another commit.
    pub fn moved_checkouts(&self) -> impl Iterator<Item = &Path> {
        self.git.iter().filter_map(GitWork::moved_checkout)
    }

    pub fn apply(self, cause: &Cause<'_>, settings: &Snapshots) -> Result<Undone> {
        self.apply_after(|undo| undo.save_present(cause, settings))
    }

    /// Nobody has worked there yet, so there is nothing to save.
    pub(in crate::snapshot) fn apply_to_new_checkout(self) -> Result<Undone> {
        self.apply_after(|_| Ok(None))
    }

    fn apply_after(mut self, save: impl FnOnce(&Self) -> Result<Option<SnapshotId>>) -> Result<Undone> {
        let recent = self.storage.recent()?;
        recent.share()?;
        let mut problems = Problems::default();
        // Objects replace nothing, and only with them can a commit that git has pruned be compared with HEAD.
        self.git.iter().for_each(|work| _ = problems.note(work.add_objects(self.storage)));
        // Time has passed, too, if a person was asked.
        self = Self::new(self.snapshot, self.only, self.storage, self.env)?;
        let present = save(&self)?;

        let sources = Sources::new(self.storage, self.env);
        let mut writer = Writer::new(&sources);
        // Git folders come first and their objects next, since files may be kept as those objects.
        self.files.apply(|role| role == Role::Git, &mut writer, &mut problems);
        for state in std::mem::take(&mut self.waiting) {
            match problems.note(GitWork::new(state, self.snapshot, self.only, self.env)) {
                Some(None) if self.only.is_empty() => problems.add(git::repo_missing_message(state, self.storage)),
                work => {
                    self.git.extend(work.flatten().inspect(|work| _ = problems.note(work.add_objects(self.storage))))
                }
            }
        }
        self.files.apply(|role| role != Role::Git, &mut writer, &mut problems);
        self.git
            .iter()
            .flat_map(GitWork::files_to_check_out)
            .for_each(|path| _ = problems.note(writer.open_for(&path)));
        self.git.iter().for_each(|work| work.apply(&mut problems));
        writer.finish(&mut problems);
        self.note_what_differs(&mut problems);
        Ok(Undone { present, problems: problems.0 })
    }

    /// A step that reported no error may still not have had its effect, so the present is compared once more.
    fn note_what_differs(&self, problems: &mut Problems) {
        if let Some(mut again) = problems.note(Self::new(self.snapshot, self.only, self.storage, self.env)) {
            // git has been at work in its own folder since that came back.
            again.files.entries.retain(|entry| entry.role != Role::Git);
            let differing: Names = again.steps().iter().map(UndoStep::subject).collect();
            if differing.count > 0 {
                problems.add(format_args!("still not as it was: {differing}"));
            }
        }
        if let Some(uncovered) = self.uncovered() {
            problems.add(format_args!("never saved, so not restored: {uncovered}"));
        }
    }

    fn save_present(&self, cause: &Cause<'_>, settings: &Snapshots) -> Result<Option<SnapshotId>> {
        let mut scanner = LossScanner::new(self.env, settings);
        scanner.weigh(Weight::Work);
        self.files.scan(&mut scanner)?;
        self.git.iter().try_for_each(|work| work.scan(&mut scanner))?;
        match Coverage::found_by(scanner) {
            Coverage::NothingAtRisk => Ok(None),
            Coverage::Covered(plan) => plan.save_by(self.storage, cause, UNDO, Reuse::Never),
            Coverage::Uncovered(plan) => Err(Error::PresentUncovered(plan.losses.uncovered.to_string())),
        }
    }
}
