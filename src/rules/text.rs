//! Words whose value may be only partly known.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::{BStr, BString, ByteSlice};

pub use crate::names::listed;

/// Stands for text that only running the line would reveal. No real argument can hold this byte, so it survives
/// being joined, quoted and parsed again: `sh -c "rm $x"` still has an unknown target.
pub const HOLE: u8 = 0;

pub fn unknown() -> BString {
    BString::from([HOLE])
}

pub trait Text {
    fn is_known(&self) -> bool;
    /// For matching against names. Empty if it is not UTF-8.
    fn text(&self) -> &str;
    fn as_path(&self) -> &Path;
    /// What follows the last slash.
    fn base_name(&self) -> &BStr;
    /// For a person to read.
    fn shown(&self) -> String;
}

impl Text for [u8] {
    fn is_known(&self) -> bool {
        !self.contains(&HOLE)
    }

    fn text(&self) -> &str {
        str::from_utf8(self).unwrap_or_default()
    }

    fn as_path(&self) -> &Path {
        Path::new(OsStr::from_bytes(self))
    }

    fn base_name(&self) -> &BStr {
        self.rsplit_str("/").next().unwrap_or(self).as_bstr()
    }

    fn shown(&self) -> String {
        let mut bytes = self.to_vec();
        bytes.dedup_by(|a, b| *a == HOLE && *b == HOLE);
        bytes.to_str_lossy().replace('\0', "…")
    }
}

pub fn bytes_of(path: &(impl AsRef<OsStr> + ?Sized)) -> &BStr {
    path.as_ref().as_bytes().as_bstr()
}

/// Whether `path` is at or below one in such a list.
pub fn is_within(list: &str, path: &Path) -> bool {
    list.split(' ').any(|start| path.starts_with(start))
}

pub fn owned(words: &[&BStr]) -> Vec<BString> {
    words.iter().map(|word| (*word).into()).collect()
}

/// Words with a space between them, as `ssh` and `eval` join theirs.
pub fn joined(words: &[impl AsRef<[u8]>]) -> BString {
    bstr::join(" ", words).into()
}

/// A word as shell text that reads back as that word.
pub fn quoted(word: &[u8]) -> BString {
    [b"'", &word.replace("'", r"'\''")[..], b"'"].concat().into()
}

/// A command as a person would write it.
pub fn spelled(argv: &[BString]) -> String {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"\0-_./:=,+@%^".contains(byte);
    let spell =
        |word: &BString| if !word.is_empty() && word.iter().all(is_plain) { word.clone() } else { quoted(word) };
    joined(&argv.iter().map(spell).collect::<Vec<_>>()).shown()
}

/// A program's name without the version at its end: `python3.12` is `python`.
pub fn without_version(name: &str) -> &str {
    name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-')
}
