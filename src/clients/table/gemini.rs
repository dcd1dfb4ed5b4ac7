//! Gemini CLI.

use super::usual::USUAL;
use crate::clients::spec::{
    Attach, ClientSpec, Dialect, EntryShape, ModelSource, Moment, OffSetting, OwnSandbox, ShimRoute, Sign, Tool,
    WorktreeFolder,
};

pub const SPEC: ClientSpec = ClientSpec {
    name: "gemini",
    aliases: &["gemini-cli"],
    programs: &["gemini", "gemini.js"],
    markers: &["GEMINI_CLI"],
    model: ModelSource::Transcript { file: None, at: &["/model"] },
    folder: ".gemini",
    project_file: ".gemini/settings.json",
    user_file: ".gemini/settings.json",
    moved_by: Some(("GEMINI_CLI_HOME", "")),
    also_moved_by: &[("GEMINI_CLI_SYSTEM_SETTINGS_PATH", "gemini-cli/settings.json")],
    other_settings: &["gemini-cli/settings.json"],
    instruction_files: &["GEMINI.md"],
    scratch: &[".gemini/tmp"],
    credentials: &[".gemini/oauth_creds.json"],
    repositories: &[".gemini/history"],
    worktrees: &[WorktreeFolder::InCheckout(".gemini/worktrees")],
    state: &[".gemini"],
    state_folders: &[".gemini/history", ".gemini/tmp"],
    crowds_settings: true,
    extensions: &[
        ".gemini/.env",
        ".gemini/GEMINI.md",
        ".gemini/commands",
        ".gemini/extensions",
        ".gemini/policies",
        ".gemini/skills",
        ".gemini/trustedFolders.json",
    ],
    own_variables: &["GEMINI_*", "GOOGLE_API_KEY"],
    own_sandbox: Some(OwnSandbox::Variable("GEMINI_SANDBOX", "false")),
    other_events: &[("AfterTool", Moment::AfterTool)],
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
    off_settings: &[OffSetting::Is("hooksConfig.enabled", false), OffSetting::Lists("hooksConfig.disabled")],
    note: Some("It runs only in folders that the client trusts."),
    ..USUAL
};
