//! The agent hook's door: a client says what a tool is about to do, and is told whether it may.

mod host;

use std::path::Path;

use host::Host;

use super::{Gate, GateRequest, Operation, Outcome, Result, sessions};
use crate::authority::caller::{self, Caller};
use crate::authority::grant::{Door, DuplicateCall};
use crate::authority::{self, Session};
use crate::clients::{Event, Payload, ShimRoute, ToolCall};
use crate::rules::{Analysis, FileAccess, Step};
use crate::store::{self, Store};
use crate::sys::{self, Environment, Peer, Process};

/// One call of a client's hook.
pub struct Hook<'a> {
    pub payload: &'a Payload,
    /// Tells this entry in the client's settings from another that the same tool call may reach.
    entry: &'a str,
    /// In the payload's directory. The hook's own may be anywhere.
    pub peer: Peer,
}

impl<'a> Hook<'a> {
    pub fn new(payload: &'a Payload, entry: &'a str, peer: &Peer) -> Self {
        let env = &peer.env;
        let dir = payload.cwd.as_ref().or(payload.roots.first());
        Self { payload, entry, peer: peer.with_env(moved(env, dir.map_or(env.cwd(), |dir| dir))) }
    }

    /// Takes the tool call through the gate. While the gate is broken, only what reads may pass.
    pub fn admit(&self, call: &ToolCall) -> Result<Outcome> {
        let env = call.directory.as_ref().map_or_else(|| self.peer.env.clone(), |dir| moved(&self.peer.env, dir));
        let paths: Vec<_> = call.files.iter().map(|(access, path)| (*access, env.expand_home(path))).collect();
        let files: Vec<(FileAccess, &Path)> = paths.iter().map(|(access, path)| (*access, &**path)).collect();
        // A step with no effects, so that the contract's tool lists have something to judge.
        let step = Step { argv: Vec::new(), text: call.tool.clone(), cwd: None, effects: Vec::new() };
        let only_a_name = Analysis { parsed: true, steps: vec![step] };
        let operations = || {
            let files = (!files.is_empty()).then_some(Operation::Files(&files));
            let line = call.line.as_ref().map(|line| Operation::Line(line.as_bytes()));
            let neither = (files.is_none() && line.is_none()).then_some(Operation::Known(&only_a_name));
            [files, line, neither].into_iter().flatten()
        };
        match self.pass(call, operations(), &env) {
            Err(_) if operations().all(|operation| operation.is_harmless(&env)) => Ok(Outcome::Run),
            outcome => outcome,
        }
    }

