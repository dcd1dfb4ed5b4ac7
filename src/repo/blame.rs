//! Which commit last changed each line of a file.

use std::ffi::OsString;
use std::ops::Range;

use bstr::{BStr, ByteSlice};

use super::error::Result;
use super::id::ObjectId;
use super::location::Location;
use super::repository::Repo;
use super::subprocess::Git;
use crate::sys::Environment;

/// Neighbouring lines from one commit.
pub struct Span {
    /// `None` for lines that are not committed.
    pub commit: Option<ObjectId>,
    /// Counted from 1.
    pub lines: Range<usize>,
}

/// Unlike a `Repo`, it can be shared between threads.
pub struct Blamer {
    location: Location,
    env: Environment,
}

impl Repo {
    pub fn blamer(&self) -> Result<Blamer> {
        Ok(Blamer { location: self.location.clone(), env: self.git_environment()?.into_owned() })
    }
}

impl Blamer {
    /// Visits the spans of a file as git finds them, newest commit first.
    ///
    /// `path` is from the top. With no commit it is the checkout's file. `ranges` are the values of git's `-L`.
    pub fn each_span(
        &self,
        path: &BStr,
        at: Option<ObjectId>,
        ranges: &[OsString],
        mut visit: impl FnMut(Span),
    ) -> Result<()> {
        let git = Git::at(&self.location, &self.env)?.env("GIT_NO_REPLACE_OBJECTS", "1");
        let git = git.args(["blame", "--incremental", "--no-textconv"]).args(at.map(|id| id.to_string()));
        let git = ranges.iter().fold(git, |git, range| git.arg("-L").arg(range));
        let mut starts_entry = true;
        git.arg("--").bytes(path).each_line(|line| {
            if let Some(span) = starts_entry.then(|| span_of(line)).flatten() {
                visit(span);
            }
            starts_entry = line.starts_with(b"filename ");
        })
    }
}

/// Reads `COMMIT OLD-LINE LINE COUNT`.
fn span_of(line: &[u8]) -> Option<Span> {
    let mut fields = line.fields();
    let commit = ObjectId::from_hex(fields.next()?).ok()?;
    let mut numbers = fields.skip(1).map(|field| field.to_str().ok()?.parse::<usize>().ok());
    let (first, count) = (numbers.next()??, numbers.next()??);
    Some(Span { commit: Some(commit).filter(|id| !id.is_null()), lines: first..first.checked_add(count)? })
}
