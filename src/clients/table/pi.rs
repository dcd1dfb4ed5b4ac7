//! Pi.

use super::usual::{ANY_PROVIDER, USUAL};
use crate::clients::spec::{Attach, ClientSpec, Dialect, EntryShape, Tool};

pub const SPEC: ClientSpec = ClientSpec {
    name: "pi",
    aliases: &["pi-coding-agent"],
    programs: &["pi", "pi-coding-agent/dist/bundle/cli.js", "pi-coding-agent/dist/cli.js"],
    markers: &["PI_SESSION_ID", "PI_CODING_AGENT"],
    own_markers: &["PI_CODING_AGENT"],
    session_variables: &["PI_SESSION_ID"],
    folder: ".pi",
    project_file: ".pi/extensions/lanekeeper.js",
    user_file: ".pi/agent/extensions/lanekeeper.js",
    moved_by: Some(("PI_CODING_AGENT_DIR", ".pi/agent")),
    other_settings: &[".pi/settings.json", ".pi/agent/settings.json", ".pi/agent/trust.json"],
    hook_folders: &[".pi/extensions", ".pi/agent/extensions"],
    instruction_files: &["APPEND_SYSTEM.md"],
    memory_folders: &[".pi/SYSTEM.md", ".pi/agent/SYSTEM.md"],
    credentials: &[".pi/agent/auth.json"],
    state: &[".pi/agent"],
    state_folders: &[".pi/agent/sessions"],
    crowds_settings: true,
    extensions: &[
        ".pi/agent/AGENTS.md",
        ".pi/agent/APPEND_SYSTEM.md",
        ".pi/agent/SYSTEM.md",
        ".pi/agent/bin",
        ".pi/agent/git",
        ".pi/agent/mcp.json",
        ".pi/agent/models.json",
        ".pi/agent/npm",
        ".pi/agent/prompts",
        ".pi/agent/skills",
    ],
    own_variables: ANY_PROVIDER,
    entry: EntryShape::Plugin(include_str!("../../../hooks/pi.js")),
    tools: &[
        (Tool::Shell, &["bash", "powershell"]),
        (Tool::Read, &["read", "grep"]),
        (Tool::Write, &["write"]),
        (Tool::Edit, &["edit"]),
    ],
    directory_arguments: &[],
    dialect: Dialect::Decision,
    attach: Attach::ScriptFlag {
        flag: "--extension",
        unless_first: &["install", "remove", "uninstall", "update", "list", "config", "auth", "mcp"],
    },
    off_flags: &["--no-extensions", "-ne", "--no-approve", "-na"],
    project_note: Some("Pi loads it only at the top of the checkout, once you trust that with /trust or --approve."),
    ..USUAL
};
