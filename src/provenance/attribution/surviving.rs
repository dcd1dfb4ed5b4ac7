//! How many of each agent's lines a revision still has.

use std::collections::{BTreeSet, HashMap};
use std::sync::Mutex;

use bstr::{BString, ByteSlice};

use super::{AttributionIndex, Query, Total};
use crate::provenance::verify::threads;
use crate::provenance::{Field, Result, Sealer, change};
use crate::repo::{ObjectId, Range};

impl Sealer<'_> {
    /// As `AttributionIndex::summary`, with the lines that `git blame` gives those commits at `revision`.
    pub fn summary_at(&self, index: &AttributionIndex, query: &Query, revision: ObjectId) -> Result<Vec<Total>> {
        let mut makers = HashMap::new();
        index.each(query, |found| {
            let maker = (found.claim(Field::Name), found.claim(Field::Model), found.verified);
            makers.extend(ObjectId::from_hex(found.commit.as_bytes()).ok().map(|id| (id, maker)));
        })?;
        let files = self.files_to_blame(revision, |commit| makers.contains_key(commit))?;
        let mut by_maker = HashMap::new();
        for (commit, lines) in self.lines_by_commit(revision, files)? {
            makers.get(&commit).into_iter().for_each(|maker| *by_maker.entry(maker).or_insert(0) += lines);
        }

        let mut totals = index.summary(query)?;
        for total in &mut totals {
            total.surviving =
                Some(by_maker.remove(&(total.agent.clone(), total.model.clone(), total.verified)).unwrap_or(0));
        }
        // These are in copies that do not verify, of commits that are counted as verified.
        totals.extend(by_maker.into_iter().map(|((agent, model, verified), lines)| {
            let (agent, model, verified) = (agent.clone(), model.clone(), *verified);
            Total { agent, model, verified, commits: 0, added: 0, removed: 0, surviving: Some(lines) }
        }));
        Ok(totals)
    }

    /// The revision's text files that a wanted commit has changed, or that a rename could have made.
    fn files_to_blame(&self, revision: ObjectId, is_wanted: impl Fn(&ObjectId) -> bool) -> Result<Vec<BString>> {
        let (objects, mut paths) = (self.repo.objects(), BTreeSet::new());
        let history = objects.cached_reader();
        for id in objects.walk(&Range { tips: vec![revision], hidden: Vec::new() })? {
            let id = id?;
            let commit = history.commit(id)?;
            let parents = commit.parents.iter().filter(|parent| history.has(**parent));
            let mut bases: Vec<_> =
                parents.map(|parent| history.commit(*parent).map(|it| it.tree)).collect::<Result<_, _>>()?;
            bases.extend(bases.is_empty().then(|| history.empty_tree()));
            for base in bases {
                let mut changes = Vec::new();
                history.compare(base, commit.tree, |difference| {
                    changes.push(difference);
                    Ok(())
                })?;
                let may_rename = changes.iter().any(|change| change.new.is_none());
                changes.retain(|change| is_wanted(&id) || (may_rename && change.old.is_none()));
                paths.extend(changes.into_iter().map(|change| change.path));
            }
        }
        let (tree, mut files) = (history.commit(revision)?.tree, Vec::new());
        history.compare(history.empty_tree(), tree, |file| {
            let version = file.new.filter(|_| paths.contains(&file.path));
            files.extend(version.map(|it| change::text(&history, it)).transpose()?.flatten().map(|_| file.path));
            Ok(())
        })?;
        Ok(files)
    }

    fn lines_by_commit(&self, revision: ObjectId, files: Vec<BString>) -> Result<Vec<(ObjectId, u64)>> {
        let (blamer, files) = (self.repo.blamer()?, Mutex::new(files));
        let count = || -> Result<_> {
            let mut lines = HashMap::new();
            for file in std::iter::from_fn(|| files.lock().ok()?.pop()) {
                blamer.each_span(file.as_bstr(), Some(revision), &[], |span| {
                    span.commit.into_iter().for_each(|id| *lines.entry(id).or_insert(0) += span.lines.len() as u64);
                })?;
            }
            Ok(lines)
        };
        let counted = std::thread::scope(|scope| {
            let counters = Vec::from_iter((0..threads()).map(|_| scope.spawn(count)));
            counters.into_iter().map(|it| it.join().expect("a panic ends the process")).collect::<Result<Vec<_>>>()
        });
        Ok(counted?.into_iter().flatten().collect())
    }
}
