//! A session's checkpoint, and the fork that goes on from it, or from any point, in a new lane.

use serde::{Deserialize, Serialize};

use super::create::Carried;
use super::{CreateOptions, Error, Lanes, Result};
use crate::authority::events::{self, Event, Kind};
use crate::policy::Mode;
use crate::repo::{BranchName, Location, ObjectId, RefName, Repo};
use crate::session::Context;
use crate::snapshot::timeline::{ForkPoint, Occasion, Timeline, When};
use crate::snapshot::{self, SnapshotId};
use crate::store::lanes::{Baseline, Lane, LaneName, LaneSource, Reason};
use crate::store::{Fork, Session, SessionId};
use crate::store::{RawPath, Record, Store, record};

/// A session's last checkpoint. Its files are git trees too, which outlast its point and need no timeline.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Checkpoint {
    /// The number of its entry in the journal.
    pub seq: u64,
    pub label: Option<String>,
    pub files: Baseline,
    pub checkout: RawPath,
    branch: Option<BranchName>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub point: Option<SnapshotId>,
}

impl Record for Checkpoint {
    const VERSION: u32 = 1;
}

impl Checkpoint {
    fn last_of(store: &Store, session: &SessionId) -> Result<Self> {
        record::read(&Session::checkpoint_path(store, session))?.ok_or_else(|| Error::NoCheckpoint(session.clone()))
    }
}

/// What a fork goes on from: a checkpoint, a point, or a checkpoint with its point.
pub struct ForkOrigin<'a> {
    pub checkpoint: Option<Checkpoint>,
    pub point: Option<ForkPoint<'a>>,
    checkout: RawPath,
    commit: ObjectId,
    branch: Option<BranchName>,
    /// The number of the last journal entry that the fork begins with.
    through: u64,
}

impl<'a> ForkOrigin<'a> {
    pub fn last_checkpoint(context: &'a Context, session: &Session) -> Result<Self> {
        let checkpoint = Checkpoint::last_of(&context.store, &session.id)?;
        let point = checkpoint.point.as_ref().and_then(|id| {
            let found = ForkPoint::find(&context.store, session, &When::from(&*id.to_string()), context.env());
            let gone = format!("point {id} is gone, so the fork lacks the checkpoint's ignored files");
            found.inspect_err(|_| context.progress.warn(&gone)).ok()
        });
        let Checkpoint { checkout, branch, seq, files, .. } = checkpoint.clone();
        let point = point.filter(|point| point.head.commit == Some(files.head));
        Ok(Self { checkpoint: Some(checkpoint), point, checkout, commit: files.head, branch, through: seq })
    }

    pub fn at(context: &'a Context, session: &Session, when: &When) -> Result<Self> {
        let point = ForkPoint::find(&context.store, session, when, context.env())?;
        // The call that follows a point may be journaled within the same millisecond.
        let last = events::of_session(&context.store, session)?.into_iter().rfind(|entry| entry.time < point.time);
        Ok(Self {
            checkpoint: None,
            checkout: point.checkout().into(),
            commit: point.head.commit.ok_or(Error::NoCommit)?,
            branch: point.head.branch.as_ref().and_then(RefName::branch),
            through: last.map_or(0, |entry| entry.seq).max(session.journal_start),
            point: Some(point),
        })
    }
}

impl<'a> Lanes<'a> {
    /// The lanes of a session's repository, seen from the checkout that it works in.
    pub fn of_session(context: &'a Context, session: &Session) -> Result<Self> {
        let is_there = |found: &Location| session.repository.as_deref() == Some(found.repository());
        let checkout = Location::find(&session.workspace).filter(is_there).filter(|_| session.workspace.is_dir());
        Self::at(context, checkout.ok_or_else(|| Error::NoFiles(session.id.clone()))?.top())
    }

    /// The same for a fork's origin, whose checkout may be gone.
    pub fn of_origin(context: &'a Context, session: &Session, origin: &ForkOrigin<'_>) -> Result<Self> {
        let places = [Some(&*origin.checkout), session.repository.as_deref()];
        Self::at(context, places.into_iter().flatten().find(|place| place.is_dir()).unwrap_or(&origin.checkout))
    }
}

pub struct Forked {
    pub session: SessionId,
    pub lane: Lane,
    /// How many of the source's journal entries it begins with.
    pub entries: usize,
}

