//! The notes in lanekeeper's notes ref, in git's own format.

use std::collections::HashSet;

use bstr::{BString, ByteSlice};
use gix::objs::tree::EntryKind;

use super::committing::Sign;
use super::error::{Doing, Result};
use super::id::{ObjectId, Version};
use super::names::{BranchName, RefName};
use super::objects::History;
use super::refs::RefUpdate;
use super::repository::Repo;
use super::walk::Range;

/// A larger note is read as an empty one.
const MAX_SIZE: u64 = 1 << 20;
const WHY: &str = "Notes added by lanekeeper";

#[derive(Debug, Clone, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Note {
    pub commit: ObjectId,
    pub text: BString,
}

/// Trees of notes. The first that has one for a commit answers for it.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Notes {
    trees: Vec<ObjectId>,
    /// What the first had when it last agreed with the second. A note that it has not changed since gives way.
    agreed: Option<ObjectId>,
}

impl Notes {
    pub(super) fn at(repo: &Repo, tips: impl IntoIterator<Item = ObjectId>) -> Result<Self> {
        Ok(Self { trees: tips.into_iter().map(|tip| repo.tree_of(tip)).collect::<Result<_>>()?, agreed: None })
    }

    pub fn is_empty(&self) -> bool {
        self.trees.is_empty()
    }

    pub fn of(&self, history: &History<'_>, commit: ObjectId) -> Result<Option<BString>> {
        let mut found = self.trees.iter().filter_map(|tree| find(history, *tree, commit).transpose());
        let Some(mut blob) = found.next().transpose()? else { return Ok(None) };
        if self.agreed.map(|tree| find(history, tree, commit)).transpose()? == Some(Some(blob)) {
            blob = found.next().unwrap_or(Ok(blob))?;
        }
        Ok(Some(history.blob(blob, MAX_SIZE)?.unwrap_or_default().into()))
    }

    /// The commits whose notes may not be as they were in `earlier`.
    pub fn changed_since(&self, history: &History<'_>, earlier: &Self) -> Result<Vec<ObjectId>> {
        let mut commits = Vec::new();
        for place in 0..self.trees.len().max(earlier.trees.len()) {
            let tree = |notes: &Self| notes.trees.get(place).copied().unwrap_or(history.empty_tree());
            history.compare(tree(earlier), tree(self), |difference| {
                commits.extend(ObjectId::from_hex(&difference.path.replace("/", "")));
                Ok(())
            })?;
        }
        commits.sort();
        commits.dedup();
        Ok(commits)
    }
}

/// A note's path is its commit's id, which git breaks into more folders of two digits as the notes grow.
fn find(history: &History<'_>, mut tree: ObjectId, commit: ObjectId) -> Result<Option<ObjectId>> {
    let digits = commit.to_string();
    let mut rest = digits.as_bytes();
    while let Some((folder, inside)) = rest.split_at_checked(2) {
        let mut below = None;
        let is_note = |name: &[u8], entry: Version| {
            below = below.or((entry.is_folder() && name == folder).then_some(entry.id));
            entry.is_file() && name == rest
        };
        match (history.find_entry(tree, is_note)?, below) {
            (None, Some(below)) => (tree, rest) = (below, inside),
            (note, _) => return Ok(note.map(|note| note.id)),
        }
    }
    Ok(None)
}

impl Repo {
    /// This repository's notes, then those that it has fetched, then a clone's lender's. Read them in `all_objects`.
    pub fn notes(&self) -> Result<Notes> {
        let (ours, fetched) = (self.target_of(&RefName::notes())?, self.fetched_notes()?);
        let mut notes = Notes::at(self, ours.into_iter().chain(fetched.iter().copied()))?;
        let agreed = ours.zip(fetched.first()).and_then(|(ours, theirs)| self.fork_point(ours, *theirs));
        notes.agreed = agreed.map(|commit| self.tree_of(commit)).transpose()?;
        if let Some(loan) = &self.location.loan {
            notes.trees.extend(Self::discover(loan.lender(), &self.env)?.notes()?.trees);
        }
        Ok(notes)
    }

    fn fetched_notes(&self) -> Result<Vec<ObjectId>> {
        Ok(self.sound_references(&[RefName::fetched_notes()])?.into_values().collect())
    }

    pub fn merge_fetched_notes(&self) -> Result<()> {
        self.fetched_notes()?.into_iter().try_for_each(|theirs| self.merge_notes(theirs))
    }

    pub fn notes_in(&self, range: &Range) -> Result<Vec<Note>> {
        let notes = self.notes()?;
        if notes.is_empty() { Ok(Vec::new()) } else { self.read_notes(&notes, self.commits_in(range)?) }
    }

    /// Copies in a clone's notes on the commits that only these tips and its branch reach. It has no say on others.
    pub fn take_notes(&self, clone: &Self, tips: Vec<ObjectId>, branch: &BranchName) -> Result<()> {
        let Some(theirs) = clone.target_of(&RefName::notes())? else { return Ok(()) };
        self.add_new_notes(clone.read_notes(&Notes::at(clone, [theirs])?, self.commits_only_of(tips, branch)?)?)
    }

