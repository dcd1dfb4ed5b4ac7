//! Which tracked paths differ between HEAD, the index and the files.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::time::SystemTime;

use bstr::{BStr, BString, ByteSlice};
use gix::index::Entry;
use gix::status::plumbing::index_as_worktree;
use gix::status::plumbing::index_as_worktree::traits::{FastEq, SubmoduleStatus};
use gix::status::plumbing::index_as_worktree::{Change, Context, EntryStatus, Options, Record, Recorder};

use super::error::{Doing, Result};
use super::id::{ObjectId, Version};
use super::index::{Index, IndexFlag, Staged, flag_of, version_of};
use super::modes::Modes;
use super::names::path_of;
use super::pathspec::{Paths, Scope};
use super::preload::{ENTRIES_PER_THREAD, Preload, preload};
use super::repository::Repo;
use crate::sys::fs::is_masked;

/// A tracked path at which HEAD, the index and the file do not all agree.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TrackedChange {
    pub head: Option<Version>,
    pub staged: Staged,
    /// The file differs from the index, or is gone.
    pub is_edited: bool,
}

/// By path from the top.
pub type Changes = BTreeMap<BString, TrackedChange>;

/// Whose question a status answers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum View {
    /// What a reset would lose: edits that an index flag hides count, and untracked files in a submodule do not.
    AtRisk,
    /// What `git status --ignore-submodules=none` shows.
    Shown,
}

/// Has gix report every submodule, each of which then gets a status of its own.
#[derive(Clone)]
struct EverySubmodule;

impl SubmoduleStatus for EverySubmodule {
    type Output = ();

    fn status(&mut self, _: &Entry, _: &BStr) -> gix::Result<Option<()>> {
        Ok(Some(()))
    }
}

impl Repo {
    /// The changes to tracked files, with the edits that an index flag hides from git.
    pub fn changes(&self, index: &Index, paths: Paths<'_>) -> Result<Changes> {
        self.status(index, paths, View::AtRisk)
    }

    /// All the changes, and from the same pass the permissions that git does not keep.
    pub fn changes_and_modes(&self, index: &Index) -> Result<(Changes, Modes)> {
        self.compare(index, Paths::All, View::AtRisk)
    }

    /// The paths that are staged, edited or untracked, and submodules that hold any such.
    pub fn uncommitted(&self) -> Result<Vec<PathBuf>> {
        let index = self.index()?;
        let mut paths = self.visible_untracked(&index)?;
        paths.extend(self.status(&index, Paths::All, View::Shown)?.keys().map(|name| path_of(name).to_owned()));
        paths.sort();
        paths.dedup();
        Ok(paths)
    }

    pub(super) fn status(&self, index: &Index, paths: Paths<'_>, view: View) -> Result<Changes> {
        Ok(self.compare(index, paths, view)?.0)
    }

    fn compare(&self, index: &Index, paths: Paths<'_>, view: View) -> Result<(Changes, Modes)> {
        let mut scope = self.scope(paths)?;
        let mut changes = self.staged_changes(index, &mut scope)?;
        let (edited, modes) = self.edited(index, &scope, view)?;
        for name in edited.into_iter().chain(self.hidden_edits(index, &mut scope, view)?) {
            let staged = index.staged(name.as_bstr());
            changes.entry(name).or_insert(TrackedChange { head: staged.entry(), staged, is_edited: true }).is_edited =
                true;
        }
        Ok((changes, modes))
    }

    /// HEAD against the index. A folder is passed over where git has noted in the index that it has HEAD's tree.
    fn staged_changes(&self, index: &Index, scope: &mut Scope) -> Result<Changes> {
        let (history, entries) = (self.objects().reader(), index.0.entries());
        let (mut committed, mut is_settled) = (HashMap::<BString, Version>::new(), vec![false; entries.len()]);
        let root = self.head()?.map(|head| self.tree_of(head)).transpose()?;
        let mut folders = Vec::from_iter(root.map(|tree| (Vec::new(), tree, index.0.tree())));
        while let Some((prefix, tree, noted)) = folders.pop() {
            if noted.is_some_and(|noted| noted.num_entries.is_some() && noted.id == tree.0) || !scope.may_enter(&prefix)
            {
                is_settled[index.0.prefixed_entries_range(prefix.as_bstr()).unwrap_or_default()].fill(true);
                continue;
            }
            let noted: HashMap<_, _> = noted.iter().flat_map(|it| &it.children).map(|it| (&it.name[..], it)).collect();
            for (name, version) in history.entries(tree)? {
                if version.is_folder() {
                    folders.push(([&prefix[..], &name, b"/"].concat(), version.id, noted.get(&name[..]).copied()));
                } else {
                    committed.insert([&prefix[..], &name].concat().into(), version);
                }
            }
        }

        let mut changes = Changes::new();
        let mut compare = |name: &BStr, head: Option<Version>, staged: Staged| {
            let is_submodule = head.into_iter().chain(staged.stages().map(|(_, it)| it)).any(Version::is_submodule);
            if staged != head.into() && scope.holds(name, is_submodule) {
                changes.entry(name.to_owned()).or_insert(TrackedChange { head, staged, is_edited: false });
            }
        };
        for (entry, _) in entries.iter().zip(is_settled).filter(|(_, is_settled)| !is_settled) {
            let name = entry.path(&index.0);
            if entry.mode.is_sparse() {
                for (name, version) in history.files_in(ObjectId(entry.id), name)? {
                    compare(name.as_bstr(), committed.remove(&name), Staged::Entry(version));
                }
            } else {
                // A look-up is needed only for a conflict, or for what may be `git add -N`.
                let is_plain = entry.stage_raw() == 0 && !entry.id.is_empty_blob();
                let staged = if is_plain { Staged::Entry(version_of(entry)) } else { index.staged(name) };
                compare(name, committed.remove(name), staged);
            }
        }
        committed.into_iter().for_each(|(name, version)| compare(name.as_bstr(), Some(version), Staged::Nothing));
        Ok(changes)
    }

