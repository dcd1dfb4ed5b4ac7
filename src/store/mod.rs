//! The state folder: versioned records, the journal, locks and atomic files.
//!
//! What a shim reads or writes is a plain file, so that no command waits for a database to open.

mod files;
pub mod journal;
pub mod record;
mod redact;
mod values;

use std::io;
use std::path::{Path, PathBuf};

pub use files::{Lock, make_private_dir, point_link, write_atomically};
pub use record::Record;
pub use redact::redact;
pub use values::{RawPath, Timestamp, digest, length_prefixed, random_hex};

use crate::sys::Environment;
use crate::sys::fs::{self, FileError};

pub const HOME_VARIABLE: &str = "LANEKEEPER_HOME";

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no place for lanekeeper's state; set HOME or {HOME_VARIABLE}")]
    NoHome,
    #[error("{0}; {fix}", fix = io_fix(&.0.cause))]
    Io(FileError),
    #[error("{} is damaged ({why}); move it aside, or restore it from a backup", path.display())]
    Damaged { path: PathBuf, why: String },
    #[error("{} has format version {found}, and this lanekeeper reads up to {known}; upgrade lanekeeper", path.display())]
    Newer { path: PathBuf, found: u32, known: u32 },
}

impl Error {
    /// For `map_err`: names a file in the state folder, and what was being done to it.
    pub fn io(doing: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io(fs::failed(doing, path)(cause))
    }

    pub fn damaged(path: &Path, why: impl ToString) -> Self {
        Self::Damaged { path: path.to_owned(), why: why.to_string() }
    }

    /// Whether the folder refused a write, as it does inside a client's sandbox.
    pub fn is_read_only(&self) -> bool {
        use io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
        matches!(self, Self::Io(FileError { cause, .. }) if matches!(cause.kind(), PermissionDenied | ReadOnlyFilesystem))
    }
}

fn io_fix(cause: &io::Error) -> &'static str {
    match cause.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
            "free some space, for example with `lanekeeper snapshots prune`"
        }
        _ => "check that the path is yours and writable, or set LANEKEEPER_HOME to a folder that is",
    }
}

/// The state folder. Holding one touches nothing on disk: each write makes the folders that it needs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Store {
    root: PathBuf,
}

impl Store {
    pub fn at(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    /// `$LANEKEEPER_HOME`, or else the XDG state folder.
    pub fn locate(env: &Environment) -> Result<Self> {
        let chosen = env.get(HOME_VARIABLE).map(|root| env.cwd().join(root));
        let xdg = || env.path("XDG_STATE_HOME").map(|state| state.join("lanekeeper"));
        let usual = || env.home().map(|home| home.join(".local/state/lanekeeper"));
        chosen.or_else(xdg).or_else(usual).map(Self::at).ok_or(Error::NoHome)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.join(relative)
    }

    /// The folder that goes first on a session's `PATH`.
    pub fn shims(&self) -> PathBuf {
        self.path("shims")
    }

    /// The store that a folder of shims belongs to, if it is one.
    pub fn of_shims(folder: &Path) -> Option<Self> {
        let root = folder.parent().filter(|_| folder.ends_with("shims"))?;
        folder.join(crate::sys::SHIM_FOLDER_MARK).exists().then(|| Self::at(root))
    }
}
