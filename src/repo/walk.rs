//! Ranges of commits, as `git log` spells and orders them.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet, VecDeque};

use gix::hashtable::HashMap;

use super::commit::Commit;
use super::error::{Doing, Result};
use super::id::ObjectId;
use super::names::RefName;
use super::objects::{History, Objects};
use super::repository::Repo;

/// A reader is reopened after this many commits, which lets go of the pages that it mapped.
const COMMITS_PER_READER: usize = 8192;
/// How many hidden commits to read past the point where dates say that the range is complete, as git does.
const CLOCK_SLACK: usize = 5;
/// How many commits are held back, in case a hidden one with a wrong date turns out to reach them.
const HELD_BACK: usize = 4096;

/// The commits that the tips reach and the hidden ones do not.
#[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Range {
    pub tips: Vec<ObjectId>,
    pub hidden: Vec<ObjectId>,
}

impl Range {
    /// `base..tip`.
    pub fn between(base: ObjectId, tip: ObjectId) -> Self {
        Self { tips: vec![tip], hidden: vec![base] }
    }
}

impl Repo {
    /// Newest first.
    pub fn commits_in(&self, range: &Range) -> Result<Vec<ObjectId>> {
        if range.tips.iter().all(|tip| range.hidden.contains(tip)) {
            return Ok(Vec::new());
        }
        let objects = self.objects();
        objects.walk_with(objects.reader(), range)?.collect()
    }

    /// The commits that `tip` has and `base` lacks, newest first.
    pub fn commits_beyond(&self, tip: ObjectId, base: ObjectId) -> Result<Vec<ObjectId>> {
        self.commits_in(&Range::between(base, tip))
    }

    /// Each commit after its parents, whatever their dates say.
    pub fn parents_first(&self, range: &Range) -> Result<Vec<ObjectId>> {
        let (history, mut left) = (self.objects().reader(), HashSet::<_>::from_iter(self.commits_in(range)?));
        let (mut order, mut stack) = (Vec::new(), Vec::from_iter(range.tips.iter().map(|tip| (*tip, false))));
        while let Some((id, parents_done)) = stack.pop() {
            if parents_done {
                order.push(id);
            } else if left.remove(&id) {
                stack.push((id, true));
                stack.extend(history.commit(id)?.parents.into_iter().map(|parent| (parent, false)));
            }
        }
        Ok(order)
    }

    /// Whether some branch, tag or remote branch holds this commit.
    pub fn is_on_a_branch(&self, commit: ObjectId) -> Result<bool> {
        let hidden = self.sound_references(&RefName::public_folders())?.into_values().collect();
        Ok(self.gix.has_object(commit.0) && self.commits_in(&Range { tips: vec![commit], hidden })?.is_empty())
    }

    /// The subjects of the commits that `tip` has and `base` lacks, oldest first. With no base, only the tip's.
    pub fn subjects(&self, tip: ObjectId, base: Option<ObjectId>) -> Result<Vec<String>> {
        let range = Range { tips: vec![tip], hidden: Vec::from_iter(base) };
        let commits = self.objects().walk(&range)?.map(|id| self.commit(id?));
        let plain = commits.filter(|commit| !commit.as_ref().is_ok_and(|commit| commit.parents.len() > 1));
        let plain: Vec<_> = plain.take(base.map_or(1, |_| usize::MAX)).collect::<Result<_>>()?;
        Ok(plain.iter().rev().map(Commit::subject).collect())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Visibility {
    Shown,
    Hidden,
}

/// The newest comes first, and of two with one date, the one that was queued first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Queued {
    time: i64,
    turn: Reverse<usize>,
    id: ObjectId,
    mark: Visibility,
    parents: Vec<ObjectId>,
}

/// A range's commits, newest first. Wrong clocks can leave a hidden commit in, as they can in git, and never take one out.
pub struct Walk<'a> {
    history: History<'a>,
    shallow: Vec<ObjectId>,
    marks: HashMap<ObjectId, Visibility>,
    /// How many marks were left when the needless ones were last dropped. `None` once none is sure to be needless.
    marks_kept: Option<usize>,
    queue: BinaryHeap<Queued>,
    /// How many of the queued commits were shown when they were queued.
    waiting: usize,
    turns: usize,
    /// The turn at which `history` was opened.
    opened: usize,
    /// Commits with their dates, which are in the range unless they have been hidden since.
    held: VecDeque<(ObjectId, i64)>,
    hides_any: bool,
    oldest_shown: i64,
    slack: usize,
}

