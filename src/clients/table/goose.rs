//! Goose.

use super::usual::{ANY_PROVIDER, USUAL};
use crate::clients::spec::{Attach, ClientSpec, Dialect, Moment, OffSetting, Tool};

pub const SPEC: ClientSpec = ClientSpec {
    name: "goose",
    programs: &["goose"],
    server_arguments: &["acp", "serve"],
    markers: &["GOOSE_TERMINAL"],
    session_variables: &["AGENT_SESSION_ID"],
    folder: ".goose",
    project_file: ".agents/plugins/lanekeeper/hooks/hooks.json",
    user_file: ".agents/plugins/lanekeeper/hooks/hooks.json",
    moved_by: Some(("GOOSE_PATH_ROOT", "")),
    also_moved_by: &[
        ("XDG_CONFIG_HOME", ".config"),
        ("XDG_DATA_HOME", ".local/share"),
        ("XDG_STATE_HOME", ".local/state"),
    ],
    other_settings: &[".config/goose/settings.json", ".config/goose/settings.local.json", ".config/goose/config.yaml"],
    instruction_files: &[".goosehints"],
    memory_folders: &[".goose/memory", ".config/goose/memory"],
    credentials: &[".config/goose/secrets.yaml"],
    state: &[".local/share/goose", ".local/state/goose"],
    state_folders: &[".local/share/goose", ".local/state/goose"],
    own_variables: ANY_PROVIDER,
    fails_closed: Some(("on_failure", "block")),
    events: &[("PreToolUse", Moment::BeforeTool)],
    tools: &[
        (Tool::Shell, &["shell", "developer__shell"]),
        (Tool::Write, &["write", "developer__write"]),
        (Tool::Edit, &["edit", "developer__edit"]),
    ],
    directory_arguments: &[],
    dialect: Dialect::Block,
    attach: Attach::ProjectFileAtTop,
    off_settings: &[OffSetting::Lists("disabledPlugins")],
    project_note: Some("Goose loads it only when it starts at the top of the checkout."),
    ..USUAL
};
