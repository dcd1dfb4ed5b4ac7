//! Scanning what git discards: edits, the index, refs, stash entries and worktrees.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::rc::Rc;

use bstr::{BStr, BString, ByteSlice};

use super::{Checkout, LossScanner, Standing, look};
use crate::repo::changes::{Change, Mark, Oid, Paths, Reach, Staged, StashEntry, Version};
use crate::repo::{Location, Repo};
use crate::rules::{CleanDepth, GitDiscard, Ignored};
use crate::snapshot::Result;
use crate::snapshot::losses::{Kind, Losses};
use crate::snapshot::model::{GitState, Head, IndexEntry, Name, Ref, RemoteTip, Stashed, Weight};

/// The files by which git knows that a merge or a pick is under way. A reset removes them.
const OPERATION_FILES: [&str; 6] =
    ["MERGE_HEAD", "MERGE_MODE", "MERGE_MSG", "SQUASH_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD"];

type Changes = BTreeMap<BString, Change>;

/// One checkout's git state, before its blobs and commits are copied.
pub struct Draft {
    pub checkout: Rc<Checkout>,
    pub state: GitState,
    /// The staged blobs that no commit has, each with a path and its size.
    pub blobs: BTreeMap<Oid, (Name, u64)>,
    /// What to pack, and about how large that is.
    pub history: Option<(Reach, u64)>,
    index: BTreeMap<BString, IndexEntry>,
    /// The commits that lose a ref, and those that gain one.
    moves: Reach,
}

