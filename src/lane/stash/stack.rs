//! `git stash` on a lane's own stack. Real git does the work.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};

use crate::lane::Result;
use crate::repo::{ObjectId, RefName, Repo, Shadow, StashEntry};
use crate::store::InheritedLock;
use crate::store::lanes::{LaneName, StashRef, StashRefs, stash_position};
use crate::sys::Environment;
use crate::sys::fs::{Access, failed};

pub struct Stash<'a> {
    repo: &'a Repo,
    lane: &'a LaneName,
}

#[derive(Debug, Clone)]
pub struct StashItem {
    pub stashed: StashEntry,
    /// Its place in the stack, as in `stash@{0}`.
    pub position: usize,
    stored: StashRef,
}

/// One `git stash` command.
pub struct StashCall<'a> {
    /// git's own options, from before the word `stash`.
    pub options: &'a [OsString],
    pub arguments: &'a [OsString],
    pub env: &'a Environment,
}

/// How a call ended, with what git would have said about the stack.
pub enum Ending {
    /// git has said all there is to say.
    Git(ExitStatus),
    Done,
    Dropped(StashItem),
    /// It did not apply cleanly, so it stays.
    Kept(ExitStatus),
    Empty,
    /// The word names no entry of this lane's.
    NoSuchEntry(OsString),
    Usage(&'static str),
}

impl<'a> Stash<'a> {
    /// `repo` is seen from the lane's checkout. Entries outlast a removal, and are there when the lane is resumed.
    pub fn of(repo: &'a Repo, lane: &'a LaneName) -> Self {
        Self { repo, lane }
    }

    /// Newest first.
    pub fn entries(&self) -> Result<Vec<StashItem>> {
        if self.is_gits_own() {
            let item = |(position, stashed): (usize, StashEntry)| {
                let stored = StashRef { number: 0, name: RefName::stash(), commit: stashed.commit };
                StashItem { stashed, position, stored }
            };
            return Ok(self.repo.stash_entries()?.into_iter().enumerate().map(item).collect());
        }
        if self.folder("push").exists() {
            let _git_lock = self.inherited_lock()?;
            self.collect()?;
        }
        self.stored()
    }

    /// Empties it for the new lane with this id, and loses nothing. Returns the ref of what was the newest entry.
    pub fn set_aside(&self, id: &str) -> Result<Option<RefName>> {
        let (entries, aside) = (StashRefs::of(self.lane).list(self.repo)?, StashRefs::set_aside(self.lane, id));
        let moves = |entry: &StashRef| [(aside.name(entry.number), Some(entry.commit)), (entry.name.clone(), None)];
        self.repo.pin(entries.iter().flat_map(moves))?;
        Ok(entries.first().map(|newest| aside.name(newest.number)))
    }

    pub fn run(&self, call: &StashCall<'_>) -> Result<Ending> {
        if self.is_gits_own() {
            let mut git = Repo::git_as_typed(&self.repo.git_environment()?.in_dir(call.env.cwd()))?;
            return status_of(git.arg("stash").args(call.arguments)).map(Ending::Git);
        }
        let (command, rest) = match call.arguments.split_first() {
            Some((command, rest)) => (command.to_str().unwrap_or_default(), rest),
            None => ("push", call.arguments),
        };
        let wants_help = rest.iter().any(|word| word == "-h" || word == "--help");
        match command {
            "list" if !wants_help => self.list(call),
            "show" | "apply" | "pop" | "drop" | "branch" if !wants_help => self.use_entry(call, command, rest),
            "clear" if rest.is_empty() => self.delete(&self.entries()?).map(|()| Ending::Done),
            "create" => status_of(call.git()?.arg("stash").args(call.arguments)).map(Ending::Git),
            "export" | "import" => Ok(Ending::Usage("a lane's stash cannot be exported or imported")),
            _ => self.push(call),
        }
    }

    /// A clone shares `refs/stash` with nobody.
    fn is_gits_own(&self) -> bool {
        self.repo.location().loan.is_some()
    }

    fn list(&self, call: &StashCall<'_>) -> Result<Ending> {
        let stack: Vec<_> = self.entries()?.into_iter().map(|entry| entry.stashed).collect();
        let folder = tempfile::tempdir().map_err(failed("make a folder in", &std::env::temp_dir()))?;
        let shadow = Shadow::at(self.repo, folder.path().to_owned());
        shadow.build(&stack)?;
        call.in_shadow(&shadow).map(Ending::Git)
    }

    /// `push`, `save`, `store`, and whatever git will refuse in its own words.
    fn push(&self, call: &StashCall<'_>) -> Result<Ending> {
        let _git_lock = self.inherited_lock()?;
        self.collect()?;
        let shadow = Shadow::at(self.repo, self.folder("push"));
        shadow.build(&[])?;
        let status = call.in_shadow(&shadow)?;
        self.collect()?;
        Ok(Ending::Git(status))
    }

