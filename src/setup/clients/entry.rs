//! What our entries in a client's settings look like.

use std::path::Path;

use serde_json::{Value, json};

use crate::clients::{Client, EntryShape, Moment};

/// A client goes on without a hook that times out, and saving a large discard takes time.
const TIMEOUT_SECONDS: u64 = 600;

const PLUGIN_BINARY: &str = "const LANEKEEPER = ";
/// In a plug-in, the client's name follows this.
const PLUGIN_CLIENT: &str = r#"["hook", ""#;
/// Has the shell refuse the call if lanekeeper is missing or killed.
const OR_REFUSE: &str = " || exit 2";

/// A client's hook, as a file of settings calls it.
#[derive(Clone, Copy)]
pub struct HookCall<'a> {
    pub client: Client,
    pub binary: &'a str,
    /// Says which file this is, for the clients that give their calls no id.
    pub label: Option<&'static str>,
    /// Whether it also hears each tool's result, to explain what a sandbox has refused.
    pub hears_results: bool,
}

impl HookCall<'_> {
    pub fn command(self) -> String {
        let label = self.label.filter(|_| !self.client.has_call_ids);
        shell_words::join([self.binary, "hook", self.client.name()].into_iter().chain(label))
    }

    pub fn form(self) -> Form {
        let command = self.command();
        let (version, entry) = match self.client.entry {
            EntryShape::Group { per_second } => (
                None,
                json!({"hooks": [{"type": "command", "command": command, "timeout": TIMEOUT_SECONDS * per_second}]}),
            ),
            EntryShape::Command => {
                (Some(1), json!({"command": command, "timeout": TIMEOUT_SECONDS, "failClosed": true}))
            }
            EntryShape::Bash => (Some(1), json!({"type": "command", "bash": command, "timeoutSec": TIMEOUT_SECONDS})),
            EntryShape::Flat => (None, json!({"command": command, "timeout": TIMEOUT_SECONDS})),
            EntryShape::Toml => return Form::Toml(json!({"command": command, "timeout": TIMEOUT_SECONDS})),
            EntryShape::Plugin(script) => {
                // A described client borrows another's plug-in.
                let (head, rest) = script.split_once(PLUGIN_CLIENT).expect("each of our plug-ins calls the hook");
                let script = format!("{head}{PLUGIN_CLIENT}{}{}", self.client, rest.trim_start_matches(|it| it != '"'));
                let naming = |binary: &str| format!("{PLUGIN_BINARY}{}", Value::from(binary));
                return Form::Script(script.replacen(&naming("lanekeeper"), &naming(self.binary), 1));
            }
        };
        Form::Json { version, entry }
    }

    /// The entry for one event. Only a hook that guards a call has anything to stop by failing.
    pub fn at(self, moment: Moment, entry: &Value) -> Value {
        let mut entry = entry.clone();
        if let Moment::BeforeTool | Moment::Before(_) = moment {
            let handler = if entry.get("hooks").is_some() { &mut entry["hooks"][0] } else { &mut entry };
            if let Some((key, value)) = self.client.fails_closed {
                handler[key] = value.into();
            } else if self.client.blocks_on_status {
                handler["command"] = (self.command() + OR_REFUSE).into();
            }
        }
        entry
    }
}

pub enum Form {
    /// The entry for each event. It has no matcher, since a contract can name any tool.
    Json {
        version: Option<i32>,
        entry: Value,
    },
    /// The same, for a table that names its event.
    Toml(Value),
    Script(String),
}

/// The binary that an installed plug-in calls, if the script is ours.
pub fn plugin_binary(script: &str) -> Option<String> {
    let quoted = script.lines().find_map(|line| line.strip_prefix(PLUGIN_BINARY)?.strip_suffix(';'))?;
    serde_json::from_str(quoted).ok()
}

/// The binary that a hook's handler calls, if the handler is ours.
pub fn handler_binary(handler: &Value) -> Option<String> {
    let command = handler.get("command").or(handler.get("bash"))?.as_str()?;
    let words = shell_words::split(command.strip_suffix(OR_REFUSE).unwrap_or(command)).ok()?;
    let ([binary, hook, client] | [binary, hook, client, _]) = &words[..] else { return None };
    let is_this_binary = || std::env::current_exe().is_ok_and(|this| this == Path::new(binary));
    let is_lanekeeper = Path::new(binary).ends_with("lanekeeper") || is_this_binary();
    (hook == "hook" && is_lanekeeper && Client::try_from(client.clone()).is_ok()).then(|| binary.clone())
}
