//! Git LFS content that was added in a clone.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use sha2::{Digest, Sha256};

use super::error::Result;
use super::repository::Repo;
use crate::sys::fs::{Access, Draft, entries, failed, folder_of};

const FOLDER: &str = "lfs/objects";

impl Repo {
    /// Copies in each file that this repository lacks, and whose name is its hash.
    pub(super) fn take_large_files(&self, clone: &Self) -> Result<()> {
        let (from, to) = (clone.location.common_dir.join(FOLDER), self.location.common_dir.join(FOLDER));
        for file in entries(&from).flat_map(|it| entries(&it)).flat_map(|it| entries(&it)) {
            let copy = to.join(file.strip_prefix(&from).unwrap_or(&file));
            if !copy.exists() && file.symlink_metadata().is_ok_and(|found| found.is_file()) {
                copy_if_sound(&file, &copy).map_err(failed("copy", &file))?;
            }
        }
        Ok(())
    }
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
