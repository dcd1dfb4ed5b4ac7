//! Claiming: one approval carries one run of a command through every door.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::stopped::contains;
use super::{Extent, Folder, Grant, Precision, StoppedEffect, Subject};
use crate::authority::{RequestId, Result, SessionId};
use crate::policy::named_enum;
use crate::rules::Tier;
use crate::store::Store;
use crate::sys::{Peer, Process};

named_enum! {
    /// Where a command meets the gate, in the order in which one run passes them.
    #[derive(PartialOrd, Ord)]
    "door" enum Door {
        AgentHook = "agent-hook",
        Shell = "shell",
        Shim = "shim",
        /// One of lanekeeper's own commands.
        Command = "command",
        GitHook = "git-hook",
    }
}

/// Who is at a door.
#[derive(Debug, Clone)]
pub struct Claimant {
    pub door: Door,
    /// The client's id for the tool call. Duplicate hook calls have the same.
    pub call: Option<String>,
    /// The process that will run the command, then its ancestors.
    pub lineage: Vec<Process>,
}

impl Claimant {
    pub fn at(door: Door, call: Option<String>, peer: &Peer) -> Self {
        let lineage = match door {
            Door::AgentHook => Vec::new(),
            Door::GitHook => peer.ancestors().collect(),
            Door::Shell | Door::Shim | Door::Command => peer.ancestry().collect(),
        };
        Self { door, call, lineage }
    }

