//! The refs, stash entries and index entries that differ from a snapshot.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};

use super::present::Present;
use super::step::{Problems, UndoStep, is_chosen};
use crate::repo::{
    Difference, Index, IndexFlag, Location, ObjectId, Paths, Range, RefName, RefUpdate, Repo, Staged, StashEntry,
    TrackedChange, Worktree,
};
use crate::snapshot::model::{GitState, Head, PathState, Ref, Role, Snapshot, Stashed};
use crate::snapshot::scan::{LossScanner, ScannedCheckout, branch_config, head_of};
use crate::snapshot::storage::SnapshotStore;
use crate::snapshot::{Error, Result};
use crate::sys::Environment;

const REFLOG_MESSAGE: &str = "lanekeeper undo";

pub(super) struct GitWork<'a> {
    saved: &'a GitState,
    checkout: ScannedCheckout,
    /// Each ref as it should be, and where it is now.
    refs: Vec<(Ref, Option<ObjectId>)>,
    /// The branches that stay, because moving them would change another checkout.
    busy: Vec<(RefName, PathBuf)>,
    head: Option<&'a Head>,
    /// Whether HEAD ends at another commit, by itself or with its branch.
    changes_commit: bool,
    stash: Vec<&'a Stashed>,
    index: Vec<(BString, Staged, Option<IndexFlag>)>,
    present_index: Index,
    /// Committed files that the snapshot does not have, and that follow HEAD back: those it has, and those it lacks.
    checked_out: Vec<BString>,
    removed: Vec<BString>,
}

impl<'a> GitWork<'a> {
    /// `None` if the repository is not there.
    pub fn new(saved: &'a GitState, snapshot: &Snapshot, only: &[PathBuf], env: &Environment) -> Result<Option<Self>> {
        let is_ours = |location: &Location| location.common_dir == *saved.repository;
        let own = match &saved.git_dir {
            Some(git_dir) => {
                Location::of(git_dir.to_path_buf(), Some(&saved.checkout)).filter(|_| saved.checkout.is_dir())
            }
            None => Location::at(&saved.checkout),
        };
        let own = own.filter(is_ours);
        let has_checkout = own.is_some();
        let Some(location) = own.or_else(|| Location::find(&saved.repository).filter(is_ours)) else { return Ok(None) };
        let has_index = location.work_dir.is_some();
        let checkout = ScannedCheckout::new(Repo::open(location, env)?);
        let present_index = checkout.repo().full_index()?;
        let mut work = Self {
            saved,
            checkout,
            present_index,
            refs: Vec::new(),
            busy: Vec::new(),
            head: None,
            changes_commit: false,
            stash: Vec::new(),
            index: Vec::new(),
            checked_out: Vec::new(),
            removed: Vec::new(),
        };
        for entry in
            saved.index.iter().filter(|it| has_checkout && is_chosen(&saved.checkout.join(it.path.path()), only))
        {
            let name = entry.path.bytes();
            if (work.staged_at(name), work.flag_at(name)) != (entry.staged, entry.mark) {
                work.index.push((name.to_owned(), entry.staged, entry.mark));
            }
        }
        if only.is_empty() {
            let now = head_of(work.repo())?;
            let switched =
                || saved.refs.iter().find(|it| Some(&it.name) == now.branch.as_ref())?.switched_from.as_ref();
            let then = work.compare_refs(&now, saved.head.as_ref().or_else(switched).filter(|_| has_checkout))?;
            work.check_landing()?;
            work.changes_commit = now.commit != then;
            if has_index {
                work.follow_head(now.commit, then, snapshot)?;
            }
            work.compare_stash()?;
        }
        work.unstage_clashes();
        Ok(Some(work))
    }

    fn check_landing(&self) -> Result<()> {
        let Some(landed) = &self.saved.landed else { return Ok(()) };
        let mut moves =
            self.refs.iter().filter_map(|(wanted, now)| Some((wanted.name.branch()?, (*now)?, wanted.target?)));
        moves.try_for_each(|(target, now, then)| landed.check_move(self.repo(), &target, now, then))
    }

