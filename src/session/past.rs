//! Finding the past that someone asks for, among snapshots and points alike, and bringing it back.

use std::path::PathBuf;

use super::context::Context;
use super::error::Result;
use crate::authority::events::{Event, Kind};
use crate::policy::settings::Snapshots;
use crate::snapshot::timeline::{Occasion, Timeline};
use crate::snapshot::{Cause, Place, Snapshot, SnapshotStore, Undo, Undone};

impl Context {
    /// That of the checkout which the caller stands in.
    pub fn timeline(&self) -> Option<Timeline<'_>> {
        Timeline::at(&self.store, self.env().cwd(), self.env())
    }

    /// A broken config may be the very thing that is being undone.
    pub fn snapshot_settings(&self) -> Snapshots {
        self.policy().map(|policy| policy.config.snapshots).unwrap_or_default()
    }

    /// What a bare `undo` means, and how many snapshots of scratch files that passes over.
    pub fn latest_snapshot(&self) -> Result<Option<(Snapshot, usize)>> {
        Ok(SnapshotStore::of(&self.store)
            .latest_in(&Place::at(self.env().cwd()), |snapshot| self.differs(snapshot, &[]))?)
    }

    /// One that cannot be compared does, so that its error is seen.
    fn differs(&self, snapshot: &Snapshot, only: &[PathBuf]) -> bool {
        !Undo::new(snapshot, only, &SnapshotStore::of(&self.store), self.env()).is_ok_and(|undo| undo.is_needless())
    }

    /// The newest version of these paths that differs from the present.
    pub fn latest_version(&self, paths: &[PathBuf]) -> Result<Option<Snapshot>> {
        let saved = SnapshotStore::of(&self.store).latest_work_on(paths, |snapshot| self.differs(snapshot, paths))?;
        let timeline = paths.first().and_then(|path| Timeline::at(&self.store, path.parent()?, self.env()));
        let timeline =
            timeline.into_iter().chain(self.timeline()).find(|it| paths.iter().all(|path| path.starts_with(it.top())));
        let point =
            timeline.map(|timeline| timeline.latest_differing(paths, &self.snapshot_settings())).transpose()?.flatten();
        Ok(match (saved, point) {
            (Some(saved), Some(point)) if saved.created >= point.created => Some(saved),
            (saved, point) => point.or(saved),
        })
    }

    /// Brings a snapshot back, or only these paths of it, and journals that.
    pub fn undo(&self, snapshot: &Snapshot, only: &[PathBuf]) -> Result<Undone> {
        let (session, settings) = (self.session()?, self.snapshot_settings());
        let (command, id) = (format!("lanekeeper undo {}", snapshot.id), session.as_ref().map(|it| &it.id));
        let timeline = Timeline::at(&self.store, &snapshot.checkout, self.env()).filter(Timeline::exists);
        // All that is replaced goes in a snapshot, so the undo is safe without these points.
        let take_point = |occasion| timeline.iter().for_each(|timeline| _ = timeline.take(occasion, id, &settings));
        take_point(Occasion::Program(&command));
        let cause = Cause { command: &command, session: id, checkout: &snapshot.checkout };
        let undone =
            Undo::new(snapshot, only, &SnapshotStore::of(&self.store), self.env())?.apply(&cause, &settings)?;
        take_point(Occasion::Meanwhile);
        self.record(Event {
            command: Some(command),
            snapshot: Some(snapshot.id.to_string()),
            cwd: Some(self.env().cwd().into()),
            message: undone.present.as_ref().map(|saved| format!("what it replaced is in snapshot {saved}")),
            ..Event::new(Kind::Undone, session.as_ref())
        })?;
        Ok(undone)
    }
}