impl LossScanner<'_> {
    pub(super) fn git(&mut self, dir: &Path, what: &GitDiscard) -> Result<()> {
        self.weigh(Weight::Work);
        // Where there is no folder or no repository, git fails and discards nothing.
        let Ok(dir) = dir.canonicalize() else { return Ok(()) };
        let Some(checkout) = self.checkout(&dir)? else { return Ok(()) };
        match what {
            GitDiscard::Edits { pathspecs, source } => {
                let paths = if pathspecs.is_empty() { Paths::All } else { Paths::Typed { dir: &dir, pathspecs } };
                self.edits(&checkout, paths, source.as_ref().map(|source| source.as_bstr())).map(drop)
            }
            GitDiscard::Removal(pathspecs) => self.removal(&checkout, Paths::Typed { dir: &dir, pathspecs }),
            GitDiscard::IgnoredInTheWay(revision) => self.ignored_in_the_way(&checkout, revision.as_bstr()),
            GitDiscard::Untracked { pathspecs, excludes, ignored, depth } => {
                for path in checkout.repo().cleaned(&dir, &clean_options(excludes, *ignored, *depth), pathspecs)? {
                    look(&path)?.map_or(Ok(()), |found| self.removed_with_git(&path, &found))?;
                }
                Ok(())
            }
            GitDiscard::Ref { name, to } => {
                if name == "HEAD" {
                    self.operation(checkout.repo())?;
                }
                self.draft(&checkout).moved(name.as_bstr(), to.as_ref())
            }
            GitDiscard::StashEntry(typed) => {
                let numbered = typed.iter().all(u8::is_ascii_digit).then(|| format!("stash@{{{typed}}}").into());
                let id = checkout.repo().object_named(numbered.as_ref().unwrap_or(typed).as_bstr())?;
                self.draft(&checkout).dropped(|entry| Some(entry.id) == id)
            }
            GitDiscard::AllStashes => self.draft(&checkout).dropped(|_| true),
            GitDiscard::Worktree(path) => self.worktree(path),
            GitDiscard::RemoteBranch { remote, branch } => self.draft(&checkout).overwritten(remote, branch.as_ref()),
        }
    }

    fn edits(&mut self, checkout: &Rc<Checkout>, paths: Paths<'_>, source: Option<&BStr>) -> Result<Changes> {
        let repo = checkout.repo();
        let changes = repo.changes(paths)?;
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
                self.replaced(checkout, &path, Standing::Edited)?;
                // Content that is only in the index is lost too, though no file has it.
                if look(&path)?.is_none() && change.staged.stages().any(|(_, version)| Some(version) != change.head) {
                    self.losses.add(Kind::Edited, name);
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

        let Some(target) = checked_out(repo, source)? else { return Ok(changes) };
        let head = head_of(repo)?;
        for (name, change) in untouched(repo, head.commit, Some(target), paths, &changes)? {
            self.committed(checkout, name.as_bstr(), &change)?;
        }
        if matches!(paths, Paths::All) {
            self.draft(checkout).leaves(head, Some(target));
        }
        Ok(changes)
    }

    /// git refuses to replace any other untracked file.
    fn ignored_in_the_way(&mut self, checkout: &Checkout, revision: &BStr) -> Result<()> {
        let repo = checkout.repo();
        // What names no single commit, such as a range, is for git to judge.
        let Ok(Some(target)) = checked_out(repo, revision) else { return Ok(()) };
        let differences = repo.differences(repo.head()?.map(Oid), Some(target), Paths::All)?;
        for (name, _) in differences.iter().filter(|(_, difference)| difference.old.is_none()) {
            let added = checkout.path_of(name);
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

    fn operation(&mut self, repo: &Repo) -> Result<()> {
        for file in OPERATION_FILES.map(|name| repo.location().git_dir.join(name)) {
            look(&file)?.map_or(Ok(()), |found| self.file(&file, &found, Standing::GitData, None))?;
        }
        Ok(())
    }

    /// A path with no change of its own, which the command rewrites or removes.
    fn committed(&mut self, checkout: &Rc<Checkout>, name: &BStr, change: &Change) -> Result<()> {
        let mark = self.draft(checkout).staged(name, change)?;
        if mark == Some(Mark::SkipWorktree) || change.head.is_some_and(Version::is_submodule) {
            return Ok(());
        }
        self.replaced(checkout, &checkout.path_of(name), change.head.map_or(Standing::Unknown, Standing::Committed))
    }

    /// `git rm` takes the unchanged files along with the edited ones.
    fn removal(&mut self, checkout: &Rc<Checkout>, paths: Paths<'_>) -> Result<()> {
        let (repo, changes) = (checkout.repo(), self.edits(checkout, paths, Some("HEAD".into()))?);
        let rest = untouched(repo, repo.head()?.map(Oid), None, paths, &changes)?;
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
        for (name, change) in checkout.repo().changes(Paths::All)? {
            draft.staged(name.as_bstr(), &change)?;
        }
        draft.leaves(head_of(checkout.repo())?, None);
        Ok(())
    }
}

/// What `git checkout NAME` takes, which may be a remote's branch of that name.
fn checked_out(repo: &Repo, name: &BStr) -> Result<Option<Oid>> {
    let guessed = || repo.object_named([b"refs/remotes/origin/", name.as_bytes()].concat().as_bstr());
    Ok(repo.object_named(name)?.map_or_else(guessed, |id| Ok(Some(id)))?)
}

/// The paths that differ between HEAD and another commit, and are not among the `changes`.
fn untouched(
    repo: &Repo,
    head: Option<Oid>,
    other: Option<Oid>,
    paths: Paths<'_>,
    changes: &Changes,
) -> Result<Changes> {
    let differences = repo.differences(head, other, paths)?.into_iter().filter(|(name, _)| !changes.contains_key(name));
    Ok(differences.map(|(name, it)| (name, Change { head: it.old, staged: it.old.into(), is_edited: false })).collect())
}

fn clean_options(excludes: &[BString], ignored: Ignored, depth: CleanDepth) -> Vec<BString> {
    let ignored = match ignored {
        Ignored::Kept => "",
        Ignored::Too => "x",
        Ignored::Only => "X",
    };
    let depth = match depth {
        CleanDepth::Files => "f",
        CleanDepth::Folders => "fd",
        CleanDepth::Repositories => "ffd",
    };
    let excludes = excludes.iter().map(|pattern| [b"--exclude=", pattern.as_slice()].concat().into());
    excludes.chain([format!("-{depth}{ignored}").into()]).collect()
}

pub fn head_of(repo: &Repo) -> Result<Head> {
    let branch = repo.current_branch()?.map(|name| Name::new(&[b"refs/heads/", name.as_slice()].concat()));
    Ok(Head { branch, commit: repo.head()?.map(Oid) })
}

/// The config that `git branch -D` deletes with the ref, as keys and values.
pub fn branch_config(repo: &Repo, name: &Name) -> Vec<(String, String)> {
    let Some(Ok(branch)) = name.bytes().strip_prefix(b"refs/heads/").map(str::from_utf8) else { return Vec::new() };
    let keys = ["remote", "merge", "pushRemote", "rebase", "description"].map(|key| format!("branch.{branch}.{key}"));
    keys.into_iter().filter_map(|key| repo.config(&key).map(|value| (key, value.to_string()))).collect()
}

impl Draft {
    pub(super) fn new(checkout: Rc<Checkout>) -> Self {
        let state = GitState::new(checkout.top(), &checkout.repo().location().common_dir);
        Self { checkout, state, blobs: BTreeMap::new(), history: None, index: BTreeMap::new(), moves: Reach::default() }
    }

    /// Notes an index entry, and returns its mark.
    pub fn staged(&mut self, name: &BStr, change: &Change) -> Result<Option<Mark>> {
        let (path, staged) = (Name::new(name), change.staged);
        let mark = self.checkout.index()?.mark(name).filter(|_| matches!(staged, Staged::Entry(_)));
        for (_, version) in staged.stages().filter(|(_, it)| change.head.is_none_or(|head| head.id != it.id)) {
            let size = self.checkout.repo().object_size(version.id).filter(|_| !version.is_submodule());
            self.blobs.extend(size.map(|size| (version.id, (path.clone(), size))));
        }
        self.index.insert(name.to_owned(), IndexEntry { path, staged, mark });
        Ok(mark)
    }

    /// HEAD goes to `to`, and no branch moves with it.
    pub fn leaves(&mut self, head: Head, to: Option<Oid>) {
        self.moves.tips.extend(head.commit.filter(|_| head.branch.is_none()));
        self.moves.keepers.extend(to);
        self.state.head = Some(head);
    }

    fn moved(&mut self, name: &BStr, to: Option<&BString>) -> Result<()> {
        let checkout = self.checkout.clone();
        let repo = checkout.repo();
        let old = repo.object_named(name)?;
        let to = to.map(|to| repo.object_named(to.as_bstr())).transpose()?.flatten();
        if old.is_none() || old == to {
            return Ok(());
        }
        let head = head_of(repo)?;
        if name != "HEAD" {
            let switched_from = Some(head).filter(|head| to.is_some() && head.branch != Some(Name::new(name)));
            self.reference(Name::new(name), old, to).switched_from = switched_from;
            return Ok(());
        }
        // A reset rewrites the index, too. One that discards edits has been through all this already.
        if self.state.head.is_none() && repo.location().work_dir.is_some() {
            let changes = repo.changes(Paths::All)?;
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
    pub fn reference(&mut self, name: Name, old: Option<Oid>, to: Option<Oid>) -> &mut Ref {
        let config = branch_config(self.checkout.repo(), &name);
        self.moves.tips.extend(old);
        self.moves.keepers.extend(to);
        self.state.refs.retain(|known| known.name != name);
        self.state.refs.push_mut(Ref { name, target: old, config, switched_from: None })
    }

    pub fn dropped(&mut self, goes: impl Fn(&StashEntry) -> bool) -> Result<()> {
        for (older, entry) in self.checkout.repo().stash_entries()?.iter().rev().enumerate() {
            let stashed = Stashed { id: entry.id, message: entry.message.to_string(), older: Some(older) };
            if goes(entry) && !self.state.stash.contains(&stashed) {
                self.state.stash.push(stashed);
            }
        }
        Ok(())
    }

    fn overwritten(&mut self, remote: &BString, branch: Option<&BString>) -> Result<()> {
        let prefix = tracking_ref(remote, b"");
        for (name, found) in self.checkout.repo().all_references()? {
            let Some(name) = name.strip_prefix(prefix.as_slice()).filter(|name| branch.is_none_or(|it| it == name))
            else {
                continue;
            };
            let tip = RemoteTip { remote: Name::new(remote), branch: Name::new(name), commit: found.target };
            if !self.state.remote_tips.contains(&tip) {
                self.state.remote_tips.push(tip);
                self.moves.tips.insert(found.target);
            }
        }
        Ok(())
    }

    /// Works out which commits nothing will keep. That waits until the end, since two refs may go together.
    pub(super) fn finish(&mut self, losses: &mut Losses) -> Result<()> {
        self.state.index = std::mem::take(&mut self.index).into_values().collect();
        let GitState { refs, stash, remote_tips, .. } = &self.state;
        let stash = stash.iter().filter(|entry| entry.older.is_some());
        stash.clone().for_each(|entry| losses.add(Kind::Stash, &entry.message));
        for RemoteTip { remote, branch, commit } in remote_tips {
            losses.add(Kind::RemoteBranch, format_args!("{remote}/{branch} at {}", commit.short()));
        }
        let mut reach = std::mem::take(&mut self.moves);
        if reach.tips.is_empty() && stash.clone().next().is_none() {
            return Ok(());
        }

        let tracking = remote_tips.iter().map(|tip| tracking_ref(tip.remote.bytes(), tip.branch.bytes()));
        let going = refs.iter().map(|it| it.name.bytes().to_owned()).chain(tracking).chain(["refs/stash".into()]);
        let going: BTreeSet<BString> = going.collect();
        let repo = self.checkout.repo();
        let staying = repo.all_references()?.into_iter().filter(|(name, _)| !going.contains(name));
        reach.keepers.extend(staying.map(|(_, found)| found.target));
        repo.commits_in(&reach)?.into_iter().for_each(|commit| losses.add(Kind::Commit, commit));
        reach.tips.extend(stash.map(|entry| entry.id));
        let size = repo.size_of(&reach)?;
        self.history = (size > 0).then_some((reach, size));
        Ok(())
    }
}

fn tracking_ref(remote: &[u8], branch: &[u8]) -> BString {
    [b"refs/remotes/", remote, b"/", branch].concat().into()
}
