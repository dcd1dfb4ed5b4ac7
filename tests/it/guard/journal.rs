//! The journal: what it holds, what it hides, and that tampering shows.

use serde_json::Value;

use super::with_dropdb;
use crate::sandbox::Sandbox;

fn entries(sandbox: &Sandbox, filters: &[&str]) -> Vec<Value> {
    sandbox.lk(&[&["log", "--json"], filters].concat()).ok().json().as_array().unwrap().clone()
}

#[test]
fn decisions_above_tier_0_are_kept_without_their_secrets() {
    let sandbox = with_dropdb();
    let id =
        sandbox.agent(&[], "git status; git tag v1; dropdb --password=hunter2 postgres://me:hunter2@db/shop").request();
    sandbox.person(&["approve", &id, "--yes"]).ok();
    sandbox.agent(&["--mode", "suggest"], "git tag v2").exits(126);
    sandbox.sh("grep -r hunter2 ~/.local").exits(1);

    let commands = |filters: &[&str]| -> Vec<String> {
        entries(&sandbox, filters)
            .iter()
            .filter_map(|entry| Some(entry["command"].as_str()?[..10].to_owned()))
            .collect()
    };
    assert_eq!(commands(&["--decision", "allow"]), ["git tag v1"]);
    assert_eq!(commands(&["--tier", "1"]), ["git tag v1", "git tag v2"]);
    let last = entries(&sandbox, &["-n", "1"]);
    assert_eq!(commands(&["--session", last[0]["session"].as_str().unwrap()]), ["git tag v2"]);
    assert_eq!(commands(&["--since", "1h"]).len(), 4);
    assert_eq!(commands(&["--until", "2020-01-31"]).len() + commands(&["--lane", "x"]).len(), 0);
    assert!(entries(&sandbox, &[]).iter().any(|entry| entry["event"] == "approved" && entry["request"] == *id));
}

#[test]
fn an_edited_removed_or_truncated_entry_shows_and_keeps_showing() {
    type Edit = fn(&str) -> String;
    let edits: [Edit; 5] = [
        |text| text.replace("tag v2", "tag v9"),
        |text| text.split_inclusive('\n').filter(|line| !line.contains("tag v2")).collect(),
        |text| text.split_inclusive('\n').skip(1).collect(),
        |text| text.split_inclusive('\n').take(3).collect(),
        |text| text[..text.len() - 9].to_owned(),
    ];
    for edit in edits {
        let sandbox = Sandbox::new();
        sandbox.agent(&[], "git tag v1; git tag v2; git tag v3").ok();
        sandbox.lk(&["log", "verify"]).ok().says("5 entries");
        let segment = sandbox.state().join("journal/000000000000.jsonl");
        sandbox.write(&segment, edit(&sandbox.read(&segment)));
        sandbox.lk(&["log", "verify"]).exits(1).says("broken");
        sandbox.agent(&[], "git tag v4").ok();
        assert_eq!(sandbox.lk(&["log", "verify", "--json"]).exits(1).json()["ok"], false);
    }
}

#[test]
fn thirty_two_processes_at_once_lose_no_entry() {
    let sandbox = Sandbox::new();
    let script = "for i in $(seq 32); do lanekeeper run -- /bin/sh -c \"for j in 1 2 3 4 5; do rm -f gone-$i-\\$j; done\" & done; wait";
    assert_eq!(sandbox.sh(script).ok().stderr, "");
    assert_eq!(entries(&sandbox, &["--tier", "1"]).len(), 160);
    sandbox.lk(&["log", "verify"]).ok();
}
