//! git commands whose repository, revision or remote is not plain from their words.

use super::{assert_tiers, rules_of, shop, verdict};
use crate::sandbox::Sandbox;

#[test]
fn a_discard_that_cannot_be_named_is_in_doubt() {
    let sandbox = shop();
    for line in [
        "cd $(cat dir) && git cherry-pick --abort",
        "git -C \"src/$(cat dir)\" reset HEAD~1",
        "git --git-dir=$(cat dir) switch feature",
        "git tag -d v1 $(cat tags)",
        "git branch -D merged -",
        "git worktree remove $(cat dir)",
    ] {
        assert!(rules_of(&verdict(&sandbox, line)).contains(&"line.unresolved"), "{line}");
    }
    let in_temp = [(1, "cd $(mktemp -d) && git init && git switch $(cat b)"), (1, "git worktree remove $(mktemp -d)")];
    assert_tiers(&sandbox, &in_temp);
}

#[test]
fn what_is_partly_known_is_widened_to_all_that_it_could_be() {
    let sandbox = shop();
    for (line, at_risk) in [
        ("git checkout $(cat word)", "lib.rs"),
        ("git merge $(cat branch)", ".env"),
        ("git reset --hard $(cat revision)", "notes.txt"),
        ("git -C src clean -fd $(cat path)", "notes.txt"),
        ("git switch feature && git switch -f -", "notes.txt"),
    ] {
        sandbox.lk(&["check", "--json", "--", line]).says(at_risk);
    }
    assert_tiers(&sandbox, &[(1, "git checkout $(cat word)"), (2, "git merge $(cat branch)")]);
}

#[test]
fn a_repository_is_scratch_only_if_its_work_tree_is_too() {
    let cases = [
        (1, "git --git-dir=$TMPDIR/new.git --work-tree=$TMPDIR/new reset --hard"),
        (1, "git --git-dir=$TMPDIR/new.git branch -D old"),
        (3, "git --git-dir=$TMPDIR/new.git reset --hard"),
        (3, "GIT_DIR=$TMPDIR/new.git git clean -fd"),
        (3, "git --work-tree=$TMPDIR/new branch -D feature"),
        (3, "V='reset --hard' git --config-env alias.v=V v"),
    ];
    assert_tiers(&shop(), &cases);
}

#[test]
fn a_push_to_the_repository_itself_moves_its_local_branches() {
    let shop = Sandbox::new().with_origin();
    let top = shop.path("").display().to_string();
    shop.sh("git remote add here \"$PWD\"").ok();
    let before = shop.sh("git rev-parse main").text();
    let mut agent = shop.session(&["--lane", "a", "--mode", "allow-all"]);
    agent.sh("git commit -q --allow-empty -m More").ok();
    for remote in [".", "./.git", "here", &top, &format!("-f file://{top}.git")] {
        agent.sh(&format!("git push {remote} HEAD:main")).exits(126).says("lane integrate");
    }
    // No shim sees this one, which leaves it to pre-push.
    agent.sh("\"$(git --exec-path)/git\" push . HEAD:main").exits(1).says("lane integrate");
    assert_eq!(shop.sh("git rev-parse main").text(), before);
    agent.sh("git push -q . HEAD:refs/heads/spare && git push -q origin HEAD:main").ok();
}
