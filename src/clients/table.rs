//! The clients. A command with several clients' markers belongs to the first.

use super::spec::{Attach, ClientSpec, Dialect, EntryShape, Moment, ShimRoute, Sign, Tool};

/// What an entry leaves unsaid. Each gives its own `name`, `folder`, `project_file` and `user_file`.
const USUAL: ClientSpec = ClientSpec {
    name: "",
    aliases: &[],
    programs: &[],
    server_arguments: &[],
    editor: None,
    markers: &[],
    session_variable: None,
    folder: "",
    project_file: "",
    shared_file: None,
    user_file: "",
    moved_by: None,
    other_settings: &[],
    hook_folders: &[],
    instruction_files: &[],
    memory_folders: &[],
    scratch: &[],
    credentials: &[],
    entry: EntryShape::Group { per_second: 1 },
    events: &[("PreToolUse", Moment::BeforeTool), ("SessionStart", Moment::SessionStart)],
    other_events: &[],
    tools: &[],
    dialect: Dialect::HookSpecificOutput,
    has_call_ids: true,
    lends_settings: false,
    signs: &[],
    attach: Attach::ProjectFile,
    shims: ShimRoute::None,
    off_flags: &[],
    off_variables: &[],
    off_setting: None,
    note: None,
    project_note: None,
};

/// Instructions that many clients read, or one that has no entry.
pub const OTHER_INSTRUCTION_FILES: &[&str] = &["AGENTS.md", ".windsurfrules"];

