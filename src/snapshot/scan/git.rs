//! Scanning what git discards: edits, the index, refs and stash entries.

use std::fs;
use std::path::Path;
use std::rc::Rc;

use bstr::{BStr, BString, ByteSlice};

use super::checkout::{FileStanding, ScannedCheckout};
use super::draft::{head_of, untouched};
use super::files::look;
use super::scanner::LossScanner;
use crate::repo::{
    BranchName, Changes, Clean, IndexFlag, Location, ObjectId, Paths, RefName, Repo, Staged, TrackedChange, Version,
};
use crate::rules::{GitDiscard, GitPlace, Overlooked};
use crate::snapshot::losses::LossKind;
use crate::snapshot::model::Weight;
use crate::snapshot::{Error, Result};
use crate::sys::fs::{is_absent, resolve};

impl LossScanner<'_> {
    pub(super) fn git(&mut self, place: &GitPlace, what: &GitDiscard) -> Result<()> {
        self.weigh(Weight::Work);
        // The line may make the folder or the repository first, as `git clone` and `git init` do.
        let dir = resolve(&place.dir);
        let is_there = look(&dir)?.is_some();
        let Some(location) = Location::as_git_uses(&dir, place.git_dir.as_deref(), place.work_tree.as_deref()) else {
            self.losses.may_be_more = true;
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
        self.losses.may_be_more |= !is_there || !names_what_is_there(&checkout, &dir, what)?;
        match what {
            GitDiscard::Edits { pathspecs, source } => {
                self.edits(&checkout, paths(&dir, pathspecs), source.as_ref().map(|source| source.as_bstr())).map(drop)
            }
            GitDiscard::Removal(pathspecs) => self.removal(&checkout, Paths::Typed { dir: &dir, pathspecs }),
            GitDiscard::IgnoredInTheWay(_) | GitDiscard::AnyIgnored if !is_there => Ok(()),
            GitDiscard::AnyIgnored => self.small_ignored_files(&checkout),
            GitDiscard::Overlooked { pathspecs, kind } => self.overlooked(&checkout, paths(&dir, pathspecs), *kind),
            GitDiscard::SubmoduleFolders(pathspecs) => self.submodule_folders(&checkout, paths(&dir, pathspecs)),
            GitDiscard::SubmoduleEdits(pathspecs) => self.submodule_edits(&checkout, paths(&dir, pathspecs)),
            GitDiscard::Operation(ending) => self.given_up(&checkout, *ending),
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
                    self.operation_files(checkout.repo())?;
                }
                // `git branch -D @{-1}` names its branch by a revision.
                let name = match name.contains_str("@{") {
                    true => checkout.repo().ref_named(BranchName::typed(name).bytes())?,
                    false => RefName::new(name),
                };
                self.draft(&checkout).moved(name, to.as_ref())
            }
            GitDiscard::RefsIn(folder) => {
                for (name, target) in checkout.repo().sound_references(&[RefName::new(folder)])? {
                    self.draft(&checkout).reference(name, Some(target), None);
                }
                Ok(())
            }
            GitDiscard::StashEntry(typed) => {
                let numbered = typed.iter().all(u8::is_ascii_digit).then(|| format!("stash@{{{typed}}}").into());
                let id = checkout.repo().resolve(numbered.as_ref().unwrap_or(typed).as_bstr())?;
                self.draft(&checkout).dropped(|entry| Some(entry.commit) == id)
            }
            GitDiscard::AllStashes => self.draft(&checkout).dropped(|_| true),
            GitDiscard::Worktree(path) => self.worktree(path),
            GitDiscard::MissingWorktrees => self.missing_worktrees(checkout.repo().location()),
            GitDiscard::RemoteBranch { remote, branch } => self.draft(&checkout).overwritten(remote, branch.as_ref()),
        }
    }

    pub(super) fn edits(
        &mut self,
        checkout: &Rc<ScannedCheckout>,
        paths: Paths<'_>,
        source: Option<&BStr>,
    ) -> Result<Changes> {
        let repo = checkout.repo();
        let changes = checkout.changes(paths)?;
        for (name, change) in changes.iter().filter(|(_, change)| change.is_edited || source.is_some()) {
            let path = checkout.path_of(name);
            let is_submodule = change.staged.stages().any(|(_, version)| version.is_submodule());
            if source.is_some() || !matches!(change.staged, Staged::Entry(_)) {
                self.draft(checkout).staged(name.as_bstr(), change)?;
            }
            self.losses.may_be_more |= is_submodule;
            self.note_untouched_conflict(checkout, name.as_bstr(), change, source.is_some());
            if let Some(inner) = Location::at(&path).filter(|_| is_submodule) {
                let inner = self.open(inner)?;
                self.edits(&inner, Paths::All, Some("HEAD".into()))?;
            } else if !is_submodule || look(&path)?.is_some_and(|found| !found.is_dir()) {
                self.replaced(checkout, &path, FileStanding::Edited)?;
                // Content that is only in the index is lost too, though no file has it.
                if look(&path)?.is_none() && change.staged.stages().any(|(_, version)| Some(version) != change.head) {
                    self.losses.add(LossKind::Edited, name);
                }
            }
        }
        let Some(source) = source else { return Ok(changes) };
        if matches!(paths, Paths::All) {
            self.operation_files(repo)?;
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
            for path in checkout.untracked_files(paths, usize::MAX)?.into_iter().map(|file| file.path) {
                look(&path)?.map_or(Ok(()), |found| self.removed_with_git(&path, &found))?;
            }
        }
        if matches!(paths, Paths::All) {
            self.draft(checkout).leaves(head, target);
        }
        Ok(changes)
    }

    fn overlooked(&mut self, checkout: &Rc<ScannedCheckout>, paths: Paths<'_>, kind: Overlooked) -> Result<()> {
        for (name, change) in checkout.changes(paths)? {
            let is_lost = match (kind, change.staged) {
                (Overlooked::HiddenEdits, _) => change.is_edited && checkout.index()?.flag(name.as_bstr()).is_some(),
                (Overlooked::Conflicts, staged) => matches!(staged, Staged::Conflict(_)),
                (Overlooked::StagedVersions, Staged::Entry(staged)) => change.is_edited && change.head != Some(staged),
                (Overlooked::StagedVersions, _) => false,
            };
            if !is_lost || change.staged.stages().any(|(_, version)| version.is_submodule()) {
                continue;
            }
            self.draft(checkout).staged(name.as_bstr(), &change)?;
            self.replaced(checkout, &checkout.path_of(&name), FileStanding::Edited)?;
        }
        Ok(())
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

    fn removal(&mut self, checkout: &Rc<ScannedCheckout>, paths: Paths<'_>) -> Result<()> {
        self.tracked(checkout, paths)?;
        self.submodule_folders(checkout, paths)
    }

    /// The unchanged files along with the edited ones, and their index entries.
    pub(super) fn tracked(&mut self, checkout: &Rc<ScannedCheckout>, paths: Paths<'_>) -> Result<()> {
        let (repo, changes) = (checkout.repo(), self.edits(checkout, paths, Some("HEAD".into()))?);
        let rest = untouched(repo, repo.head()?, None, paths, &changes)?;
        rest.iter().try_for_each(|(name, change)| self.committed(checkout, name.as_bstr(), change))
    }
}

