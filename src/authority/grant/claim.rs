//! Claiming: one approval carries one run of a command through every door.

use super::folder::Folder;
use super::{Claimant, Door, Extent, Grant, StoppedEffect, Subject};
use crate::authority::{RequestId, Result, SessionId};
use crate::store::Store;
use crate::sys::Peer;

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
    let lock = match folder.lock() {
        Err(error) if error.is_read_only() => None,
        lock => Some(lock?),
    };
    let Some((mut grants, key)) = folder.live(store)? else { return Ok(None) };
    grants.retain(|grant| grant.subject == *subject);
    if lock.is_none() {
        // In a client's sandbox nothing can be written. The client's hook, outside it, has claimed this run.
        grants.retain(|grant| {
            grant.extent != Extent::Once || grant.claims.iter().any(|claim| claim.visit().door == Door::AgentHook)
        });
    }

    let mut used = Vec::new();
    for need in needs {
        match grants.iter_mut().position(|grant| grant.admit(need, claimant)) {
            Some(index) => used.push(index),
            None => return Ok(None),
        }
    }
    used.sort_unstable();
    used.dedup();
    if lock.is_some() {
        used.iter().try_for_each(|index| folder.write(&grants[*index], &key))?;
    }
    Ok(used.first().map(|index| grants[*index].id.clone()))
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
