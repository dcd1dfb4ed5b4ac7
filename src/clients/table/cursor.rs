//! Cursor's editor and command line.

use super::usual::USUAL;
use crate::clients::spec::{ClientSpec, Dialect, EntryShape, Moment, Sign, Tool};

pub const SPEC: ClientSpec = ClientSpec {
    name: "cursor",
    aliases: &["cursor-agent"],
    programs: &["cursor-agent"],
    vague_programs: &["agent"],
    editor: Some("cursor"),
    markers: &["CURSOR_AGENT"],
    folder: ".cursor",
    project_file: ".cursor/hooks.json",
    user_file: ".cursor/hooks.json",
    other_settings: &["cursor/hooks.json"],
    instruction_files: &[".cursorrules"],
    memory_folders: &[".cursor/rules"],
    state: &[".cursor", ".config/cursor"],
    extensions: &[".cursor/extensions", ".cursor/mcp.json"],
    own_variables: &["CURSOR_*"],
    entry: EntryShape::Command,
    events: &[
        ("beforeShellExecution", Moment::Before("shell")),
        ("preToolUse", Moment::BeforeTool),
        ("sessionStart", Moment::SessionStart),
    ],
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
};
