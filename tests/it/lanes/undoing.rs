//! Taking a landing back with `undo`.

use super::*;

fn undo(checkout: &Sandbox) -> Output {
    checkout.lk(&["undo", "--yes"])
}

fn state(shop: &Sandbox) -> String {
    git(shop, "rev-parse main HEAD && git status --short && git ls-files -s && git diff HEAD && ls -R")
}

fn is_integrated(shop: &Sandbox) -> bool {
    show(shop, "a")["integration"] == "integrated"
}

#[test]
fn every_kind_of_landing_comes_back_and_can_land_again() {
    for (strategy, branch) in [("ff-only", "main"), ("merge", "main"), ("squash", "main"), ("merge", "other")] {
        let shop = Sandbox::new();
        commit(&shop, "f", "file\n");
        let lane = worked_lane(&shop, "a");
        lane.sh("git rm -q f && mkdir f && echo 1 > f/x && echo 2 >> src/lib.rs && git add . && git commit -qm More")
            .ok();
        shop.sh(&format!("git checkout -qB {branch} && echo 1 >> README.md && git add . && echo 2 >> README.md")).ok();
        let before = state(shop.write("notes", "mine"));
        integrate(&shop, "a", &["--strategy", strategy]).ok();
        let after = state(&shop);
        for (expected, has_landed) in [(&before, false), (&after, true), (&before, false)] {
            undo(&shop).ok().says("Restored.");
            assert_eq!((&state(&shop), is_integrated(&shop)), (expected, has_landed), "{strategy} on {branch}");
            shop.sh("git reflog expire --expire=now --all && git gc -q --prune=now").ok();
        }
        integrate(&shop, "a", &["--strategy", strategy]).ok();
        assert_eq!((git(&shop, "show main:a.txt"), is_integrated(&shop)), ("a".into(), true));
        assert_sound(&shop);
    }
}

#[test]
fn a_second_squash_can_land_again() {
    let shop = Sandbox::new();
    let lane = worked_lane(&shop, "a");
    integrate(&shop, "a", &["--strategy", "squash"]).ok();
    commit(&lane, "a.txt", "changed\n");
    integrate(&shop, "a", &["--strategy", "squash"]).ok();
    undo(&shop).ok();
    integrate(&shop, "a", &["--strategy", "squash"]).ok();
    assert_eq!(shop.read("a.txt"), "changed\n");
}

#[test]
fn it_is_refused_rather_than_take_more_than_the_landing() {
    for (later, why) in [
        ("git push -q", "git revert -m 1"),
        ("git commit -q --allow-empty -m Later", "Later"),
        ("echo mine >> a.txt", "uncommitted work"),
        ("lanekeeper undo --yes && lanekeeper undo --yes && git push -q", "has been pushed"),
        ("lanekeeper undo --yes && git commit -q --allow-empty -m Later", "Later"),
    ] {
        let shop = Sandbox::new().with_origin();
        worked_lane(&shop, "a");
        integrate(&shop, "a", &["--strategy", "merge"]).ok();
        shop.sh(later).ok();
        let before = state(&shop);
        undo(&shop).exits(1).says(why);
        assert_eq!(state(&shop), before, "{later}");
    }
}

#[test]
fn a_lane_that_was_pushed_for_review_has_not_published_its_landing() {
    let shop = Sandbox::new().with_origin();
    git(&worked_lane(&shop, "a"), "push -q origin HEAD");
    integrate(&shop, "a", &[]).ok();
    undo(&shop).ok();
    assert!(!shop.path("a.txt").exists());
}

#[test]
fn a_lanes_agent_may_not_move_the_target_back() {
    for branch in ["main", "other"] {
        let shop = Sandbox::new();
        worked_lane(&shop, "a");
        git(&shop, &format!("checkout -qB {branch}"));
        integrate(&shop, "a", &[]).ok();
        let id = shop.lk(&["snapshots", "--json"]).json()[0]["id"].as_str().unwrap().to_owned();
        let tried = shop.agent(&["--lane", "a", "--mode", "worktree-auto"], &format!("lanekeeper undo --yes {id}"));
        assert!(tried.code != Some(0) && is_integrated(&shop), "{tried}");
    }
}
