//! Whether a grant admits an effect at a door.

use super::model::{Claim, Visit};
use super::{Claimant, Door, Extent, Grant, Precision, Resources, StoppedEffect};
use crate::rules::Tier;
use crate::sys::Process;

impl Grant {
    /// Records a claim for `wanted`, if this grant has one to give.
    pub(super) fn admit(&mut self, wanted: &StoppedEffect, claimant: &Claimant) -> bool {
        let is_in_extent = self.extends_to(wanted);
        let restated = self.as_approved(wanted, claimant);
        let wanted = restated.as_ref().unwrap_or(wanted);
        let visit = Visit::new(claimant, &wanted.resources);
        let claim = match (0..self.needs.len()).find(|need| self.attempt(*need, wanted, claimant).is_open()) {
            Some(need) => Claim::Once { need, visit },
            None if is_in_extent => Claim::Extent { visit },
            None => return false,
        };
        // An extent is claimed without end, and only running processes still matter.
        self.claims.retain(|claim| match claim {
            Claim::Once { .. } => true,
            Claim::Extent { visit } => visit.process.is_some_and(Process::is_alive),
        });
        let is_repeated = |earlier: &Claim| {
            earlier.need() == claim.need() && earlier.visit().door == claimant.door && earlier.visit().is_by(claimant)
        };
        if !self.claims.iter().any(is_repeated) {
            self.claims.push(claim);
        }
        true
    }

    pub(in crate::authority) fn extends_to(&self, wanted: &StoppedEffect) -> bool {
        match self.extent {
            Extent::Once => false,
            Extent::Tier(tier) => wanted.for_tier_only && wanted.tier <= tier,
            Extent::Rule => self.needs.iter().any(|granted| granted.rule == wanted.rule && granted.stands_for(wanted)),
        }
    }

    /// `wanted` as an earlier door of this run saw it, where that door knew the same step by another rule.
    ///
    /// A line shows what a program is fed, as in `psql < drop.sql`. The program's shim cannot see that.
    fn as_approved(&self, wanted: &StoppedEffect, claimant: &Claimant) -> Option<StoppedEffect> {
        if claimant.door != Door::Shim || self.needs.iter().any(|granted| granted.operation == wanted.operation) {
            return None;
        }
        let earlier = self.claims.iter().filter(|claim| claim.visit().door < Door::Shim);
        let approved = earlier.filter_map(|claim| self.needs.get(claim.need()?)).find(|granted| {
            granted.outweighs(wanted) && granted.operation == wanted.invocation.operation(&granted.rule)
        })?;
        Some(StoppedEffect { operation: approved.operation.clone(), ..wanted.clone() })
    }

    fn attempt<'a>(&'a self, need: usize, wanted: &'a StoppedEffect, claimant: &'a Claimant) -> Attempt<'a> {
        let visits = self.claims.iter().filter(|claim| claim.need() == Some(need)).map(Claim::visit).collect();
        Attempt { granted: &self.needs[need], stopped_at: self.door, visits, wanted, claimant }
    }
}

/// A claimant's try at one approved effect.
struct Attempt<'a> {
    granted: &'a StoppedEffect,
    stopped_at: Door,
    /// The claims on it so far, oldest first.
    visits: Vec<&'a Visit>,
    wanted: &'a StoppedEffect,
    claimant: &'a Claimant,
}

impl Attempt<'_> {
    fn is_open(&self) -> bool {
        self.granted.outweighs(self.wanted)
            && (self.is_the_one_run() || self.has_late_arguments() || self.is_hook_of_approved_process())
    }

    /// The approved effect itself, at a door that no other run has reached or passed.
    fn is_the_one_run(&self) -> bool {
        // Later doors see the line as the client has wrapped it, so only the first can compare it.
        let has_its_words = self.granted.line.is_none() || self.granted.line == self.wanted.line;
        let is_same_line = !self.visits.is_empty() || (has_its_words && self.granted.has_variables_of(self.wanted));
        is_same_line && self.is_same_effect() && self.visits.iter().all(|visit| self.continues(visit))
    }

    /// `xargs rm` runs its program many times, with arguments that nobody could have listed.
    fn has_late_arguments(&self) -> bool {
        let is_same_program = self.granted.program.is_none() || self.granted.program == self.wanted.program;
        // An agent's hook knows of no process, so only a shell's shim can narrow its claim to one.
        let met_no_shell = self.visits.iter().all(|visit| visit.door != Door::Shell);
        let is_under_way =
            |visit: &&Visit| visit.is_by(self.claimant) || (visit.door == Door::AgentHook && met_no_shell);
        self.granted.precision == Precision::LateArguments
            && self.claimant.door > Door::Shell
            && is_same_program
            && self.visits.iter().any(is_under_way)
    }

    /// A git hook below the very process that was approved, such as the push inside `gh pr create`.
    fn is_hook_of_approved_process(&self) -> bool {
        self.claimant.door == Door::GitHook
            && self.wanted.tier < Tier::Dangerous
            && self.visits.iter().any(|visit| visit.door >= Door::Shim && visit.is_by(self.claimant))
    }

    /// Whether the claimant can be the run that made this visit.
    fn continues(&self, visit: &Visit) -> bool {
        visit.door < self.claimant.door || visit.is_by(self.claimant)
    }

    fn is_same_effect(&self) -> bool {
        let (Self { granted, wanted, .. }, ids) = (self, self.approved_ids());
        if self.stopped_at == Door::GitHook || self.claimant.door == Door::GitHook {
            // A git hook is told refs, not a command, so only the refs can be compared.
            let is_same_rule = granted.rule == wanted.rule;
            // A user's rule is about the words, and has no refs.
            let is_same_words = is_same_rule && granted.anywhere == wanted.anywhere && ids == wanted.resources;
            is_same_words || ((wanted.resources.has_push() || is_same_rule) && ids.cover(&wanted.resources))
        } else {
            granted.operation == wanted.operation && ids == wanted.resources
        }
    }

    /// The ids in the request, unless the line makes its own: those are fixed by the first door to see the step run.
    fn approved_ids(&self) -> Resources {
        let sees_step_run = |door: Door| door > self.stopped_at.max(Door::Shell);
        let binds_late = self.granted.precision != Precision::Exact
            && sees_step_run(self.claimant.door)
            && self.visits.iter().any(|visit| self.continues(visit));
        if !binds_late {
            return self.granted.resources.clone();
        }
        match self.visits.iter().find(|visit| sees_step_run(visit.door)) {
            Some(first) => first.resources.clone(),
            None => self.granted.resources.with_ids_of(&self.wanted.resources),
        }
    }
}
