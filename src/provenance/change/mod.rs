//! The change identity: a digest of what a commit changes, which a rebase over distant edits leaves alone.
//!
//! Every byte that is hashed here is part of the seal's format.

mod edits;
mod ordinal;

use std::fmt::Display;

use bstr::ByteSlice;
use sha2::{Digest, Sha256};

use crate::repo::{Commit, Difference, History, ObjectId, Result, Version};

/// A larger file is bound by its object id.
const MAX_TEXT: u64 = 8 << 20;
const CONTEXT: usize = 3;

pub type Identity = [u8; 32];

/// A digest of fields, each behind its length.
struct Fields(Sha256);

impl Fields {
    fn add(&mut self, field: impl AsRef<[u8]>) -> &mut Self {
        self.0.update((field.as_ref().len() as u64).to_be_bytes());
        self.0.update(field);
        self
    }

    fn add_text(&mut self, value: Option<impl Display>) -> &mut Self {
        self.add(value.map(|value| value.to_string()).unwrap_or_default())
    }
}

/// The tree that a commit's change starts from.
pub fn base_tree(history: &History<'_>, commit: &Commit) -> Result<ObjectId> {
    commit.parents.first().map_or(Ok(history.empty_tree()), |parent| Ok(history.commit(*parent)?.tree))
}

pub fn identity(history: &History<'_>, commit: &Commit) -> Result<Identity> {
    let mut fields = Fields(Sha256::new());
    fields.add("lanekeeper change v1");
    let mut paths = 0;
    if commit.parents.len() < 2 {
        history.compare(base_tree(history, commit)?, commit.tree, |difference| {
            paths += 1;
            add_path(&mut fields, history, &difference)
        })?;
    }
    // A merge has no one change, and all empty changes are alike, so these are bound to their place.
    if paths == 0 {
        fields.add("tree").add_text(Some(commit.tree));
        for parent in &commit.parents {
            fields.add("parent").add_text(Some(parent));
        }
    }
    Ok(fields.0.finalize().into())
}

/// A file's bytes, if it is compared line by line.
pub fn text(history: &History<'_>, entry: Version) -> Result<Option<Vec<u8>>> {
    let bytes = entry.is_file().then(|| history.blob(entry.id, MAX_TEXT)).transpose()?.flatten();
    Ok(bytes.filter(|bytes| bytes.find_byte(0).is_none()))
}

fn add_path(fields: &mut Fields, history: &History<'_>, difference: &Difference) -> Result<()> {
    let sides = [difference.old, difference.new];
    fields.add("path").add(&difference.path);
    let modes = sides.map(|side| side.map(|entry| entry.mode));
    if modes[0] != modes[1] {
        let [old, new] = modes.map(|mode| mode.map(|mode| format!("{mode:o}")));
        fields.add("mode").add_text(old).add_text(new);
    }
    if let [Some(old), Some(new)] = sides {
        if old.id == new.id {
            return Ok(());
        }
        if let Some(old) = text(history, old)?
            && let Some(new) = text(history, new)?
        {
            add_edits(fields, &old, &new);
            return Ok(());
        }
    }
    let [old, new] = sides.map(|side| side.map(|entry| entry.id));
    fields.add("object").add_text(old).add_text(new);
    Ok(())
}

fn add_edits(fields: &mut Fields, old: &[u8], new: &[u8]) {
    for edit in edits::between(old, new) {
        let (before, after) = (&old[..edit.old.start], &old[edit.old.end..]);
        let lead: usize = before.lines_with_terminator().rev().take(CONTEXT).map(<[u8]>::len).sum();
        let trail: usize = after.lines_with_terminator().take(CONTEXT).map(<[u8]>::len).sum();
        let place = edit.old.start - lead..edit.old.end + trail;
        fields.add("edit").add(&before[place.start..]).add(&old[edit.old]).add(&new[edit.new]).add(&after[..trail]);
        fields.add_text(Some(ordinal::of(old, place)));
    }
}
