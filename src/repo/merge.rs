//! Merging away from every checkout, and making the commit.

use std::path::PathBuf;

use super::{Doing, ObjectId, Repo, Result, fields, id_in, path_of};

pub enum Merged {
    Tree(ObjectId),
    Conflicts(Vec<PathBuf>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    /// If `commit.gpgSign` is on.
    AsConfigured,
    No,
}

impl Repo {
    /// Merges two commits as `git merge` would, merge drivers included. Only objects are written.
    pub fn merge(&self, ours: ObjectId, theirs: ObjectId) -> Result<Merged> {
        const USAGE_ERROR: i32 = 129;
        let options = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages"];
        let mut git = self.git()?.args(options).args([ours.to_string(), theirs.to_string()]);
        let output = git.output()?;
        let mut listed = fields(&output.stdout);
        match (output.status.code(), listed.next()) {
            (Some(0), Some(tree)) => Ok(Merged::Tree(id_in(tree)?)),
            (Some(1), Some(_)) => Ok(Merged::Conflicts(listed.map(|path| path_of(path).to_owned()).collect())),
            (Some(USAGE_ERROR), _) => self.merge_with_gix(ours, theirs),
            _ => Err(git.failure(&output)),
        }
    }

    /// git can merge without a checkout only from version 2.38.
    fn merge_with_gix(&self, ours: ObjectId, theirs: ObjectId) -> Result<Merged> {
        let options = self.gix.tree_merge_options().doing("read the merge settings")?;
        let outcome = self.gix.merge_commits(ours, theirs, Default::default(), options.into());
        let mut merge = outcome.doing("merge")?.tree_merge;
        let as_git = gix::merge::tree::TreatAsUnresolved::git();
        if !merge.has_unresolved_conflicts(as_git) {
            return Ok(Merged::Tree(merge.tree.write().doing("write the merged tree")?.detach()));
        }
        let unresolved = merge.conflicts.iter().filter(|conflict| conflict.is_unresolved(as_git));
        let mut paths: Vec<_> = unresolved.map(|conflict| path_of(conflict.theirs.location()).to_owned()).collect();
        paths.sort();
        paths.dedup();
        Ok(Merged::Conflicts(paths))
    }

    /// Writes a commit as the configured user. No ref moves.
    pub fn write_commit(&self, tree: ObjectId, parents: &[ObjectId], message: &[u8], sign: Sign) -> Result<ObjectId> {
        let sign = (sign == Sign::AsConfigured && self.config_flag("commit.gpgSign")).then_some("--gpg-sign");
        let git = self.git()?.arg("commit-tree").args(sign).arg(tree.to_string());
        let parents = parents.iter().flat_map(|parent| ["-p".to_owned(), parent.to_string()]);
        id_in(&git.args(parents).input(message).run()?)
    }

    /// A throwaway commit with the files of `commit`, which also counts `absorbed` as merged.
    pub fn as_if_merged(&self, commit: ObjectId, absorbed: ObjectId) -> Result<ObjectId> {
        let who = gix::actor::SignatureRef { name: "lanekeeper".into(), email: "".into(), time: "0 +0000" };
        let made = self.gix.new_commit_as(who, who, "", self.tree_of(commit)?, [commit, absorbed]);
        Ok(made.doing("write a commit")?.id)
    }
}