impl Lanes<'_> {
    /// Marks a session's journal and its files, which are those of the checkout that `self` was opened in.
    pub fn checkpoint(&self, session: &Session, label: Option<&str>) -> Result<Checkpoint> {
        self.expect_own_session(session)?;
        let (checkout, files) = (self.source().work_dir()?.into(), self.baseline_of(self.source())?);
        let pins = [("head", files.head), ("staged", files.staged), ("working", files.tree)];
        self.repo.pin(pins.map(|(part, id)| {
            (RefName::new(format!("refs/lanekeeper/checkpoints/{}/{part}", session.id)), Some(id))
        }))?;
        let point = self.checkpoint_point(session).unwrap_or_else(|error| {
            self.context.progress.warn_of("the checkpoint has no point, so it lacks ignored files", &error);
            None
        });
        let event = Event::new(Kind::Checkpoint, Some(session));
        let seq = Event { message: label.map(str::to_owned), ..event }.record(self.store, &self.policy.config)?;
        let branch = self.source().current_branch()?;
        let checkpoint = Checkpoint { seq, label: label.map(events::abridged), files, checkout, branch, point };
        record::write(&Session::checkpoint_path(self.store, &session.id), &checkpoint)?;
        if let Some(lane) = self.lane_of(session)?
            && let Some(_lock) = self.registry.lock_if_free(&lane.name)?
        {
            self.pin_baseline(&lane, &checkpoint.files)?;
            self.registry.save(&Lane { baseline: checkpoint.files.clone(), ..self.get(&lane.name)? })?;
        }
        Ok(checkpoint)
    }

    fn checkpoint_point(&self, session: &Session) -> snapshot::Result<Option<SnapshotId>> {
        let Some(timeline) = Timeline::at(self.store, &session.workspace, self.source().env()) else { return Ok(None) };
        Ok(timeline.take(Occasion::Checkpoint, None, &session.policy.config.snapshots)?.map(|taken| taken.id))
    }

    /// Makes a session and a lane from a moment of `source`: both, or after any failure neither.
    pub fn fork(
        &self,
        source: &Session,
        origin: &ForkOrigin<'_>,
        name: Option<LaneName>,
        label: Option<&str>,
    ) -> Result<Forked> {
        self.expect_own_session(source)?;
        let mut session = Session {
            remotes: source.remotes.clone(),
            ..Session::new(source.policy.clone(), source.workspace.clone())
        };
        let name = name.map_or_else(|| lane_name(label, &session.id), Ok)?;
        let _lock = self.claim(&name)?;
        if self.existing(&name)?.is_some() {
            return Err(Error::Exists(name));
        }

        let theirs = self.lane_of(source)?;
        let options = CreateOptions {
            reason: Some(Reason::ConversationFork),
            provider: theirs.as_ref().map(|lane| lane.provider),
            sandboxed: source.policy.wants_sandbox(),
            lfs: theirs.as_ref().map(|lane| lane.lfs),
            mission: source.mission(),
            task: source.task(),
            ..CreateOptions::default()
        };
        self.take_from(self.source(), [origin.commit])?;
        let mut lane = self.draft(&name, &options, origin.commit)?;
        lane.source = LaneSource { checkout: origin.checkout.clone(), branch: origin.branch.clone(), ..lane.source };
        lane.target = theirs.as_ref().map_or(origin.branch.clone(), |lane| lane.target.clone()).or(lane.target);
        if let Some(theirs) = &theirs {
            self.pass_contracts(theirs, &mut lane)?;
        }
        self.bind_to(&mut lane.pinned, source)?;

        let within = source.workspace.strip_prefix(&*origin.checkout).unwrap_or("".as_ref());
        session.workspace = lane.path.join(within).components().as_path().into();
        session.started = lane.created;
        session.parent.clone_from(&source.parent);
        session.agent = source.agent.clone();
        session.folders.clone_from(&source.folders);
        session.repository.clone_from(&source.repository);
        session.lane = Some(lane.binding());
        session.forked_from = Some(Fork { session: source.id.clone(), through: origin.through });
        session.policy.default_to(Mode::WorktreeAuto);
        lane.owner = (&session).into();
        lane.pending_session = Some(Box::new(session.clone()));

        let mut files = origin.checkpoint.as_ref().map(|checkpoint| checkpoint.files.files());
        let left_out = files.as_mut().map(|files| std::mem::take(&mut files.left_out)).unwrap_or_default();
        let lane = self.build(lane, self.source(), &Carried { files, point: origin.point.as_ref() })?;
        for path in left_out.iter().filter(|path| !lane.path.join(path).is_file()) {
            self.context
                .progress
                .warn(&format!("{} was too large for the checkpoint, so the fork lacks it", path.display()));
        }
        self.recover(&name)?;
        let entries = events::of_session(self.store, &Session::get(self.store, &session.id)?)?.len();
        let label = label.map(|label| format!(": {label}")).unwrap_or_default();
        let forked = Event::new(Kind::Forked, Some(&session)).saying(format!("from session {}{label}", source.id));
        forked.record(self.store, &self.policy.config)?;
        Ok(Forked { session: session.id, lane: self.get(&name)?, entries })
    }

    /// Gives a new lane its point's files. After a checkpoint's trees, only ignored files and permissions are left to do.
    pub(super) fn carry_point(&self, carried: &Carried<'_>, worktree: &Repo) -> Result<()> {
        let Some(point) = carried.point else { return Ok(()) };
        let shortfall = point.copy_to(worktree.location(), &self.policy.config.snapshots)?;
        if !shortfall.problems.is_empty() && carried.files.is_none() {
            return Err(Error::PointNotCopied(shortfall.problems.join("; ")));
        }
        shortfall.problems.iter().for_each(|problem| self.context.progress.warn(problem));
        if shortfall.left_out.count > 0 {
            self.context.progress.warn(&format!("the fork lacks {}", shortfall.left_out));
        }
        Ok(())
    }

    /// The fork that the lane was made for, if nothing has run in it yet.
    pub(super) fn waiting_fork(&self, lane: &Lane) -> Result<Option<Session>> {
        // An owner that cannot be read has been reported, with the other sessions.
        let owner = lane.owner.session.as_ref().and_then(|id| Session::find(self.store, id).ok()?);
        Ok(owner.filter(|owner| owner.forked_from.is_some() && owner.process.is_none() && lane.holds(owner)))
    }

    fn expect_own_session(&self, session: &Session) -> Result<()> {
        let line = session.lineage(self.store)?;
        let is_own = self.caller().is_none_or(|caller| line.iter().any(|above| above.id == caller.id));
        if is_own { Ok(()) } else { Err(Error::NotYourSession(session.id.clone())) }
    }
}

/// The label's first words, then enough of the session's id to tell two forks apart.
fn lane_name(label: Option<&str>, session: &SessionId) -> Result<LaneName> {
    let start: String = label.unwrap_or_default().to_lowercase().chars().take(20).collect();
    let words: Vec<_> = start.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let stem = if words.is_empty() { "fork".to_owned() } else { words.join("-") };
    Ok(format!("{stem}-{}", &session.as_str()[..6]).parse()?)
}
