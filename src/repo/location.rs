//! Finding a repository with a few `stat` calls, for paths on which opening it would cost too much.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use gix::config::{File, Source};

use super::loan::Loan;
use super::names::{name_of, path_of};
use crate::rules::GitPlace;
use crate::sys::fs::resolve;

/// A file in the shared git folder that names the main checkout, for where git keeps no record of it.
pub(super) const MAIN_CHECKOUT_NOTE: &str = "lanekeeper/main-checkout";

/// Where a repository's parts are. All paths are canonical.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    /// The top of the checkout. `None` in a bare repository.
    pub work_dir: Option<PathBuf>,
    /// This checkout's own git folder.
    pub git_dir: PathBuf,
    /// The git folder that linked worktrees share, with the refs and the objects.
    pub common_dir: PathBuf,
    /// Its record, if it is a lane's clone of another repository.
    pub loan: Option<Loan>,
    /// The main checkout, if this is another one or none.
    main: Option<PathBuf>,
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
        match git_dir_of(dir) {
            Some(git_dir) => Self::of(git_dir, Some(dir)),
            None if fs::symlink_metadata(dir.join(".git")).is_ok() => None,
            // Inside `.git` itself, the checkout above is the better answer.
            None if dir.ends_with(".git") || !dir.join("objects").is_dir() || !dir.join("refs").is_dir() => None,
            None => Self::of(dir.to_owned(), None),
        }
    }

    /// This canonical git folder with these files, whether or not either names the other.
    pub fn of(git_dir: PathBuf, work_dir: Option<&Path>) -> Option<Self> {
        fs::symlink_metadata(git_dir.join("HEAD")).ok()?;
        let common_dir = pointer(&git_dir.join("commondir"), b"").unwrap_or_else(|| git_dir.clone());
        let loan = work_dir.and_then(loan_of);
        let main = match &loan {
            // A clone that leads to another git folder would have lanekeeper work there in its name.
            Some(_) if git_dir != common_dir || git_dir.parent() != work_dir => return None,
            Some(loan) => main_checkout_of(loan.lender()).or_else(|| Some(loan.lender().to_owned())),
            None if work_dir.is_some() && git_dir == common_dir => None,
            None => main_checkout_of(&common_dir),
        };
        Some(Self { work_dir: work_dir.map(Path::to_owned), git_dir, common_dir, loan, main })
    }

    /// The repository that git would use in `dir`, given `GIT_DIR` or `--git-dir`, with that repository's own checkout.
    pub fn as_git_finds(dir: &Path, git_dir: Option<&OsStr>) -> Option<Self> {
        let Some(named) = git_dir else { return Self::find(dir) };
        let named = dir.join(named).canonicalize().ok()?;
        let is_named = |found: &Self| found.git_dir == named;
        Self::find(dir).filter(is_named).or_else(|| Self::at(&named)).or_else(|| Self::at(named.parent()?))
    }

    pub fn of_place(place: &GitPlace) -> Option<Self> {
        Self::as_git_finds(&place.dir, place.git_dir.as_deref().map(Path::as_os_str))
    }

    /// The git folder and the files that git would work on in the canonical `dir`, given `--git-dir` and `--work-tree`.
    pub fn as_git_uses(dir: &Path, git_dir: Option<&Path>, work_tree: Option<&Path>) -> Option<Self> {
        let found = match git_dir {
            Some(named) => Self::of(pointer(named, b"gitdir:").or_else(|| named.canonicalize().ok())?, Some(dir))?,
            None => Self::find(dir)?,
        };
        // A linked worktree heeds neither setting.
        let config = config_in(&found.git_dir).filter(|_| found.git_dir == found.common_dir).unwrap_or_default();
        let work_dir = match work_tree {
            Some(named) => Some(resolve(named)),
            None if matches!(config.boolean("core.bare"), Ok(Some(true))) => None,
            None => configured_work_dir(&config, &found.git_dir).or(found.work_dir),
        };
        Self::of(found.git_dir, work_dir.as_deref())
    }

    /// Whether the files do not lead to the git folder, so that git has to be told of both.
    pub fn is_detached(&self) -> bool {
        self.work_dir.as_deref().is_some_and(|top| git_dir_of(top).as_ref() != Some(&self.git_dir))
    }

    /// The git folder that identifies the repository. A lane's clone counts as a checkout of its lender.
    pub fn repository(&self) -> &Path {
        self.loan.as_ref().map_or(&self.common_dir, Loan::lender)
    }

    /// The folder in which the repository keeps its record of this checkout.
    pub fn record_dir(&self) -> &Path {
        self.loan.as_ref().map_or(&self.git_dir, |loan| &loan.0)
    }

    /// Whether it is a linked worktree or a clone, and so not the repository's first checkout.
    pub fn is_further_checkout(&self) -> bool {
        self.record_dir() != self.repository()
    }

    /// The top of the lane's clone that a path is in, with its record. A submodule's path finds the clone around it.
    pub fn clone_around(path: &Path) -> Option<(&Path, Loan)> {
        path.ancestors().find_map(|top| Some((top, loan_of(top)?)))
    }

    /// The top of the checkout, or a bare repository's own folder.
    pub fn top(&self) -> &Path {
        self.work_dir.as_deref().unwrap_or(&self.git_dir)
    }

    /// The top of the repository's first checkout, or of this one where the layout does not show another.
    pub fn main_checkout(&self) -> &Path {
        self.main.as_deref().unwrap_or(self.top())
    }
}

fn loan_of(top: &Path) -> Option<Loan> {
    let loan = Loan::in_folder(&pointer(&Loan::note_beside(top), b"")?)?;
    (fs::read(loan.0.join("gitdir")).ok()? == name_of(&top.join(".git")).as_bytes()).then_some(loan)
}

/// Where `.git` in this folder leads.
fn git_dir_of(dir: &Path) -> Option<PathBuf> {
    let dot_git = dir.join(".git");
    match fs::symlink_metadata(&dot_git).ok()? {
        found if found.is_dir() => Some(dot_git),
        _ if dot_git.is_dir() => dot_git.canonicalize().ok(),
        _ => pointer(&dot_git, b"gitdir:"),
    }
}

/// The folder that our note names, or that a submodule's config does, or else the one that holds `.git`.
fn main_checkout_of(common_dir: &Path) -> Option<PathBuf> {
    let leads_back = |dir: &PathBuf| git_dir_of(dir).as_deref() == Some(common_dir);
    pointer(&common_dir.join(MAIN_CHECKOUT_NOTE), b"").filter(leads_back).or_else(|| {
        match common_dir.ends_with(".git") {
            true => common_dir.parent().map(Path::to_owned),
            false => configured_work_dir(&config_in(common_dir)?, common_dir).filter(leads_back),
        }
    })
}

fn config_in(git_dir: &Path) -> Option<File> {
    let file = Some(git_dir.join("config")).filter(|file| file.is_file())?;
    File::from_path_no_includes(file, Source::Local).ok()
}

fn configured_work_dir(config: &File, git_dir: &Path) -> Option<PathBuf> {
    Some(resolve(&git_dir.join(path_of(&config.string("core.worktree")?))))
}

/// Follows a file that holds a path, relative to the file's own folder.
fn pointer(file: &Path, prefix: &[u8]) -> Option<PathBuf> {
    // A FIFO by this name would block the read for ever.
    fs::metadata(file).ok().filter(|found| found.is_file() && found.len() < 8192)?;
    let text = fs::read(file).ok()?;
    let target = path_of(text.strip_prefix(prefix)?.trim());
    file.parent()?.join(target).canonicalize().ok()
}
