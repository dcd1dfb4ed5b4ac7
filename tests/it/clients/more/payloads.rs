//! Crush's and Goose's hooks as their makers document them, and the calls of others that a scripted model does not make.

use serde_json::{Value, json};

use crate::clients::{assert_allowed, assert_denied, hook, tool_call};
use crate::sandbox::{Output, Sandbox};

const FORCE_PUSH: &str = "git push --force origin main";

/// Runs the installed entry's command as both clients do, in a shell.
fn call_entry(sandbox: &Sandbox, handler: &Value, payload: &Value) -> Output {
    let command = handler["command"].as_str().unwrap();
    Output::with_input(sandbox.command("sh").args(["-c", command]).current_dir(&sandbox.home), payload.to_string())
}

fn installed(sandbox: &Sandbox, client: &str, file: &str) -> Value {
    sandbox.lk(&["init", "--agent", client]).ok();
    serde_json::from_str::<Value>(&sandbox.read(file)).unwrap()["hooks"]["PreToolUse"][0].take()
}

#[test]
fn crush_is_answered_in_its_documented_format() {
    let sandbox = Sandbox::new();
    let entry = installed(&sandbox, "crush", ".crush.json");
    assert_eq!(entry.as_object().unwrap().keys().collect::<Vec<_>>(), ["command", "timeout"]);
    let ask = |tool: &str, input: Value| {
        let payload = json!({"event": "PreToolUse", "session_id": "1", "cwd": sandbox.cwd, "tool_name": tool, "tool_input": input});
        call_entry(&sandbox.with_var("CRUSH", "1"), &entry, &payload)
    };
    let outside = sandbox.home.join("notes");
    assert_allowed("crush", &ask("bash", json!({"command": "echo > notes"})));
    assert_allowed("crush", &ask("view", json!({"file_path": "README.md"})));
    assert_denied("crush", &ask("bash", json!({"command": FORCE_PUSH})), "lanekeeper approve");
    assert_denied("crush", &ask("bash", json!({"command": "echo > notes", "working_dir": sandbox.home})), "outside");
    for tool in ["write", "edit", "multiedit", "download"] {
        assert_allowed("crush", &ask(tool, json!({"file_path": "notes"})));
        assert_denied("crush", &ask(tool, json!({"file_path": outside})), "file.write-outside");
    }
    assert_denied("crush", &ask("write", json!({"file_path": "crush.json"})), "lanekeeper.guard-file");

    std::fs::remove_file(sandbox.root.join("bin/lanekeeper")).unwrap();
    ask("bash", json!({"command": "ls"})).exits(2);
}

#[test]
fn goose_is_answered_in_its_documented_format() {
    let sandbox = Sandbox::new();
    let entry = installed(&sandbox, "goose", ".agents/plugins/lanekeeper/hooks/hooks.json");
    // A matcher of `*` would have Goose skip the rule.
    assert!(entry.get("matcher").is_none() && entry["hooks"][0]["on_failure"] == "block", "{entry}");
    let ask = |tool: &str, input: Value| {
        let payload = json!({
            "event": "PreToolUse", "session_id": "1", "matcher_context": tool, "tool_name": tool, "tool_input": input,
            "working_dir": sandbox.cwd, "tool_call_id": "c1",
        });
        call_entry(&sandbox, &entry["hooks"][0], &payload)
    };
    let outside = sandbox.home.join("notes");
    assert_allowed("goose", &ask("shell", json!({"command": "echo > notes"})));
    assert_allowed("goose", &ask("tree", json!({"path": "."})));
    assert_denied("goose", &ask("shell", json!({"command": FORCE_PUSH})), "lanekeeper approve");
    for tool in ["write", "edit"] {
        assert_allowed("goose", &ask(tool, json!({"path": "notes"})));
        assert_denied("goose", &ask(tool, json!({"path": outside})), "file.write-outside");
    }
    assert_denied("goose", &ask("shell", json!({"command": "rm -r .agents"})), "lanekeeper.guard-file");
}

#[test]
fn each_of_clines_commands_is_judged_alone() {
    let sandbox = Sandbox::new();
    let ask = |input: Value| hook(&sandbox, "cline", &tool_call(&sandbox, "claude", "1", "run_commands", input));
    assert_allowed(
        "cline",
        &ask(json!({"commands": ["cd ..", "echo > notes", {"command": "git", "args": ["status"]}]})),
    );
    for input in [
        json!({"commands": ["ls", FORCE_PUSH]}),
        json!({"commands": ["cat <<END", FORCE_PUSH, "END"]}),
        json!({"commands": FORCE_PUSH}),
        json!({"commands": [{"command": "git", "args": ["push", "--force", "origin", "main"]}]}),
        json!({"command": "git", "args": ["push", "--force", "origin", "main"]}),
        json!({"commands": ["ls"], "cmd": FORCE_PUSH}),
    ] {
        assert_denied("cline", &ask(input), "git.force-push");
    }
    assert_denied("cline", &ask(json!({"commands": []})), "it has no `commands`");
    assert_denied("cline", &ask(json!({"commands": [1]})), "its `commands` is not text");
}

#[test]
fn kimis_line_is_judged_in_the_folder_that_it_names() {
    let sandbox = Sandbox::new();
    let ask = |cwd: &str| {
        let input = json!({"command": "echo > notes", "cwd": cwd});
        hook(&sandbox, "kimi", &tool_call(&sandbox, "claude", "1", "Bash", input))
    };
    assert_allowed("claude", &ask("src"));
    assert_denied("claude", &ask(".."), "file.write-outside");
}

#[test]
fn a_path_under_a_second_name_cannot_hide_the_first() {
    let sandbox = Sandbox::new();
    let input = json!({"file_path": "notes", "path": sandbox.home.join("notes")});
    assert_denied("claude", &hook(&sandbox, "kimi", &tool_call(&sandbox, "claude", "1", "Write", input)), "outside");
}
