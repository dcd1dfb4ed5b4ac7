//! git's plumbing and its newer commands, with real git as the oracle.

use super::{assert_tiers, rules_of, shop, verdicts};
use crate::sandbox::Sandbox;

fn assert_each_command_has_a_rule(sandbox: &Sandbox, git: &str) {
    let listed = sandbox.sh(&format!("{git} --list-cmds=main")).ok().text();
    let lines: Vec<_> = listed.lines().map(|command| format!("git {command}")).collect();
    assert!(lines.len() > 140, "{listed}");
    let has_no_rule = |line: &str| rules_of(&verdicts(sandbox, &[line])[0]).contains(&"program.run");
    assert!(has_no_rule("git no-such-command"));
    let judged = lines.iter().zip(verdicts(sandbox, &lines));
    let missing: Vec<_> =
        judged.filter(|(_, it)| rules_of(it).contains(&"program.run")).map(|(line, _)| line).collect();
    assert!(missing.is_empty(), "no rule for {missing:?}");
}

#[test]
fn each_command_of_this_git_has_a_rule() {
    assert_each_command_has_a_rule(&Sandbox::new(), "git");
}

#[test]
fn each_command_of_a_newer_git_has_a_rule() {
    let Some(sandbox) = Sandbox::new().with_program("newer-git") else { return };
    assert_each_command_has_a_rule(&sandbox, "newer-git");
}

#[test]
fn a_lane_cannot_move_its_target_by_plumbing() {
    let Some(sandbox) = Sandbox::new().with_program("newer-git") else { return };
    sandbox.stub("git", "exec newer-git \"$@\"").sh("echo b > b && git add b && git commit -qm Second").ok();
    let before = sandbox.sh("git rev-parse main").text();
    let mut agent = sandbox.session(&["--lane", "a", "--mode", "allow-all"]);
    agent.sh("echo c > c && git add c && git commit -qm Mine && echo d > d && git add d && git commit -qm More").ok();
    for line in [
        "git send-pack --force . HEAD:refs/heads/main",
        "git send-pack --force .",
        "git history drop main",
        "git replay --advance main main..HEAD",
        "git replay --onto HEAD main~1..main",
        "git replay --onto main --ref refs/heads/main main..HEAD",
        "git refs update refs/heads/main HEAD",
        "git refs delete refs/heads/main",
        "git refs rename refs/heads/main refs/heads/old",
        "git symbolic-ref refs/heads/main refs/heads/other",
        "git stash export --to-ref refs/heads/main",
        "echo delete refs/heads/main | git update-ref --stdin",
        "git fast-import --force",
        "git receive-pack .",
        "git -c r.all=$PWD for-each-repo --config=r.all update-ref refs/heads/main HEAD",
    ] {
        agent.sh(line).exits(126);
    }
    agent.sh("git history drop HEAD~1 && git refs create refs/heads/spare HEAD && test ! -e c").ok();
    assert_eq!(sandbox.sh("git rev-parse main").text(), before);
}

#[test]
fn an_alias_with_the_name_of_a_newer_command_is_read_both_ways() {
    let sandbox = shop();
    sandbox.sh("git config alias.history 'log --oneline' && git config alias.repo 'reset --hard'").ok();
    let cases = [(0, "git history"), (0, "git history main"), (2, "git history drop HEAD"), (3, "git repo")];
    assert_tiers(&sandbox, &cases);
}

#[test]
fn included_config_counts_as_given() {
    let sandbox = shop();
    sandbox
        .write("name.inc", "[user]\nname = Other\n")
        .write("../../hooks.inc", "[core]\n\thooksPath = /dev/null\n")
        .write("../../outer.inc", "[include]\npath = hooks.inc\n[alias]\nx = \"reset --hard\"\n")
        .write("../../pager.inc", "[core]\nfsmonitor = rm -rf src\n")
        .write("../../loop.inc", "[include]\npath = loop.inc\npath = loop.inc\n");
    let cases = [
        (1, "git -c include.path=$PWD/name.inc commit -m x"),
        (0, "git -c include.path=/no/such/file status"),
        (3, "git -c include.path=~/hooks.inc commit -m x"),
        (3, "git -c includeIf.onbranch:main.path=$HOME/outer.inc commit -m x"),
        (3, "git -c include.path=$HOME/outer.inc x"),
        (3, "git -c include.path=$HOME/pager.inc status"),
        (3, "git -c include.path=$HOME/loop.inc status"),
        (3, "git -c include.path=$(cat which) commit -m x"),
        (3, "printf '[core]\\nhooksPath=x' > new.inc; git -c include.path=$PWD/new.inc commit -m x"),
    ];
    assert_tiers(&sandbox, &cases);
    sandbox.agent(&[], "git -c include.path=$HOME/hooks.inc commit -qam x").exits(126).says("hooks");
}

#[test]
fn help_is_tier_0_just_where_git_prints_it() {
    let lines = [
        "git reset --hard --help",
        "git reset --hard HEAD~1 -h",
        "git clean -fdx --help",
        "git clean -f -e --help",
        "git checkout -f feature --help",
        "git checkout -f -- . --help",
        "git restore . -h",
        "git branch -D feature --help",
        "git stash drop --help",
        "git stash clear -h",
        "git stash push -m --help",
        "git worktree remove --force x --help",
        "git rm -rf src --help",
        "git push --force --help",
        "git commit -am --help",
        "git gc --prune=now --help",
        "git update-ref -d refs/heads/feature --help",
    ];
    for line in lines {
        let sandbox = shop();
        let tier = verdicts(&sandbox, &[line])[0]["tier"].clone();
        let output = sandbox.sh(line);
        assert_eq!(tier == 0, format!("{}{}", output.stdout, output.stderr).starts_with("usage:"), "{output}");
    }
}
