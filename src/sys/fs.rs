//! Files that appear whole or not at all, paths as the kernel would resolve them, and the error for any file.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};

use tempfile::NamedTempFile;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("cannot {doing} {}: {cause}", path.display())]
pub struct FileError {
    doing: &'static str,
    pub path: PathBuf,
    pub cause: io::Error,
}

/// For `map_err`: names the file and what was being done to it.
pub fn failed(doing: &'static str, path: &Path) -> impl FnOnce(io::Error) -> FileError {
    move |cause| FileError { doing, path: path.to_owned(), cause }
}

/// Whether the disk that holds this path has next to no room left.
pub fn is_full(path: &Path) -> bool {
    const SCRAP: u64 = 256 << 10;
    let is_out =
        |disk: rustix::fs::StatVfs| disk.f_bavail * disk.f_frsize < SCRAP || (disk.f_files > 0 && disk.f_favail == 0);
    rustix::fs::statvfs(path).is_ok_and(|disk| disk.f_blocks > 0 && is_out(disk))
}

/// The paths in a folder, as far as it can be read.
pub fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

pub fn sorted_entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = entries(folder).collect();
    paths.sort();
    paths
}

/// Whether the error says only that nothing is at the path.
pub fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// Who may use a new file.
#[derive(Debug, Clone, Copy)]
pub enum Access {
    /// Only its owner, and the same holds for each folder that is made for it.
    Private,
    Mode(u32),
}

impl Access {
    pub fn make_folder(self, folder: &Path) -> io::Result<()> {
        let mode = if matches!(self, Self::Private) { 0o700 } else { 0o777 };
        fs::DirBuilder::new().recursive(true).mode(mode).create(folder)
    }

    /// Tries `act`, and once more after making `folder`.
    pub fn in_folder<T>(self, folder: &Path, act: impl Fn() -> io::Result<T>) -> io::Result<T> {
        match act() {
            Err(error) if error.kind() == ErrorKind::NotFound => self.make_folder(folder).and_then(|()| act()),
            result => result,
        }
    }
}

/// A file with no name yet. A reader, or a crash, finds either all of it under its name or none of it.
pub struct Draft(NamedTempFile);

impl Draft {
    /// An empty one in `folder`, which is made if need be.
    pub fn new(folder: &Path, access: Access) -> io::Result<Self> {
        // tempfile puts the draft's random name in its errors, which would only mislead.
        let make = || drafts().tempfile_in(folder).map_err(|error| io::Error::from(error.kind()));
        let file = access.in_folder(folder, make)?;
        if let Access::Mode(mode) = access {
            file.as_file().set_permissions(Permissions::from_mode(mode))?;
        }
        Ok(Self(file))
    }

    /// One that holds `bytes`, beside `path`.
    pub fn beside(path: &Path, access: Access, bytes: &[u8]) -> io::Result<Self> {
        let mut draft = Self::new(folder_of(path), access)?;
        draft.write_all(bytes).map(|()| draft)
    }

    /// Waits for the disk, so that the file outlasts a power cut too.
    pub fn synced(self) -> io::Result<Self> {
        self.0.as_file().sync_data().map(|()| self)
    }

    pub fn replace(self, path: &Path) -> io::Result<()> {
        self.0.persist(path).map(drop).map_err(|failed| failed.error)
    }

    /// Takes the name unless it is taken, and says whether it did. Of several racers, one wins.
    pub fn create(self, path: &Path) -> io::Result<bool> {
        match self.0.persist_noclobber(path) {
            Err(failed) if failed.error.kind() == ErrorKind::AlreadyExists => Ok(false),
            named => named.map(|_| true).map_err(|failed| failed.error),
        }
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.as_file().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Replaces somebody else's file in one step, through any link, and with its own permissions.
pub fn rewrite(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let target = resolve(path);
    let mode = fs::metadata(&target).map_or(0o644, |found| found.permissions().mode());
    Draft::beside(&target, Access::Mode(mode), bytes)?.synced()?.replace(&target)
}

/// Makes `link` a symbolic link to `target`, with no moment at which it is missing.
pub fn replace_link(link: &Path, target: &Path) -> io::Result<()> {
    let draft = drafts().make_in(folder_of(link), |path| std::os::unix::fs::symlink(target, path))?;
    draft.persist(link).map_err(|failed| failed.error)
}

fn drafts() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".lanekeeper-draft-");
    builder
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// The canonical form of an absolute path, of which the last parts need not exist.
pub fn resolve(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| resolve_folders(path))
}

