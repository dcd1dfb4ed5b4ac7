//! What a scan has found so far.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::checkout::ScannedCheckout;
use super::draft::GitDraft;
use crate::policy::settings::Snapshots;
use crate::repo::{self, Location, Repo};
use crate::rules::Discard;
use crate::snapshot::losses::{self, Losses, Need};
use crate::snapshot::model::{PathState, Role, Weight};
use crate::sys::Environment;
use crate::sys::causes;

pub struct Item {
    pub role: Role,
    pub found: Found,
    pub need: Need,
}

pub enum Found {
    Known(PathState),
    /// A file whose bytes saving will copy.
    Unread {
        mode: u32,
        size: u64,
    },
}

pub struct LossScanner<'a> {
    pub env: &'a Environment,
    pub settings: &'a Snapshots,
    files: BTreeMap<PathBuf, Item>,
    drafts: BTreeMap<Location, GitDraft>,
    checkouts: BTreeMap<Location, Rc<ScannedCheckout>>,
    pub(super) losses: Losses,
    weight: Weight,
    /// Of what is being scanned now.
    need: Need,
    /// The paths that go, each with all that it holds.
    pub(super) doomed: BTreeSet<PathBuf>,
    /// Files that go, and are no loss.
    pub spared: BTreeSet<PathBuf>,
    pub(super) walked: BTreeSet<PathBuf>,
    /// How many paths have been met that git has no copy of.
    pub(super) uncommitted: usize,
}

impl<'a> LossScanner<'a> {
    pub fn new(env: &'a Environment, settings: &'a Snapshots) -> Self {
        Self {
            env,
            settings,
            files: BTreeMap::new(),
            drafts: BTreeMap::new(),
            checkouts: BTreeMap::new(),
            losses: Losses::default(),
            weight: Weight::Scratch,
            need: Need::Required,
            doomed: BTreeSet::new(),
            spared: BTreeSet::new(),
            walked: BTreeSet::new(),
            uncommitted: 0,
        }
    }

    pub fn discards(&mut self, discards: &[&Discard]) {
        let paths = discards.iter().filter_map(|discard| match discard {
            Discard::Path(path) => Some(path.clone()),
            _ => None,
        });
        self.doomed.extend(paths);
        for discard in discards {
            let (path, examined) = match discard {
                Discard::Path(path) => (path, self.removed(path)),
                Discard::Moved { from, to } => (from, self.moved(from, to)),
                Discard::Listed { list, folder, strip } => (folder, self.listed(list, folder, *strip)),
                Discard::WorkIn(folder) => (folder, self.work_in(folder)),
                Discard::Git { place, what } => (&place.dir, self.git(place, what)),
            };
            if let Err(error) = examined {
                self.leave_out(path, causes(&error));
            }
        }
    }

    /// Comes after `discards`, so that a path in both is required.
    pub fn precautions(&mut self, precautions: &[&Discard]) {
        let (mut files, mut others) = (BTreeSet::new(), Vec::new());
        for precaution in precautions {
            match precaution {
                Discard::Path(path) => _ = files.insert(path.clone()),
                other if others.contains(other) => {}
                other => others.push(*other),
            }
        }
        let before = self.weight;
        self.need = Need::Precaution;
        self.overwritten(files);
        self.discards(&others);
        self.need = Need::Required;
        // Files are rewritten too often to take room from real discards.
        if self.drafts.is_empty() {
            self.weight = self.weight.min(before.max(Weight::Files));
        }
    }

    pub fn finish(mut self) -> (BTreeMap<PathBuf, Item>, Vec<GitDraft>, Losses, Weight) {
        let mut drafts = Vec::new();
        for (location, mut draft) in std::mem::take(&mut self.drafts) {
            if let Err(error) = draft.finish(&mut self.losses, self.settings) {
                self.losses.leave_out(draft.need, losses::shown(location.top(), self.env.cwd()), causes(&error));
            }
            drafts.extend(Some(draft).filter(|draft| !draft.state.is_empty()));
        }
        (self.files, drafts, self.losses, self.weight)
    }

    pub fn weigh(&mut self, weight: Weight) {
        self.weight = self.weight.max(weight);
    }

    pub fn open(&mut self, location: Location) -> Result<Rc<ScannedCheckout>, repo::Error> {
        if let Some(known) = self.checkouts.get(&location) {
            return Ok(known.clone());
        }
        let checkout = Rc::new(ScannedCheckout::new(Repo::open(location.clone(), self.env)?));
        self.checkouts.insert(location, checkout.clone());
        Ok(checkout)
    }

    pub fn draft(&mut self, checkout: &Rc<ScannedCheckout>) -> &mut GitDraft {
        self.drafts
            .entry(checkout.repo().location().clone())
            .or_insert_with(|| GitDraft::new(checkout.clone(), self.need))
    }

    pub fn note(&mut self, path: &Path, role: Role, found: Found) {
        self.files.entry(path.to_owned()).or_insert(Item { role, found, need: self.need });
    }

    pub(super) fn leave_out(&mut self, path: &Path, why: impl std::fmt::Display) {
        self.losses.leave_out(self.need, losses::shown(path, self.env.cwd()), why);
    }
}
