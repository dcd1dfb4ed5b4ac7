//! Scanning what git discards: edits, the index, refs, stash entries and worktrees.

use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use bstr::{BStr, ByteSlice};

use super::checkout::{FileStanding, ScannedCheckout};
use super::draft::{head_of, untouched};
use super::files::look;
use super::scanner::LossScanner;
use crate::repo::{
    BranchName, Changes, Clean, IndexFlag, Location, ObjectId, Paths, RefName, Repo, Staged, TrackedChange,
    UntrackedKind, Version,
};
use crate::rules::{self, GitDiscard, GitPlace};
use crate::snapshot::losses::LossKind;
use crate::snapshot::model::Weight;
use crate::snapshot::{Error, Result};
use crate::sys::fs::{is_absent, resolve};

/// The files by which git knows that a merge or a pick is under way. A reset removes them.
const OPERATION_FILES: [&str; 6] =
    ["MERGE_HEAD", "MERGE_MODE", "MERGE_MSG", "SQUASH_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD"];

/// Where it is not known which ignored files a checkout will replace, this many are saved, each up to this size.
const MOST_GUESSES: usize = 200;
const LARGEST_GUESS: u64 = 1 << 20;

impl LossScanner<'_> {
    pub(super) fn git(&mut self, place: &GitPlace, what: &GitDiscard) -> Result<()> {
        self.weigh(Weight::Work);
        // The line may make the folder or the repository first, as `git clone` and `git init` do.
        let dir = resolve(&place.dir);
        let is_there = look(&dir)?.is_some();
        let Some(location) = Location::as_git_uses(&dir, place.git_dir.as_deref(), place.work_tree.as_deref()) else {
            let files = place.work_tree.as_ref().unwrap_or(&dir);
            let has_files =
                || fs::read_dir(files).map_or_else(|error| !is_absent(&error), |mut all| all.next().is_some());
            let takes_files =
                matches!(what, GitDiscard::Edits { .. } | GitDiscard::Removal(_) | GitDiscard::Untracked { .. });
            return if takes_files && has_files() { Err(Error::NoRepository) } else { Ok(()) };
        };
        // From outside its files, git works at their top.
        let dir = if dir.starts_with(location.top()) { dir } else { location.top().to_owned() };
        let checkout = self.open(location)?;
        match what {
            GitDiscard::Edits { pathspecs, source } => {
                let paths = if pathspecs.is_empty() { Paths::All } else { Paths::Typed { dir: &dir, pathspecs } };
                self.edits(&checkout, paths, source.as_ref().map(|source| source.as_bstr())).map(drop)
            }
            GitDiscard::Removal(pathspecs) => self.removal(&checkout, Paths::Typed { dir: &dir, pathspecs }),
            GitDiscard::IgnoredInTheWay(_) if !is_there => Ok(()),
            GitDiscard::Untracked { pathspecs, .. } if !is_there && pathspecs.is_empty() => Ok(()),
            GitDiscard::IgnoredInTheWay(revision) => self.ignored_in_the_way(&checkout, revision.as_bstr()),
            GitDiscard::Untracked { pathspecs, excludes, ignored, depth } => {
                let clean = Clean { dir: &dir, pathspecs, excludes, ignored: *ignored, depth: *depth };
                for path in checkout.repo().cleaned(checkout.index()?, &clean)? {
                    look(&path)?.map_or(Ok(()), |found| self.removed_with_git(&path, &found))?;
                }
                Ok(())
            }
            GitDiscard::Ref { name, to } => {
                if name == "HEAD" {
                    self.operation(checkout.repo())?;
                }
                // `git branch -D @{-1}` names its branch by a revision.
                let name = match name.contains_str("@{") {
                    true => checkout.repo().ref_named(BranchName::typed(name).bytes())?,
                    false => RefName::new(name),
                };
                self.draft(&checkout).moved(name, to.as_ref())
            }
            GitDiscard::StashEntry(typed) => {
                let numbered = typed.iter().all(u8::is_ascii_digit).then(|| format!("stash@{{{typed}}}").into());
                let id = checkout.repo().resolve(numbered.as_ref().unwrap_or(typed).as_bstr())?;
                self.draft(&checkout).dropped(|entry| Some(entry.commit) == id)
            }
            GitDiscard::AllStashes => self.draft(&checkout).dropped(|_| true),
            GitDiscard::Worktree(path) => self.worktree(path),
            GitDiscard::RemoteBranch { remote, branch } => self.draft(&checkout).overwritten(remote, branch.as_ref()),
        }
    }

    fn edits(&mut self, checkout: &Rc<ScannedCheckout>, paths: Paths<'_>, source: Option<&BStr>) -> Result<Changes> {
        let repo = checkout.repo();
        let changes = checkout.changes(paths)?;
        for (name, change) in changes.iter().filter(|(_, change)| change.is_edited || source.is_some()) {
            let path = checkout.path_of(name);
            let is_submodule = change.staged.stages().any(|(_, version)| version.is_submodule());
            if source.is_some() || !matches!(change.staged, Staged::Entry(_)) {
                self.draft(checkout).staged(name.as_bstr(), change)?;
            }
            if let Some(inner) = Location::at(&path).filter(|_| is_submodule) {
                let inner = self.open(inner)?;
                self.edits(&inner, Paths::All, Some("HEAD".into()))?;
            } else if !is_submodule {
                self.replaced(checkout, &path, FileStanding::Edited)?;
                // Content that is only in the index is lost too, though no file has it.
                if look(&path)?.is_none() && change.staged.stages().any(|(_, version)| Some(version) != change.head) {
                    self.losses.add(LossKind::Edited, name);
                }
            }
        }
        let Some(source) = source else { return Ok(changes) };
        if matches!(paths, Paths::All) {
            self.operation(repo)?;
        }
        if source == "HEAD" {
            return Ok(changes);
        }

        let (head, target) = (head_of(repo)?, checked_out(repo, source)?);
        if target.is_some() {
            for (name, change) in untouched(repo, head.commit, target, paths, &changes)? {
                self.committed(checkout, name.as_bstr(), &change)?;
            }
        } else {
            // The line may fetch or make the revision first, and it could have a file anywhere.
            for (path, _) in untracked_files(checkout, paths)? {
                look(&path)?.map_or(Ok(()), |found| self.removed_with_git(&path, &found))?;
            }
        }
        if matches!(paths, Paths::All) {
            self.draft(checkout).leaves(head, target);
        }
        Ok(changes)
    }

    /// git refuses to replace any other untracked file.
    fn ignored_in_the_way(&mut self, checkout: &ScannedCheckout, revision: &BStr) -> Result<()> {
        let repo = checkout.repo();
        if repo.location().work_dir.is_none() {
            return Ok(());
        }
        let Some(target) = checked_out(repo, revision)? else { return self.small_ignored_files(checkout) };
        for difference in repo.differences(repo.head()?, Some(target), Paths::All)?.iter().filter(|it| it.old.is_none())
        {
            let added = checkout.path_of(&difference.path);
            for path in added.ancestors().take_while(|path| *path != checkout.top()) {
                let Some(found) = look(path)? else { continue };
                let is_in_the_way = path == added || !found.is_dir();
                if is_in_the_way && checkout.facts.is_ignored(path, found.is_dir()) && !checkout.tracks(path)? {
                    self.removed_with_git(path, &found)?;
                }
                break;
            }
        }
        Ok(())
    }

    /// For a range, or a revision that is yet to be fetched. What gets committed by mistake is a small file near the top,
    /// such as `.env`, and an ordinary switch or merge must not be stopped for the rest.
    fn small_ignored_files(&mut self, checkout: &ScannedCheckout) -> Result<()> {
        let mut files = untracked_files(checkout, Paths::All)?;
        files.retain(|(_, is_ignored)| *is_ignored);
        files.sort_by_cached_key(|(path, _)| (path.components().count(), path.clone()));
        let largest = LARGEST_GUESS.min(self.settings.max_file.0);
        for (path, _) in files.into_iter().take(MOST_GUESSES) {
            let is_readable = || rustix::fs::access(&path, rustix::fs::Access::READ_OK).is_ok();
            if let Some(found) = look(&path)?.filter(|found| found.len() <= largest && is_readable()) {
                self.file(&path, &found, FileStanding::Ignored, None)?;
            }
        }
        Ok(())
    }

    fn operation(&mut self, repo: &Repo) -> Result<()> {
        for file in OPERATION_FILES.map(|name| repo.location().git_dir.join(name)) {
            look(&file)?.map_or(Ok(()), |found| self.file(&file, &found, FileStanding::GitData, None))?;
        }
        Ok(())
    }

    /// A path with no change of its own, which the command rewrites or removes.
    fn committed(&mut self, checkout: &Rc<ScannedCheckout>, name: &BStr, change: &TrackedChange) -> Result<()> {
        let mark = self.draft(checkout).staged(name, change)?;
        if mark == Some(IndexFlag::SkipWorktree) || change.head.is_some_and(Version::is_submodule) {
            return Ok(());
        }
        self.replaced(
            checkout,
            &checkout.path_of(name),
            change.head.map_or(FileStanding::Unknown, FileStanding::Committed),
        )
    }

    /// `git rm` takes the unchanged files along with the edited ones.
    fn removal(&mut self, checkout: &Rc<ScannedCheckout>, paths: Paths<'_>) -> Result<()> {
        let (repo, changes) = (checkout.repo(), self.edits(checkout, paths, Some("HEAD".into()))?);
        let rest = untouched(repo, repo.head()?, None, paths, &changes)?;
        rest.iter().try_for_each(|(name, change)| self.committed(checkout, name.as_bstr(), change))
    }

    /// A linked worktree goes with its own git folder, which holds its HEAD and its index.
    fn worktree(&mut self, path: &Path) -> Result<()> {
        let Some(location) = Location::at(path) else { return self.removed(path) };
        if location.git_dir == location.common_dir {
            return self.removed(path);
        }
        self.doomed.insert(location.git_dir.clone());
        self.removed(path)?;
        self.removed(&location.git_dir)?;
        let checkout = self.open(location)?;
        let draft = self.draft(&checkout);
        for (name, change) in checkout.changes(Paths::All)? {
            draft.staged(name.as_bstr(), &change)?;
        }
        draft.leaves(head_of(checkout.repo())?, None);
        Ok(())
    }
}

/// What `git checkout NAME` takes, which may be a remote's branch of that name.
fn checked_out(repo: &Repo, name: &BStr) -> Result<Option<ObjectId>> {
    let guessed = || repo.target_of(&RefName::tracking(b"origin", name));
    Ok(repo.resolve(name)?.map_or_else(guessed, |id| Ok(Some(id)))?)
}

/// Each untracked file that is not build output, and whether it is ignored.
fn untracked_files(checkout: &ScannedCheckout, paths: Paths<'_>) -> Result<Vec<(PathBuf, bool)>> {
    let mut files = Vec::new();
    checkout.repo().visit_untracked(checkout.index()?, paths, |found| {
        let path = checkout.path_of(&found.name);
        if found.kind != UntrackedKind::File {
            return !checkout.is_build_output(&path).unwrap_or(false);
        }
        files.extend((!found.is_ignored || !rules::is_output_file(&path)).then_some((path, found.is_ignored)));
        false
    })?;
    Ok(files)
}
