//! The points that `run` takes: at its start and end, and soon after any change in between.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::context::Context;
use crate::authority::events::{Event, Kind};
use crate::sandbox::Host;
use crate::snapshot::timeline::{Occasion, Taken, Timeline};
use crate::snapshot::{self, SnapshotId};
use crate::store::Session;
use crate::sys::fs::failed;
use crate::sys::{Cell, Environment, Watch, explained};

/// How often it is asked whether a look is due.
pub const TICK: Duration = Duration::from_secs(2);
/// After a look, it rests for this many times as long: with no sign of a change, and with one.
const IDLE_REST: u32 = 400;
const BUSY_REST: u32 = 10;
/// For a change to be noticed. Where idle looks would be further apart, the kernel is asked for signs.
const LONGEST_WAIT: Duration = Duration::from_secs(4);

pub struct Recorder<'a> {
    context: &'a Context,
    session: &'a Session,
    timeline: Timeline<'a>,
    /// A sandbox could swap a folder for a link to a secret while it is being copied.
    cell: Option<&'a Cell>,
    last_look: Instant,
    /// What the last look took.
    cost: Duration,
    latest: Option<SnapshotId>,
    /// With the folders that it covers.
    watch: Option<(Watch, Vec<PathBuf>)>,
    may_have_changed: bool,
    has_failed: bool,
}

impl<'a> Recorder<'a> {
    /// Takes the first point, and says what it leaves out. `None` if the session has no timeline.
    pub fn start(
        context: &'a Context,
        session: &'a Session,
        command: &str,
        env: &'a Environment,
        host: Option<&'a Host>,
    ) -> Option<Self> {
        let timeline = Timeline::at(&context.store, &session.workspace, env);
        let mut recorder = Self {
            timeline: timeline.filter(|_| session.policy.config.snapshots.timeline)?,
            cell: host.map(|host| &host.serving),
            context,
            session,
            last_look: Instant::now(),
            cost: Duration::ZERO,
            latest: None,
            watch: None,
            may_have_changed: false,
            has_failed: false,
        };
        let (latest, left_out) = recorder.look(Occasion::Program(command)).map(|it| (it.id, it.left_out)).unzip();
        recorder.latest = latest;
        recorder.watch_folders();
        // The agent has yet to start. With no watch, a second look finds out what one costs with nothing to copy.
        recorder.may_have_changed = recorder.watch.is_none();
        if let Some(left_out) = left_out.filter(|names| names.count > 0 && session.parent.is_none()) {
            context.progress.note(&format!("lanekeeper: the timeline leaves out {left_out}."));
        }
        Some(recorder)
    }

    pub fn tick(&mut self) {
        self.may_have_changed |= self.watch.as_mut().is_some_and(|(watch, _)| watch.has_changed());
        let rest =
            if self.may_have_changed { (self.cost * BUSY_REST).min(LONGEST_WAIT) } else { self.cost * IDLE_REST };
        if self.last_look.elapsed() < rest {
            return;
        }
        self.may_have_changed = false;
        let latest = self.look(Occasion::Meanwhile).map(|taken| taken.id);
        if latest != self.latest {
            self.watch_folders();
        }
        self.latest = latest;
    }

    pub fn end(mut self) {
        self.look(Occasion::End);
    }

    /// A new folder may have been written in before it was watched.
    fn watch_folders(&mut self) {
        let is_needed = self.cost * IDLE_REST > LONGEST_WAIT;
        let Some(Ok(folders)) = is_needed.then(|| self.timeline.folders()) else { return };
        if self.watch.as_ref().is_none_or(|(_, watched)| *watched != folders) {
            self.watch = Watch::new(folders.iter().map(|folder| &**folder)).ok().map(|watch| (watch, folders));
            self.may_have_changed = self.watch.is_some();
        }
    }

    fn look(&mut self, occasion: Occasion<'_>) -> Option<Taken> {
        let started = Instant::now();
        let Self { timeline, session, .. } = &*self;
        let take = || timeline.take(occasion, Some(&session.id), &session.policy.config.snapshots);
        let unheld = |error| Err(failed("watch", &session.workspace)(error).into());
        let taken = self.cell.map_or_else(take, |cell| cell.hold(take).unwrap_or_else(unheld));
        (self.last_look, self.cost) = (Instant::now(), started.elapsed());
        taken.inspect_err(|error| self.report(occasion, error)).ok()?
    }

    /// While the agent runs, the terminal is its own.
    fn report(&mut self, occasion: Occasion<'_>, error: &snapshot::Error) {
        let message = format!("no point was taken: {}", explained(error));
        if occasion != Occasion::Meanwhile {
            self.context.progress.warn(&message);
        }
        if !std::mem::replace(&mut self.has_failed, true) {
            // Whatever stopped the point may stop this too.
            let _ = self.context.record(Event::new(Kind::Note, Some(self.session)).saying(message));
        }
    }
}