    /// Where a file has become a folder or the reverse, the entries that must go are steps too, and so are saved.
    fn unstage_clashes(&mut self) {
        let coming = self.index.iter().filter(|(_, staged, _)| *staged != Staged::Nothing);
        let mut clashing: BTreeSet<_> =
            coming.flat_map(|(name, ..)| self.present_index.clashing_with(name.as_bstr())).collect();
        self.index.iter().for_each(|(name, ..)| _ = clashing.remove(name));
        clashing.retain(|name| self.saved.index_entry(name.as_bstr()).is_none_or(|it| it.staged == Staged::Nothing));
        self.index.extend(clashing.into_iter().map(|name| (name, Staged::Nothing, None)));
    }

    fn repo(&self) -> &Repo {
        self.checkout.repo()
    }

    fn staged_at(&self, name: &[u8]) -> Staged {
        self.present_index.staged(name.as_bstr())
    }

    fn flag_at(&self, name: &[u8]) -> Option<IndexFlag> {
        self.present_index.flag(name.as_bstr()).filter(|_| matches!(self.staged_at(name), Staged::Entry(_)))
    }

    /// The other checkout that is on this branch, if one is.
    fn busy_with(&self, name: &RefName) -> Result<Option<PathBuf>> {
        let Some(branch) = name.branch() else { return Ok(None) };
        let is_another = |it: &Worktree| it.git_dir != self.repo().location().git_dir && it.path.exists();
        Ok(self.repo().checkouts_of(&branch)?.into_iter().find(is_another).map(|it| it.path))
    }

    /// Returns the commit that HEAD will be at.
    fn compare_refs(&mut self, now: &Head, head: Option<&'a Head>) -> Result<Option<ObjectId>> {
        let mut wanted = self.saved.refs.clone();
        // HEAD needs its branch, but a branch that has merely moved on is left where it is.
        if let Some(Head { branch: Some(name), commit }) = head
            && self.repo().target_of(name)?.is_none()
        {
            wanted.push(Ref { name: name.clone(), target: *commit, config: Vec::new(), switched_from: None });
        }
        for wanted in wanted {
            let at = self.repo().target_of(&wanted.name)?;
            match self.busy_with(&wanted.name)?.filter(|_| now.branch.as_ref() != Some(&wanted.name)) {
                _ if at == wanted.target || self.refs.iter().any(|(known, _)| known.name == wanted.name) => {}
                Some(checkout) => self.busy.push((wanted.name, checkout)),
                None => self.refs.push((wanted, at)),
            }
        }
        self.head = head.filter(|head| head.branch != now.branch || head.branch.is_none() && head.commit != now.commit);
        if let Some(name) = self.head.and_then(|head| head.branch.as_ref())
            && let Some(checkout) = self.busy_with(name)?
        {
            self.busy.push((name.clone(), checkout));
            self.head = None;
        }
        let head = self.head.unwrap_or(now);
        let Some(branch) = &head.branch else { return Ok(head.commit) };
        let moved = self.refs.iter().find(|(wanted, _)| wanted.name == *branch);
        Ok(moved.map_or_else(|| self.repo().target_of(branch), |(wanted, _)| Ok(wanted.target))?)
    }

    /// Commits made since the snapshot changed paths that it knows nothing of. As in `git reset --keep`, those follow
    /// HEAD where nobody has touched them.
    fn follow_head(&mut self, now: Option<ObjectId>, then: Option<ObjectId>, snapshot: &Snapshot) -> Result<()> {
        // A commit that only the snapshot has cannot be compared until its pack is back.
        if now == then || then.is_some_and(|then| self.repo().object_size(then).is_none()) {
            return Ok(());
        }
        let mut differences = self.repo().differences(now, then, Paths::All)?;
        differences.retain(|it| {
            self.saved.index_entry(it.path.as_bstr()).is_none() && self.staged_at(&it.path) == it.old.into()
        });
        if differences.is_empty() {
            return Ok(());
        }
        let changes = self.repo().changes(&self.present_index, Paths::All)?;
        let outside =
            self.repo().outside_sparse_checkout(&differences.iter().map(|it| &it.path).collect::<Vec<_>>())?;
        let deleted = differences.iter().filter(|it| it.new.is_none() && !changes.contains_key(&it.path));
        let deleted: BTreeSet<_> = deleted.map(|it| self.checkout.path_of(&it.path)).collect();
        let goes = |path: &Path| match snapshot.entry(path) {
            Some(saved) => matches!(saved.state, PathState::Absent | PathState::Folder { .. }),
            None => deleted.contains(path),
        };
        let mut present = Present::default();
        for Difference { path: name, old, new } in differences {
            let path = self.checkout.path_of(&name);
            let is_free = present.will_be_free(&path, &goes)?;
            let mark = self.flag_at(&name).or((is_free && outside.contains(&name)).then_some(IndexFlag::SkipWorktree));
            let is_untouched = old.map_or(is_free, |old| !old.is_submodule() && !changes.contains_key(&name));
            if is_untouched && mark != Some(IndexFlag::SkipWorktree) && snapshot.entry(&path).is_none() {
                if new.is_some() { &mut self.checked_out } else { &mut self.removed }.push(name.clone());
            }
            self.index.push((name, new.into(), mark.filter(|_| new.is_some())));
        }
        Ok(())
    }

