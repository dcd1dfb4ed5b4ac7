//! Removing a lane never loses work.

use super::*;

#[test]
fn removal_needs_the_exact_path_and_follows_no_link() {
    let shop = Sandbox::new();
    new_lane(&shop, "a");
    shop.write("../precious/file", "kept").sh("ln -s shop.lanes/a ../link").ok();
    shop.lk(&["lane", "remove", "a"]).exits(2).says("--confirm");
    for wrong in [".", "../shop.lanes", "../link", "a"] {
        shop.lk(&["lane", "remove", "a", "--confirm", wrong]).exits(2).says("not at that path");
    }
    shop.sh("ln -s ~/precious ../shop.lanes/a/out").ok();
    remove(&shop, "a", &["--force"]).ok();
    assert_no_lane(&shop);

    new_lane(&shop, "b");
    shop.sh("mv ../shop.lanes/b ../away && ln -s ~/precious ../shop.lanes/b").ok();
    remove(&shop, "b", &["--force"]).ok();
    assert_eq!(shop.read("../precious/file"), "kept");
    assert!(shop.path("../away/README.md").exists());
}

#[test]
fn unsaved_work_is_refused_and_forcing_saves_it_first() {
    let shop = Sandbox::new();
    let lane = worked_lane(&shop, "a");
    lane.write("README.md", "edited\n").write("draft", "new\n");
    remove(&shop, "a", &[]).exits(1).says("README.md").says("--force");
    let removed = remove(&shop, "a", &["--force"]).ok().json();
    assert!(!lane.cwd.exists());

    shop.lk(&["undo", removed["snapshot"].as_str().unwrap(), "--yes"]).ok();
    assert_eq!(show(&shop, "a")["status"], "active");
    assert_eq!([lane.read("README.md"), lane.read("draft")], ["edited\n", "new\n"]);
    assert_sound(&shop);
}

#[test]
fn ignored_files_that_are_no_caches_are_saved_or_the_lane_stays() {
    let shop = Sandbox::new();
    commit(&shop, ".gitignore", "target/\n*.db\n");
    let lane = new_lane(&shop, "a");
    lane.write("local.db", "rows").write("target/out", "built").sh("truncate -s 12G huge.db").ok();
    remove(&shop, "a", &["--force"]).exits(1).says("huge.db");
    lane.sh("rm huge.db").ok();
    let removed = remove(&shop, "a", &[]).ok().json();
    shop.lk(&["undo", removed["snapshot"].as_str().unwrap(), "--yes"]).ok();
    assert_eq!(lane.read("local.db"), "rows");
    assert_eq!(git(&lane, "status --short --branch --ignored"), "## lane/a\n!! local.db");
    remove(&shop, "a", &[]).ok();
    assert_no_lane(&shop);
}

#[test]
fn a_lane_with_a_live_owner_is_not_removed() {
    let shop = Sandbox::new();
    let mut owner = shop.session(&["--lane", "a", "--agent", "busy-bot"]);
    owner.sh("true").ok();
    let line = "lanekeeper lane remove a --confirm ../a --force";
    shop.agent(&["--lane", "b", "--mode", "allow-all"], line).exits(1).says("in use by busy-bot");
    remove(&shop, "a", &["--force"]).exits(1).says("busy-bot");
    drop(owner);
    git(&shop, "worktree lock --reason on-a-stick ../shop.lanes/a");
    remove(&shop, "a", &[]).exits(1).says("on-a-stick");
    git(&shop, "worktree unlock ../shop.lanes/a");
    remove(&shop, "a", &[]).ok();
}

#[test]
fn the_branch_is_kept_unless_it_has_landed() {
    let shop = Sandbox::new();
    for name in ["open", "merged", "squashed", "detached"] {
        worked_lane(&shop, name);
    }
    integrate(&shop, "merged", &[]).ok();
    integrate(&shop, "squashed", &["--strategy", "squash"]).ok();
    let detached = shop.at("../shop.lanes/detached");
    git(&detached, "switch -q --detach main");
    commit(&detached, "stray", "x");
    let stray = git(&detached, "rev-parse HEAD");
    remove(&shop, "detached", &[]).ok();
    assert!(git(&shop, &format!("branch --contains {stray}")).contains("lane/detached-detached"));

    assert_eq!(shop.lk(&["lane", "prune", "--landed", "--json"]).ok().json().as_array().unwrap().len(), 2);
    assert_eq!(remove(&shop, "open", &[]).ok().json()["branch_kept"], true);
    assert_eq!(git(&shop, "branch --list lane/open lane/merged lane/squashed"), "  lane/open");
    assert_sound(&shop);
}

#[test]
fn a_lane_can_be_removed_from_inside() {
    let shop = Sandbox::new();
    new_lane(&shop, "a").sh("lanekeeper lane remove a --confirm \"$PWD\"").ok();
    assert_no_lane(&shop);
}

#[test]
fn retention_is_applied_when_the_session_ends() {
    let shop = Sandbox::new();
    let work = "echo x > x && git add x && git commit -qm x";
    for (name, retention, script, status) in [
        ("a", "explicit", work, "active"),
        ("b", "always-keep", work, "active"),
        ("c", "keep-on-failure", work, "removed"),
        ("d", "keep-on-failure", "exit 3", "active"),
        ("e", "keep-on-failure", "echo unsaved > x", "active"),
        ("f", "always-remove", "echo unsaved > x; exit 3", "removed"),
    ] {
        let ran = shop.agent(&["--lane", name, "--retention", retention], script);
        ran.exits(if script.ends_with("exit 3") { 3 } else { 0 });
        assert_eq!(show(&shop, name)["status"], status, "{ran}");
    }
    assert_eq!(git(&shop, "show lane/c:x"), "x");
    shop.lk(&["snapshots"]).ok().says("lane remove f");
}
