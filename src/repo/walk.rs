//! Ranges of commits, as `git log` spells and orders them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bstr::{BStr, ByteSlice};
use gix::hashtable::HashMap;

use super::{History, Objects};
use crate::repo::{Doing, ObjectId, Repo, Result};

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
    /// Reads `A`, `^A`, `A..B`, `A...B` and `A^!`.
    pub fn range<'a>(&self, words: impl IntoIterator<Item = &'a BStr>) -> Result<Range> {
        let commit = |name: &[u8]| self.commit_of(if name.is_empty() { "HEAD".into() } else { name.as_bstr() });
        let mut range = Range::default();
        for word in words {
            if let Some((left, right)) = word.split_once_str("...") {
                let sides = [commit(left)?, commit(right)?];
                let bases = self.git()?.args(["merge-base", "--all"]).args(sides.map(|id| id.to_string())).answer()?;
                range.hidden.extend(ids(&bases.unwrap_or_default()));
                range.tips.extend(sides);
            } else if let Some((base, tip)) = word.split_once_str("..") {
                range.hidden.push(commit(base)?);
                range.tips.push(commit(tip)?);
            } else if let Some(name) = word.strip_suffix(b"^!") {
                let id = commit(name)?;
                range.hidden.extend(self.objects().reader().commit(id)?.parents);
                range.tips.push(id);
            } else if let Some(name) = word.strip_prefix(b"^") {
                range.hidden.push(commit(name)?);
            } else {
                range.tips.push(self.commit_of(word)?);
            }
        }
        Ok(range)
    }

    /// What the refs under these prefixes point at, which may be tags.
    pub fn ref_targets(&self, prefixes: &[&BStr]) -> Result<Vec<ObjectId>> {
        let git = self.git()?.args(["for-each-ref", "--format=%(objectname)", "--"]);
        Ok(ids(&prefixes.iter().fold(git, |git, prefix| git.bytes(prefix)).run()?).collect())
    }
}

fn ids(lines: &[u8]) -> impl Iterator<Item = ObjectId> {
    lines.lines().filter_map(|line| ObjectId::from_hex(line).ok())
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mark {
    Shown,
    Hidden,
}

/// The newest comes first, and of two with one date, the one that was queued first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Queued {
    time: i64,
    turn: Reverse<usize>,
    id: ObjectId,
    mark: Mark,
    parents: Vec<ObjectId>,
}

/// A range's commits, newest first.
pub struct Walk<'a> {
    history: History<'a>,
    shallow: Vec<ObjectId>,
    marks: HashMap<ObjectId, Mark>,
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
        let (history, shallow) = (self.open()?, self.shallow());
        let mut walk = Walk {
            history,
            shallow,
            marks: HashMap::default(),
            queue: BinaryHeap::new(),
            turns: 0,
            opened: 0,
            settled: None,
        };
        for (ends, mark) in [(&range.hidden, Mark::Hidden), (&range.tips, Mark::Shown)] {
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
    fn reach(&mut self, id: ObjectId, mark: Mark) -> Result<bool> {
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
        let mut waiting = self.queue.iter().filter(|queued| queued.mark == Mark::Shown).count();
        let (mut shown, mut oldest, mut slack) = (Vec::new(), i64::MAX, CLOCK_SLACK);
        while let Some(commit) = self.queue.pop() {
            let queued = self.expand(&commit)?;
            waiting -= usize::from(commit.mark == Mark::Shown);
            if self.marks[&commit.id] == Mark::Shown {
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
        shown.retain(|id| marks[id] == Mark::Shown);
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
