//! The stash, which is the reflog of `refs/stash`.

use bstr::{BString, ByteSlice};

use super::error::{Doing, Error, Result};
use super::id::ObjectId;
use super::names::RefName;
use super::repository::{Backend, Repo};
use super::subprocess::nul_split;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StashEntry {
    pub commit: ObjectId,
    pub message: BString,
    /// Seconds since 1970.
    pub time: i64,
}

impl Repo {
    /// The entry that git would make of a stash's commit.
    pub fn stash_commit(&self, commit: ObjectId) -> Result<StashEntry> {
        self.commit(commit).map(|found| StashEntry { commit, message: found.subject().into(), time: found.time })
    }

    /// Newest first.
    pub fn stash_entries(&self) -> Result<Vec<StashEntry>> {
        let entry = |id: &[u8], message: &[u8]| {
            let commit = ObjectId::from_hex(id)?;
            let time = self.commit(commit).map_or(0, |found| found.time);
            Ok(StashEntry { commit, message: message.into(), time })
        };
        if self.backend == Backend::Git {
            let listed = self.git()?.args(["stash", "list", "--no-show-signature", "-z", "--format=%H %gs"]).run()?;
            let records = nul_split(&listed).filter_map(|record| record.split_once_str(" "));
            return records.map(|(id, message)| entry(id, message)).collect();
        }
        let (name, mut buffer) = (RefName::stash(), Vec::new());
        let log = self.gix.refs.reflog_iter(name.bytes(), &mut buffer).doing("read the stash")?;
        let lines = log.into_iter().flatten().map(|line| line.doing("read the stash"));
        let mut entries: Vec<_> =
            lines.map(|line| line.and_then(|line| entry(line.new_oid, line.message))).collect::<Result<_>>()?;
        entries.reverse();
        Ok(entries)
    }

    /// Makes the stash hold exactly `wanted`, newest first. No entry of those is missing from it at any moment.
    pub fn set_stash_entries(&self, wanted: &[StashEntry]) -> Result<()> {
        let present = self.stash_entries()?;
        let pairs = present.iter().rev().zip(wanted.iter().rev());
        let shared = pairs.take_while(|(has, wants)| has.commit == wants.commit).count();
        let mut stale = present.len() - shared;
        let mut top = present.first().map(|entry| entry.commit);
        for StashEntry { commit, message, .. } in wanted.iter().rev().skip(shared) {
            if top.replace(*commit) == Some(*commit) {
                // git would not store it a second time, so the entry that is there stays.
                stale = stale.saturating_sub(1);
            } else {
                self.git()?.args(["stash", "store", "-m"]).bytes(message).arg(commit.to_string()).run()?;
            }
        }
        // git drops by position, and every checkout shares the stash.
        let position = wanted.len() - shared;
        for entry in &present[present.len() - shared - stale..present.len() - shared] {
            if self.stash_entries()?.get(position).is_none_or(|found| found.commit != entry.commit) {
                return Err(Error::StashChanged);
            }
            self.git()?.args(["stash", "drop", &format!("stash@{{{position}}}")]).run()?;
        }
        Ok(())
    }
}
