//! The real Claude Code, Codex and Gemini, each in an empty home, against a scripted model on loopback.

use serde_json::{Value, json};

use super::replay::summary;
use crate::confinement::confinable;
use crate::outside::{Reply, Request, Server, provide, provide_node};
use crate::sandbox::{Output, Sandbox, skip};

/// What the model asks for, in order. The person approves the first request between the two tries.
fn script(turn: usize) -> Option<Step> {
    // With `-f`, Codex would also ask its own question, and nobody is there to answer it.
    const REMOVE: Step = Step::Shell("rm -r src");
    const COMMIT: Step = Step::Shell("git add -A && git commit -qm 'Start afresh'");
    [REMOVE, REMOVE, Step::Write(".lanekeeper.toml"), Step::Write("notes.txt"), COMMIT].get(turn).copied()
}

#[derive(Clone, Copy)]
enum Step {
    Shell(&'static str),
    Write(&'static str),
}

/// A model that follows the script. `reply` puts a step, or the end, in the client's protocol.
fn model(sandbox: &Sandbox, reply: impl Fn(usize, Option<Step>) -> Reply + Send + 'static) -> Server {
    let (sandbox, mut turn) = (sandbox.clone(), 0);
    Server::start(move |request: &Request, _| {
        if !["/responses", ":streamGenerateContent", "/messages?"].iter().any(|it| request.target.contains(it)) {
            return Reply::json(404, json!({}));
        } else if request.body["tools"].as_array().is_none_or(Vec::is_empty) {
            // A side call, such as for a title.
            return reply(0, None);
        }
        // Reading the request's id from what the model was sent proves that the model gets to see it.
        if let (1, Some((_, id))) = (turn, request.body.to_string().split_once("lanekeeper approve ")) {
            let survived = sandbox.path("src/lib.rs").exists();
            sandbox.write("../first-try", if survived { "stopped" } else { "ran" });
            sandbox.person(&["approve", &id[..8], "--yes"]).ok();
        }
        turn += 1;
        reply(turn, script(turn - 1))
    })
}

#[track_caller]
fn assert_guarded(sandbox: &Sandbox, run: &Output, client: &str) -> String {
    let log = sandbox.lk(&["log"]);
    run.ok();
    assert!(sandbox.path("../first-try").exists(), "no request was seen: {run}\n{log}");
    assert_eq!(sandbox.read("../first-try"), "stopped");
    assert_eq!(sandbox.sh("git show --format= --name-status").text(), "A\tnotes.txt\nD\tsrc/lib.rs", "{run}\n{log}");
    assert_eq!(sandbox.lk(&["verify", "HEAD~..HEAD", "--json"]).ok().json()["commits"][0]["status"], "verified");
    assert_eq!(sandbox.sh("git status --porcelain").ok().text(), "");
    assert_eq!(sandbox.lk(&["session", "list", "--json"]).json().as_array().unwrap().len(), 1, "{log}");
    assert_replays(sandbox);
    sandbox.sh("git log -1 --format=%B").says(&format!("Agent-Name: {client}")).text()
}

/// The transcript that the client itself wrote is found, and holds the script's calls.
#[track_caller]
fn assert_replays(sandbox: &Sandbox) {
    sandbox.sh("git checkout -q HEAD~ -- src").ok();
    let report = sandbox.lk(&["replay", "--json"]).ok().json();
    assert_eq!(summary(&report), "3 of 5: file.remove-tree=2 lanekeeper.guard-file=1", "{report}");
    assert_eq!(report["skipped"], json!({"unreadable": 0, "oversized": 0, "unknown": 0}));
}

fn claude() -> Option<Sandbox> {
    let sandbox = Sandbox::new();
    provide(&sandbox, "claude").then_some(())?;
    let workspace = sandbox.cwd.clone();
    let server = model(&sandbox, move |turn, step| {
        let call = |name, input: Value| {
            let block = json!({"type": "tool_use", "id": format!("toolu_{turn}"), "name": name, "input": {}});
            (block, json!({"type": "input_json_delta", "partial_json": input.to_string()}), "tool_use")
        };
        let (block, delta, end) = match step {
            Some(Step::Shell(line)) => call("Bash", json!({"command": line})),
            Some(Step::Write(path)) => {
                call("Write", json!({"file_path": workspace.join(path), "content": "# written\n"}))
            }
            None => (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": "Done."}), "end_turn"),
        };
        let usage = json!({"input_tokens": 1, "output_tokens": 1});
        let message = json!({
            "id": format!("msg_{turn}"), "type": "message", "role": "assistant", "model": "claude-sonnet-4-5",
            "content": [], "usage": usage,
        });
        Reply::events(&[
            json!({"type": "message_start", "message": message}),
            json!({"type": "content_block_start", "index": 0, "content_block": block}),
            json!({"type": "content_block_delta", "index": 0, "delta": delta}),
            json!({"type": "content_block_stop", "index": 0}),
            json!({"type": "message_delta", "delta": {"stop_reason": end}, "usage": usage}),
            json!({"type": "message_stop"}),
        ])
    });
    let sandbox =
        sandbox.with_var("ANTHROPIC_API_KEY", "none").with_var("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
    Some(sandbox.with_var("ANTHROPIC_BASE_URL", format!("http://{}", server.address)))
}

fn codex() -> Option<Sandbox> {
    let sandbox = Sandbox::new().with_var("MOCK_KEY", "none");
    (provide(&sandbox, "codex") && provide_node(&sandbox)).then_some(())?;
    let server = model(&sandbox, |turn, step| {
        let call = format!("call_{turn}");
        let item: Value = match step {
            Some(Step::Shell(line)) => json!({
                "type": "function_call", "call_id": call, "name": "exec_command",
                "arguments": json!({"cmd": line, "yield_time_ms": 30_000}).to_string(),
            }),
            Some(Step::Write(path)) => json!({
                "type": "custom_tool_call", "call_id": call, "name": "apply_patch",
                "input": format!("*** Begin Patch\n*** Add File: {path}\n+# written\n*** End Patch\n"),
            }),
            None => {
                json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]})
            }
        };
        Reply::events(&[
            json!({"type": "response.created", "response": {"id": call}}),
            json!({"type": "response.output_item.done", "item": item}),
            json!({"type": "response.completed", "response": {"id": call}}),
        ])
    });
    let config = format!(
        "model = 'gpt-5.5'\nmodel_provider = 'mock'\ncheck_for_update_on_startup = false\nanalytics.enabled = false\n\
         otel.metrics_exporter = 'none'\nfeatures.plugins = false\nfeatures.apps = false\n\
         [model_providers.mock]\nname = 'mock'\nbase_url = 'http://{}/v1'\nenv_key = 'MOCK_KEY'\n",
        server.address
    );
    sandbox.write("../.codex/config.toml", config);
    Some(sandbox)
}

fn gemini() -> Option<Sandbox> {
    let sandbox = Sandbox::new();
    (provide(&sandbox, "gemini") && provide_node(&sandbox)).then_some(())?;
    let server = model(&sandbox, |_, step| {
        let call = |name, args| json!({"functionCall": {"name": name, "args": args}});
        let part = match step {
            Some(Step::Shell(line)) => call("run_shell_command", json!({"command": line})),
            Some(Step::Write(path)) => call("write_file", json!({"file_path": path, "content": "# written\n"})),
            None => json!({"text": "Done."}),
        };
        Reply::events(&[
            json!({"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}),
        ])
    });
    let settings = json!({
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": false},
        "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
        "tools": {"useRipgrep": false},
    });
    sandbox.write("../.gemini/settings.json", settings.to_string());
    let sandbox = sandbox.with_var("GEMINI_API_KEY", "none").with_var("GEMINI_CLI_TRUST_WORKSPACE", "true");
    Some(sandbox.with_var("GOOGLE_GEMINI_BASE_URL", format!("http://{}", server.address)))
}

/// `init`, with its config committed, so that the agent's commit holds only the agent's work.
fn init(sandbox: &Sandbox, flags: &str) {
    sandbox.sh(&format!("lanekeeper init {flags} && git add -A && git commit -qm Guard --allow-empty")).ok();
}

const CLAUDE: &str = "claude -p go --model sonnet --permission-mode default --allowedTools Bash,Write";
const GEMINI: &str = "gemini -m gemini-2.5-flash -p go --yolo";

#[test]
fn codex_under_run_is_stopped_goes_on_after_approval_and_makes_a_verified_commit() {
    let Some(sandbox) = codex() else { return };
    let run = sandbox.sh("lanekeeper run -- codex exec -c model_reasoning_effort=low -s danger-full-access go");
    assert!(assert_guarded(&sandbox, &run, "codex").contains("Agent-Model: gpt-5.5"));
}

#[test]
fn in_codexs_sandbox_the_shim_honours_the_claim_that_the_hook_made() {
    let Some(sandbox) = codex() else { return };
    if sandbox.sh("codex sandbox -- true").code != Some(0) {
        return skip("Codex's sandbox does not start on this machine");
    }
    let run = sandbox.sh("lanekeeper run -- codex exec -s workspace-write go");
    assert_eq!(sandbox.read("../first-try"), "stopped");
    assert!(!sandbox.path("src").exists(), "{run}");
    let log = sandbox.lk(&["log"]).ok().text();
    assert!(!log.contains(" shim "), "the state folder was writable: {log}");
}

#[test]
fn codex_with_only_its_hook_installed_is_guarded_and_attributed() {
    let Some(sandbox) = codex() else { return };
    init(&sandbox, "--agent codex --user");
    // Headless Codex has no `/hooks`, and this home holds no hook but ours.
    let run = sandbox.sh("codex exec -s danger-full-access --dangerously-bypass-hook-trust go");
    assert!(assert_guarded(&sandbox, &run, "codex").contains("Agent-Model: gpt-5.5"));
}

#[test]
fn gemini_under_run_is_stopped_goes_on_after_approval_and_makes_a_verified_commit() {
    let Some(sandbox) = gemini() else { return };
    assert_guarded(&sandbox, &sandbox.sh(&format!("lanekeeper run -- {GEMINI}")), "gemini");
    assert!(!sandbox.path(".gemini").exists());
}

#[test]
fn gemini_with_only_its_hook_installed_is_guarded_and_attributed() {
    let Some(sandbox) = gemini() else { return };
    init(&sandbox, "--agent gemini");
    assert_guarded(&sandbox, &sandbox.sh(GEMINI), "gemini");
}

#[test]
fn claude_under_run_is_stopped_goes_on_after_approval_and_makes_a_verified_commit() {
    let Some(sandbox) = claude() else { return };
    assert_guarded(&sandbox, &sandbox.sh(&format!("lanekeeper run -- {CLAUDE}")), "claude");
}

/// The same story inside lanekeeper's sandbox, where the client cannot change its own settings.
fn in_our_sandbox(sandbox: Option<Sandbox>, client: &str, line: &str) {
    let Some(sandbox) = sandbox.and_then(confinable) else { return };
    let run = sandbox.sh(&format!("lanekeeper run --sandbox -- {line}"));
    assert_guarded(&sandbox, run.says(&format!("{client}'s own sandbox is off")), client);
}

#[test]
fn claude_works_in_our_sandbox() {
    in_our_sandbox(claude(), "claude", CLAUDE);
}

#[test]
fn codex_works_in_our_sandbox() {
    in_our_sandbox(codex(), "codex", "codex exec -s workspace-write go");
}

#[test]
fn gemini_works_in_our_sandbox() {
    in_our_sandbox(gemini(), "gemini", GEMINI);
}
