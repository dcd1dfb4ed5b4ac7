//! Turning a point into a snapshot of all that has changed since, for `Undo` to bring back.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::capture::LARGEST_IGNORED;
use super::log::{Points, Timeline};
use super::lookup::Lookup;
use super::state::{GIT_FOLDER, Held, State, on_disk};
use super::when::When;
use crate::policy::settings::Snapshots;
use crate::repo::{IndexFlag, Staged, name_of, path_of};
use crate::rules;
use crate::snapshot::choose::SAME_WORK;
use crate::snapshot::losses::{Losses, Names, Need};
use crate::snapshot::model::{GitState, IndexEntry, Name, PathState, Ref, Role, SavedPath, Snapshot, Weight};
use crate::snapshot::scan::{ScannedCheckout, look};
use crate::snapshot::{Error, Result};

/// A point, as the difference from the present.
pub struct Rewind {
    pub snapshot: Snapshot,
    /// What the point does not hold. It stays as it is.
    pub left_out: Names,
    /// The paths that it knows nothing of, build output too.
    unknown: Vec<PathBuf>,
}

impl Rewind {
    /// Whether the point knows how a path was, and there is or was something at it.
    pub fn holds(&self, path: &Path) -> bool {
        !self.unknown.iter().any(|unknown| path.starts_with(unknown))
            && (self.snapshot.has_below(path) || path.symlink_metadata().is_ok())
    }
}

impl Timeline<'_> {
    pub fn rewind(&self, when: &When, settings: &Snapshots) -> Result<Rewind> {
        let points = self.log.read()?;
        self.rewind_to(&points, when.find(&points)?, self, settings)
    }

    /// As `rewind`, for a word that may as well be a snapshot's id or a path.
    pub fn rewind_by_id(&self, id: &When, settings: &Snapshots) -> Result<Option<Rewind>> {
        let points = self.log.read()?;
        id.by_id(&points)?.map(|at| self.rewind_to(&points, at, self, settings)).transpose()
    }

    /// What gives the checkout of `target` the state of one of this timeline's points.
    pub(super) fn rewind_to(&self, points: &Points, at: usize, target: &Self, settings: &Snapshots) -> Result<Rewind> {
        let (then, checkout) = (points.state_at(at), self.open_with_history(points, at, target)?);
        let now = target.present(&checkout, settings)?;
        let comparison = Comparison {
            timeline: target,
            checkout: &checkout,
            lookup: Lookup::new(checkout.repo()),
            then: &then,
            now: &now,
        };
        let mut snapshot = self.snapshot_of(points, at);
        comparison.fill(&mut snapshot)?;
        let unknown = then.files.iter().filter(|(_, held)| matches!(held, Held::Passed | Held::LeftOut(_)));
        let mut unknown: Vec<_> = unknown.map(|(name, _)| target.top().join(name)).collect();
        // What has been made since, and is too large to save, stays as well.
        let mut staying = now;
        staying.files.extend(then.files.clone());
        let mut left_out = staying.left_out();

        for (name, held) in &then.files {
            let Held::Repository(Some(id)) = held else { continue };
            let (Some(source), Some(inner)) = (self.within(name), target.within(name)) else {
                snapshot.at_risk.leave_out(Need::Required, name.display(), "a repository that is gone");
                continue;
            };
            let its_points = source.log.read()?;
            // Its own point may have been thinned out.
            let by_time = || its_points.all.iter().rposition(|point| point.time <= snapshot.created);
            let Some(at) = its_points.all.iter().position(|point| point.id == *id).or_else(by_time) else {
                snapshot.at_risk.leave_out(Need::Required, name.display(), "a repository whose point is gone");
                continue;
            };
            let more = source.rewind_to(&its_points, at, &inner, settings)?;
            snapshot.files.extend(more.snapshot.files);
            snapshot.repositories.extend(more.snapshot.repositories);
            snapshot.at_risk.uncovered.add_from(name, more.snapshot.at_risk.uncovered);
            left_out.add_from(name, more.left_out);
            unknown.extend(more.unknown);
        }
        snapshot.files.sort_by(|one, other| one.path.cmp(&other.path));
        Ok(Rewind { snapshot, left_out, unknown })
    }

    /// The newest point in which a file at or below these paths differs from the present, with only those files.
    pub fn latest_differing(&self, paths: &[PathBuf], settings: &Snapshots) -> Result<Option<Snapshot>> {
        let points = self.log.read()?;
        let names: Vec<_> = paths.iter().filter_map(|path| path.strip_prefix(self.top()).ok()).collect();
        if points.all.is_empty() || names.is_empty() {
            return Ok(None);
        }
        let is_near = |name: &Path| names.iter().any(|it| name.starts_with(it) || it.starts_with(name));
        let checkout = self.open()?;
        let mut now = self.present(&checkout, settings)?;
        now.files.retain(|name, _| is_near(name));
        // Only the points at which these paths, or HEAD, came to be different need a look.
        let (mut state, mut versions) = (State::default(), Vec::<(usize, State)>::new());
        for (at, point) in points.all.iter().enumerate() {
            state.apply(&point.delta);
            state.files.retain(|name, _| is_near(name));
            state.index.clear();
            versions.pop_if(|(_, last)| *last == state);
            versions.push((at, state.clone()));
        }
        let (mut found, mut began) = (None::<Snapshot>, None);
        for (at, mut then) in versions.into_iter().rev() {
            // The next point is when this state was last seen.
            let until = points.all.get(at + 1).map(|next| next.time.plus(SAME_WORK));
            if began.zip(until).is_some_and(|(began, until)| until < began) {
                break;
            }
            if then.head.commit.is_some_and(|commit| checkout.repo().object_size(commit).is_none()) {
                // Its own copies outlast the commit.
                then.head.commit = None;
            }
            let lookup = Lookup::new(checkout.repo());
            let comparison = Comparison { timeline: self, checkout: &checkout, lookup, then: &then, now: &now };
            let Ok(mut names) = comparison.names() else { continue };
            names.retain(|name| is_near(name));
            let mut files = comparison.files(&names)?;
            files.retain(|file| file.state != PathState::Absent);
            let is_wanted = |file: &SavedPath| {
                paths.iter().any(|path| file.path.starts_with(path)) && !matches!(file.state, PathState::Folder { .. })
            };
            match &mut found {
                None if files.iter().any(is_wanted) => {
                    found = Some(Snapshot { files, ..self.snapshot_of(&points, at) })
                }
                None => continue,
                // What the calls just before have deleted comes back too.
                Some(Snapshot { files: all, .. }) => {
                    let known: BTreeSet<_> = all.iter().map(|file| file.path.clone()).collect();
                    all.extend(
                        files
                            .into_iter()
                            .filter(|file| !known.contains(&file.path) && matches!(look(&file.path), Ok(None))),
                    );
                    all.sort_by(|one, other| one.path.cmp(&other.path));
                }
            }
            began = points.all.get(at + 1).map(|next| next.time).or(Some(points.all[at].time));
        }
        Ok(found)
    }

    /// With nothing in it yet.
    fn snapshot_of(&self, points: &Points, at: usize) -> Snapshot {
        let call = points.all.get(at + 1).map_or_else(|| self.next().call, |next| next.after.clone());
        let (command, session) = call.map_or((String::new(), None), |call| (call.command, call.session));
        Snapshot {
            id: points.all[at].id.clone(),
            created: points.all[at].time,
            command,
            session,
            checkout: self.top().into(),
            weight: Weight::Work,
            at_risk: Losses::default(),
            is_precaution: false,
            files: Vec::new(),
            repositories: Vec::new(),
        }
    }

    /// Gives git back the commits that it has dropped since a point. That replaces nothing.
    pub(super) fn open_with_history(&self, points: &Points, at: usize, target: &Self) -> Result<ScannedCheckout> {
        let checkout = target.open()?;
        let head = points.all[..=at].iter().rev().find_map(|point| point.delta.head.as_ref()).and_then(|it| it.commit);
        let Some(commit) = head.filter(|commit| checkout.repo().object_size(*commit).is_none()) else {
            return Ok(checkout);
        };
        for pack in points.all[at + 1..].iter().flat_map(|point| &point.left_behind).rev() {
            checkout.repo().add_pack(self.storage.contents.read(pack)?)?;
        }
        let checkout = target.open()?;
        checkout.repo().object_size(commit).map(|_| checkout).ok_or(Error::PointGone(commit))
    }
}

