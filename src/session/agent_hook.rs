//! Serving a client's hook: finding the session that a payload belongs to, and starting it if need be.

use super::context::Context;
use super::error::Result;
use super::progress::Progress;
use super::{life, model};
use crate::authority::Binding;
use crate::authority::caller::{self, Caller};
use crate::clients::{Event, Payload, ShimRoute, ToolCall};
use crate::gate::agent_hook::{AgentHook, is_harmless};
use crate::gate::{ClientProcess, Gate, Outcome, Saved};
use crate::setup::{clients, repository};
use crate::snapshot::timeline::{Occasion, Timeline};
use crate::store::{self, SESSION_VARIABLE, Session, Store};
use crate::sys::Process;

/// Takes a tool call through its session's gate. While the gate is broken, only what reads may pass.
pub fn admit(hook: &AgentHook<'_>, call: &ToolCall) -> Result<Outcome> {
    let peer = hook.peer_for(call);
    let pass = || -> Result<Outcome> {
        let store = caller::store_for(&peer, None)?;
        let session = session_of(hook, &store)?.acting_in(&store, peer.env.cwd())?;
        let session = model::keep_current(hook, &store, session)?;
        Ok(hook.admit(call, &Gate::for_agent(&store, &peer, session))?)
    };
    pass().or_else(|error| if is_harmless(call, &peer.env) { Ok(Outcome::Run(Saved::NotNeeded)) } else { Err(error) })
}

/// The line to run in place of the call's own, if that would commit or push with no git hook to see it.
pub fn line_with_shims(hook: &AgentHook<'_>, call: &ToolCall) -> Result<Option<String>> {
    let Some(line) = hook.line_without_git_hooks(call) else { return Ok(None) };
    let store = caller::store_for(&hook.peer, None)?;
    Ok(clients::with_shims(line, &store, &session_of(hook, &store)?, &hook.peer.env)?)
}

/// Starts the session where the client started, and gives its commands the shims where the client allows that.
/// Returns the session that its agent acts in.
pub fn begin(hook: &AgentHook<'_>) -> Result<Session> {
    let (store, env) = (caller::store_for(&hook.peer, None)?, &hook.peer.env);
    let session = model::keep_current(hook, &store, session_of(hook, &store)?)?;
    super::expiry::sweep(&store, env);
    if let ShimRoute::EnvFile(variable) = hook.payload.client.shims
        && let Some(file) = env.path(variable)
    {
        clients::export_session(file, &store, &session, env)?;
    }
    repository::repair(&store, env)?;
    if let Some(timeline) = Timeline::at(&store, &session.workspace, env) {
        timeline.take(Occasion::Meanwhile, Some(&session.id), &session.policy.config.snapshots)?;
    }
    Ok(session.acting_in(&store, env.cwd())?)
}

/// The payload's session, and a context whose caller it is.
pub fn context_of(hook: &AgentHook<'_>, progress: &'static dyn Progress) -> Result<(Context, Session)> {
    let mut context = Context::new(hook.peer.clone(), progress)?;
    let session = session_of(hook, &context.store)?;
    context.peer.env.set(SESSION_VARIABLE, session.id.as_str());
    Ok((context, session))
}

/// The session that the payload belongs to, started if need be.
fn session_of(hook: &AgentHook<'_>, store: &Store) -> Result<Session> {
    let Payload { client, conversation, subagent, .. } = hook.payload;
    let named = conversation.as_ref().map(|id| caller::implicit_id(*client, id));
    // One client process can hold several conversations, and the payload knows best which this is.
    let (owner, id, known) = match caller::identify_process(store, &hook.peer)? {
        Caller::Session(session) => match named.filter(|id| session.implicit == Some(*client) && *id != session.id) {
            // A subagent's subagent names no conversation, but only its parent.
            Some(id) if subagent.is_none() || Session::find(store, &id)?.is_some() => (*client, id, None),
            _ => (*client, session.id.clone(), Some(*session)),
        },
        Caller::Marked(marked, id) => (marked, named.filter(|_| marked == *client).unwrap_or(id), None),
        Caller::Person => {
            let host =
                || ClientProcess::find(*client, &hook.peer).map(|host| host.process().to_string()).unwrap_or_default();
            (*client, named.unwrap_or_else(|| caller::implicit_id(*client, &host())), None)
        }
    };
    let session = match known.map_or_else(|| Session::find(store, &id), |known| Ok(Some(known)))? {
        Some(session) => session,
        None => {
            let model = hook.payload.named_model(&hook.peer.env).filter(|_| owner == *client);
            life::start_implicit(store, &hook.workspace_env(), owner, id, model)?
        }
    };
    Ok(follow_process(hook, store, session)?)
}

/// Keeps the client's own session with the process that now holds it. Most calls change nothing.
fn follow_process(hook: &AgentHook<'_>, store: &Store, session: Session) -> store::Result<Session> {
    let is_its_own = session.implicit == Some(hook.payload.client);
    let process = if is_its_own { bind(hook, store, &session)? } else { session.process };
    if process == session.process {
        return Ok(session);
    }
    Session::update(store, &session.id, |stored| stored.process = process)
}

/// Links the client's process to its implicit session, and returns the process that the session lasts as long as.
fn bind(hook: &AgentHook<'_>, store: &Store, session: &Session) -> store::Result<Option<Process>> {
    let client = hook.payload.client;
    let is_above = |known: &Process| hook.peer.ancestry().any(|process| process == *known);
    let is_start = matches!(hook.payload.event, Event::SessionStart);
    let known = session.process.filter(|known| !is_start && is_above(known)).map(ClientProcess::Shared);
    let Some(host) = known.or_else(|| ClientProcess::find(client, &hook.peer)) else { return Ok(session.process) };
    Binding::new(store, &session.id, host.process(), Some(client))?;
    Ok(match host {
        ClientProcess::Agent(process) => Binding::new(store, &session.id, process, None).map(|_| Some(process))?,
        // It may be a wrapper that is new each time, which is not worth a write.
        ClientProcess::Shared(process) => session.process.or(Some(process)),
    })
}
