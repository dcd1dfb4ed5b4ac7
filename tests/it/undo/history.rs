//! Commits, refs and the stash, in each kind of repository.

use super::*;
use crate::sandbox::skip;

const HISTORY: &str = "git checkout -qb side && echo side > side && git add side && git commit -qm Side \
    && git checkout -q main && echo 2 >> README.md && git commit -qam Second \
    && for n in 1 2 3; do echo $n >> src/lib.rs && git stash -qm \"stash $n\"; done \
    && echo staged > staged && git add staged && echo edited >> README.md";

fn with_history() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh(HISTORY).ok();
    sandbox
}

fn each_discard_is_undone(sandbox: &Sandbox) {
    for discard in
        ["git reset --hard HEAD~1", "git branch -D side", "git stash drop 1", "git stash clear", "rm -rf src"]
    {
        round_trip(sandbox, LOCAL_AUTO, discard);
    }
}

#[test]
fn commits_and_stash_entries_outlive_garbage_collection() {
    let sandbox = with_history();
    sandbox
        .sh("git config branch.side.remote . && git config branch.side.merge refs/heads/main && git tag -am One v1")
        .ok();
    each_discard_is_undone(&sandbox);
    for discard in ["git branch -f side main", "git checkout -B side", "git tag -d v1"] {
        round_trip(&sandbox, LOCAL_AUTO, discard);
    }
}

#[test]
fn reftable_and_sha256_repositories_are_served() {
    for format in ["--ref-format=reftable", "--object-format=sha256"] {
        let sandbox = Sandbox::empty();
        if sandbox.sh(&format!("git init -q {format}")).code != Some(0) {
            skip(&format!("this git has no {format}"));
            continue;
        }
        sandbox.write("README.md", "1\n").write("src/lib.rs", "lib\n");
        sandbox.sh(&format!("git add -A && git commit -qm Start && {HISTORY}")).ok();
        each_discard_is_undone(&sandbox);
    }
}

#[test]
fn a_partial_clone_is_served() {
    let source = Sandbox::new();
    source.sh("echo later >> README.md && git commit -qam Later && git config uploadpack.allowFilter true").ok();
    source.sh("git clone -q --filter=blob:none \"file://$PWD\" ../partial").ok();
    let sandbox = source.at(source.home.join("partial"));
    sandbox.sh(HISTORY).ok();
    each_discard_is_undone(&sandbox);
}

#[test]
fn a_repository_without_commits_is_served() {
    let sandbox = Sandbox::empty();
    sandbox.write("first", "draft").sh("git init -q && git add first").ok();
    round_trip(&sandbox, LOCAL_AUTO, "git reset --hard");
}

#[test]
fn two_branches_that_keep_each_other_alive_are_both_counted() {
    let sandbox = with_history();
    sandbox.sh("git branch twin side").ok();
    assert!(!sandbox.lk(&["check", "--", "git branch -D side"]).stdout.contains("commit on no other"));
    sandbox.lk(&["check", "--", "git branch -D side twin"]).says("1 commit on no other branch");
    round_trip(&sandbox, LOCAL_AUTO, "git branch -D side twin");
}

#[test]
fn commits_made_since_are_taken_back_too_and_can_be_had_again() {
    let sandbox = with_history();
    let before = state(&sandbox);
    sandbox.agent(LOCAL_AUTO, "git reset --hard HEAD~1").ok();
    sandbox.write("later/file", "later").sh("echo later >> src/lib.rs && git add -A && git commit -qm Later").ok();
    let later = state(&sandbox);
    for expected in [before, later] {
        collect_garbage(&sandbox);
        undo(&sandbox).ok();
        assert_state(&sandbox, &expected, "after undo");
    }
}

#[test]
fn a_deleted_branch_outlives_its_checkout() {
    let sandbox = Sandbox::new().with_origin();
    sandbox.sh("git checkout -qb side && git commit -q --allow-empty -m Only && git checkout -q main").ok();
    let tip = sandbox.sh("git rev-parse side").text();
    sandbox.agent(LOCAL_AUTO, "git branch -D side").ok();
    let (home, id) = (sandbox.at(&sandbox.home), snapshots(&sandbox)[0]["id"].as_str().unwrap().to_owned());
    home.sh("rm -rf shop").ok();
    home.lk(&["undo", &id, "--yes"]).exits(1).says("clone it there and undo again");
    home.sh("git clone -q origin.git shop").ok();
    undo(&sandbox).ok();
    assert_eq!(sandbox.sh("git rev-parse side").text(), tip);
}

#[test]
fn a_branch_that_another_checkout_is_on_stays() {
    let sandbox = with_history();
    sandbox.agent(LOCAL_AUTO, "git branch -f side main").ok();
    sandbox.sh("git worktree add -q ../aside side").ok();
    undo(&sandbox).exits(1).says("refs/heads/side is checked out at");
    assert_eq!(sandbox.sh("git -C ../aside status --short").text(), "");
}

#[test]
fn a_force_push_leaves_the_command_that_takes_it_back() {
    let sandbox = Sandbox::new().with_origin();
    sandbox.sh("git checkout -qb topic && git commit -q --allow-empty -m Old && git push -q origin topic").ok();
    let old = sandbox.sh("git rev-parse topic").text();
    sandbox.sh("git commit -q --amend --allow-empty -m New").ok();
    sandbox.agent(ALLOW_ALL, "git push -q --force origin topic").ok();
    sandbox.sh("git -C ../origin.git gc -q --prune=now").ok();
    collect_garbage(&sandbox);

    let command = undo(&sandbox).ok().text();
    assert_ne!(sandbox.sh("git -C ../origin.git rev-parse topic").text(), old, "undo itself never pushes");
    sandbox.sh(&command).ok();
    assert_eq!(sandbox.sh("git -C ../origin.git rev-parse topic").text(), old);
}

#[test]
fn a_bare_repository_with_a_work_tree_gets_its_files_index_and_branch_back() {
    let sandbox = Sandbox::new();
    sandbox.sh("git commit -q --allow-empty -m Second && mv .git ../dot && git -C ../dot config core.bare true").ok();
    let git = "git --git-dir=../dot --work-tree=.";
    sandbox.sh(&format!("echo staged >> README.md && {git} add README.md && echo edited >> README.md")).ok();
    let seen = || sandbox.sh(&format!("{git} status --porcelain=v2 --branch && cat README.md")).ok().text();
    let before = seen();
    sandbox.agent(ALLOW_ALL, &format!("{git} reset -q --hard HEAD~1")).ok();
    assert_ne!(seen(), before);
    undo(&sandbox).ok();
    assert_eq!(seen(), before);
}

#[test]
fn a_revision_that_the_line_fetches_first_is_covered() {
    let sandbox = Sandbox::new();
    let make = "git clone -q . ../other && cd ../other && echo theirs | tee .env > notes && git add -f . && git commit -qm More";
    sandbox.sh(make).ok();
    sandbox.write(".env", "secret");
    let switch = sandbox.lk(&["check", "--json", "git fetch ../other main:new && git checkout new"]);
    assert_eq!(switch.ok().json()["tier"], 1);
    sandbox.write("notes", "mine").lk(&["check", "git fetch ../other main:new && git checkout -f new"]).says("(notes)");
}
