//! A session's checkpoint, and the fork that goes on from it in a new lane.

use serde::{Deserialize, Serialize};

use super::drift::baseline_of;
use super::{CreateOptions, Error, Lanes, Result};
use crate::authority::events::{self, Event, Kind};
use crate::policy::Mode;
use crate::repo::{BranchName, Location, RefName};
use crate::session::Context;
use crate::store::lanes::{Baseline, Lane, LaneName, LaneSource, Reason};
use crate::store::{Fork, Session, SessionId};
use crate::store::{RawPath, Record, Store, record};

/// A session's last checkpoint.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Checkpoint {
    /// The number of its entry in the journal.
    pub seq: u64,
    pub label: Option<String>,
    pub files: Baseline,
    pub checkout: RawPath,
    branch: Option<BranchName>,
}

impl Record for Checkpoint {
    const VERSION: u32 = 1;
}

impl Checkpoint {
    pub fn last_of(store: &Store, session: &SessionId) -> Result<Self> {
        record::read(&Self::path(store, session))?.ok_or_else(|| Error::NoCheckpoint(session.clone()))
    }

    fn path(store: &Store, session: &SessionId) -> std::path::PathBuf {
        store.path(format!("checkpoints/{session}.json"))
    }
}

impl<'a> Lanes<'a> {
    /// The lanes of a session's repository, seen from the checkout that it works in.
    pub fn of_session(context: &'a Context, session: &Session) -> Result<Self> {
        let is_there = |found: &Location| session.repository.as_deref() == Some(&found.common_dir);
        let checkout = Location::find(&session.workspace).filter(is_there).filter(|_| session.workspace.is_dir());
        Self::at(context, checkout.ok_or_else(|| Error::NoFiles(session.id.clone()))?.top())
    }

    /// The same for a checkpoint, whose checkout may be gone.
    pub fn of_checkpoint(context: &'a Context, session: &Session, checkpoint: &Checkpoint) -> Result<Self> {
        let places = [Some(&*checkpoint.checkout), session.repository.as_deref()];
        Self::at(context, places.into_iter().flatten().find(|place| place.is_dir()).unwrap_or(&checkpoint.checkout))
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
        let (checkout, files) = (self.repo.work_dir()?.into(), baseline_of(&self.repo)?);
        let pins = [("head", files.head), ("staged", files.staged), ("working", files.tree)];
        self.repo.pin(pins.map(|(part, id)| {
            (RefName::new(format!("refs/lanekeeper/checkpoints/{}/{part}", session.id)), Some(id))
        }))?;
        let event = Event::new(Kind::Checkpoint, Some(session));
        let seq = Event { message: label.map(str::to_owned), ..event }.record(self.store, &self.policy.config)?;
        let branch = self.repo.current_branch()?;
        let checkpoint = Checkpoint { seq, label: label.map(events::abridged), files, checkout, branch };
        record::write(&Checkpoint::path(self.store, &session.id), &checkpoint)?;
        if let Some(lane) = self.lane_of(session)?
            && let Some(_lock) = self.registry.lock_if_free(&lane.name)?
        {
            self.pin_baseline(&lane, &checkpoint.files)?;
            self.registry.save(&Lane { baseline: checkpoint.files.clone(), ..self.get(&lane.name)? })?;
        }
        Ok(checkpoint)
    }

    /// Makes a session and a lane from `source`'s last checkpoint: both, or after any failure neither.
    pub fn fork(
        &self,
        source: &Session,
        checkpoint: &Checkpoint,
        name: Option<LaneName>,
        label: Option<&str>,
    ) -> Result<Forked> {
        self.expect_own_session(source)?;
        let mut session = Session::new(source.policy.clone(), source.workspace.clone());
        let name = name.map_or_else(|| lane_name(label, &session.id), Ok)?;
        let _lock = self.claim(&name)?;
        if self.existing(&name)?.is_some() {
            return Err(Error::Exists(name));
        }

        let theirs = self.lane_of(source)?;
        let options = CreateOptions {
            reason: Some(Reason::ConversationFork),
            provider: theirs.as_ref().map(|lane| lane.provider),
            lfs: theirs.as_ref().map(|lane| lane.lfs),
            mission: source.mission(),
            task: source.task(),
            ..CreateOptions::default()
        };
        let mut lane = self.draft(&name, &options, checkpoint.files.head)?;
        lane.source =
            LaneSource { checkout: checkpoint.checkout.clone(), branch: checkpoint.branch.clone(), ..lane.source };
        lane.target = theirs.as_ref().map_or(checkpoint.branch.clone(), |lane| lane.target.clone()).or(lane.target);
        if let Some(theirs) = &theirs {
            self.pass_contracts(theirs, &mut lane)?;
        }
        self.bind_to(&mut lane.pinned, source)?;

        let within = source.workspace.strip_prefix(&*checkpoint.checkout).unwrap_or("".as_ref());
        session.workspace = lane.path.join(within).components().as_path().into();
        session.started = lane.created;
        session.parent.clone_from(&source.parent);
        session.agent = source.agent.clone();
        session.repository.clone_from(&source.repository);
        session.lane = Some(lane.binding());
        session.forked_from = Some(Fork { session: source.id.clone(), through: checkpoint.seq });
        session.policy.default_to(Mode::WorktreeAuto);
        lane.owner = (&session).into();
        lane.pending_session = Some(Box::new(session.clone()));

        let mut files = checkpoint.files.files();
        for path in std::mem::take(&mut files.left_out) {
            self.context
                .progress
                .warn(&format!("{} was too large for the checkpoint, so the fork lacks it", path.display()));
        }
        self.build(lane, &self.repo, Some(&files))?;
        self.recover(&name)?;
        let entries = events::of_session(self.store, &Session::get(self.store, &session.id)?)?.len();
        let label = label.map(|label| format!(": {label}")).unwrap_or_default();
        let forked = Event::new(Kind::Forked, Some(&session)).saying(format!("from session {}{label}", source.id));
        forked.record(self.store, &self.policy.config)?;
        Ok(Forked { session: session.id, lane: self.get(&name)?, entries })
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
