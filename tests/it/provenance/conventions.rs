//! Messages that fit a project's conventions: their width, and its own trailers.

use super::*;
use crate::outside::{provide, provide_node};

const ALSO: &str = "[provenance]\nalso = [\"Assisted-by: {agent}:{model}\", \"Refs: {task}\"]\n";

fn trailers(sandbox: &Sandbox, key: &str) -> String {
    person(sandbox, &format!("git log -1 --format='%(trailers:key={key},valueonly,unfold)'"))
}

#[test]
fn commitlint_passes_what_is_sealed_amended_merged_and_squashed() {
    for shares_key in [false, true] {
        let sandbox = repository();
        if !provide(&sandbox, "commitlint") || !provide_node(&sandbox) {
            return;
        }
        sandbox.user_config(ALSO);
        shares_key.then(|| person(&sandbox, "lanekeeper key share; rm -r .lanekeeper"));
        person(&sandbox, "git tag start");
        let (task, mission) = ("a long task ".repeat(20), "x'".repeat(100));
        let run = |flags: &[&str], script: &str| {
            let named = ["--mode", "allow-all", "--model", "m1", "--task", &task, "--mission", &mission];
            sandbox.agent(&[&named, flags].concat(), &format!("set -e\n{script}")).ok();
        };
        run(&[], "edit a.txt 5 x; git commit -qam 'fix: one'; edit a.txt 6 x; git commit -qam 'fix: two'");
        run(&[], "edit a.txt 7 x; git commit -qa --amend --no-edit");
        run(&[], "git checkout -qb side HEAD~; edit b.txt 1 x; git commit -qam 'fix: side'; git checkout -q main");
        run(&[], "git merge -q --no-edit side");
        for strategy in ["squash", "merge"] {
            let long = format!("feat: {}", "long ".repeat(18) + "end!");
            for subject in ["fix: in a lane", &long] {
                run(&["--lane", strategy], &format!("echo x >> {strategy}; git add .; git commit -qm '{subject}'"));
            }
            sandbox.person(&["lane", "integrate", strategy, "--strategy", strategy]).ok();
        }

        sandbox.lk(&["verify", "--require-seal", "start.."]).ok().says("8 verified");
        let messages = person(&sandbox, "git log --format=%B start..");
        assert_eq!(messages.lines().find(|line| line.chars().count() > 100), None);
        assert!(messages.contains("Agent-Includes") && messages.contains("key=ed25519") == shares_key);
        let config = std::fs::canonicalize(sandbox.root.join("bin/commitlint")).unwrap();
        let config = config.ancestors().find(|it| it.ends_with("@commitlint")).unwrap().join("config-conventional");
        let lint = format!("commitlint --from start --strict --extends {}/lib/index.js", config.display());
        sandbox.sh(&lint).ok();
        assert!(sandbox.sh(&format!("git commit -q --allow-empty -m Wrong && {lint}")).stdout.contains("type-empty"));
    }
}

#[test]
fn a_folded_value_reads_back_whole_and_is_found() {
    let sandbox = repository();
    let (task, mission) = ("some words ".repeat(20) + "end", "m".repeat(150));
    sandbox.agent(&["--task", &task, "--mission", &mission], "edit a.txt 5 x; git commit -qam One").ok();
    assert_eq!(
        (trailers(&sandbox, "Agent-Task"), &head(&sandbox)["claims"]["task"]),
        (task.clone(), &task.clone().into())
    );
    let found = sandbox.lk(&["attribution", "--json", "--task", &task, "--mission", &mission]).json();
    assert_eq!(found[0]["status"], "verified");
}

#[test]
fn git_sees_the_trailers_after_an_address() {
    let Some(newer) = with_newer_git() else { return };
    for sandbox in [newer, repository()] {
        for body in ["https://example.com/1", "Fixes: 1\nhttps://example.com/1", "https://a.b\nSigned-off-by: Dev"] {
            agent(&sandbox, &format!("echo x >> a.txt; git commit -qam One -m '{body}'"));
            assert_sealed_by(&sandbox, "ada");
        }
    }
}

#[test]
fn an_empty_message_stays_empty_and_its_seal_goes_in_a_note() {
    with_each_git(|sandbox| {
        agent(sandbox.user_config(ALSO), "git commit -q --allow-empty --allow-empty-message -m ''");
        assert_eq!((message(sandbox), &head(sandbox)["status"]), (String::new(), &"verified".into()));
    });
}

#[test]
fn each_agent_is_credited_once_in_the_projects_words() {
    for place in ["", "place = \"notes\"\n"] {
        let sandbox = repository();
        sandbox.user_config(&format!("{ALSO}{place}")).script(".git/hooks/commit-msg", "grep -q ^Assisted-by: \"$1\"");
        agent(&sandbox, "edit a.txt 5 x; git commit -qsam One; git commit -q --amend --no-edit");
        assert_eq!([trailers(&sandbox, "Assisted-by"), trailers(&sandbox, "Refs")], ["ada:m1", "ada-task"]);
        sandbox.agent(&["--mode", "allow-all", "--agent", "bo"], "edit a.txt 6 x; git commit -qa --amend -m Two").ok();
        assert_eq!([trailers(&sandbox, "Assisted-by"), trailers(&sandbox, "Refs")], ["bo:unknown\nada:m1", "ada-task"]);
        assert_eq!(head(&sandbox)["status"], "verified");
        assert_eq!(message(&sandbox).contains("Agent-"), place.is_empty());

        // To move a person's commit is not to help write it.
        person(&sandbox, "git checkout -qb side HEAD~; edit b.txt 1 x; git commit -qnam Mine");
        agent(&sandbox, "git rebase -q main");
        assert_eq!(message(&sandbox), "Mine");
        assert_sealed_in_advance(&sandbox);
    }
}

#[test]
fn a_bad_template_is_named_with_its_line() {
    let sandbox = repository();
    for (template, says) in [
        ("Assisted-by: {modle}", "did you mean `model`"),
        ("Assisted by {agent}", "is no trailer"),
        ("A: b\\nC: d", "is no trailer"),
        ("Agent-Name: {agent}", "lanekeeper's own"),
        ("Assisted-by: {agent", "without its partner"),
    ] {
        sandbox.user_config(&format!("[provenance]\nalso = [\"{template}\"]\n"));
        sandbox.lk(&["verify"]).exits(2).says("config.toml:2").says(says);
    }
}
