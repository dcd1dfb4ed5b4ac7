//! Integration: merge away from every checkout, check the result, and only then move the target.

use bstr::BString;

use super::checks::Candidate;
use super::drift::clean_baseline;
use super::proposal::Proposal;
use super::{Error, Lanes, Refusal, Result, ReviewItem};
use crate::authority::events::Kind;
use crate::policy::settings::lanes::Strategy;
use crate::provenance::{Claims, CommitOrigin, Field, Report, wording};
use crate::repo::{Merged, ObjectId, Sign};
use crate::store::lanes::{CheckRun, Integration, IntegrationState, Lane, LaneStatus};

/// How often to merge and check again when someone outside the queue moves the target.
const ATTEMPTS: usize = 8;

/// Whether the caller signs off all that a proposal leaves open.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SignOffs {
    All,
    /// Only what asking to integrate implies.
    Implied,
}

enum Merge {
    Ready(Candidate),
    /// There is nothing to check: it has landed before, or it conflicts.
    Settled(Integration),
}

impl Lanes<'_> {
    /// What integrating would come to, short of running the checks. Nothing is stored and no ref moves.
    pub fn rehearse(&self, proposal: &Proposal) -> Result<Integration> {
        Ok(match self.merge(&proposal.lane, proposal)? {
            Merge::Settled(integration) => integration,
            Merge::Ready(candidate) => {
                self.clear_checkout(&proposal.target, candidate.onto, candidate.commit)?;
                Integration { onto: Some(candidate.onto), ..proposal.at(IntegrationState::Pending) }
            }
        })
    }

    /// Merges and runs the checks, and moves nothing.
    pub fn check(&self, proposal: &Proposal) -> Result<(Integration, Option<CheckRun>)> {
        let _lock = self.claim(&proposal.lane.name)?;
        let mut lane = self.get(&proposal.lane.name)?;
        let (candidate, state) = match self.merge(&lane, proposal)? {
            Merge::Ready(candidate) => (candidate, IntegrationState::Pending),
            Merge::Settled(Integration { state: IntegrationState::Integrated, onto: Some(onto), .. }) => {
                (Candidate { onto, commit: onto, tree: self.repo.tree_of(onto)? }, IntegrationState::Integrated)
            }
            Merge::Settled(conflict) => return Ok((conflict, None)),
        };
        let run = self.check_and_note(&mut lane, proposal, candidate)?;
        let state = if run.as_ref().is_none_or(CheckRun::passed) { state } else { IntegrationState::Failed };
        Ok((Integration { onto: Some(candidate.onto), ..proposal.at(state) }, run))
    }

    /// Lands the proposal if it merges and passes. Lanes for one target take turns.
    ///
    /// The gate has admitted its effects by now.
    pub fn integrate(&self, proposal: &mut Proposal, given: SignOffs) -> Result<(Integration, Option<CheckRun>)> {
        self.sign_off_open(proposal, given)?;
        let name = &proposal.lane.name;
        if let Some(why) = proposal.why_open() {
            return Err(Refusal::Unreviewed { lane: name.clone(), why }.into());
        }
        self.heed_upstream(proposal)?;
        let _lock = self.claim(name)?;
        let mut lane = self.get(name)?;
        if self.committed_tip(&lane)? != proposal.tip {
            return Err(Refusal::Moved(name.clone()).into());
        }
        let before = lane.integration.clone();
        self.note_state(&mut lane, proposal.at(IntegrationState::Pending))?;
        let ended = self.take_turn(&mut lane, proposal);
        match &ended {
            // A lane that has done nothing is not to be listed as integrated.
            Ok((Integration { state: IntegrationState::Integrated, commit, .. }, _))
                if *commit == Some(lane.source.commit) && lane.landed.is_none() =>
            {
                self.registry.save(&Lane { integration: before, ..lane })?
            }
            Ok((integration, _)) => {
                self.note_state(&mut lane, integration.clone())?;
                let at = integration.commit.map(|commit| format!(" at {}", commit.short())).unwrap_or_default();
                self.journal(Kind::LaneIntegration, &lane, format!("{}: {}{at}", integration.state, proposal.target))?;
            }
            Err(Error::Refused(_) | Error::Host(_)) => self.registry.save(&Lane { integration: before, ..lane })?,
            // The target may have moved before the error, and the record has what `settle` needs to find out.
            Err(_) if lane.integration.as_ref().is_some_and(|last| last.commit.is_some()) => {}
            Err(_) => self.note_state(&mut lane, proposal.at(IntegrationState::Failed))?,
        }
        ended
    }

    fn sign_off_open(&self, proposal: &mut Proposal, given: SignOffs) -> Result<()> {
        let (by, covers): (_, fn(&ReviewItem) -> bool) = match (self.caller(), given, self.context.supervisor()) {
            (_, SignOffs::All, supervisor) => (supervisor?.to_string(), |_| true),
            // With items open, only an approval gets an agent through the gate.
            (Some(caller), ..) => (format!("an approval for session {}", caller.id), |_| true),
            (None, _, Ok(supervisor)) => (supervisor.to_string(), |item| matches!(item, ReviewItem::Risk(_))),
            (None, _, Err(_)) => return Ok(()),
        };
        let accepted: Vec<_> = proposal.open.extract_if(.., |item| covers(item)).collect();
        self.record_sign_off(&proposal.lane.name, proposal.tip, &accepted, &by)
    }

    fn take_turn(&self, lane: &mut Lane, proposal: &Proposal) -> Result<(Integration, Option<CheckRun>)> {
        let target = &proposal.target;
        let _turn = self.queue_for(target)?;
        for _ in 0..ATTEMPTS {
            let candidate = match self.merge(lane, proposal)? {
                Merge::Ready(candidate) => candidate,
                Merge::Settled(integration) => return Ok((integration, None)),
            };
            self.clear_checkout(target, candidate.onto, candidate.commit)?;
            let at = |state, commit| Integration { onto: Some(candidate.onto), commit, ..proposal.at(state) };
            self.note_state(lane, at(IntegrationState::Integrating, None))?;
            let run = self.check_and_note(lane, proposal, candidate)?;
            if self.repo.branch_tip(target)? == Some(candidate.onto) {
                if run.as_ref().is_some_and(|run| !run.passed()) {
                    return Ok((at(IntegrationState::Failed, None), run));
                }
                let commit = self.sealed(proposal, candidate)?;
                self.note_state(lane, at(IntegrationState::Integrating, Some(commit)))?;
                if self.land(lane, target, candidate.onto, commit)? {
                    let integrated = at(IntegrationState::Integrated, Some(commit));
                    note_landed(lane, integrated.clone());
                    self.announce(target);
                    return Ok((integrated, run));
                }
            }
            self.context.progress.note(&format!("{target} has moved, so the lane is merged and checked again."));
        }
        Err(Refusal::TargetKeptMoving(target.clone()).into())
    }

    fn check_and_note(&self, lane: &mut Lane, proposal: &Proposal, on: Candidate) -> Result<Option<CheckRun>> {
        if lane.status() == LaneStatus::Active {
            lane.claim_ports(self.store)?;
        }
        let run = self.run_checks(lane, proposal, on)?;
        if run.is_some() {
            lane.checks.clone_from(&run);
            lane.baseline = clean_baseline(&self.repo, proposal.tip)?;
            self.pin_baseline(lane, &lane.baseline)?;
            self.registry.save(lane)?;
        }
        Ok(run)
    }

    fn note_state(&self, lane: &mut Lane, integration: Integration) -> Result<()> {
        lane.integration = Some(integration);
        Ok(self.registry.save(lane)?)
    }

    /// Brings what the record says of the lane's integration in line with the target.
    pub(super) fn settle(&self, lane: &mut Lane) -> Result<()> {
        self.settle_crash(lane)?;
        // `undo` takes a landing back, and brings it again, without a word to the lane.
        let last = lane.integration.as_ref().or(lane.landed.as_ref());
        if let Some(last) = last.filter(|last| last.state == IntegrationState::Integrated)
            && let Some((commit, target)) = last.commit.zip(self.repo.branch_tip(&last.target)?)
        {
            let is_all = self
                .tip(lane)?
                .is_none_or(|tip| self.repo.is_ancestor(tip, last.tip) || self.repo.is_ancestor(tip, target));
            let holds = is_all && (self.repo.is_ancestor(commit, target) || self.has_same_changes(last)?);
            lane.integration = holds.then(|| last.clone());
        }
        Ok(())
    }

    /// Whether the target has what a landing brought under other commits, as it does once it has been rebased.
    pub(super) fn has_same_changes(&self, landed: &Integration) -> Result<bool> {
        let commits = [landed.onto, landed.commit, self.repo.branch_tip(&landed.target)?];
        // `git gc` takes the old commits in the end.
        let [Some(before), Some(after), Some(now)] = commits.map(|it| self.repo.tree_of(it?).ok()) else {
            return Ok(false);
        };
        Ok(before != after && self.repo.replays_to(before, after, now, now))
    }

    /// Works out how an integration ended whose lanekeeper died before it could say.
    fn settle_crash(&self, lane: &mut Lane) -> Result<()> {
        let Some(last) = lane.integration.as_mut().filter(|last| last.state == IntegrationState::Integrating) else {
            return Ok(());
        };
        let target = self.repo.branch_tip(&last.target)?;
        if last.commit.zip(target).is_some_and(|(commit, target)| self.repo.is_ancestor(commit, target)) {
            last.state = IntegrationState::Integrated;
            let integrated = last.clone();
            note_landed(lane, integrated);
        } else if self.registry.lock_if_free(&lane.name)?.is_some() {
            (last.state, last.commit) = (IntegrationState::Pending, None);
        }
        Ok(())
    }

    /// The commit by which `onto` holds the lane's work up to `tip`, if it does.
    pub(super) fn landed_as(&self, lane: &Lane, tip: ObjectId, onto: ObjectId) -> Option<ObjectId> {
        let earlier = self.earlier_landing(lane, onto).filter(|(landed, _)| *landed == tip).map(|(_, commit)| commit);
        let was_rebased = |landed: &Integration| {
            landed.tip == tip
                && self.repo.branch_tip(&landed.target).is_ok_and(|now| now == Some(onto))
                && self.has_same_changes(landed).is_ok_and(|same| same)
        };
        earlier
            .or_else(|| self.repo.is_ancestor(tip, onto).then_some(tip))
            .or_else(|| lane.landed.as_ref().is_some_and(was_rebased).then_some(onto))
    }

    /// The tip that last landed and the commit that it landed as, if `onto` still holds that.
    pub(super) fn earlier_landing(&self, lane: &Lane, onto: ObjectId) -> Option<(ObjectId, ObjectId)> {
        let landings = lane.landed.iter().chain(lane.squashed.iter().rev());
        landings.filter_map(|it| Some((it.tip, it.commit?))).find(|(_, commit)| self.repo.is_ancestor(*commit, onto))
    }

    /// The target as the lane should be merged with it. After a squash, git cannot see what the target has of the lane.
    pub(super) fn merge_side(&self, lane: &Lane, tip: ObjectId, onto: ObjectId) -> Result<ObjectId> {
        let squashed = self.earlier_landing(lane, onto).map(|(landed, _)| landed);
        match squashed.filter(|landed| self.repo.is_ancestor(*landed, tip) && !self.repo.is_ancestor(*landed, onto)) {
            Some(landed) => Ok(self.repo.as_if_merged(onto, landed)?),
            None => Ok(onto),
        }
    }

    fn merge(&self, lane: &Lane, proposal: &Proposal) -> Result<Merge> {
        let Proposal { tip, strategy, ref target, .. } = *proposal;
        let onto = self.repo.branch_tip(target)?.ok_or_else(|| Error::NoBranch(target.clone()))?;
        let settled = |state, commit: Option<ObjectId>, conflicts| {
            let (onto, commit) = (Some(onto), commit);
            Ok(Merge::Settled(Integration { onto, commit, conflicts, ..proposal.at(state) }))
        };
        if let Some(commit) = self.landed_as(lane, tip, onto) {
            return settled(IntegrationState::Integrated, Some(commit), Vec::new());
        }
        let is_ahead = self.repo.is_ancestor(onto, tip);
        let tree = match strategy {
            Strategy::PreferFf | Strategy::FfOnly if is_ahead => {
                return Ok(Merge::Ready(Candidate { onto, commit: tip, tree: self.repo.tree_of(tip)? }));
            }
            Strategy::FfOnly => {
                return Err(Refusal::Diverged { lane: lane.name.clone(), target: target.clone() }.into());
            }
            _ if is_ahead => self.repo.tree_of(tip)?,
            _ => match self.repo.merge(self.merge_side(lane, tip, onto)?, tip)? {
                Merged::Tree(tree) => tree,
                Merged::Conflicts(paths) => {
                    return settled(IntegrationState::Conflict, None, paths.into_iter().map(Into::into).collect());
                }
            },
        };
        let base = if strategy == Strategy::Squash { self.squash_base(proposal, onto)? } else { onto };
        let commit = match strategy {
            Strategy::Squash if tree == self.repo.tree_of(base)? => base,
            Strategy::Squash => self.repo.write_commit(tree, &[base], &self.message(proposal, base)?, Sign::No)?,
            _ => self.repo.write_commit(tree, &[onto, tip], &self.message(proposal, onto)?, Sign::No)?,
        };
        Ok(Merge::Ready(Candidate { onto, commit, tree }))
    }

    /// The commits that landing would bring, oldest first.
    fn incoming(&self, proposal: &Proposal, onto: ObjectId) -> Result<Vec<ObjectId>> {
        let side = self.merge_side(&proposal.lane, proposal.tip, onto)?;
        Ok(self.repo.commits_beyond(proposal.tip, side)?.into_iter().rev().collect())
    }

    fn message(&self, proposal: &Proposal, onto: ObjectId) -> Result<BString> {
        let Proposal { lane, target, title, .. } = proposal;
        let (given, title) = (proposal.message.as_deref(), title.as_deref());
        Ok(match (given, proposal.strategy) {
            (_, Strategy::Squash) => {
                let commits = self.incoming(proposal, onto)?.into_iter().map(|id| self.repo.commit(id));
                wording::squashed(&commits.collect::<Result<Vec<_>, _>>()?, title, given)
            }
            (Some(given), _) => format!("{}\n", given.trim_end()).into(),
            (None, _) => wording::titled(&format!("Merge lane {} into {target}", lane.name), title),
        })
    }

    /// What has landed, or would, and fails `verify`.
    pub fn unverified(&self, integration: &Integration) -> Result<Vec<Report>> {
        let Some(onto) = integration.onto else { return Ok(Vec::new()) };
        let mut reports = self.seal_reports(onto, integration.commit.unwrap_or(integration.tip))?;
        reports.retain(|report| !report.status.passes());
        Ok(reports)
    }

    /// The commit that lands: the checked one, with its seal and signature if lanekeeper made it.
    fn sealed(&self, proposal: &Proposal, candidate: Candidate) -> Result<ObjectId> {
        if candidate.commit == candidate.onto || self.repo.is_ancestor(candidate.commit, proposal.tip) {
            return Ok(candidate.commit);
        }
        let draft = self.repo.objects().open()?.commit(candidate.commit)?;
        let agent = self.caller().map(Claims::of_session);
        let (origin, maker) = match proposal.strategy {
            Strategy::Squash => (CommitOrigin::Squash(self.incoming(proposal, draft.parents[0])?), agent),
            _ => (CommitOrigin::Fresh, agent.or_else(|| Some(own_claims(&proposal.lane)))),
        };
        let sealed = self.sealer().seal(&draft, &origin, maker.as_ref())?;
        if let Some(input) = &sealed.withheld_for {
            let (commit, status) = (input.commit.short(), input.status);
            self.context
                .progress
                .note(&format!("The squash is not sealed, because commit {commit} in it is {status}."));
        }
        let commit = self.repo.write_commit(draft.tree, &draft.parents, &sealed.message, Sign::AsConfigured)?;
        self.repo.add_notes(sealed.note_on(commit).as_slice())?;
        Ok(commit)
    }
}

fn note_landed(lane: &mut Lane, integration: Integration) {
    let before = lane.landed.replace(integration);
    lane.squashed.extend(before.filter(|before| before.strategy == Strategy::Squash));
}

/// A merge that a person asked for has no agent to name, and is lanekeeper's own work.
pub(super) fn own_claims(lane: &Lane) -> Claims {
    Claims::default()
        .with(Field::Name, Some("lanekeeper"))
        .with(Field::Role, Some("integration"))
        .with(Field::Mission, lane.mission.as_deref())
        .with(Field::Task, lane.task.as_deref())
}
