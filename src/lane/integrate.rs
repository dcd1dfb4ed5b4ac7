//! Integration: merge away from every checkout, check the result, and only then move the target.

use super::checks::Candidate;
use super::contracts::RequiredCheck;
use super::drift::clean_baseline;
use super::{CheckRun, Error, Integration, Lane, Lanes, Name, Refusal, Result, ReviewItem, State, Status};
use crate::authority::events::Kind;
use crate::policy::settings::lanes::Strategy;
use crate::provenance::{Claims, CommitOrigin, Field};
use crate::repo::ObjectId;
use crate::repo::changes::Oid;
use crate::repo::worktree::{Merged, Sign};
use crate::store::Timestamp;

/// How often to merge and check again when someone outside the queue moves the target.
const ATTEMPTS: usize = 8;

/// How a lane is asked to land. What is not said comes from the lane and the config.
#[derive(Default)]
pub struct IntegrateOptions<'a> {
    pub into: Option<&'a str>,
    pub strategy: Option<Strategy>,
    pub message: Option<&'a str>,
}

/// One commit of a lane, found fit to be merged. It is what the gate judges and what a person approves.
pub struct Proposal {
    pub lane: Lane,
    pub tip: ObjectId,
    pub target: String,
    pub strategy: Strategy,
    /// Whether the target has all of it already.
    pub has_landed: bool,
    /// What still needs a person's word.
    pub open: Vec<ReviewItem>,
    pub(super) required_checks: Vec<RequiredCheck>,
    title: Option<String>,
    message: Option<String>,
}

impl Proposal {
    pub fn check_names(&self) -> Vec<String> {
        self.required_checks.iter().map(RequiredCheck::name).collect()
    }

    /// Why it needs a person's word, if it does.
    pub fn why_open(&self) -> Option<String> {
        self.open.iter().map(ReviewItem::why).reduce(|all, why| all + " " + &why)
    }

    fn at(&self, state: State) -> Integration {
        Integration {
            state,
            target: self.target.clone(),
            strategy: self.strategy,
            tip: Oid(self.tip),
            onto: None,
            commit: None,
            conflicts: Vec::new(),
            time: Timestamp::now(),
        }
    }
}

enum Merge {
    Ready(Candidate),
    /// There is nothing to check: it has landed before, or it conflicts.
    Settled(Integration),
}

