//! Qwen Code.

use super::usual::USUAL;
use crate::clients::spec::{
    Attach, ClientSpec, EntryShape, ModelSource, Moment, OffSetting, OwnSandbox, Tool, WorktreeFolder,
};

pub const SPEC: ClientSpec = ClientSpec {
    name: "qwen",
    aliases: &["qwen-code"],
    programs: &["qwen", "qwen-code/cli.js", "qwen-code/cli-entry.js"],
    server_arguments: &["serve", "--acp"],
    markers: &["QWEN_CODE"],
    session_variables: &["QWEN_CODE_SESSION_ID"],
    model: ModelSource::VariableOrFile {
        name: "QWEN_CODE_MODEL",
        file: "../subagents/*/agent-*.meta.json",
        at: "/persistedCliFlags/model",
    },
    folder: ".qwen",
    project_file: ".qwen/settings.json",
    user_file: ".qwen/settings.json",
    moved_by: Some(("QWEN_HOME", ".qwen")),
    also_moved_by: &[
        ("QWEN_RUNTIME_DIR", ".qwen"),
        ("QWEN_CODE_SYSTEM_SETTINGS_PATH", "qwen-code/settings.json"),
        ("QWEN_CODE_SYSTEM_DEFAULTS_PATH", "qwen-code/system-defaults.json"),
    ],
    other_settings: &["qwen-code/settings.json", "qwen-code/system-defaults.json"],
    instruction_files: &["QWEN.md", "QWEN.local.md"],
    memory_folders: &[".qwen/rules", ".qwen/projects"],
    scratch: &[".qwen/plans", ".qwen/todos", ".qwen/tmp", ".qwen/projects/*/memory"],
    credentials: &[".qwen/oauth_creds.json"],
    worktrees: &[WorktreeFolder::InCheckout(".qwen/worktrees")],
    state: &[".qwen"],
    state_folders: &[".qwen/plans", ".qwen/projects", ".qwen/tmp", ".qwen/todos"],
    crowds_settings: true,
    extensions: &[
        ".qwen/.env",
        ".qwen/QWEN.md",
        ".qwen/agents",
        ".qwen/commands",
        ".qwen/extensions",
        ".qwen/rules",
        ".qwen/skills",
        ".qwen/trustedFolders.json",
    ],
    own_variables: &["QWEN_*", "DASHSCOPE_*", "BAILIAN_*", "OPENAI_*", "ANTHROPIC_*", "GEMINI_*"],
    own_sandbox: Some(OwnSandbox::Variable("QWEN_SANDBOX", "false")),
    // Old versions count in milliseconds, and new ones take a number as large as ours for those too.
    entry: EntryShape::Group { per_second: 1000 },
    blocks_on_status: true,
    other_events: &[("PostToolUse", Moment::AfterTool), ("PostToolUseFailure", Moment::AfterTool)],
    tools: &[
        (Tool::Shell, &["run_shell_command"]),
        (Tool::Watch, &["monitor"]),
        (Tool::Read, &["read_file", "grep_search"]),
        (Tool::Write, &["write_file"]),
        (Tool::Edit, &["edit", "notebook_edit"]),
    ],
    attach: Attach::SettingsVariable {
        name: "QWEN_CODE_SYSTEM_DEFAULTS_PATH",
        usual: if cfg!(target_os = "macos") {
            "/Library/Application Support/QwenCode/system-defaults.json"
        } else {
            "/etc/qwen-code/system-defaults.json"
        },
    },
    off_flags: &["--bare", "--safe-mode"],
    off_variables: &["QWEN_CODE_SIMPLE", "QWEN_CODE_SAFE_MODE"],
    off_settings: &[OffSetting::Is("disableAllHooks", true)],
    project_note: Some("It runs only in folders that the client trusts."),
    ..USUAL
};
