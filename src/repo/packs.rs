//! All the objects that a range of history needs: how large they are, and packing them.

use bstr::ByteSlice;

use super::error::{Doing, Result};
use super::id::ObjectId;
use super::repository::{Backend, Repo};
use super::subprocess::Git;
use super::walk::Range;

impl Repo {
    /// About how large `pack_of` would be. It fails if an object is missing that no remote has promised.
    ///
    /// Up to `roughly`, the objects' plain sizes serve, which are more than they take in a pack.
    pub fn size_of(&self, range: &Range, roughly: u64) -> Result<u64> {
        if self.backend == Backend::Gix
            && let Some(size) = self.plain_size(range, roughly)?
        {
            return Ok(size);
        }
        let command = ["rev-list", "--missing=allow-promisor", "--objects", "--disk-usage", "--stdin"];
        self.over(range, &command)?.run()?.trim().to_str_lossy().parse().doing("read a size from git")
    }

    /// `None` once it is past `limit`.
    fn plain_size(&self, range: &Range, limit: u64) -> Result<Option<u64>> {
        let (history, mut size) = (self.objects().cached_reader(), 0);
        let size_of = |id: ObjectId| self.object_size(id).ok_or("it is missing").doing(format!("read object {id}"));
        for tip in range.tips.iter().filter(|tip| !range.hidden.contains(tip)) {
            // A tag is an object of its own, and may name a tree or a blob.
            match history.peel(*tip)? {
                Some(commit) if commit == *tip => {}
                Some(_) => size += size_of(*tip)?,
                None => return Ok(None),
            }
        }
        for id in self.commits_in(range)? {
            let commit = history.commit(id)?;
            let parent = commit.parents.first().filter(|parent| history.has(**parent));
            let before = parent.map_or(Ok(history.empty_tree()), |parent| history.commit(*parent).map(|it| it.tree))?;
            size += size_of(id)?;
            history.compare(before, commit.tree, |difference| {
                size += difference.new.filter(|new| !new.is_submodule()).map_or(Ok(0), |new| size_of(new.id))?;
                Ok(())
            })?;
            if size > limit {
                return Ok(None);
            }
        }
        Ok(Some(size))
    }

    pub fn pack_of(&self, range: &Range) -> Result<Vec<u8>> {
        // With one thread the same objects give the same bytes.
        let command = ["pack-objects", "--missing=allow-promisor", "--revs", "--stdout", "--quiet", "--threads=1"];
        self.over(range, &command)?.run()
    }

    pub fn add_pack(&self, pack: Vec<u8>) -> Result<()> {
        self.git()?.args(["index-pack", "--stdin"]).input(pack).run().map(drop)
    }

    /// For a repository in which nobody runs the git commands that would see to it. A failure only leaves more packs.
    pub fn repack_if_due(&self) {
        let _ =
            self.git().and_then(|git| git.setting("gc.autoDetach", "false").args(["gc", "--auto", "--quiet"]).run());
    }

    fn over(&self, range: &Range, command: &[&str]) -> Result<Git> {
        let hidden = range.hidden.iter().filter(|id| self.gix.has_object(id.0)).map(|id| format!("^{id}\n"));
        let lines: String = range.tips.iter().map(|id| format!("{id}\n")).chain(hidden).collect();
        Ok(self.git()?.env("GIT_NO_REPLACE_OBJECTS", "1").args(command).input(lines))
    }
}