impl Lanes<'_> {
    pub fn propose(&self, name: &Name, options: &IntegrateOptions<'_>) -> Result<Proposal> {
        let lane = self.get(name)?;
        let target = options.into.map(|into| into.trim_start_matches("refs/heads/").to_owned());
        let target = target.or_else(|| lane.target.clone()).ok_or_else(|| Error::NoTarget(name.clone()))?;
        if target == lane.branch {
            return Err(Error::OwnBranch(target));
        }
        let onto = self.repo.branch_tip(&target)?.ok_or_else(|| Error::NoBranch(target.clone()))?;
        let (tip, contracts) = (self.committed_tip(&lane)?, self.contracts(&lane)?);
        let has_landed = self.landed_as(&lane, tip, onto).is_some();
        let required_checks = contracts.required_checks();
        let mut open = if has_landed { Vec::new() } else { self.review_items(&lane, &contracts, tip, Some(&target))? };
        if let Some(wanted) =
            required_checks.iter().find(|wanted| wanted.check.required && wanted.is_untrusted_command())
        {
            return Err(Refusal::Untrusted(wanted.what()).into());
        }
        let tree = self.repo.tree_of(tip)?;
        let is_for_agents = |item: &ReviewItem| matches!(item, ReviewItem::Config | ReviewItem::OtherTarget(_));
        open.retain(|item| item.is_required() && lane.sign_off_for(&item.name(), tree).is_none());
        open.retain(|item| self.caller.is_some() || !is_for_agents(item));
        let (title, message) = (contracts.main().title(), options.message.map(str::to_owned));
        let strategy = options.strategy.unwrap_or(self.settings().strategy);
        Ok(Proposal { lane, tip, target, strategy, has_landed, open, required_checks, title, message })
    }

    /// The lane's tip, provided that it holds all of the lane's work.
    pub(super) fn committed_tip(&self, lane: &Lane) -> Result<ObjectId> {
        let landed = || lane.landed.as_ref().map(|landed| landed.tip.0);
        let tip = self.tip(lane)?.or_else(landed).ok_or_else(|| Error::BranchGone(lane.name.clone()))?;
        if lane.status() == Status::Active {
            if let Some(what) = self.unfinished(lane)? {
                return Err(Refusal::Uncommitted { lane: lane.name.clone(), what }.into());
            }
            if self.inside(lane)?.head()?.is_some_and(|head| !self.repo.is_ancestor(head, tip)) {
                return Err(Refusal::HeadOffBranch { lane: lane.name.clone(), branch: lane.branch.clone() }.into());
            }
        }
        Ok(tip)
    }

    /// What integrating would come to, short of running the checks. Nothing is stored and no ref moves.
    pub fn rehearse(&self, proposal: &Proposal) -> Result<Integration> {
        Ok(match self.merge(&proposal.lane, proposal)? {
            Merge::Settled(integration) => integration,
            Merge::Ready(candidate) => {
                self.clear_checkout(&proposal.target, candidate.onto, candidate.commit)?;
                Integration { onto: Some(Oid(candidate.onto)), ..proposal.at(State::Pending) }
            }
        })
    }

    /// Merges and runs the checks, and moves nothing.
    pub fn check(&self, proposal: &Proposal) -> Result<(Integration, Option<CheckRun>)> {
        let _lock = self.claim(&proposal.lane.name)?;
        let mut lane = self.get(&proposal.lane.name)?;
        let (candidate, state) = match self.merge(&lane, proposal)? {
            Merge::Ready(candidate) => (candidate, State::Pending),
            Merge::Settled(Integration { state: State::Integrated, onto: Some(Oid(onto)), .. }) => {
                (Candidate { onto, commit: onto, tree: self.repo.tree_of(onto)? }, State::Integrated)
            }
            Merge::Settled(conflict) => return Ok((conflict, None)),
        };
        let run = self.check_and_note(&mut lane, proposal, candidate)?;
        let state = if run.as_ref().is_none_or(CheckRun::passed) { state } else { State::Failed };
        Ok((Integration { onto: Some(Oid(candidate.onto)), ..proposal.at(state) }, run))
    }

    /// Lands the proposal if it merges and passes. Lanes for one target take turns.
    pub fn integrate(&self, proposal: &Proposal) -> Result<(Integration, Option<CheckRun>)> {
        let name = &proposal.lane.name;
        if let Some(why) = proposal.why_open() {
            return Err(Refusal::Unreviewed { lane: name.clone(), why }.into());
        }
        let _lock = self.claim(name)?;
        let mut lane = self.get(name)?;
        if self.committed_tip(&lane)? != proposal.tip {
            return Err(Refusal::Moved(name.clone()).into());
        }
        let before = lane.integration.clone();
        self.note_state(&mut lane, proposal.at(State::Pending))?;
        let ended = self.take_turn(&mut lane, proposal);
        match &ended {
            Ok((integration, _)) => {
                self.note_state(&mut lane, integration.clone())?;
                let at = integration.commit.map(|commit| format!(" at {}", commit.short())).unwrap_or_default();
                self.journal(Kind::LaneIntegration, &lane, format!("{}: {}{at}", integration.state, proposal.target))?;
            }
            Err(Error::Refused(_)) => self.registry.save(&Lane { integration: before, ..lane })?,
            // The target may have moved before the error, and the record has what `settle` needs to find out.
            Err(_) if lane.integration.as_ref().is_some_and(|last| last.commit.is_some()) => {}
            Err(_) => self.note_state(&mut lane, proposal.at(State::Failed))?,
        }
        ended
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
            let at = |state, commit| Integration { onto: Some(Oid(candidate.onto)), commit, ..proposal.at(state) };
            self.note_state(lane, at(State::Integrating, None))?;
            let run = self.check_and_note(lane, proposal, candidate)?;
            if self.repo.branch_tip(target)? == Some(candidate.onto) {
                if run.as_ref().is_some_and(|run| !run.passed()) {
                    return Ok((at(State::Failed, None), run));
                }
                let commit = self.sealed(proposal, candidate)?;
                self.note_state(lane, at(State::Integrating, Some(Oid(commit))))?;
                if self.land(target, candidate.onto, commit, &format!("lanekeeper: integrate {}", lane.name))? {
                    let integrated = at(State::Integrated, Some(Oid(commit)));
                    lane.landed = Some(integrated.clone());
                    return Ok((integrated, run));
                }
            }
            self.host.note(&format!("{target} has moved, so the lane is merged and checked again."));
        }
        Err(Refusal::TargetKeptMoving(target.clone()).into())
    }

    fn check_and_note(&self, lane: &mut Lane, proposal: &Proposal, on: Candidate) -> Result<Option<CheckRun>> {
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
        self.registry.save(lane)
    }

    /// Works out how an integration ended whose lanekeeper died before it could say.
    pub(super) fn settle(&self, lane: &mut Lane) -> Result<()> {
        let Some(last) = lane.integration.as_mut().filter(|last| last.state == State::Integrating) else {
            return Ok(());
        };
        let target = self.repo.branch_tip(&last.target)?;
        if last.commit.zip(target).is_some_and(|(commit, target)| self.repo.is_ancestor(commit.0, target)) {
            last.state = State::Integrated;
            lane.landed = Some(last.clone());
        } else if self.registry.lock_if_free(&lane.name)?.is_some() {
            (last.state, last.commit) = (State::Pending, None);
        }
        Ok(())
    }

    /// The commit by which `onto` holds the lane's work up to `tip`, if it does.
    fn landed_as(&self, lane: &Lane, tip: ObjectId, onto: ObjectId) -> Option<ObjectId> {
        let earlier = self.earlier_landing(lane, onto).filter(|(landed, _)| *landed == tip).map(|(_, commit)| commit);
        earlier.or_else(|| self.repo.is_ancestor(tip, onto).then_some(tip))
    }

    /// The tip that last landed and the commit that it landed as, if `onto` still holds that.
    fn earlier_landing(&self, lane: &Lane, onto: ObjectId) -> Option<(ObjectId, ObjectId)> {
        let landed = lane.landed.as_ref()?;
        Some((landed.tip.0, landed.commit?.0)).filter(|(_, commit)| self.repo.is_ancestor(*commit, onto))
    }

    /// The target as the lane should be merged with it. After a squash, git cannot see what the target has of the lane.
    fn merge_side(&self, lane: &Lane, tip: ObjectId, onto: ObjectId) -> Result<ObjectId> {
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
            let (onto, commit) = (Some(Oid(onto)), commit.map(Oid));
            Ok(Merge::Settled(Integration { onto, commit, conflicts, ..proposal.at(state) }))
        };
        if let Some(commit) = self.landed_as(lane, tip, onto) {
            return settled(State::Integrated, Some(commit), Vec::new());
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
                    return settled(State::Conflict, None, paths.into_iter().map(Into::into).collect());
                }
            },
        };
        let commit = match strategy {
            Strategy::Squash if tree == self.repo.tree_of(onto)? => onto,
            Strategy::Squash => self.repo.write_commit(tree, &[onto], &self.message(proposal, onto)?, Sign::No)?,
            _ => self.repo.write_commit(tree, &[onto, tip], &self.message(proposal, onto)?, Sign::No)?,
        };
        Ok(Merge::Ready(Candidate { onto, commit, tree }))
    }

    /// The commits that landing would bring, oldest first.
    fn incoming(&self, proposal: &Proposal, onto: ObjectId) -> Result<Vec<ObjectId>> {
        let side = self.merge_side(&proposal.lane, proposal.tip, onto)?;
        Ok(self.repo.commits_beyond(proposal.tip, side)?.into_iter().rev().collect())
    }

    fn message(&self, proposal: &Proposal, onto: ObjectId) -> Result<Vec<u8>> {
        let Proposal { lane, target, title, .. } = proposal;
        let text = match (&proposal.message, proposal.strategy) {
            (Some(given), _) => given.clone(),
            (None, Strategy::Squash) => {
                let incoming = self.incoming(proposal, onto)?;
                if let [only] = incoming[..] {
                    return Ok(self.repo.objects().open()?.commit(only)?.message.into());
                }
                let lines = incoming.iter().map(|commit| Ok(format!("* {}\n", self.repo.subject_of(*commit)?)));
                let subject = title.clone().unwrap_or_else(|| format!("Squash lane {}", lane.name));
                format!("{}\n\n{}", subject.replace('\n', " "), lines.collect::<Result<String>>()?)
            }
            (None, _) => {
                let about = title.as_ref().map(|title| format!(": {}", title.replace('\n', " "))).unwrap_or_default();
                format!("Merge lane {} into {target}{about}", lane.name)
            }
        };
        Ok(format!("{}\n", text.trim_end()).into_bytes())
    }

    /// The commit that lands: the checked one, with its seal and signature if lanekeeper made it.
    fn sealed(&self, proposal: &Proposal, candidate: Candidate) -> Result<ObjectId> {
        if candidate.commit == proposal.tip || candidate.commit == candidate.onto {
            return Ok(candidate.commit);
        }
        let draft = self.repo.objects().open()?.commit(candidate.commit)?;
        let agent = self.caller().map(Claims::of_session);
        let (origin, maker) = match proposal.strategy {
            Strategy::Squash => (CommitOrigin::Squash(self.incoming(proposal, candidate.onto)?), agent),
            _ => (CommitOrigin::Fresh, agent.or_else(|| Some(own_claims(&proposal.lane)))),
        };
        let sealed = self.sealer().seal(&draft, &origin, maker.as_ref())?;
        if let Some(input) = sealed.withheld_for {
            let (commit, status) = (Oid(input.commit).short(), input.status);
            self.host.note(&format!("The squash is not sealed, because commit {commit} in it is {status}."));
        }
        Ok(self.repo.write_commit(draft.tree, &draft.parents, &sealed.message, Sign::AsConfigured)?)
    }
}

/// A merge that a person asked for has no agent to name, and is lanekeeper's own work.
fn own_claims(lane: &Lane) -> Claims {
    Claims::default()
        .with(Field::Name, Some("lanekeeper"))
        .with(Field::Role, Some("integration"))
        .with(Field::Mission, lane.mission.as_deref())
        .with(Field::Task, lane.task.as_deref())
}
