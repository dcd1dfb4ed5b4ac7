//! A project's hook reaches each of its lanes.

use super::*;

const FILES: [(&str, &str); 7] = [
    ("claude", ".claude/settings.local.json"),
    ("codex", ".codex/hooks.json"),
    ("gemini", ".gemini/settings.json"),
    ("cursor", ".cursor/hooks.json"),
    ("copilot", ".github/hooks/lanekeeper.json"),
    ("opencode", ".opencode/plugins/lanekeeper.js"),
    ("qwen", ".qwen/settings.json"),
];

fn new_lane(sandbox: &Sandbox, name: &str, provider: &str) -> Sandbox {
    sandbox.lk(&["lane", "new", name, "--provider", provider]).ok();
    sandbox.at(sandbox.lk(&["lane", "path", name]).ok().text())
}

#[test]
fn earlier_and_later_lanes_get_each_hook_and_uninstall_takes_it_from_all() {
    let sandbox = Sandbox::new();
    let mut lanes = vec![new_lane(&sandbox, "early", "worktree"), new_lane(&sandbox, "early-clone", "clone")];
    FILES.iter().for_each(|(client, _)| _ = sandbox.lk(&["init", "--agent", client]).ok());
    lanes.extend([new_lane(&sandbox, "late", "worktree"), new_lane(&sandbox, "late-clone", "clone")]);
    for lane in &lanes {
        FILES.iter().for_each(|(_, file)| assert_eq!(lane.read(file), sandbox.read(file)));
        assert_eq!(lane.sh("git status --porcelain").ok().text(), "");
    }
    sandbox.lk(&["uninstall"]).ok();
    for lane in &lanes {
        assert_eq!(lane.sh("git status --porcelain --ignored").ok().text(), "");
    }
}

#[test]
fn a_lane_goes_without_taking_the_hook_from_the_others_or_saving_it_as_work() {
    let sandbox = Sandbox::new();
    sandbox.lk(&["init", "--agent", "gemini"]).ok();
    let kept = new_lane(&sandbox, "kept", "worktree");
    let gone = new_lane(&sandbox, "gone", "worktree");
    gone.write(".env", "kept");
    sandbox.lk(&["lane", "remove", "gone", "--confirm", gone.cwd.to_str().unwrap()]).ok();
    let listing = sandbox.lk(&["snapshots", "list", "--all", "--json"]).json();
    let saved = sandbox.lk(&["snapshots", "show", listing[0]["id"].as_str().unwrap()]);
    assert!(!saved.ok().says(".env").stdout.contains(".gemini"), "{saved}");
    assert!(kept.read(".gemini/settings.json").contains("hook gemini"));
    assert_eq!(kept.sh("git status --porcelain").ok().text(), "");
}

#[test]
fn init_in_a_lane_reaches_the_main_checkout() {
    let sandbox = Sandbox::new();
    new_lane(&sandbox, "y", "worktree").lk(&["init", "--agent", "gemini"]).ok();
    assert!(sandbox.read(".gemini/settings.json").contains("hook gemini"));
}

#[test]
fn a_lane_whose_commit_has_the_file_without_the_hook_is_named_and_left_as_it_is() {
    let sandbox = Sandbox::new();
    sandbox.write(".gemini/settings.json", "{}").sh("git add -A && git commit -qm Settings").ok();
    sandbox.lk(&["init", "--agent", "gemini"]).ok();
    sandbox.lk(&["lane", "new", "y"]).ok().says("gemini has no hook in").says("--user");
    assert_eq!(sandbox.read("../shop.lanes/y/.gemini/settings.json"), "{}");
    sandbox.lk(&["doctor"]).says("lane y lacks the project's hook");

    sandbox.lk(&["init", "--agent", "gemini", "--user"]).ok();
    assert!(!sandbox.lk(&["doctor"]).stdout.contains("lacks"));
}

#[test]
fn a_hook_that_is_only_lent_to_a_run_stays_out_of_new_lanes() {
    let sandbox = Sandbox::new();
    sandbox.stub("gemini", "lanekeeper lane new y").lk(&["run", "--", "gemini"]).ok();
    assert!(sandbox.path("../shop.lanes/y/README.md").exists() && !sandbox.path("../shop.lanes/y/.gemini").exists());
}
