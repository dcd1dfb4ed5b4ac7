//! Writing commits. No ref moves.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use bstr::ByteSlice;
use gix::actor::{Signature, SignatureRef};
use gix::objs::{Kind, Write};

use super::commit::{self, Author, Commit};
use super::error::{Doing, Result};
use super::id::ObjectId;
use super::repository::Repo;
use super::subprocess::Git;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    /// If `commit.gpgSign` is on.
    AsConfigured,
    No,
}

impl Repo {
    /// Writes a commit as the configured user.
    pub fn write_commit(&self, tree: ObjectId, parents: &[ObjectId], message: &[u8], sign: Sign) -> Result<ObjectId> {
        let signs = self.config_flag("commit.gpgSign");
        // git guesses at a name that is not set, and signs. A draft must name the same author as the signed commit.
        let is_plain = !signs && self.config("i18n.commitEncoding").is_none();
        if is_plain && let [Some(author), Some(committer)] = [self.gix.author(), self.gix.committer()].map(as_git_takes)
        {
            let (tree, parents, message) = (tree.0, parents.iter().map(|it| it.0).collect(), message.into());
            let commit =
                gix::objs::Commit { tree, parents, author, committer, encoding: None, message, extra_headers: vec![] };
            return Ok(self.gix.write_object(commit).doing("write a commit")?.into());
        }
        let sign = (signs && sign == Sign::AsConfigured).then_some("--gpg-sign");
        commit_tree(self.git()?.arg("commit-tree").args(sign), tree, parents, message)
    }

    /// A throwaway commit with the files of `commit`, which also counts `absorbed` as merged.
    pub fn as_if_merged(&self, commit: ObjectId, absorbed: ObjectId) -> Result<ObjectId> {
        self.stand_in(self.tree_of(commit)?, &[commit, absorbed])
    }

    /// A throwaway commit, for a command that takes no bare tree.
    pub fn stand_in(&self, tree: ObjectId, parents: &[ObjectId]) -> Result<ObjectId> {
        let who = SignatureRef { name: "lanekeeper".into(), email: "".into(), time: "0 +0000" };
        let made = self.gix.new_commit_as(who, who, "", tree.0, parents.iter().map(|parent| parent.0));
        Ok(made.doing("write a commit")?.id().into())
    }

    /// Stores a copy of `original` that has `changed`'s tree, parents and message. If git signed it, git signs the copy.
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
        self.gix.objects.write_buf(Kind::Commit, &copy).map(ObjectId).doing("write a commit")
    }

    fn commit_signed(&self, headers: &[u8], changed: &Commit) -> Result<ObjectId> {
        let mut git = self.git()?.args(["commit-tree", "-S"]);
        for (role, name) in [("AUTHOR", "author "), ("COMMITTER", "committer ")] {
            let line = commit::header(headers, name).unwrap_or_default();
            let (Author { name, email }, date) = (Author::parse(line), [b"@", commit::date(line)].concat());
            for (part, value) in [("NAME", &name[..]), ("EMAIL", &email), ("DATE", &date)] {
                git = git.env(&format!("GIT_{role}_{part}"), OsStr::from_bytes(value));
            }
        }
        commit_tree(git, changed.tree, &changed.parents, &changed.message)
    }
}

/// `None` unless the person is set, in words that git would leave as they are.
fn as_git_takes(person: Option<gix::Result<SignatureRef<'_>>>) -> Option<Signature> {
    let is_plain = |text: &[u8]| !text.is_empty() && text.trim() == text && text.find_byteset("<>\n").is_none();
    person?.ok().filter(|person| is_plain(person.name) && is_plain(person.email))?.to_owned().ok()
}

fn commit_tree(git: Git, tree: ObjectId, parents: &[ObjectId], message: &[u8]) -> Result<ObjectId> {
    let parents = parents.iter().flat_map(|parent| ["-p".to_owned(), parent.to_string()]);
    ObjectId::from_hex(&git.arg(tree.to_string()).args(parents).input(message).run()?)
}
