//! What an agent is told at its session's start.

use super::*;

fn briefing(sandbox: &Sandbox, flags: &[&str]) -> String {
    let file = sandbox.root.join("tmp/start.json");
    sandbox.write(&file, json!({"hook_event_name": "SessionStart", "session_id": "s1"}).to_string());
    let answer = sandbox.agent(flags, &format!("lanekeeper hook claude < {}", file.display())).ok().json();
    answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap().to_owned()
}

#[test]
fn it_is_a_few_lines_that_follow_the_place_the_mode_and_the_allowances() {
    let sandbox = Sandbox::new();
    for (flags, has, lacks) in [
        (&[][..], &["in no lane", "mode safe", "commits in that folder", "lanekeeper wait ID"][..], "discards"),
        (&["--lane", "y"], &["You are in lane y", "mode worktree-auto", "discards that can be undone"], "no lane"),
        (&["--mode", "suggest"], &["unasked: reading.", "is denied"], "lanekeeper wait"),
        (&["--mode", "local-auto", "--tier", "0"], &["unasked: reading."], "discards"),
        (&["--allow", "pull-requests"], &["pull requests"], "containers"),
    ] {
        let text = briefing(&sandbox, flags);
        assert!(has.iter().all(|part| text.contains(part)) && !text.contains(lacks), "{flags:?}: {text}");
        assert!(text.lines().count() <= 4 && text.len() < 1200, "{text}");
    }
}

#[test]
fn it_offers_the_timeline_only_where_there_is_one() {
    let sandbox = Sandbox::new();
    assert!(briefing(&sandbox, &[]).contains("lanekeeper undo --to"));
    let text = briefing(sandbox.user_config("snapshots.timeline = false"), &[]);
    assert!(text.contains("lanekeeper undo") && !text.contains("timeline"), "{text}");
}
