//! Ranges of commits, as `git log` spells and orders them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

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

/// The commits that the tips reach and the hidden ones do not.
#[derive(Debug, Clone, Default)]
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

/// A range's commits, newest first.
pub struct Walk<'a> {
    history: History<'a>,
    shallow: Vec<ObjectId>,
    marks: HashMap<ObjectId, Visibility>,
    queue: BinaryHeap<Queued>,
    turns: usize,
    /// The turn at which `history` was opened.
    opened: usize,
    /// With hidden commits, nothing is certain until the whole range has been walked.
    settled: Option<std::vec::IntoIter<ObjectId>>,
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
            queue: BinaryHeap::new(),
            turns: 0,
            opened: 0,
            settled: None,
        };
        for (ends, mark) in [(&range.hidden, Visibility::Hidden), (&range.tips, Visibility::Shown)] {
            for end in ends {
                if let Some(id) = walk.history.peel(*end)? {
                    walk.reach(id, mark)?;
                }
            }
        }
        if !range.hidden.is_empty() {
            walk.settle()?;
        }
        Ok(walk)
    }
}

impl<'a> Walk<'a> {
    /// Goes on with these objects, so that it maps no pack a second time beside its caller.
    pub fn read_from(&mut self, objects: &Objects<'a>) {
        (self.history, self.opened) = (objects.cached_reader(), self.turns);
    }

    /// Queues a commit that is new, or newly hidden, and says whether it did.
    fn reach(&mut self, id: ObjectId, mark: Visibility) -> Result<bool> {
        if self.marks.get(&id).is_some_and(|known| *known >= mark) {
            return Ok(false);
        }
        self.marks.insert(id, mark);
        self.turns += 1;
        if self.turns - self.opened >= COMMITS_PER_READER {
            self.read_from(&self.history.objects.afresh()?);
        }
        let commit = self.history.commit(id).doing("walk the history")?;
        let parents = if self.shallow.binary_search(&id).is_ok() { Vec::new() } else { commit.parents };
        self.queue.push(Queued { time: commit.time, turn: Reverse(self.turns), id, mark, parents });
        Ok(true)
    }

    /// Passes a commit's mark to its parents, and says how many that queued.
    fn expand(&mut self, commit: &Queued) -> Result<usize> {
        let mark = self.marks[&commit.id];
        let mut queued = commit.parents.iter().map(|parent| self.reach(*parent, mark));
        queued.try_fold(0, |count, queued| Ok(count + usize::from(queued?)))
    }

    /// Wrong clocks can leave a hidden commit in the range, as they can in git. They never take one out.
    fn settle(&mut self) -> Result<()> {
        let mut waiting = self.queue.iter().filter(|queued| queued.mark == Visibility::Shown).count();
        let (mut shown, mut oldest, mut slack) = (Vec::new(), i64::MAX, CLOCK_SLACK);
        while let Some(commit) = self.queue.pop() {
            let queued = self.expand(&commit)?;
            waiting -= usize::from(commit.mark == Visibility::Shown);
            if self.marks[&commit.id] == Visibility::Shown {
                waiting += queued;
                oldest = oldest.min(commit.time);
                shown.push(commit.id);
            }
            slack = if waiting == 0 && commit.time < oldest { slack - 1 } else { CLOCK_SLACK };
            if slack == 0 {
                break;
            }
        }
        let marks = std::mem::take(&mut self.marks);
        shown.retain(|id| marks[id] == Visibility::Shown);
        self.settled = Some(shown.into_iter());
        Ok(())
    }
}

impl Iterator for Walk<'_> {
    type Item = Result<ObjectId>;

    fn next(&mut self) -> Option<Self::Item> {
        if let Some(settled) = &mut self.settled {
            return settled.next().map(Ok);
        }
        let commit = self.queue.pop()?;
        Some(self.expand(&commit).map(|_| commit.id))
    }
}
