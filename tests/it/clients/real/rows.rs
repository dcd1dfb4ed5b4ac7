//! The clients. A further one needs a row here, its name in `mod.rs`, and a line in `.ci/client-tools`.

use serde_json::json;

use super::agent::Agent;
use super::protocol::call;
use super::row::{Difference, Row, Start, Subagent};
use super::scenarios::HAS_HOOK;
use crate::outside::in_tools;
use crate::sandbox::{Sandbox, eventually};

pub fn with_vars(sandbox: &Sandbox, vars: &[(&str, &str)]) -> Sandbox {
    vars.iter().fold(sandbox.clone(), |sandbox, (name, value)| sandbox.with_var(name, value))
}

/// Takes the time that a real model would. Copilot names its model only in a transcript, which it writes a moment late.
pub fn think(row: &Row, agent: &mut Agent, sandbox: &Sandbox) {
    if row.name == COPILOT.name {
        let mark = format!("thought-{}-", agent.lines.len());
        agent.shell(&format!("echo {mark}"));
        let search = format!("grep -rq --include events.jsonl {mark} ~");
        eventually("Copilot writes its transcript", || sandbox.sh(&search).code == Some(0));
    }
}

const LEAVES_THE_HOOK_BEHIND: Difference = Difference {
    scenario: HAS_HOOK,
    starts: &[Start::InstalledInWorktree],
    why: "it reads a project's hooks only from its new worktree, to which it brings no untracked file",
};

pub static CLAUDE: Row = Row {
    name: "claude",
    set_up: |sandbox, _, url| {
        with_vars(
            sandbox,
            &[
                ("ANTHROPIC_BASE_URL", url),
                ("ANTHROPIC_API_KEY", "none"),
                ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            ],
        )
    },
    command: "claude --model claude-sonnet-4-5 --permission-mode default --allowedTools Bash,Write,Agent -p",
    trusting: "",
    worktree: Some("--worktree own"),
    model: "claude-sonnet-4-5",
    shell: |line| call("Bash", json!({"command": line})),
    write: |path, text| call("Write", json!({"file_path": path, "content": text})),
    subagent: Some(Subagent {
        start: |task| {
            call("Agent", json!({"prompt": task, "description": "Help", "model": "haiku", "run_in_background": false}))
        },
        wait: None,
        model: "claude-haiku-5-5",
    }),
    moved_by: &[("CLAUDE_CONFIG_DIR", ".claude")],
    notes: Some(".claude/plans/plan.md"),
    checkpoints: None,
    has_transcripts: true,
    differences: &[],
};

