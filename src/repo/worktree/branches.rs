//! Branches and lanekeeper's own refs. Each change is a compare-and-swap.

use std::fmt::Write;

use bstr::ByteSlice;

use super::{Doing, ObjectId, Repo, Result, id_in};

impl Repo {
    /// Whether git would take this as a branch's name, and never as an option.
    pub fn is_branch_name(name: &str) -> bool {
        let full = format!("refs/heads/{name}");
        !name.starts_with('-') && !matches!(name, "HEAD" | "@") && gix::refs::FullName::try_from(full).is_ok()
    }

    /// `None` if there is no such branch.
    pub fn branch_tip(&self, name: &str) -> Result<Option<ObjectId>> {
        if Self::is_branch_name(name) { self.resolve(format!("refs/heads/{name}").as_str().into()) } else { Ok(None) }
    }

    /// Moves a branch if it is at `old`, and says whether it was. `None` stands for no branch.
    pub fn swap_branch(&self, name: &str, old: Option<ObjectId>, new: Option<ObjectId>, why: &str) -> Result<bool> {
        let spelled = |id: Option<ObjectId>| id.unwrap_or(self.gix.object_hash().null()).to_string();
        let patience = ["-c", "core.filesRefLockTimeout=5000", "-c", "reftable.lockTimeout=5000"];
        let git = self.git_to_the_end()?.args(patience).args(["update-ref", "-m", why]);
        match git.args([format!("refs/heads/{name}"), spelled(new), spelled(old)]).run() {
            Ok(_) => Ok(true),
            Err(_) if self.branch_tip(name)? != old => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// Sets refs that only lanekeeper writes, or with `None` deletes them. They keep their objects from `git gc`.
    pub fn pin(&self, pins: impl IntoIterator<Item = (String, Option<ObjectId>)>) -> Result<()> {
        let mut script = String::new();
        for (name, id) in pins {
            let _ = match id {
                Some(id) => writeln!(script, "update {name} {id}"),
                None => writeln!(script, "delete {name}"),
            };
        }
        if script.is_empty() {
            return Ok(());
        }
        let patience = ["-c", "core.packedRefsTimeout=5000", "-c", "reftable.lockTimeout=5000"];
        self.git_to_the_end()?.args(patience).args(["update-ref", "--stdin"]).input(script).run().map(drop)
    }

    /// The refs in a folder of refs, by full name.
    pub fn pins(&self, folder: &str) -> Result<Vec<(String, ObjectId)>> {
        let listed = self.git()?.args(["for-each-ref", "--format=%(objectname) %(refname)", folder]).run()?;
        let pairs = listed.lines().filter_map(|line| line.split_once_str(" "));
        pairs.map(|(id, name)| Ok((name.to_str_lossy().into_owned(), id_in(id)?))).collect()
    }

    /// Whether some branch, tag or remote branch holds this commit.
    pub fn is_on_a_branch(&self, commit: ObjectId) -> Result<bool> {
        let git = self.git()?.args(["rev-list", "-1", &commit.to_string()]);
        Ok(git.args(["--not", "--branches", "--tags", "--remotes"]).run()?.is_empty())
    }

    /// The commits that `tip` has and `base` lacks, newest first.
    pub fn commits_beyond(&self, tip: ObjectId, base: ObjectId) -> Result<Vec<ObjectId>> {
        if tip == base {
            return Ok(Vec::new());
        }
        let walk = self.gix.rev_walk([tip]).with_hidden([base]).all().doing("walk the history")?;
        walk.map(|commit| Ok(commit.doing("walk the history")?.id)).collect()
    }

    /// The newest commit that both hold.
    pub fn fork_point(&self, one: ObjectId, other: ObjectId) -> Option<ObjectId> {
        self.gix.merge_base(one, other).ok().flatten().map(gix::Id::detach)
    }

    pub fn tree_of(&self, commit: ObjectId) -> Result<ObjectId> {
        let found = self.gix.find_commit(commit).doing(format!("read commit {commit}"))?;
        Ok(found.tree_id().doing(format!("read commit {commit}"))?.detach())
    }

    /// The first line of a commit's message.
    pub fn subject_of(&self, commit: ObjectId) -> Result<String> {
        let found = self.gix.find_commit(commit).doing(format!("read commit {commit}"))?;
        Ok(found.message_raw_sloppy().lines().next().unwrap_or_default().to_str_lossy().into_owned())
    }
}
