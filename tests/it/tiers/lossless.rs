//! A git discard that would lose nothing is tier 1.

use serde_json::json;

use super::{assert_tiers, shop, verdict};
use crate::sandbox::{BINARY, Output, Sandbox};

/// A clean checkout of `main`. `merged` is behind it, `ahead` is in front, and `twin` is where `ahead` is.
fn clean() -> Sandbox {
    let sandbox = Sandbox::new();
    let setup = "git branch merged && git commit -q --allow-empty -m Second && git switch -qc ahead
        echo new > new.txt && git add new.txt && git commit -qm Ahead && git branch twin && git switch -q main";
    sandbox.sh(setup).ok();
    sandbox
}

fn conflicted(operation: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let setup = "git switch -qc other && echo theirs > README.md && git commit -qam Theirs && git switch -q main
        echo ours > README.md && git commit -qam Ours";
    sandbox.sh(setup).ok();
    sandbox.sh(&format!("git {operation} other")).exits(1);
    sandbox
}

#[test]
fn on_a_clean_checkout() {
    let sandbox = clean();
    sandbox
        .write("target/debug/app", "")
        .sh("git tag -am Notes v1 && git symbolic-ref refs/heads/link refs/heads/ahead")
        .ok();
    let cases = [
        (1, "git reset --hard"),
        (1, "git reset --hard ahead"),
        (1, "git reset --hard ahead 2>&1 | tail -1"),
        (1, "git checkout -f ahead"),
        (1, "git checkout ahead -- new.txt"),
        (1, "git checkout -- . && git clean -fdx && cargo test"),
        (1, "git status && cd src && timeout 5 git restore lib.rs"),
        (1, "git rm -f README.md"),
        (1, "git stash clear"),
        (1, "git branch -D merged twin"),
        (1, "for b in merged twin; do git branch -D $b; done"),
        (1, "git branch -f twin merged"),
        (1, "git update-ref -d refs/heads/merged"),
        // Each keeps the other's commit.
        (3, "git branch -D ahead twin"),
        (3, "git branch -D ahead; git branch -D twin"),
        (3, "git branch -D ahead; git -C src branch -D twin"),
        (3, "git update-ref -d refs/heads/link"),
        (3, "git update-ref -d refs/tags/v1"),
        (3, "git branch -D main"),
        (3, "git fetch origin +main:merged"),
        // Something else may run first.
        (3, "echo x >> README.md && git restore README.md"),
        (3, "cargo fmt; git reset --hard"),
        (3, "git reset --hard ahead; git reset --hard HEAD~2"),
        (3, "git restore README.md | cargo fmt"),
        (3, "git restore README.md & cargo fmt"),
        (3, "while true; do git restore README.md; cargo fmt; done"),
        (3, "while true; do git reset --hard HEAD~1; done"),
        (3, "trap 'git reset --hard' EXIT; cargo fmt"),
        // What it names is unknown, or was not found.
        (3, "git restore $(cat list)"),
        (3, "git reset --hard $(cat revision)"),
        (3, "git reset --hard no-such-revision"),
        (3, "git restore no-such-file"),
        (3, "git branch -D no-such-branch"),
        (3, "GIT_INDEX_FILE=other git checkout -- ."),
        (3, "git -c core.excludesFile=none clean -fd"),
        (3, "ssh host git reset --hard"),
    ];
    assert_tiers(&sandbox, &cases);
    sandbox.write(".git/index", "damaged");
    assert_tiers(&sandbox, &[(3, "git reset --hard"), (3, "git restore README.md")]);
}

#[test]
fn each_kind_of_work_keeps_its_discard_dangerous() {
    for (work, line) in [
        ("echo x >> README.md", "git restore README.md"),
        ("chmod +x README.md", "git checkout ."),
        ("echo x >> README.md && git add -u && git restore -s HEAD README.md", "git reset --hard"),
        ("echo x > b && git add b && rm b", "git reset --hard"),
        ("git update-index --assume-unchanged README.md && echo x >> README.md", "git reset --hard"),
        ("echo mine > new.txt", "git reset --hard ahead"),
        ("git commit -q --allow-empty -m Mine", "git reset --hard HEAD~1"),
        ("git switch -q --detach && git commit -q --allow-empty -m Mine", "git checkout -f ahead"),
        ("echo KEY=1 > .env", "git clean -fdx"),
        ("git init -q inner", "git clean -ffd"),
        ("echo x >> README.md && git stash -q", "git stash clear"),
        ("echo KEY=1 > tree/.env", "git worktree remove --force tree"),
    ] {
        let sandbox = clean();
        sandbox.sh("echo /tree >> .git/info/exclude").ok();
        if line.contains("worktree") {
            sandbox.sh("git worktree add -q tree twin").ok();
        }
        assert_tiers(&sandbox, &[(1, line)]);
        sandbox.sh(work).ok();
        assert_tiers(&sandbox, &[(3, line)]);
    }
}

#[test]
fn a_conflict_is_work_once_it_is_edited() {
    for operation in ["merge", "rebase", "cherry-pick"] {
        let sandbox = conflicted(operation);
        assert_tiers(&sandbox, &[(1, "git restore --theirs README.md"), (1, "git checkout other -- README.md")]);
        sandbox.agent(&[], "git checkout --ours README.md && git checkout --theirs README.md").ok();
        sandbox.write("README.md", "both\n");
        sandbox.agent(&[], "git checkout --ours README.md").exits(126).says("1 edited file");
    }
}

#[test]
fn a_conflict_whose_side_no_commit_has_is_work() {
    let sandbox = conflicted("merge");
    sandbox
        .sh("git merge --abort && echo mine > README.md && git checkout -qm other; git checkout --theirs README.md")
        .ok();
    assert_tiers(&sandbox, &[(3, "git reset --hard")]);
}

#[test]
fn every_door_agrees() {
    for (line, runs) in [
        ("git restore README.md", true),
        ("git branch -D merged", true),
        ("git branch --merged | xargs git branch -d || test $? = 123", true),
        ("git restore src/lib.rs", false),
        ("git branch -D feature", false),
    ] {
        let sandbox = shop();
        assert_eq!(verdict(&sandbox, line)["decision"] == "allow", runs, "check: {line}");
        let payload = json!({
            "session_id": "s1", "cwd": sandbox.cwd, "hook_event_name": "PreToolUse", "tool_name": "Bash",
            "tool_input": {"command": line},
        });
        let answer = Output::with_input(sandbox.command(BINARY).args(["hook", "claude"]), payload.to_string());
        assert_eq!(answer.code == Some(0) && !answer.stdout.contains("deny"), runs, "{answer}");
        for script in [line.to_owned(), format!("bash -c '{line}'")] {
            let sandbox = shop();
            sandbox.agent(&[], &script).exits(if runs { 0 } else { 126 });
            assert_eq!(sandbox.sh("git branch --list merged").text().is_empty(), line.contains("merged"), "{script}");
        }
    }
}
