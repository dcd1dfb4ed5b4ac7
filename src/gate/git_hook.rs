//! The git hooks' door. A hook is told what git is about to do, which is read as the command that would do it.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use super::admit::{GateRequest, Outcome, Stop};
use super::assess::Gate;
use super::error::{Error, Result};
use super::operation::Operation;
use super::pre_push::{Pusher, is_own_remote, typed_push};
use super::push_seals::SealCheck;
use crate::authority::grant::Door;
use crate::authority::trust;
use crate::provenance::hooks::{CommitHooks, Invocation, Notice, Source};
use crate::provenance::{Sealer, transfer};
use crate::repo::{self, Location, PUSH_NOTES_SETTING, Repo};
use crate::rules::{self, Effect, Ownership, Step};
use crate::store::{Session, Store};
use crate::sys::Peer;

/// The moments at which git calls a hook that has work for lanekeeper.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum GitEvent {
    BeforeCommit,
    PrepareMessage,
    CheckMessage,
    AfterCommit,
    /// Refs are about to move, or have. Only `git history` leaves work for then.
    RefTransaction,
    BeforePush,
    /// A server is about to accept a push.
    Receive,
}

impl GitEvent {
    /// Whether there can be work in this call of the hook. It is asked before a session is looked for.
    pub fn matters(self, arguments: &[OsString], peer: &Peer) -> bool {
        self != Self::RefTransaction || (arguments == ["committed"] && Invocation::above(peer).is("history"))
    }
}

/// One call of such a hook.
pub struct GitHookCall<'a> {
    pub event: GitEvent,
    pub arguments: &'a [OsString],
    pub input: &'a [u8],
    pub location: Option<&'a Location>,
    pub peer: &'a Peer,
}

#[must_use]
pub enum GitAnswer {
    Pass(Option<Notice>),
    Stop(Box<Stop>),
    Push(SealCheck),
}

impl GitAnswer {
    pub fn passes(&self) -> bool {
        match self {
            Self::Pass(_) => true,
            Self::Stop(_) => false,
            Self::Push(check) => check.refused.count == 0,
        }
    }
}

impl GitHookCall<'_> {
    /// Judges an agent's commit or push, seals its commits, and checks the seals of anybody's push.
    ///
    /// People are not judged: their shims have asked them already.
    pub fn answer(&self, store: &Store, session: Option<&Session>) -> Result<GitAnswer> {
        let env = &self.peer.env;
        let location = || self.location.ok_or_else(|| repo::Error::NoRepository(env.cwd().into()));
        let repo = || Repo::open(location()?.clone(), env);
        let first = || self.arguments.first().ok_or(Error::NoHookArguments);
        let gate = |session: &Session| Gate::for_agent(store, self.peer, session.clone());
        let hooks = |session| Ok::<_, Error>(CommitHooks::new(location()?, session, store, self.peer));
        let on_disk = || Ok::<_, Error>(trust::load_policy(Some(store), env, Some(location()?.main_checkout()))?);

        let sealed = match (self.event, session) {
            (GitEvent::Receive, _) => {
                let sealer = Sealer { repo: &repo()?, store, env, settings: &on_disk()?.config.provenance };
                return SealCheck::of_incoming(sealer, self.input).map(GitAnswer::Push);
            }
            (GitEvent::BeforePush, _) => {
                let (repo, remote) = (&repo()?, first()?);
                let url = self.arguments.get(1).unwrap_or(remote);
                let judged = session
                    .map(|session| gate(session).pre_push(repo, remote, url, self.input, Pusher::Git))
                    .transpose()?;
                if let Some(Outcome::Stop(stop)) = judged {
                    return Ok(GitAnswer::Stop(stop));
                }
                if session.is_some_and(|session| is_own_remote(url, &gate(session).world())) {
                    return Ok(GitAnswer::Pass(None));
                }
                let policy = session.map_or_else(on_disk, |session| Ok(session.policy.clone()))?;
                let sealer = Sealer { repo, store, env, settings: &policy.config.provenance };
                let range = transfer::outgoing(repo, remote.as_bytes().into(), self.input)?;
                let mut check = SealCheck::of_outgoing(sealer, &range)?;
                check.send_notes(repo, &range, |notes| match notes.is_empty() || !self.wants_notes_sent(repo) {
                    true => Ok(()),
                    false => repo.send_notes(url.as_bytes().into(), notes),
                });
                return Ok(GitAnswer::Push(check));
            }
            (_, None) => Ok(None),
            // A copy of the project brings our hook scripts along.
            (_, Some(session))
                if location()?.top() != &*session.workspace
                    && rules::ownership(location()?.top(), &gate(session).world()) == Ownership::Repository =>
            {
                Ok(None)
            }
            (GitEvent::BeforeCommit, Some(session)) => match gate(session).pre_commit(&repo()?)? {
                Outcome::Stop(stop) => return Ok(GitAnswer::Stop(stop)),
                Outcome::Run(_) => {
                    hooks(session)?.take_turn();
                    Ok(None)
                }
            },
            (GitEvent::PrepareMessage, Some(session)) => {
                hooks(session)?.prepare(&env.cwd().join(first()?), &self.message_source())
            }
            (GitEvent::CheckMessage, Some(session)) => hooks(session)?.finish_message(&env.cwd().join(first()?)),
            (GitEvent::AfterCommit, Some(session)) => hooks(session)?.confirm(),
            (GitEvent::RefTransaction, Some(session)) => hooks(session)?.seal_rewritten(self.input),
        };
        sealed.map(GitAnswer::Pass).map_err(Error::Seal)
    }

    fn wants_notes_sent(&self, repo: &Repo) -> bool {
        let is_dry_run = typed_push(self.peer).is_some_and(|(_, git)| git.is_dry_push());
        !is_dry_run && !transfer::carries_notes(self.input) && repo.callers_flag(PUSH_NOTES_SETTING) != Some(false)
    }

    fn message_source(&self) -> Source<'_> {
        // pre-commit and prek pass these arguments on as variables.
        let argument =
            |at: usize, name| self.arguments.get(at).map(OsString::as_os_str).or_else(|| self.peer.env.get(name));
        match (argument(1, "PRE_COMMIT_COMMIT_MSG_SOURCE"), argument(2, "PRE_COMMIT_COMMIT_OBJECT_NAME")) {
            (Some(source), _) if source == "template" => Source::Template,
            (Some(source), Some(commit)) if source == "commit" => Source::Commit(commit.as_bytes()),
            _ => Source::Other,
        }
    }
}

impl Gate {
    /// Refuses a commit that the mode does not allow, that is outside the lane, or that holds one of our keys.
    fn pre_commit(&self, repo: &Repo) -> Result<Outcome> {
        let world = self.world();
        let mut analysis = rules::read_argv(&["git", "commit"].map(OsString::from), &world);
        let settings = &self.session.policy.config.provenance;
        let sealer = Sealer { repo, store: &self.store, env: &self.peer.env, settings };
        analysis.steps.extend(sealer.staged_secrets()?.into_iter().map(|path| Step {
            argv: Vec::new(),
            text: format!("git commit {path}"),
            cwd: Some(self.peer.env.cwd().to_owned()),
            variables: None,
            effects: vec![Effect { detail: Some(path.to_string()), ..Effect::new(&rules::STAGED_KEY) }],
        }));
        let request = GateRequest::new(Door::GitHook, Operation::Known(&analysis));
        self.admit_assessed(&request, self.assess(&request.operation, None, &world)?)
    }
}
