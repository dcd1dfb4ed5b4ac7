//! OpenCode 1 and 2.

use super::usual::USUAL;
use crate::clients::spec::{Attach, ClientSpec, Dialect, EntryShape, Moment, Tool, WorktreeFolder};

pub const SPEC: ClientSpec = ClientSpec {
    name: "opencode",
    aliases: &["opencode-ai"],
    // Its plug-ins run in a server that also holds people's terminal panes, which have `OPENCODE_TERMINAL`.
    programs: &[],
    markers: &["OPENCODE", "OPENCODE_SESSION_ID"],
    own_markers: &["OPENCODE"],
    session_variables: &["OPENCODE_SESSION_ID"],
    call_variable: Some("OPENCODE_CALL_ID"),
    folder: ".opencode",
    project_file: ".opencode/plugins/lanekeeper.js",
    user_file: ".config/opencode/plugins/lanekeeper.js",
    moved_by: Some(("XDG_CONFIG_HOME", ".config")),
    also_moved_by: &[("XDG_DATA_HOME", ".local/share"), ("OPENCODE_CONFIG_DIR", ".opencode")],
    hook_folders: &[".opencode/plugin", ".opencode/plugins", "opencode/plugin", "opencode/plugins"],
    scratch: &[".local/share/opencode/plans", ".local/share/opencode/tool-output"],
    credentials: &[".local/share/opencode/auth.json", ".local/share/opencode/mcp-auth.json"],
    repositories: &[".local/share/opencode/snapshot"],
    worktrees: &[WorktreeFolder::InHome(".local/share/opencode/worktree")],
    state: &[".local/share/opencode", ".local/state/opencode", ".cache/opencode"],
    state_folders: &[".local/share/opencode", ".local/state/opencode", ".cache/opencode"],
    own_variables: &["OPENCODE_*", "ANTHROPIC_*", "OPENAI_*", "OPENROUTER_*", "GEMINI_*"],
    entry: EntryShape::Plugin(include_str!("../../../hooks/opencode.js")),
    events: &[("tool.execute.before", Moment::BeforeTool), ("session.start", Moment::SessionStart)],
    tools: &[
        (Tool::Shell, &["bash", "shell"]),
        (Tool::Read, &["read", "grep"]),
        (Tool::Write, &["write"]),
        (Tool::Edit, &["edit", "multiedit"]),
        (Tool::Patch, &["patch", "apply_patch"]),
    ],
    dialect: Dialect::Decision,
    attach: Attach::FolderVariable {
        name: "OPENCODE_CONFIG_DIR",
        file: "plugins/lanekeeper.js",
        // It installs this package in each folder of config that lacks it, and our plug-in needs none.
        beside: &[
            ("node_modules/.keep", ""),
            ("package-lock.json", r#"{"packages":{"":{"dependencies":{"@opencode-ai/plugin":"*"}}}}"#),
        ],
    },
    // With any plug-in it waits for those installs, which offline would be tried again for over a minute.
    while_loading: &[("npm_config_fetch_retries", "0")],
    off_flags: &["--pure"],
    off_variables: &["OPENCODE_PURE"],
    ..USUAL
};
