//! What can go wrong in sealing and checking.

use std::path::PathBuf;

use crate::policy::settings::SealStatus as Status;
use crate::repo::{self, ObjectId};
use crate::sys::fs::FileError;
use crate::{authority, policy, store};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum Error {
    #[error(transparent)]
    #[diagnostic(transparent)]
    Repo(#[from] repo::Error),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Authority(#[from] authority::Error),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Config(#[from] policy::Error),
    #[error("there is no home folder to keep a key in")]
    #[diagnostic(help("set HOME"))]
    NoHome,
    #[error("{} is not a file that git tracks {place}", path.display())]
    #[diagnostic(help("name a committed file; `git ls-files` lists them"))]
    Untracked { path: PathBuf, place: String },
    #[error("{0}")]
    #[diagnostic(help("the commits look unsealed there until `git push REMOTE refs/notes/lanekeeper` succeeds"))]
    UnsentNotes(String),
    #[error("{0} is too short to be a key")]
    #[diagnostic(help("set it to what `lanekeeper key export` prints"))]
    ShortKey(&'static str),
    #[error("cannot seal with {}: {why}", path.display())]
    #[diagnostic(help("correct `signing_key` under [provenance]"))]
    SigningKey { path: PathBuf, why: String },
    #[error("cannot read the allowed signers in {}: {cause}", path.display())]
    Signers { path: PathBuf, cause: std::io::Error },
    #[error("{commit} is {status}, and only a stale or squashed commit can be adopted")]
    #[diagnostic(help("see `lanekeeper verify`"))]
    NotAdoptable { commit: ObjectId, status: Status },
    #[error("{0} is not on the current branch")]
    #[diagnostic(help("switch to a branch that has it"))]
    NotOnBranch(ObjectId),
    #[error("cannot use the attribution index")]
    #[diagnostic(help("delete `attribution` in the state folder, and it is built again"))]
    Index(#[from] rusqlite::Error),
}
