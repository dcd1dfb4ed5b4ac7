//! Merging aside, checking, and moving the target.

use serde_json::json;

use super::*;
use crate::sandbox::{eventually, skip};

fn statuses(shop: &Sandbox, range: &str) -> Vec<Value> {
    let verified = shop.lk(&["verify", range, "--json"]).json();
    verified["commits"].as_array().unwrap().iter().map(|commit| commit["status"].clone()).collect()
}

#[test]
fn each_strategy_makes_the_history_that_it_names() {
    let shop = Sandbox::new();
    configure(&shop, "contract.verify = ['true']");
    let lanes = ["ff", "late", "merge", "squash"].map(|name| worked_lane(&shop, name));
    let landed = integrate(&shop, "ff", &["--strategy", "ff-only"]).ok().json();
    assert_eq!(
        json!([landed["state"], landed["commit"], landed["conflicts"]]),
        json!(["integrated", git(&lanes[0], "rev-parse HEAD"), []])
    );
    assert_eq!(
        integrate(&shop, "late", &["--strategy", "ff-only"]).exits(1).says("fast-forward").json()["state"],
        "pending"
    );
    integrate(&shop, "late", &[]).ok();
    git(&lanes[2], "rebase -q main");
    integrate(&shop, "merge", &["--strategy", "merge"]).ok();
    shop.agent(&["--lane", "squash"], "git commit -q --allow-empty -m Second").ok();
    integrate(&shop, "squash", &["--strategy", "squash", "-m", "One commit"]).ok();

    let history = git(&shop, "log --first-parent --format=%s");
    assert_eq!(history, "One commit\nMerge lane merge into main\nMerge lane late into main\nAdd ff\nStart");
    assert_eq!(git(&shop, "rev-list --merges --count main"), "2");
    assert!(statuses(&shop, "main~4..main").iter().all(|status| status == "verified"));
    assert!(git(&shop, "log -1 --format=%B").contains("Agent-Verification: "));
    assert_eq!(git(&shop, "status --short"), "?? .lanekeeper.toml");
    assert_sound(&shop);
}

#[test]
fn a_squashed_lane_lands_once_and_can_go_on() {
    let shop = Sandbox::new();
    let lane = worked_lane(&shop, "a");
    let first = integrate(&shop, "a", &["--strategy", "squash"]).ok().json();
    assert_eq!(integrate(&shop, "a", &["--strategy", "squash"]).ok().json()["commit"], first["commit"]);
    commit(&lane, "a.txt", "rewritten\n");
    integrate(&shop, "a", &["--strategy", "squash"]).ok();
    assert_eq!([git(&shop, "log --format=%s"), shop.read("a.txt")], ["Change a.txt\nAdd a\nStart", "rewritten\n"]);
}

#[test]
fn a_conflict_lists_its_files_and_a_dry_run_changes_nothing() {
    let shop = Sandbox::new();
    configure(&shop, "contract.verify = ['touch ~/checked']");
    commit(&new_lane(&shop, "clash"), "README.md", "lane\n");
    worked_lane(&shop, "fine");
    commit(&shop, "README.md", "main\n");
    let before = git(&shop, "for-each-ref");
    for flags in [&["--dry-run"][..], &[]] {
        let ended = integrate(&shop, "clash", flags).exits(1).json();
        assert_eq!(
            json!([ended["state"], ended["commit"], ended["conflicts"]]),
            json!(["conflict", null, ["README.md"]])
        );
    }
    shop.lk(&["lane", "integrate", "fine", "--dry-run"]).ok().says("merges cleanly").says("touch ~/checked");
    assert_eq!([git(&shop, "for-each-ref"), shop.read("README.md")], [before, "main\n".into()]);
    assert!(!shop.path("../checked").exists());
    assert_eq!(
        [&show(&shop, "clash")["integration"], &show(&shop, "fine")["integration"]],
        [&json!("conflict"), &json!(null)]
    );
}

