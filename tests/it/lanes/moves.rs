//! A repository keeps its lanes, snapshots, sessions and trust when its folder is renamed or moved.

use serde_json::{Value, json};

use super::{assert_sound, configure, integrate, new_lane, show, worked_lane};
use crate::sandbox::Sandbox;

/// A repository with one of everything that is filed under its path.
fn busy_shop() -> Sandbox {
    let shop = Sandbox::new();
    shop.write(".git/info/exclude", ".lanekeeper.toml\n");
    configure(&shop, "mode = 'local-auto'");
    shop.person(&["init", "--agent", "claude"]).ok();
    worked_lane(&shop, "fix").write("draft", "in the lane");
    shop.agent(&["--lane", "fix"], "rm draft").ok();
    shop.write("notes", "mine").agent(&[], "rm notes").ok();
    shop
}

fn is_trusted(checkout: &Sandbox) -> bool {
    checkout.lk(&["check", "--json", "--", "ls"]).json()["mode"] == "local-auto"
}

fn lanes(checkout: &Sandbox) -> Value {
    let rows = checkout.lk(&["lane", "list", "--json"]).ok().json();
    rows.as_array().unwrap().iter().filter(|row| row["status"] != "unmanaged").map(|row| row["name"].clone()).collect()
}

#[track_caller]
fn assert_whole(moved: &Sandbox, lane: &str) {
    assert!(is_trusted(moved));
    assert_eq!(show(moved, "fix")["path"], moved.home.join(lane).to_str().unwrap());
    moved.lk(&["undo", "--yes"]).ok();
    assert_eq!(moved.read("notes"), "mine");
    let lane = moved.at(moved.home.join(lane));
    lane.lk(&["undo", "--yes"]).ok();
    assert_eq!(lane.read("draft"), "in the lane");
    lane.sh("rm draft").ok();
    integrate(moved, "fix", &[]).ok();
    assert_eq!(moved.read("fix.txt"), "fix\n");
    assert_sound(moved);
    moved.person(&["uninstall"]).ok();
    assert!(!moved.path(".claude").exists());
}

#[test]
fn everything_follows_each_kind_of_move() {
    for (moving, repository, lane) in [
        ("mv shop store", "store", "shop.lanes/fix"),
        ("mv shop store && git -C store worktree repair", "store", "shop.lanes/fix"),
        ("mv shop store && mv shop.lanes store.lanes", "store", "store.lanes/fix"),
        ("mkdir code && mv shop shop.lanes code", "code/shop", "code/shop.lanes/fix"),
        ("mv shop store && ln -s store shop", "store", "shop.lanes/fix"),
        ("cp -a shop store && rm -rf shop", "store", "shop.lanes/fix"),
        ("mv shop t && mkdir shop && mv t shop/app", "shop/app", "shop.lanes/fix"),
        ("mv shop store && mv shop.lanes/fix far && git -C store worktree repair ../far", "store", "far"),
    ] {
        let shop = busy_shop();
        shop.at("..").sh(moving).ok();
        let moved = shop.at(shop.home.join(repository));
        moved.lk(&["lane", "list"]).ok().says("has moved from");
        assert_eq!(moved.lk(&["lane", "list"]).stderr, "", "{moving}");
        assert_whole(&moved, lane);
        assert!(shop.cwd.is_symlink() || !shop.path("notes").exists(), "{moving}");
    }
}

#[test]
fn a_session_that_a_client_starts_finds_the_trust() {
    let shop = busy_shop();
    shop.at("..").sh("mv shop store").ok();
    let store = shop.at(shop.home.join("store"));
    store.with_var("CLAUDE_CODE_SESSION_ID", "one").with_path(shop.state().join("shims")).sh("git branch x").ok();
    let sessions = store.lk(&["session", "list", "--json"]).ok().json();
    assert_eq!(sessions.as_array().unwrap().last().unwrap()["mode"], "local-auto");
}

