//! Copying files from one checkout to another.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::error::Result;
use crate::sys::fs::failed;

/// Copies `path`, and all below it, from one checkout to another.
pub(super) fn copy_tree(from: &Path, to: &Path, path: &Path) -> Result<()> {
    // Without a final slash, which would follow a link.
    let path: PathBuf = path.components().collect();
    let original = from.join(&path);
    if !fs::symlink_metadata(&original).is_ok_and(|found| found.is_dir()) {
        return copy_entry(from, to, &path).map(drop);
    }
    if to.starts_with(&original) {
        return Ok(());
    }
    for entry in fs::read_dir(&original).map_err(failed("list", &original))? {
        copy_tree(from, to, &path.join(entry.map_err(failed("list", &original))?.file_name()))?;
    }
    Ok(())
}

/// Copies one file or link with its mode and time, and says whether it did. It replaces nothing, and never writes
/// through a link.
pub(super) fn copy_entry(from: &Path, to: &Path, path: &Path) -> Result<bool> {
    let (original, copy) = (from.join(path), to.join(path));
    let attempt = || {
        let found = fs::symlink_metadata(&original)?;
        let is_blocked = |part: &Path| fs::symlink_metadata(to.join(part)).is_ok_and(|found| !found.is_dir());
        if fs::symlink_metadata(&copy).is_ok() || path.ancestors().skip(1).any(is_blocked) {
            return Ok(false);
        }
        fs::create_dir_all(copy.parent().unwrap_or(to))?;
        if found.is_symlink() {
            std::os::unix::fs::symlink(fs::read_link(&original)?, &copy)?;
        } else if found.is_file() {
            reflink_copy::reflink_or_copy(&original, &copy)?;
            fs::set_permissions(&copy, found.permissions())?;
            File::open(&copy)?.set_modified(found.modified()?)?;
        }
        Ok(found.is_symlink() || found.is_file())
    };
    // A build may be running in the source.
    attempt()
        .or_else(|error: io::Error| if error.kind() == io::ErrorKind::NotFound { Ok(false) } else { Err(error) })
        .map_err(|cause| failed("copy", &original)(cause).into())
}

/// Gives `to` a link to each entry of `from` that it lacks, but for git's samples. It can then replace one, and change none.
pub(super) fn link_entries(from: &Path, to: &Path) -> Result<()> {
    let link = || {
        fs::create_dir_all(to)?;
        let names = fs::read_dir(from)?.flatten().map(|entry| entry.file_name());
        let mut wanted = names
            .filter(|name| !name.as_encoded_bytes().ends_with(b".sample") && to.join(name).symlink_metadata().is_err());
        wanted.try_for_each(|name| std::os::unix::fs::symlink(from.join(&name), to.join(name)))
    };
    Ok(link().map_err(failed("link to", from))?)
}
