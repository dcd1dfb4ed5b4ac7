//! Giving a new checkout the state of another's point. That other may be gone, and nothing of it is changed.

use std::fs;
use std::path::Path;

use super::log::{Log, Points, Timeline};
use super::lookup::Lookup;
use super::state::GIT_FOLDER;
use super::when::When;
use crate::policy::settings::Snapshots;
use crate::repo::Location;
use crate::snapshot::losses::{Names, Need};
use crate::snapshot::model::{Head, PathState, SnapshotId};
use crate::snapshot::storage::SnapshotStore;
use crate::snapshot::{Error, Result, Undo};
use crate::store::{Session, Store, Timestamp};
use crate::sys::Environment;

/// These name the branch that is being rebased, which going on or giving up would move.
const REBASE_FILES: [&str; 3] = ["rebase-merge", "rebase-apply", "REBASE_HEAD"];

/// A point of a session's checkout, whose commit git has.
pub struct ForkPoint<'a> {
    pub id: SnapshotId,
    pub time: Timestamp,
    pub head: Head,
    timeline: Timeline<'a>,
    points: Points,
    at: usize,
}

/// How a copy falls short of its point.
pub struct Shortfall {
    /// What the point does not hold, or what belongs to the source alone.
    pub left_out: Names,
    /// What could not be written.
    pub problems: Vec<String>,
}

impl<'a> ForkPoint<'a> {
    /// Here `start` is this session's own.
    pub fn find(store: &'a Store, session: &Session, when: &When, env: &'a Environment) -> Result<Self> {
        let repository = session.repository.as_deref().and_then(Location::find).ok_or(Error::NoPoints)?;
        let (timeline, mut points) = Timeline::of_session(store, session, &repository, env)?;
        points.all.iter_mut().for_each(|point| point.starts.retain(|started| *started == session.id));
        let at = when.find(&points)?;
        timeline.open_with_history(&points, at, &Timeline::of(store, repository, env))?;
        let (id, time, head) = (points.all[at].id.clone(), points.all[at].time, points.state_at(at).head);
        Ok(Self { id, time, head, timeline, points, at })
    }

    /// The top of the checkout that it was taken in.
    pub fn checkout(&self) -> &Path {
        self.timeline.top()
    }

    /// Gives its files and index to a new checkout that stands at its commit. No branch is touched.
    pub fn copy_to(&self, checkout: &Location, settings: &Snapshots) -> Result<Shortfall> {
        let Timeline { store, env, .. } = self.timeline;
        let target = Timeline::of(store, checkout.clone(), env);
        let mut snapshot = self.timeline.rewind_to(&self.points, self.at, &target, settings)?.snapshot;
        snapshot.checkout = target.top().into();
        for git in &mut snapshot.repositories {
            git.refs.clear();
            let is_submodule = *git.checkout != *target.top();
            git.head = git.head.take().filter(|_| is_submodule).map(|head| Head { branch: None, ..head });
        }

        // What every new lane is given stays, such as ignored hooks.
        let opened = target.open()?;
        let (given, lookup) = (target.present(&opened, settings)?, Lookup::new(opened.repo()));
        let is_given =
            |name: &Path| given.files.contains_key(name) && matches!(lookup.committed(&given, name), Ok(None));
        let is_of_rebase = |path: &Path| {
            let within = |folder: &Path| folder.parent().is_some_and(|git_dir| git_dir.starts_with(&checkout.git_dir));
            path.ancestors().any(|above| within(above) && REBASE_FILES.iter().any(|name| above.ends_with(name)))
        };
        if snapshot.files.iter().any(|file| is_of_rebase(&file.path)) {
            snapshot.at_risk.leave_out(Need::Required, GIT_FOLDER, "the rebase that was under way");
        }
        snapshot.files.retain(|file| {
            let stays = file.state == PathState::Absent && file.path.strip_prefix(target.top()).is_ok_and(is_given);
            !stays && !is_of_rebase(&file.path)
        });
        let left_out = std::mem::take(&mut snapshot.at_risk.uncovered);
        let problems = Undo::new(&snapshot, &[], &target.storage, env)?.apply_to_new_checkout()?.problems;
        Ok(Shortfall { left_out, problems })
    }
}

impl<'a> Timeline<'a> {
    /// That of the checkout which a session worked in. If that is gone, it is the one that has the session's start.
    fn of_session(
        store: &'a Store,
        session: &Session,
        repository: &Location,
        env: &'a Environment,
    ) -> Result<(Self, Points)> {
        let (common_dir, lane) = (repository.repository(), session.lane.as_ref().map(|lane| &*lane.path));
        let has_start = |points: &Points| points.all.iter().any(|point| point.starts.contains(&session.id));
        let present = Self::at(store, &session.workspace, env)
            .filter(|it| it.location.repository() == common_dir && lane.is_none_or(|lane| lane == it.top()));
        let present = present.map(|it| it.log.read().map(|points| (it, points))).transpose()?;
        if present.as_ref().is_none_or(|(_, points)| !has_start(points)) {
            let (storage, worktrees) = (SnapshotStore::of(store), common_dir.join("worktrees"));
            for entry in fs::read_dir(storage.timelines()).into_iter().flatten().flatten() {
                let log = Log { folder: entry.path() };
                let points = log.read()?;
                if points.git_dir.as_ref().is_some_and(|it| it.parent() == Some(&worktrees)) && has_start(&points) {
                    let mut location = repository.clone();
                    location.work_dir = Some(lane.unwrap_or(&session.workspace).to_owned());
                    return Ok((Self { store, env, location, storage, log }, points));
                }
            }
        }
        present.ok_or(Error::NoPoints)
    }
}
