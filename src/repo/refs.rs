//! Refs, the stash, and the commits that only they keep alive.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use bstr::{BStr, BString, ByteSlice};

use super::{Oid, fields, records};
use crate::repo::git::Git;
use crate::repo::{Doing, Repo, Result};

const REFLOG_MESSAGE: &str = "lanekeeper undo";

#[derive(Debug, Clone)]
pub struct Reference {
    pub target: Oid,
    /// The checkout whose HEAD it is.
    pub checked_out: Option<PathBuf>,
}

#[derive(Debug, Clone)]
pub struct StashEntry {
    pub id: Oid,
    pub message: BString,
}

/// All that `tips` lead to and `keepers` do not.
#[derive(Debug, Clone, Default)]
pub struct Reach {
    pub tips: BTreeSet<Oid>,
    pub keepers: BTreeSet<Oid>,
}

impl Repo {
    /// The object that a revision names, exactly as git would read it.
    pub fn object_named(&self, revision: &BStr) -> Result<Option<Oid>> {
        if revision == "HEAD" {
            return Ok(self.head()?.map(Oid));
        }
        let mut git = self.git()?.args(["rev-parse", "--quiet", "--verify", "--end-of-options"]).bytes(revision);
        Ok(Oid::parse(&git.output()?.stdout).ok())
    }

    /// Every ref that is not symbolic, by its full name.
    pub fn all_references(&self) -> Result<BTreeMap<BString, Reference>> {
        let format = "--format=%(objectname) %(refname) %(symref) %(worktreepath)%00";
        let output = self.git()?.args(["for-each-ref", format]).run()?;
        let mut all = BTreeMap::new();
        for record in records(&output).map(<[u8]>::trim_ascii_start).filter(|record| !record.is_empty()) {
            if let [target, name, b"", checkout] = fields(record)? {
                let checked_out = (!checkout.is_empty()).then(|| OsStr::from_bytes(checkout).into());
                all.insert(name.into(), Reference { target: Oid::parse(target)?, checked_out });
            }
        }
        Ok(all)
    }

    /// Moves a ref if it still is at `old`. `None` is no ref.
    pub fn swap_reference(&self, name: &BStr, old: Option<Oid>, new: Option<Oid>) -> Result<()> {
        let [old, new] = [old, new].map(|id| id.map_or(self.gix.object_hash().null(), |id| id.0));
        let order = [b"update ", name.as_bytes(), format!("\0{new}\0{old}\0").as_bytes()].concat();
        let git = self.git()?.args(["update-ref", "-m", REFLOG_MESSAGE, "--no-deref", "-z", "--stdin"]);
        git.input(order).run().map(drop)
    }

    /// Points HEAD at a branch, given in full, and touches no file.
    pub fn attach_head(&self, branch: &BStr) -> Result<()> {
        self.git()?.args(["symbolic-ref", "-m", REFLOG_MESSAGE, "--", "HEAD"]).bytes(branch).run().map(drop)
    }

    pub fn detach_head(&self, at: Oid) -> Result<()> {
        self.git()?.args(["update-ref", "-m", REFLOG_MESSAGE, "--no-deref", "HEAD", &at.to_string()]).run().map(drop)
    }

    /// `None` unsets it, if it is set.
    pub fn set_local_config(&self, key: &str, value: Option<&str>) -> Result<()> {
        let Some(value) = value else {
            return self.git()?.args(["config", "--local", "--unset-all", "--", key]).output().map(drop);
        };
        self.git()?.args(["config", "--local", "--", key, value]).run().map(drop)
    }

    /// Newest first.
    pub fn stash_entries(&self) -> Result<Vec<StashEntry>> {
        let output = self.git()?.args(["stash", "list", "--no-show-signature", "-z", "--format=%H %gs"]).run()?;
        let parse = |record| {
            fields(record).and_then(|[id, message]| Ok(StashEntry { id: Oid::parse(id)?, message: message.into() }))
        };
        records(&output).map(parse).collect()
    }

    /// Makes the stash hold exactly `wanted`, newest first. No entry of those is missing from it at any moment.
    pub fn set_stash_entries(&self, wanted: &[StashEntry]) -> Result<()> {
        let present = self.stash_entries()?;
        let shared =
            present.iter().rev().zip(wanted.iter().rev()).take_while(|(has, wants)| has.id == wants.id).count();
        let mut stale = present.len() - shared;
        let mut top = present.first().map(|entry| entry.id);
        for StashEntry { id, message } in wanted.iter().rev().skip(shared) {
            if top.replace(*id) == Some(*id) {
                // git would not store it a second time, so the entry that is there stays.
                stale = stale.saturating_sub(1);
            } else {
                self.git()?.args(["stash", "store", "-m"]).bytes(message).arg(id.to_string()).run()?;
            }
        }
        let first_stale = format!("stash@{{{}}}", wanted.len() - shared);
        (0..stale).try_for_each(|_| self.git()?.args(["stash", "drop", &first_stale]).run().map(drop))
    }

    /// Each commit as its short id and subject, newest first.
    pub fn commits_in(&self, reach: &Reach) -> Result<Vec<String>> {
        let output = self.over(reach, &["rev-list", "--stdin", "--oneline"])?.run()?;
        Ok(output.lines().map(|line| line.to_str_lossy().into_owned()).collect())
    }

    /// About how large `pack_of` would be. It fails if an object is missing that no remote has promised.
    pub fn size_of(&self, reach: &Reach) -> Result<u64> {
        let command = ["rev-list", "--missing=allow-promisor", "--objects", "--disk-usage", "--stdin"];
        self.over(reach, &command)?.run()?.trim().to_str_lossy().parse().doing("read a size from git")
    }

    pub fn pack_of(&self, reach: &Reach) -> Result<Vec<u8>> {
        // With one thread the same objects give the same bytes.
        let command = ["pack-objects", "--missing=allow-promisor", "--revs", "--stdout", "--quiet", "--threads=1"];
        self.over(reach, &command)?.run()
    }

    pub fn add_pack(&self, pack: Vec<u8>) -> Result<()> {
        self.git()?.args(["index-pack", "--stdin"]).input(pack).run().map(drop)
    }

    fn over(&self, reach: &Reach, command: &[&str]) -> Result<Git> {
        let tips = reach.tips.iter().map(|id| format!("{id}\n"));
        let lines: String = tips.chain(reach.keepers.iter().map(|id| format!("^{id}\n"))).collect();
        Ok(self.git()?.env("GIT_NO_REPLACE_OBJECTS", "1").args(command).input(lines))
    }
}
