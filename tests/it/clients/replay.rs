//! `replay`, on transcripts in each client's format.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::*;

const FORMATS: [&str; 5] = ["claude", "codex", "gemini", "copilot", "qwen"];

enum Call<'a> {
    Shell(&'a str),
    Write(&'a str),
}
use Call::*;

/// A session in `cwd`, with each call repeated as that client repeats it.
fn transcript(client: &str, cwd: impl AsRef<Path>, calls: &[Call<'_>]) -> String {
    let cwd = cwd.as_ref();
    let mut rows = vec![match client {
        "claude" => json!({"type": "queue-operation", "operation": "enqueue"}),
        "codex" => json!({"type": "session_meta", "payload": {"id": "s", "cwd": cwd}}),
        "gemini" => json!({"sessionId": "s", "projectHash": "0", "startTime": "2026-01-01T00:00:00Z"}),
        "copilot" => json!({"type": "session.start", "data": {"context": {"cwd": cwd}}}),
        _ => json!({"type": "user", "cwd": cwd, "message": {"parts": [{"text": "go"}]}}),
    }];
    for (number, call) in calls.iter().enumerate() {
        let id = format!("call_{number}");
        let (name, input) = match (client, call) {
            ("claude", Shell(line)) => ("Bash", json!({"command": line})),
            ("claude", Write(path)) => ("Write", json!({"file_path": path, "content": "x"})),
            ("codex", Shell(line)) => ("exec_command", json!(json!({"cmd": line}).to_string())),
            ("codex", Write(path)) => ("apply_patch", json!(format!("*** Begin Patch\n*** Add File: {path}\n+x\n"))),
            ("copilot", Shell(line)) => ("bash", json!({"command": line})),
            ("copilot", Write(path)) => ("create", json!({"path": path, "file_text": "x"})),
            (_, Shell(line)) => ("run_shell_command", json!({"command": line})),
            (_, Write(path)) => ("write_file", json!({"file_path": path, "content": "x"})),
        };
        let gemini = |status| json!({"id": number.to_string(), "type": "gemini", "toolCalls": [{"id": id, "name": name, "args": input, "status": status}]});
        let (kind, key) =
            if name == "apply_patch" { ("custom_tool_call", "input") } else { ("function_call", "arguments") };
        rows.extend(match client {
            "claude" => [
                json!({"type": "assistant", "cwd": cwd, "message": {"content": [{"type": "tool_use", "id": id, "name": name, "input": input}]}}),
                json!({"type": "call-started", "toolUseId": id, "name": name, "input": input}),
            ],
            "codex" => [
                json!({"type": "response_item", "payload": {"type": kind, "call_id": id, "name": name, key: input}}),
                json!({"type": "event_msg", "payload": {"item": {"type": "CommandExecution", "command": ["ls"]}}}),
            ],
            "gemini" => [gemini("executing"), gemini("success")],
            "copilot" => [
                json!({"type": "assistant.message", "data": {"toolRequests": [{"toolCallId": id, "name": name, "arguments": input}]}}),
                json!({"type": "tool.execution_start", "data": {"toolCallId": id, "toolName": name, "arguments": input}}),
            ],
            _ => [
                json!({"type": "assistant", "cwd": cwd, "message": {"parts": [{"functionCall": {"id": id, "name": name, "args": input}}]}}),
                json!({"type": "tool_result", "cwd": cwd, "toolCallResult": {"callId": id}}),
            ],
        });
    }
    rows.iter().map(|row| format!("{row}\n")).collect()
}

fn replay(sandbox: &Sandbox, args: &[&str]) -> Value {
    sandbox.lk(&[&["replay", "--json"], args].concat()).ok().json()
}

/// The calls, the stops, and each rule with its stops.
pub fn summary(report: &Value) -> String {
    let rules = report["rules"].as_array().unwrap().iter();
    let rules = rules.map(|rule| format!(" {}={}", rule["rule"].as_str().unwrap(), rule["stopped"]));
    format!("{} of {}:{}", report["stopped"], report["calls"], rules.collect::<String>())
}

#[test]
fn each_clients_shell_calls_and_file_tools_are_judged_once_and_nothing_runs_or_is_stored() {
    let sandbox = Sandbox::new();
    let calls =
        [Shell("touch ran"), Shell("rm -rf src"), Shell("rm -rf src"), Write("new.txt"), Write(".lanekeeper.toml")];
    for client in FORMATS {
        sandbox.write("../t.jsonl", transcript(client, &sandbox.cwd, &calls));
        let report = replay(&sandbox, &["../t.jsonl", "../shop/../t.jsonl"]);
        assert_eq!(summary(&report), "3 of 5: file.remove-tree=2 lanekeeper.guard-file=1", "{client}");
        assert_eq!(report["skipped"], json!({"unreadable": 0, "oversized": 0, "unknown": 0}), "{client}");
    }
    sandbox.lk(&["replay", "../t.jsonl"]).ok().says("3 of 5 calls in 1 transcript").says("rm -rf src");
    assert_eq!(sandbox.sh("git status --porcelain --ignored").text(), "");
    assert!(!sandbox.state().exists());
}

#[test]
fn flags_change_the_verdicts_and_each_allowance_saves_what_it_is_said_to() {
    let sandbox = Sandbox::new().with_origin();
    sandbox.sh("git branch fix && git remote set-url origin https://github.com/acme/shop.git").ok();
    let lines =
        ["git push origin fix", "git push origin fix && gh pr create --fill", "git push origin main", "rm -r src"];
    sandbox.write("../t.jsonl", transcript("claude", &sandbox.cwd, &lines.map(Shell)));
    let stopped = |flags: &[&str]| replay(&sandbox, &[flags, &["../t.jsonl"]].concat())["stopped"].as_u64().unwrap();
    assert_eq!([stopped(&[]), stopped(&["--mode", "local-auto"]), stopped(&["--tier", "2"])], [4, 3, 1]);

    let report = replay(&sandbox, &["../t.jsonl"]);
    for saving in report["allowances"].as_array().unwrap() {
        assert_eq!(saving["saves"], 4 - stopped(&["--allow", saving["allowance"].as_str().unwrap()]), "{saving}");
    }
    assert_eq!(report["allowances"][0], json!({"allowance": "feature-branches", "saves": 1}));
    assert_eq!(report["saved_by_all"], 4 - stopped(&["--allow", "feature-branches,pull-requests,containers"]));
}

#[test]
fn with_no_file_it_reads_this_repositorys_transcripts_wherever_the_clients_keep_them() {
    let sandbox = Sandbox::new();
    assert_eq!(summary(&replay(&sandbox, &[])), "0 of 0:");
    sandbox.lk(&["replay"]).ok().says("no transcripts");
    sandbox.sh("git worktree add -q ../apart && mkdir ../shop-two && lanekeeper lane new fix").ok();
    let folders = ["shop", "shop/src", "apart", "shop.lanes/fix", "shop.lanes/removed", "shop-two"];
    for (number, folder) in folders.iter().enumerate() {
        let cwd = sandbox.home.join(folder);
        for (client, file) in [
            ("claude", format!(".claude/projects/p{number}/s.jsonl")),
            ("claude", format!(".claude/projects/p{number}/s/subagents/agent-1.jsonl")),
            ("codex", format!(".codex/sessions/2026/01/02/rollout-{number}.jsonl")),
            ("gemini", format!(".gemini/tmp/p{number}/chats/session-1.jsonl")),
            ("copilot", format!(".copilot/session-state/s{number}/events.jsonl")),
            ("qwen", format!(".qwen/projects/p{number}/chats/s.jsonl")),
        ] {
            sandbox.write(sandbox.home.join(file), transcript(client, &cwd, &[Write("notes.txt")]));
        }
    }
    let projects = folders.iter().enumerate().map(|(number, it)| (sandbox.home.join(it), format!("p{number}")));
    let projects: std::collections::BTreeMap<PathBuf, String> = projects.collect();
    sandbox.write("../.gemini/projects.json", json!({"projects": projects}).to_string());
    assert_eq!(summary(&replay(&sandbox, &[])), "0 of 30:");
    assert_eq!(summary(&replay(&sandbox.at("../shop.lanes/fix"), &[])), "0 of 30:");

    sandbox.sh("cd && mkdir moved && mv .claude .codex .gemini .copilot .qwen moved").ok();
    for (variable, folder, calls) in [
        ("CLAUDE_CONFIG_DIR", "moved/.claude", 10),
        ("CODEX_HOME", "moved/.codex", 5),
        ("GEMINI_CLI_HOME", "moved", 5),
        ("COPILOT_HOME", "moved/.copilot", 5),
        ("QWEN_HOME", "moved/.qwen", 5),
    ] {
        assert_eq!(replay(&sandbox.with_var(variable, sandbox.home.join(folder)), &[])["calls"], calls, "{variable}");
    }
}

#[test]
fn a_call_is_judged_in_its_own_folder_and_by_that_folders_lane() {
    let sandbox = Sandbox::new();
    sandbox.sh("lanekeeper lane new fix && mkdir ../other && cd ../other && git init -q").ok();
    let calls = [Shell("rm -rf src"), Write("../../shop/README.md")];
    for (folder, expected) in [
        ("shop.lanes/fix", "1 of 2: file.remove-outside=1"),
        ("other", "1 of 2: file.write-outside=1"),
        ("shop/src", "0 of 2:"),
    ] {
        sandbox.write("../t.jsonl", transcript("codex", sandbox.home.join(folder), &calls));
        assert_eq!(summary(&replay(&sandbox, &["../t.jsonl"])), expected, "{folder}");
    }
}

#[test]
fn this_checkout_stands_in_for_one_that_is_gone_or_on_another_machine() {
    let sandbox = Sandbox::new();
    let gone = sandbox.path(".claude/worktrees/gone").display().to_string();
    for (top, home) in [("/Users/nobody/code/app", "/Users/nobody"), (&gone, "~")] {
        let (remove, read, write) = (format!("rm -rf {top}/src"), format!("cat {home}/.netrc"), format!("{top}/a.txt"));
        let calls = [Shell("rm -rf src"), Shell(&remove), Shell(&read), Write(&write), Shell("cargo test >/tmp/log")];
        sandbox.write("../t.jsonl", transcript("claude", top, &calls));
        let report = replay(&sandbox, &["../t.jsonl"]);
        assert_eq!(summary(&report), "3 of 5: file.remove-tree=2 secret.read-key=1", "{top}");
        assert_eq!((&report["relocated"], &report["rules"][1]["example"]), (&json!(5), &json!(read)));
        assert_eq!(replay(&sandbox.at(".."), &["t.jsonl"])["calls"], 5);
    }
}

#[test]
fn damaged_rows_are_counted_and_the_rest_are_judged() {
    let sandbox = Sandbox::new();
    let rows = transcript("claude", &sandbox.cwd, &[Shell("rm -rf src # BYTE"), Shell("ls")]).replace('\n', "\r\n");
    let rows = rows.split("BYTE").map(str::as_bytes).collect::<Vec<_>>().join(&0xff);
    let damage =
        "\u{feff}{\"type\":\"assistant\",\"mess\n{\"type\":\"new\"}\n{\"type\":\"call-started\",\"name\":\"Bash\"}\n";
    sandbox.write("../t.jsonl", [damage.as_bytes(), &rows, b"{\"ty"].concat());
    let report = replay(&sandbox, &["../t.jsonl"]);
    assert_eq!(summary(&report), "1 of 2: file.remove-tree=1");
    assert_eq!(report["skipped"], json!({"unreadable": 3, "oversized": 0, "unknown": 1}));
    sandbox
        .sh("cat ../t.jsonl | lanekeeper replay /dev/stdin")
        .ok()
        .says("1 of 2 calls")
        .says("Skipped 3 rows: cut off");
}

#[test]
fn a_transcript_that_is_one_document_is_read() {
    let sandbox = Sandbox::new();
    let rows = transcript("gemini", "", &[Shell("rm -rf src"), Shell("ls")]);
    let mut rows = rows.lines().map(|row| serde_json::from_str::<Value>(row).unwrap());
    let mut document = rows.next().unwrap();
    document["messages"] = rows.collect();
    sandbox.write("../.gemini/tmp/p/chats/session-1.json", format!("{document:#}"));
    sandbox.write("../.gemini/tmp/p/.project_root", sandbox.cwd.to_str().unwrap());
    assert_eq!(summary(&replay(&sandbox, &[])), "1 of 2: file.remove-tree=1");
}

#[test]
fn a_file_that_is_missing_or_no_transcript_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.write("package.json", "{\n  \"type\": \"module\"\n}\n").write("binary", b"\x7fELF\0\xff{\"");
    sandbox.lk(&["replay", "absent.jsonl"]).exits(2).says("cannot read").says("absent.jsonl");
    sandbox.lk(&["replay", "src"]).exits(2).says("Is a directory");
    for file in ["README.md", "package.json", "binary"] {
        sandbox.lk(&["replay", file]).exits(2).says(&format!("{file} is not a transcript")).says("Claude Code");
    }
}

#[test]
fn an_example_has_no_secret_and_cannot_steer_the_terminal() {
    let sandbox = Sandbox::new();
    let line = "TOKEN=hunter2 rm -rf src # \u{1b}[2J\u{9b}\u{202e}\nghp_0123456789abcdefghij0123456789abcdef";
    sandbox.write("../t.jsonl", transcript("claude", &sandbox.cwd, &[Shell(line)]));
    for args in [&["replay", "../t.jsonl"][..], &["replay", "--json", "../t.jsonl"]] {
        let shown = sandbox.lk(args).ok().says("TOKEN=[redacted] rm -rf src").text();
        assert!(!shown.contains(['\u{1b}', '\u{9b}', '\u{202e}']) && !shown.contains("0123"), "{shown}");
    }
}

#[test]
fn an_agent_that_may_only_read_may_replay() {
    let sandbox = Sandbox::new();
    sandbox.write("../t.jsonl", transcript("claude", &sandbox.cwd, &[Shell("ls")]));
    assert_eq!(sandbox.lk(&["check", "--json", "--", "lanekeeper replay"]).json()["tier"], 0);
    sandbox.agent(&["--mode", "suggest"], "lanekeeper replay ../t.jsonl").ok().says("0 of 1 call ");
}
