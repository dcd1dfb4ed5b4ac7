//! Scanning where it is not known which files a command will replace. Ordinary work must not wait for large ones.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use super::checkout::{FileStanding, ScannedCheckout};
use super::files::look;
use super::scanner::LossScanner;
use crate::repo::{Location, Paths};
use crate::rules;
use crate::snapshot::Result;
use crate::snapshot::model::Weight;

/// How many files are saved, and up to what size each.
#[derive(Clone, Copy)]
struct Allowance {
    files: usize,
    size: u64,
}

/// What gets committed or packed by mistake is a small file near the top, such as `.env`.
const IGNORED: Allowance = Allowance { files: 200, size: 1 << 20 };
const UNCOMMITTED: Allowance = Allowance { files: 2000, size: 16 << 20 };
const MOST_BYTES: u64 = 200 << 20;
/// A search enters no more folders after this many paths.
const MOST_MET: usize = 10_000;

impl LossScanner<'_> {
    /// For a range, or a revision that is yet to be fetched.
    pub(super) fn small_ignored_files(&mut self, checkout: &ScannedCheckout) -> Result<()> {
        let ignored = checkout.untracked_files(Paths::All, MOST_MET)?.into_iter().filter(|file| file.is_ignored);
        self.guess(ignored.map(|file| file.path).collect(), FileStanding::Ignored, IGNORED)
    }

    /// The files below a folder that git has no copy of.
    pub(super) fn work_in(&mut self, folder: &Path) -> Result<()> {
        if !folder.is_dir() {
            return Ok(());
        }
        self.weigh(Weight::Files);
        let Some(location) = Location::find(folder) else {
            return self.guess(nearest_files(folder), FileStanding::Unknown, IGNORED);
        };
        let checkout = self.open(location)?;
        let name = [checkout.name_of(folder).to_owned()];
        let paths = if folder == checkout.top() { Paths::All } else { Paths::Exactly(&name) };
        let edited = checkout.changes(paths)?.into_keys().map(|name| checkout.path_of(&name));
        self.guess(edited.collect(), FileStanding::Edited, UNCOMMITTED)?;
        let files = checkout.untracked_files(paths, MOST_MET)?;
        let those = |ignored| files.iter().filter(|it| it.is_ignored == ignored).map(|it| it.path.clone()).collect();
        self.guess(those(false), FileStanding::Untracked, UNCOMMITTED)?;
        self.guess(those(true), FileStanding::Ignored, IGNORED)
    }

    /// Those nearest the top come first.
    fn guess(&mut self, mut files: Vec<PathBuf>, standing: FileStanding, allowance: Allowance) -> Result<()> {
        files.sort_by_cached_key(|path| (path.components().count(), path.clone()));
        let (largest, mut room) = (allowance.size.min(self.settings.max_file.0), MOST_BYTES);
        for path in files.into_iter().take(allowance.files) {
            let is_readable = || rustix::fs::access(&path, rustix::fs::Access::READ_OK).is_ok();
            if let Some(found) = look(&path)?.filter(|found| found.len() <= largest.min(room) && is_readable()) {
                room -= found.len();
                self.file(&path, &found, standing, None)?;
            }
        }
        Ok(())
    }
}

/// For a folder that is in no repository. Hidden folders hold other programs' state.
fn nearest_files(top: &Path) -> Vec<PathBuf> {
    let (mut files, mut folders, mut left) = (Vec::new(), VecDeque::from([top.to_owned()]), MOST_MET);
    while let Some(folder) = folders.pop_front().filter(|_| files.len() < IGNORED.files) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten().take(left) {
            left -= 1;
            let path = entry.path();
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                files.push(path);
            } else if !entry.file_name().as_encoded_bytes().starts_with(b".")
                && !rules::is_output_folder(&path, |name| path.join(name).exists(), || false)
            {
                folders.push_back(path);
            }
        }
    }
    files
}
