//! The only code that touches gix or starts git.

pub mod changes;
pub mod facts;
mod git;
pub mod history;
mod hooks;
mod location;
mod remote;
pub mod worktree;

use std::path::{Path, PathBuf};

use bstr::{BStr, BString, ByteSlice};
use git::Git;
pub use gix::ObjectId;
pub use hooks::git_version;
pub use location::Location;
pub use remote::Address;

use crate::sys::Environment;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} is not in a git repository; go to one, or make one with `git init`", .0.display())]
    NoRepository(PathBuf),
    #[error("{} is a bare repository, which has no files; go to a checkout", .0.display())]
    Bare(PathBuf),
    #[error("git is not on PATH; install it")]
    NoGit,
    #[error("`git {command}` failed: {stderr}")]
    Git { command: String, stderr: String },
    #[error("`{0}` names no commit here; `git log --all --oneline` lists them")]
    UnknownRevision(BString),
    #[error(transparent)]
    File(#[from] crate::sys::fs::FileError),
    #[error("cannot {doing}")]
    Other { doing: String, source: Box<dyn std::error::Error + Send + Sync> },
}

/// Names what was being done when gix or the disk failed.
trait Doing<T> {
    fn doing(self, what: impl Into<String>) -> Result<T>;
}

impl<T, E: Into<Box<dyn std::error::Error + Send + Sync>>> Doing<T> for std::result::Result<T, E> {
    fn doing(self, what: impl Into<String>) -> Result<T> {
        self.map_err(|source| Error::Other { doing: what.into(), source: source.into() })
    }
}

/// An open repository, seen from one of its checkouts.
pub struct Repo {
    gix: gix::Repository,
    location: Location,
    env: Environment,
}

impl Repo {
    /// Opens the repository that holds `dir`. git's location variables, such as `GIT_DIR`, play no part.
    pub fn discover(dir: &Path, env: &Environment) -> Result<Self> {
        let ceilings = env.get("GIT_CEILING_DIRECTORIES").into_iter().flat_map(std::env::split_paths);
        let mut ceilings =
            ceilings.filter(|ceiling| ceiling.is_absolute() && dir != ceiling && dir.starts_with(ceiling));
        let location = Location::find(dir).filter(|found| !ceilings.any(|ceiling| ceiling.starts_with(found.top())));
        let location = location.ok_or_else(|| Error::NoRepository(dir.to_owned()))?;
        Self::open(location, env)
    }

    pub fn open(location: Location, env: &Environment) -> Result<Self> {
        // The clone is how gix drops `GIT_INDEX_FILE` and its kin: a hook's must not follow us into another checkout.
        let options = gix::open::Options::default().clone_without_trust().open_path_as_is(true);
        let gix = gix::open_opts(&location.git_dir, options)
            .doing(format!("open the repository at {}", location.git_dir.display()))?;
        Ok(Self { gix, location, env: env.clone() })
    }

    pub fn location(&self) -> &Location {
        &self.location
    }

    /// The top of this checkout.
    pub fn work_dir(&self) -> Result<&Path> {
        let work_dir = self.location.work_dir.as_deref();
        work_dir.ok_or_else(|| Error::Bare(self.location.git_dir.clone()))
    }

    /// Real git, run at the top of this checkout.
    fn git(&self) -> Result<Git> {
        Git::in_dir(self.location.top(), &self.env)
    }

    /// gix misreads a reftable without saying so, so each use of refs asks this first.
    fn gix_reads_refs(&self) -> bool {
        self.config("extensions.refStorage").is_none_or(|format| format == "files")
    }

    pub fn config(&self, key: &str) -> Option<BString> {
        self.gix.config_snapshot().string(key).map(|value| BString::from(value.as_bytes()))
    }

    /// The object that a revision names, if it names one.
    pub fn resolve(&self, revision: &BStr) -> Result<Option<ObjectId>> {
        if self.gix_reads_refs() {
            return Ok(self.gix.rev_parse_single(revision).ok().map(gix::Id::detach));
        }
        let git = self.git()?.args(["rev-parse", "--quiet", "--verify", "--end-of-options"]);
        let answer = git.bytes(revision).answer()?;
        Ok(answer.and_then(|id| ObjectId::from_hex(id.trim()).ok()))
    }

    /// The commit that a revision names.
    pub fn commit_of(&self, revision: &BStr) -> Result<ObjectId> {
        let peeled = [revision.as_bytes(), b"^{commit}"].concat();
        let id = self.resolve(peeled.as_bstr())?;
        id.ok_or_else(|| Error::UnknownRevision(revision.to_owned()))
    }

    /// `None` before the first commit.
    pub fn head(&self) -> Result<Option<ObjectId>> {
        self.resolve("HEAD".into())
    }

    /// The full name of the ref that a symbolic ref points at.
    fn symbolic_target(&self, name: &str) -> Result<Option<BString>> {
        if !self.gix_reads_refs() {
            let answer = self.git()?.args(["symbolic-ref", "--quiet", name]).answer()?;
            return Ok(answer.map(|target| target.trim().into()));
        }
        let found = self.gix.try_find_reference(name).doing(format!("read {name}"))?;
        Ok(found.and_then(|found| Some(found.target().try_name()?.as_bstr().to_owned())))
    }

    /// The checked-out branch, without `refs/heads/`. `None` when HEAD is detached.
    pub fn current_branch(&self) -> Result<Option<BString>> {
        let target = self.symbolic_target("HEAD")?;
        Ok(target.and_then(|name| name.strip_prefix(b"refs/heads/").map(BString::from)))
    }

    /// The branch that the project lives on: the one that `origin` says, or else a usual name that exists.
    pub fn default_branch(&self) -> Result<Option<BString>> {
        let remote_head = self.symbolic_target("refs/remotes/origin/HEAD")?;
        if let Some(name) = remote_head.as_ref().and_then(|name| name.strip_prefix(b"refs/remotes/origin/")) {
            return Ok(Some(name.into()));
        }
        let usual = ["main", "master", "trunk"].map(BString::from);
        for name in self.config("init.defaultBranch").into_iter().chain(usual) {
            for prefix in ["refs/heads/", "refs/remotes/origin/"] {
                if self.resolve([prefix.as_bytes(), &name].concat().as_bstr())?.is_some() {
                    return Ok(Some(name));
                }
            }
        }
        self.current_branch()
    }

    /// Whether `descendant` contains `ancestor`. False if either is not in this repository.
    pub fn is_ancestor(&self, ancestor: ObjectId, descendant: ObjectId) -> bool {
        ancestor == descendant
            || self.gix.merge_base(ancestor, descendant).is_ok_and(|base| base.is_some_and(|base| base == ancestor))
    }
}
