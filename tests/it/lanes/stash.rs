//! Each lane has a stash of its own, which behaves as git's does.

use super::*;

#[test]
fn a_lane_pops_only_its_own_entries() {
    let shop = Sandbox::new();
    let (mut a, mut b) = (shop.session(&["--lane", "a"]), shop.session(&["--lane", "b"]));
    a.sh("echo a > README.md && git stash").ok();
    b.sh("echo b > README.md && git -c color.ui=false -C src stash push -m mine").ok();
    shop.sh("echo person > README.md && git stash -q && git config alias.unstash 'stash pop' && git gc -q --prune=now")
        .ok();

    assert_eq!(a.sh("git show stash@{0}:README.md").ok().text(), "a");
    assert_eq!(a.sh("git stash pop -q && cat README.md").ok().text(), "a");
    a.sh("git stash pop").exits(1).says("No stash entries");
    a.sh("git diff stash@{0}").exits(1).says("not in this lane's stash");
    a.sh("git stash clear").ok();
    assert_eq!(b.sh("git unstash -q && cat README.md").ok().text(), "b");
    assert_eq!(git(&shop, "reflog refs/stash").lines().count(), 1);
    assert_sound(&shop);
}

/// Real git, in a plain worktree, is the oracle.
#[test]
fn git_stash_does_in_a_lane_what_it_does_anywhere() {
    const STEPS: [&str; 24] = [
        "git stash",
        "echo 1 >> README.md; echo n > new; git stash push -u -m first",
        "echo 2 >> README.md; git add README.md; echo 3 >> src/lib.rs; git stash --keep-index",
        "git stash save second words",
        "git stash list --format='%gd %gs' -n 2",
        "git stash show",
        "git stash show -p --include-untracked stash@{2}",
        "git stash apply --index 1",
        "(cd src && git stash push -- lib.rs)",
        "git stash push --staged -q",
        "git stash drop -q stash@{1}",
        "git stash pop -q 3",
        "git commit -qam one; git stash pop -q",
        "git reset -q --hard; git stash branch side 1 >/dev/null",
        "git checkout stash@{0} -- README.md",
        "git stash store -q $(git stash create kept)",
        "git reset -q --hard; echo p >> README.md; echo y | git stash -p >/dev/null",
        "echo e > .env; git stash -a -q; ls -A",
        "git stash pop -q; cat .env",
        "git stash pop -q 9 2>/dev/null || echo refused",
        "git stash frobnicate 2>/dev/null",
        "git switch -qc other work; echo o > o; git add o; git commit -qm o; git switch -q side",
        "git merge -q --no-ff --no-commit other; git stash -q; git rev-parse -q --verify MERGE_HEAD",
        "git stash clear",
    ];
    let world = || {
        let shop = Sandbox::empty();
        let shop =
            shop.with_var("GIT_AUTHOR_DATE", "1700000000 +0000").with_var("GIT_COMMITTER_DATE", "1700000000 +0000");
        shop.write("README.md", "# shop\n").write("src/lib.rs", "// lib\n").write(".gitignore", ".env\n");
        shop.sh("git init -q && git add -A && git commit -qm Start").ok();
        shop
    };
    let (plain, guarded) = (world(), world());
    git(&plain, "worktree add -q -b work ../work");
    guarded.agent(&["--lane", "a", "--branch", "work"], "true").ok();
    // A person with the shims on PATH, whose commits get no trailers.
    let lane = guarded.at("../shop.lanes/a").with_path(guarded.state().join("shims"));
    for step in STEPS {
        let script = format!("{step}; echo status $?; git status --short; git stash list --format='%gd %H'");
        let (expected, actual) = (plain.at("../work").sh(&script), lane.sh(&script));
        assert_eq!(actual.stdout, expected.stdout, "{actual}");
        assert_eq!(git(&guarded, "for-each-ref refs/stash"), "", "{step}");
    }
    assert_sound(&guarded);
}

#[test]
fn lane_stash_keeps_several_entries_with_untracked_files() {
    let shop = Sandbox::new();
    let lane = new_lane(&shop, "a");
    lane.write("one", "1").lk(&["lane", "stash", "save", "-m", "first"]).ok();
    lane.write("two", "2");
    let listed = shop.lk(&["lane", "stash", "save", "--lane", "a", "--json"]).ok().json();
    assert_eq!(listed[1]["message"], "On lane/a: first");
    remove(&shop, "a", &[]).exits(1).says("lane a has work in its stash");

    lane.lk(&["lane", "stash", "apply", "1"]).ok();
    assert_eq!(git(&lane, "status --short"), "?? one");
    lane.lk(&["lane", "stash", "drop"]).ok();
    lane.lk(&["lane", "stash", "pop", "5"]).exits(1);
    lane.lk(&["undo", "--yes"]).ok();
    lane.lk(&["lane", "stash", "pop"]).ok();
    assert_eq!(lane.read("two"), "2");
    assert_eq!(git(&shop, "stash list"), "");
}

#[test]
fn a_drop_that_no_snapshot_covers_is_stopped() {
    let shop = Sandbox::new();
    shop.user_config("snapshots.max_file = '1 KB'");
    let lane = new_lane(&shop, "a");
    lane.sh("head -c 50000 /dev/urandom > large").ok();
    shop.agent(&["--lane", "a"], "git stash -uq").ok();
    for (drop, status) in [
        ("git stash drop", 126),
        ("git -C src stash drop 0", 126),
        ("git stash clear", 126),
        ("lanekeeper lane stash drop", 1),
    ] {
        shop.agent(&["--lane", "a"], drop).exits(status).says("Not recoverable");
    }
    lane.lk(&["check", "--", "git stash drop"]).exits(1).says("Not recoverable");
    shop.agent(&["--lane", "a"], "echo small > small; git stash -uq; git stash drop && lanekeeper undo --yes").ok();
    assert_eq!(lane.lk(&["lane", "stash", "list", "--json"]).json().as_array().unwrap().len(), 2);
}

#[test]
fn a_new_lane_does_not_inherit_the_stash_of_one_with_its_name() {
    let shop = Sandbox::new();
    new_lane(&shop, "a").write("old", "work").lk(&["lane", "stash", "save"]).ok();
    remove(&shop, "a", &["--force"]).ok();
    let made = shop.lk(&["lane", "new", "a"]);
    let lane = shop.at(made.ok().text());
    assert_eq!(lane.lk(&["lane", "stash", "list", "--json"]).ok().text(), "[]");
    let kept = made.stderr.split_whitespace().find(|word| word.starts_with("refs/")).unwrap().trim_end_matches('.');
    git(&lane, &format!("stash apply {kept}"));
    assert_eq!(lane.read("old"), "work");
}
