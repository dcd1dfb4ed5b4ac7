//! The agent hook's door: a client says what a tool is about to do, and is told whether it may.

use std::path::Path;

use super::admit::{GateRequest, Outcome, Saved};
use super::assess::Gate;
use super::client_process::ClientProcess;
use super::error::Result;
use super::operation::Operation;
use super::world::Disk;
use crate::authority::grant::{Door, DuplicateCall};
use crate::clients::{FileAccess, NamedPath, Payload, ShimRoute, ToolCall};
use crate::policy::Finding;
use crate::store::{self, Session, Store};
use crate::sys::{self, Environment, Peer};

/// One call of a client's hook.
pub struct AgentHook<'a> {
    pub payload: &'a Payload,
    /// Tells this entry in the client's settings from another that the same tool call may reach.
    entry: &'a str,
    /// In the payload's directory. The hook's own may be anywhere.
    pub peer: Peer,
}

impl<'a> AgentHook<'a> {
    pub fn new(payload: &'a Payload, entry: &'a str, peer: &Peer) -> Self {
        let env = &peer.env;
        let dir = payload.cwd.as_ref().or(payload.roots.first());
        Self { payload, entry, peer: peer.with_env(moved(env, dir.map_or(env.cwd(), |dir| dir))) }
    }

    /// The caller, in the folder that a tool call runs in.
    pub fn peer_for(&self, call: &ToolCall) -> Peer {
        let env = call.directory.as_ref().map(|dir| moved(&self.peer.env, dir));
        env.map_or_else(|| self.peer.clone(), |env| self.peer.with_env(env))
    }

    /// The folder that an editor has open around the payload's, or else the payload's own.
    pub fn workspace_env(&self) -> Environment {
        let mut roots = self.payload.roots.iter().map(|root| moved(&self.peer.env, root));
        roots.find(|root| self.peer.env.cwd().starts_with(root.cwd())).unwrap_or_else(|| self.peer.env.clone())
    }

    pub fn admit(&self, call: &ToolCall, gate: &Gate) -> Result<Outcome> {
        let duplicate = self.duplicate(call, &gate.store, &gate.session, &gate.peer.env);
        let entry = format!("{} {}", self.entry, self.payload.event_name);
        let id = duplicate.as_ref().map(|it| it.call(&entry, call.id.as_deref())).transpose()?.or(call.id.clone());
        with_operations(call, &gate.peer.env, |operations| {
            let mut saved = Saved::NotNeeded;
            for operation in operations {
                let request = GateRequest::new(Door::AgentHook, operation);
                match gate.admit(&GateRequest { tool: Some(&call.tool), call: id.as_deref(), ..request })? {
                    Outcome::Run(_) if matches!(saved, Saved::Failed(_)) => {}
                    Outcome::Run(now) => saved = now,
                    stop @ Outcome::Stop(_) => {
                        duplicate.inspect(DuplicateCall::forget);
                        return Ok(stop);
                    }
                }
            }
            Ok(Outcome::Run(saved))
        })
    }

    /// Some clients may show one call to several hooks, with no id that all of them see.
    fn duplicate(&self, call: &ToolCall, store: &Store, session: &Session, env: &Environment) -> Option<DuplicateCall> {
        (!self.payload.client.has_call_ids).then(|| {
            let paths = call.files.iter().map(|(_, path)| &**path);
            let paths = paths.chain(call.named.iter().map(|named| &*named.path)).chain([env.cwd()]);
            let content = paths.map(|path| path.as_os_str().as_encoded_bytes());
            DuplicateCall::of(
                store,
                &session.id,
                &store::digest(content.chain(call.line.as_deref().map(str::as_bytes))),
            )
        })?
    }

    /// The call's line, if it would commit or push with no git hook to see it: Gemini CLI switches them off for its
    /// commands, and only the git shim brings them back.
    pub fn line_without_git_hooks<'c>(&self, call: &'c ToolCall) -> Option<&'c str> {
        let line = call.line.as_deref().filter(|_| matches!(self.payload.client.shims, ShimRoute::RewrittenLine))?;
        let needs_hooks = Operation::Line(line.as_bytes()).fires_git_hooks(&self.peer_for(call).env);
        (needs_hooks && matches!(ClientProcess::find(self.payload.client, &self.peer), Some(ClientProcess::Agent(_))))
            .then_some(line)
    }
}

/// What the hook would stop a call for, if nobody had approved it. Nothing is stored.
pub fn objections(call: &ToolCall, gate: &Gate, world: &Disk<'_>) -> Result<Vec<Finding>> {
    with_operations(call, &gate.peer.env, |operations| {
        let mut findings = Vec::new();
        for operation in operations {
            findings.extend(gate.assess(&operation, Some(&call.tool), world)?.verdict.stopped().cloned());
        }
        Ok(findings)
    })
}

/// Whether a call may run although the gate is broken.
pub fn is_harmless(call: &ToolCall, env: &Environment) -> bool {
    with_operations(call, env, |operations| operations.iter().all(|operation| operation.is_harmless(env)))
}

fn with_operations<T>(call: &ToolCall, env: &Environment, work: impl FnOnce(Vec<Operation<'_>>) -> T) -> T {
    let paths: Vec<_> = call.files.iter().map(|(access, path)| (*access, env.expand_home(path))).collect();
    let files: Vec<(FileAccess, &Path)> = paths.iter().map(|(access, path)| (*access, &**path)).collect();
    let files = (!files.is_empty()).then_some(Operation::Files(&files));
    let line = call.line.as_ref().map(|line| Operation::Line(line.as_bytes()));
    let spelled_out = |named: &NamedPath| NamedPath { path: env.expand_home(&named.path), ..*named };
    let named: Vec<_> = call.named.iter().map(spelled_out).collect();
    let rest =
        (!named.is_empty() || (files.is_none() && line.is_none())).then_some(Operation::Tool(&call.tool, &named));
    work([rest, files, line].into_iter().flatten().collect())
}

/// `env` in another directory, as a shell that started there would have it.
pub fn moved(env: &Environment, dir: &Path) -> Environment {
    let dir = env.cwd().join(env.expand_home(dir));
    let mut moved = env.in_dir(sys::fs::resolve(&dir));
    moved.set("PWD", dir);
    moved
}