impl<'a> Objects<'a> {
    /// Tags count as their commits. Ids of anything else, or of what is not here, are passed over.
    pub fn walk(&self, range: &Range) -> Result<Walk<'a>> {
        self.walk_with(self.open()?, range)
    }

    fn walk_with(&self, history: History<'a>, range: &Range) -> Result<Walk<'a>> {
        let mut walk = Walk {
            history,
            shallow: self.shallow(),
            marks: HashMap::default(),
            marks_kept: Some(0),
            queue: BinaryHeap::new(),
            waiting: 0,
            turns: 0,
            opened: 0,
            held: VecDeque::new(),
            hides_any: !range.hidden.is_empty(),
            oldest_shown: i64::MAX,
            slack: CLOCK_SLACK,
        };
        for (ends, mark) in [(&range.hidden, Visibility::Hidden), (&range.tips, Visibility::Shown)] {
            for end in ends {
                if let Some(id) = walk.history.peel(*end)? {
                    walk.reach(id, mark)?;
                }
            }
        }
        Ok(walk)
    }
}

impl<'a> Walk<'a> {
    /// Goes on with these objects, so that it maps no pack a second time beside its caller.
    pub fn read_from(&mut self, objects: &Objects<'a>) {
        (self.history, self.opened) = (objects.cached_reader(), self.turns);
    }

    /// Queues a commit that is new, or newly hidden.
    fn reach(&mut self, id: ObjectId, mark: Visibility) -> Result<()> {
        if self.marks.get(&id).is_some_and(|known| *known >= mark) {
            return Ok(());
        }
        self.marks.insert(id, mark);
        self.turns += 1;
        if self.turns - self.opened >= COMMITS_PER_READER {
            self.read_from(&self.history.objects.afresh()?);
        }
        let commit = self.history.commit(id).doing("walk the history")?;
        let parents = if self.shallow.binary_search(&id).is_ok() { Vec::new() } else { commit.parents };
        self.waiting += usize::from(mark == Visibility::Shown);
        self.queue.push(Queued { time: commit.time, turn: Reverse(self.turns), id, mark, parents });
        Ok(())
    }

    fn is_hidden(&self, id: &ObjectId) -> bool {
        self.marks.get(id) == Some(&Visibility::Hidden)
    }

    /// Passes a commit's mark to its parents.
    fn visit(&mut self, commit: &Queued) -> Result<()> {
        self.waiting -= usize::from(commit.mark == Visibility::Shown);
        let mark = if self.is_hidden(&commit.id) { Visibility::Hidden } else { Visibility::Shown };
        if mark == Visibility::Hidden || commit.parents.iter().all(|parent| self.is_hidden(parent)) {
            self.marks_kept = None;
        }
        // While no line of descent has ended, all that was shown descends from the last one left, and is not met again.
        if self.waiting == 0 && self.marks_kept.is_some_and(|kept| self.marks.len() > 2 * kept + HELD_BACK) {
            self.marks.retain(|_, mark| *mark == Visibility::Hidden);
            self.marks_kept = Some(self.marks.len());
        }
        commit.parents.iter().try_for_each(|parent| self.reach(*parent, mark))?;
        if mark == Visibility::Shown {
            self.oldest_shown = self.oldest_shown.min(commit.time);
            self.held.push_back((commit.id, commit.time));
        }
        self.slack = if self.waiting == 0 && commit.time < self.oldest_shown { self.slack - 1 } else { CLOCK_SLACK };
        if self.slack == 0 {
            self.queue.clear();
        }
        Ok(())
    }
}

impl Iterator for Walk<'_> {
    type Item = Result<ObjectId>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let is_far_behind = |time: i64, next: &Queued| self.held.len() > HELD_BACK && time > next.time;
            let is_certain = |time| !self.hides_any || self.queue.peek().is_none_or(|next| is_far_behind(time, next));
            if self.held.front().is_some_and(|(_, time)| is_certain(*time)) {
                match self.held.pop_front()? {
                    (id, _) if self.is_hidden(&id) => continue,
                    (id, _) => return Some(Ok(id)),
                }
            }
            let commit = self.queue.pop()?;
            if let Err(error) = self.visit(&commit) {
                return Some(Err(error));
            }
        }
    }
}
