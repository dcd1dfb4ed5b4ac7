//! What some discards would lose, and how much of that fits in a snapshot.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::losses::{self, LossKind, Losses, Need};
use super::model::{Role, Weight};
use super::scan::{Found, GitDraft, Item, LossScanner};
use crate::policy::settings::Snapshots;

#[derive(Serialize)]
pub struct Plan {
    /// How much would be copied, if the store has none of it yet.
    bytes: u64,
    #[serde(flatten)]
    pub(super) losses: Losses,
    #[serde(skip)]
    pub(super) files: BTreeMap<PathBuf, Item>,
    #[serde(skip)]
    pub(super) drafts: Vec<GitDraft>,
    #[serde(skip)]
    pub(super) weight: Weight,
    #[serde(skip)]
    pub(super) settings: Snapshots,
}

impl Plan {
    pub(super) fn of(scanner: LossScanner<'_>) -> Self {
        let (cwd, settings) = (scanner.env.cwd(), scanner.settings.clone());
        let (files, drafts, losses, weight) = scanner.finish();
        let mut plan = Self { bytes: 0, losses, files, drafts, weight, settings };
        for (path, item) in &plan.files {
            let kind = match item.role {
                Role::Edited if plan.losses.untouched_conflicts.contains(path) => continue,
                Role::Edited => LossKind::Edited,
                Role::Untracked => LossKind::Untracked,
                Role::Ignored => LossKind::Ignored,
                Role::File => LossKind::File,
                Role::Git | Role::Committed | Role::Layout => continue,
            };
            plan.losses.add(kind, losses::shown(path, cwd));
        }
        plan.fit(Need::Required, cwd);
        plan.fit(Need::Precaution, cwd);
        plan
    }

    /// Whether a verdict counts on this path being saved.
    pub(super) fn requires(&self, path: &Path) -> bool {
        self.files.get(path).is_some_and(|item| item.need == Need::Required)
    }

    pub(super) fn is_only_precaution(&self) -> bool {
        let mut needs = self.files.values().map(|item| item.need).chain(self.drafts.iter().map(|draft| draft.need));
        needs.all(|need| need == Need::Precaution)
    }

    /// Leaves out what is past a cap. History goes in first, then files by their role, the small before the large.
    fn fit(&mut self, need: Need, cwd: &Path) {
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
            self.losses.leave_out(need, name, format_args!("{size}, past the cap of {cap} for {of}"));
            false
        };
        for draft in self.drafts.iter_mut().filter(|draft| draft.need == need) {
            draft.history.take_if(|(_, size)| !admit(&"the commits", *size));
            draft.blobs.retain(|_, (path, size)| admit(&format_args!("the staged {path}"), *size));
        }
        let unread = self.files.iter().filter_map(|(path, item)| match item.found {
            Found::Unread { size, .. } if item.need == need => Some((item.role, size, path)),
            _ => None,
        });
        let mut unread: Vec<_> = unread.collect();
        unread.sort_unstable();
        unread.retain(|(_, size, path)| !admit(&losses::shown(path, cwd), *size));
        for path in unread.into_iter().map(|(.., path)| path.clone()).collect::<Vec<_>>() {
            self.files.remove(&path);
        }
    }
}
