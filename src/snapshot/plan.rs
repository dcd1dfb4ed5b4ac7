//! What some discards would lose, and how much of that fits in a snapshot.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::losses::{self, Kind, Losses};
use super::model::{Role, Weight};
use super::survey::{Draft, Found, Item, Survey};
use crate::policy::settings::Snapshots;
use crate::rules::Discard;
use crate::sys::Environment;

/// Making one writes nothing, and reads no file that it would save.
#[derive(Serialize)]
pub struct Plan {
    covered: bool,
    /// How much would be copied, if the store has none of it yet.
    bytes: u64,
    #[serde(flatten)]
    pub(super) losses: Losses,
    #[serde(skip)]
    pub(super) files: BTreeMap<PathBuf, Item>,
    #[serde(skip)]
    pub(super) drafts: Vec<Draft>,
    #[serde(skip)]
    pub(super) weight: Weight,
    #[serde(skip)]
    pub(super) settings: Snapshots,
}

impl Plan {
    /// Whatever cannot be examined counts as uncovered.
    pub fn new(discards: &[&Discard], env: &Environment, settings: &Snapshots) -> Self {
        let mut survey = Survey::new(env, settings);
        survey.discards(discards);
        Self::of(survey)
    }

    pub(super) fn of(survey: Survey<'_>) -> Self {
        let (cwd, settings) = (survey.env.cwd(), survey.settings.clone());
        let (files, drafts, losses, weight) = survey.finish();
        let mut plan = Self { covered: true, bytes: 0, losses, files, drafts, weight, settings };
        for (path, item) in &plan.files {
            let kind = match item.role {
                Role::Edited => Kind::Edited,
                Role::Untracked => Kind::Untracked,
                Role::Ignored => Kind::Ignored,
                Role::File => Kind::File,
                Role::Git | Role::Committed | Role::Layout => continue,
            };
            plan.losses.add(kind, losses::shown(path, cwd));
        }
        plan.fit(cwd);
        plan.covered = plan.losses.uncovered.count == 0;
        plan
    }

    /// Leaves out what is past a cap. History goes in first, then files by their role, the small before the large.
    fn fit(&mut self, cwd: &Path) {
        let Snapshots { max_file, max_snapshot, max_total, .. } = self.settings;
        let max_snapshot = max_snapshot.min(max_total);
        let mut admit = |name: &dyn std::fmt::Display, size: u64| {
            let (cap, of) = match size {
                _ if size > max_file.0 => (max_file, "a file"),
                _ if self.bytes + size > max_snapshot.0 => (max_snapshot, "a snapshot"),
                _ => {
                    self.bytes += size;
                    return true;
                }
            };
            let (size, cap) = (losses::size(size), losses::size(cap.0));
            self.losses.leave_out(name, format_args!("{size}, past the cap of {cap} for {of}"));
            false
        };
        for draft in &mut self.drafts {
            draft.history.take_if(|(_, size)| !admit(&"the commits", *size));
            draft.blobs.retain(|_, (path, size)| admit(&format_args!("the staged {path}"), *size));
        }
        let unread = self.files.iter().filter_map(|(path, item)| match item.found {
            Found::Unread { size, .. } => Some((item.role, size, path)),
            Found::Known(_) => None,
        });
        let mut unread: Vec<_> = unread.collect();
        unread.sort_unstable();
        unread.retain(|(_, size, path)| !admit(&losses::shown(path, cwd), *size));
        for path in unread.into_iter().map(|(.., path)| path.clone()).collect::<Vec<_>>() {
            self.files.remove(&path);
        }
    }

    pub fn is_covered(&self) -> bool {
        self.covered
    }

    /// Whole sentences on what would be lost, and whether it is saved first.
    ///
    /// `None` if nothing would be but build output and what git has a copy of.
    pub fn describe(&self) -> Option<String> {
        let uncovered = &self.losses.uncovered;
        Some(match (self.losses.named(), self.covered) {
            (None, true) => return None,
            (Some(lost), true) => format!("{lost}. A snapshot is saved first, for `lanekeeper undo`."),
            (Some(lost), false) => format!("{lost}. Not recoverable: no snapshot covers {uncovered}."),
            (None, false) => format!("Not recoverable: no snapshot covers {uncovered}."),
        })
    }
}
