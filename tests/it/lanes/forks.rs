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
