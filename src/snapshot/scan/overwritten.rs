//! Scanning the single files that an editor, a patch, an archive or a move writes over.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::checkout::FileStanding;
use super::files::look;
use super::lists::names_in;
use super::scanner::LossScanner;
use crate::repo::Location;
use crate::rules::{self, FileList};
use crate::snapshot::Result;
use crate::snapshot::model::{Role, Weight};
use crate::sys::causes;
use crate::sys::fs::resolve;

/// Up to this many files, copying them is cheaper than asking git which of them it has.
const FEW: usize = 16;

impl LossScanner<'_> {
    pub(super) fn overwritten(&mut self, files: BTreeSet<PathBuf>) {
        let are_few = files.len() <= FEW;
        for path in &files {
            if let Err(error) = if are_few { self.removed(path) } else { self.one_of_many(path) } {
                self.leave_out(path, causes(&error));
            }
        }
    }

    fn one_of_many(&mut self, path: &Path) -> Result<()> {
        let (Some(found), Some(location)) = (look(path)?, path.parent().and_then(Location::find)) else {
            return self.removed(path);
        };
        self.weigh(Weight::Files);
        let checkout = self.open(location)?;
        let standing = checkout.standing(path, checkout.top()).unwrap_or(FileStanding::Unknown);
        self.file(path, &found, standing, Some(&checkout))
    }

    pub(super) fn listed(&mut self, list: &FileList, folder: &Path, strip: Option<usize>) -> Result<()> {
        let Some(names) = names_in(list) else { return self.work_in(folder) };
        let mut by_folder = BTreeMap::<_, Vec<_>>::new();
        for name in &names {
            let parts: Vec<_> = name.split_str("/").filter(|part| !part.is_empty()).map(OsStr::from_bytes).collect();
            let Some((file, above)) = parts.split_last().filter(|_| !parts.contains(&OsStr::new(".."))) else {
                continue;
            };
            for strip in strip.map_or(vec![0, above.len()], |strip| vec![strip]) {
                let inner: PathBuf = above.iter().skip(strip).collect();
                by_folder.entry(folder.join(inner)).or_default().push(*file);
            }
        }
        let mut files = BTreeSet::new();
        for (parent, names) in by_folder.into_iter().filter(|(parent, _)| parent.is_dir()) {
            let parent = resolve(&parent);
            if !self.is_in_build_output(&parent)? {
                files.extend(names.into_iter().map(|name| parent.join(name)));
            }
        }
        files.retain(|path| !rules::is_output_file(path) && matches!(look(path), Ok(Some(found)) if !found.is_dir()));
        self.overwritten(files);
        Ok(())
    }

    fn is_in_build_output(&mut self, folder: &Path) -> Result<bool> {
        let Some(location) = Location::find(folder) else { return Ok(false) };
        let checkout = self.open(location)?;
        let mut above = folder.ancestors().take_while(|above| *above != checkout.top());
        Ok(above.any(|above| checkout.is_build_output(above).unwrap_or(false)))
    }

    /// Undo removes the file from its new place only if it can put it back in the old.
    pub(super) fn moved(&mut self, from: &Path, to: &Path) -> Result<()> {
        if look(from)?.is_some_and(|found| found.len() <= self.settings.max_file.0) {
            self.removed(from)?;
            self.absent(to, Role::Layout);
        }
        Ok(())
    }
}
