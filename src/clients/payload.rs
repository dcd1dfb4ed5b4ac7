//! A hook's input, in any client's dialect.
//!
//! The dialects differ mostly in what they call things, and they change between versions. So each value is looked
//! for under every name that some client gives it, and unknown keys are ignored.

use std::io::{self, Read};
use std::path::PathBuf;

use serde_json::Value;

use super::Client;
use super::fields::{self, BadPayload, Fields, MAX_BYTES, Result};
use super::spec::{Moment, Sign};
use super::tool::{TOOL, ToolCall};

#[derive(Debug)]
pub struct Payload {
    /// Who sent it, which is not always the client that the hook was installed for.
    pub client: Client,
    /// The client's name for the event. Copilot gives none.
    pub event_name: String,
    pub event: Event,
    /// The client's own session id. For a subagent, that of the agent which started it.
    pub conversation: Option<String>,
    /// The client's id for the subagent that it is about.
    pub subagent: Option<String>,
    pub(super) model: Option<String>,
    pub(super) transcript: Option<PathBuf>,
    pub cwd: Option<PathBuf>,
    /// The folders that an editor has open.
    pub roots: Vec<PathBuf>,
}

#[derive(Debug)]
pub enum Event {
    BeforeTool(ToolCall),
    /// All the text that the tool has answered with.
    AfterTool(String),
    SessionStart,
    WorktreeCreate {
        name: String,
    },
    WorktreeRemove {
        path: PathBuf,
    },
    SubagentEnd,
    /// Nothing is about to happen, so there is nothing to refuse.
    Other,
}

impl Payload {
    /// Reads what was sent to `installed_for`'s hook.
    pub fn read(installed_for: Client, mut input: impl Read) -> Result<Self> {
        let mut bytes = Vec::with_capacity(8192);
        if input.by_ref().take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
            // A client whose write fails may take the hook for broken, and go on without it.
            io::copy(&mut input.take(64 * MAX_BYTES), &mut io::sink())?;
            return Err(BadPayload::TooLarge);
        }
        let json = fields::parse(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes))?;
        let fields = Fields(json.as_object().ok_or(BadPayload::NotAnObject)?);
        let event_name = fields.text(&["hook_event_name", "hookEventName", "event"])?.unwrap_or_default();
        let roots = fields.get(&["workspace_roots"]).and_then(Value::as_array).into_iter().flatten();
        let client = sender(installed_for, event_name, fields);
        Ok(Self {
            client,
            event_name: event_name.to_owned(),
            event: event(client, event_name, fields)?,
            conversation: fields.label(&["parentAgentId", "conversation_id", "session_id", "sessionId", "sessionID"]),
            subagent: fields.label(&["agent_id", "agentId"]),
            transcript: fields.get(&["transcript_path"]).and_then(Value::as_str).map(PathBuf::from),
            model: fields.label(&["model_id", "model"]),
            cwd: fields.text(&["cwd", "directory", "working_dir"])?.map(PathBuf::from),
            roots: roots.filter_map(Value::as_str).map(PathBuf::from).collect(),
        })
    }
}

fn sender(installed_for: Client, event_name: &str, fields: Fields<'_>) -> Client {
    let has = |key| fields.0.contains_key(key);
    let shows = |sign: &Sign| match *sign {
        Sign::Event(name) => event_name == name,
        Sign::Key(key) => has(key),
        Sign::KeyWithout(key, absent) => has(key) && !has(absent),
    };
    Client::all().find(|other| installed_for.lends_settings && other.signs.iter().any(shows)).unwrap_or(installed_for)
}

fn event(client: Client, name: &str, fields: Fields<'_>) -> Result<Event> {
    let moment = match name {
        "" if fields.get(&["source"]).is_some() && fields.get(TOOL).is_none() => Some(Moment::SessionStart),
        "" => fields.get(&["toolResult"]).is_none().then_some(Moment::BeforeTool),
        name => client.moment(name),
    };
    Ok(match moment {
        Some(Moment::BeforeTool) => Event::BeforeTool(ToolCall::read(client, fields)?),
        Some(Moment::Before(tool)) => Event::BeforeTool(ToolCall::with_arguments(client, tool, fields)?),
        Some(Moment::AfterTool) => Event::AfterTool(
            ["tool_response", "error"].iter().filter_map(|key| fields.0.get(*key)).map(text_in).collect(),
        ),
        Some(Moment::SessionStart) => Event::SessionStart,
        Some(Moment::WorktreeCreate) => Event::WorktreeCreate { name: fields.required(&["name"])?.to_owned() },
        Some(Moment::WorktreeRemove) => Event::WorktreeRemove { path: fields.required(&["worktree_path"])?.into() },
        Some(Moment::SubagentEnd) => Event::SubagentEnd,
        None => Event::Other,
    })
}

fn text_in(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(text_in).collect(),
        Value::Object(fields) => fields.values().map(text_in).collect(),
        _ => String::new(),
    }
}
