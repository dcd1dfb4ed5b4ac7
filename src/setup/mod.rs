//! What lanekeeper puts on disk for others to call: shims, git hooks and clients' settings.

pub mod clients;
pub mod git_hooks;
pub mod session_env;
pub mod shims;

use crate::{repo, store};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Repo(#[from] repo::Error),
    #[error("cannot tell where lanekeeper's own binary is: {0}")]
    NoBinary(std::io::Error),
    #[error("{} cannot go on PATH, because it holds a colon; set LANEKEEPER_HOME to another folder", .0.display())]
    NotForPath(std::path::PathBuf),
}
