//! What a command throws away, in terms that a snapshot can act on.

use std::path::PathBuf;

use bstr::BString;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Discard {
    /// A file, link or whole folder is deleted or overwritten. The path is absolute, and its last part is not followed.
    Path(PathBuf),
    /// A file goes to a path where nothing is.
    Moved {
        from: PathBuf,
        to: PathBuf,
    },
    /// The files that an archive or a patch names are overwritten. If it cannot be read, this is `WorkIn` the folder.
    Listed {
        list: FileList,
        folder: PathBuf,
        /// How many leading parts each name loses. `None` if the program works that out.
        strip: Option<usize>,
    },
    /// Any file below this folder may be overwritten.
    WorkIn(PathBuf),
    Git {
        place: GitPlace,
        what: GitDiscard,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FileList {
    Archive(PathBuf),
    Patch(PathBuf),
    PatchText(BString),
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
    /// The same, for commits that are yet to be fetched or made.
    AnyIgnored,
    /// What git's own check for unsaved work passes over. No pathspecs means the whole checkout.
    Overlooked {
        pathspecs: Vec<BString>,
        kind: Overlooked,
    },
    /// The folders of these submodules are emptied. No pathspecs means every one.
    SubmoduleFolders(Vec<BString>),
    /// These submodules are forced to their recorded commits. No pathspecs means every one.
    SubmoduleEdits(Vec<BString>),
    /// The merge, pick or rebase that is under way.
    Operation(Ending),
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
    /// Any ref in this folder, such as `refs/tags/`, may be deleted or moved.
    RefsIn(BString),
    /// One stash entry, as typed, such as `stash@{0}`.
    StashEntry(BString),
    AllStashes,
    /// `git worktree remove`, with the worktree's resolved path.
    Worktree(PathBuf),
    /// The git folders of the worktrees that are no longer where they were.
    MissingWorktrees,
    /// A remote's branch is overwritten or deleted. `branch` has no `refs/heads/`; `None` is every branch.
    RemoteBranch {
        remote: BString,
        branch: Option<BString>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Overlooked {
    /// Edits that an index flag hides, which `git stash` reverts without keeping.
    HiddenEdits,
    /// Conflicted files, which `git rm` takes however far they are resolved.
    Conflicts,
    /// Staged versions that neither HEAD nor the file has, which unstaging drops.
    StagedVersions,
}

/// How an operation is given up.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Abort,
    Skip,
    Quit,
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
