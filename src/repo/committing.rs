//! Making a commit again with another message or other parents.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use bstr::ByteSlice;
use gix::objs::{Kind, Write};

use super::{Author, Commit, commit};
use crate::repo::{Doing, ObjectId, Repo, Result};

impl Repo {
    /// Stores a copy of `original` that has `changed`'s parents and message. If git signed it, git signs the copy.
    pub fn recommit(&self, original: ObjectId, changed: &Commit) -> Result<ObjectId> {
        let bytes = self.objects().reader().read(original, Kind::Commit)?;
        let (headers, _) = commit::split(&bytes);
        if headers.lines().any(|line| line.starts_with(b"gpgsig")) {
            return self.commit_signed(headers, changed);
        }
        let mut copy = format!("tree {}\n", changed.tree).into_bytes();
        changed.parents.iter().for_each(|parent| copy.extend(format!("parent {parent}\n").bytes()));
        for line in headers.split_str("\n").skip(1).skip_while(|line| line.starts_with(b"parent ")) {
            copy.extend([line, b"\n"].concat());
        }
        copy.extend([b"\n", &changed.message[..]].concat());
        self.gix.objects.write_buf(Kind::Commit, &copy).doing("write a commit")
    }

    fn commit_signed(&self, headers: &[u8], changed: &Commit) -> Result<ObjectId> {
        let mut git = self.git()?.args(["commit-tree", "-S"]).arg(changed.tree.to_string());
        for (role, name) in [("AUTHOR", "author "), ("COMMITTER", "committer ")] {
            let line = commit::header(headers, name).unwrap_or_default();
            let (Author { name, email }, date) = (Author::parse(line), [b"@", commit::date(line)].concat());
            for (part, value) in [("NAME", &name[..]), ("EMAIL", &email), ("DATE", &date)] {
                git = git.env(&format!("GIT_{role}_{part}"), OsStr::from_bytes(value));
            }
        }
        let parents = changed.parents.iter().flat_map(|parent| ["-p".to_owned(), parent.to_string()]);
        let id = git.args(parents).input(changed.message.clone()).run()?;
        ObjectId::from_hex(id.trim()).doing("read the new commit's id")
    }

    /// Moves HEAD, and its branch, only if it is still at `from`.
    pub fn swap_head(&self, from: ObjectId, to: ObjectId, why: &str) -> Result<()> {
        self.git()?.args(["update-ref", "-m", why, "HEAD", &to.to_string(), &from.to_string()]).run().map(drop)
    }

    /// Whether the change from tree `before` to `after`, merged into `onto`, gives `result` with nobody's help.
    pub fn replays_to(&self, before: ObjectId, after: ObjectId, onto: ObjectId, result: ObjectId) -> bool {
        let repo = self.gix.clone().with_object_memory();
        let merged = || {
            let options = repo.tree_merge_options().ok()?;
            let mut outcome = repo.merge_trees(before, onto, after, Default::default(), options).ok()?;
            let clean = !outcome.has_unresolved_conflicts(gix::merge::tree::TreatAsUnresolved::git());
            outcome.tree.write().ok().filter(|_| clean).map(gix::Id::detach)
        };
        merged() == Some(result)
    }
}
