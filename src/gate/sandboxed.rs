//! What the gate does differently for a session that the kernel confines.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use super::admit::{GateRequest, Outcome, Saved};
use super::assess::Gate;
use super::error::Result;
use super::git_hook::GitAnswer;
use super::operation::Operation;
use super::pre_push::Pusher;
use super::push_seals::SealCheck;
use crate::authority::grant::Door;
use crate::policy::Decision;
use crate::provenance::{Sealer, transfer};
use crate::repo::{PushedRef, Repo};
use crate::rules::Analysis;
use crate::sys::Rights;
use crate::sys::fs::resolve_folders;

/// What a command would write that the sandbox cannot.
#[derive(Default)]
pub struct Beyond {
    pub paths: Vec<PathBuf>,
    /// Whether it could run only on a person's word.
    pub is_approved: bool,
}

impl Gate {
    /// As `admit`, with what the same verdict says of the sandbox's bounds.
    pub fn admit_within(&self, request: &GateRequest<'_>, rights: &Rights) -> Result<(Outcome, Beyond)> {
        let assessment = self.assess(&request.operation, request.tool, &self.world())?;
        let beyond = Beyond {
            paths: beyond(&assessment.analysis, rights),
            is_approved: assessment.verdict.decision == Decision::Escalate
                || assessment.verdict.findings.iter().any(|finding| finding.grant.is_some()),
        };
        Ok((self.admit_assessed(request, assessment)?, beyond))
    }

    /// A program whose shim otherwise only saves is judged where it would leave the sandbox, so that it can be approved.
    pub fn admit_writer(&self, words: &[OsString], saved: Saved, rights: &Rights) -> Result<(Outcome, Beyond)> {
        let request = GateRequest::new(Door::Shim, Operation::Argv(words));
        match beyond(&request.operation.read(&self.world()), rights).is_empty() {
            true => Ok((Outcome::Run(saved), Beyond::default())),
            false => self.admit_within(&request, rights),
        }
    }

    /// Judges the refs that `run` is about to push. What they hold is read in `relay`, where it has been checked.
    pub fn relayed_push(
        &self,
        relay: &Repo,
        checkout: &Repo,
        remote: &OsStr,
        url: &OsStr,
        refs: &[PushedRef],
    ) -> Result<GitAnswer> {
        let line = |pushed: &PushedRef| {
            let null = pushed.new.or(pushed.old)?.null();
            let [new, old] = [pushed.new, pushed.old].map(|id| id.unwrap_or(null).to_string().into_bytes());
            Some([&new, &b" "[..], &new, b" ", pushed.name.bytes(), b" ", &old, b"\n"].concat())
        };
        let input: Vec<_> = refs.iter().filter_map(line).flatten().collect();
        if let Outcome::Stop(stop) = self.pre_push(relay, remote, url, &input, Pusher::Relay)? {
            return Ok(GitAnswer::Stop(stop));
        }
        let (store, env, settings) = (&self.store, &self.peer.env, &self.session.policy.config.provenance);
        let range = transfer::outgoing(checkout, remote.as_encoded_bytes().into(), &input)?;
        SealCheck::of_outgoing(Sealer { repo: checkout, store, env, settings }, &range).map(GitAnswer::Push)
    }
}

fn beyond(analysis: &Analysis, rights: &Rights) -> Vec<PathBuf> {
    let writes = analysis.effects().flat_map(|effect| &effect.writes);
    writes.filter(|path| !rights.may_write(&resolve_folders(path))).cloned().collect()
}
