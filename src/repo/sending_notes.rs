//! Adding notes to a remote's. What it has stays as it is, and it learns nothing of commits that it is not sent.

use std::collections::HashSet;

use bstr::{BStr, ByteSlice};

use super::error::Result;
use super::id::ObjectId;
use super::names::RefName;
use super::notes::{Note, Notes};
use super::remote::FETCH;
use super::repository::Repo;
use super::subprocess::Git;

/// How often to start again when somebody else has pushed notes meanwhile.
const ATTEMPTS: usize = 8;

/// A way to a remote's notes ref.
pub(super) trait RemoteNotes {
    /// Where it is, with its objects fetched.
    fn fetch_tip(&self) -> Result<Option<ObjectId>>;
    fn push_tip(&self, tip: ObjectId) -> Result<()>;
}

struct ByUrl<'a>(&'a Repo, &'a BStr);

impl ByUrl<'_> {
    fn git(&self, words: &[&str]) -> Result<Git> {
        Ok(Git::at(&self.0.location, &self.0.env)?.args(words).arg("--").bytes(self.1))
    }
}

impl RemoteNotes for ByUrl<'_> {
    fn fetch_tip(&self) -> Result<Option<ObjectId>> {
        let name = RefName::notes();
        let listed = self.git(&["ls-remote"])?.bytes(name.bytes()).run()?;
        let found = listed.lines().filter_map(|line| line.split_once_str("\t")).find(|(_, it)| name.bytes() == *it);
        let tip = found.map(|(id, _)| ObjectId::from_hex(id)).transpose()?;
        if tip.is_some_and(|tip| self.0.object_size(tip).is_none()) {
            self.git(&FETCH)?.bytes(name.bytes()).run()?;
        }
        Ok(tip)
    }

    fn push_tip(&self, tip: ObjectId) -> Result<()> {
        let push = ["push", "--quiet", "--no-follow-tags", "--recurse-submodules=no"];
        self.git(&push)?.arg(format!("{tip}:{}", RefName::notes())).run().map(drop)
    }
}

impl Repo {
    pub fn send_notes(&self, url: &BStr, notes: &[Note]) -> Result<()> {
        self.add_to_remote(&ByUrl(self, url), notes)?.map_or(Ok(()), |theirs| self.merge_notes(theirs))
    }

    /// Returns the remote's new tip, if it had to move.
    pub(super) fn add_to_remote(&self, remote: &impl RemoteNotes, notes: &[Note]) -> Result<Option<ObjectId>> {
        if notes.is_empty() {
            return Ok(None);
        }
        let (mut theirs, mut attempts) = (remote.fetch_tip()?, 1..ATTEMPTS);
        loop {
            let present = self.read_notes(&Notes::at(self, theirs)?, notes.iter().map(|it| it.commit).collect())?;
            let present = HashSet::<_>::from_iter(present.iter().map(|note| note.commit));
            let missing: Vec<_> = notes.iter().filter(|note| !present.contains(&note.commit)).cloned().collect();
            if missing.is_empty() {
                return Ok(None);
            }
            let tip = self.write_notes(&Vec::from_iter(theirs), &missing)?;
            let Err(refusal) = remote.push_tip(tip) else { return Ok(Some(tip)) };
            if std::mem::replace(&mut theirs, remote.fetch_tip()?) == theirs || attempts.next().is_none() {
                return Err(refusal);
            }
        }
    }
}
