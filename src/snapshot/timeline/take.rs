//! Taking a point. Contents go in first and the point's line last, so one that is cut short leaves nothing.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::capture::{Capture, Captured, Stamp};
use super::log::{Call, Line, Point, Timeline};
use super::state::{Delta, Held, State};
use crate::policy::settings::Snapshots;
use crate::repo::{ObjectId, Range, RefName, Repo};
use crate::snapshot::contents::{self, Content};
use crate::snapshot::losses::Names;
use crate::snapshot::model::SnapshotId;
use crate::snapshot::scan::ScannedCheckout;
use crate::snapshot::{Error, Result, prune};
use crate::store::{Lock, RawPath, Record, SessionId, Timestamp, record};
use crate::sys::fs::resolve;

/// The most history that is copied when HEAD leaves it. Beyond that, git's reflog has to do.
const LARGEST_PACK: u64 = 16 << 20;
const PRUNING_EVERY: Duration = Duration::from_secs(86_400);

/// Why a point is taken.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Occasion<'a> {
    /// Before a client's tool call.
    Tool(&'a str),
    /// Before a shell's line, unless the client's hook sees this session's calls.
    Line(&'a str),
    /// Before a session's program, or one of lanekeeper's commands.
    Program(&'a str),
    /// Something may have changed. The last call is taken to be still under way.
    Meanwhile,
    /// The same, for a point that is not to be thinned out early.
    Checkpoint,
    /// Nothing of the session follows.
    End,
}

pub struct Taken {
    pub id: SnapshotId,
    pub left_out: Names,
}

/// What follows the latest point. It is a file of its own, since most calls change nothing.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Next {
    pub call: Option<Call>,
    is_from_hook: bool,
}

impl Record for Next {
    const VERSION: u32 = 1;
}

/// Spares a point from reading the log, and the files that have not changed. It is made again if it is lost.
#[derive(Serialize, Deserialize)]
struct Cache {
    /// Of the log that it describes.
    length: u64,
    latest: Option<(SnapshotId, Timestamp)>,
    state: Delta,
    stamps: Vec<(RawPath, Stamp)>,
    /// The sessions whose start is in the log.
    sessions: Vec<SessionId>,
    /// How many bytes have been added since a time.
    growth: (u64, Timestamp),
}

impl Record for Cache {
    const VERSION: u32 = 1;
}

impl Cache {
    fn take_captured(&mut self) -> Captured {
        let stamps = self.stamps.drain(..).map(|(path, stamp)| (path.0, stamp)).collect();
        Captured { state: State::after([&self.state]), stamps }
    }
}

impl Timeline<'_> {
    /// Takes a point, unless nothing has changed since the latest. `None` if this occasion calls for none.
    pub fn take(
        &self,
        occasion: Occasion<'_>,
        session: Option<&SessionId>,
        settings: &Snapshots,
    ) -> Result<Option<Taken>> {
        let is_hooks = |next: Next| next.is_from_hook && next.call.is_some_and(|call| call.session.as_ref() == session);
        let is_gone = !self.location.git_dir.exists() || !self.top().exists();
        if !settings.timeline || is_gone || matches!(occasion, Occasion::Line(_)) && is_hooks(self.next()) {
            return Ok(None);
        }
        let recent = self.storage.recent()?;
        let savings = recent.share()?;
        let taken = self.take_alone(occasion, session, settings);
        // Half a point must not be what keeps a disk full.
        if matches!(taken, Ok((_, Pruning::Due)) | Err(Error::Store(_))) {
            // The point stands whether or not the housekeeping works.
            let _ = prune::if_idle(&self.storage, &recent, savings.last(), settings);
        }
        Ok(Some(taken?.0))
    }

    fn take_alone(
        &self,
        occasion: Occasion<'_>,
        session: Option<&SessionId>,
        settings: &Snapshots,
    ) -> Result<(Taken, Pruning)> {
        let _lock = Lock::wait(&self.log.folder.join("lock"))?;
        let (checkout, mut cache, next) = (self.open()?, self.cache()?, self.next());
        let earlier = cache.take_captured();
        let mut now = self.capture(&checkout, &earlier, settings, Copying::Yes)?;
        for (name, held) in &mut now.state.files {
            if let Held::Repository(point) = held
                && let Some(inner) = self.within(name)
            {
                *point = inner.take(occasion, session, settings)?.map(|taken| taken.id);
            }
        }

        let (mut lines, delta) = (Vec::new(), earlier.state.delta_to(&now.state));
        let (id, time) = match cache.latest.take() {
            Some(latest) if delta == Delta::default() => latest,
            latest => {
                // A clock that is set back must not change the order.
                let time =
                    Timestamp::now().max(latest.map_or(Timestamp::now(), |(_, at)| at.plus(Duration::from_millis(1))));
                let left_behind = Vec::from_iter(self.pack_left(
                    checkout.repo(),
                    earlier.state.head.commit,
                    now.state.head.commit,
                )?);
                cache.growth.0 += delta.contents().chain(&left_behind).map(|content| content.size).sum::<u64>();
                let id = SnapshotId::fresh();
                let point = Point {
                    id: id.clone(),
                    time,
                    after: next.call.clone(),
                    delta,
                    left_behind,
                    starts: Vec::new(),
                    is_checkpoint: false,
                };
                lines.push(Line::Point(Box::new(point)));
                (id, time)
            }
        };
        if let Some(session) = session.filter(|session| !cache.sessions.contains(session)) {
            cache.sessions.push(session.clone());
            lines.push(Line::Start(session.clone()));
        }
        lines.extend((occasion == Occasion::Checkpoint).then_some(Line::Checkpoint));
        let is_pruning_due = cache.growth.0 > settings.max_total.0 / 20 || cache.growth.1.age() > PRUNING_EVERY;
        let taken = Taken { id: id.clone(), left_out: now.state.left_out() };
        if !lines.is_empty() || now.stamps != earlier.stamps || is_pruning_due {
            let cache = Cache {
                length: self.log.append(&self.location.git_dir, cache.length, &lines)?,
                latest: Some((id, time)),
                state: State::default().delta_to(&now.state),
                stamps: now.stamps.into_iter().map(|(path, stamp)| (path.into(), stamp)).collect(),
                sessions: cache.sessions,
                growth: if is_pruning_due { (0, Timestamp::now()) } else { cache.growth },
            };
            self.put("cache.json", &cache)?;
        }
        // A person's command leaves no ref where there was none.
        if session.is_some() || checkout.repo().target_of(&RefName::latest_point()).is_ok_and(|pin| pin.is_some()) {
            pin(checkout.repo(), now.state.head.commit.filter(|_| occasion != Occasion::End));
        }
        self.expect(occasion, session, &next)?;
        Ok((taken, if is_pruning_due { Pruning::Due } else { Pruning::NotYet }))
    }

    /// The present state, for comparing. It stores nothing.
    pub(super) fn present(&self, checkout: &ScannedCheckout, settings: &Snapshots) -> Result<State> {
        Ok(self.capture(checkout, &self.cache()?.take_captured(), settings, Copying::No)?.state)
    }

    /// Lets go of the commit that the latest point keeps from `git gc`.
    pub fn release(&self) -> Result<()> {
        pin(self.open()?.repo(), None);
        Ok(())
    }

    /// The folders in which a change could make a new point.
    pub fn folders(&self) -> Result<Vec<PathBuf>> {
        let (checkout, state) = (self.open()?, self.cache()?.take_captured().state);
        let mut names = checkout.index()?.folders();
        let is_folder = |held: &Held| matches!(held, Held::Folder(_) | Held::Repository(_));
        names.extend(state.files.iter().filter(|(_, held)| is_folder(held)).map(|(name, _)| &**name));
        Ok(names
            .into_iter()
            .map(|name| self.top().join(name))
            .chain([self.top().to_owned(), self.location.git_dir.clone()])
            .collect())
    }

    fn capture(
        &self,
        checkout: &ScannedCheckout,
        earlier: &Captured,
        settings: &Snapshots,
        copying: Copying,
    ) -> Result<Captured> {
        let contents = matches!(copying, Copying::Yes).then_some(&self.storage.contents);
        Capture { checkout, settings, contents, earlier, state_folder: &resolve(self.store.root()) }.run()
    }

    /// Copies the commits that HEAD has left, which a ref of the timeline's has kept until now.
    fn pack_left(&self, repo: &Repo, old: Option<ObjectId>, new: Option<ObjectId>) -> Result<Option<Content>> {
        let is_left = |old: &ObjectId| new.is_none_or(|new| new != *old && !repo.is_ancestor(*old, new));
        let Some(old) = old.filter(is_left).filter(|old| repo.object_size(*old).is_some()) else { return Ok(None) };
        let [branches, remotes, _] = RefName::public_folders();
        let mut range = Range { tips: vec![old], hidden: Vec::from_iter(new) };
        // A branch may be deleted later, so it is relied on only when the commits are too many to copy.
        for keepers in [remotes, branches] {
            range.hidden.extend(repo.sound_references(&[keepers])?.into_values());
            match repo.size_of(&range, LARGEST_PACK) {
                Ok(0) | Err(_) => break,
                Ok(size) if size <= LARGEST_PACK => return self.storage.contents.add(&repo.pack_of(&range)?).map(Some),
                Ok(_) => {}
            }
        }
        Ok(None)
    }

    /// Notes what follows the latest point.
    fn expect(&self, occasion: Occasion<'_>, session: Option<&SessionId>, noted: &Next) -> Result<()> {
        let call = match occasion {
            Occasion::Meanwhile | Occasion::Checkpoint => return Ok(()),
            Occasion::End => None,
            Occasion::Tool(command) | Occasion::Line(command) | Occasion::Program(command) => {
                Some(Call { command: command.to_owned(), session: session.cloned() })
            }
        };
        let next = Next { call, is_from_hook: matches!(occasion, Occasion::Tool(_)) };
        if next == *noted { Ok(()) } else { self.put("next.json", &next) }
    }

    pub(super) fn next(&self) -> Next {
        record::read(&self.log.folder.join("next.json")).ok().flatten().unwrap_or_default()
    }

    fn cache(&self) -> Result<Cache> {
        let cached = record::read::<Cache>(&self.log.folder.join("cache.json")).ok().flatten();
        if let Some(cache) = cached.filter(|cache| Some(cache.length) == self.log.whole_length()) {
            return Ok(cache);
        }
        let points = self.log.read()?;
        Ok(Cache {
            length: points.length,
            latest: points.all.last().map(|point| (point.id.clone(), point.time)),
            state: State::default().delta_to(&State::after(points.all.iter().map(|point| &point.delta))),
            stamps: Vec::new(),
            sessions: points.all.into_iter().flat_map(|point| point.starts).collect(),
            growth: (0, Timestamp::now()),
        })
    }

    fn put(&self, name: &str, value: &impl Record) -> Result<()> {
        Ok(contents::put(&self.log.folder.join(name), &record::encode(&self.log.folder, value)?)?)
    }
}

enum Pruning {
    Due,
    NotYet,
}

enum Copying {
    Yes,
    No,
}

/// Without the ref, git's reflog still keeps the commit from an ordinary `gc`, so a failure is no loss yet.
fn pin(repo: &Repo, commit: Option<ObjectId>) {
    if repo.target_of(&RefName::latest_point()).ok() != Some(commit) {
        let _ = repo.pin([(RefName::latest_point(), commit)]);
    }
}
