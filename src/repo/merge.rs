//! Merging away from every checkout.

use std::path::PathBuf;

use gix::merge::tree::{Outcome, TreatAsUnresolved};

use super::error::{Doing, Result};
use super::id::ObjectId;
use super::names::path_of;
use super::objects::CACHE_SIZE;
use super::repository::Repo;
use super::subprocess::nul_split;

pub enum Merged {
    Tree(ObjectId),
    Conflicts(Vec<PathBuf>),
}

impl Repo {
    /// Merges two commits as `git merge` would, merge drivers included. Only objects are written.
    pub fn merge(&self, ours: ObjectId, theirs: ObjectId) -> Result<Merged> {
        const USAGE_ERROR: i32 = 129;
        let options = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages"];
        let mut git = self.git()?.args(options).args([ours.to_string(), theirs.to_string()]);
        let output = git.output()?;
        let mut listed = nul_split(&output.stdout);
        match (output.status.code(), listed.next()) {
            (Some(0), Some(tree)) => Ok(Merged::Tree(ObjectId::from_hex(tree)?)),
            (Some(1), Some(_)) => Ok(Merged::Conflicts(listed.map(|path| path_of(path).to_owned()).collect())),
            (Some(USAGE_ERROR), _) => self.merge_with_gix(ours, theirs),
            _ => Err(git.failure(&output)),
        }
    }

    /// git can merge without a checkout only from version 2.38.
    fn merge_with_gix(&self, ours: ObjectId, theirs: ObjectId) -> Result<Merged> {
        let options = self.gix.tree_merge_options().doing("read the merge settings")?;
        let outcome = self.gix.merge_commits(ours.0, theirs.0, Default::default(), options.into());
        outcome_of(&mut outcome.doing("merge")?.tree_merge)
    }

    /// Makes the change from commit `before` to `after` on top of `onto`, as `git cherry-pick` would.
    pub fn replay(&self, before: ObjectId, after: ObjectId, onto: ObjectId) -> Result<Merged> {
        let [ours, theirs] = [onto, after].map(|commit| self.stand_in(self.tree_of(commit)?, &[before]));
        self.merge(ours?, theirs?)
    }

    /// What merging the trees `ours` and `theirs` would come to, with no git started and nothing written.
    pub fn foresee_merge(&self, base: ObjectId, ours: ObjectId, theirs: ObjectId) -> Result<Merged> {
        self.in_memory(base, ours, theirs, outcome_of)
    }

    /// Where the same merge would conflict. It makes no tree, which would cost a look-up of each entry.
    pub fn foresee_conflicts(&self, base: ObjectId, ours: ObjectId, theirs: ObjectId) -> Result<Vec<PathBuf>> {
        self.in_memory(base, ours, theirs, |merge| Ok(conflicts_of(merge)))
    }

    fn in_memory<T>(
        &self,
        base: ObjectId,
        ours: ObjectId,
        theirs: ObjectId,
        read: impl FnOnce(&mut Outcome<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut repo = self.gix.clone().with_object_memory();
        // A merge reads each tree several times.
        repo.object_cache_size(CACHE_SIZE);
        let options = repo.tree_merge_options().doing("read the merge settings")?;
        read(&mut repo.merge_trees(base.0, ours.0, theirs.0, Default::default(), options).doing("merge")?)
    }

    /// Whether the change from tree `before` to `after`, merged into `onto`, gives `result` with nobody's help.
    pub fn replays_to(&self, before: ObjectId, after: ObjectId, onto: ObjectId, result: ObjectId) -> bool {
        matches!(self.foresee_merge(before, onto, after), Ok(Merged::Tree(tree)) if tree == result)
    }
}

fn outcome_of(merge: &mut Outcome<'_>) -> Result<Merged> {
    match conflicts_of(merge) {
        paths if paths.is_empty() => Ok(Merged::Tree(merge.tree.write().doing("write the merged tree")?.into())),
        paths => Ok(Merged::Conflicts(paths)),
    }
}

fn conflicts_of(merge: &Outcome<'_>) -> Vec<PathBuf> {
    let unresolved = merge.conflicts.iter().filter(|conflict| conflict.is_unresolved(TreatAsUnresolved::git()));
    let mut paths: Vec<_> = unresolved.map(|conflict| path_of(conflict.theirs.location()).to_owned()).collect();
    paths.sort();
    paths.dedup();
    paths
}
