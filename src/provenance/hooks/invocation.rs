//! The git command that is running this hook. Nothing that git tells a hook says whether it is amending.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;

use crate::sys::{self, Peer, Process};

/// git's own options that take the next word.
const GLOBAL_WITH_VALUE: [&str; 7] =
    ["-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source"];
/// Those of `git commit`.
const LONG_WITH_VALUE: [&str; 8] =
    ["--message", "--file", "--author", "--date", "--trailer", "--template", "--reuse-message", "--reedit-message"];
const SHORT_WITH_VALUE: &[u8] = b"mFCct";

/// A good guess, which post-commit checks against the commit itself.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Invocation {
    pub process: Option<Process>,
    /// A rebase, cherry-pick or revert is committing by itself, without `git commit`.
    pub is_sequencer: bool,
    pub amends: bool,
    /// commit-msg is sure to run.
    pub checks_message: bool,
    pub cleanup: Option<Vec<u8>>,
}

impl Invocation {
    pub fn above(hook: &Peer) -> Self {
        let is_git = |words: &Vec<OsString>| words.first().is_some_and(|name| Path::new(name).ends_with("git"));
        let mut ancestors = hook.ancestors();
        let found = ancestors.find_map(|process| Some((process, sys::arguments_of(process).filter(is_git)?)));
        found.map_or_else(Self::default, |(process, words)| Self { process: Some(process), ..Self::read(&words[1..]) })
    }

    fn read(words: &[OsString]) -> Self {
        let is_one_of = |word: &[u8], list: &[&str]| list.iter().any(|known| known.as_bytes() == word);
        let mut words = words.iter().map(|word| word.as_bytes());
        let command = loop {
            match words.next() {
                Some(word) if is_one_of(word, &GLOBAL_WITH_VALUE) => drop(words.next()),
                Some(word) if word.starts_with(b"-") => {}
                word => break word.unwrap_or_default(),
            }
        };
        if !matches!(command, b"commit" | b"merge") {
            return Self { is_sequencer: true, ..Self::default() };
        }
        // git takes any unambiguous start of a long option.
        let abbreviates = |word: &[u8], option: &str, least| word.len() >= least && option.as_bytes().starts_with(word);
        // Values are not skipped here, since a wrong "no" only seals the message a step early.
        let skips_hooks = |word: &[u8]| {
            abbreviates(word, "--no-verify", 6) || short_flags(word).is_some_and(|(flags, _)| flags.contains(&b'n'))
        };
        let mut read = Self { checks_message: !words.clone().any(skips_hooks), ..Self::default() };
        while let Some(word) = words.next().filter(|word| *word != b"--") {
            match word {
                _ if abbreviates(word, "--amend", 4) => read.amends = true,
                _ if abbreviates(word, "--no-amend", 7) => read.amends = false,
                b"--cleanup" => read.cleanup = words.next().map(Vec::from),
                _ if word.starts_with(b"--cleanup=") => read.cleanup = Some(word["--cleanup=".len()..].to_vec()),
                _ if is_one_of(word, &LONG_WITH_VALUE) => drop(words.next()),
                _ if short_flags(word).is_some_and(|(_, takes_next)| takes_next) => drop(words.next()),
                _ => {}
            }
        }
        read
    }
}

/// The flags in a word such as `-am`, and whether the next word is the last one's value.
fn short_flags(word: &[u8]) -> Option<(&[u8], bool)> {
    let letters = word.strip_prefix(b"-").filter(|letters| !letters.starts_with(b"-"))?;
    Some(
        letters.find_byteset(SHORT_WITH_VALUE).map_or((letters, false), |at| (&letters[..at], at + 1 == letters.len())),
    )
}