    /// Takes in the entry that a push has left in its shadow, whether just now or before a crash.
    fn collect(&self) -> Result<()> {
        let shadow = Shadow::at(self.repo, self.folder("push"));
        if let Some(commit) = shadow.newest() {
            let newest = self.stored()?.into_iter().next();
            if newest.as_ref().is_none_or(|newest| newest.stashed.commit != commit) {
                let number = newest.map_or(1, |newest| newest.stored.number + 1);
                self.keep_message(commit, shadow.newest_message())?;
                self.repo.pin([(StashRefs::of(self.lane).name(number), Some(commit))])?;
            }
            shadow.end_operation();
        }
        Ok(shadow.remove()?)
    }

    /// `git stash store` gives an entry a message that its commit does not have, and lint-staged finds its own by that.
    fn keep_message(&self, commit: ObjectId, message: Option<Vec<u8>>) -> Result<()> {
        let subject = self.repo.stash_commit(commit)?.message;
        let Some(message) = message.filter(|message| subject != *message) else { return Ok(()) };
        let (folder, path) = (self.folder("messages"), self.message_file(commit));
        Ok(Access::Private.in_folder(&folder, || fs::write(&path, &message)).map_err(failed("write", &path))?)
    }

    fn message_file(&self, commit: ObjectId) -> PathBuf {
        self.folder("messages").join(commit.to_string())
    }

    /// git takes a commit's id wherever it takes `stash@{N}`, and then leaves every stack alone.
    fn use_entry(&self, call: &StashCall<'_>, command: &str, rest: &[OsString]) -> Result<Ending> {
        let (flags, mut operands): (Vec<_>, Vec<_>) =
            rest.iter().filter(|word| *word != "--").partition(|word| word.as_encoded_bytes().starts_with(b"-"));
        let branch = (command == "branch" && !operands.is_empty()).then(|| operands.remove(0));
        if operands.len() > 1 || (command == "branch" && branch.is_none()) {
            return Ok(Ending::Usage("name one entry at most, and for `branch` the new branch before it"));
        }
        let entries = self.entries()?;
        let word = operands.first().map_or(OsStr::new("0"), |word| word);
        let entry = match stash_position(word) {
            Some(_) if entries.is_empty() => return Ok(Ending::Empty),
            Some(position) => entries.get(position),
            None => None,
        };
        let revision = match entry {
            Some(entry) => entry.stashed.commit.to_string().into(),
            None if is_stash_word(word) || matches!(command, "pop" | "drop") => {
                return Ok(Ending::NoSuchEntry(word.to_owned()));
            }
            None => word.to_owned(),
        };

        if command == "drop" {
            if flags.iter().any(|flag| *flag != "-q" && *flag != "--quiet") {
                return Ok(Ending::Usage("`drop` takes only --quiet and an entry"));
            }
        } else {
            let plain = if command == "pop" { "apply" } else { command };
            let status = status_of(call.git()?.args(["stash", plain]).args(flags).args(branch).arg(revision))?;
            match (command, status.success()) {
                ("pop", false) => return Ok(Ending::Kept(status)),
                ("pop" | "branch", true) => {}
                _ => return Ok(Ending::Git(status)),
            }
        }
        self.delete(entry.map(std::slice::from_ref).unwrap_or_default())?;
        Ok(entry.cloned().map_or(Ending::Done, Ending::Dropped))
    }

    fn delete(&self, entries: &[StashItem]) -> Result<()> {
        self.repo.pin(entries.iter().map(|entry| (entry.stored.name.clone(), None)))?;
        // Most entries have none.
        entries.iter().for_each(|entry| _ = fs::remove_file(self.message_file(entry.stored.commit)));
        Ok(())
    }

    fn stored(&self) -> Result<Vec<StashItem>> {
        let item = |(position, stored): (_, StashRef)| {
            let stashed = self.repo.stash_commit(stored.commit)?;
            let message = fs::read(self.message_file(stored.commit)).map_or(stashed.message, Into::into);
            Ok(StashItem { stashed: StashEntry { message, ..stashed }, position, stored })
        };
        StashRefs::of(self.lane).list(self.repo)?.into_iter().enumerate().map(item).collect()
    }

    fn inherited_lock(&self) -> Result<InheritedLock> {
        Ok(InheritedLock::wait(&self.folder("fence"))?)
    }

    fn folder(&self, name: &str) -> PathBuf {
        self.repo.location().git_dir.join(format!("lanekeeper/stash-{name}"))
    }
}

impl StashCall<'_> {
    fn git(&self) -> Result<Command> {
        let mut git = Repo::git_as_typed(self.env)?;
        git.args(self.options);
        Ok(git)
    }

    fn in_shadow(&self, shadow: &Shadow<'_>) -> Result<ExitStatus> {
        let mut git = self.git()?;
        shadow.enter(&mut git)?;
        status_of(git.arg("stash").args(self.arguments))
    }
}

fn status_of(git: &mut Command) -> Result<ExitStatus> {
    Ok(git.status().map_err(failed("run", "git".as_ref()))?)
}

/// Whether git would look the word up in `refs/stash`.
fn is_stash_word(word: &OsStr) -> bool {
    let word = word.to_string_lossy();
    let rest = word.trim_start_matches("refs/").strip_prefix("stash");
    word.bytes().all(|byte| byte.is_ascii_digit())
        || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['@', '^', '~']))
}
