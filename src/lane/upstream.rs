//! A target's remote: noticing that it is ahead, and pushing to it.

use super::proposal::Proposal;
use super::{Error, Lanes, Refusal, Result};
use crate::provenance::transfer;
use crate::repo::{BranchName, ObjectId, Upstream};
use crate::store::lanes::{IntegrationState, Lane};

impl Lanes<'_> {
    pub(super) fn push_destination(&self, target: &BranchName) -> Result<Upstream> {
        if self.context.peer.is_served() {
            return Err(Error::PushFromSandbox);
        }
        self.repo.push_destination(target).ok_or_else(|| Error::NoRemote(target.clone()))
    }

    /// Says, before any check runs, that the result would lack commits of the remote's. A push is then refused.
    ///
    /// Only a push is worth asking the network for. Otherwise the last fetch counts.
    pub fn heed_upstream(&self, proposal: &Proposal) -> Result<()> {
        let Proposal { tip, target, push_to, .. } = proposal;
        // The remote may not have the branch yet. If it cannot be reached, the push says so.
        push_to.iter().for_each(|upstream| _ = self.repo.fetch(upstream));
        let Some(upstream) = push_to.clone().or_else(|| self.repo.upstream(target)) else { return Ok(()) };
        let Some(theirs) = self.repo.target_of(&upstream.tracking_ref())? else { return Ok(()) };
        let ours = self.repo.branch_tip(target)?.into_iter().chain([*tip]);
        if ours.into_iter().any(|ours| self.repo.is_ancestor(theirs, ours)) {
            return Ok(());
        }
        let behind = Refusal::Behind { target: target.clone(), upstream, outcome: "a push would be rejected" };
        if push_to.is_some() {
            return Err(behind.into());
        }
        self.context.progress.warn_of(&format!("{target} is behind its upstream"), &behind);
        Ok(())
    }

    /// What a squash goes on top of: the target, with the remote's commits that the lane has and it lacks.
    pub(super) fn squash_base(&self, proposal: &Proposal, onto: ObjectId) -> Result<ObjectId> {
        let Some(upstream) = self.repo.upstream(&proposal.target) else { return Ok(onto) };
        let theirs = self.repo.target_of(&upstream.tracking_ref())?;
        match theirs.and_then(|theirs| self.repo.fork_point(theirs, proposal.tip)) {
            Some(shared) if self.repo.is_ancestor(onto, shared) => Ok(shared),
            Some(shared) if !self.repo.is_ancestor(shared, onto) => Err(Refusal::Behind {
                target: proposal.target.clone(),
                upstream,
                outcome: "a squash would swallow them",
            }
            .into()),
            _ => Ok(onto),
        }
    }

    /// Whether the lane has landed, and its target's upstream does not have that.
    pub fn awaits_push(&self, lane: &Lane) -> bool {
        let landed = lane.integration.as_ref().filter(|last| last.state == IntegrationState::Integrated);
        let tips = landed.and_then(|last| {
            let theirs = self.repo.target_of(&self.repo.upstream(&last.target)?.tracking_ref()).ok()??;
            Some((last.commit?, self.repo.branch_tip(&last.target).ok()??, theirs))
        });
        tips.is_some_and(|(commit, ours, theirs)| ![commit, ours].iter().any(|it| self.repo.is_ancestor(*it, theirs)))
    }

    /// Pushes the target, if the proposal asks for that.
    pub fn push(&self, proposal: &Proposal) -> Result<()> {
        let Some([remote, refspec]) = proposal.push() else { return Ok(()) };
        let refused =
            |error: crate::repo::Error| Refusal::NotPushed { target: proposal.target.clone(), why: error.to_string() };
        let home = self.home()?;
        if let Some(Err(error)) =
            home.branch_tip(&proposal.target)?.map(|tip| transfer::send_notes_for(&home, &remote, tip))
        {
            self.context.progress.warn_of(transfer::UNSENT, &error);
        }
        Ok(home.push(&remote, &refspec).map_err(refused)?)
    }
}
