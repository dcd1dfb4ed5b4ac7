//! The second half of the pipeline: claim a grant or file a request, save what would be lost, and journal it.

use std::collections::BTreeSet;

use super::assess::Gate;
use super::assessment::Assessment;
use super::error::{Error, Result};
use super::operation::Operation;
use super::store_access::StoreAccess;
use super::{notify, stopped};
use crate::authority;
use crate::authority::events::{self, Event, Kind};
use crate::authority::grant::{self, Claimant, Door, Subject};
use crate::authority::request::{Filed, Request};
use crate::policy::{Case, Decision};
use crate::rules::{Action, Tier};
use crate::snapshot::timeline::{Occasion, Timeline};
use crate::snapshot::{self, Cause, Coverage, SnapshotId};
use crate::store::{RequestId, Timestamp};
use crate::sys::explained;

/// Set for all that a judged shell line starts, none of which takes a point of its own.
pub const IN_CALL_VARIABLE: &str = "LANEKEEPER_IN_CALL";

/// Asks a person at their own terminal whether to go on. `None` if there is no terminal to ask at.
pub type Ask<'a> = &'a dyn Fn(&Assessment) -> Option<bool>;

/// An operation at a door.
pub struct GateRequest<'a> {
    pub door: Door,
    pub operation: Operation<'a>,
    /// The client's tool, in lower case.
    pub tool: Option<&'a str>,
    /// The client's id for the tool call.
    pub call: Option<&'a str>,
    /// An agent is never asked.
    pub ask: Option<Ask<'a>>,
}

impl<'a> GateRequest<'a> {
    pub fn new(door: Door, operation: Operation<'a>) -> Self {
        Self { door, operation, tool: None, call: None, ask: None }
    }
}

#[must_use]
pub enum Outcome {
    Run(Saved),
    Stop(Box<Stop>),
}

/// What became of the work that a command discards.
#[must_use]
pub enum Saved {
    NotNeeded,
    Snapshot(SnapshotId),
    /// The command runs all the same, and whoever runs it must be told why.
    Failed(String),
}

pub struct Stop {
    pub assessment: Assessment,
    pub recourse: Recourse,
}

/// The way on from a stop.
pub enum Recourse {
    /// With an approval that would have served, had the commits not changed.
    Request(Box<Request>, Option<RequestId>),
    /// No approval can help, or a person has said no in place.
    None,
    /// The request could not be stored.
    Unfiled(authority::Error),
}

impl Gate {
    /// The whole pipeline, up to the point of running.
    pub fn admit(&self, request: &GateRequest<'_>) -> Result<Outcome> {
        self.admit_assessed(request, self.assess(&request.operation, request.tool, &self.world())?)
    }

    pub(super) fn admit_assessed(&self, request: &GateRequest<'_>, assessment: Assessment) -> Result<Outcome> {
        if assessment.verdict.needs_no_record() && matches!(assessment.coverage, Coverage::NothingAtRisk) {
            return Ok(Outcome::Run(Saved::NotNeeded));
        }
        Admission { gate: self, request, access: self.store_access(request.door)?, assessment, point_failure: None }
            .decide()
    }

    /// Saves what a person's own lanekeeper command discards. They have asked for it, so it is not judged.
    pub(super) fn only_save(&self, request: &GateRequest<'_>) -> Result<Saved> {
        self.save_assessed(request, self.assess(&request.operation, None, &self.world())?)
    }

    pub(super) fn save_assessed(&self, request: &GateRequest<'_>, assessment: Assessment) -> Result<Saved> {
        let admission = Admission { gate: self, request, access: StoreAccess::Direct, assessment, point_failure: None };
        Ok(admission.save()?)
    }
}

/// One operation on its way through.
struct Admission<'a> {
    gate: &'a Gate,
    request: &'a GateRequest<'a>,
    access: StoreAccess,
    assessment: Assessment,
    point_failure: Option<String>,
}

/// Why an operation may run.
enum Warrant {
    Mode,
    Grant(RequestId),
    PersonSaidYes,
}

