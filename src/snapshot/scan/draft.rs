//! What goes of one checkout's git state: index entries, refs, stash entries, and the commits that only they keep.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use bstr::{BStr, BString, ByteSlice};

use super::checkout::ScannedCheckout;
use crate::policy::settings::Snapshots;
use crate::repo::{Changes, IndexFlag, ObjectId, Paths, Range, RefName, Repo, Staged, StashEntry, TrackedChange};
use crate::snapshot::Result;
use crate::snapshot::losses::{LossKind, Losses, Need};
use crate::snapshot::model::{GitState, Head, IndexEntry, Name, Ref, RemoteTip, Stashed};

/// History up to this size is not worth asking git how well it packs.
const SMALL_HISTORY: u64 = 16 << 20;

/// One checkout's git state, before its blobs and commits are copied.
pub struct GitDraft {
    pub checkout: Rc<ScannedCheckout>,
    pub state: GitState,
    pub need: Need,
    /// The staged blobs that no commit has, each with a path and its size.
    pub blobs: BTreeMap<ObjectId, (Name, u64)>,
    /// What to pack, and about how large that is.
    pub history: Option<(Range, u64)>,
    index: BTreeMap<BString, IndexEntry>,
    /// The commits that lose a ref, and those that gain one.
    moves: Range,
}

/// The paths that differ between HEAD and another commit, and are not among the `changes`.
pub(super) fn untouched(
    repo: &Repo,
    head: Option<ObjectId>,
    other: Option<ObjectId>,
    paths: Paths<'_>,
    changes: &Changes,
) -> Result<Changes> {
    let differences = repo.differences(head, other, paths)?.into_iter().filter(|it| !changes.contains_key(&it.path));
    Ok(differences
        .map(|it| (it.path, TrackedChange { head: it.old, staged: it.old.into(), is_edited: false }))
        .collect())
}

pub fn head_of(repo: &Repo) -> Result<Head> {
    Ok(Head { branch: repo.symbolic_target(&RefName::head())?, commit: repo.head()? })
}

/// The config that `git branch -D` deletes with the ref, as keys and values.
pub fn branch_config(repo: &Repo, name: &RefName) -> Vec<(String, String)> {
    let Some(branch) = name.branch() else { return Vec::new() };
    let keys = ["remote", "merge", "pushRemote", "rebase", "description"].map(|key| format!("branch.{branch}.{key}"));
    keys.into_iter().filter_map(|key| repo.config(&key).map(|value| (key, value.to_string()))).collect()
}

impl GitDraft {
    pub(super) fn new(checkout: Rc<ScannedCheckout>, need: Need) -> Self {
        let state = GitState::new(checkout.repo().location());
        Self {
            checkout,
            state,
            need,
            blobs: BTreeMap::new(),
            history: None,
            index: BTreeMap::new(),
            moves: Range::default(),
        }
    }

    /// Notes an index entry, and returns its mark.
    pub fn staged(&mut self, name: &BStr, change: &TrackedChange) -> Result<Option<IndexFlag>> {
        let (path, staged) = (Name::new(name), change.staged);
        let mark = self.checkout.index()?.flag(name).filter(|_| matches!(staged, Staged::Entry(_)));
        for (_, version) in staged.stages().filter(|(_, it)| change.head.is_none_or(|head| head.id != it.id)) {
            let size = self.checkout.repo().object_size(version.id).filter(|_| !version.is_submodule());
            self.blobs.extend(size.map(|size| (version.id, (path.clone(), size))));
        }
        self.index.insert(name.to_owned(), IndexEntry { path, staged, mark });
        Ok(mark)
    }

    /// HEAD goes to `to`, and no branch moves with it.
    pub fn leaves(&mut self, head: Head, to: Option<ObjectId>) {
        self.moves.tips.extend(head.commit.filter(|_| head.branch.is_none()));
        self.moves.hidden.extend(to);
        self.state.head = Some(head);
    }

