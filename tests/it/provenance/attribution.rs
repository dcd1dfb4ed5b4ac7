//! `attribution`, and the index behind it.

use serde_json::json;

use super::*;

fn history() -> Sandbox {
    let sandbox = repository();
    agent(
        &sandbox,
        "edit a.txt 5 five; seq 3 >new; git add .; git commit -qm One; git rm -q b.txt; git commit -qm Two",
    );
    let flags = ["--agent", "bob", "--model", "m2", "--mission", "pay", "--task", "it's; 100%"];
    sandbox.agent(&flags, "edit a.txt 20 twenty && git commit -qam Three").ok();
    sandbox
}

#[track_caller]
fn subjects(sandbox: &Sandbox, filter: &[&str]) -> Vec<String> {
    let found = sandbox.lk(&[&["attribution", "--json"], filter].concat()).ok().json();
    found.as_array().unwrap().iter().map(|one| one["subject"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn commits_are_found_by_each_claim() {
    let sandbox = history();
    let one = sandbox.lk(&["attribution", "HEAD~2", "--json"]).ok().json();
    assert_eq!([&one["agent"], &one["verified"], &one["added"]], [&json!("ada"), &json!(true), &json!(4)]);
    assert_eq!(subjects(&sandbox, &[]), ["Three", "Two", "One"]);
    assert_eq!(subjects(&sandbox, &["--agent", "ada"]), ["Two", "One"]);
    assert_eq!(subjects(&sandbox, &["--session", one["session"].as_str().unwrap()]), ["Two", "One"]);
    for filter in [["--model", "m2"], ["--mission", "pay"], ["--task", "it's; 100%"]] {
        assert_eq!(subjects(&sandbox, &filter), ["Three"]);
    }
    assert_eq!(subjects(&sandbox, &["--agent", "ada", "--model", "m2"]), [""; 0]);
    assert_eq!(subjects(&sandbox, &["--task", "' OR 1=1 --"]), [""; 0]);
    sandbox.lk(&["attribution", "HEAD~3"]).ok().says("unsealed");
}

#[test]
fn the_summary_keeps_unverified_claims_apart() {
    let sandbox = history();
    tamper(&sandbox, "s/Name: bob/Name: ada/; s/Model: m2/Model: m1/");
    let expected = json!([
        { "agent": "ada", "model": "m1", "verified": true, "commits": 2, "added": 4, "removed": 41 },
        { "agent": "ada", "model": "m1", "verified": false, "commits": 1, "added": 1, "removed": 1 },
    ]);
    assert_eq!(sandbox.lk(&["attribution", "--summary", "--json"]).ok().json(), expected);
    sandbox.lk(&["attribution"]).ok().says("unverified (forged)");
    assert_eq!(subjects(&sandbox, &["--verified"]), ["Two", "One"]);
}

#[test]
fn the_index_follows_rewrites_fetches_and_keys() {
    let sandbox = history();
    person(&sandbox, "git clone -q . ../clone");
    let clone = sandbox.at("../clone");
    assert_eq!(subjects(&clone, &[]), subjects(&sandbox, &[]));

    agent(&sandbox, "edit a.txt 21 more; git commit -qa --amend -m Redone");
    person(&sandbox, "git reflog expire --expire=now --all; git gc -q --prune=now");
    assert_eq!(subjects(&sandbox, &[]), ["Redone", "Two", "One"]);
    assert_eq!(subjects(&sandbox, &["--task", "it's; 100%"]), ["Redone"]);
    person(&clone, "git fetch -q");
    assert_eq!(subjects(&clone, &[]), ["Redone", "Three", "Two", "One"]);
    person(&clone, "git reset -q --hard origin/main");
    assert_eq!(subjects(&clone, &[]), ["Redone", "Two", "One"]);

    let key = sandbox.person(&["key", "export"]).ok().text();
    std::fs::remove_file(sandbox.state().join("keys/seal.json")).unwrap();
    assert_eq!(subjects(&sandbox, &["--verified"]).len(), 0);
    assert_eq!(subjects(&sandbox.with_var("LANEKEEPER_SEAL_KEY", key), &["--verified"]).len(), 3);
}

#[test]
fn deleting_or_damaging_the_index_loses_nothing() {
    let sandbox = history();
    let all = || sandbox.lk(&["attribution", "--json"]).ok().text();
    let (before, folder) = (all(), sandbox.state().join("attribution"));
    for file in std::fs::read_dir(&folder).unwrap() {
        std::fs::write(file.unwrap().path(), "not a database".repeat(100)).unwrap();
    }
    assert_eq!(all(), before);
    std::fs::remove_dir_all(&folder).unwrap();
    assert_eq!(all(), before);
}