pub static CODEX: Row = Row {
    name: "codex",
    set_up: |sandbox, folders, url| {
        let config = format!(
            "model = 'gpt-5.5'\nmodel_provider = 'mock'\ncheck_for_update_on_startup = false\nanalytics.enabled = false\n\
             otel.metrics_exporter = 'none'\nfeatures.plugins = false\nfeatures.apps = false\n\
             [model_providers.mock]\nname = 'mock'\nbase_url = '{url}/v1'\nenv_key = 'MOCK_KEY'\n\
             [agents.helper]\ndescription = 'Helps'\nconfig_file = 'helper.toml'\n\
             [projects.'{}']\ntrust_level = 'trusted'\n",
            sandbox.cwd.display()
        );
        sandbox.write(folders.place(".codex/helper.toml"), "model = 'gpt-5.4'");
        sandbox.write(folders.place(".codex/config.toml"), config).with_var("MOCK_KEY", "none")
    },
    command: "codex exec -c model_reasoning_effort=low -s danger-full-access",
    // Headless Codex has no `/hooks`, and the test's home holds no hook but ours.
    trusting: "--dangerously-bypass-hook-trust",
    worktree: Some("--worktree"),
    model: "gpt-5.5",
    shell: |line| call("exec_command", json!({"cmd": line, "yield_time_ms": 30_000})),
    write: |path, text| {
        call("apply_patch", format!("*** Begin Patch\n*** Add File: {path}\n+{text}*** End Patch\n").into())
    },
    subagent: Some(Subagent {
        start: |task| call("multi_agent_v1.spawn_agent", json!({"message": task, "agent_type": "helper"})),
        wait: Some(|started| {
            let id = started.split_once(r#""agent_id":""#).and_then(|(_, rest)| rest.split('"').next());
            let id = id.unwrap_or_else(|| panic!("no subagent in {started}"));
            call("multi_agent_v1.wait_agent", json!({"targets": [id], "timeout_ms": 300_000}))
        }),
        model: "gpt-5.4",
    }),
    moved_by: &[("CODEX_HOME", ".codex")],
    notes: None,
    checkpoints: None,
    has_transcripts: true,
    differences: &[LEAVES_THE_HOOK_BEHIND],
};

pub static GEMINI: Row = Row {
    name: "gemini",
    set_up: |sandbox, folders, url| {
        let settings = json!({
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": false},
            "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false, "checkpointing": {"enabled": true}},
            "experimental": {"worktrees": true},
            "agents": {"overrides": {"generalist": {"modelConfig": {"model": "gemini-2.5-pro"}}}},
            "tools": {"useRipgrep": false},
        });
        sandbox.write(folders.place(".gemini/settings.json"), settings.to_string());
        with_vars(
            sandbox,
            &[("GOOGLE_GEMINI_BASE_URL", url), ("GEMINI_API_KEY", "none"), ("GEMINI_CLI_TRUST_WORKSPACE", "true")],
        )
    },
    // It would itself refuse to write in a folder that it has not been given.
    command: "gemini --include-directories $HOME/shop,$HOME/other -m gemini-2.5-flash --yolo -p",
    trusting: "",
    worktree: Some("--worktree own"),
    model: "gemini-2.5-flash",
    shell: |line| call("run_shell_command", json!({"command": line})),
    write: |path, text| call("write_file", json!({"file_path": path, "content": text})),
    subagent: Some(Subagent {
        start: |task| call("invoke_agent", json!({"agent_name": "generalist", "prompt": task})),
        wait: None,
        model: "gemini-2.5-pro",
    }),
    moved_by: &[("GEMINI_CLI_HOME", "")],
    notes: Some(".gemini/tmp/plan.md"),
    checkpoints: Some(".gemini/history"),
    has_transcripts: true,
    differences: &[Difference {
        scenario: "a_subagents_commit_names_its_own_model",
        starts: Start::ALL,
        why: "it tells its hook nothing by which a subagent's call differs from the parent's",
    }],
};

pub static COPILOT: Row = Row {
    name: "copilot",
    set_up: |sandbox, _, url| {
        let vars = [
            ("COPILOT_PROVIDER_BASE_URL", &*format!("{url}/v1")),
            ("COPILOT_PROVIDER_TYPE", "openai"),
            ("COPILOT_PROVIDER_API_KEY", "none"),
            ("COPILOT_MODEL", "gpt-4.1"),
            ("COPILOT_OFFLINE", "true"),
            ("COPILOT_AUTO_UPDATE", "false"),
            ("GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS", "true"),
        ];
        with_vars(sandbox, &vars).with_var("COPILOT_CACHE_HOME", in_tools("copilot-cache").unwrap())
    },
    command: "copilot --allow-all-tools --allow-all-paths -p",
    trusting: "",
    worktree: Some("--worktree"),
    model: "gpt-4.1",
    shell: |line| call("bash", json!({"command": line, "description": "Work", "initial_wait": 300})),
    write: |path, text| call("create", json!({"path": path, "file_text": text})),
    subagent: Some(Subagent {
        start: |task| {
            call(
                "task",
                json!({"prompt": task, "description": "Help", "agent_type": "general-purpose", "name": "help", "mode": "sync", "model": "gpt-5-mini"}),
            )
        },
        wait: None,
        model: "gpt-5-mini",
    }),
    moved_by: &[("COPILOT_HOME", ".copilot")],
    notes: Some(".copilot/session-state/1/plan.md"),
    checkpoints: None,
    has_transcripts: true,
    differences: &[LEAVES_THE_HOOK_BEHIND],
};

pub static OPENCODE: Row = Row {
    name: "opencode",
    set_up: |sandbox, folders, url| {
        let provider = json!({
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": format!("{url}/v1"), "apiKey": "none"},
            "models": {"large": {"tool_call": true}, "small": {"tool_call": true}},
        });
        let settings = json!({
            "provider": {"mock": provider}, "model": "mock/large", "permission": "allow",
            "agent": {"general": {"model": "mock/small"}},
        });
        sandbox.write(folders.place(".config/opencode/opencode.json"), settings.to_string());
        let off = ["MODELS_FETCH", "AUTOUPDATE", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"];
        let sandbox = sandbox.with_var("npm_config_offline", "true");
        off.iter().fold(sandbox, |sandbox, name| sandbox.with_var(&format!("OPENCODE_DISABLE_{name}"), "1"))
    },
    command: "opencode run",
    trusting: "",
    worktree: None,
    model: "large",
    shell: |line| call("bash", json!({"command": line, "description": "Work"})),
    write: |path, text| call("write", json!({"filePath": path, "content": text})),
    subagent: Some(Subagent {
        start: |task| call("task", json!({"prompt": task, "description": "Help", "subagent_type": "general"})),
        wait: None,
        model: "small",
    }),
    moved_by: &[("XDG_CONFIG_HOME", ".config"), ("XDG_DATA_HOME", ".local/share")],
    notes: Some(".local/share/opencode/plans/plan.md"),
    checkpoints: Some(".local/share/opencode/snapshot"),
    has_transcripts: false,
    differences: &[],
};

pub static QWEN: Row = Row {
    name: "qwen",
    set_up: |sandbox, folders, url| {
        let settings = json!({
            "security": {"auth": {"selectedType": "openai"}},
            "privacy": {"usageStatisticsEnabled": false},
            "general": {"enableAutoUpdate": false},
        });
        sandbox.write(folders.place(".qwen/settings.json"), settings.to_string());
        let helper = "---\nname: helper\ndescription: Helps\nmodel: qwen3-small\n---\nYou help with the work.\n";
        sandbox.write(folders.place(".qwen/agents/helper.md"), helper);
        with_vars(
            sandbox,
            &[("OPENAI_BASE_URL", &format!("{url}/v1")), ("OPENAI_API_KEY", "none"), ("OPENAI_MODEL", "qwen3-coder")],
        )
    },
    command: "qwen --yolo -p",
    trusting: "",
    worktree: Some("--worktree own"),
    model: "qwen3-coder",
    shell: |line| call("run_shell_command", json!({"command": line})),
    write: |path, text| call("write_file", json!({"file_path": path, "content": text})),
    subagent: Some(Subagent {
        start: |task| {
            call(
                "agent",
                json!({"prompt": task, "description": "Help", "subagent_type": "helper", "run_in_background": false}),
            )
        },
        wait: None,
        model: "qwen3-small",
    }),
    moved_by: &[("QWEN_HOME", ".qwen")],
    notes: Some(".qwen/plans/plan.md"),
    checkpoints: None,
    has_transcripts: true,
    differences: &[],
};