    /// The same for notes that have come from another machine.
    pub fn adopt_notes(&self, mut notes: Vec<Note>, tips: Vec<ObjectId>, branch: &BranchName) -> Result<()> {
        if !notes.is_empty() {
            let own = HashSet::<_>::from_iter(self.commits_only_of(tips, branch)?);
            notes.retain(|note| own.contains(&note.commit));
        }
        self.add_new_notes(notes)
    }

    fn commits_only_of(&self, tips: Vec<ObjectId>, branch: &BranchName) -> Result<Vec<ObjectId>> {
        let mut others = self.sound_references(&RefName::public_folders())?;
        others.remove(&branch.full());
        self.commits_in(&Range { tips, hidden: others.into_values().collect() })
    }

    fn add_new_notes(&self, mut notes: Vec<Note>) -> Result<()> {
        if !notes.is_empty() {
            let commits = notes.iter().map(|note| note.commit).collect();
            let present = HashSet::<_>::from_iter(self.read_notes(&self.notes()?, commits)?);
            notes.retain(|note| !present.contains(note));
        }
        self.add_notes(&notes)
    }

    /// Each takes the place of its commit's note. Any number of processes may do this at once.
    pub fn add_notes(&self, notes: &[Note]) -> Result<()> {
        if notes.is_empty() {
            return Ok(());
        }
        self.move_notes(|old| self.write_notes(&Vec::from_iter(old), notes))?;
        // Without it, only a session's rewrites keep their notes.
        let _ = self.have_git_carry_notes();
        Ok(())
    }

    /// Joins a remote's notes to ours, so that plain git can push ours on top of them.
    pub(super) fn merge_notes(&self, theirs: ObjectId) -> Result<()> {
        self.move_notes(|ours| {
            let Some(ours) = ours else { return Ok(theirs) };
            let (history, new) = (self.objects().cached_reader(), Notes::at(self, [theirs])?);
            let shared = Notes::at(self, self.fork_point(ours, theirs))?;
            let mut changed = Vec::new();
            for commit in new.changed_since(&history, &shared)? {
                let (text, before) = (new.of(&history, commit)?, shared.of(&history, commit)?);
                changed.extend(text.filter(|text| Some(text) != before.as_ref()).map(|text| Note { commit, text }));
            }
            let merged = self.write_notes(&[ours, theirs], &changed)?;
            Ok(if self.tree_of(merged)? == self.tree_of(theirs)? { theirs } else { merged })
        })
    }

    /// A commit that has the notes of its first parent, and these.
    pub(super) fn write_notes(&self, parents: &[ObjectId], notes: &[Note]) -> Result<ObjectId> {
        let tree = parents.first().map_or(Ok(self.objects().reader().empty_tree()), |first| self.tree_of(*first))?;
        let mut editor = self.gix.edit_tree(tree.0).doing("read the notes")?;
        for Note { commit, text } in notes {
            let (id, blob) = (commit.to_string(), self.add_blob(text)?);
            for elsewhere in [id.clone(), format!("{}/{}/{}", &id[..2], &id[2..4], &id[4..])] {
                editor.remove(elsewhere).doing("replace a note")?;
            }
            editor.upsert(format!("{}/{}", &id[..2], &id[2..]), EntryKind::Blob, blob.0).doing("add a note")?;
        }
        let tree = editor.write().doing("write the notes")?.into();
        self.write_commit(tree, parents, format!("{WHY}\n").as_bytes(), Sign::No)
    }

    pub(super) fn read_notes(&self, notes: &Notes, commits: Vec<ObjectId>) -> Result<Vec<Note>> {
        let (history, mut found) = (self.all_objects()?.cached_reader(), Vec::new());
        for commit in commits {
            found.extend(notes.of(&history, commit)?.map(|text| Note { commit, text }));
        }
        Ok(found)
    }

    /// `git notes` would overwrite what another process has just added.
    fn move_notes(&self, next: impl Fn(Option<ObjectId>) -> Result<ObjectId>) -> Result<()> {
        loop {
            let old = self.target_of(&RefName::notes())?;
            let moved = self.update_refs([RefUpdate::swap(RefName::notes(), old, Some(next(old)?))], WHY);
            if moved.is_ok() || self.target_of(&RefName::notes())? == old {
                return moved;
            }
        }
    }

    /// Has git copy our notes at anybody's amend or rebase, as it does a message.
    fn have_git_carry_notes(&self) -> Result<()> {
        let (config, ours) = (self.gix.config_snapshot(), RefName::notes().to_string());
        let carried = config.plumbing().strings("notes.rewriteRef").unwrap_or_default();
        if carried.iter().any(|name| name.as_bytes() == ours.as_bytes()) {
            return Ok(());
        }
        // git would add the old note to the one that a session has just written. The mode is for all notes refs.
        if carried.is_empty() && self.config("notes.rewriteMode").is_none() {
            self.set_local_config("notes.rewriteMode", Some("ignore"))?;
        }
        let add = ["config", "--local", "--replace-all", "--fixed-value", "notes.rewriteRef", &ours, &ours];
        self.git()?.args(add).run().map(drop)
    }
}
