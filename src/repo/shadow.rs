//! Real `git stash` on a stack other than `refs/stash`.
//!
//! git has no setting for that ref's name. So the commands that need the ref run in a shadow git folder, which shares
//! the checkout's files, index, objects and config, and has refs of its own.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use bstr::ByteSlice;

use super::config::config_quoted;
use super::error::{Doing, Error, Result};
use super::id::ObjectId;
use super::names::{RefName, path_of};
use super::repository::Repo;
use super::stash::StashEntry;
use crate::sys::fs::remove_tree;
use crate::sys::{self, Environment};

/// What `git stash push` deletes when it resets the checkout.
const OPERATION_FILES: [&str; 5] = ["MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "CHERRY_PICK_HEAD", "REVERT_HEAD"];

pub struct Shadow<'a> {
    repo: &'a Repo,
    folder: PathBuf,
}

impl Repo {
    /// Real git for a person or an agent to use: with their streams, their settings and their hooks.
    pub fn git_as_typed(env: &Environment) -> Result<Command> {
        let mut git = env.command(sys::real_program("git".as_ref(), env).ok_or(Error::NoGit)?);
        sys::streams::pass_to(&mut git).doing("start git")?;
        Ok(git)
    }
}

impl<'a> Shadow<'a> {
    /// The shadow at `folder`, which need not have been built.
    pub fn at(repo: &'a Repo, folder: PathBuf) -> Self {
        Self { repo, folder }
    }

    /// Builds it with these entries, newest first, as its stash.
    pub fn build(&self, entries: &[StashEntry]) -> Result<()> {
        let head = self.repo.head()?;
        let branch = self.repo.symbolic_target(&RefName::head())?;
        self.write_files(head, branch, entries).doing(format!("prepare the stash in {}", self.folder.display()))
    }

    fn write_files(
        &self,
        head: Option<ObjectId>,
        branch: Option<RefName>,
        stack: &[StashEntry],
    ) -> std::io::Result<()> {
        let (own, common) = (&self.repo.location.git_dir, &self.repo.location.common_dir);
        let write = |name: &[u8], content: &[u8]| {
            let path = self.folder.join(path_of(name));
            fs::create_dir_all(path.parent().unwrap_or(&self.folder)).and_then(|()| fs::write(path, content))
        };
        let line = |id: ObjectId| format!("{id}\n").into_bytes();
        let hash = self.repo.gix.object_hash();
        let format = format!("[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = {hash}\n");
        let includes = [include(&common.join("config")), include(&own.join("config.worktree"))].concat();
        let overrides = b"[core]\nbare = false\nsplitIndex = false\nfsmonitor = false\n";
        write(b"config", &[format.as_bytes(), &includes, overrides].concat())?;
        fs::create_dir_all(self.folder.join("refs"))?;
        match branch.as_ref().map(RefName::bytes) {
            Some(name) => {
                write(b"HEAD", &[b"ref: ", name.as_bytes(), b"\n"].concat())?;
                head.map(|head| write(name, &line(head))).transpose()?;
            }
            None => write(b"HEAD", &line(head.unwrap_or(ObjectId(hash.null()))))?,
        }
        if let Some(newest) = stack.first() {
            let (mut log, mut before) = (String::new(), ObjectId(hash.null()));
            for StashEntry { commit, message, time } in stack.iter().rev() {
                log += &format!("{before} {commit} lanekeeper <> {time} +0000\t{message}\n");
                before = *commit;
            }
            write(b"logs/refs/stash", log.as_bytes())?;
            write(b"refs/stash", &line(newest.commit))?;
        }

        fs::create_dir(self.folder.join("info"))?;
        let shared = ["objects", "lfs", "shallow", "info/exclude", "info/attributes"].map(|name| (common, name.into()));
        let private = OPERATION_FILES.into_iter().chain(["info/sparse-checkout", "modules"]).map(OsString::from);
        let names = fs::read_dir(own)?.flatten().map(|entry| entry.file_name());
        let split_indexes = names.filter(|name| name.as_bytes().starts_with(b"sharedindex."));
        let links = shared.into_iter().chain(private.chain(split_indexes).map(|name| (own, name)));
        links
            .filter(|(from, name)| from.join(name).exists())
            .try_for_each(|(from, name)| symlink(from.join(&name), self.folder.join(name)))
    }

    /// Points a git command at the shadow, whatever options it has so far.
    pub fn enter(&self, git: &mut Command) -> Result<()> {
        git.arg("--git-dir")
            .arg(&self.folder)
            .arg("--work-tree")
            .arg(self.repo.work_dir()?)
            .env_remove("GIT_COMMON_DIR");
        // A commit's hook is given an index of its own, while git holds the lock on the real one.
        let named = self.repo.env.get("GIT_INDEX_FILE").map(|file| self.repo.work_dir().map(|top| top.join(file)));
        let index = named.transpose()?.unwrap_or_else(|| self.repo.location.git_dir.join("index"));
        git.env("GIT_INDEX_FILE", index).args(["-c", "core.hooksPath=/dev/null"]);
        Ok(())
    }

    /// The newest entry in its stash.
    pub fn newest(&self) -> Option<ObjectId> {
        ObjectId::from_hex(&fs::read(self.folder.join("refs/stash")).ok()?).ok()
    }

    /// The message of that entry.
    pub fn newest_message(&self) -> Option<Vec<u8>> {
        let log = fs::read(self.folder.join("logs/refs/stash")).ok()?;
        Some(log.lines().next_back()?.split_once_str("\t")?.1.to_owned())
    }

    /// After a push: ends the merge or pick that git ended in the shadow.
    pub fn end_operation(&self) {
        // git writes this file only when it has reset the whole checkout.
        if self.folder.join("ORIG_HEAD").exists() {
            for name in OPERATION_FILES.into_iter().filter(|name| !self.folder.join(name).exists()) {
                // Most often there is none.
                let _ = fs::remove_file(self.repo.location.git_dir.join(name));
            }
        }
    }

    pub fn remove(&self) -> Result<()> {
        Ok(remove_tree(&self.folder)?)
    }
}

fn include(file: &Path) -> Vec<u8> {
    [b"[include]\npath = ", &config_quoted(file)[..], b"\n"].concat()
}
