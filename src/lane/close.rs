//! Closing a lane: what its contract's closeout asks for has been given.

use super::contracts::{LaneContracts, RequiredCheck};
use super::{Error, Lanes, Refusal, Result};
use crate::authority::events::{Kind, abridged};
use crate::policy::contract::CheckKind;
use crate::repo::ObjectId;
use crate::store::Timestamp;
use crate::store::lanes::{CheckOutcome, Closure, Lane, LaneName};

impl Lanes<'_> {
    /// `ticks` names criteria by their text or their number.
    pub fn close(&self, name: &LaneName, summary: Option<&str>, ticks: &[String]) -> Result<Lane> {
        let _lock = self.claim(name)?;
        let mut lane = self.get(name)?;
        self.expect_entry(&lane)?;
        let (tip, contracts) = (self.committed_tip(&lane)?, self.contracts(&lane)?);
        let criteria = criteria(&contracts);
        let ticked = ticks.iter().map(|tick| criterion(&criteria, tick)).collect::<Result<Vec<_>>>()?;
        let summary = summary.map(str::trim).filter(|summary| !summary.is_empty());

        let mut owed = Vec::new();
        if summary.is_none() && contracts.all().any(|contract| contract.closeout.summary) {
            owed.push("it needs a summary (--summary TEXT)".to_owned());
        }
        if contracts.all().any(|contract| contract.closeout.checks) {
            for wanted in contracts.required_checks().iter().filter(|wanted| wanted.check.required) {
                owed.extend(self.unresolved(&lane, wanted, tip)?);
            }
        }
        let unticked = criteria.iter().zip(1..).filter(|(criterion, _)| !ticked.contains(criterion));
        owed.extend(unticked.map(|(criterion, number)| format!("`{criterion}` is not ticked (--tick {number})")));
        if !owed.is_empty() {
            return Err(Refusal::CloseoutIncomplete { lane: name.clone(), owed }.into());
        }

        let summary = summary.map(crate::store::redact);
        let said = abridged(summary.as_deref().unwrap_or("no summary"));
        lane.closure = Some(Closure { summary, ticked, by: self.actor(), time: Timestamp::now() });
        self.registry.save(&lane)?;
        self.journal(Kind::LaneClosed, &lane, said)?;
        Ok(lane)
    }

    /// Why a check does not count as passed for the lane at `tip`, if it does not.
    fn unresolved(&self, lane: &Lane, wanted: &RequiredCheck, tip: ObjectId) -> Result<Option<String>> {
        let name = wanted.name();
        if let CheckKind::Manual(_) = wanted.check.kind {
            let is_open = lane.sign_off_for(&name, self.repo.tree_of(tip)?).is_none();
            return Ok(is_open.then(|| format!("`{name}` is not signed off (--sign-off)")));
        }
        let result =
            lane.checks.as_ref().and_then(|run| Some((run, run.results.iter().find(|it| it.what == wanted.what())?)));
        let why = match result {
            Some((run, _)) if run.tip != tip => "ran before the lane drifted",
            Some((_, result)) if result.outcome == CheckOutcome::Passed => return Ok(None),
            Some((_, result)) if result.outcome == CheckOutcome::Failed => "failed",
            _ => "has not run",
        };
        Ok(Some(format!("`{name}` {why} (`lanekeeper lane check {}`)", lane.name)))
    }
}

fn criteria(contracts: &LaneContracts) -> Vec<String> {
    let mut all = Vec::new();
    for criterion in contracts.all().flat_map(|contract| &contract.closeout.criteria) {
        if !all.contains(criterion) {
            all.push(criterion.clone());
        }
    }
    all
}

fn criterion(criteria: &[String], tick: &str) -> Result<String> {
    let by_number = || criteria.get(tick.parse::<usize>().ok()?.checked_sub(1)?);
    let found = criteria.iter().find(|criterion| criterion.eq_ignore_ascii_case(tick.trim())).or_else(by_number);
    found.cloned().ok_or_else(|| Error::NoSuchItem { what: tick.to_owned(), known: format!("to tick: {criteria:?}") })
}
