//! Where the rebase or the series of picks that is under way began.

use std::fs;

use bstr::ByteSlice;

use super::error::Result;
use super::id::ObjectId;
use super::names::RefName;
use super::repository::Repo;

impl Repo {
    /// The commit that `--abort` returns to. `None` if that is HEAD.
    pub fn operation_start(&self) -> Result<Option<ObjectId>> {
        let noted = self.first_note(&["rebase-merge/orig-head", "rebase-apply/orig-head", "sequencer/head"]);
        let of_am = || self.first_note(&["rebase-apply/applying"]).map(|_| b"ORIG_HEAD".to_vec());
        noted.or_else(of_am).map_or(Ok(None), |revision| self.resolve(revision.trim().as_bstr()))
    }

    /// The branch that a rebase will move when it ends.
    pub fn rebased_branch(&self) -> Option<RefName> {
        let name = self.first_note(&["rebase-merge/head-name", "rebase-apply/head-name"])?;
        Some(RefName::new(name.trim())).filter(|name| name.branch().is_some())
    }

    fn first_note(&self, names: &[&str]) -> Option<Vec<u8>> {
        let mut files = names.iter().map(|name| self.location.git_dir.join(name));
        fs::read(files.find(|file| file.is_file())?).ok()
    }
}
