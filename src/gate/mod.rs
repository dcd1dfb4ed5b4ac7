//! The pipeline, and a small adapter for each door: read, judge, save, record, run.

pub mod agent_hook;
pub mod git_hook;
mod notify;
mod placement;
pub mod sessions;
pub mod shim;
mod stopped;
pub mod world;

use std::ffi::OsString;
use std::path::Path;

use world::{Bounds, Disk};

use crate::authority::events::{self, Event, Kind};
use crate::authority::grant::{self, Claimant, Door, Subject};
use crate::authority::request::{Filed, Request};
use crate::authority::{self, RequestId, Session};
use crate::policy::{self, Case, Decision, Facts, Verdict};
use crate::repo::{self, Location};
use crate::rules::{self, Action, Analysis, FileAccess, Origin, Tier};
use crate::snapshot::{self, Coverage};
use crate::store::{self, Store, Timestamp};
use crate::sys::{Environment, Peer};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Authority(#[from] authority::Error),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Config(#[from] policy::Error),
    #[error(transparent)]
    Repo(#[from] repo::Error),
    #[error(transparent)]
    Provenance(#[from] crate::provenance::Error),
    #[error("cannot save what this would discard")]
    Snapshot(#[from] snapshot::Error),
}

/// What wants to pass.
pub enum Operation<'a> {
    /// A shell line that an agent typed.
    Line(&'a [u8]),
    /// A program's real arguments.
    Argv(&'a [OsString]),
    /// A client's file tool call.
    Files(&'a [(FileAccess, &'a Path)]),
    /// Effects that the caller has worked out itself.
    Known(&'a Analysis),
}

impl Operation<'_> {
    fn read(&self, world: &Disk<'_>) -> Analysis {
        match self {
            Self::Line(line) => rules::read_line(line, Origin::Typed, world),
            Self::Argv(argv) => rules::read_argv(argv, world),
            Self::Files(files) => rules::read_files(files, world),
            Self::Known(analysis) => (*analysis).clone(),
        }
    }

    fn text(&self, analysis: &Analysis) -> String {
        match self {
            Self::Line(line) => String::from_utf8_lossy(line).into_owned(),
            Self::Argv(argv) => shell_words::join(argv.iter().map(|word| word.to_string_lossy())),
            Self::Files(_) | Self::Known(_) => {
                analysis.steps.iter().map(|step| &*step.text).collect::<Vec<_>>().join("; ")
            }
        }
    }

    /// Whether it may run although the gate is broken: by the built-in rules, it only reads.
    pub fn is_harmless(&self, env: &Environment) -> bool {
        let workspace = Location::find(env.cwd()).map_or_else(|| env.cwd().to_owned(), |found| found.top().to_owned());
        let bounds = Bounds { workspace, own: own_paths(Store::locate(env).ok().as_ref(), env), session_start: None };
        self.read(&Disk::new(env, &bounds)).tier() == Tier::ReadOnly
    }
}

/// An operation at a door.
pub struct GateRequest<'a> {
    pub door: Door,
    pub operation: Operation<'a>,
    /// The client's tool, in lower case.
    pub tool: Option<&'a str>,
    /// The client's id for the tool call.
    pub call: Option<&'a str>,
    /// Asks a person at their own terminal whether to go on. An agent is never asked.
    pub ask: Option<&'a dyn Fn(&Assessment) -> bool>,
}

impl<'a> GateRequest<'a> {
    pub fn new(door: Door, operation: Operation<'a>) -> Self {
        Self { door, operation, tool: None, call: None, ask: None }
    }
}

/// An operation, judged. Nothing has been stored.
pub struct Assessment {
    pub command: String,
    pub verdict: Verdict,
    pub coverage: Coverage,
    /// Why the snapshot that the plan promised could not be made.
    pub save_failure: Option<String>,
    analysis: Analysis,
    facts: Vec<Vec<Facts>>,
}

#[must_use]
pub enum Outcome {
    Run,
    Stop(Box<Stop>),
}

pub struct Stop {
    pub assessment: Assessment,
    /// `None` when no approval can help, or a person has said no in place.
    pub request: Option<Request>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Role {
    Agent,
    /// Their session is never stored: it only carries the policy and the workspace.
    Person,
}

pub struct Gate {
    store: Store,
    peer: Peer,
    session: Session,
    role: Role,
    bounds: Bounds,
}

impl Gate {
    /// The gate for the calling agent. `None` for a person.
    pub fn for_agent(store: &Store, peer: &Peer) -> Result<Option<Self>> {
        Ok(sessions::current(store, peer)?.map(|session| Self::for_session(store.clone(), peer, session)))
    }

    /// The gate for a person. `None` outside a repository that has a config.
    pub fn for_person(store: &Store, peer: &Peer) -> Result<Option<Self>> {
        let governed = |found: Location| found.main_checkout().join(policy::REPOSITORY_FILE).exists();
        if !Location::find(peer.env.cwd()).is_some_and(governed) {
            return Ok(None);
        }
        let session = sessions::prepare(store, &peer.env, &sessions::SessionOptions::default())?;
        Ok(Some(Self { role: Role::Person, ..Self::for_session(store.clone(), peer, session) }))
    }

    pub fn for_session(store: Store, peer: &Peer, session: Session) -> Self {
        let own = own_paths(Some(&store), &peer.env);
        let bounds =
            Bounds { workspace: session.workspace.0.clone(), own, session_start: Some(session.started.system_time()) };
        Self { store, peer: peer.clone(), session, role: Role::Agent, bounds }
    }

    /// The agent's session. `None` for a person.
    pub fn session(&self) -> Option<&Session> {
        (self.role == Role::Agent).then_some(&self.session)
    }

    /// The machine as the rules see it. It remembers what it has looked up, so one serves one moment.
    pub fn world(&self) -> Disk<'_> {
        Disk::new(&self.peer.env, &self.bounds)
    }

    /// Judges an operation, and stores nothing.
    pub fn assess(&self, operation: &Operation<'_>, tool: Option<&str>, world: &Disk<'_>) -> Result<Assessment> {
        let analysis = operation.read(world);
        let facts = placement::facts(&analysis, &self.session, &self.store, &self.peer.env)?;
        let coverage = self.coverage(&analysis);
        let covered = coverage.is_whole();
        let verdict = self.judge(&Case { analysis: &analysis, facts: &facts, tool, covered });
        Ok(Assessment { command: operation.text(&analysis), verdict, coverage, save_failure: None, analysis, facts })
    }

    /// As `assess`, but it works out what would be lost only where that could change the verdict.
    pub fn verdict(&self, operation: &Operation<'_>, world: &Disk<'_>) -> Result<Verdict> {
        let analysis = operation.read(world);
        let facts = placement::facts(&analysis, &self.session, &self.store, &self.peer.env)?;
        let judge = |covered| self.judge(&Case { analysis: &analysis, facts: &facts, tool: None, covered });
        let hoped = judge(true);
        if analysis.effects().all(|effect| effect.discards.is_empty()) {
            return Ok(hoped);
        }
        let feared = judge(false);
        let alike = (hoped.tier, hoped.decision, hoped.authorized) == (feared.tier, feared.decision, feared.authorized);
        Ok(if alike || self.coverage(&analysis).is_whole() { hoped } else { feared })
    }

    fn coverage(&self, analysis: &Analysis) -> Coverage {
        let discards: Vec<_> = analysis.effects().flat_map(|effect| &effect.discards).collect();
        Coverage::of(&discards, &self.peer.env, &self.session.policy.config.snapshots)
    }

    /// The whole pipeline, up to the point of running.
    pub fn admit(&self, request: &GateRequest<'_>) -> Result<Outcome> {
        let mut assessment = self.assess(&request.operation, request.tool, &self.world())?;
        let mut entry = Event {
            door: Some(request.door),
            cwd: Some(self.peer.env.cwd().into()),
            ..Event::new(Kind::Decision, self.session())
        };

        if assessment.verdict.decision == Decision::Allow {
            match self.save(&assessment) {
                Ok(snapshot) => return self.record_allowed(Event { snapshot, ..entry }, &assessment),
                Err(error) if error.is_read_only() && assessment.verdict.tier <= Tier::Dev => return Ok(Outcome::Run),
                Err(error) => {
                    let Assessment { analysis, facts, .. } = &assessment;
                    assessment.verdict = self.judge(&Case { analysis, facts, tool: request.tool, covered: false });
                    assessment.save_failure = Some(error.to_string());
                }
            }
        }

        match (assessment.verdict.decision, request.ask.filter(|_| self.role == Role::Person)) {
            (Decision::Allow, _) => self.record_allowed(entry, &assessment),
            (Decision::Deny, _) => self.record_stopped(entry, assessment, None),
            (Decision::Escalate, Some(ask)) if !ask(&assessment) => self.record_stopped(entry, assessment, None),
            (Decision::Escalate, Some(_)) => {
                entry.snapshot = self.save(&assessment)?;
                // A full disk must not keep its owner from deleting something.
                let recorded = self.record_allowed(entry.saying("confirmed at the terminal"), &assessment);
                recorded.or_else(|error| if assessment.save_failure.is_some() { Ok(Outcome::Run) } else { Err(error) })
            }
            (Decision::Escalate, None) => self.escalate(request, entry, assessment),
        }
    }

    /// Runs on a grant if there is one, and otherwise leaves a request.
    fn escalate(&self, request: &GateRequest<'_>, mut entry: Event, assessment: Assessment) -> Result<Outcome> {
        let subject = Subject::new(self.session(), &self.session.policy, self.session.workspace.clone());
        let needs = stopped::effects(&assessment, &self.peer.env)?;
        let claimant = Claimant::at(request.door, request.call.map(str::to_owned), &self.peer);
        if let Some(grant) = grant::claim(&self.store, &subject, &needs, &claimant)? {
            entry.snapshot = match self.save(&assessment) {
                Err(error) if error.is_read_only() => None,
                saved => saved?,
            };
            return self.record_allowed(Event { request: Some(grant), ..entry }, &assessment);
        }
        let request = Request {
            id: RequestId::derived([""]),
            created: Timestamp::now(),
            subject,
            lane: entry.lane.clone(),
            door: request.door,
            command: events::abridged(&assessment.command),
            cwd: self.peer.env.cwd().into(),
            tier: assessment.verdict.tier,
            needs,
            loss: assessment.loss(),
            denial: None,
        };
        let (request, filed) = request.file(&self.store)?;
        if let (Filed::New, Some(command)) = (filed, &self.session.policy.config.notify) {
            entry.message =
                notify::start(command, &request, &self.peer.env).err().map(|error| format!("notify failed: {error}"));
        }
        self.record_stopped(entry, assessment, Some(request))
    }

    fn judge(&self, case: &Case<'_>) -> Verdict {
        match self.role {
            Role::Agent => self.session.policy.judge(case),
            Role::Person => self.session.policy.judge_person(case),
        }
    }

    fn save(&self, assessment: &Assessment) -> Result<Option<String>, snapshot::Error> {
        let Some(plan) = Some(&assessment.coverage).filter(|_| assessment.save_failure.is_none()) else {
            return Ok(None);
        };
        let command = events::abridged(&assessment.command);
        let cause = snapshot::Cause {
            command: &command,
            session: self.session().map(|session| &session.id),
            checkout: &self.session.workspace,
        };
        Ok(plan.save(&self.store, &cause)?.map(|id| id.to_string()))
    }

    fn record_allowed(&self, entry: Event, assessment: &Assessment) -> Result<Outcome> {
        let Verdict { tier, findings, .. } = &assessment.verdict;
        // Network reads are tier 0, but a contract can ask whether a session made any.
        let notable =
            entry.request.is_some() || findings.iter().any(|finding| finding.actions.contains(Action::Network));
        if *tier > Tier::ReadOnly || notable {
            match self.record(entry, assessment, Decision::Allow) {
                // In a client's sandbox. Its hook, outside, keeps the journal.
                Err(authority::Error::Store(error)) if error.is_read_only() || *tier == Tier::ReadOnly => {}
                recorded => recorded?,
            }
        }
        Ok(Outcome::Run)
    }

    fn record_stopped(&self, entry: Event, assessment: Assessment, request: Option<Request>) -> Result<Outcome> {
        let decision = match &request {
            Some(request) if request.denial.is_none() => Decision::Escalate,
            _ => Decision::Deny,
        };
        match self.record(
            Event { request: request.as_ref().map(|request| request.id.clone()), ..entry },
            &assessment,
            decision,
        ) {
            Err(authority::Error::Store(error)) if error.is_read_only() => {}
            recorded => recorded?,
        }
        Ok(Outcome::Stop(Box::new(Stop { assessment, request })))
    }

    fn record(&self, entry: Event, assessment: &Assessment, decision: Decision) -> Result<(), authority::Error> {
        let findings = &assessment.verdict.findings;
        let rules: std::collections::BTreeSet<_> = findings.iter().map(|finding| finding.rule.clone()).collect();
        let entry = Event {
            tier: Some(assessment.verdict.tier),
            decision: Some(decision),
            command: Some(assessment.command.clone()),
            rules: rules.into_iter().collect(),
            actions: Action::ALL
                .into_iter()
                .filter(|action| findings.iter().any(|found| found.actions.contains(*action)))
                .collect(),
            ..entry
        };
        entry.record(&self.store, &self.session.policy.config).map(drop)
    }
}

impl Assessment {
    /// What would be lost and whether it can be brought back, in words.
    pub fn loss(&self) -> Option<String> {
        let permanent = self.verdict.findings.iter().any(|finding| finding.loss == rules::Loss::Permanent);
        let parts = [
            self.coverage.describe(),
            self.save_failure.as_ref().map(|failure| format!("Saving it failed: {failure}.")),
            permanent.then(|| "No snapshot can bring back what this destroys.".to_owned()),
        ];
        parts.into_iter().flatten().reduce(|all, part| all + " " + &part)
    }
}

/// lanekeeper's own files, which an agent may not change.
fn own_paths(store: Option<&Store>, env: &Environment) -> Vec<std::path::PathBuf> {
    let config = policy::user_config_path(env).and_then(|file| Some(file.parent()?.to_owned()));
    [store.map(|store| store.root().to_owned()), config, std::env::current_exe().ok()].into_iter().flatten().collect()
}
