//! A hook's input, in any client's dialect.
//!
//! The dialects differ mostly in what they call things, and they change between versions. So each value is looked
//! for under every name that some client gives it, and unknown keys are ignored.

use std::io::{self, Read};
use std::path::PathBuf;

use serde_json::{Map, Value};

use super::tool::ToolCall;
use crate::authority::Client;

/// Room for any file that a model could write in one call.
const MAX_BYTES: u64 = 16 << 20;

#[derive(Debug, thiserror::Error)]
pub enum BadPayload {
    #[error("it cannot be read ({0})")]
    Unreadable(#[from] io::Error),
    #[error("it is larger than {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    #[error("it is not JSON ({0})")]
    NotJson(#[from] serde_json::Error),
    #[error("it is not a JSON object")]
    NotAnObject,
    #[error("it has no `{0}`")]
    Missing(&'static str),
    #[error("its `{0}` is not text")]
    NotText(&'static str),
}

pub(super) type Result<T> = std::result::Result<T, BadPayload>;

#[derive(Debug)]
pub struct Payload {
    /// Who sent it, which is not always the client that the hook was installed for.
    pub client: Client,
    /// The client's name for the event. Copilot gives none.
    pub event_name: String,
    pub event: Event,
    /// The client's own session id.
    pub conversation: Option<String>,
    pub model: Option<String>,
    pub cwd: Option<PathBuf>,
    /// The folders that an editor has open.
    pub roots: Vec<PathBuf>,
}

#[derive(Debug)]
pub enum Event {
    BeforeTool(ToolCall),
    SessionStart,
    WorktreeCreate {
        name: String,
    },
    WorktreeRemove {
        path: PathBuf,
    },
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
        let json: Value = serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes))?;
        let fields = Fields(json.as_object().ok_or(BadPayload::NotAnObject)?);
        let event_name = fields.text(&["hook_event_name", "hookEventName"])?.unwrap_or_default();
        let roots = fields.get(&["workspace_roots"]).and_then(Value::as_array).into_iter().flatten();
        Ok(Self {
            client: sender(installed_for, event_name, fields),
            event_name: event_name.to_owned(),
            event: event(event_name, fields)?,
            conversation: fields.label(&["conversation_id", "session_id", "sessionId", "sessionID"]),
            model: fields.label(&["model_id", "model"]),
            cwd: fields.text(&["cwd", "directory"])?.map(PathBuf::from),
            roots: roots.filter_map(Value::as_str).map(PathBuf::from).collect(),
        })
    }
}

/// Other clients load Claude Code's settings too, and call its hook in their own dialects.
fn sender(installed_for: Client, event_name: &str, fields: Fields<'_>) -> Client {
    let has = |name| fields.0.contains_key(name);
    match installed_for {
        Client::Claude if has("cursor_version") => Client::Cursor,
        Client::Claude if event_name == "BeforeTool" => Client::Gemini,
        Client::Claude if has("turn_id") => Client::Codex,
        Client::Claude if has("toolName") || (has("timestamp") && !has("transcript_path")) => Client::Copilot,
        client => client,
    }
}

fn event(name: &str, fields: Fields<'_>) -> Result<Event> {
    Ok(match &*name.to_ascii_lowercase() {
        "" if fields.get(&["toolResult"]).is_some() => Event::Other,
        "" | "pretooluse" | "beforetool" | "beforemcpexecution" | "tool.execute.before" => {
            Event::BeforeTool(ToolCall::read(fields)?)
        }
        "beforeshellexecution" => Event::BeforeTool(ToolCall::with_arguments("shell", fields)?),
        "beforereadfile" => Event::BeforeTool(ToolCall::with_arguments("read", fields)?),
        "sessionstart" => Event::SessionStart,
        "worktreecreate" => Event::WorktreeCreate { name: fields.required(&["name"])?.to_owned() },
        "worktreeremove" => Event::WorktreeRemove { path: fields.required(&["worktree_path"])?.into() },
        _ => Event::Other,
    })
}

/// A JSON object, whose values are asked for by a list of names. The first is the one that errors use.
#[derive(Clone, Copy)]
pub(super) struct Fields<'a>(pub &'a Map<String, Value>);

impl<'a> Fields<'a> {
    /// Null and the empty string count as absent.
    pub fn get(self, names: &[&str]) -> Option<&'a Value> {
        names.iter().filter_map(|name| self.0.get(*name)).find(|value| !value.is_null() && *value != "")
    }

    pub fn text(self, names: &[&'static str]) -> Result<Option<&'a str>> {
        self.get(names).map(|value| value.as_str().ok_or(BadPayload::NotText(names[0]))).transpose()
    }

    pub fn required(self, names: &[&'static str]) -> Result<&'a str> {
        self.text(names)?.ok_or(BadPayload::Missing(names[0]))
    }

    /// An id or a name. No verdict depends on one, so an odd one is dropped and not refused.
    pub fn label(self, names: &[&str]) -> Option<String> {
        let is_plain = |text: &&str| text.len() <= 512 && !text.contains(char::is_control);
        self.get(names)?.as_str().filter(is_plain).map(str::to_owned)
    }
}