#[test]
fn work_in_the_targets_checkout_is_never_touched() {
    let shop = Sandbox::new();
    let lane = new_lane(&shop, "a");
    lane.write("README.md", "lane\n").write("new/file", "lane").write(".env", "lane");
    integrate(&shop, "a", &[]).exits(1).says("uncommitted changes");
    lane.sh("git add -Af && git commit -qm work").ok();

    for (block, named, unblock) in [
        ("echo x >> README.md", "README.md", "git checkout -q README.md"),
        ("git rm -q README.md", "README.md", "git checkout -q HEAD README.md"),
        (
            "git update-index --assume-unchanged README.md; echo x >> README.md",
            "README.md",
            "git update-index --no-assume-unchanged README.md; git checkout -q README.md",
        ),
        ("mkdir new; echo x > new/file", "new/file", "rm -r new"),
        ("mkdir -p new/file; echo x > new/file/below", "new/file", "rm -r new"),
        ("echo x > new", "new", "rm new"),
        ("echo secret > .env", ".env", "rm .env"),
        ("git bisect start", "bisect in progress", "git bisect reset"),
        ("GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi HEAD", "rebase in progress", "git rebase --abort"),
        ("touch .git/index.lock", "index.lock", "rm .git/index.lock"),
    ] {
        shop.sh(block).ok();
        integrate(&shop, "a", &[]).exits(1).says(named);
        assert_eq!(git(&shop, "log --format=%s main"), "Start");
        shop.sh(unblock).ok();
    }

    shop.sh("echo 1 >> src/lib.rs && git add src && echo 2 >> src/lib.rs && mkdir new && touch new/mine README.md")
        .ok();
    integrate(&shop, "a", &[]).ok();
    assert_eq!(git(&shop, "status --short"), "MM src/lib.rs\n?? new/mine");
    assert_eq!([shop.read("README.md"), shop.read("new/file")], ["lane\n", "lane"]);
}

#[test]
fn files_and_folders_can_trade_places_and_the_target_need_not_be_checked_out() {
    let shop = Sandbox::new();
    let swap = "git rm -qr src README.md && echo f > src && mkdir README.md && ln -s ../src README.md/link";
    new_lane(&shop, "a").sh(&format!("{swap} && git add -A && git commit -qm swap")).ok();
    git(&shop, "branch release");
    integrate(&shop, "a", &["--into", "release"]).ok();
    assert_eq!([git(&shop, "show release:src"), shop.read("src/lib.rs")], ["f", "// lib\n"]);
    integrate(&shop, "a", &[]).ok();
    assert_eq!([shop.read("README.md/link"), git(&shop, "status --short")], ["f\n", ""]);
}

#[test]
fn work_that_left_the_lanes_branch_lands_only_if_it_holds_that_branch() {
    let shop = Sandbox::new();
    let lane = worked_lane(&shop, "a");
    git(&lane, "switch -qc astray main");
    commit(&lane, "other", "x");
    integrate(&shop, "a", &[]).exits(1).says("lane/a lacks");
    git(&lane, "merge -q lane/a -m both");
    integrate(&shop, "a", &[]).ok();
    assert!(shop.path("a.txt").exists() && shop.path("other").exists());
}

#[test]
fn what_happens_to_the_target_during_the_checks_is_not_lost_and_nothing_unchecked_lands() {
    for (arrives, lands) in [("harmless", true), ("poison", false)] {
        let shop = Sandbox::new();
        let check = "ls >> ~/seen; touch ~/checking; until test -e ~/go; do sleep 0.02; done; test ! -e poison";
        configure(&shop, &format!("contract.verify = ['{check}']"));
        let lane = worked_lane(&shop, "a");
        shop.write("src/lib.rs", "a person's edit\n");
        let ended = std::thread::scope(|scope| {
            let running = scope.spawn(|| integrate(&shop, "a", &[]));
            eventually("the check starts", || shop.path("../checking").exists());
            assert_eq!(show(&shop, "a")["integration"], "integrating");
            commit(&shop, arrives, "x");
            commit(&lane, "unchecked", "x");
            shop.sh("echo stashed > README.md && git stash push -q README.md && touch ../go").ok();
            running.join().unwrap()
        });
        assert_eq!(ended.json()["state"], if lands { "integrated" } else { "failed" }, "{ended}");
        assert!(shop.read("../seen").contains(arrives) && shop.path(arrives).exists());
        assert_eq!([shop.path("a.txt").exists(), shop.path("unchecked").exists()], [lands, false]);
        assert_eq!([shop.read("src/lib.rs"), git(&shop, "show stash:README.md")], ["a person's edit\n", "stashed"]);
    }
}

