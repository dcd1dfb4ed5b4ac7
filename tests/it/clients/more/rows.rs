//! The programs that `.ci/more-clients` installs.

use serde_json::json;

use crate::clients::real::protocol::call;
use crate::clients::real::row::{Difference, Row, Start, Subagent};
use crate::clients::real::rows::with_vars;
use crate::sandbox::Sandbox;

/// Whatever else a client would fetch goes to the model's server, which has none of it.
fn offline(sandbox: &Sandbox, url: &str, vars: &[(&str, &str)]) -> Sandbox {
    with_vars(&with_vars(sandbox, vars), &[("HTTPS_PROXY", url), ("NO_PROXY", "127.0.0.1")])
}

pub static PI: Row = Row {
    name: "pi",
    set_up: |sandbox, folders, url| {
        let provider = json!({
            "baseUrl": format!("{url}/v1"), "api": "openai-completions", "apiKey": "none", "models": [{"id": "large"}],
        });
        sandbox.write(folders.place(".pi/agent/models.json"), json!({"providers": {"mock": provider}}).to_string());
        offline(sandbox, url, &[("PI_OFFLINE", "1")])
    },
    command: "pi --model mock/large -p",
    trusting: "--approve",
    worktree: None,
    model: "large",
    shell: |line| call("bash", json!({"command": line})),
    write: |path, text| call("write", json!({"path": path, "content": text})),
    subagent: None,
    moved_by: &[("PI_CODING_AGENT_DIR", ".pi/agent")],
    notes: None,
    checkpoints: None,
    has_transcripts: false,
    differences: &[],
};

pub static DROID: Row = Row {
    name: "droid",
    set_up: |sandbox, folders, url| {
        let model = json!({
            "model": "large", "id": "custom:large", "baseUrl": format!("{url}/v1"), "apiKey": "none",
            "provider": "generic-chat-completion-api",
        });
        sandbox.write(folders.place(".factory/settings.json"), json!({"customModels": [model]}).to_string());
        offline(sandbox, url, &[("FACTORY_AIRGAP_ENABLED", "1"), ("FACTORY_DISABLE_KEYRING", "1")])
    },
    command: "droid exec -m custom:large --skip-permissions-unsafe",
    trusting: "",
    worktree: None,
    model: "custom:large",
    shell: |line| {
        call(
            "Execute",
            json!({"command": line, "summary": "Work", "riskLevelReason": "Asked", "riskLevel": "low", "timeout": 300}),
        )
    },
    write: |path, text| call("Create", json!({"file_path": path, "content": text})),
    subagent: Some(Subagent {
        start: |task| {
            call("Task", json!({"prompt": task, "description": "Help", "subagent_type": "worker", "await": true}))
        },
        wait: None,
        model: "custom:large",
    }),
    moved_by: &[("FACTORY_HOME_OVERRIDE", "")],
    notes: Some(".factory/specs/plan.md"),
    checkpoints: None,
    has_transcripts: false,
    differences: &[Difference {
        scenario: "a_subagent_is_guarded_in_the_same_session",
        starts: &[Start::Installed, Start::InstalledInLane],
        why: "a subagent is a new conversation, whose calls do not name its parent",
    }],
};

pub static CLINE: Row = Row {
    name: "cline",
    set_up: |sandbox, folders, url| {
        let settings = json!({"provider": "openai-compatible", "apiKey": "none", "model": "large", "baseUrl": format!("{url}/v1")});
        let provider = json!({"settings": settings, "updatedAt": "2026-01-01T00:00:00.000Z", "tokenSource": "manual"});
        let providers = json!({"version": 1, "lastUsedProvider": "openai-compatible", "providers": {"openai-compatible": provider}});
        sandbox.write(folders.place(".cline/data/settings/providers.json"), providers.to_string());
        // The last two are what `run` sets, and what `init` tells a person to.
        offline(
            sandbox,
            url,
            &[
                ("CLINE_NO_AUTO_UPDATE", "1"),
                ("CLINE_TELEMETRY_DISABLED", "1"),
                ("CLINE_SESSION_BACKEND_MODE", "local"),
                ("CLINE_PLUGIN_IMPORT_TIMEOUT_MS", "60000"),
            ],
        )
    },
    // It ends after three failed calls in a row, and takes a task of one word for a command.
    command: r"cline --act --retries 99 Do\",
    trusting: "",
    worktree: None,
    model: "large",
    shell: |line| call("run_commands", json!({"commands": [line]})),
    write: |path, text| call("editor", json!({"path": path, "new_text": text})),
    subagent: Some(Subagent {
        start: |task| call("spawn_agent", json!({"task": task, "systemPrompt": "Help."})),
        wait: None,
        model: "large",
    }),
    moved_by: &[("CLINE_DIR", ".cline")],
    notes: None,
    checkpoints: None,
    has_transcripts: false,
    differences: &[],
};

pub static KIMI: Row = Row {
    name: "kimi",
    set_up: |sandbox, folders, url| {
        let config = format!(
            "default_model = 'large'\n[providers.mock]\ntype = 'openai'\nbase_url = '{url}/v1'\napi_key = 'none'\n\
             [models.large]\nprovider = 'mock'\nmodel = 'large'\nmax_context_size = 200000\n"
        );
        sandbox.write(folders.place(".kimi-code/config.toml"), config);
        offline(sandbox, url, &[("KIMI_CODE_NO_AUTO_UPDATE", "1"), ("KIMI_DISABLE_TELEMETRY", "1")])
    },
    command: "kimi -p",
    trusting: "",
    worktree: None,
    model: "large",
    shell: |line| call("Bash", json!({"command": line})),
    write: |path, text| call("Write", json!({"path": path, "content": text})),
    subagent: Some(Subagent {
        start: |task| call("Agent", json!({"prompt": task, "description": "Help"})),
        wait: None,
        model: "large",
    }),
    moved_by: &[("KIMI_CODE_HOME", ".kimi-code")],
    notes: None,
    checkpoints: None,
    has_transcripts: false,
    differences: &[Difference {
        scenario: "the_model_is_briefed",
        starts: Start::ALL,
        why: "it drops what a hook says at a session's start",
    }],
};

/// From before Crush had hooks.
pub static CRUSH: Row = Row {
    name: "crush",
    set_up: |sandbox, folders, url| {
        let model = json!({"id": "large", "name": "large", "context_window": 200_000, "default_max_tokens": 1000});
        let provider =
            json!({"type": "openai-compat", "base_url": format!("{url}/v1"), "api_key": "none", "models": [model]});
        let options =
            json!({"disable_provider_auto_update": true, "disable_default_providers": true, "disable_metrics": true});
        let settings = json!({"providers": {"mock": provider}, "options": options});
        sandbox.write(folders.place(".config/crush/crush.json"), settings.to_string());
        offline(sandbox, url, &[])
    },
    command: "crush run --quiet",
    trusting: "",
    worktree: None,
    model: "large",
    shell: |line| call("bash", json!({"command": line, "description": "Work"})),
    write: |path, text| call("write", json!({"file_path": path, "content": text})),
    subagent: None,
    moved_by: &[],
    notes: None,
    checkpoints: None,
    has_transcripts: false,
    differences: &[],
};
