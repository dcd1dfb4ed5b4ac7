//! What can go wrong in the state folder.

use std::io;
use std::path::{Path, PathBuf};

use super::ids::SessionId;
use crate::sys::fs::{self, FileError};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum Error {
    #[error("there is no place for lanekeeper's state")]
    #[diagnostic(help("set HOME or LANEKEEPER_HOME"))]
    NoHome,
    #[error("there is no session {0}")]
    #[diagnostic(help("`lanekeeper session list` shows them"))]
    UnknownSession(SessionId),
    #[error("{file}")]
    #[diagnostic(help("{}", io_fix(&file.cause)))]
    Io { file: FileError },
    #[error("{} is damaged ({why})", path.display())]
    #[diagnostic(help("move it aside, or restore it from a backup"))]
    Damaged { path: PathBuf, why: String },
    #[error("{} has format version {found}, and this lanekeeper reads up to {known}", path.display())]
    #[diagnostic(help("upgrade lanekeeper"))]
    Newer { path: PathBuf, found: u32, known: u32 },
}

impl Error {
    /// For `map_err`: names a file in the state folder, and what was being done to it.
    pub fn io(doing: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { file: fs::failed(doing, path)(cause) }
    }

    pub fn damaged(path: &Path, why: impl ToString) -> Self {
        Self::Damaged { path: path.to_owned(), why: why.to_string() }
    }

    /// Whether the folder forbade a write.
    pub fn is_read_only(&self) -> bool {
        use io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
        matches!(self, Self::Io { file } if matches!(file.cause.kind(), PermissionDenied | ReadOnlyFilesystem))
    }
}

fn io_fix(cause: &io::Error) -> &'static str {
    match cause.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
            "free some space, for example with `lanekeeper snapshots prune`"
        }
        io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
            "check that the path is yours and writable; inside a client's own sandbox, lanekeeper needs its hook \
             (`lanekeeper init --agent CLIENT`)"
        }
        _ => "check that the path is yours and writable, or set LANEKEEPER_HOME to a folder that is",
    }
}