/// As `resolve`, for many paths in few folders.
pub fn resolve_all(paths: &[PathBuf]) -> Vec<PathBuf> {
    let mut folders = BTreeMap::new();
    let resolved = paths.iter().map(|path| match path.parent().zip(path.file_name()) {
        Some((folder, name)) if path.is_absolute() && !folder.join(name).is_symlink() => {
            folders.entry(folder).or_insert_with(|| resolve(folder)).join(name)
        }
        _ => resolve(path),
    });
    resolved.collect()
}

/// As `resolve`, but a link in the last part stays: the path names the link itself.
pub fn resolve_folders(path: &Path) -> PathBuf {
    let mut parts = path.components();
    match parts.next_back() {
        Some(Component::Normal(name)) => resolve(parts.as_path()).join(name),
        Some(Component::ParentDir) => folder_of(&resolve(parts.as_path())).to_owned(),
        _ => path.to_owned(),
    }
}

/// Deletes a folder and all in it, following no link. A missing one is no error.
pub fn remove_tree(path: &Path) -> Result<(), FileError> {
    let remove = || fs::remove_dir_all(path).or_else(|error| if is_absent(&error) { Ok(()) } else { Err(error) });
    let forced = |_| {
        make_writable(path);
        remove()
    };
    remove().or_else(forced).map_err(failed("remove", path))
}

/// Some build tools leave read-only folders. Whatever fails here fails again, with its cause, in the removal.
fn make_writable(folder: &Path) {
    if fs::symlink_metadata(folder).is_ok_and(|found| found.is_dir()) {
        let _ = fs::set_permissions(folder, Permissions::from_mode(0o700));
        fs::read_dir(folder).into_iter().flatten().flatten().for_each(|entry| make_writable(&entry.path()));
    }
}

/// Whether a device is mounted over this path, which is how a sandbox masks a file. The folder's listing still calls it
/// a file, and nothing inside that sandbox can read, change or remove it.
pub fn is_masked(path: &Path) -> bool {
    let is_mounted = |device: u64| fs::metadata(folder_of(path)).is_ok_and(|folder| folder.dev() != device);
    fs::symlink_metadata(path).is_ok_and(|found| found.file_type().is_char_device() && is_mounted(found.dev()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_are_followed_as_far_as_the_path_exists() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        fs::create_dir_all(top.join("real/inner")).unwrap();
        std::os::unix::fs::symlink("real/inner", top.join("link")).unwrap();
        for (typed, followed, last_kept) in [
            ("link", "real/inner", "link"),
            ("link/", "real/inner", "link"),
            ("link/new/file", "real/inner/new/file", "real/inner/new/file"),
            ("link/../file", "real/file", "real/file"),
            ("missing/../real", "real", "real"),
            ("missing/./a/..", "missing", "missing"),
        ] {
            assert_eq!(resolve(&top.join(typed)), top.join(followed), "{typed}");
            assert_eq!(resolve_all(&[top.join(typed)]), [top.join(followed)], "{typed}");
            assert_eq!(resolve_folders(&top.join(typed)), top.join(last_kept), "{typed}");
        }
    }

    #[test]
    fn a_draft_that_gets_no_name_leaves_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("made/file");
        let draft = |bytes| Draft::beside(&path, Access::Mode(0o751), bytes).unwrap();
        assert!(draft(b"first").create(&path).unwrap());
        assert!(!draft(b"second").create(&path).unwrap());
        assert_eq!(fs::read(&path).unwrap(), b"first");
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o751);
        assert_eq!(fs::read_dir(folder_of(&path)).unwrap().count(), 1);
    }
}
