//! Claiming: one approval carries one run of a command through every door.

use std::collections::BTreeSet;

use super::folder::Folder;
use super::{Claimant, Door, Extent, Grant, StoppedEffect, Subject};
use crate::authority::Result;
use crate::store::{RequestId, SessionId, Store};
use crate::sys::Peer;

/// Claims a grant for each need, or for none, and returns one of the grants used.
pub fn claim(
    store: &Store,
    subject: &Subject,
    needs: &[StoppedEffect],
    claimant: &Claimant,
) -> Result<Option<RequestId>> {
    let folder = Folder::of(store, subject.session.as_ref());
    if !folder.exists() {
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
    grants.retain(|grant| {
        grant.extent != Extent::Once || grant.claims.iter().any(|claim| claim.visit().door == Door::AgentHook)
    });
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
    let held = |grant: &Grant| {
        grant.claims.iter().any(|claim| claim.visit().door != Door::Shell && claim.visit().is_by(&claimant))
    };
    Ok(grants.into_iter().find(held).map(|grant| grant.id))
}
