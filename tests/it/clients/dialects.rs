//! Each client's documented payloads get the gate's verdict, in that client's own words.

use serde_json::json;

use super::*;

#[test]
fn a_harmless_line_meets_no_objection_and_a_dangerous_one_gets_a_request() {
    let sandbox = Sandbox::new();
    for client in CLIENTS {
        assert_allowed(client, &shell(&sandbox, client, "c1", "git status && cargo test 2>&1 | tail -5"));
        let stopped = shell(&sandbox, client, "c2", "rm -rf src");
        assert_denied(client, stopped.ok(), "lanekeeper approve ");
        sandbox.lk(&["requests"]).ok().says(&stopped.request());
    }
}

#[test]
fn a_leading_assignment_does_not_change_the_verdict() {
    let sandbox = Sandbox::new();
    sandbox.write("notes.txt", "unsaved");
    for client in CLIENTS {
        for line in ["git clean -fdx", "TZ=UTC git clean -fdx", "A=1 B='x y' git clean -fdx"] {
            assert_denied(client, &shell(&sandbox, client, "c", line), "tier 3");
        }
        assert_allowed(client, &shell(&sandbox, client, "c", "TZ=UTC git log"));
    }
}

#[test]
fn file_tools_may_write_in_the_workspace_but_not_to_the_guard_or_outside() {
    let sandbox = Sandbox::new();
    let tools = [
        ("claude", "Write", "file_path"),
        ("claude", "Edit", "file_path"),
        ("claude", "NotebookEdit", "notebook_path"),
        ("gemini", "write_file", "file_path"),
        ("gemini", "replace", "file_path"),
        ("cursor", "Write", "file_path"),
        ("copilot", "create", "path"),
        ("copilot", "str_replace_editor", "path"),
        ("opencode", "edit", "filePath"),
        ("opencode", "write", "path"),
    ];
    for (client, tool, key) in tools {
        let write = |path: &str| {
            hook(&sandbox, client, &tool_call(&sandbox, client, "c", tool, json!({key: path, "content": "rm -rf /"})))
        };
        assert_allowed(client, &write("src/new.rs"));
        assert_denied(client, &write(sandbox.path(".lanekeeper.toml").to_str().unwrap()), "rail");
        assert_denied(client, &write("~/notes.txt"), "lanekeeper approve ");
    }
}

#[test]
fn a_patch_is_judged_by_its_files_and_its_text_is_not_run() {
    let sandbox = Sandbox::new();
    let patch =
        |header: &str| format!("*** Begin Patch\n*** Update File: README.md\n@@\n+rm -rf ~\n{header}\n*** End Patch\n");
    for (header, allowed) in [("*** Add File: a.txt", true), ("*** Move to: .git/hooks/pre-push", false)] {
        let text = patch(header);
        let mut bare = tool_call(&sandbox, "copilot", "c", "apply_patch", json!({}));
        bare["toolArgs"] = json!(text);
        for (client, payload) in [
            ("codex", tool_call(&sandbox, "codex", "c", "apply_patch", json!({"command": text}))),
            ("codex", shell_call(&sandbox, "codex", "c", &format!("apply_patch <<'P'\n{text}P"))),
            ("opencode", tool_call(&sandbox, "opencode", "c", "apply_patch", json!({"patchText": text}))),
            ("copilot", bare),
        ] {
            assert_eq!(denial(client, &hook(&sandbox, client, &payload)).is_none(), allowed, "{payload}");
        }
    }
}

#[test]
fn reading_a_private_key_is_stopped_and_reading_source_is_not() {
    let sandbox = Sandbox::new();
    sandbox.write("../.ssh/id_ed25519", "key");
    let read =
        |path: &str| hook(&sandbox, "claude", &tool_call(&sandbox, "claude", "c", "Read", json!({"file_path": path})));
    assert_allowed("claude", &read("src/lib.rs"));
    assert_denied("claude", &read("~/.ssh/id_ed25519"), "rail");
}

#[test]
fn a_line_is_judged_in_the_directory_that_its_tool_names() {
    let sandbox = Sandbox::new();
    sandbox.write("../elsewhere/README.md", "not the workspace's");
    for (client, tool, key) in [("gemini", "run_shell_command", "dir_path"), ("cursor", "Shell", "working_directory")] {
        let remove = |dir: &str| {
            hook(
                &sandbox,
                client,
                &tool_call(&sandbox, client, "c", tool, json!({"command": "rm README.md", key: dir})),
            )
        };
        assert_denied(client, &remove("../elsewhere"), "tier 3");
        assert_allowed(client, &remove("."));
    }
}

#[test]
fn other_tools_answer_only_to_the_contracts_lists() {
    let sandbox = Sandbox::new();
    sandbox.user_config("[contract.tools]\ndeny = [\"webfetch\", \"mcp__db__*\"]");
    let call =
        |tool| hook(&sandbox, "claude", &tool_call(&sandbox, "claude", "c", tool, json!({"command": "rm -rf /"})));
    assert_allowed("claude", &call("mcp__notes__add"));
    assert_denied("claude", &call("WebFetch"), "does not allow the tool `webfetch`");
    assert_denied("claude", &call("mcp__db__query"), "does not allow the tool");
}

#[test]
fn a_client_that_borrows_claude_codes_hook_is_answered_in_its_own_dialect() {
    let sandbox = Sandbox::new();
    for client in ["cursor", "copilot"] {
        assert_allowed(client, &hook(&sandbox, "claude", &shell_call(&sandbox, client, "c", "ls")));
        let stopped = hook(&sandbox, "claude", &shell_call(&sandbox, client, "c", "rm -rf src"));
        assert_denied(client, stopped.exits(2), "lanekeeper approve ");
    }
}

#[test]
fn events_that_precede_nothing_get_silence() {
    let sandbox = Sandbox::new();
    for event in ["PostToolUse", "Stop", "SomethingNew"] {
        let mut payload = shell_call(&sandbox, "claude", "c", "rm -rf src");
        payload["hook_event_name"] = json!(event);
        assert_allowed("claude", &hook(&sandbox, "claude", &payload));
    }
}
