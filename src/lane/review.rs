//! What a person must review in a lane, and their sign-offs.

use super::contracts::LaneContracts;
use super::{Error, Lanes, Refusal, Result};
use crate::authority::events::{self, Event, Kind};
use crate::authority::supervisor::Supervisor;
use crate::policy::contract::{CheckKind, Risk};
use crate::policy::{Decision, REPOSITORY_FILE};
use crate::repo::{BranchName, ObjectId, Paths};
use crate::rules::Action;
use crate::store::Timestamp;
use crate::store::journal::Numbered;
use crate::store::lanes::{Lane, LaneName, SignOff};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ReviewItem {
    Risk(Risk),
    /// A session in the lane read the network, and the contract asks for a review of such work.
    LowTrust,
    /// An agent's lane changes the rules that later lanes are held to.
    Config,
    /// An agent would land its lane somewhere other than where it was meant to go.
    OtherTarget(BranchName),
    Manual {
        name: String,
        what: String,
        required: bool,
    },
}

impl ReviewItem {
    /// What a sign-off calls it.
    pub fn name(&self) -> String {
        match self {
            Self::Risk(_) => "risk".to_owned(),
            Self::LowTrust => "low-trust".to_owned(),
            Self::Config => "config".to_owned(),
            Self::OtherTarget(branch) => format!("into {branch}"),
            Self::Manual { name, .. } => name.clone(),
        }
    }

    pub fn why(&self) -> String {
        match self {
            Self::Risk(risk) => format!("Its contract's risk is {risk}."),
            Self::LowTrust => "A session in it read the network, and its contract asks for a review.".to_owned(),
            Self::Config => format!("It changes {REPOSITORY_FILE}."),
            Self::OtherTarget(branch) => format!("{branch} is not its target."),
            Self::Manual { what, .. } => format!("A manual check is open: {}.", what.trim_end_matches('.')),
        }
    }

    pub(super) fn is_required(&self) -> bool {
        !matches!(self, Self::Manual { required: false, .. })
    }
}

impl Lanes<'_> {
    /// Everything about the lane at `tip` that a person may sign off.
    pub(super) fn review_items(
        &self,
        lane: &Lane,
        contracts: &LaneContracts,
        tip: ObjectId,
        target: Option<&BranchName>,
    ) -> Result<Vec<ReviewItem>> {
        let has_risk = |risk: &Risk| contracts.all().any(|contract| contract.risk == *risk);
        let mut review_items =
            Vec::from_iter([Risk::Critical, Risk::High].into_iter().find(has_risk).map(ReviewItem::Risk));
        let used_network =
            |event: &Event| event.decision == Some(Decision::Allow) && event.actions.contains(&Action::Network);
        if contracts.all().any(|contract| contract.trust.low_trust_requires_review)
            && self.events_of(lane)?.iter().any(|numbered| used_network(&numbered.entry))
        {
            review_items.push(ReviewItem::LowTrust);
        }
        if let Some(target) = target {
            let onto = self.repo.branch_tip(target)?.and_then(|onto| self.repo.fork_point(onto, tip));
            let changes = onto
                .map(|base| self.repo.differences(Some(base), Some(tip), Paths::All))
                .transpose()?
                .unwrap_or_default();
            if changes.iter().any(|change| change.path == REPOSITORY_FILE) {
                review_items.push(ReviewItem::Config);
            }
            if lane.target.as_ref() != Some(target) {
                review_items.push(ReviewItem::OtherTarget(target.to_owned()));
            }
        }
        for wanted in contracts.required_checks() {
            if let CheckKind::Manual(what) = &wanted.check.kind {
                review_items.push(ReviewItem::Manual {
                    name: wanted.name(),
                    what: what.clone(),
                    required: wanted.check.required,
                });
            }
        }
        Ok(review_items)
    }

    /// Signs off the named items, or with none named all of them, for the lane's files as they are now.
    pub fn sign_off(&self, name: &LaneName, named: &[String], supervisor: &Supervisor) -> Result<Vec<ReviewItem>> {
        let lane = self.get(name)?;
        let tip = self.committed_tip(&lane)?;
        let mut review_items = self.review_items(&lane, &self.contracts(&lane)?, tip, lane.target.as_ref())?;
        let names: Vec<_> = review_items.iter().map(ReviewItem::name).collect();
        if let Some(unknown) = named.iter().find(|name| !names.contains(name)) {
            return Err(Error::NoSuchItem { what: unknown.clone(), known: format!("to sign off: {names:?}") });
        }
        review_items.retain(|item| named.is_empty() || named.contains(&item.name()));
        self.record_sign_off(name, tip, &review_items, &supervisor.to_string())?;
        Ok(review_items)
    }

    pub(super) fn record_sign_off(
        &self,
        name: &LaneName,
        tip: ObjectId,
        review_items: &[ReviewItem],
        by: &str,
    ) -> Result<()> {
        if review_items.is_empty() {
            return Ok(());
        }
        let _lock = self.claim(name)?;
        let mut lane = self.get(name)?;
        if self.tip(&lane)? != Some(tip) {
            return Err(Refusal::Moved(name.clone()).into());
        }
        let (tree, time) = (self.repo.tree_of(tip)?, Timestamp::now());
        let names: Vec<_> = review_items.iter().map(ReviewItem::name).collect();
        lane.sign_offs.extend(names.iter().map(|what| SignOff { what: what.clone(), tree, by: by.to_owned(), time }));
        self.registry.save(&lane)?;
        self.journal(Kind::LaneChecked, &lane, format!("signed off by {by}: {}", names.join(", "))).map(drop)
    }

    /// What the lane's sessions have done, and what those that they were forked from did before. Oldest first.
    pub(super) fn events_of(&self, lane: &Lane) -> Result<Vec<Numbered<Event>>> {
        if let Some(remote) = &lane.remote {
            return Ok(self.history_on_host(&remote.mirror, lane)?.events);
        }
        let mut all = Vec::new();
        for session in self.sessions_of(lane)? {
            all.extend(events::of_session(self.store, &session)?);
        }
        all.sort_by_key(|numbered| numbered.seq);
        all.dedup_by_key(|numbered| numbered.seq);
        Ok(all)
    }
}