/// Whether the scan finds each thing that a discard names. If not, git may still find something by that name.
fn names_what_is_there(checkout: &ScannedCheckout, dir: &Path, what: &GitDiscard) -> Result<bool> {
    let repo = checkout.repo();
    let has_files = |pathspecs: &[BString], source: Option<ObjectId>| -> Result<bool> {
        let paths = paths(dir, pathspecs);
        Ok(pathspecs.is_empty()
            || !repo.entries(checkout.index()?, paths, |_| true)?.is_empty()
            || !repo.differences(None, source, paths)?.is_empty())
    };
    Ok(match what {
        GitDiscard::Edits { pathspecs, source: Some(source) } => {
            let source = checked_out(repo, source.as_bstr())?;
            source.is_some() && has_files(pathspecs, source)?
        }
        GitDiscard::Edits { pathspecs, source: None } | GitDiscard::Removal(pathspecs) => has_files(pathspecs, None)?,
        GitDiscard::Ref { name, to } => {
            let to = to.as_ref().map(|to| repo.resolve(to.as_bstr())).transpose()?;
            repo.target_of(&RefName::new(name))?.is_some() && to != Some(None)
        }
        _ => true,
    })
}

/// No pathspecs stand for the whole checkout.
fn paths<'a>(dir: &'a Path, pathspecs: &'a [BString]) -> Paths<'a> {
    if pathspecs.is_empty() { Paths::All } else { Paths::Typed { dir, pathspecs } }
}

/// What `git checkout NAME` takes, which may be a remote's branch of that name.
fn checked_out(repo: &Repo, name: &BStr) -> Result<Option<ObjectId>> {
    let guessed = || repo.target_of(&RefName::tracking(b"origin", name));
    Ok(repo.resolve(name)?.map_or_else(guessed, |id| Ok(Some(id)))?)
}
