//! Claude Code's worktrees are lanes, and its session can work in them.

use serde_json::json;

use super::*;

fn event(sandbox: &Sandbox, name: &str, key: &str, value: &str) -> Output {
    let payload =
        json!({"hook_event_name": name, "session_id": "s1", "transcript_path": "/t", "cwd": sandbox.cwd, key: value});
    hook(sandbox, "claude", &payload)
}

/// A command of Claude Code's, which has its markers and the shims.
fn command(sandbox: &Sandbox, line: &str) -> Output {
    let marked = sandbox.with_var("CLAUDE_CODE_CHILD_SESSION", "1").with_var("CLAUDE_CODE_SESSION_ID", "s1");
    marked.with_path(sandbox.state().join("shims")).sh(line)
}

#[test]
fn the_session_works_in_its_new_lane_and_still_in_the_checkout_that_it_began_in() {
    let sandbox = Sandbox::new();
    sandbox.write("README.md", "uncommitted").lk(&["init"]).ok();
    let path = event(&sandbox, "WorktreeCreate", "name", "fix/auth").ok().text();
    assert_eq!(sandbox.lk(&["lane", "path", "fix-auth"]).ok().text(), path);
    assert_eq!(event(&sandbox, "WorktreeCreate", "name", "fix/auth").ok().text(), path);
    let lane = sandbox.at(&path);
    assert_eq!(lane.read("README.md"), "# shop\n");

    let work = "echo 1 > a && git add a && git commit -qm Work";
    for place in [&lane, &sandbox] {
        assert_allowed("claude", &shell(place, "claude", "c", work));
        command(place, work).ok();
        assert_eq!(place.lk(&["verify", "HEAD~..HEAD", "--json"]).json()["commits"][0]["status"], "verified");
    }
    assert_denied("claude", &shell(&lane, "claude", "c", "git -C ../../shop commit -am x"), "another checkout");

    event(&lane, "WorktreeRemove", "worktree_path", &path).ok();
    assert!(!lane.cwd.exists());
    sandbox.sh("git log -1 --format=%s lane/fix-auth").ok().says("Work");
}

#[test]
fn removal_keeps_unsaved_work_and_worktrees_that_are_not_lanes() {
    let sandbox = Sandbox::new();
    let path = event(&sandbox, "WorktreeCreate", "name", "draft").ok().text();
    sandbox.at(&path).write("notes.txt", "unsaved");
    event(&sandbox, "WorktreeRemove", "worktree_path", &path).exits(2).says("lane draft is kept");
    assert_eq!(sandbox.at(&path).read("notes.txt"), "unsaved");

    sandbox.sh("git worktree add -q ../mine").ok();
    event(&sandbox, "WorktreeRemove", "worktree_path", "../mine").exits(2).says("no lane");
    assert!(sandbox.path("../mine/README.md").exists());
}

#[test]
fn a_bad_name_or_a_mode_that_only_reads_makes_no_lane() {
    let sandbox = Sandbox::new();
    sandbox.user_config("mode = 'suggest'");
    assert_eq!(event(&sandbox, "WorktreeCreate", "name", "../out").exits(2).stdout, "");
    assert_eq!(event(&sandbox, "WorktreeCreate", "name", "fine").exits(1).stdout, "");
    assert!(!sandbox.path("../shop.lanes").exists());
}

#[test]
fn a_lane_made_for_a_session_shows_the_mode_that_it_acts_in() {
    for (config, mode, is_allowed) in [("", "safe", false), ("mode = 'local-auto'", "local-auto", true)] {
        let sandbox = Sandbox::new();
        let lane = sandbox.at(event(sandbox.user_config(config), "WorktreeCreate", "name", "own").ok().text());
        let answer = shell(lane.write("README.md", "newer"), "claude", "c", "git reset --hard");
        assert_eq!(denial("claude", &answer).is_none(), is_allowed, "{answer}");
        let sessions = sandbox.lk(&["session", "list", "--json"]).json();
        let modes: Vec<_> = sessions.as_array().unwrap().iter().map(|session| &session["mode"]).collect();
        assert_eq!(modes, [mode, mode]);
    }
}

#[test]
fn a_subagents_lane_goes_with_its_end_only_if_nothing_was_done_in_it() {
    for (work, stays) in [("true", false), ("echo 1 > a", true), ("git commit -qm Work --allow-empty", true)] {
        let sandbox = Sandbox::new();
        let lane = sandbox.at(event(&sandbox, "WorktreeCreate", "name", "agent-a1").ok().text());
        lane.sh(work).ok();
        event(&lane, "SubagentStop", "agent_id", "a1").ok();
        assert_eq!(lane.cwd.exists(), stays, "{work}");
        assert_eq!(sandbox.sh("git branch --list lane/agent-a1").text().is_empty(), !stays, "{work}");
    }
}