    /// The index against the files.
    fn edited(&self, index: &Index, scope: &Scope, view: View) -> Result<(Vec<BString>, Modes)> {
        let top = self.work_dir()?;
        let mut options = Options {
            fs: self.gix.filesystem_options().doing("read the file system's settings")?,
            stat: self.gix.stat_options().doing("read the file system's settings")?,
            ..Default::default()
        };
        // Whole seconds would miss some edits, and have each file of a new checkout read again.
        options.stat.use_nsec = true;
        let Preload { suspects, modes } = preload(&index.0, scope.0.common_prefix(), top, options.stat);
        let modes = Modes::of(&modes);
        if suspects.entries().is_empty() {
            return Ok((Vec::new(), modes));
        } else if suspects.entries().len() < ENTRIES_PER_THREAD {
            options.thread_limit = Some(1);
        }
        let (mut stack, mut found) = (self.attribute_stack(index)?, Recorder::default());
        let (pathspec, filter, should_interrupt) = (scope.0.clone(), self.conversions()?, &AtomicBool::new(false));
        let context = Context { pathspec, stack: stack.clone(), filter, should_interrupt };
        let (objects, progress) = (self.gix.objects.clone(), &mut gix::progress::Discard);
        index_as_worktree(&suspects, top, &mut found, FastEq, EverySubmodule, objects, progress, context, options)
            .doing(format!("compare the files in {} with the index", top.display()))?;

        let (mut edited, mut doubtful) = (Vec::new(), Vec::new());
        for Record { entry, relative_path: name, status, .. } in found.records {
            let has_its_size = || {
                let found = fs::symlink_metadata(top.join(path_of(name)));
                found.is_ok_and(|it| it.is_file() && [0, it.len() as u32].contains(&entry.stat.size))
            };
            match status {
                EntryStatus::NeedsUpdate(_) => {}
                EntryStatus::Change(Change::SubmoduleModification(())) => {
                    edited.extend(self.is_submodule_edited(name, ObjectId(entry.id), view)?.then_some(name));
                }
                EntryStatus::Change(Change::Modification { executable_bit_changed: false, .. }) if has_its_size() => {
                    doubtful.push((name, ObjectId(entry.id)));
                }
                _ => edited.push(name),
            }
        }
        // A filter program may yet make of such a file what the index has.
        let filtered = self.filtered(&mut stack, doubtful.iter().map(|(name, _)| name.as_bytes()), &[])?;
        edited.extend(doubtful.into_iter().filter(|(name, id)| filtered.get(*name) != Some(id)).map(|(name, _)| name));
        Ok((edited.into_iter().map(BStr::to_owned).collect(), modes))
    }

    fn is_submodule_edited(&self, name: &BStr, staged: ObjectId, view: View) -> Result<bool> {
        let Some(inner) = self.submodule_at(path_of(name))? else {
            // One that has lost its git folder could hold anything.
            return Ok(self.work_dir()?.join(path_of(name)).join(".git").is_file());
        };
        Ok(inner.head()? != Some(staged)
            || match view {
                View::AtRisk => !inner.changes(&inner.index()?, Paths::All)?.is_empty(),
                View::Shown => !inner.uncommitted()?.is_empty(),
            })
    }

    /// The flagged files that differ from the index. gix passes over them all, but `git reset` may not.
    fn hidden_edits(&self, Index(index): &Index, scope: &mut Scope, view: View) -> Result<Vec<BString>> {
        let (top, is_sparse) = (self.work_dir()?, self.config_flag("core.sparseCheckout"));
        // In a sparse checkout, git drops the flag of a file that is there.
        let counts = |flag: &IndexFlag| view == View::AtRisk || is_sparse && *flag == IndexFlag::SkipWorktree;
        let is_edited = |entry: &Entry, flag| {
            let path = top.join(path_of(entry.path(index)));
            let Ok(found) = fs::symlink_metadata(&path) else { return flag == IndexFlag::AssumeUnchanged };
            // An edit in the second that the index was written leaves no trace in the time.
            let is_settled = i64::from(entry.stat.mtime.secs) < index.timestamp().unix_seconds();
            let same_stat = found.len() == u64::from(entry.stat.size)
                && found.modified().is_ok_and(|at| at == SystemTime::from(entry.stat.mtime));
            !(same_stat && is_settled || is_masked(&path) || self.holds_blob(&path, ObjectId(entry.id)))
        };
        let files = index.entries().iter().filter(|entry| !entry.mode.is_sparse() && !entry.mode.is_submodule());
        let edited = files.filter(|entry| {
            flag_of(entry)
                .filter(counts)
                .is_some_and(|flag| scope.holds(entry.path(index), false) && is_edited(entry, flag))
        });
        Ok(edited.map(|entry| entry.path(index).to_owned()).collect())
    }
}
