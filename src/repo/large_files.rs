//! Git LFS content that was added in a clone, or on another machine.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::error::Result;
use super::repository::Repo;
use crate::sys::fs::{Access, Draft, entries, failed, folder_of};

const FOLDER: &str = "lfs/objects";

impl Repo {
    /// The content that this repository has, by its path in the git folder.
    pub fn large_files(&self) -> Vec<PathBuf> {
        let git_dir = &self.location.common_dir;
        stored_in(git_dir).filter_map(|file| Some(file.strip_prefix(git_dir).ok()?.to_owned())).collect()
    }

    /// Copies in each file of another git folder that this repository lacks, and whose name is its hash.
    pub fn take_large_files(&self, git_dir: &Path) -> Result<()> {
        let (from, to) = (git_dir.join(FOLDER), self.location.common_dir.join(FOLDER));
        for file in stored_in(git_dir) {
            let copy = to.join(file.strip_prefix(&from).unwrap_or(&file));
            if !copy.exists() && file.symlink_metadata().is_ok_and(|found| found.is_file()) {
                copy_if_sound(&file, &copy).map_err(failed("copy", &file))?;
            }
        }
        Ok(())
    }
}

fn stored_in(git_dir: &Path) -> impl Iterator<Item = PathBuf> {
    entries(&git_dir.join(FOLDER)).flat_map(|it| entries(&it)).flat_map(|it| entries(&it))
}

fn copy_if_sound(file: &Path, copy: &Path) -> io::Result<()> {
    let (mut source, mut draft) = (File::open(file)?, Draft::new(folder_of(copy), Access::Mode(0o644))?);
    let (mut hash, mut buffer) = (Sha256::new(), vec![0; 1 << 16]);
    while let length @ 1.. = source.read(&mut buffer)? {
        hash.update(&buffer[..length]);
        draft.write_all(&buffer[..length])?;
    }
    if file.ends_with(hex::encode(hash.finalize())) { draft.replace(copy) } else { Ok(()) }
}
