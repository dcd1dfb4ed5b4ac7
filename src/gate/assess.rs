//! The first half of the pipeline, which stores nothing: read an operation, see what it would lose, and judge it.

use super::assessment::Assessment;
use super::error::Result;
use super::operation::Operation;
use super::own_processes::OwnProcesses;
use super::world::{Bounds, Disk};
use super::{in_hook, lane_stash, placement, standing};
use crate::policy::{Case, Facts, Verdict};
use crate::rules::{Action, Analysis, Step, Tier};
use crate::snapshot::Coverage;
use crate::store::{Session, Store};
use crate::sys::Peer;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Role {
    Agent,
    /// Their session is never stored: it only carries the policy and the workspace.
    Person,
}

/// An operation, ready to be judged.
struct Reading {
    analysis: Analysis,
    facts: Vec<Vec<Facts>>,
    /// `None` until it is needed.
    coverage: Option<Coverage>,
}

pub struct Gate {
    pub(super) store: Store,
    pub(super) peer: Peer,
    pub(super) session: Session,
    role: Role,
    bounds: Bounds,
}

impl Gate {
    pub fn for_agent(store: &Store, peer: &Peer, session: Session) -> Self {
        // The shim and a known client's hook read no config for this.
        crate::clients::adopt(&session.policy.config.clients);
        let bounds = Bounds::of(&session, store, &peer.env);
        Self { store: store.clone(), peer: peer.clone(), session, role: Role::Agent, bounds }
    }

    pub fn for_person(store: &Store, peer: &Peer, session: Session) -> Self {
        Self { role: Role::Person, ..Self::for_agent(store, peer, session) }
    }

    /// The agent's session. `None` for a person.
    pub fn agent(&self) -> Option<&Session> {
        (self.role == Role::Agent).then_some(&self.session)
    }

    /// The machine as the rules see it. It remembers what it has looked up, so one serves one moment.
    pub fn world(&self) -> Disk<'_> {
        let own = OwnProcesses { store: &self.store, caller: &self.peer, session: &self.session };
        Disk::new(&self.peer.env, &self.bounds).with_processes(own)
    }

    pub fn assess(&self, operation: &Operation<'_>, tool: Option<&str>, world: &Disk<'_>) -> Result<Assessment> {
        let Reading { analysis, facts, coverage } = self.read(operation, world)?;
        let coverage = coverage.map_or_else(|| self.coverage(&analysis.steps), Ok)?;
        let verdict = self.judge(&Case { analysis: &analysis, facts: &facts, tool, covered: coverage.is_whole() });
        Ok(Assessment { command: operation.text(&analysis), verdict, coverage, save_failure: None, analysis, facts })
    }

    /// As `assess`, but it works out what would be lost only where that could change the verdict.
    pub fn verdict(&self, operation: &Operation<'_>, world: &Disk<'_>) -> Result<Verdict> {
        let Reading { analysis, facts, coverage } = self.read(operation, world)?;
        let judge = |covered| self.judge(&Case { analysis: &analysis, facts: &facts, tool: None, covered });
        let hoped = judge(true);
        if analysis.effects().all(|effect| effect.discards.is_empty()) {
            return Ok(hoped);
        }
        let feared = judge(false);
        let alike = (hoped.tier, hoped.decision, hoped.authorized) == (feared.tier, feared.decision, feared.authorized);
        let coverage = || coverage.map_or_else(|| self.coverage(&analysis.steps), Ok);
        Ok(if alike || coverage()?.is_whole() { hoped } else { feared })
    }

    fn read(&self, operation: &Operation<'_>, world: &Disk<'_>) -> Result<Reading> {
        let mut analysis = operation.read(world);
        in_hook::excuse_routine(&mut analysis, &self.peer);
        self.excuse_doubt(operation, &mut analysis);
        let coverage = self.excuse_lossless(&mut analysis)?;
        let unreviewed = if let Operation::Unreviewed(_, why) = operation { Some(*why) } else { None };
        let facts = placement::facts(&analysis, unreviewed, &self.session, &self.store, &self.peer.env, world)?;
        Ok(Reading { analysis, facts, coverage })
    }

    /// Whether it only reads, and so needs neither a record nor a sandbox's `run`.
    pub fn needs_no_record(&self, operation: &Operation<'_>) -> Result<bool> {
        let world = self.world();
        let analysis = operation.read(&world);
        if analysis.tier() > Tier::ReadOnly || analysis.effects().any(|effect| !effect.precautions.is_empty()) {
            return Ok(false);
        }
        let facts = placement::facts(&analysis, None, &self.session, &self.store, &self.peer.env, &world)?;
        Ok(self.judge(&Case { analysis: &analysis, facts: &facts, tool: None, covered: false }).needs_no_record())
    }

    /// In a sandbox, a line that cannot be read reaches nothing unsaved, and its commands still meet their shims.
    fn excuse_doubt(&self, operation: &Operation<'_>, analysis: &mut Analysis) {
        let is_line = match operation {
            Operation::Argv(words) => words.first().is_some_and(|name| crate::shell::is_shell(name)),
            other => matches!(other, Operation::Line(_)),
        };
        let is_unattended = self.session.policy.configs().all(|config| config.mode().is_auto());
        if is_line && is_unattended && self.session.sandbox.is_some() {
            let effects = analysis.steps.iter_mut().flat_map(|step| &mut step.effects);
            let doubts =
                effects.filter(|it| it.rail.is_none() && crate::rules::DOUBTS.iter().any(|rule| rule.id == it.rule.id));
            doubts.for_each(|effect| effect.tier = Tier::Dev);
        }
    }

    /// Lowers the discards that would lose nothing to tier 1. Returns the line's coverage, if that was found on the way.
    fn excuse_lossless(&self, analysis: &mut Analysis) -> Result<Option<Coverage>> {
        let Some(last) = analysis.last_foreseen_step() else { return Ok(None) };
        let (start, rest) = analysis.steps.split_at_mut(last + 1);
        let coverage = self.coverage(start)?;
        if coverage.loses_nothing() {
            let effects = start.iter_mut().flat_map(|step| &mut step.effects);
            for effect in effects.filter(|effect| effect.is_dangerous_only_by_its_loss()) {
                let subject = effect.detail.as_ref().map(|subject| format!("{subject}: ")).unwrap_or_default();
                effect.detail = Some(subject + "nothing would be lost");
                (effect.tier, effect.actions) = (Tier::Dev, effect.actions.without(Action::DestructiveShell));
            }
        }
        let mut later = rest.iter().flat_map(|step| &step.effects);
        Ok(later.all(|effect| effect.discards.is_empty() && effect.precautions.is_empty()).then_some(coverage))
    }

    fn coverage(&self, steps: &[Step]) -> Result<Coverage> {
        let discards = || steps.iter().flat_map(Step::discards);
        let in_lanes = lane_stash::discards(discards(), &self.peer.env)?;
        let all: Vec<_> = discards().chain(&in_lanes).collect();
        let precautions: Vec<_> =
            steps.iter().flat_map(|step| &step.effects).flat_map(|effect| &effect.precautions).collect();
        Ok(Coverage::with_precautions(&all, &precautions, &self.peer.env, &self.session.policy.config.snapshots))
    }

    pub(super) fn judge(&self, case: &Case<'_>) -> Verdict {
        match self.role {
            Role::Agent => standing::apply(
                self.session.policy.judge(case),
                case.analysis,
                &self.session,
                &self.store,
                &self.peer.env,
            ),
            Role::Person => self.session.policy.judge_person(case),
        }
    }
}
