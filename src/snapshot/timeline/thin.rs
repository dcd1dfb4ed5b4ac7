//! Keeping all timelines within their age, and within the room that snapshots leave.

use std::collections::HashSet;
use std::fs;
use std::time::Duration;

use super::log::{Log, Point, Points};
use super::state::State;
use crate::policy::settings::Snapshots;
use crate::snapshot::Result;
use crate::snapshot::contents::Content;
use crate::snapshot::storage::SnapshotStore;
use crate::store::repositories::Move;
use crate::store::{self, record};
use crate::sys::fs::remove_tree;

const HOUR: Duration = Duration::from_secs(3600);
const DAY: Duration = Duration::from_secs(24 * 3600);
/// Up to each age, at most one point is kept of each such span.
const SPACING: [(Duration, Duration); 2] = [(DAY, Duration::ZERO), (Duration::from_secs(7 * 24 * 3600), HOUR)];

pub struct Timelines(Vec<Thinned>);

struct Thinned {
    log: Log,
    points: Points,
    is_changed: bool,
}

impl Timelines {
    pub fn read(storage: &SnapshotStore) -> Result<Self> {
        // What is not listed here has its contents swept away, so a failure to list must not pass for none.
        let folders = record::all_in(&storage.timelines())?.into_iter().filter(|folder| !folder.is_file());
        let read = |log: Log| {
            let points = log.read()?;
            // Writing it again cuts off any damage, behind which new points would be hidden.
            Ok(Thinned { is_changed: Some(points.length) != log.whole_length(), points, log })
        };
        Ok(Self(folders.map(|folder| read(Log { folder })).collect::<Result<_>>()?))
    }

    /// Files the timelines of a repository that has moved under its new place.
    pub fn follow(self, storage: &SnapshotStore, moved: &Move) -> Result<()> {
        for Thinned { log, points, .. } in self.0 {
            let Some(git_dir) = points.git_dir.and_then(|git_dir| moved.new_path(&git_dir)) else { continue };
            let new = Log::of(storage, &git_dir);
            let (ours, theirs) = points.all.split_at(points.all.partition_point(|point| moved.covers(point.time)));
            if new.folder != log.folder && !ours.is_empty() {
                new.replace(&git_dir, ours)?;
                if theirs.is_empty() {
                    remove_tree(&log.folder)?;
                }
            }
        }
        Ok(())
    }

    /// Thins them out, and adds the contents that are still needed to `stored`. Returns the size of their own files.
    pub fn thin(mut self, settings: &Snapshots, room: u64, stored: &mut HashSet<Content>) -> Result<u64> {
        self.0.iter_mut().for_each(|timeline| timeline.keep(&spaced(&timeline.points.all, settings.max_age.0)));
        loop {
            let costs: Vec<_> = self.0.iter().map(|timeline| timeline.cost(stored)).collect();
            let largest = self.0.iter_mut().zip(&costs).max_by_key(|(_, cost)| **cost);
            let Some((timeline, _)) = largest.filter(|_| costs.iter().sum::<u64>() > room) else { break };
            let count = timeline.points.all.len();
            timeline.keep(&Vec::from_iter((0..count).map(|at| at >= count.div_ceil(4))));
        }
        let mut size = 0;
        for timeline in &self.0 {
            let Thinned { log, points: Points { git_dir, all, .. }, is_changed } = timeline;
            match git_dir.as_ref().filter(|_| !all.is_empty()) {
                Some(git_dir) if *is_changed => log.replace(git_dir, all)?,
                Some(_) => {}
                None => remove_tree(&log.folder).map_err(|file| store::Error::Io { file })?,
            }
            size += fs::metadata(log.path()).map_or(0, |found| found.len());
            stored.extend(timeline.contents());
        }
        Ok(size)
    }
}

impl Thinned {
    fn contents(&self) -> impl Iterator<Item = &Content> {
        self.points.all.iter().flat_map(|point| point.delta.contents().chain(&point.left_behind))
    }

    /// The bytes that it alone needs.
    fn cost(&self, stored: &HashSet<Content>) -> u64 {
        let own: HashSet<_> = self.contents().filter(|content| !stored.contains(*content)).collect();
        let log = if self.points.all.is_empty() { 0 } else { self.points.length };
        log + own.iter().map(|content| content.size).sum::<u64>()
    }

    /// Folds each point that is not wanted into the next one that is.
    fn keep(&mut self, wanted: &[bool]) {
        if wanted.iter().all(|is_wanted| *is_wanted) {
            return;
        }
        let (mut state, mut kept_state, mut packs) = (State::default(), State::default(), Vec::new());
        let mut kept = Vec::<Point>::new();
        for (point, is_wanted) in std::mem::take(&mut self.points.all).into_iter().zip(wanted) {
            state.apply(&point.delta);
            // A pack serves only the points before it.
            packs.extend(point.left_behind.iter().filter(|_| !kept.is_empty()));
            if *is_wanted {
                let delta = kept_state.delta_to(&state);
                kept_state.apply(&delta);
                kept.push(Point { delta, left_behind: std::mem::take(&mut packs), ..point });
            }
        }
        self.points.length = self.points.length * kept.len() as u64 / wanted.len() as u64;
        (self.points.all, self.is_changed) = (kept, true);
    }
}

/// Which points are worth keeping at their age. The latest is, and so are checkpoints and the start of a session.
fn spaced(points: &[Point], max_age: Duration) -> Vec<bool> {
    let mut newer = None;
    let is_wanted = |point: &Point| {
        let age = point.time.age();
        let gap = SPACING.iter().find(|(up_to, _)| age < *up_to).map_or(DAY, |(_, gap)| *gap);
        let is_apart = newer.is_none_or(|newer| point.time.plus(gap) <= newer);
        let is_wanted = age < max_age && (is_apart || point.is_checkpoint || !point.starts.is_empty());
        newer = is_wanted.then_some(point.time).or(newer);
        is_wanted
    };
    let mut wanted: Vec<_> = points.iter().rev().map(is_wanted).collect();
    wanted.reverse();
    wanted
}
