//! Making, listing, resuming and measuring lanes.

use serde_json::json;

use super::*;

#[test]
fn a_new_lane_is_a_worktree_that_git_accepts() {
    let shop = Sandbox::new();
    let made = shop.lk(&["lane", "new", "fix", "--reason", "experiment", "--json"]).ok().json();
    let path = shop.home.join("shop.lanes/fix");
    assert_eq!(
        [&made["name"], &made["path"], &made["branch"], &made["status"], &made["reason"], &made["target"]],
        [&json!("fix"), &json!(path), &json!("lane/fix"), &json!("active"), &json!("experiment"), &json!("main")]
    );
    assert_eq!(made["source"]["commit"], git(&shop, "rev-parse HEAD"));
    assert_eq!(git(&shop.at(&path), "status --short --branch"), "## lane/fix");
    assert_eq!(shop.at(path.join("src")).lk(&["lane", "path"]).ok().text(), path.to_str().unwrap());
    assert_sound(&shop);
    shop.lk(&["lane", "new", "fix"]).exits(2).says("already exists");
    git(&shop, "worktree remove ../shop.lanes/fix");
    assert_eq!(show(&shop, "fix")["status"], "missing");
}

#[test]
fn run_makes_the_lane_once_and_then_resumes_it() {
    let shop = Sandbox::new();
    let first = shop.at("src").agent(&["--lane", "x", "--agent", "bot"], "echo 1 > note; pwd; exit 7");
    assert_eq!(first.exits(7).text(), shop.home.join("shop.lanes/x/src").to_str().unwrap());
    assert_eq!(show(&shop, "x")["owner"]["name"], "bot");
    let again = shop.agent(&["--lane", "x"], "cat src/note; lanekeeper contract show");
    again.ok().says("resumed").says("1\n").says("worktree-auto");
    shop.agent(&["--from", "HEAD"], "true").exits(2).says("--lane");

    shop.script("../agent.sh", "git branch --show-current");
    assert_eq!(shop.lk(&["run", "--lane", "x", "--", "../agent.sh"]).ok().text(), "lane/x");
}

#[test]
fn bad_names_and_refs_are_refused_and_leave_nothing() {
    let shop = Sandbox::new();
    for name in ["", "..", "../out", "a/b", ".hid", "-x", "a b", "a..b", "x.lock", "end.", "a\nb", &"n".repeat(200)] {
        shop.lk(&["lane", "new", "--", name]).exits(2).says("a lane's name");
    }
    shop.lk(&["lane", "new", "a", "--from", "nowhere"]).exits(2).says("names no commit");
    shop.lk(&["lane", "new", "a", "--from=--all"]).exits(2).says("names no commit");
    shop.lk(&["lane", "new", "a", "--branch=--force"]).exits(2).says("cannot be a branch");
    shop.lk(&["lane", "new", "a", "--branch", "main"]).exits(2).says("branch main already exists");
    shop.lk(&["lane", "new", "a", "--branch", "main/below"]).exits(2).says("refs/heads/main");
    shop.lk(&["lane", "new", "a", "--into", "nowhere"]).exits(2).says("no branch nowhere");
    shop.lk(&["lane", "show", "a"]).exits(2).says("no lane a");
    assert_no_lane(&shop);

    shop.write("../shop.lanes/a/theirs", "kept").lk(&["lane", "new", "a"]).exits(2).says("already exists");
    assert_eq!(shop.read("../shop.lanes/a/theirs"), "kept");
    new_lane(&shop, "größe.2");
    let unborn = Sandbox::empty();
    git(&unborn, "init -q");
    unborn.lk(&["lane", "new", "a"]).exits(2).says("no commit yet");
}

#[test]
fn a_dirty_source_must_say_what_to_do() {
    let shop = Sandbox::new();
    shop.lk(&["init", "--agent", "claude"]).ok();
    shop.lk(&["lane", "new", "after-init"]).ok();

    shop.write("staged", "1\n").sh("git add staged && echo 2 >> staged && rm src/lib.rs && echo new > loose").ok();
    let before = git(&shop, "status --short -- staged src loose");
    shop.lk(&["lane", "new", "a"]).exits(1).says("loose").says("--allow-dirty").says("--from");
    assert_eq!(git(&new_lane(&shop, "left"), "status --short"), "");

    let carried = shop.at(shop.lk(&["lane", "new", "carried", "--allow-dirty"]).ok().text());
    assert_eq!(git(&carried, "status --short -- staged src loose"), before);
    assert_eq!(carried.read("staged"), "1\n2\n");
    assert_eq!(git(&shop, "status --short -- staged src loose"), before);
    shop.lk(&["lane", "drift", "carried"]).ok();
}

#[test]
fn racing_makers_get_one_lane_each_and_one_winner_per_name() {
    let shop = Sandbox::new();
    let codes: Vec<_> = std::thread::scope(|scope| {
        let shop = &shop;
        let make = |index| scope.spawn(move || shop.lk(&["lane", "new", &format!("l{}", index % 6)]).code.unwrap());
        (0..12).map(make).collect::<Vec<_>>().into_iter().map(|maker| maker.join().unwrap()).collect()
    });
    assert!((0..6).all(|index| codes[index] + codes[index + 6] == 2 && codes[index] != 1), "{codes:?}");
    let listed = shop.lk(&["lane", "list", "--json"]).ok().json();
    let is_whole = |lane: &&Value| lane["status"] == "active" && lane["dirty"] == false;
    assert_eq!(listed.as_array().unwrap().iter().filter(is_whole).count(), 6);
    assert_sound(&shop);
}

