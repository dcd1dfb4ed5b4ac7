//! Telling, at the shim, when a git command in a lane is about the stash.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use bstr::ByteSlice;

use super::stack::Stash;
use crate::lane::Result;
use crate::repo::{Location, Repo};
use crate::store::lanes::{LaneMarker, LaneName, stash_position};
use crate::sys::Environment;

/// Commands that no alias can stand in for. They pass with no look at the disk.
const FREQUENT: &str = "status diff log show add commit rev-parse rev-list ls-files ls-tree cat-file config branch \
    checkout switch restore reset merge rebase fetch pull push remote grep blame describe symbolic-ref for-each-ref \
    merge-base check-ignore tag apply rm mv clean worktree submodule cherry-pick";
/// Commands in which `stash@{0}` is a revision.
const READ_REVISIONS: &str = "diff show log checkout restore rev-parse cat-file ls-tree grep difftool cherry-pick";
const TAKE_VALUES: &str = "-C -c --git-dir --work-tree --namespace --config-env --attr-source";

pub enum Redirect {
    /// It is `git stash`, with these options before that word and these arguments after it.
    Stash {
        repo: Box<Repo>,
        lane: LaneName,
        options: Vec<OsString>,
        arguments: Vec<OsString>,
    },
    /// It names stash entries. These are its arguments with the lane's commits in their place.
    Arguments(Vec<OsString>),
    NoSuchEntry(OsString),
}

/// `None` for a command that is to run as it is.
pub fn redirect(arguments: &[OsString], env: &Environment) -> Result<Option<Redirect>> {
    let (mut dir, mut git_dir, mut at) = (env.cwd().to_owned(), env.get("GIT_DIR"), 0);
    while let Some(option) = arguments.get(at).filter(|word| word.as_bytes().starts_with(b"-")) {
        let value = arguments.get(at + 1).filter(|_| listed(TAKE_VALUES, option));
        match (option.as_bytes(), value) {
            (b"-C", Some(value)) => dir.push(value),
            (b"--git-dir", Some(value)) => git_dir = Some(value),
            (option, _) => git_dir = option.strip_prefix(b"--git-dir=").map(OsStr::from_bytes).or(git_dir),
        }
        at += 1 + usize::from(value.is_some());
    }
    let (options, [command, rest @ ..]) = arguments.split_at(at) else { return Ok(None) };
    let names_entry = listed(READ_REVISIONS, command) && rest.iter().any(|word| entry_in(word).is_some());
    if listed(FREQUENT, command) && !names_entry {
        return Ok(None);
    }
    let location = Location::as_git_finds(&dir, git_dir).filter(|found| found.git_dir != found.common_dir);
    let Some(location) = location else { return Ok(None) };
    let Some(LaneMarker { name: lane, .. }) = LaneMarker::read(&location.git_dir)? else { return Ok(None) };
    let repo = Repo::open(location, env)?;

    if names_entry {
        let entries = Stash::of(&repo, &lane).entries()?;
        let mut resolved = arguments.to_vec();
        for word in resolved[at..].iter_mut().take_while(|word| *word != "--") {
            let Some((before, entry, after)) = entry_in(word) else { continue };
            let Some(found) = stash_position(entry).and_then(|position| entries.get(position)) else {
                return Ok(Some(Redirect::NoSuchEntry(entry.to_owned())));
            };
            *word =
                OsStr::from_bytes(&[before, found.stashed.commit.to_string().as_bytes(), after].concat()).to_owned();
        }
        return Ok(Some(Redirect::Arguments(resolved)));
    }
    let alias = || shell_words::split(repo.config(&format!("alias.{}", command.to_str()?))?.to_str().ok()?).ok();
    let words = if command == "stash" { vec!["stash".to_owned()] } else { alias().unwrap_or_default() };
    let Some((_, given)) = words.split_first().filter(|(first, _)| *first == "stash") else { return Ok(None) };
    let arguments = given.iter().map(OsString::from).chain(rest.iter().cloned()).collect();
    Ok(Some(Redirect::Stash { repo: Box::new(repo), lane, options: options.to_vec(), arguments }))
}

fn listed(list: &str, word: &OsStr) -> bool {
    list.split_whitespace().any(|item| word == item)
}

/// Splits a revision such as `stash@{0}:src` or `--source=stash@{0}` around the entry that it names.
fn entry_in(word: &OsStr) -> Option<(&[u8], &OsStr, &[u8])> {
    let word = word.as_bytes();
    let start = word.find("stash@{")?;
    let end = start + word[start..].find_byte(b'}')? + 1;
    let before = word[..start].strip_suffix(b"refs/").unwrap_or(&word[..start]);
    let is_revision = before.is_empty() || before == b"--source=" || before.ends_with(b"..");
    is_revision.then(|| (before, OsStr::from_bytes(&word[start..end]), &word[end..]))
}
