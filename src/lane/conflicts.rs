//! Foreseeing which lanes will clash, with each other or with their targets. No checkout is touched.
//!
//! Only those that have changed a path in common are merged, and that is done in memory.

use std::cell::OnceCell;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::list::Overview;
use super::{Lanes, Result};
use crate::repo::{ObjectId, Paths};
use crate::store::RawPath;
use crate::store::lanes::{Lane, LaneStatus};

#[derive(serde::Serialize)]
pub struct Conflict {
    /// Two lanes, or a lane and its target.
    pub lanes: [String; 2],
    pub files: Vec<RawPath>,
    pub with_target: bool,
}

impl Conflict {
    /// What this lane clashes with in it, if it is a party.
    pub fn other_than(&self, lane: &Lane) -> Option<&str> {
        match &self.lanes {
            [own, other] if own == lane.name.as_str() => Some(other),
            [other, own] if own == lane.name.as_str() && !self.with_target => Some(other),
            _ => None,
        }
    }
}

/// What one lane would bring to its target.
struct Change<'a> {
    overview: &'a Overview,
    tip: ObjectId,
    onto: ObjectId,
    base: ObjectId,
    paths: BTreeSet<PathBuf>,
    /// Its files, which cost a reading of each edited one. `None` if the checkout cannot be read.
    tree: OnceCell<Option<ObjectId>>,
}

impl Lanes<'_> {
    pub fn conflicts(&self, overviews: &[Overview]) -> Result<Vec<Conflict>> {
        let changes: Vec<_> =
            overviews.iter().filter_map(|it| self.change_of(it).transpose()).collect::<Result<_>>()?;
        let (mut found, mut moved_since) = (Vec::new(), BTreeMap::new());
        for change in &changes {
            let (lane, span) = (&change.overview.lane, (change.base, change.onto));
            let moved = match moved_since.entry(span) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(self.paths_between(change.base, change.onto)?),
            };
            if overlap(&change.paths, moved) {
                let files = self.clashes(change.base, Some(self.repo.tree_of(change.onto)?), self.tree_of(change))?;
                let target = lane.target.as_ref().map(ToString::to_string).unwrap_or_default();
                found.push(Conflict { lanes: [lane.name.to_string(), target], files, with_target: true });
            }
        }
        for (index, one) in changes.iter().enumerate() {
            let rivals = changes[index + 1..].iter().filter(|it| it.overview.lane.target == one.overview.lane.target);
            for other in rivals.filter(|other| overlap(&one.paths, &other.paths)) {
                let base = self.repo.fork_point(one.tip, other.tip).unwrap_or(one.base);
                let mut files = self.clashes(base, self.tree_of(one), self.tree_of(other))?;
                // One of them may have newer commits of the target's, and a clash with those is not its doing.
                files.retain(|file| {
                    one.base == other.base || (touches(&one.paths, file) && touches(&other.paths, file))
                });
                found.push(Conflict {
                    lanes: [one, other].map(|it| it.overview.lane.name.to_string()),
                    files,
                    with_target: false,
                });
            }
        }
        found.retain(|conflict| !conflict.files.is_empty());
        Ok(found)
    }

    fn change_of<'a>(&self, overview: &'a Overview) -> Result<Option<Change<'a>>> {
        let Overview { lane, uncommitted, .. } = overview;
        let ends = overview.tip.zip(self.target_tip(lane)?).filter(|_| overview.status != LaneStatus::Removed);
        let Some((tip, onto)) = ends else { return Ok(None) };
        let landed = self.earlier_landing(lane, onto).map(|(landed, _)| landed);
        let squashed = landed.filter(|it| self.repo.is_ancestor(*it, tip) && !self.repo.is_ancestor(*it, onto));
        let Some(base) = squashed.or_else(|| self.repo.fork_point(tip, onto)) else { return Ok(None) };
        let mut paths = self.paths_between(base, tip)?;
        paths.extend(uncommitted.iter().flatten().cloned());
        Ok((!paths.is_empty()).then(|| Change { overview, tip, onto, base, paths, tree: OnceCell::new() }))
    }

    fn paths_between(&self, old: ObjectId, new: ObjectId) -> Result<BTreeSet<PathBuf>> {
        let differences =
            if old == new { Vec::new() } else { self.repo.differences(Some(old), Some(new), Paths::All)? };
        Ok(differences.iter().map(|it| it.file().to_owned()).collect())
    }

    fn tree_of(&self, change: &Change<'_>) -> Option<ObjectId> {
        *change.tree.get_or_init(|| match change.overview.is_dirty() {
            Some(true) => Some(self.present_files(&change.overview.lane).ok()?.tree),
            _ => self.repo.tree_of(change.tip).ok(),
        })
    }

    fn clashes(&self, base: ObjectId, ours: Option<ObjectId>, theirs: Option<ObjectId>) -> Result<Vec<RawPath>> {
        let Some((ours, theirs)) = ours.zip(theirs) else { return Ok(Vec::new()) };
        Ok(self.repo.foresee_conflicts(self.repo.tree_of(base)?, ours, theirs)?.into_iter().map(RawPath).collect())
    }
}

fn overlap(some: &BTreeSet<PathBuf>, others: &BTreeSet<PathBuf>) -> bool {
    let (fewer, more) = if some.len() < others.len() { (some, others) } else { (others, some) };
    fewer.iter().any(|path| touches(more, path))
}

/// A file also clashes with a folder of the same name.
fn touches(paths: &BTreeSet<PathBuf>, path: &Path) -> bool {
    let next = paths.range::<Path, _>((std::ops::Bound::Included(path), std::ops::Bound::Unbounded)).next();
    next.is_some_and(|next| next.starts_with(path)) || path.ancestors().any(|folder| paths.contains(folder))
}