    pub(super) fn moved(&mut self, name: RefName, to: Option<&BString>) -> Result<()> {
        let checkout = self.checkout.clone();
        let repo = checkout.repo();
        let old = repo.target_of(&name)?;
        // With a target that is not known yet, all that the ref has counts as lost.
        let to = to.map(|to| repo.resolve(to.as_bstr())).transpose()?.flatten();
        if old.is_none() || old == to {
            return Ok(());
        }
        let head = head_of(repo)?;
        if name != RefName::head() {
            let switched_from = Some(head).filter(|head| to.is_some() && head.branch.as_ref() != Some(&name));
            self.reference(name, old, to).switched_from = switched_from;
            return Ok(());
        }
        // A reset rewrites the index, too. One that discards edits has been through all this already.
        if self.state.head.is_none() && repo.location().work_dir.is_some() {
            let changes = checkout.changes(Paths::All)?;
            let mut entries = untouched(repo, old, to.or(old), Paths::All, &changes)?;
            entries.extend(changes);
            entries.iter().try_for_each(|(name, change)| self.staged(name.as_bstr(), change).map(drop))?;
        }
        if let Some(branch) = &head.branch {
            self.reference(branch.clone(), old, to);
        }
        self.leaves(head, to);
        Ok(())
    }

    /// A ref goes from `old` to `to`.
    pub fn reference(&mut self, name: RefName, old: Option<ObjectId>, to: Option<ObjectId>) -> &mut Ref {
        let config = branch_config(self.checkout.repo(), &name);
        self.moves.tips.extend(old);
        self.moves.hidden.extend(to);
        self.state.refs.retain(|known| known.name != name);
        self.state.refs.push_mut(Ref { name, target: old, config, switched_from: None })
    }

    pub fn dropped(&mut self, goes: impl Fn(&StashEntry) -> bool) -> Result<()> {
        for (older, entry) in self.checkout.repo().stash_entries()?.iter().rev().enumerate() {
            let stashed = Stashed { id: entry.commit, message: entry.message.to_string(), older: Some(older) };
            if goes(entry) && !self.state.stash.contains(&stashed) {
                self.state.stash.push(stashed);
            }
        }
        Ok(())
    }

    pub(super) fn overwritten(&mut self, remote: &BString, branch: Option<&BString>) -> Result<()> {
        let folder = RefName::tracking(remote, b"");
        for (name, commit) in self.checkout.repo().references(&folder)? {
            let Some(name) = name.within(&folder).filter(|name| branch.is_none_or(|it| it == name)) else { continue };
            let tip = RemoteTip { remote: Name::new(remote), branch: Name::new(name), commit };
            if !self.state.remote_tips.contains(&tip) {
                self.state.remote_tips.push(tip);
                self.moves.tips.push(commit);
            }
        }
        Ok(())
    }

    /// Works out which commits nothing will keep. That waits until the end, since two refs may go together.
    pub(super) fn finish(&mut self, losses: &mut Losses, settings: &Snapshots) -> Result<()> {
        self.state.index = std::mem::take(&mut self.index).into_values().collect();
        let GitState { refs, stash, remote_tips, .. } = &self.state;
        let stash = stash.iter().filter(|entry| entry.older.is_some());
        stash.clone().for_each(|entry| losses.add(LossKind::Stash, &entry.message));
        for RemoteTip { remote, branch, commit } in remote_tips {
            losses.add(LossKind::RemoteBranch, format_args!("{remote}/{branch} at {}", commit.short()));
        }
        let mut range = std::mem::take(&mut self.moves);
        if range.tips.is_empty() && stash.clone().next().is_none() {
            return Ok(());
        }

        let tracking = remote_tips.iter().map(|tip| RefName::tracking(tip.remote.bytes(), tip.branch.bytes()));
        let going: BTreeSet<_> = refs
            .iter()
            .map(|it| it.name.clone())
            .chain(tracking)
            .chain([RefName::stash(), RefName::latest_point()])
            .collect();
        let repo = self.checkout.repo();
        let all = repo.sound_references(&[RefName::root()])?;
        // A symbolic ref, or a name in another case, takes along a ref that seems to stay.
        losses.may_be_more |= refs.iter().any(|it| !all.contains_key(&it.name));
        let staying = all.into_iter().filter(|(name, _)| !going.contains(name));
        range.hidden.extend(staying.map(|(_, target)| target));
        for commit in repo.commits_in(&range)? {
            losses.add(LossKind::Commit, format_args!("{} {}", commit.short(), repo.subject_of(commit)?));
        }
        range.tips.extend(stash.map(|entry| entry.id));
        let size = repo.size_of(&range, SMALL_HISTORY.min(settings.max_file.0).min(settings.max_snapshot.0))?;
        self.history = (size > 0).then_some((range, size));
        Ok(())
    }
}
