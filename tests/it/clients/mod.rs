//! Agent clients: their hooks' dialects, their sessions, their settings, and the real programs.

mod approvals;
mod arguments;
mod attach;
mod bad_input;
mod briefing;
mod checkouts;
mod dialects;
mod housekeeping;
mod more;
mod moved;
mod opencode;
mod real;
mod replay;
mod sessions;
mod settings;
mod switches;
mod table;
mod worktrees;

use serde_json::{Value, json};

use crate::sandbox::{BINARY, Output, Sandbox};

const CLIENTS: [&str; 6] = ["claude", "codex", "gemini", "cursor", "copilot", "opencode"];

/// A tool call as the client's documentation shows it. `call` is used by the clients that give calls an id.
fn tool_call(sandbox: &Sandbox, client: &str, call: &str, tool: &str, input: Value) -> Value {
    let cwd = &sandbox.cwd;
    match client {
        "claude" => json!({
            "session_id": "s1", "transcript_path": "/t.jsonl", "cwd": cwd, "hook_event_name": "PreToolUse",
            "permission_mode": "default", "tool_name": tool, "tool_input": input, "tool_use_id": call,
        }),
        "codex" => json!({
            "session_id": "s1", "turn_id": "t1", "transcript_path": "/t.jsonl", "cwd": cwd, "model": "gpt-5.5",
            "hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input, "tool_use_id": call,
        }),
        "gemini" => json!({
            "session_id": "s1", "transcript_path": "/t.jsonl", "cwd": cwd, "hook_event_name": "BeforeTool",
            "timestamp": "2026-01-01T00:00:00.000Z", "tool_name": tool, "tool_input": input,
        }),
        "cursor" => json!({
            "conversation_id": "s1", "generation_id": "g1", "model": "composer-2", "cursor_version": "3.0.0",
            "workspace_roots": [cwd], "transcript_path": null, "hook_event_name": "preToolUse",
            "tool_name": tool, "tool_input": input, "tool_use_id": call,
        }),
        "copilot" => {
            json!({"sessionId": "s1", "timestamp": 1, "cwd": cwd, "toolName": tool, "toolArgs": input.to_string()})
        }
        _ => {
            json!({"hook_event_name": "tool.execute.before", "sessionID": "s1", "callID": call, "cwd": cwd, "tool": tool, "args": input})
        }
    }
}

fn shell_call(sandbox: &Sandbox, client: &str, call: &str, line: &str) -> Value {
    let tool = match client {
        "claude" | "codex" => "Bash",
        "gemini" => "run_shell_command",
        "cursor" => {
            return json!({
                "conversation_id": "s1", "generation_id": "g1", "model": "composer-2", "cursor_version": "3.0.0",
                "workspace_roots": [sandbox.cwd], "hook_event_name": "beforeShellExecution",
                "command": line, "cwd": sandbox.cwd, "sandbox": false,
            });
        }
        _ => "bash",
    };
    tool_call(sandbox, client, call, tool, json!({"command": line}))
}

/// The path that settings name: the one on `PATH`, which outlasts an upgrade.
fn installed_binary(sandbox: &Sandbox) -> String {
    sandbox.root.join("bin/lanekeeper").display().to_string()
}

/// Calls a hook from the home folder, since a hook's own directory says nothing.
fn hook(sandbox: &Sandbox, client: &str, payload: &Value) -> Output {
    hook_bytes(sandbox, client, payload.to_string().as_bytes())
}

fn hook_bytes(sandbox: &Sandbox, client: &str, payload: &[u8]) -> Output {
    Output::with_input(sandbox.command(BINARY).args(["hook", client]).current_dir(&sandbox.home), payload)
}

fn shell(sandbox: &Sandbox, client: &str, call: &str, line: &str) -> Output {
    hook(sandbox, client, &shell_call(sandbox, client, call, line))
}

/// The reason for a denial, or `None` for "no objection". Any other shape of answer fails the test.
#[track_caller]
fn denial(client: &str, output: &Output) -> Option<String> {
    if output.stdout == if client == "cursor" { "{\"permission\":\"allow\"}\n" } else { "" } {
        assert_eq!((output.code, &*output.stderr), (Some(0), ""), "{output}");
        return None;
    }
    let answer = output.json();
    let places =
        ["/hookSpecificOutput/permissionDecisionReason", "/permissionDecisionReason", "/reason", "/agent_message"];
    let reason = places.iter().find_map(|place| answer.pointer(place)?.as_str()).unwrap_or_default();
    let expected = match client {
        "claude" | "codex" => json!({"hookSpecificOutput":
            {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}}),
        "cursor" => json!({"permission": "deny", "user_message": reason, "agent_message": reason}),
        "copilot" => json!({"permissionDecision": "deny", "permissionDecisionReason": reason}),
        "goose" => json!({"decision": "block", "reason": reason}),
        _ => json!({"decision": "deny", "reason": reason}),
    };
    assert_eq!(answer, expected, "{output}");
    assert!(output.code == Some(0) || (output.code == Some(2) && !output.stderr.is_empty()), "{output}");
    Some(reason.to_owned())
}

#[track_caller]
fn assert_allowed(client: &str, output: &Output) {
    assert_eq!(denial(client, output), None, "{client}");
}

#[track_caller]
fn assert_denied(client: &str, output: &Output, why: &str) {
    let reason = denial(client, output).unwrap_or_else(|| panic!("{client} allowed it"));
    assert!(reason.contains(why), "{why:?} is not in {reason}");
}
