//! Finding a repository with a few `stat` calls, for paths on which opening it would cost too much.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

/// Where a repository's parts are. All paths are canonical.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Location {
    /// The top of the checkout. `None` in a bare repository.
    pub work_dir: Option<PathBuf>,
    /// This checkout's own git folder.
    pub git_dir: PathBuf,
    /// The git folder that all checkouts share. It identifies the repository.
    pub common_dir: PathBuf,
}

impl Location {
    /// The nearest repository at or above `path`, which need not exist.
    pub fn find(path: &Path) -> Option<Self> {
        let existing = path.ancestors().find_map(|dir| dir.canonicalize().ok())?;
        // As for git, a `.git` file that leads nowhere ends the search: the repository above is not the one meant.
        let look = |dir: &Path| Self::at(dir).map(Some).or_else(|| dir.join(".git").is_file().then_some(None));
        existing.ancestors().find_map(look)?
    }

    /// The repository whose top is exactly the canonical `dir`.
    pub fn at(dir: &Path) -> Option<Self> {
        let dot_git = dir.join(".git");
        let (work_dir, git_dir) = match fs::symlink_metadata(&dot_git) {
            Ok(found) if found.is_dir() => (Some(dir), dot_git),
            Ok(_) if dot_git.is_dir() => (Some(dir), dot_git.canonicalize().ok()?),
            Ok(_) => (Some(dir), pointer(&dot_git, b"gitdir:")?),
            // Inside `.git` itself, the checkout above is the better answer.
            Err(_) if dir.ends_with(".git") || !dir.join("objects").is_dir() => return None,
            Err(_) if !dir.join("refs").is_dir() => return None,
            Err(_) => (None, dir.to_owned()),
        };
        fs::symlink_metadata(git_dir.join("HEAD")).ok()?;
        let common_dir = pointer(&git_dir.join("commondir"), b"").unwrap_or_else(|| git_dir.clone());
        Some(Self { work_dir: work_dir.map(Path::to_owned), git_dir, common_dir })
    }

    /// The top of the checkout, or a bare repository's own folder.
    pub fn top(&self) -> &Path {
        self.work_dir.as_deref().unwrap_or(&self.git_dir)
    }

    /// The top of the repository's first checkout, or of this one where the layout does not show another.
    pub fn main_checkout(&self) -> &Path {
        match self.common_dir.parent() {
            Some(parent) if self.common_dir.ends_with(".git") => parent,
            _ => self.top(),
        }
    }
}

/// Follows a file that holds a path, relative to the file's own folder.
fn pointer(file: &Path, prefix: &[u8]) -> Option<PathBuf> {
    // A FIFO by this name would block the read for ever.
    fs::metadata(file).ok().filter(|found| found.is_file() && found.len() < 8192)?;
    let text = fs::read(file).ok()?;
    let target = OsStr::from_bytes(text.strip_prefix(prefix)?.trim());
    file.parent()?.join(target).canonicalize().ok()
}