#[test]
fn the_list_shows_each_lanes_state_and_leaves_other_worktrees_alone() {
    let shop = Sandbox::new();
    worked_lane(&shop, "a").write("loose", "");
    commit(&shop, "one", "1");
    commit(&shop, "two", "2");
    git(&shop, "worktree add -q -b lane/theirs ../shop.lanes/theirs");
    let listed = shop.lk(&["lane", "list", "--json"]).ok().json();
    assert_eq!(json!([listed[0]["dirty"], listed[0]["ahead"], listed[0]["behind"]]), json!([true, 1, 2]));
    assert_eq!(json!([listed[1]["name"], listed[1]["status"]]), json!(["theirs", "unmanaged"]));
    shop.lk(&["lane", "list"]).ok().says("OWNER").says("AHEAD").says("unmanaged");

    remove(&shop, "theirs", &["--force"]).exits(2).says("no lane theirs");
    shop.sh("rm -rf ../shop.lanes/theirs && lanekeeper lane prune --landed").ok();
    assert!(git(&shop, "worktree list").contains("theirs"));
}

#[test]
fn a_lane_is_known_by_neither_its_path_nor_its_branch() {
    let shop = Sandbox::new();
    worked_lane(&shop, "a");
    git(&shop, "worktree move ../shop.lanes/a ../moved");
    git(&shop, "branch -m lane/a renamed");
    let lane = show(&shop, "a");
    assert_eq!(
        json!([lane["status"], lane["path"], lane["branch"]]),
        json!(["active", shop.home.join("moved"), "renamed"])
    );
    integrate(&shop, "a", &[]).ok();
    assert_eq!(shop.read("a.txt"), "a\n");
}

#[test]
fn a_missing_lane_is_resumed_from_its_branch_or_pruned() {
    let shop = Sandbox::new();
    let lane = worked_lane(&shop, "a");
    shop.sh("rm -rf ../shop.lanes/a").ok();
    assert_eq!(show(&shop, "a")["status"], "missing");
    shop.lk(&["lane", "resume", "a"]).ok();
    assert_eq!(lane.read("a.txt"), "a\n");

    shop.sh("rm -rf ../shop.lanes/a && lanekeeper lane prune --dry-run").ok().says("Would remove lane a");
    shop.lk(&["lane", "prune"]).ok().says("lane/a is kept");
    assert_eq!(shop.lk(&["lane", "list", "--all", "--json"]).ok().json()[0]["status"], "removed");
    shop.agent(&["--lane", "a"], "test -f a.txt").ok();
    assert_sound(&shop);
}

#[test]
fn drift_lists_what_changed_since_the_record() {
    let shop = Sandbox::new();
    let lane = new_lane(&shop, "a");
    lane.write("target/out", "ignored").lk(&["lane", "drift"]).ok().says("has not drifted");
    lane.write("README.md", "# new\n").write("odd\nname", "").sh("rm src/lib.rs; truncate -s 1G big").ok();
    let changes = shop.lk(&["lane", "drift", "a", "--json"]).exits(1).json()["changes"].clone();
    let expected = [("README.md", "modified"), ("odd\nname", "added"), ("src/lib.rs", "deleted"), ("big", "added")];
    assert_eq!(changes, json!(expected.map(|(path, change)| json!({ "path": path, "change": change }))));
    assert_eq!(git(&lane, "diff --cached --name-only"), "");

    lane.lk(&["lane", "drift", "--record"]).ok();
    git(&shop, "gc -q --prune=now");
    lane.lk(&["lane", "drift"]).ok();
    lane.sh("git commit -q --allow-empty -m empty && lanekeeper lane drift").exits(1).says("HEAD moved");
}

#[test]
fn diff_covers_commits_and_uncommitted_work_but_not_the_targets_own() {
    let shop = Sandbox::new();
    worked_lane(&shop, "a").write("loose", "1\n2\n");
    commit(&shop, "elsewhere", "x");
    let summary = shop.lk(&["lane", "diff", "a", "--json"]).ok().json();
    assert_eq!(
        json!([summary["added"], summary["files"][0]["path"], summary["files"][1]["path"]]),
        json!([3, "a.txt", "loose"])
    );
    shop.sh("lanekeeper lane diff a | git apply").ok();
    assert_eq!(shop.read("loose"), "1\n2\n");
}

#[test]
fn a_lane_is_handed_over_by_its_owner_or_a_person() {
    let shop = Sandbox::new();
    new_lane(&shop, "a");
    shop.lk(&["lane", "assign", "a", "Robin"]).ok();
    shop.agent(&["--lane", "b"], "lanekeeper lane assign a $LANEKEEPER_SESSION").exits(1).says("belongs to Robin");
    let lane = show(&shop, "a");
    assert_eq!(json!([lane["owner"]["name"], lane["creator"]["name"]]), json!(["Robin", "Dev"]));
    shop.lk(&["log"]).ok().says("lane-assigned");
}
