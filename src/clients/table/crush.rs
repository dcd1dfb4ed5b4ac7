//! Charm's Crush.

use super::usual::{ANY_PROVIDER, USUAL};
use crate::clients::spec::{ClientSpec, Dialect, EntryShape, Moment, Tool};

pub const SPEC: ClientSpec = ClientSpec {
    name: "crush",
    programs: &["crush", "crush/run-crush.js"],
    server_arguments: &["server"],
    markers: &["CRUSH"],
    folder: ".crush",
    project_file: ".crush.json",
    shared_file: Some("crush.json"),
    user_file: ".config/crush/crush.json",
    moved_by: Some(("XDG_CONFIG_HOME", ".config")),
    also_moved_by: &[
        ("CRUSH_GLOBAL_CONFIG", ".config/crush"),
        ("CRUSH_GLOBAL_DATA", ".local/share/crush"),
        ("XDG_DATA_HOME", ".local/share"),
    ],
    other_settings: &[".local/share/crush/crush.json"],
    instruction_files: &["CRUSH.md", "CRUSH.local.md"],
    credentials: &[".local/share/crush/crush.json"],
    state: &[".local/share/crush", ".cache/crush"],
    state_folders: &[".local/share/crush", ".cache/crush"],
    own_variables: ANY_PROVIDER,
    entry: EntryShape::Flat,
    blocks_on_status: true,
    events: &[("PreToolUse", Moment::BeforeTool)],
    tools: &[
        (Tool::Shell, &["bash"]),
        (Tool::Read, &["view", "grep"]),
        (Tool::Write, &["write", "download"]),
        (Tool::Edit, &["edit", "multiedit"]),
    ],
    directory_arguments: &["working_dir"],
    dialect: Dialect::Decision,
    has_call_ids: false,
    note: Some("It needs a Crush that has hooks, and does not see the calls of Crush's sub-agents."),
    ..USUAL
};
