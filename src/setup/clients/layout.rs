//! Where each client keeps its hooks, and what our entries there look like.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::authority::Client;
use crate::sys::Environment;

/// A client goes on without a hook that times out, and saving a large discard takes time.
const TIMEOUT_SECONDS: u64 = 600;

const PLUGIN: &str = include_str!("../../../hooks/opencode.js");
const PLUGIN_BINARY: &str = "const LANEKEEPER = ";

/// Claude Code lets one hook make its worktrees, so ours give way to any other.
pub const WORKTREE_EVENTS: [&str; 2] = ["WorktreeCreate", "WorktreeRemove"];

/// The project's file, from the top of a checkout.
pub fn project_file(client: Client) -> &'static str {
    match client {
        Client::Claude => ".claude/settings.local.json",
        Client::Codex => ".codex/hooks.json",
        Client::Gemini => ".gemini/settings.json",
        Client::Cursor => ".cursor/hooks.json",
        Client::Copilot => ".github/hooks/lanekeeper.json",
        Client::OpenCode => ".opencode/plugins/lanekeeper.js",
    }
}

/// The user's file. `None` if there is no home folder.
pub fn user_file(client: Client, env: &Environment) -> Option<PathBuf> {
    let (variable, usual, file) = match client {
        Client::Claude => (Some("CLAUDE_CONFIG_DIR"), ".claude", "settings.json"),
        Client::Codex => (Some("CODEX_HOME"), ".codex", "hooks.json"),
        Client::Gemini => (Some("GEMINI_CLI_HOME"), "", ".gemini/settings.json"),
        Client::Cursor => (None, ".cursor", "hooks.json"),
        Client::Copilot => (Some("COPILOT_HOME"), ".copilot", "hooks/lanekeeper.json"),
        Client::OpenCode => (Some("XDG_CONFIG_HOME"), ".config", "opencode/plugins/lanekeeper.js"),
    };
    let chosen = variable.and_then(|name| env.path(name)).map(Path::to_owned);
    Some(chosen.or_else(|| Some(env.home()?.join(usual)))?.join(file))
}

/// A client's hook, as a file of settings calls it.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub client: Client,
    pub binary: &'a str,
    /// Says which file this is, for the clients that give their calls no id.
    pub label: Option<&'static str>,
}

impl Call<'_> {
    pub fn command(self) -> String {
        let label = self.label.filter(|_| matches!(self.client, Client::Gemini | Client::Cursor | Client::Copilot));
        shell_words::join([self.binary, "hook", self.client.name()].into_iter().chain(label))
    }

    /// Each event with its entry. None has a matcher, since a contract can name any tool.
    pub fn entries(self) -> Vec<(&'static str, Value)> {
        let command = self.command();
        let nested = |timeout| json!({"hooks": [{"type": "command", "command": command, "timeout": timeout}]});
        let for_each =
            |events: &[&'static str], entry: Value| events.iter().map(|event| (*event, entry.clone())).collect();
        match self.client {
            Client::Claude => {
                for_each(&[["PreToolUse", "SessionStart"], WORKTREE_EVENTS].concat(), nested(TIMEOUT_SECONDS))
            }
            Client::Codex => for_each(&["PreToolUse", "SessionStart"], nested(TIMEOUT_SECONDS)),
            Client::Gemini => for_each(&["BeforeTool", "SessionStart"], nested(TIMEOUT_SECONDS * 1000)),
            Client::Cursor => for_each(
                &["beforeShellExecution", "preToolUse"],
                json!({"command": command, "timeout": TIMEOUT_SECONDS, "failClosed": true}),
            ),
            Client::Copilot => {
                for_each(&["preToolUse"], json!({"type": "command", "bash": command, "timeoutSec": TIMEOUT_SECONDS}))
            }
            Client::OpenCode => Vec::new(),
        }
    }

    /// OpenCode has no command hooks, and gets a script.
    pub fn plugin(self) -> String {
        let naming = |binary: &str| format!("{PLUGIN_BINARY}{}", Value::from(binary));
        PLUGIN.replacen(&naming("lanekeeper"), &naming(self.binary), 1)
    }
}

/// The binary that an installed plug-in calls, if the script is ours.
pub fn plugin_binary(script: &str) -> Option<String> {
    let quoted = script.lines().find_map(|line| line.strip_prefix(PLUGIN_BINARY)?.strip_suffix(';'))?;
    serde_json::from_str(quoted).ok()
}

/// The binary that a hook's handler calls, if the handler is ours.
pub fn handler_binary(handler: &Value) -> Option<String> {
    let command = handler.get("command").or(handler.get("bash"))?.as_str()?;
    let words = shell_words::split(command).ok()?;
    let ([binary, hook, client] | [binary, hook, client, _]) = &words[..] else { return None };
    let is_this_binary = || std::env::current_exe().is_ok_and(|this| this == Path::new(binary));
    let is_lanekeeper = Path::new(binary).ends_with("lanekeeper") || is_this_binary();
    (hook == "hook" && client.parse::<Client>().is_ok() && is_lanekeeper).then(|| binary.clone())
}
