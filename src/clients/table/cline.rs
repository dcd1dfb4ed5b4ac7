//! Cline's command line.

use super::usual::{ANY_PROVIDER, USUAL};
use crate::clients::spec::{ClientSpec, Dialect, EntryShape, OffSetting, Tool};

pub const SPEC: ClientSpec = ClientSpec {
    name: "cline",
    programs: &["cline", "bin/.cline"],
    server_arguments: &["--cline-hub-daemon", "--acp"],
    // Its editor extension's terminals.
    markers: &["CLINE_ACTIVE"],
    folder: ".cline",
    project_file: ".cline/plugins/lanekeeper.js",
    user_file: ".cline/plugins/lanekeeper.js",
    moved_by: Some(("CLINE_DIR", ".cline")),
    also_moved_by: &[
        ("CLINE_DATA_DIR", ".cline/data"),
        ("CLINE_GLOBAL_SETTINGS_PATH", ".cline/data/settings/global-settings.json"),
    ],
    other_settings: &[".cline/data/settings/global-settings.json"],
    hook_folders: &[".cline/plugins"],
    instruction_files: &[".clinerules"],
    memory_folders: &[".clinerules", ".cline/rules", "Cline/Rules"],
    credentials: &[".cline/data/settings/providers.json", ".cline/data/secrets.json"],
    checkpoint_refs: Some("refs/cline/"),
    state: &[".cline/data"],
    state_folders: &[
        ".cline/data/cache",
        ".cline/data/checkpoint-scratch",
        ".cline/data/db",
        ".cline/data/locks",
        ".cline/data/logs",
        ".cline/data/sessions",
        ".cline/data/teams",
    ],
    extensions: &[".cline/data/settings/cline_mcp_settings.json"],
    own_variables: ANY_PROVIDER,
    // A file in its `hooks` folder could only end the whole task, and would tell the model nothing.
    entry: EntryShape::Plugin(include_str!("../../../hooks/cline.js")),
    tools: &[
        (Tool::Shells, &["run_commands"]),
        (Tool::Read, &["read_files"]),
        (Tool::Edit, &["editor"]),
        (Tool::Patch, &["apply_patch"]),
    ],
    directory_arguments: &[],
    dialect: Dialect::Decision,
    // A shared hub would run its commands outside the session, and a plug-in that is slow to load is left out.
    while_loading: &[("CLINE_SESSION_BACKEND_MODE", "local"), ("CLINE_PLUGIN_IMPORT_TIMEOUT_MS", "60000")],
    off_settings: &[OffSetting::Lists("disabledPlugins")],
    note: Some(
        "Export CLINE_SESSION_BACKEND_MODE=local and CLINE_PLUGIN_IMPORT_TIMEOUT_MS=60000, as `lanekeeper run` does. \
         Otherwise commits made in its shared hub are not sealed, and it drops a plug-in that is slow to load.",
    ),
    ..USUAL
};