#[test]
fn a_repository_keeps_its_id_through_clones_and_other_state_folders() {
    let shop = busy_shop();
    let id = shop.read(".git/lanekeeper/id.json");
    shop.lk(&["lane", "new", "own", "--provider", "clone", "--from", "HEAD"]).ok();
    shop.agent(&["--lane", "own"], "true").ok();
    shop.with_var("LANEKEEPER_HOME", shop.home.join("other")).sh("lanekeeper run -- true && lanekeeper status").ok();
    assert_eq!(shop.read(".git/lanekeeper/id.json"), id);
    assert_eq!(shop.state().join("repositories").read_dir().unwrap().count(), 1);
}

#[test]
fn a_copy_takes_nothing_even_when_the_original_moves_later() {
    let shop = busy_shop();
    shop.at("..").sh("cp -a shop seen && cp -a shop unseen").ok();
    let [seen, unseen, store] = ["seen", "unseen", "store"].map(|name| shop.at(shop.home.join(name)));
    assert_eq!((lanes(&seen), is_trusted(&seen)), (json!([]), false));
    shop.at("..").sh("mv shop store").ok();
    assert_eq!(lanes(&store), json!(["fix"]));
    assert_eq!((lanes(&unseen), is_trusted(&unseen)), (json!([]), false));
    assert_whole(&store, "shop.lanes/fix");
}

#[test]
fn the_original_takes_back_what_a_backup_has_claimed() {
    let shop = busy_shop();
    shop.at("..").sh("cp -a shop backup && mv shop store").ok();
    shop.at(shop.home.join("shop.lanes/fix")).lk(&["lane", "list"]).exits(2).says("is not where it was");
    let (backup, store) = (shop.at(shop.home.join("backup")), shop.at(shop.home.join("store")));
    assert_eq!(lanes(&backup), json!(["fix"]));
    assert_eq!(lanes(&store), json!(["fix"]));
    assert_eq!(lanes(&backup), json!([]));
    assert_whole(&store, "shop.lanes/fix");
}

#[test]
fn a_new_clone_at_the_old_place_keeps_its_own() {
    let shop = busy_shop();
    shop.at("..").sh("mv shop store && git clone -q store shop").ok();
    new_lane(&shop, "fresh");
    shop.write("theirs", "new").agent(&[], "rm theirs").ok();
    assert_whole(&shop.at(shop.home.join("store")), "shop.lanes/fix");
    assert_eq!(lanes(&shop), json!(["fresh"]));
    shop.lk(&["undo", "--yes"]).ok();
    assert_eq!(shop.read("theirs"), "new");
}

#[test]
fn two_repositories_can_change_places() {
    let shop = busy_shop();
    shop.at("..").sh("git clone -q shop store").ok();
    let store = shop.at(shop.home.join("store"));
    new_lane(&store, "other");
    shop.at("..").sh("mv shop t && mv store shop && mv t store").ok();
    assert_eq!(lanes(&shop), json!(["other"]));
    assert_eq!(lanes(&store), json!(["fix"]));
    assert!(!is_trusted(&store));
    store.person(&["trust", "--yes"]).ok();
    assert_whole(&store, "shop.lanes/fix");
}

#[test]
fn a_copy_cannot_claim_a_lane_that_the_original_has_removed() {
    let shop = busy_shop();
    shop.at("..").sh("cp -a shop copy && rm copy/.git/lanekeeper/id.json").ok();
    shop.sh("git worktree remove ../shop.lanes/fix").ok();
    assert!(!shop.at("../copy").lk(&["lane", "list"]).stderr.contains("has moved"));
    assert!(is_trusted(&shop));
}

#[test]
fn an_agent_cannot_take_its_workspace_elsewhere() {
    let shop = busy_shop();
    let mut session = shop.session(&[]);
    shop.at("..").sh("mv shop store").ok();
    assert!(!session.sh("cd ~/store && lanekeeper status").stderr.contains("has moved"));
    assert_whole(&shop.at(shop.home.join("store")), "shop.lanes/fix");
}

#[test]
fn looking_at_a_repository_leaves_nothing_in_it() {
    let shop = Sandbox::new();
    shop.lk(&["lane", "list"]).ok();
    shop.lk(&["check", "--", "ls"]).ok();
    assert!(!shop.path(".git/lanekeeper").exists());
}