pub static CLIENTS: &[ClientSpec] = &[
    ClientSpec {
        name: "claude",
        aliases: &["claude-code"],
        programs: &["claude"],
        // Not `CLAUDECODE`, which an editor's terminals have too.
        markers: &["CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_SESSION_ID"],
        session_variable: Some("CLAUDE_CODE_SESSION_ID"),
        folder: ".claude",
        project_file: ".claude/settings.local.json",
        shared_file: Some(".claude/settings.json"),
        user_file: ".claude/settings.json",
        moved_by: Some(("CLAUDE_CONFIG_DIR", ".claude")),
        other_settings: &["claude-code/managed-settings.json"],
        instruction_files: &["CLAUDE.md", "CLAUDE.local.md"],
        memory_folders: &[".claude/rules", ".claude/projects"],
        scratch: &[".claude/plans", ".claude/todos", ".claude/tmp", ".claude/projects/*/memory"],
        credentials: &[".claude/.credentials.json"],
        events: &[
            ("PreToolUse", Moment::BeforeTool),
            ("SessionStart", Moment::SessionStart),
            ("WorktreeCreate", Moment::WorktreeCreate),
            ("WorktreeRemove", Moment::WorktreeRemove),
        ],
        tools: &[
            (Tool::Shell, &["bash", "powershell"]),
            (Tool::Watch, &["monitor"]),
            (Tool::Read, &["read", "grep"]),
            (Tool::Write, &["write"]),
            (Tool::Edit, &["edit", "multiedit", "notebookedit"]),
        ],
        lends_settings: true,
        attach: Attach::SettingsFlag("--settings"),
        shims: ShimRoute::EnvFile("CLAUDE_ENV_FILE"),
        off_flags: &["--bare", "--safe-mode"],
        off_variables: &["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"],
        off_setting: Some(("disableAllHooks", true)),
        ..USUAL
    },
    ClientSpec {
        name: "codex",
        programs: &["codex"],
        server_arguments: &["app-server"],
        markers: &["CODEX_THREAD_ID"],
        session_variable: Some("CODEX_THREAD_ID"),
        folder: ".codex",
        project_file: ".codex/hooks.json",
        user_file: ".codex/hooks.json",
        moved_by: Some(("CODEX_HOME", ".codex")),
        other_settings: &[".codex/config.toml"],
        instruction_files: &["AGENTS.override.md"],
        scratch: &[".codex/tmp"],
        credentials: &[".codex/auth.json"],
        tools: &[
            (Tool::Shell, &["bash", "shell", "exec_command", "shell_command", "local_shell"]),
            (Tool::Patch, &["apply_patch"]),
        ],
        signs: &[Sign::Key("turn_id")],
        attach: Attach::TrustedConfig,
        off_flags: &["--disable=hooks", "features.hooks=false", "--disable hooks"],
        note: Some("Codex skips it until you trust it: start codex and enter /hooks."),
        ..USUAL
    },
    ClientSpec {
        name: "gemini",
        aliases: &["gemini-cli"],
        programs: &["gemini", "gemini.js"],
        markers: &["GEMINI_CLI"],
        folder: ".gemini",
        project_file: ".gemini/settings.json",
        user_file: ".gemini/settings.json",
        moved_by: Some(("GEMINI_CLI_HOME", "")),
        other_settings: &["gemini-cli/settings.json"],
        instruction_files: &["GEMINI.md"],
        scratch: &[".gemini/tmp"],
        credentials: &[".gemini/oauth_creds.json"],
        entry: EntryShape::Group { per_second: 1000 },
        events: &[("BeforeTool", Moment::BeforeTool), ("SessionStart", Moment::SessionStart)],
        tools: &[
            (Tool::Shell, &["run_shell_command"]),
            (Tool::Read, &["read_file"]),
            (Tool::Write, &["write_file"]),
            (Tool::Edit, &["replace"]),
        ],
        dialect: Dialect::Decision,
        has_call_ids: false,
        signs: &[Sign::Event("BeforeTool")],
        // Its variables for a settings file take only one that root owns.
        attach: Attach::ProjectFileAtTop,
        shims: ShimRoute::RewrittenLine,
        off_setting: Some(("hooksConfig.enabled", false)),
        note: Some("It runs only in folders that the client trusts."),
        ..USUAL
    },
    ClientSpec {
        name: "cursor",
        aliases: &["cursor-agent"],
        programs: &["cursor-agent"],
        editor: Some("cursor"),
        markers: &["CURSOR_AGENT"],
        folder: ".cursor",
        project_file: ".cursor/hooks.json",
        user_file: ".cursor/hooks.json",
        other_settings: &["cursor/hooks.json"],
        instruction_files: &[".cursorrules"],
        memory_folders: &[".cursor/rules"],
        entry: EntryShape::Command,
        events: &[("beforeShellExecution", Moment::Before("shell")), ("preToolUse", Moment::BeforeTool)],
        other_events: &[("beforeReadFile", Moment::Before("read")), ("beforeMCPExecution", Moment::BeforeTool)],
        tools: &[
            (Tool::Shell, &["shell"]),
            (Tool::Read, &["read", "grep"]),
            (Tool::Write, &["write"]),
            (Tool::Edit, &["strreplace"]),
            (Tool::Delete, &["delete", "delete_file"]),
        ],
        dialect: Dialect::Permission,
        has_call_ids: false,
        signs: &[Sign::Key("cursor_version")],
        note: Some("It runs only in folders that the client trusts."),
        ..USUAL
    },
    ClientSpec {
        name: "copilot",
        programs: &["copilot"],
        markers: &["COPILOT_CLI", "COPILOT_AGENT"],
        session_variable: Some("COPILOT_AGENT_SESSION_ID"),
        folder: ".copilot",
        project_file: ".github/hooks/lanekeeper.json",
        user_file: ".copilot/hooks/lanekeeper.json",
        moved_by: Some(("COPILOT_HOME", ".copilot")),
        other_settings: &[".copilot/config.json"],
        hook_folders: &[".github/hooks", ".copilot/hooks"],
        instruction_files: &["copilot-instructions.md"],
        memory_folders: &[".github/instructions"],
        entry: EntryShape::Bash,
        events: &[("preToolUse", Moment::BeforeTool)],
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
        off_setting: Some(("disableAllHooks", true)),
        project_note: Some("With `copilot -p`, also set GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS=true."),
        ..USUAL
    },
    ClientSpec {
        name: "opencode",
        // Its plug-ins run in a server that also holds people's terminal panes, which have `OPENCODE_TERMINAL`.
        programs: &[],
        markers: &["OPENCODE", "OPENCODE_SESSION_ID"],
        session_variable: Some("OPENCODE_SESSION_ID"),
        folder: ".opencode",
        project_file: ".opencode/plugins/lanekeeper.js",
        user_file: ".config/opencode/plugins/lanekeeper.js",
        moved_by: Some(("XDG_CONFIG_HOME", ".config")),
        hook_folders: &[".opencode/plugin", ".opencode/plugins", "opencode/plugin", "opencode/plugins"],
        entry: EntryShape::Plugin(include_str!("../../hooks/opencode.js")),
        events: &[("tool.execute.before", Moment::BeforeTool)],
        tools: &[
            (Tool::Shell, &["bash", "shell"]),
            (Tool::Read, &["read", "grep"]),
            (Tool::Write, &["write"]),
            (Tool::Edit, &["edit", "multiedit"]),
            (Tool::Patch, &["patch", "apply_patch"]),
        ],
        dialect: Dialect::Decision,
        attach: Attach::FolderVariable { name: "OPENCODE_CONFIG_DIR", file: "plugins/lanekeeper.js" },
        off_flags: &["--pure"],
        off_variables: &["OPENCODE_PURE"],
        ..USUAL
    },
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_entry_is_whole_and_has_names_of_its_own() {
        let mut taken = std::collections::BTreeSet::new();
        for spec in CLIENTS {
            let ClientSpec { name, folder, project_file, user_file, .. } = *spec;
            assert!(![name, folder, project_file, user_file].contains(&""), "{name}");
            assert!(spec.moved_by.is_none_or(|(_, start)| user_file.starts_with(start)), "{name}");
            assert!(
                !spec.markers.is_empty() && spec.tools.iter().any(|(tool, _)| matches!(tool, Tool::Shell)),
                "{name}"
            );
            assert!(spec.tools.iter().flat_map(|(_, names)| *names).all(|tool| *tool == tool.to_lowercase()), "{name}");
            assert!(
                [&[name], spec.aliases, spec.markers].concat().into_iter().all(|word| taken.insert(word)),
                "{name}"
            );
        }
    }
}
