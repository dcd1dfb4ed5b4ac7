//! The commits that a push would hand over, from what git tells pre-push and pre-receive.

use bstr::{BStr, ByteSlice};

use super::Result;
use crate::repo::{ObjectId, Range, RefName, Repo};

/// The id in one field of each line, counted from the right since a line may start with any revision.
fn ids(lines: &[u8], field: usize) -> Vec<ObjectId> {
    let id = |line: &[u8]| ObjectId::from_hex(line.rsplit_str(" ").nth(field)?).ok();
    lines.lines().filter_map(id).filter(|id| !id.is_null()).collect()
}

/// What the remote is not known to have. Each line is `LOCAL-REF NEW REMOTE-REF OLD`.
pub fn outgoing(repo: &Repo, remote: &BStr, updates: &[u8]) -> Result<Range> {
    let mut range = Range { tips: ids(updates, 2), hidden: ids(updates, 0) };
    if !range.tips.is_empty() {
        range.hidden.extend(repo.sound_references(&[RefName::tracking(remote, b"")])?.into_values());
    }
    Ok(range)
}

/// What no ref here reaches yet. Each line is `OLD NEW REF`.
pub fn incoming(repo: &Repo, updates: &[u8]) -> Result<Range> {
    Ok(Range { tips: ids(updates, 1), hidden: repo.sound_references(&[RefName::root()])?.into_values().collect() })
}
