//! Kimi Code.

use super::usual::USUAL;
use crate::clients::spec::{Attach, ClientSpec, EntryShape, Tool};

pub const SPEC: ClientSpec = ClientSpec {
    name: "kimi",
    aliases: &["kimi-code"],
    programs: &["kimi", "kimi-code", "kimi-code/dist/main.mjs"],
    server_arguments: &["acp", "web"],
    folder: ".kimi-code",
    project_file: ".kimi-code/config.toml",
    user_file: ".kimi-code/config.toml",
    moved_by: Some(("KIMI_CODE_HOME", ".kimi-code")),
    scratch: &[".kimi-code/sessions/*/*/agents/*/plans"],
    credentials: &[".kimi-code/credentials"],
    state: &[".kimi-code"],
    state_folders: &[".kimi-code/cache", ".kimi-code/file-history", ".kimi-code/logs", ".kimi-code/sessions"],
    crowds_settings: true,
    extensions: &[
        ".kimi-code/AGENTS.md",
        ".kimi-code/agents",
        ".kimi-code/bin",
        ".kimi-code/mcp.json",
        ".kimi-code/plugins",
        ".kimi-code/skills",
        ".kimi-code/tui.toml",
    ],
    own_variables: &["KIMI_*", "MOONSHOT_*"],
    entry: EntryShape::Toml,
    blocks_on_status: true,
    tools: &[
        (Tool::Shell, &["bash"]),
        (Tool::Read, &["read", "readmediafile", "grep"]),
        (Tool::Write, &["write"]),
        (Tool::Edit, &["edit"]),
    ],
    directory_arguments: &["cwd"],
    attach: Attach::UserFile,
    ..USUAL
};