impl Admission<'_> {
    fn decide(mut self) -> Result<Outcome> {
        if self.assessment.verdict.decision == Decision::Allow {
            self.take_point();
            match self.save() {
                Ok(saved) => return self.run(Warrant::Mode, saved),
                Err(error) => self.judge_unsaved(&error),
            }
        }
        let ask = self.request.ask.filter(|_| self.gate.agent().is_none());
        match self.assessment.verdict.decision {
            Decision::Allow => self.save_and_run(Warrant::Mode),
            Decision::Deny => Ok(self.stop(Recourse::None, None)),
            Decision::Escalate => match ask.and_then(|ask| ask(&self.assessment)) {
                Some(true) => self.save_and_run(Warrant::PersonSaidYes),
                Some(false) => Ok(self.stop(Recourse::None, None)),
                None => self.escalate(),
            },
        }
    }

    /// The verdict counted on a snapshot that could not be made.
    fn judge_unsaved(&mut self, error: &snapshot::Error) {
        let Assessment { analysis, facts, .. } = &self.assessment;
        self.assessment.verdict = self.gate.judge(&Case { analysis, facts, tool: self.request.tool, covered: false });
        self.assessment.save_failure = Some(explained(error));
    }

    /// Runs on a grant if there is one, and otherwise leaves a request.
    fn escalate(mut self) -> Result<Outcome> {
        let Gate { store, peer, session, .. } = self.gate;
        let subject = Subject::new(self.gate.agent(), &session.policy, session.workspace.clone());
        let needs =
            stopped::effects(&self.assessment.verdict, &self.assessment.analysis, &session.workspace, &peer.env)?;
        let claimant = Claimant::at(self.request.door, self.request.call.map(str::to_owned), peer);
        let claim = if self.access == StoreAccess::Direct { grant::claim } else { grant::claimed_by_hook };
        if let Some(grant) = claim(store, &subject, &needs, &claimant)? {
            self.take_point();
            return self.save_and_run(Warrant::Grant(grant));
        }

        let draft = |id| Request {
            id,
            created: Timestamp::now(),
            subject: subject.clone(),
            lane: self.gate.agent().and_then(|session| Some(session.lane.as_ref()?.name.clone())),
            door: self.request.door,
            command: events::abridged(&self.assessment.command),
            cwd: peer.env.cwd().into(),
            tier: self.assessment.verdict.tier,
            needs: needs.clone(),
            loss: self.assessment.loss(),
            denial: None,
        };
        let (request, filed) = match Request::file(store, &subject, &needs, draft) {
            Ok(filed) => filed,
            Err(error) => return Ok(self.stop(Recourse::Unfiled(error), None)),
        };
        let notify = session.policy.config.notify.as_ref().filter(|_| filed == Filed::New);
        let failure = notify.and_then(|command| notify::start(command, &request, &peer.env).err());
        let outdated = request.outdated_approval(store)?;
        Ok(self.stop(
            Recourse::Request(Box::new(request), outdated),
            failure.map(|error| format!("notify failed: {error}")),
        ))
    }

    /// Marks the timeline before an agent's outermost call. The call runs whether or not that works.
    fn take_point(&mut self) {
        let Gate { store, peer, .. } = self.gate;
        let command = events::abridged(&self.assessment.command);
        let occasion = match self.request.door {
            _ if self.access != StoreAccess::Direct || self.assessment.verdict.tier == Tier::ReadOnly => return,
            Door::AgentHook => Occasion::Tool(&command),
            Door::Shell if peer.env.get(IN_CALL_VARIABLE).is_none() => Occasion::Line(&command),
            _ => return,
        };
        let Some(session) = self.gate.agent() else { return };
        let Some(timeline) = Timeline::at(store, &session.workspace, &peer.env) else { return };
        let taken = timeline.take(occasion, Some(&session.id), &session.policy.config.snapshots);
        self.point_failure = taken.err().map(|error| format!("no point was taken: {}", explained(&error)));
    }

    fn save(&self) -> Result<Saved, snapshot::Error> {
        let (Gate { store, session, .. }, coverage) = (self.gate, &self.assessment.coverage);
        let command = events::abridged(&self.assessment.command);
        let cause =
            Cause { command: &command, session: self.gate.agent().map(|it| &it.id), checkout: &session.workspace };
        let saved = match self.access {
            StoreAccess::Direct => coverage.save(store, &cause),
            StoreAccess::Delegated { since } => coverage.find_saved(store, &cause, since),
        };
        Ok(saved?.map_or(Saved::NotNeeded, Saved::Snapshot))
    }

    /// A failure that the mode, or whoever approved, has weighed lets it run. A new one does not.
    fn save_and_run(mut self, warrant: Warrant) -> Result<Outcome> {
        if let Some(failure) = self.assessment.save_failure.clone() {
            return self.run(warrant, Saved::Failed(failure));
        }
        match self.save() {
            Ok(saved) => self.run(warrant, saved),
            Err(error) => {
                self.assessment.save_failure = Some(explained(&error));
                let _ = self.stop(Recourse::None, None);
                Err(error.into())
            }
        }
    }

    fn run(self, warrant: Warrant, saved: Saved) -> Result<Outcome> {
        let mut entry = self.entry(Decision::Allow);
        if let Saved::Snapshot(id) = &saved {
            entry.snapshot = Some(id.to_string());
        }
        match &warrant {
            Warrant::Mode => {
                entry.request = self.assessment.verdict.findings.iter().find_map(|it| it.grant.as_ref()?.parse().ok())
            }
            Warrant::Grant(id) => entry.request = Some(id.clone()),
            Warrant::PersonSaidYes => entry = entry.saying("confirmed at the terminal"),
        }
        entry.message = entry.message.or(self.point_failure.clone());
        let Err(error) = self.record(entry) else {
            let failure = self.point_failure.filter(|_| matches!(saved, Saved::NotNeeded));
            return Ok(Outcome::Run(failure.map_or(saved, Saved::Failed)));
        };
        let is_excused = match (warrant, &saved) {
            // A full disk must not keep its owner from deleting something.
            (Warrant::PersonSaidYes, Saved::Failed(_)) => true,
            // Where nothing can be written, a snapshot is that of an earlier door, which has journaled the line.
            (_, Saved::Snapshot(_)) => error.is_read_only(),
            _ => self.assessment.verdict.tier == Tier::ReadOnly,
        };
        if is_excused { Ok(Outcome::Run(saved)) } else { Err(Error::Store(error)) }
    }

    fn stop(self, recourse: Recourse, message: Option<String>) -> Outcome {
        let request = if let Recourse::Request(request, _) = &recourse { Some(request) } else { None };
        let is_open = request.is_some_and(|request| request.denial.is_none());
        let entry = self.entry(if is_open { Decision::Escalate } else { Decision::Deny });
        let entry = Event { request: request.map(|request| request.id.clone()), ..entry };
        // The stop holds, and must be explained, whether or not it can be journaled.
        let _ = self.record(message.into_iter().fold(entry, Event::saying));
        Outcome::Stop(Box::new(Stop { assessment: self.assessment, recourse }))
    }

    fn entry(&self, decision: Decision) -> Event {
        let Assessment { command, verdict, coverage, save_failure, .. } = &self.assessment;
        let rules: BTreeSet<_> = verdict.findings.iter().map(|finding| finding.rule.clone()).collect();
        let is_done = |action: &Action| verdict.findings.iter().any(|finding| finding.actions.contains(*action));
        let failure = save_failure.as_ref().map(|failure| format!("saving failed: {failure}"));
        let is_lost = decision == Decision::Allow && !coverage.is_whole();
        Event {
            door: Some(self.request.door),
            cwd: Some(self.gate.peer.env.cwd().into()),
            tier: Some(verdict.tier),
            decision: Some(decision),
            command: Some(command.clone()),
            rules: rules.into_iter().collect(),
            actions: Action::ALL.into_iter().filter(is_done).collect(),
            message: failure.or_else(|| coverage.describe().filter(|_| is_lost)),
            ..Event::new(Kind::Decision, self.gate.agent())
        }
    }

    fn record(&self, entry: Event) -> crate::store::Result<()> {
        match self.access {
            StoreAccess::Direct => entry.record(&self.gate.store, &self.gate.session.policy.config).map(drop),
            StoreAccess::Delegated { .. } => Ok(()),
        }
    }
}
