//! A lane's session stays in its lane.

use super::*;

#[test]
fn other_checkouts_are_read_only() {
    let shop = Sandbox::new();
    let other = new_lane(&shop, "b");
    let mut agent = shop.session(&["--lane", "a", "--mode", "allow-all-local"]);
    agent.sh("git -C ../../shop log --oneline && git -C ../b status").ok();
    shop.write("README.md", "a person's edit\n");
    for line in ["git -C ../../shop commit -am x", "rm ../b/README.md", "(cd ../b && git switch -c x)"] {
        agent.sh(line).exits(126).says("another checkout").says("shop.lanes/a");
    }
    assert_eq!([git(&shop, "log --format=%s"), other.read("README.md")], ["Start", "# shop\n"]);
    agent.sh("git init -q $TMPDIR/scratch && git -C $TMPDIR/scratch commit -q --allow-empty -m x").ok();
    agent.sh("(cd ../b && lanekeeper run -- rm README.md)").exits(126);
    agent.sh("lanekeeper run --lane b -- true").exits(1).says("belongs to Dev");
    agent.sh("lanekeeper lane stash save --lane b").exits(1).says("another checkout");
    agent.sh("lanekeeper lane remove b --confirm ../b").exits(1).says("another checkout");
}

#[test]
fn branches_belong_to_lanes_by_record_and_not_by_name() {
    let shop = Sandbox::new();
    shop.lk(&["lane", "new", "b", "--branch", "feature"]).ok();
    commit(&shop.at("../shop.lanes/b"), "b", "b");
    remove(&shop, "b", &[]).ok();
    let mut agent = shop.session(&["--lane", "a"]);
    agent.sh("git branch -D feature").exits(126).says("the branch of lane b");
    agent.sh("git update-ref refs/heads/main HEAD").exits(126).says("lane integrate");
    git(&shop, "switch -qc elsewhere");
    for line in [
        "git fetch . HEAD:main",
        "git branch -f main",
        "git checkout -B main",
        "git branch -M main",
        "git branch -C main",
    ] {
        agent.sh(line).exits(126).says("lane integrate");
    }
    agent.sh("git switch -q main && git commit --allow-empty -m x").exits(126).says("lane integrate");
    agent
        .sh("git switch -q lane/a && git branch lane/mine && git branch -f lane/mine HEAD && git branch -d lane/mine")
        .ok();
    agent.sh("echo x >> README.md && git restore README.md && git commit -q --allow-empty -m x").ok();
}

#[test]
fn any_session_that_starts_in_a_lane_is_bound_to_it() {
    let shop = Sandbox::new();
    let lane = new_lane(&shop, "a").at("src");
    lane.lk(&["check", "--", "git -C ../../../shop commit -m x"]).exits(1).says("another checkout");
    lane.lk(&["check", "--", "/usr/bin/git stash"]).exits(1).says("shared by all lanes");
    lane.lk(&["check", "--", "git stash"]).ok();
    assert_eq!(lane.agent(&[], "lanekeeper session show --json").ok().json()["lane"], "a");
    assert_eq!(lane.with_var("CODEX_THREAD_ID", "t1").lk(&["session", "show", "--json"]).ok().json()["lane"], "a");
}

#[test]
fn an_agent_lands_its_own_lane_and_asks_for_any_other() {
    let shop = Sandbox::new();
    worked_lane(&shop, "b");
    worked_lane(&shop, "a");
    git(&shop, "branch release");
    let mut agent = shop.session(&["--lane", "a"]);
    agent.sh("lanekeeper lane integrate --into release").exits(1).says("not its target");
    agent.sh("lanekeeper lane integrate").ok();

    let request = agent.sh("lanekeeper lane integrate b").exits(1).request();
    shop.person(&["approve", &request, "--yes"]).ok();
    commit(&shop.at("../shop.lanes/b"), "later", "not approved");
    let request = agent.sh("lanekeeper lane integrate b").exits(1).request();
    shop.person(&["approve", &request, "--yes"]).ok();
    agent.sh("lanekeeper lane integrate b").ok();
    assert!(shop.path("a.txt").exists() && shop.path("b.txt").exists());

    worked_lane(&shop, "c");
    shop.agent(&["--lane", "c", "--mode", "safe"], "lanekeeper lane integrate").exits(1).says("lanekeeper approve");
    shop.agent(&["--mode", "suggest"], "lanekeeper lane new d").exits(1);
}

#[test]
fn an_agent_runs_sub_agents_in_lanes_of_its_making() {
    let shop = Sandbox::new();
    let child = "lanekeeper run --lane child -- sh -c 'echo x > x && git add x && git commit -qm x && lanekeeper lane integrate'";
    let ran = shop
        .agent(&["--lane", "parent"], &format!("{child} && cat x && lanekeeper lane remove child --confirm ../child"));
    ran.ok().says("lane/parent is at");
    assert_eq!(show(&shop, "child")["reason"], "subagent-lane");
    assert!(!shop.path("x").exists());
}

#[test]
fn a_lane_of_the_same_name_in_another_repository_is_not_yours() {
    let shop = Sandbox::new();
    shop.sh("git clone -q . ../other").ok();
    let other = shop.at("../other");
    new_lane(&other, "fix");
    for command in ["assign fix me", "resume fix", "drift fix --record"] {
        shop.agent(&["--lane", "fix"], &format!("cd ~/other && lanekeeper lane {command}")).exits(1).says("belongs to");
    }
    assert_eq!(show(&other, "fix")["owner"]["name"], "Dev");
}

#[test]
fn other_spellings_are_judged_as_the_plain_ones() {
    let shop = Sandbox::new();
    let lane = worked_lane(&shop, "a");
    git(&shop, "config alias.unstash 'stash pop'");
    for line in [
        "/usr/bin/git stash pop",
        "/usr/bin/git -C . stash pop",
        "/usr/bin/git unstash",
        "cd / && /usr/bin/git -c a.b=c -C ~/shop.lanes/a stash",
        "git branch -f main HEAD",
        "git push . HEAD:main",
        "git fetch . 'refs/heads/lane/*:refs/heads/*'",
    ] {
        lane.lk(&["check", "--mode", "allow-all", "--", line]).exits(1).says("This session works in lane a");
    }
    lane.lk(&["check", "--", "git -C . stash pop"]).ok();
}

#[test]
fn a_dirty_source_is_a_refusal_whichever_command_makes_the_lane() {
    let shop = Sandbox::new();
    shop.write("README.md", "edited");
    shop.lk(&["lane", "new", "a"]).exits(1).says("uncommitted changes");
    shop.agent(&["--lane", "a"], "true").exits(1).says("uncommitted changes");
}