#[test]
fn eight_agents_work_and_land_at_once() {
    let shop = Sandbox::new();
    configure(
        &shop,
        "contract.verify = ['test ! -e broken', 'test ! -e left -o ! -e right', 'git rev-parse HEAD^{tree} >> ~/checked']",
    );
    shop.sh("echo staged >> src/lib.rs && git add src && echo edited >> src/lib.rs && echo mine > notes").ok();
    let edits = git(&shop, "status --short") + &shop.read("src/lib.rs");
    // Of each pair, whichever comes second conflicts, or fails only once merged.
    let files = ["one", "two", "three", "broken", "README.md", "README.md", "left", "right"];
    let states: Vec<_> = std::thread::scope(|scope| {
        let shop = &shop;
        let agents = files.iter().enumerate().map(|(n, file)| {
            let together = format!("touch $TMPDIR/ready{n}; until test $(ls $TMPDIR | grep -c ready) = 8; do sleep 0.05; done");
            let strategy = ["prefer-ff", "merge", "squash"][n % 3];
            let script = format!(
                "echo {n} > {file}; git add -A; git commit -qm work-{n}; {together}; lanekeeper lane integrate --json --strategy {strategy}"
            );
            scope.spawn(move || shop.agent(&["--lane", &format!("l{n}"), "--from", "main"], &script).json()["state"].clone())
        });
        agents.collect::<Vec<_>>().into_iter().map(|agent| agent.join().unwrap()).collect()
    });

    assert_eq!(states[..4], ["integrated", "integrated", "integrated", "failed"]);
    for (pair, loser) in [(&states[4..6], "conflict"), (&states[6..], "failed")] {
        assert!(pair.contains(&json!("integrated")) && pair.contains(&json!(loser)), "{states:?}");
    }
    let subjects = git(&shop, "log --format=%s main");
    for (n, state) in states.iter().enumerate() {
        assert_eq!(subjects.matches(&format!("work-{n}")).count(), usize::from(state == "integrated"), "{subjects}");
    }
    let moves = git(&shop, "log --walk-reflogs --format=%T main");
    assert_eq!(moves.lines().count(), 6);
    assert!(moves.lines().take(5).all(|tree| shop.read("../checked").contains(tree)));
    assert_eq!(git(&shop, "status --short") + &shop.read("src/lib.rs"), edits);
    assert!(statuses(&shop, "main@{5}..main").iter().all(|status| status == "verified"));
    assert_eq!(git(&shop, "worktree list").lines().count(), 9);
    assert_sound(&shop);
}

#[test]
fn merge_commits_are_signed_when_git_is_set_to() {
    let shop = Sandbox::new();
    if shop.sh("ssh-keygen -q -t ed25519 -N '' -f ~/key").code != Some(0) {
        return skip("ssh-keygen is not installed");
    }
    worked_lane(&shop, "a");
    shop.sh("echo \"dev@example.com $(cat ~/key.pub)\" > ~/signers && git config gpg.ssh.allowedSignersFile ~/signers")
        .ok();
    shop.sh("git config gpg.format ssh && git config user.signingKey ~/key && git config commit.gpgSign true").ok();
    integrate(&shop, "a", &["--strategy", "merge"]).ok();
    git(&shop, "verify-commit main");
    assert_eq!(statuses(&shop, "main^!"), ["verified"]);
}