    fn pass<'o>(
        &self,
        call: &ToolCall,
        operations: impl Iterator<Item = Operation<'o>>,
        env: &Environment,
    ) -> Result<Outcome> {
        let peer = self.peer.with_env(env.clone());
        let store = caller::store_for(&peer, None)?;
        let session = self.session(&store)?.acting_in(&store, env.cwd())?;
        let duplicate = self.duplicate(call, &store, &session, env);
        let id = match &duplicate {
            Some(duplicate) => {
                Some(duplicate.call(&format!("{} {}", self.entry, self.payload.event_name), call.id.as_deref())?)
            }
            None => call.id.clone(),
        };
        let gate = Gate::for_session(store, &peer, session);
        for operation in operations {
            let request = GateRequest {
                tool: Some(&call.tool),
                call: id.as_deref(),
                ..GateRequest::new(Door::AgentHook, operation)
            };
            if let stop @ Outcome::Stop(_) = gate.admit(&request)? {
                duplicate.inspect(DuplicateCall::forget);
                return Ok(stop);
            }
        }
        Ok(Outcome::Run)
    }

    /// Some clients may show one call to several hooks, with no id that all of them see.
    fn duplicate(&self, call: &ToolCall, store: &Store, session: &Session, env: &Environment) -> Option<DuplicateCall> {
        (!self.payload.client.has_call_ids).then(|| {
            let paths = call.files.iter().map(|(_, path)| &**path).chain([env.cwd()]);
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
        const HOOKED: [&str; 8] = ["commit", "merge", "rebase", "cherry-pick", "revert", "am", "pull", "push"];
        let line = call.line.as_deref().filter(|_| matches!(self.payload.client.shims, ShimRoute::RewrittenLine))?;
        let words = line.split(|letter: char| !letter.is_alphanumeric() && letter != '-');
        let needs_hooks = words.skip_while(|word| *word != "git").any(|word| HOOKED.contains(&word));
        (needs_hooks && matches!(Host::find(self.payload.client, &self.peer), Some(Host::Agent(_)))).then_some(line)
    }

    /// The session that the payload belongs to, started if need be.
    pub fn session(&self, store: &Store) -> Result<Session> {
        let Payload { client, conversation, model, .. } = self.payload;
        let named = conversation.as_ref().map(|id| caller::implicit_id(*client, id));
        // One client process can hold several conversations, and the payload knows best which this is.
        let (owner, id, known) = match caller::identify_process(store, &self.peer)? {
            Caller::Session(session) => match named.filter(|id| session.implicit == Some(*client) && *id != session.id)
            {
                Some(id) => (*client, id, None),
                None => (*client, session.id.clone(), Some(*session)),
            },
            Caller::Marked(marked, id) => (marked, named.filter(|_| marked == *client).unwrap_or(id), None),
            Caller::Person => {
                let host =
                    || Host::find(*client, &self.peer).map(|host| host.process().to_string()).unwrap_or_default();
                (*client, named.unwrap_or_else(|| caller::implicit_id(*client, &host())), None)
            }
        };
        let session = match known.map_or_else(|| Session::find(store, &id), |known| Ok(Some(known)))? {
            Some(session) => session,
            None => {
                let root = self.payload.roots.iter().map(|root| moved(&self.peer.env, root));
                let root = root.into_iter().find(|root| self.peer.env.cwd().starts_with(root.cwd()));
                let model = model.clone().filter(|_| owner == *client);
                sessions::start_implicit(store, root.as_ref().unwrap_or(&self.peer.env), owner, id, model)?
            }
        };
        match self.keep_current(store, &session) {
            Err(authority::Error::Store(error)) if error.is_read_only() => Ok(session),
            updated => Ok(updated?.unwrap_or(session)),
        }
    }

    /// Stores what the payload adds. Most calls change nothing.
    fn keep_current(&self, store: &Store, session: &Session) -> authority::Result<Option<Session>> {
        let Payload { client, model, .. } = self.payload;
        let is_its_own = session.implicit == Some(*client);
        // What `run --model` said stands, but a client's own session follows it from model to model.
        let takes_model = is_its_own || (session.implicit.is_none() && session.agent.model.is_none());
        let model = model.as_ref().filter(|_| takes_model).or(session.agent.model.as_ref());

        let process = if is_its_own { self.bind(store, session)? } else { session.process };
        if (model, process) == (session.agent.model.as_ref(), session.process) {
            return Ok(None);
        }
        let change = |stored: &mut Session| (stored.agent.model, stored.process) = (model.cloned(), process);
        Session::update(store, &session.id, change).map(Some)
    }

    /// Links the client's process to its implicit session, and returns the process that the session lasts as long as.
    fn bind(&self, store: &Store, session: &Session) -> authority::Result<Option<Process>> {
        let client = self.payload.client;
        let is_above = |known: &Process| self.peer.ancestry().any(|process| process == *known);
        let is_start = matches!(self.payload.event, Event::SessionStart);
        let known = session.process.filter(|known| !is_start && is_above(known)).map(Host::Shared);
        let Some(host) = known.or_else(|| Host::find(client, &self.peer)) else { return Ok(session.process) };
        caller::bind_marked(store, &session.id, client, host.process())?;
        Ok(match host {
            Host::Agent(process) => session.bind(store, process).map(|_| Some(process))?,
            // It may be a wrapper that is new each time, which is not worth a write.
            Host::Shared(process) => session.process.or(Some(process)),
        })
    }
}

/// `env` in another directory, as a shell that started there would have it.
fn moved(env: &Environment, dir: &Path) -> Environment {
    let dir = env.cwd().join(env.expand_home(dir));
    let mut moved = env.in_dir(sys::fs::resolve(&dir));
    moved.set("PWD", dir);
    moved
}
