//! Which model is at work in a session, so that a commit names the one that made it.
//!
//! Subagents run beside their parent, so the hook notes the calls of those on another model. A commit finds its call
//! by a variable, or where the client sets none, by the line among its ancestors' arguments.

use bstr::ByteSlice;

use crate::clients::{Client, Event, Payload, ToolCall};
use crate::gate::agent_hook::{AgentHook, is_harmless};
use crate::store::{self, Session, Store, SubagentCall};
use crate::sys::{self, Peer};

const MOST_CALLS: usize = 32;
const MOST_WORDS: usize = 200;

/// Stores what a payload says of the model. Most calls change nothing.
pub(super) fn keep_current(hook: &AgentHook<'_>, store: &Store, session: Session) -> store::Result<Session> {
    let (payload, env) = (hook.payload, &hook.peer.env);
    let is_open = session.implicit.is_some() || session.follows_model || session.agent.model.is_none();
    if !is_open || session.client().is_some_and(|client| client != payload.client) {
        return Ok(session);
    }
    let call = if let Event::BeforeTool(call) = &payload.event { Some(call) } else { None };
    let line = call.and_then(|call| call.line.as_deref());
    // Reading a transcript is worth it only when the answer may be used.
    let is_due = line.is_some_and(|line| session.agent.model.is_none() || line.contains("commit"));
    let named = payload.named_model(env).or_else(|| is_due.then(|| payload.recorded_model(env))?);
    let has_notes = !session.subagent_calls.is_empty();
    let (model, other) = match (&payload.subagent, &session.agent.model) {
        (Some(_), Some(own)) => (Some(own.clone()), named.filter(|named| named != own || has_notes)),
        (_, own) => (named.or(own.clone()), None),
    };
    let noted = call
        .zip(other)
        .filter(|(call, _)| !is_harmless(call, env))
        .and_then(|(call, model)| note(payload, call, model));
    let words = line.filter(|_| has_notes).map(|line| words(line.as_bytes())).unwrap_or_default();
    let is_outdated = |earlier: &SubagentCall| is_among(earlier, &words);
    if model == session.agent.model && noted.is_none() && !session.subagent_calls.iter().any(is_outdated) {
        return Ok(session);
    }
    Session::update(store, &session.id, |stored| {
        (stored.agent.model, stored.follows_model) = (model, true);
        let calls = &mut stored.subagent_calls;
        calls.retain(|earlier| !is_outdated(earlier));
        calls.extend(noted);
        calls.drain(..calls.len().saturating_sub(MOST_CALLS));
    })
}

/// The session, with the model whose command the caller is.
pub(super) fn as_called_by(mut session: Session, peer: &Peer) -> Session {
    let client = session.client().filter(|_| !session.subagent_calls.is_empty());
    let found = client.and_then(|client| call_of(peer, client, &session.subagent_calls));
    session.agent.model = found.map(|call| call.model.clone()).or(session.agent.model);
    session
}

fn call_of<'a>(peer: &Peer, client: Client, calls: &'a [SubagentCall]) -> Option<&'a SubagentCall> {
    let latest = || calls.iter().rev();
    if let Some(id) = client.call_variable.and_then(|name| peer.env.text(name)) {
        return latest().find(|call| call.id.as_deref() == Some(id));
    }
    let by_subagent =
        |call: &&SubagentCall| call.subagent.as_deref().is_some_and(|id| peer.env.vars().any(|(_, value)| value == id));
    let above = peer.ancestors().filter_map(sys::arguments_of).take_while(|it| !client.is_process(it));
    let lines: Vec<_> = above.map(|it| words(it.join(" ".as_ref()).as_encoded_bytes())).collect();
    let by_line = |call: &&SubagentCall| lines.iter().any(|line| is_among(call, line));
    // A shell's last command takes its place, and the line is gone. The variable still shows that it is no parent's.
    let conversation = client.session_variables.iter().find_map(|name| peer.env.text(name));
    let by_exclusion = |call: &&SubagentCall| conversation.is_some_and(|id| call.conversation.as_deref() != Some(id));
    latest().find(by_subagent).or_else(|| latest().find(by_line)).or_else(|| latest().next().filter(by_exclusion))
}

fn note(payload: &Payload, call: &ToolCall, model: String) -> Option<SubagentCall> {
    let mut words = words(call.line.as_ref()?.as_bytes());
    words.truncate(MOST_WORDS);
    let (id, subagent, conversation) = (call.id.clone(), payload.subagent.clone(), payload.conversation.clone());
    Some(SubagentCall { model, id, subagent, conversation, length: words.len(), digest: store::digest(&words) })
}

fn is_among(call: &SubagentCall, words: &[Vec<u8>]) -> bool {
    call.length > 0 && words.windows(call.length).take(MOST_WORDS).any(|window| store::digest(window) == call.digest)
}

/// Without quotes, which a client adds when it wraps a line.
fn words(line: &[u8]) -> Vec<Vec<u8>> {
    let unquoted = |word: &[u8]| word.iter().copied().filter(|byte| !b"'\"\\".contains(byte)).collect::<Vec<_>>();
    line.fields().map(unquoted).filter(|word| !word.is_empty()).take(2 * MOST_WORDS).collect()
}