    /// Whether the claim was made earlier in this very run.
    fn holds(&self, claim: &Claim) -> bool {
        (self.call.is_some() && claim.call == self.call)
            || claim.process.is_some_and(|process| self.lineage.contains(&process))
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Claim {
    /// Which of the grant's needs.
    need: usize,
    door: Door,
    call: Option<String>,
    process: Option<Process>,
    resources: BTreeMap<String, String>,
}

/// Claims a grant for each need, or for none, and returns one of the grants used.
pub fn claim(
    store: &Store,
    subject: &Subject,
    needs: &[StoppedEffect],
    claimant: &Claimant,
) -> Result<Option<RequestId>> {
    let folder = Folder::of(store, subject.session.as_ref());
    if !folder.0.exists() {
        return Ok(None);
    }
    let _lock = folder.lock()?;
    let Some((mut grants, key)) = folder.live(store)? else { return Ok(None) };
    let used = admit_all(&mut grants, subject, needs, claimant);
    used.iter().try_for_each(|index| folder.write(&grants[*index], &key))?;
    Ok(used.first().map(|index| grants[*index].id.clone()))
}

/// As `claim`, for a door that cannot write: it passes only on what the client's hook has claimed for this run.
pub fn claimed_by_hook(
    store: &Store,
    subject: &Subject,
    needs: &[StoppedEffect],
    claimant: &Claimant,
) -> Result<Option<RequestId>> {
    let Some((mut grants, _)) = Folder::of(store, subject.session.as_ref()).live(store)? else { return Ok(None) };
    grants
        .retain(|grant| grant.extent != Extent::Once || grant.claims.iter().any(|claim| claim.door == Door::AgentHook));
    Ok(admit_all(&mut grants, subject, needs, claimant).first().map(|index| grants[*index].id.clone()))
}

/// The grants that admit the needs between them. Empty unless each is admitted.
fn admit_all(grants: &mut [Grant], subject: &Subject, needs: &[StoppedEffect], claimant: &Claimant) -> BTreeSet<usize> {
    let admit = |need| grants.iter_mut().position(|grant| grant.subject == *subject && grant.admit(need, claimant));
    needs.iter().map(admit).collect::<Option<_>>().unwrap_or_default()
}

/// The grant under which the peer, or one above it, is running.
pub fn held_by_ancestor(store: &Store, session: &SessionId, peer: &Peer) -> Result<Option<RequestId>> {
    let Some((grants, _)) = Folder::of(store, Some(session)).live(store)? else { return Ok(None) };
    let claimant = Claimant::at(Door::Shim, None, peer);
    let held = |grant: &Grant| grant.claims.iter().any(|claim| claim.door != Door::Shell && claimant.holds(claim));
    Ok(grants.into_iter().find(held).map(|grant| grant.id))
}

impl Grant {
    /// Records a claim for `need`, if this grant has one to give.
    pub(super) fn admit(&mut self, need: &StoppedEffect, claimant: &Claimant) -> bool {
        let standing = self.stands_for(need);
        let restated = self.as_approved(need, claimant);
        let need = restated.as_ref().unwrap_or(need);
        let found = (0..self.needs.len()).find(|index| self.is_open_to(*index, need, claimant));
        let Some(index) = found.or(standing.then_some(usize::MAX)) else { return false };
        // A standing grant is claimed without end, and only running processes still matter.
        self.claims.retain(|claim| claim.need != usize::MAX || claim.process.is_some_and(Process::is_alive));
        let (door, process) = (claimant.door, claimant.lineage.first().copied());
        if !self.claims.iter().any(|claim| (claim.need, claim.door) == (index, door) && claimant.holds(claim)) {
            self.claims.push(Claim {
                need: index,
                door,
                call: claimant.call.clone(),
                process,
                resources: need.resources.clone(),
            });
        }
        true
    }

    /// `need` as an earlier door of this run saw it, where that door knew the same step by another rule.
    ///
    /// A line shows what a program is fed, as in `psql < drop.sql`. The program's shim cannot see that.
    fn as_approved(&self, need: &StoppedEffect, claimant: &Claimant) -> Option<StoppedEffect> {
        if claimant.door != Door::Shim || self.needs.iter().any(|granted| granted.operation == need.operation) {
            return None;
        }
        let earlier = self.claims.iter().filter(|claim| claim.door < Door::Shim);
        let approved = earlier
            .filter_map(|claim| self.needs.get(claim.need))
            .find(|granted| granted.outweighs(need) && granted.operation == need.invocation.operation(&granted.rule))?;
        Some(StoppedEffect { operation: approved.operation.clone(), ..need.clone() })
    }

    fn stands_for(&self, need: &StoppedEffect) -> bool {
        match self.extent {
            Extent::Once => false,
            Extent::Tier(tier) => need.for_tier_only && need.tier <= tier,
            Extent::Rule => self.needs.iter().any(|granted| {
                granted.rule == need.rule && granted.outweighs(need) && (need.for_tier_only || !granted.for_tier_only)
            }),
        }
    }

    /// Whether the grant's need number `index` is `need`, seen at this door, in a run that has not passed it yet.
    fn is_open_to(&self, index: usize, need: &StoppedEffect, claimant: &Claimant) -> bool {
        let granted = &self.needs[index];
        let claims = || self.claims.iter().filter(|claim| claim.need == index);
        let came_through = claims().any(|claim| claim.door < claimant.door || claimant.holds(claim));
        if !granted.outweighs(need) {
            return false;
        }

        if granted.precision == Precision::LateArguments && claimant.door > Door::Shell {
            // `xargs rm` runs its program many times, with arguments that nobody could have listed.
            let same_program = granted.program.is_none() || granted.program == need.program;
            let under_way = claims().any(|claim| claim.door == Door::AgentHook || claimant.holds(claim));
            if same_program && under_way {
                return true;
            }
        }
        // A hook of the very process that was approved, such as the push inside `gh pr create`.
        let approved_process = || claims().any(|claim| claim.door >= Door::Shim && claimant.holds(claim));
        if claimant.door == Door::GitHook && need.tier < Tier::Dangerous && approved_process() {
            return true;
        }

        let late = granted.precision != Precision::Exact && came_through && claimant.door > self.door.max(Door::Shell);
        let first_seen = claims().find(|claim| claim.door > self.door.max(Door::Shell)).map(|claim| &claim.resources);
        let same = |ids: &BTreeMap<String, String>| match self.door == Door::GitHook || claimant.door == Door::GitHook {
            true => (need.pushes() || granted.rule == need.rule) && contains(ids, need),
            false => granted.operation == need.operation && *ids == need.resources,
        };
        let matches = match (late, first_seen) {
            (true, Some(ids)) => same(ids),
            (true, None) => {
                let current =
                    |(name, id): (&String, &String)| (name.clone(), need.resources.get(name).unwrap_or(id).clone());
                same(&granted.resources.iter().map(current).collect())
            }
            (false, _) => same(&granted.resources),
        };
        let unspent = claims().all(|claim| claim.door < claimant.door || claimant.holds(claim));
        matches && unspent
    }
}
