//! Deleting what `find` and its kin turn up.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use bstr::{BString, ByteSlice};

use super::delete::{ALL_OF_TEMP, DeleteVerdict};
use super::search::{Candidate, FindTest, Search};
use super::table::*;
use super::{Depth, Last, Zone, names};
use crate::rules::reader::{ITEM, OWN_PROCESS, ProgramCall};
use crate::rules::text::{HOLE, Text, bytes_of};
use crate::rules::{FileKind, Tier};

/// A search that looks at more entries than this counts as deleting its whole root.
const MAX_ENTRIES: usize = 200_000;
/// What later searches find is simply unknown.
const MAX_SEARCHES: usize = 1000;

impl ProgramCall<'_, '_> {
    /// The word that stands for each thing found. Deleting that word is judged by what the search would find.
    pub fn search(
        &mut self,
        root: &[u8],
        test: &Rc<FindTest>,
        action: usize,
        depths: std::ops::RangeInclusive<usize>,
    ) -> BString {
        let path = self.reader.resolve(root, Last::Keep);
        self.register(Search { root: root.into(), path, test: test.clone(), action, depths, filters: Vec::new() })
    }

    /// The word for those results of an earlier search that also pass a test.
    pub fn narrowed(&mut self, word: &[u8], test: &Rc<FindTest>) -> BString {
        let Some(mut search) = self.reader.searches.get(word.as_bstr()).map(|search| Search::clone(search)) else {
            return word.into();
        };
        search.filters.push(test.clone());
        self.register(search)
    }

    fn register(&mut self, search: Search) -> BString {
        // The length of the hole tells one search's word from another's.
        let hole = vec![HOLE; OWN_PROCESS.len() + 1 + self.reader.searches.len()];
        let word = BString::from([search.root.trim_end_with(|c| c == '/'), b"/", &hole].concat());
        if self.reader.searches.len() < MAX_SEARCHES {
            self.reader.searches.insert(word.clone(), Rc::new(search));
        }
        word
    }

    pub(super) fn sweep(&mut self, search: &Search, depth: Depth) {
        let Some(root) = search.path.as_deref().filter(|path| bytes_of(path).is_known()) else {
            return self.delete(&search.root, Depth::Tree);
        };
        let is_selective = search.test.names_files() || search.filters.iter().any(|filter| filter.names_files());
        let whole = self.weigh(root, Depth::Tree);
        if !is_selective && (self.reader.is_shared_temp(root) || self.sweeps_temp(&search.root, root)) {
            self.record(&search.root, root, ALL_OF_TEMP);
        }
        match self.reader.zone(root) {
            Zone::Temp if !self.reader.shelters_work(root) && !self.reader.is_guarded(root, Zone::Temp) => {
                self.record(&search.root, root, DeleteVerdict { rule: &REMOVE, saves: false });
            }
            _ if whole.rule.tier == Tier::Dev => self.record(&search.root, root, whole),
            Zone::Workspace | Zone::Temp => match self.matches(search, root) {
                Some(found) => {
                    self.effect(&REMOVE);
                    for (shown, path) in found {
                        self.sweep_one(&shown, &path, depth, is_selective);
                    }
                }
                None => self.record(&search.root, root, whole),
            },
            // Another tree is not walked: it may be the whole disk.
            Zone::Outside if is_selective => {
                self.record(&search.root, root, DeleteVerdict { rule: &REMOVE_OUTSIDE, saves: false })
            }
            Zone::Outside => self.record(&search.root, root, whole),
        }
    }

    fn sweep_one(&mut self, shown: &[u8], path: &Path, depth: Depth, is_selective: bool) {
        let mut verdict = self.weigh(path, depth);
        let world = self.reader.world;
        if let Some(entry) = world.entry(path).filter(|_| verdict.saves && verdict.rule.tier == Tier::Dev) {
            let is_litter =
                is_selective && (entry.len == 0 || names::is_litter(path) || world.is_ignored(path, entry.kind));
            if !(entry.is_new || is_litter) || self.reader.is_tracked_work(path) {
                verdict.rule = &REMOVE_TREE;
            }
        }
        self.record(shown, path, verdict);
    }

    /// What the search would find outside build output, each as it would be printed and as a path.
    fn matches(&mut self, search: &Search, root: &Path) -> Option<Vec<(BString, PathBuf)>> {
        let world = self.reader.world;
        let mut pending = vec![(search.root.clone(), root.to_owned(), world.entry(root)?.kind, 0)];
        let (mut found, mut left) = (Vec::new(), MAX_ENTRIES);
        while let Some((shown, path, kind, level)) = pending.pop() {
            let is_empty = || {
                if kind == FileKind::Folder {
                    world.list(&path, 1).is_empty()
                } else {
                    world.entry(&path).is_some_and(|it| it.len == 0)
                }
            };
            let mut entry = Candidate {
                shown: &shown,
                kind,
                is_empty: &is_empty,
                action: search.action,
                is_reached: false,
                is_pruned: false,
            };
            if search.depths.contains(&level) {
                search.test.passes(&mut entry, true);
            }
            let is_build_output = || self.reader.is_build_folder(&path) && !world.is_tracked(&path);
            if kind == FileKind::Folder && !entry.is_pruned && level < *search.depths.end() && !is_build_output() {
                let entries = world.list(&path, left + 1);
                left = left.checked_sub(entries.len())?;
                self.reader.spend(entries.len() * ITEM).then_some(())?;
                let start = shown.trim_end_with(|c| c == '/');
                let below = |(name, kind): (OsString, FileKind)| {
                    ([start, b"/", bytes_of(&name)].concat().into(), path.join(name), kind, level + 1)
                };
                pending.extend(entries.into_iter().map(below));
            }
            if entry.is_reached && search.filters.iter().all(|filter| filter.passes(&mut entry, false) != Some(false)) {
                found.push((shown.clone(), path.clone()));
            }
        }
        found.sort_unstable();
        Some(found)
    }
}
