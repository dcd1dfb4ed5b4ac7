//! Codex CLI.

use super::usual::USUAL;
use crate::clients::spec::{Attach, ClientSpec, Moment, OffSetting, OwnSandbox, Sign, Tool, WorktreeFolder};

pub const SPEC: ClientSpec = ClientSpec {
    name: "codex",
    programs: &["codex"],
    server_arguments: &["app-server"],
    markers: &["CODEX_THREAD_ID"],
    // A subagent has a thread of its own.
    session_variables: &["CODEX_SESSION_ID", "CODEX_THREAD_ID"],
    call_variable: Some("CODEX_TOOL_CALL_ID"),
    folder: ".codex",
    project_file: ".codex/hooks.json",
    user_file: ".codex/hooks.json",
    moved_by: Some(("CODEX_HOME", ".codex")),
    other_settings: &[".codex/config.toml"],
    instruction_files: &["AGENTS.override.md"],
    scratch: &[".codex/tmp"],
    credentials: &[".codex/auth.json"],
    worktrees: &[WorktreeFolder::InHome(".codex/worktrees")],
    state: &[".codex"],
    state_folders: &[
        ".codex/log",
        ".codex/sessions",
        ".codex/shell_snapshots",
        ".codex/thread-writer-locks",
        ".codex/tmp",
    ],
    crowds_settings: true,
    extensions: &[".codex/AGENTS.md", ".codex/plugins", ".codex/prompts", ".codex/rules", ".codex/skills"],
    own_variables: &["OPENAI_*", "CODEX_*", "AZURE_OPENAI_*"],
    providers_file: Some(".codex/config.toml"),
    own_sandbox: Some(OwnSandbox::Arguments {
        first: &["-c", "sandbox_mode=danger-full-access"],
        flags: &["-s", "--sandbox"],
        value: "danger-full-access",
    }),
    blocks_on_status: true,
    other_events: &[("PostToolUse", Moment::AfterTool)],
    tools: &[
        (Tool::Shell, &["bash", "shell", "exec_command", "shell_command", "local_shell"]),
        (Tool::Patch, &["apply_patch"]),
    ],
    signs: &[Sign::Key("turn_id")],
    attach: Attach::TrustedConfig,
    off_flags: &["--disable=hooks", "features.hooks=false", "--disable hooks"],
    off_settings: &[OffSetting::Is("features.hooks", false)],
    note: Some("Codex skips it until you trust it: start codex and enter /hooks."),
    project_note: Some("With `--worktree` it leaves this file behind, and needs `lanekeeper run` or `init --user`."),
    ..USUAL
};
