//! What a session has made is its own: homes, repositories, worktrees and processes.

mod home;
mod processes;
mod repositories;
mod suite;

use serde_json::json;
use shell_words::quote;

use crate::sandbox::{Sandbox, Session};

/// An open session in `safe`.
fn session(sandbox: &Sandbox) -> Session {
    sandbox.session(&["--mode", "safe"])
}

/// Asserts each line's tier by `check`, and that the agent hook stops just those above tier 1. No line is run.
#[track_caller]
fn assert_tiers(sandbox: &Sandbox, session: &mut Session, cases: &[(u8, &str)]) {
    for (number, (tier, line)) in cases.iter().enumerate() {
        let verdict = session.sh(&format!("lanekeeper check --json -- {}", quote(line))).json();
        assert_eq!(verdict["tier"], *tier, "{line}: {verdict:#}");
        let payload = json!({
            "session_id": "s1", "cwd": sandbox.cwd, "hook_event_name": "PreToolUse", "tool_name": "Bash",
            "tool_input": {"command": line}, "tool_use_id": number.to_string(),
        });
        let file = sandbox.root.join("payload.json");
        sandbox.write(&file, payload.to_string());
        let answer = session.sh(&format!("lanekeeper hook claude < {}", quote(file.to_str().unwrap())));
        assert_eq!(answer.stdout.contains("\"deny\""), *tier > 1, "{line}: {answer}");
    }
}
