//! Factory's Droid.

use super::usual::USUAL;
use crate::clients::spec::{Attach, ClientSpec, ModelSource, Moment, OffSetting, ShimRoute, Tool};

pub const SPEC: ClientSpec = ClientSpec {
    name: "droid",
    programs: &["droid"],
    server_arguments: &["daemon"],
    model: ModelSource::Transcript { file: None, at: &["/message/modelId"] },
    folder: ".factory",
    project_file: ".factory/hooks.json",
    user_file: ".factory/hooks.json",
    moved_by: Some(("FACTORY_HOME_OVERRIDE", "")),
    other_settings: &[".factory/settings.json", ".factory/settings.local.json"],
    overrules: &["settings.json", "settings.local.json"],
    memory_folders: &[".factory/rules"],
    scratch: &[".factory/artifacts", ".factory/specs"],
    credentials: &[".factory/auth.v2.file", ".factory/auth.v2.key", ".factory/auth.encrypted"],
    state: &[".factory"],
    state_folders: &[
        ".factory/artifacts",
        ".factory/cache",
        ".factory/logs",
        ".factory/sessions",
        ".factory/specs",
        ".factory/temp",
    ],
    crowds_settings: true,
    extensions: &[
        ".factory/AGENTS.md",
        ".factory/bin",
        ".factory/commands",
        ".factory/config.json",
        ".factory/droids",
        ".factory/hooks",
        ".factory/mcp.json",
        ".factory/plugins",
        ".factory/skills",
        ".factory/tools",
        ".factory/updates",
    ],
    own_variables: &["FACTORY_*", "ANTHROPIC_*", "OPENAI_*"],
    events_at_top: true,
    blocks_on_status: true,
    other_events: &[("PostToolUse", Moment::AfterTool)],
    tools: &[
        (Tool::Shell, &["execute"]),
        (Tool::Read, &["read", "grep"]),
        (Tool::Write, &["create"]),
        (Tool::Edit, &["edit", "multiedit"]),
        (Tool::Patch, &["applypatch"]),
    ],
    directory_arguments: &[],
    has_call_ids: false,
    attach: Attach::SettingsFlag("--settings"),
    // It has a `CLAUDE_ENV_FILE` but expands nothing in it, so our line there would leave it without a `PATH`.
    shims: ShimRoute::None,
    off_settings: &[OffSetting::Is("hooksDisabled", true), OffSetting::Is("hooks.hooksDisabled", true)],
    ..USUAL
};
