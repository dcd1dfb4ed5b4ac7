//! How two trees differ line by line.

use std::path::PathBuf;

use bstr::ByteSlice;
use gix::attrs::State;
use imara_diff::{Algorithm, Diff, InternedInput};

use super::diff::ChangeKind;
use super::error::Result;
use super::id::{ObjectId, Version};
use super::pathspec::Paths;
use super::repository::Repo;

/// git's own limits: a larger file is binary, and so is one with a NUL this early.
const LARGEST_TEXT: u64 = 512 << 20;
const SNIFFED: usize = 8000;

/// One path's change. A binary file has no lines.
pub struct LineCount {
    pub path: PathBuf,
    pub kind: ChangeKind,
    pub added: u64,
    pub deleted: u64,
}

impl Repo {
    /// Submodules count whatever the config says, as they do in `patch`.
    pub fn line_counts(&self, from: ObjectId, to: ObjectId) -> Result<Vec<LineCount>> {
        let (history, mut stack, mut counts) =
            (self.objects().reader(), self.attribute_stack(&self.index()?)?, Vec::new());
        for difference in self.differences(Some(from), Some(to), Paths::All)? {
            let diffs = self.attribute(&mut stack, &difference.path, "diff")?;
            let is_text =
                |bytes: &Vec<u8>| diffs == State::Set || bytes[..bytes.len().min(SNIFFED)].find_byte(0).is_none();
            let text = |side: Option<Version>| match side {
                _ if diffs == State::Unset => Ok(None),
                None => Ok(Some(Vec::new())),
                Some(version) if version.is_submodule() => Ok(Some(version.id.to_string().into_bytes())),
                Some(version) => history.blob(version.id, LARGEST_TEXT).map(|bytes| bytes.filter(is_text)),
            };
            let (added, deleted) = text(difference.old)?.zip(text(difference.new)?).map_or((0, 0), |(old, new)| {
                let diff = Diff::compute(Algorithm::Myers, &InternedInput::new(&old[..], &new[..]));
                (diff.count_additions().into(), diff.count_removals().into())
            });
            counts.push(LineCount { path: difference.file().to_owned(), kind: difference.kind(), added, deleted });
        }
        Ok(counts)
    }

    /// A patch that `git apply` takes, binary files and renames included.
    pub fn patch(&self, from: ObjectId, to: ObjectId) -> Result<Vec<u8>> {
        let options = ["diff-tree", "-r", "--ignore-submodules=none", "--patch", "--binary", "--find-renames"];
        self.git()?.args(options).args([from.to_string(), to.to_string()]).run()
    }
}
