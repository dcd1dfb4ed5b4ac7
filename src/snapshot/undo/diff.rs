//! What an undo would do to files, as a unified diff.

use std::fs;
use std::io::Read;
use std::path::Path;

use imara_diff::{Algorithm, BasicLineDiffPrinter, Diff, InternedInput, UnifiedDiffConfig};

use super::apply::Undo;
use super::present::Present;
use super::writer::Sources;
use crate::snapshot::Result;
use crate::snapshot::contents::open_plain;
use crate::snapshot::model::{PathState, SavedPath};
use crate::sys::fs::failed;

const LARGEST_TEXT: u64 = 8 << 20;

pub struct FileDiff<'a> {
    pub path: &'a Path,
    pub exists: bool,
    pub existed: bool,
    /// From the present to the snapshot. `None` if either is not text.
    pub hunks: Option<String>,
}

impl Undo<'_> {
    /// One for each file or link that differs.
    pub fn diffs(&self) -> impl Iterator<Item = Result<FileDiff<'_>>> {
        let (sources, mut present) = (Sources::new(self.storage, self.env), Present::default());
        self.files.entries.iter().filter_map(move |entry| diff(entry, &sources, &mut present).transpose())
    }
}

fn diff<'a>(entry: &'a SavedPath, sources: &Sources<'_>, present: &mut Present) -> Result<Option<FileDiff<'a>>> {
    let SavedPath { path, state, .. } = entry;
    let found = present.at(path)?.filter(|found| found.is_file() || found.is_symlink());
    let saved_size = match state {
        PathState::Absent | PathState::Folder { .. } => None,
        PathState::Link { .. } => Some(0),
        PathState::File { content, .. } => Some(content.size),
        PathState::Blob { size, .. } => Some(*size),
    };
    let mut diff = FileDiff { path, exists: found.is_some(), existed: saved_size.is_some(), hunks: None };
    if saved_size.max(found.as_ref().map(fs::Metadata::len)) <= Some(LARGEST_TEXT) {
        let (mut now, mut then) = (Vec::new(), Vec::new());
        match &found {
            Some(found) if found.is_file() => {
                open_plain(path).and_then(|mut file| file.read_to_end(&mut now).map(drop))
            }
            Some(_) => fs::read_link(&**path).map(|target| now = target.into_os_string().into_encoded_bytes()),
            None => Ok(()),
        }
        .map_err(failed("read", path))?;
        sources.copy(path, state, &mut then)?;
        diff.hunks = text(&now).zip(text(&then)).map(|(now, then)| hunks(now, then));
    }
    Ok((diff.exists || diff.existed).then_some(diff))
}

fn text(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))
}

fn hunks(before: &str, after: &str) -> String {
    let input = InternedInput::new(before, after);
    let mut diff = Diff::compute(Algorithm::Histogram, &input);
    diff.postprocess_lines(&input);
    diff.unified_diff(&BasicLineDiffPrinter(&input.interner), UnifiedDiffConfig::default(), &input).to_string()
}
