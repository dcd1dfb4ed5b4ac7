//! A hook's output, in the dialect of the client that asked.

use serde_json::{Value, json};

use super::Client;
use super::spec::Dialect;

/// The exit status that every client takes for a refusal, provided that stderr says why.
pub const REFUSED: u8 = 2;

/// "No objection". An explicit `allow` would switch off the client's own prompts, so most get silence.
pub fn no_objection(client: Client) -> Option<Value> {
    // Cursor's editor takes silence for a failure, and still asks after an `allow`.
    matches!(client.dialect, Dialect::Permission).then(|| json!({"permission": "allow"}))
}

/// A denial, with no key that the client does not know: Codex ignores one that has any.
pub fn denial(client: Client, reason: &str) -> Value {
    match client.dialect {
        Dialect::HookSpecificOutput => json!({"hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny",
            "permissionDecisionReason": reason,
        }}),
        Dialect::Decision => json!({"decision": "deny", "reason": reason}),
        Dialect::Block => json!({"decision": "block", "reason": reason}),
        Dialect::Permission => json!({"permission": "deny", "user_message": reason, "agent_message": reason}),
        Dialect::PermissionDecision => json!({"permissionDecision": "deny", "permissionDecisionReason": reason}),
    }
}

/// Has the client run another line in place of the one that it asked about. Its own prompt then shows that line.
pub fn rewrite(line: &str) -> Value {
    json!({"hookSpecificOutput": {"hookEventName": "BeforeTool", "tool_input": {"command": line}}})
}

/// Text for the agent to read beside a tool's result.
pub fn remark(event_name: &str, text: &str) -> Value {
    json!({"hookSpecificOutput": {"hookEventName": event_name, "additionalContext": text}})
}

/// Text for the agent to read at a session's start.
pub fn briefing(client: Client, text: &str) -> Value {
    match client.dialect {
        Dialect::HookSpecificOutput | Dialect::Decision | Dialect::Block => remark("SessionStart", text),
        Dialect::Permission => json!({"additional_context": text}),
        Dialect::PermissionDecision => json!({"additionalContext": text}),
    }
}