/// A past state against the present one.
struct Comparison<'a> {
    timeline: &'a Timeline<'a>,
    checkout: &'a ScannedCheckout,
    lookup: Lookup<'a>,
    then: &'a State,
    now: &'a State,
}

impl Comparison<'_> {
    fn fill(&self, snapshot: &mut Snapshot) -> Result<()> {
        let names = self.names()?;
        snapshot.files = self.files(&names)?;
        snapshot.repositories.extend(self.git(&names)?);
        for (name, held) in &self.then.files {
            if let Held::LeftOut(why) = held
                && look(&on_disk(&self.timeline.location, name)).is_ok_and(|found| found.is_none())
            {
                snapshot.at_risk.leave_out(Need::Required, name.display(), why);
                // A large file that is new may be that one, under another name.
                let is_large =
                    |file: &SavedPath| look(&file.path).is_ok_and(|it| it.is_some_and(|it| it.len() > LARGEST_IGNORED));
                snapshot.files.retain(|file| file.state != PathState::Absent || !is_large(file));
            }
        }
        Ok(())
    }

    /// Each path that may differ, with the folders above it.
    fn names(&self) -> Result<BTreeSet<PathBuf>> {
        let mut names = self.lookup.unlisted_differences(self.then, self.now)?;
        for state in [self.then, self.now] {
            names.extend(state.files.keys().chain(state.index.keys()).cloned());
        }
        for (name, _) in self.now.files.iter().filter(|(name, _)| self.is_new_repository(name)) {
            let mut pending = vec![name.clone()];
            while let Some(name) = pending.pop() {
                let path = self.timeline.top().join(&name);
                let entries = fs::read_dir(&path).into_iter().filter(|_| !path.is_symlink()).flatten().flatten();
                pending.extend(entries.map(|entry| name.join(entry.file_name())));
                names.insert(name);
            }
        }
        let folders: Vec<_> = names.iter().flat_map(|name| name.ancestors().skip(1)).map(Path::to_owned).collect();
        names.extend(folders);
        names.retain(|name| name.file_name().is_some() && name != Path::new(GIT_FOLDER));
        Ok(names)
    }

    /// One that was made or cloned since. It goes like any other folder.
    fn is_new_repository(&self, name: &Path) -> bool {
        matches!(self.now.files.get(name), Some(Held::Repository(_)))
            && self.lookup.file(self.then, name).is_ok_and(|then| then.is_some())
    }

    fn files(&self, names: &BTreeSet<PathBuf>) -> Result<Vec<SavedPath>> {
        let (repo, index) = (self.checkout.repo(), self.checkout.index()?);
        let (mut convert, mut files) = (repo.converter(index)?, Vec::new());
        let outside = self.outside_sparse_checkout(names)?;
        for name in names.iter().filter(|name| !outside.contains(*name)) {
            let Some(mut then) = self.lookup.file(self.then, name)? else { continue };
            let is_to_be_removed = then == PathState::Absent;
            match self.lookup.file(self.now, name)? {
                Some(now) if self.lookup.is_same(&then, &now) => continue,
                // A point cannot tell whether build output was there.
                _ if is_to_be_removed && rules::is_output_file(name) && self.was_ignored(name) => continue,
                None if is_to_be_removed && !name.ancestors().any(|above| self.is_new_repository(above)) => continue,
                _ => {}
            }
            if let PathState::Blob { mode, id, .. } = then
                && let Some(bytes) = convert(name_of(name), id)?
            {
                then = PathState::File { mode, content: self.timeline.storage.contents.add(&bytes)? };
            }
            let role = match then {
                _ if name.starts_with(GIT_FOLDER) => Role::Git,
                PathState::Absent | PathState::Folder { .. } => Role::Layout,
                PathState::Blob { .. } => Role::Committed,
                PathState::File { .. } | PathState::Link { .. } => Role::File,
            };
            files.push(SavedPath { path: on_disk(&self.timeline.location, name).into(), role, state: then });
        }
        Ok(files)
    }

    /// Where the ignore rules have changed since, it may have been.
    fn was_ignored(&self, name: &Path) -> bool {
        let rules = name.ancestors().skip(1).map(|folder| folder.join(".gitignore"));
        let is_changed =
            |file: PathBuf| self.lookup.file(self.then, &file).ok() != self.lookup.file(self.now, &file).ok();
        !self.checkout.tracks(&self.timeline.top().join(name)).unwrap_or(true) && rules.into_iter().any(is_changed)
    }

    /// The committed paths, among these, that a sparse checkout has no files for.
    fn outside_sparse_checkout(&self, names: &BTreeSet<PathBuf>) -> Result<BTreeSet<PathBuf>> {
        let is_unlisted = |name: &&PathBuf| [self.then, self.now].iter().all(|state| !state.files.contains_key(*name));
        let unlisted: Vec<_> = names.iter().filter(is_unlisted).map(|name| name_of(name).to_owned()).collect();
        let outside = self.checkout.repo().outside_sparse_checkout(&unlisted.iter().collect::<Vec<_>>())?;
        Ok(outside.iter().map(|name| path_of(name).to_owned()).collect())
    }

    /// HEAD, its branch and the index. `None` if they are as they were.
    fn git(&self, names: &BTreeSet<PathBuf>) -> Result<Option<GitState>> {
        let (repo, head) = (self.checkout.repo(), &self.then.head);
        if (head, &self.then.index) == (&self.now.head, &self.now.index) {
            return Ok(None);
        }
        let mut git = GitState { head: Some(head.clone()), ..GitState::new(repo.location()) };
        let branch =
            head.branch.clone().map(|name| Ref { name, target: head.commit, config: Vec::new(), switched_from: None });
        git.refs.extend(branch);
        let (index, outside) = (self.checkout.index()?, self.outside_sparse_checkout(names)?);
        for name in names.iter().filter(|name| !name.starts_with(GIT_FOLDER)) {
            let (staged, mark) = match self.then.index.get(name) {
                Some(indexed) => {
                    git.blobs.extend(&indexed.blobs);
                    (indexed.staged, indexed.mark)
                }
                None => {
                    let staged = Staged::from(self.lookup.committed(self.then, name)?.filter(|it| !it.is_folder()));
                    let kept = || index.staged(name_of(name)).entry().and(index.flag(name_of(name)));
                    (
                        staged,
                        staged
                            .entry()
                            .and_then(|_| outside.contains(name).then_some(IndexFlag::SkipWorktree).or_else(kept)),
                    )
                }
            };
            git.index.push(IndexEntry { path: Name::new(name_of(name)), staged, mark });
        }
        git.index.sort_by(|one, other| one.path.bytes().cmp(other.path.bytes()));
        Ok(Some(git))
    }
}
