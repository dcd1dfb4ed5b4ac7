//! What happened after each point.

use std::path::Path;

use serde::Serialize;

use super::log::Timeline;
use super::lookup::Lookup;
use super::state::{Delta, GIT_FOLDER, Held, State};
use crate::policy::settings::Snapshots;
use crate::repo::ChangeKind;
use crate::snapshot::Result;
use crate::snapshot::losses::Names;
use crate::snapshot::model::{Head, PathState, SnapshotId};
use crate::store::{RawPath, SessionId, Timestamp};

/// A point, and what happened between it and the next, or the present.
#[derive(Serialize)]
pub struct Period {
    pub id: SnapshotId,
    pub time: Timestamp,
    /// The last call that was let through in that time.
    pub command: Option<String>,
    pub session: Option<SessionId>,
    pub changes: Vec<Change>,
    /// Where HEAD went, if it moved.
    pub head_moved_to: Option<Head>,
    pub index_changed: bool,
    /// The sessions that began at this point.
    pub starts: Vec<SessionId>,
    pub left_out: Names,
}

#[derive(Serialize)]
pub struct Change {
    /// From the top.
    pub path: RawPath,
    pub change: ChangeKind,
}

impl Timeline<'_> {
    /// The newest periods, up to `most` of them, newest first.
    pub fn periods(&self, most: usize, settings: &Snapshots) -> Result<Vec<Period>> {
        let points = self.log.read()?.all;
        let first = points.len().saturating_sub(most);
        let Some(listed) = points.get(first..).filter(|listed| !listed.is_empty()) else { return Ok(Vec::new()) };
        let checkout = self.open()?;
        let lookup = Lookup::new(checkout.repo());
        let mut before = State::after(points[..=first].iter().map(|point| &point.delta));
        let (mut after, mut periods) = (before.clone(), Vec::new());
        for (at, point) in listed.iter().enumerate() {
            let (delta, call) = match listed.get(at + 1) {
                Some(next) => (next.delta.clone(), next.after.clone()),
                None => (before.delta_to(&self.present(&checkout, settings)?), self.next().call),
            };
            after.apply(&delta);
            let (command, session) = call.map(|call| (call.command, call.session)).unzip();
            periods.push(Period {
                id: point.id.clone(),
                time: point.time,
                command,
                session: session.flatten(),
                // Commits that git has dropped are fetched from the store only for a rewind.
                changes: changes(&lookup, &before, &after, &delta).unwrap_or_default(),
                head_moved_to: delta.head.clone(),
                index_changed: !delta.index.is_empty(),
                starts: point.starts.clone(),
                left_out: before.left_out(),
            });
            before.apply(&delta);
        }
        periods.reverse();
        Ok(periods)
    }
}

fn changes(lookup: &Lookup<'_>, before: &State, after: &State, delta: &Delta) -> Result<Vec<Change>> {
    let mut names = lookup.unlisted_differences(before, after)?;
    names.extend(delta.files.iter().map(|(name, _)| name.to_path_buf()).filter(|name| !name.starts_with(GIT_FOLDER)));
    names.extend(delta.index.iter().map(|(name, _)| name.to_path_buf()));
    let change = |name: &Path| -> Result<Option<ChangeKind>> {
        if let [Some(Held::Repository(Some(old))), Some(Held::Repository(Some(new)))] =
            [before, after].map(|it| it.files.get(name))
        {
            return Ok((old != new).then_some(ChangeKind::Modified));
        }
        let Some((old, new)) = lookup.file(before, name)?.zip(lookup.file(after, name)?) else { return Ok(None) };
        let is_file = |state: &PathState| !matches!(state, PathState::Absent | PathState::Folder { .. });
        Ok(match (is_file(&old), is_file(&new)) {
            (false, false) => None,
            (false, true) => Some(ChangeKind::Added),
            (true, false) => Some(ChangeKind::Deleted),
            (true, true) => (!lookup.is_same(&old, &new)).then_some(ChangeKind::Modified),
        })
    };
    let changed = names.into_iter().map(|name| Ok(change(&name)?.map(|change| Change { path: name.into(), change })));
    changed.filter_map(Result::transpose).collect()
}
