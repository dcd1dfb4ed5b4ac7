//! What is to land: one commit of a lane, with all that it owes.

use super::contracts::RequiredCheck;
use super::error::{Error, Refusal, Result};
use super::lanes::Lanes;
use super::review::ReviewItem;
use crate::gate::OwnCommand;
use crate::policy::settings::lanes::Strategy;
use crate::repo::{BranchName, ObjectId, Upstream};
use crate::store::Timestamp;
use crate::store::lanes::{Integration, IntegrationState, Lane, LaneName, LaneStatus};

/// How a lane is asked to land. What is not said comes from the lane and the config.
#[derive(Default)]
pub struct IntegrateOptions<'a> {
    pub into: Option<&'a BranchName>,
    pub strategy: Option<Strategy>,
    pub message: Option<&'a str>,
    /// Push the target afterwards.
    pub push: bool,
    pub checks_run: CheckPlace,
}

#[derive(Default, Clone, Copy, PartialEq, Eq)]
pub enum CheckPlace {
    /// On the machine that has the lane.
    #[default]
    WithLane,
    Here,
}

/// One commit of a lane, found fit to be merged. It is what the gate judges and what a person approves.
pub struct Proposal {
    pub lane: Lane,
    pub tip: ObjectId,
    pub target: BranchName,
    pub strategy: Strategy,
    /// Whether the target has all of it already.
    pub has_landed: bool,
    /// Where the target is pushed afterwards.
    pub push_to: Option<Upstream>,
    /// What still needs a person's sign-off.
    pub open: Vec<ReviewItem>,
    pub(super) required_checks: Vec<RequiredCheck>,
    pub(super) checks_run: CheckPlace,
    pub(super) title: Option<String>,
    pub(super) message: Option<String>,
}

impl Proposal {
    pub fn check_names(&self) -> Vec<String> {
        self.required_checks.iter().map(RequiredCheck::name).collect()
    }

    /// Why it needs a person's sign-off, if it does.
    pub fn why_open(&self) -> Option<String> {
        self.open.iter().map(ReviewItem::why).reduce(|all, why| all + " " + &why)
    }

    pub fn effects(&self) -> OwnCommand {
        let (lane, target) = (Box::new(self.lane.clone()), self.target.clone());
        let lands = OwnCommand::Integrates {
            lane,
            tip: self.tip,
            target,
            strategy: self.strategy,
            unreviewed: self.why_open(),
        };
        OwnCommand::Several([lands].into_iter().chain(self.push().map(OwnCommand::Pushes)).collect())
    }

    /// The remote and the refspec.
    pub(super) fn push(&self) -> Option<[String; 2]> {
        self.push_to.as_ref().map(|to| [to.remote.clone(), format!("{}:{}", self.target.full(), to.branch.full())])
    }

    pub(super) fn at(&self, state: IntegrationState) -> Integration {
        Integration {
            state,
            target: self.target.clone(),
            strategy: self.strategy,
            tip: self.tip,
            onto: None,
            commit: None,
            conflicts: Vec::new(),
            time: Timestamp::now(),
        }
    }
}

impl Lanes<'_> {
    pub fn propose(&self, name: &LaneName, options: &IntegrateOptions<'_>) -> Result<Proposal> {
        let lane = self.get(name)?;
        let target = options.into.map(|into| BranchName::typed(into.bytes()));
        let target = target.or_else(|| lane.target.clone()).ok_or_else(|| Error::NoTarget(name.clone()))?;
        if target == lane.branch {
            return Err(Error::OwnBranch(target));
        }
        let onto = self.repo.branch_tip(&target)?.ok_or_else(|| Error::NoBranch(target.clone()))?;
        let (tip, contracts) = (self.committed_tip(&lane)?, self.contracts(&lane)?);
        let has_landed = self.landed_as(&lane, tip, onto).is_some();
        if !has_landed {
            self.heed_rewrite(&lane, &target, onto, tip);
        }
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
        let push_to = options.push.then(|| self.push_destination(&target)).transpose()?;
        let checks_run = options.checks_run;
        Ok(Proposal {
            checks_run,
            lane,
            tip,
            target,
            strategy,
            has_landed,
            push_to,
            open,
            required_checks,
            title,
            message,
        })
    }

    /// The lane's tip, provided that it holds all of the lane's work.
    pub(super) fn committed_tip(&self, lane: &Lane) -> Result<ObjectId> {
        let landed = || lane.landed.as_ref().map(|landed| landed.tip);
        let tip = self.tip(lane)?.or_else(landed).ok_or_else(|| Error::BranchGone(lane.name.clone()))?;
        if lane.status() == LaneStatus::Active {
            if let Some(what) = self.unfinished(lane)? {
                return Err(Refusal::Uncommitted { lane: lane.name.clone(), what }.into());
            }
            if self.head_of(lane)?.is_some_and(|head| !self.repo.is_ancestor(head, tip)) {
                return Err(Refusal::HeadOffBranch { lane: lane.name.clone(), branch: lane.branch.clone() }.into());
            }
        }
        Ok(tip)
    }
}
