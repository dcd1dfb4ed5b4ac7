//! A session's checkpoint, and forks from it.

use super::*;

#[test]
fn a_fork_has_the_journal_and_the_files_of_the_checkpoint() {
    let shop = Sandbox::new();
    let mut agent = shop.session(&["--lane", "a", "--task", "T-1"]);
    agent.sh("echo 1 > done && git add done && git commit -qm done && echo 1 > staged && git add staged").ok();
    agent.sh("echo 2 >> staged && touch loose && lanekeeper session note early").ok();
    let status = agent.sh("git status --short").ok().text();
    let checkpoint = agent.sh("lanekeeper session checkpoint --json").ok().json();
    let entries = agent.sh("lanekeeper session show --json").ok().json()["entries"].clone();
    agent.sh("git reset -q --hard main && rm loose && lanekeeper session note late").ok();
    shop.sh("git reflog expire --expire=now --all && git gc -q --prune=now").ok();

    let source = checkpoint["session"].as_str().unwrap();
    let fork = shop.lk(&["session", "fork", source, "--label", "Try B!", "--json"]).ok().json();
    assert_eq!([&fork["checkpoint"], &fork["entries"]], [&checkpoint["checkpoint"], &entries]);
    assert_eq!([&fork["lane"]["reason"], &fork["lane"]["target"]], ["conversation-fork", "main"]);
    let name = fork["lane"]["name"].as_str().unwrap();
    assert!(name.starts_with("try-b-"));
    let lane = shop.at(fork["lane"]["path"].as_str().unwrap());
    assert_eq!([git(&lane, "status --short"), lane.read("done"), lane.read("staged")], [&*status, "1\n", "1\n2\n"]);

    let inside = shop.agent(&["--lane", name], "lanekeeper session show --json").ok().json();
    assert_eq!([&inside["id"], &inside["forked_from"]], [&fork["session"], &checkpoint["session"]]);
    assert_eq!([&inside["task"], &inside["state"], &inside["notes"][0]["text"]], ["T-1", "running", "early"]);
    assert_eq!(inside["notes"].as_array().unwrap().len(), 1);
    assert_sound(&shop);
}

#[test]
fn a_fork_that_cannot_be_made_says_why_and_leaves_nothing() {
    let shop = Sandbox::new();
    shop.lk(&["session", "fork", "0123abcd"]).exits(2).says("there is no session 0123abcd");
    let id = shop.agent(&[], "echo $LANEKEEPER_SESSION").ok().text();
    shop.lk(&["session", "fork", &id]).exits(2).says("has no checkpoint");
    shop.lk(&["session", "checkpoint", &id]).ok();
    shop.agent(&[], &format!("lanekeeper session fork {id}")).exits(2).says("its own session");

    shop.user_config("lanes.setup = ['false']").lk(&["session", "fork", &id]).exits(2).says("set-up");
    assert_no_lane(&shop);
    assert!(!shop.lk(&["session", "list", "--json"]).ok().stdout.contains("\"forked_from\":\""));
}

/// All that a fork should have of its source.
const STATE: &str = "git rev-parse HEAD; git status --short --ignored; git ls-files --stage; git diff; \
    cat loose .env 2>/dev/null; find . -type f -perm -100 -not -path './.git/*'";
const MESS: &str = "echo 1 > done && git add done && git commit -qm done && echo 1 > staged && git add staged && \
    echo 2 >> staged && echo 3 > loose && chmod +x loose && echo 4 > .env && rm src/lib.rs";

fn fork(shop: &Sandbox, session: &str, name: &str, words: &[&str]) -> Output {
    shop.lk(&[&["session", "fork", session, "--lane", name, "--json"], words].concat())
}

fn state(checkout: &Sandbox) -> String {
    checkout.sh(STATE).ok().text()
}

fn latest_point(checkout: &Sandbox) -> String {
    checkout.lk(&["timeline", "--json"]).ok().json()[0]["id"].as_str().unwrap().to_owned()
}

#[test]
fn a_fork_from_a_point_has_its_state_and_leaves_the_source_alone() {
    let shop = Sandbox::new();
    let start = state(&shop);
    let mut agent = shop.session(&["--mode", "local-auto"]);
    let id = agent.sh("echo $LANEKEEPER_SESSION").ok().text();
    agent.sh(&format!("lanekeeper session note early && {MESS}")).ok();
    shop.agent(&[], "true").ok();
    let (point, then) = (latest_point(&shop), state(&shop));
    agent.sh("lanekeeper session note late").ok();
    shop.sh("git reset -q --hard HEAD~ && git clean -qfdx && echo later > later").ok();
    shop.agent(&[], "true").ok();
    shop.sh("git reflog expire --expire=now --all && git gc -q --prune=now").ok();
    let now = state(&shop);

    let forked = fork(&shop, &id, "b", &["--at", &point]).ok().json();
    assert_eq!([&forked["point"], &forked["checkpoint"]], [&Value::from(point), &Value::Null]);
    let lane = shop.at("../shop.lanes/b");
    assert_eq!([state(&lane), git(&lane, "branch --show-current"), state(&shop)], [&*then, "lane/b", &*now]);
    let notes = &shop.lk(&["session", "show", forked["session"].as_str().unwrap(), "--json"]).ok().json()["notes"];
    assert_eq!((notes.as_array().unwrap().len(), &notes[0]["text"]), (1, &"early".into()));
    shop.lk(&["lane", "drift", "b"]).ok();
    lane.lk(&["undo", "--yes"]).exits(2).says("no snapshot");

    fork(&shop, &id, "c", &["--at", "start"]).ok();
    assert_eq!(state(&shop.at("../shop.lanes/c")), start);
    assert_sound(&shop);
}

