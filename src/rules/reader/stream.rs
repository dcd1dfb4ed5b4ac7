//! What is known of the data that flows through a pipe.

use std::path::PathBuf;

use bstr::BString;

use crate::rules::text::{HOLE, unknown};

#[derive(Debug, Clone, Default)]
pub struct Stream {
    /// With holes for what is unknown.
    pub text: BString,
    /// The files whose content it is, as after `cat`.
    pub files: Vec<PathBuf>,
    pub taint: Taint,
}

/// Where data came from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Taint {
    pub downloaded: bool,
    /// It was unpacked or decoded, so nobody has seen what it says.
    pub decoded: bool,
    pub secret: bool,
    /// It is a patch from `git diff`, and so may be the only record of uncommitted edits.
    pub edits: bool,
}

impl Taint {
    pub fn add(&mut self, other: Self) {
        self.downloaded |= other.downloaded;
        self.decoded |= other.decoded;
        self.secret |= other.secret;
        self.edits |= other.edits;
    }
}

impl Stream {
    pub fn of(text: impl Into<BString>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn unknown() -> Self {
        Self::of(unknown())
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub fn append(&mut self, mut other: Self) {
        if !(other.text == [HOLE] && self.text.last() == Some(&HOLE)) {
            self.text.append(&mut other.text);
        }
        self.files.append(&mut other.files);
        self.taint.add(other.taint);
    }
}
