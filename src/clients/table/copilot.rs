//! GitHub Copilot CLI.

use super::usual::USUAL;
use crate::clients::spec::{
    Attach, ClientSpec, Dialect, EntryShape, ModelSource, Moment, OffSetting, Sign, Tool, WorktreeFolder,
};

pub const SPEC: ClientSpec = ClientSpec {
    name: "copilot",
    programs: &["copilot"],
    markers: &["COPILOT_CLI", "COPILOT_AGENT"],
    session_variables: &["COPILOT_AGENT_SESSION_ID"],
    // It writes rows a moment late, so the latest may be the one that chose the model.
    model: ModelSource::Transcript {
        file: Some(".copilot/session-state/*/events.jsonl"),
        at: &["/data/model", "/data/newModel", "/data/selectedModel"],
    },
    folder: ".copilot",
    project_file: ".github/hooks/lanekeeper.json",
    user_file: ".copilot/hooks/lanekeeper.json",
    moved_by: Some(("COPILOT_HOME", ".copilot")),
    other_settings: &[
        ".copilot/config.json",
        ".copilot/settings.json",
        ".github/copilot/settings.json",
        ".github/copilot/settings.local.json",
    ],
    hook_folders: &[".github/hooks", ".copilot/hooks"],
    instruction_files: &["copilot-instructions.md"],
    memory_folders: &[".github/instructions"],
    scratch: &[".copilot/session-state/*"],
    worktrees: &[WorktreeFolder::BesideCheckout(".worktrees")],
    state: &[".copilot", ".cache/copilot"],
    state_folders: &[".copilot/logs", ".copilot/session-state", ".cache/copilot"],
    crowds_settings: true,
    extensions: &[".copilot/installed-plugins", ".copilot/mcp-config.json"],
    own_variables: &["COPILOT_*"],
    entry: EntryShape::Bash,
    events: &[("preToolUse", Moment::BeforeTool), ("sessionStart", Moment::SessionStart)],
    tools: &[
        (Tool::Shell, &["bash", "powershell", "run_in_terminal"]),
        (Tool::Read, &["view", "grep", "rg"]),
        (Tool::Write, &["create", "create_file"]),
        (Tool::Edit, &["edit", "str_replace", "insert", "replace_string_in_file", "insert_edit_into_file"]),
        (Tool::Editor, &["str_replace_editor"]),
        (Tool::Patch, &["apply_patch"]),
    ],
    dialect: Dialect::PermissionDecision,
    has_call_ids: false,
    signs: &[Sign::Key("toolName"), Sign::KeyWithout("timestamp", "transcript_path")],
    attach: Attach::PluginFlag("--plugin-dir"),
    off_settings: &[OffSetting::Is("disableAllHooks", true)],
    project_note: Some(
        "With `copilot -p`, also set GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS=true. With `--worktree` it leaves this file \
         behind, and needs `lanekeeper run` or `init --user`.",
    ),
    ..USUAL
};