    fn compare_stash(&mut self) -> Result<()> {
        if !self.saved.stash.is_empty() {
            let present = self.repo().stash_entries()?;
            let differs = |saved: &&Stashed| saved.older.is_some() != present.iter().any(|it| it.commit == saved.id);
            self.stash = self.saved.stash.iter().filter(differs).collect();
            self.stash.sort_by_key(|saved| saved.older);
        }
        Ok(())
    }

    /// With the folders above them, which go if nothing else is in them.
    pub fn files_to_remove(&self) -> Vec<PathBuf> {
        let with_folders = |name: &BString| {
            let path = self.checkout.path_of(name);
            path.ancestors().take_while(|path| *path != self.checkout.top()).map(PathBuf::from).collect::<Vec<_>>()
        };
        self.removed.iter().flat_map(with_folders).collect()
    }

    /// The files that git writes.
    pub fn files_to_check_out(&self) -> impl Iterator<Item = PathBuf> {
        self.checked_out.iter().map(|name| self.checkout.path_of(name))
    }

    pub fn steps(&self) -> Vec<UndoStep> {
        let path = |name: &BString| self.checkout.path_of(name).into();
        let repository = || self.saved.repository.clone();
        let files = self.checked_out.iter().map(|name| UndoStep::Restore { path: path(name) });
        let index = self.index.iter().map(|(name, ..)| UndoStep::Stage { path: path(name) });
        let refs = self.refs.iter().map(|(Ref { name, target, .. }, _)| UndoStep::MoveRef {
            repository: repository(),
            name: name.clone(),
            to: *target,
        });
        let head =
            self.head.map(|head| UndoStep::MoveHead { checkout: self.checkout.top().into(), to: head.to_string() });
        let stash = self.stash.iter().map(|Stashed { message, older, .. }| match older {
            Some(_) => UndoStep::RestoreStash { repository: repository(), message: message.clone() },
            None => UndoStep::DropStash { repository: repository(), message: message.clone() },
        });
        files.chain(index).chain(refs).chain(head).chain(stash).collect()
    }

    pub fn moved_checkout(&self) -> Option<&Path> {
        self.changes_commit.then(|| self.checkout.top())
    }

    pub fn is_blocked(&self) -> bool {
        !self.busy.is_empty()
    }

    /// Notes the present state of all that `apply` changes.
    pub fn scan(&self, scanner: &mut LossScanner<'_>) -> Result<()> {
        let mut present = Present::default();
        for name in &self.checked_out {
            present.scan(&self.checkout.path_of(name), Role::File, scanner)?;
        }
        let checkout = scanner.open(self.repo().location().clone())?;
        let draft = scanner.draft(&checkout);
        draft.state.landed.clone_from(&self.saved.landed);
        if !self.index.is_empty() {
            let changes = self.repo().changes(&self.present_index, Paths::All)?;
            for (name, ..) in &self.index {
                let staged = self.staged_at(name);
                let unchanged =
                    TrackedChange { head: staged.stages().next().map(|(_, it)| it), staged, is_edited: false };
                draft.staged(name.as_bstr(), changes.get(name).unwrap_or(&unchanged))?;
            }
        }
        let is_here = |id: &ObjectId| self.repo().object_size(*id).is_some();
        for (wanted, now) in &self.refs {
            draft.reference(wanted.name.clone(), *now, wanted.target.filter(is_here));
        }
        if let Some(head) = self.head {
            draft.leaves(head_of(self.repo())?, head.commit.filter(is_here));
        }
        let (coming, going): (Vec<&Stashed>, Vec<_>) = self.stash.iter().partition(|saved| saved.older.is_some());
        if !going.is_empty() {
            draft.dropped(|entry| going.iter().any(|saved| saved.id == entry.commit))?;
        }
        draft.state.stash.extend(coming.into_iter().map(|saved| Stashed { older: None, ..saved.clone() }));
        Ok(())
    }

