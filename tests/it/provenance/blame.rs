//! `blame`, and the lines that survive.

use serde_json::json;

use super::*;

fn blamed(sandbox: &Sandbox, arguments: &[&str]) -> Vec<Value> {
    sandbox.lk(&[&["blame", "--json"], arguments].concat()).ok().json()["lines"].as_array().unwrap().clone()
}

/// ada has lines 2 and 3 of `src/é x.txt`, which was `a.txt`. Line 4 is in a commit whose claim was edited.
fn renamed(config: &str) -> Sandbox {
    let sandbox = repository();
    agent(sandbox.user_config(config), "edit a.txt 1 ada; edit a.txt 2 ada; edit a.txt 3 ada; git commit -qam One");
    person(&sandbox, "mkdir src; git mv a.txt 'src/é x.txt'; edit src/* 1 person; git commit -qam Move");
    agent_named(sandbox.user_config(""), "bo", "edit 'src/é x.txt' 4 bo; git commit -qam Two").ok();
    tamper(&sandbox, "s/m1/m2/");
    sandbox
}

#[test]
fn each_line_has_its_maker_through_a_rename() {
    for config in PLACES {
        let sandbox = renamed(config);
        person(&sandbox, "edit src/* 5 \"$(printf 'new\\033[2J')\"");
        let lines = blamed(&sandbox.at("src"), &["é x.txt"]);
        let facts = |line: &Value| json!([line["line"], line["status"], line["agent"], line["model"], line["text"]]);
        let expected = json!([
            [1, "unsealed", null, null, "person"],
            [2, "verified", "ada", "m1", "ada"],
            [3, "verified", "ada", "m1", "ada"],
            [4, "forged", "bo", "m2", "bo"],
            [5, "uncommitted", null, null, "new\u{1b}[2J"],
        ]);
        assert_eq!(Value::from_iter(lines[..5].iter().map(facts)), expected);
        let null = "0".repeat(40);
        let ours: Vec<_> = lines.iter().map(|line| line["commit"].as_str().unwrap_or(&null)).collect();
        assert_eq!(ours.join("\n"), person(&sandbox, "git blame -ls --root src/* | cut -c1-40"));

        let shown = sandbox.lk(&["blame", "src/é x.txt", "-L", "3,+3"]);
        assert_eq!(
            shown.ok().says("verified     ada, m1  ").says("claims bo, m2").says("\\u{1b}").stdout.lines().count(),
            3
        );
        assert_eq!(blamed(&sandbox, &["a.txt", "--at", "HEAD~2", "-L1,1"])[0]["agent"], "ada");
    }
}

#[test]
fn what_cannot_be_blamed_is_named() {
    let sandbox = renamed("");
    person(&sandbox, "echo x > loose; echo x > ./-staged; : > empty; git add -- -staged empty");
    for file in ["loose", "absent", "src", ".", "../outside"] {
        sandbox.lk(&["blame", file]).exits(2).says("is not a file that git tracks");
    }
    sandbox.lk(&["blame", "b.txt", "-L", "90,95"]).exits(2).says("only 40 lines");
    sandbox.lk(&["blame", "b.txt", "--at", "nowhere"]).exits(2).says("names no commit");
    assert_eq!(blamed(&sandbox, &["--", "-staged"])[0]["status"], "uncommitted");
    assert!(blamed(&sandbox, &["empty"]).is_empty());
}

#[test]
fn a_summary_counts_the_lines_that_survive() {
    for config in PLACES {
        let sandbox = renamed(config);
        let at = |revision| {
            let totals = sandbox.lk(&["attribution", "--summary", "--json", "--at", revision]).ok().json();
            let totals = totals.as_array().unwrap().iter();
            Value::from_iter(totals.map(|it| json!([it["agent"], it["verified"], it["added"], it["surviving"]])))
        };
        assert_eq!(at("HEAD"), json!([["ada", true, 3, 2], ["bo", false, 1, 1]]));
        assert_eq!(at("HEAD~2"), json!([["ada", true, 3, 3]]));
        sandbox.lk(&["attribution", "--summary", "--at", "HEAD"]).ok().says("SURVIVING").says("unverified");
    }
}

#[test]
fn a_summary_counts_a_rebased_commit_once() {
    for config in PLACES {
        let sandbox = repository();
        person(
            sandbox.user_config(config),
            "git checkout -qb up; edit a.txt 7 up; git commit -qam Up; git checkout -q main",
        );
        agent(&sandbox, "edit a.txt 5 x; git commit -qam Same; edit b.txt 5 x; git commit -qam Same; git branch old");
        person(&sandbox, "git checkout -qb stale; git rebase -q up; git checkout -q main");
        agent(&sandbox, "git rebase -q up");
        let totals = json!([{"agent": "ada", "model": "m1", "verified": true, "commits": 2, "added": 2, "removed": 2}]);
        assert_eq!(sandbox.lk(&["attribution", "--summary", "--json"]).json(), totals);
        assert_eq!(
            sandbox.lk(&["attribution", "--summary", "--json", "--range", "main~..main"]).json()[0]["commits"],
            1
        );
    }
}
