//! The commits that a push would hand over, and the notes that go with them.

use bstr::{BStr, ByteSlice};

use super::{Error, Result};
use crate::repo::{self, ObjectId, Range, RefName, Repo};
use crate::{store, sys};

pub const UNSENT: &str = "the notes that hold the seals were not pushed";

/// The id in one field of each line that is not about the notes. Fields count from the right, since a line may start
/// with any revision.
fn ids(lines: &[u8], name: usize, id: usize) -> Vec<ObjectId> {
    let lines = lines.lines().filter(|line| !is_for_notes(line, name));
    lines.filter_map(|line| ObjectId::from_hex(line.rsplit_str(" ").nth(id)?).ok()).filter(|id| !id.is_null()).collect()
}

fn is_for_notes(line: &[u8], name: usize) -> bool {
    line.rsplit_str(" ").nth(name).is_some_and(|name| RefName::notes().bytes() == name)
}

/// What the remote is not known to have. Each line is `LOCAL-REF NEW REMOTE-REF OLD`.
pub fn outgoing(repo: &Repo, remote: &BStr, updates: &[u8]) -> Result<Range> {
    unsent(repo, remote, Range { tips: ids(updates, 1, 2), hidden: ids(updates, 1, 0) })
}

/// Whether such a push moves the remote's notes itself.
pub fn carries_notes(updates: &[u8]) -> bool {
    updates.lines().any(|line| is_for_notes(line, 1))
}

/// What no ref here reaches yet. Each line is `OLD NEW REF`.
pub fn incoming(repo: &Repo, updates: &[u8]) -> Result<Range> {
    let mut refs = repo.sound_references(&[RefName::root()])?;
    // Its commits are not checked, so they vouch for none.
    refs.remove(&RefName::notes());
    Ok(Range { tips: ids(updates, 0, 1), hidden: refs.into_values().collect() })
}

/// Sends the notes of the commits that a push of `tip` is about to send. They go first, since a server may check them.
pub fn send_notes_for(repo: &Repo, remote: &str, tip: ObjectId) -> Result<()> {
    let range = unsent(repo, remote.into(), Range { tips: vec![tip], hidden: Vec::new() })?;
    let notes = repo.notes_in(&range)?;
    repo.push_urls(remote.into())
        .iter()
        .try_for_each(|url| repo.send_notes(url.as_bstr(), &notes).map_err(unsent_notes))
}

pub fn unsent_notes(cause: repo::Error) -> Error {
    Error::UnsentNotes(store::redact(&sys::causes(&cause)))
}

fn unsent(repo: &Repo, remote: &BStr, mut range: Range) -> Result<Range> {
    if !range.tips.is_empty() {
        range.hidden.extend(repo.sound_references(&[RefName::tracking(remote, b"")])?.into_values());
    }
    Ok(range)
}