    pub fn add_objects(&self, storage: &SnapshotStore) -> Result<()> {
        if let Some(pack) = &self.saved.pack {
            self.repo().add_pack(storage.contents.read(pack)?)?;
        }
        self.saved
            .blobs
            .iter()
            .try_for_each(|blob| Ok(self.repo().add_blob(&storage.contents.read(blob)?).map(drop)?))
    }

    pub fn apply(&self, problems: &mut Problems) {
        for (name, checkout) in &self.busy {
            problems.add(format_args!("{name} is checked out at {}; run undo there", checkout.display()));
        }
        let moved = self.refs.iter().filter_map(|(wanted, now)| problems.note(self.move_ref(wanted, *now))).count();
        if moved == self.refs.len() {
            problems.note(self.restore_checkout());
        }
        problems.note(self.restore_stash());
    }

    /// A pack holds only what no other ref had, so the history behind it may have gone since.
    fn require_whole(&self, id: ObjectId) -> Result<()> {
        let hidden = self.repo().sound_references(&[RefName::root()])?.into_values().collect();
        self.repo().size_of(&Range { tips: vec![id], hidden }, u64::MAX).map(drop).map_err(|_| Error::HistoryGone(id))
    }

    fn move_ref(&self, wanted: &Ref, now: Option<ObjectId>) -> Result<()> {
        wanted.target.map_or(Ok(()), |target| self.require_whole(target))?;
        self.repo().update_refs([RefUpdate::swap(wanted.name.clone(), now, wanted.target)], REFLOG_MESSAGE)?;
        if wanted.target.is_none() {
            let stale = branch_config(self.repo(), &wanted.name);
            return stale.iter().try_for_each(|(key, _)| Ok(self.repo().set_local_config(key, None)?));
        }
        let mut missing = wanted.config.iter().filter(|(key, _)| self.repo().config(key).is_none());
        missing.try_for_each(|(key, value)| Ok(self.repo().set_local_config(key, Some(value))?))
    }

    fn restore_checkout(&self) -> Result<()> {
        let repo = self.repo();
        match self.head {
            Some(Head { branch: Some(branch), .. }) => repo.attach_head(branch, REFLOG_MESSAGE)?,
            Some(Head { commit: Some(commit), .. }) => {
                self.require_whole(*commit)?;
                repo.detach_head(*commit, REFLOG_MESSAGE)?;
            }
            _ => {}
        }
        if !self.index.is_empty() {
            repo.stage(&self.index)?;
            repo.check_out_files(&self.checked_out)?;
            repo.refresh_index()?;
        }
        Ok(())
    }

    fn restore_stash(&self) -> Result<()> {
        if self.stash.is_empty() {
            return Ok(());
        }
        let mut entries = self.repo().stash_entries()?;
        for Stashed { id, message, older } in &self.stash {
            entries.retain(|entry| entry.commit != *id);
            if let Some(older) = older {
                self.require_whole(*id)?;
                entries.insert(
                    entries.len().saturating_sub(*older),
                    StashEntry { message: message.as_str().into(), ..self.repo().stash_commit(*id)? },
                );
            }
        }
        Ok(self.repo().set_stash_entries(&entries)?)
    }
}

pub(super) fn repo_missing_message(saved: &GitState, storage: &SnapshotStore) -> String {
    let pack =
        saved.pack.map(|pack| format!(" Its commits are in the pack {}.", storage.contents.path(&pack).display()));
    let (repository, pack) = (saved.repository.display(), pack.unwrap_or_default());
    format!("{repository} is gone, so its refs and index were not restored; clone it there and undo again.{pack}")
}
