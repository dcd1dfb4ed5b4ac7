//! Telling, at the shim, when a git command in a lane is about the stash.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use bstr::{BString, ByteSlice};

use super::stack::Stash;
use crate::lane::Result;
use crate::repo::{Location, Repo};
use crate::rules::GitCall;
use crate::store::lanes::{LaneMarker, LaneName, StashRefs, stash_position};
use crate::sys::Environment;

/// Commands in which `stash@{0}` is a revision.
const READ_REVISIONS: &str = "diff show log checkout restore rev-parse cat-file ls-tree grep difftool cherry-pick";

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
pub fn redirect(git: GitCall, env: &Environment) -> Result<Option<Redirect>> {
    let names_entry = |git: &GitCall| {
        READ_REVISIONS.split(' ').any(|command| git.subcommand == command)
            && git.args.iter().any(|word| entry_in(word).is_some() || names_stack(&git.subcommand, word))
    };
    // No alias can stand in for a built-in command, so most pass with no look at the disk.
    if git.built_in().is_some() && git.subcommand != "stash" && !names_entry(&git) {
        return Ok(None);
    }
    let Some(location) = Location::of_place(&git.place) else { return Ok(None) };
    let Some(LaneMarker { name: lane, .. }) = LaneMarker::at(&location)? else { return Ok(None) };
    let repo = Repo::open(location, env)?;
    let mut git = git.with_aliases_expanded(|key| repo.config(key));
    let words = |words: Vec<BString>| words.into_iter().map(|word| OsString::from_vec(word.into())).collect();
    if git.subcommand == "stash" {
        let (options, arguments) = (words(git.options), words(git.args));
        return Ok(Some(Redirect::Stash { repo: Box::new(repo), lane, options, arguments }));
    }
    if !names_entry(&git) {
        return Ok(None);
    }
    let entries = Stash::of(&repo, &lane).entries()?;
    for word in git.args.iter_mut().take_while(|word| *word != "--") {
        if names_stack(&git.subcommand, word) {
            // No entry has the number 0, so git says of an empty stack what it would of its own.
            let newest = entries.first().map(|newest| newest.stashed.commit.to_string());
            *word = newest.unwrap_or_else(|| StashRefs::of(&lane).name(0).to_string()).into();
        }
        let Some((before, entry, after)) = entry_in(word) else { continue };
        let Some(found) = stash_position(entry).and_then(|position| entries.get(position)) else {
            return Ok(Some(Redirect::NoSuchEntry(entry.to_owned())));
        };
        *word = [before, found.stashed.commit.to_string().as_bytes(), after].concat().into();
    }
    Ok(Some(Redirect::Arguments(words([git.options, vec![git.subcommand], git.args].concat()))))
}

/// Scripts resolve the ref before and after a push, to learn whether there is anything to pop.
fn names_stack(subcommand: &[u8], word: &[u8]) -> bool {
    subcommand == b"rev-parse" && matches!(word, b"stash" | b"refs/stash")
}

/// Splits a revision such as `stash@{0}:src` or `--source=stash@{0}` around the entry that it names.
fn entry_in(word: &[u8]) -> Option<(&[u8], &OsStr, &[u8])> {
    let start = word.find("stash@{")?;
    let end = start + word[start..].find_byte(b'}')? + 1;
    let before = word[..start].strip_suffix(b"refs/").unwrap_or(&word[..start]);
    let is_revision = before.is_empty() || before == b"--source=" || before.ends_with(b"..");
    is_revision.then(|| (before, OsStr::from_bytes(&word[start..end]), &word[end..]))
}
