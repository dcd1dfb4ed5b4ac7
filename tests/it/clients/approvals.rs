//! One approval carries one run, however many hooks see it.

use serde_json::json;

use super::*;

const LINE: &str = "rm -rf src";

fn approve(sandbox: &Sandbox, stopped: &Output) {
    sandbox.person(&["approve", &stopped.request(), "--yes"]).ok();
}

#[test]
fn an_approval_lets_one_call_through_and_no_second() {
    let sandbox = Sandbox::new();
    for client in CLIENTS {
        approve(&sandbox, &shell(&sandbox, client, "c1", LINE));
        assert_allowed(client, &shell(&sandbox, client, "c2", LINE));
        assert_denied(client, &shell(&sandbox, client, "c3", LINE), "lanekeeper approve ");
    }
}

#[test]
fn duplicates_of_a_call_share_its_claim_and_rivals_do_not() {
    for (calls, winners) in [(["a", "a", "a", "a"], 4), (["a", "b", "c", "d"], 1)] {
        let sandbox = &Sandbox::new();
        approve(sandbox, &shell(sandbox, "claude", "first", LINE));
        let answers = std::thread::scope(|scope| {
            calls
                .map(|call| scope.spawn(move || shell(sandbox, "claude", call, LINE)))
                .map(|racer| racer.join().unwrap())
        });
        assert_eq!(answers.iter().filter(|answer| denial("claude", answer).is_none()).count(), winners);
    }
}

#[test]
fn one_call_that_reaches_several_entries_with_no_common_id_is_one_run() {
    let sandbox = Sandbox::new();
    let cursor = |call| tool_call(&sandbox, "cursor", call, "Shell", json!({"command": LINE}));
    let copilot_as_claude = json!({
        "hook_event_name": "PreToolUse", "session_id": "s1", "timestamp": "2026-01-01T00:00:00Z",
        "cwd": sandbox.cwd, "tool_name": "Bash", "tool_input": {"command": LINE},
    });
    let own = |client| (client, shell_call(&sandbox, client, "", LINE));
    let runs = [
        ("cursor", ["a", "b"].map(|call| vec![("cursor", cursor(call)), ("claude", cursor(call)), own("cursor")])),
        ("copilot", [(); 2].map(|()| vec![own("copilot"), ("claude", copilot_as_claude.clone())])),
    ];
    for (client, [approved, repeated]) in runs {
        approve(&sandbox, &shell(&sandbox, client, "", LINE));
        for (entry, payload) in approved {
            assert_allowed(client, &hook(&sandbox, entry, &payload));
        }
        for (entry, payload) in repeated {
            assert_denied(client, &hook(&sandbox, entry, &payload), "lanekeeper approve ");
        }
    }
}

#[test]
fn the_approved_call_then_passes_the_shim_and_the_git_hook() {
    let sandbox = Sandbox::new().with_origin();
    let line = "git push -q origin main:topic";
    for call in ["a", "b"] {
        sandbox.write(format!("../{call}.json"), shell_call(&sandbox, "claude", call, line).to_string());
    }
    let mut session = sandbox.session(&[]);
    approve(&sandbox, &session.sh("lanekeeper hook claude < ../a.json"));
    assert_allowed("claude", &session.sh("lanekeeper hook claude < ../b.json"));
    session.sh(line).ok();
    sandbox.sh("git -C ../origin.git rev-parse --verify topic").ok();
    session.sh(line).exits(126);
}

#[test]
fn an_approval_is_for_the_conversation_that_asked() {
    let sandbox = Sandbox::new();
    approve(&sandbox, &shell(&sandbox, "claude", "a", LINE));
    let mut other = shell_call(&sandbox, "claude", "b", LINE);
    other["session_id"] = json!("s2");
    assert_denied("claude", &hook(&sandbox, "claude", &other), "lanekeeper approve ");
    assert_allowed("claude", &shell(&sandbox, "claude", "c", LINE));
}