#[test]
fn points_and_checkpoints_outlive_their_lane() {
    let shop = Sandbox::new();
    let line = format!("{MESS} && lanekeeper session checkpoint --json");
    let checkpoint = shop.agent(&["--lane", "a", "--mode", "local-auto"], &line).ok().json();
    let [id, point] = ["session", "point"].map(|field| checkpoint[field].as_str().unwrap());
    let then = state(&shop.at("../shop.lanes/a"));
    shop.lk(&["lane", "remove", "a", "--confirm", "../shop.lanes/a", "--force"]).ok();
    for (name, words) in [("b", &[][..]), ("c", &["--at", point])] {
        assert_eq!(fork(&shop, id, name, words).ok().json()["point"], point);
        assert_eq!(state(&shop.at(format!("../shop.lanes/{name}"))), then);
    }
    assert_sound(&shop);
}

#[test]
fn a_checkpoint_needs_no_point() {
    let shop = Sandbox::new();
    let line = "echo x > loose && lanekeeper session checkpoint >&2 && echo $LANEKEEPER_SESSION";
    let lost = shop.agent(&[], line).ok().says("at point").text();
    std::fs::remove_dir_all(shop.state().join("snapshots")).unwrap();
    fork(&shop, &lost, "a", &[]).ok().says("is gone");
    let off = shop.user_config("snapshots.timeline = false").agent(&[], line).ok().text();
    assert_eq!(fork(&shop, &off, "b", &[]).ok().json()["point"], Value::Null);
    assert_eq!([shop.read("../shop.lanes/a/loose"), shop.read("../shop.lanes/b/loose")], ["x\n", "x\n"]);
    fork(&shop, &off, "c", &["--at", "start"]).exits(2).says("no timeline");
}

#[test]
fn a_point_that_cannot_be_forked_from_leaves_nothing() {
    let shop = Sandbox::new();
    let id = shop.write("loose", "only here").agent(&[], "echo $LANEKEEPER_SESSION").ok().text();
    fork(&shop, &id, "a", &["--at", "ffff0000"]).exits(2).says("there is no point");
    fork(&shop, &id, "a", &["--at", "3h"]).exits(2).says("before the first point");
    shop.agent(&[], &format!("lanekeeper session fork {id} --at start")).exits(2).says("its own session");
    shop.at(shop.state()).sh("rm -f $(grep -rl 'only here' snapshots)").ok();
    fork(&shop, &id, "a", &["--at", "start"]).exits(2).says("could not all be written");
    assert_no_lane(&shop);
}

#[test]
fn a_fork_cannot_finish_its_sources_rebase() {
    let shop = Sandbox::new();
    shop.sh("git switch -qc topic && echo a > README.md && git commit -qam a && git switch -q main").ok();
    shop.sh("echo b > README.md && git commit -qam b && git rebase topic").exits(1);
    let id = shop.agent(&[], "echo $LANEKEEPER_SESSION").ok().text();
    fork(&shop, &id, "a", &["--at", "start"]).ok().says("rebase");
    let lane = shop.at("../shop.lanes/a");
    assert_eq!([state(&lane), git(&lane, "branch --show-current")], [&*state(&shop), "lane/a"]);
    lane.sh("git rebase --abort").exits(128);
}

#[test]
fn a_fork_has_the_work_in_a_submodule_and_keeps_what_every_lane_is_given() {
    let shop = Sandbox::new();
    shop.sh("git init -q ../lib && cd ../lib && echo 1 > f && git add f && git commit -qm one").ok();
    shop.sh("git -c protocol.file.allow=always submodule -q add ../lib lib").ok();
    commit(&shop, ".worktreeinclude", ".env\n");
    shop.sh("git commit -q --allow-empty -m lib && cd lib && echo 2 > f && git commit -qam two && echo 3 > f").ok();
    let id = shop.agent(&[], "echo $LANEKEEPER_SESSION").ok().text();
    shop.write(".env", "later").write("lib/f", "later");
    fork(&shop, &id, "a", &["--at", "start"]).ok();
    let lane = shop.at("../shop.lanes/a");
    assert_eq!([lane.read("lib/f"), lane.read(".env"), shop.read("lib/f")], ["3\n", "later", "later"]);
    assert_eq!(git(&lane, "-C lib log -1 --format=%s"), "two");
}
