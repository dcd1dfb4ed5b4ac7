//! The first half of the pipeline, which stores nothing: read an operation, see what it would lose, and judge it.

use super::assessment::Assessment;
use super::error::Result;
use super::operation::Operation;
use super::own_processes::OwnProcesses;
use super::world::{Bounds, Disk};
use super::{in_hook, lane_stash, placement, standing};
use crate::policy::{Case, Facts, Verdict};
use crate::rules::Analysis;
use crate::snapshot::Coverage;
use crate::store::{Session, Store};
use crate::sys::Peer;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Role {
    Agent,
    /// Their session is never stored: it only carries the policy and the workspace.
    Person,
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
        let (analysis, facts) = self.analyse(operation, world)?;
        let coverage = self.coverage(&analysis)?;
        let verdict = self.judge(&Case { analysis: &analysis, facts: &facts, tool, covered: coverage.is_whole() });
        Ok(Assessment { command: operation.text(&analysis), verdict, coverage, save_failure: None, analysis, facts })
    }

    /// As `assess`, but it works out what would be lost only where that could change the verdict.
    pub fn verdict(&self, operation: &Operation<'_>, world: &Disk<'_>) -> Result<Verdict> {
        let (analysis, facts) = self.analyse(operation, world)?;
        let judge = |covered| self.judge(&Case { analysis: &analysis, facts: &facts, tool: None, covered });
        let hoped = judge(true);
        if analysis.effects().all(|effect| effect.discards.is_empty()) {
            return Ok(hoped);
        }
        let feared = judge(false);
        let alike = (hoped.tier, hoped.decision, hoped.authorized) == (feared.tier, feared.decision, feared.authorized);
        Ok(if alike || self.coverage(&analysis)?.is_whole() { hoped } else { feared })
    }

    fn analyse(&self, operation: &Operation<'_>, world: &Disk<'_>) -> Result<(Analysis, Vec<Vec<Facts>>)> {
        let mut analysis = operation.read(world);
        in_hook::excuse_routine(&mut analysis, &self.peer);
        let unreviewed = if let Operation::Unreviewed(_, why) = operation { Some(*why) } else { None };
        let facts = placement::facts(&analysis, unreviewed, &self.session, &self.store, &self.peer.env, world)?;
        Ok((analysis, facts))
    }

    pub(super) fn coverage(&self, analysis: &Analysis) -> Result<Coverage> {
        let discards = || analysis.effects().flat_map(|effect| &effect.discards);
        let in_lanes = lane_stash::discards(discards(), &self.peer.env)?;
        let all: Vec<_> = discards().chain(&in_lanes).collect();
        let precautions: Vec<_> = analysis.effects().flat_map(|effect| &effect.precautions).collect();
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
