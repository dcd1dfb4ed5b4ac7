//! Why a client's settings could not be changed.

use std::path::{Path, PathBuf};

use super::settings;
use crate::sys::fs::FileError;
use crate::{repo, setup, store};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Repo(#[from] repo::Error),
    #[error(transparent)]
    Setup(#[from] setup::Error),
    #[error("{} was left as it is, because {why}; correct it or move it aside", path.display())]
    Unfit { path: PathBuf, why: settings::Unfit },
    #[error("{0}; check that it is yours and writable")]
    File(#[from] FileError),
    #[error("a client's settings cannot name {}, which is not UTF-8; install lanekeeper elsewhere", .0.display())]
    OddBinary(PathBuf),
    #[error("there is no place for the user's settings; set HOME")]
    NoHome,
    #[error("{0}")]
    Unattached(String),
}

impl Error {
    pub(super) fn unfit(path: &Path) -> impl FnOnce(settings::Unfit) -> Self {
        move |why| Self::Unfit { path: path.to_owned(), why }
    }
}
