//! What a command throws away, in terms that a snapshot can act on.

use std::path::PathBuf;

use bstr::BString;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Discard {
    /// A file, link or whole folder is deleted or overwritten. The path is absolute, and its last part is not followed.
    Path(PathBuf),
    Git {
        place: GitPlace,
        what: GitDiscard,
    },
}

/// Where a git command runs, and which repository it is pointed at. All paths are absolute.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GitPlace {
    /// The folder after each `-C`. Pathspecs are relative to it.
    pub dir: PathBuf,
    /// From `--git-dir` or `GIT_DIR`.
    pub git_dir: Option<PathBuf>,
    /// From `--work-tree` or `GIT_WORK_TREE`.
    pub work_tree: Option<PathBuf>,
}

impl GitPlace {
    /// Plain git, run in `dir`.
    pub fn at(dir: impl Into<PathBuf>) -> Self {
        Self { dir: dir.into(), git_dir: None, work_tree: None }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum GitDiscard {
    /// Edits to tracked files: `reset --hard`, `checkout`, `restore`, `switch -f`, `rm -f`.
    Edits {
        /// Empty means the whole checkout.
        pathspecs: Vec<BString>,
        /// The revision that is checked out over them, whose files also replace untracked ones. `None` is the index.
        source: Option<BString>,
    },
    /// `git rm -f` with these pathspecs, which also takes the files that have no edits.
    Removal(Vec<BString>),
    /// Ignored files where this revision has files. A checkout or merge replaces them without a word, even unforced.
    IgnoredInTheWay(BString),
    /// `git clean`.
    Untracked {
        /// Empty means all below `dir`.
        pathspecs: Vec<BString>,
        /// The patterns of `-e`.
        excludes: Vec<BString>,
        ignored: Ignored,
        depth: CleanDepth,
    },
    /// A ref is deleted or moved, so commits may be orphaned. `name` is `HEAD` or a full ref name.
    Ref {
        name: BString,
        to: Option<BString>,
    },
    /// One stash entry, as typed, such as `stash@{0}`.
    StashEntry(BString),
    AllStashes,
    /// `git worktree remove`, with the worktree's resolved path.
    Worktree(PathBuf),
    /// A remote's branch is overwritten or deleted. `branch` has no `refs/heads/`; `None` is every branch.
    RemoteBranch {
        remote: BString,
        branch: Option<BString>,
    },
}

/// What `git clean` does with ignored files.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ignored {
    Kept,
    /// `-x`
    Too,
    /// `-X`
    Only,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CleanDepth {
    Files,
    /// `-d`, or any pathspec.
    Folders,
    /// `-ff` as well.
    Repositories,
}
