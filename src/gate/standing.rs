//! Letting through what a repository's standing grants cover. They are read at each stop, so they reach every session.

use super::stopped;
use crate::authority::grant::StandingGrant;
use crate::policy::{Decision, Verdict};
use crate::rules::Analysis;
use crate::store::{Session, Store};
use crate::sys::Environment;

/// A grant that cannot be read covers nothing.
pub(super) fn apply(
    verdict: Verdict,
    analysis: &Analysis,
    session: &Session,
    store: &Store,
    env: &Environment,
) -> Verdict {
    if verdict.decision != Decision::Escalate {
        return verdict;
    }
    let mut grants = StandingGrant::all(store).unwrap_or_default();
    grants.retain(|grant| session.repository.as_ref() == Some(&grant.repository));
    if grants.is_empty() {
        return verdict;
    }
    let needs = stopped::effects(&verdict, analysis, &session.workspace, env).unwrap_or_default();
    verdict.with_grants(needs.iter().map(|need| Some(grants.iter().find(|grant| grant.covers(need))?.id.to_string())))
}
