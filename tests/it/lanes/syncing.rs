//! `lane sync`.

use super::*;

const LINES: &str = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";

fn sync(shop: &Sandbox, flags: &[&str]) -> Output {
    shop.lk(&[&["lane", "sync", "a", "--json"], flags].concat())
}

/// A lane with an agent's commit, behind a main that has changed the top of `lines`.
fn behind(provider: &str) -> (Sandbox, Sandbox) {
    let shop = Sandbox::new();
    commit(&shop, "lines", LINES);
    shop.agent(&["--lane", "a", "--provider", provider], "sed -i s/5/five/ lines && git commit -qam Five").ok();
    commit(&shop, "lines", &LINES.replace('1', "one"));
    commit(&shop, "new", "theirs\n");
    (shop.at("../shop.lanes/a"), shop)
}

fn everything(lane: &Sandbox) -> String {
    lane.sh("git rev-parse HEAD; git status --porcelain; git diff; git diff --cached; git stash list; cat new").text()
}

#[test]
fn it_keeps_seals_and_each_kind_of_uncommitted_work() {
    for (provider, flags, parents) in
        [("git-worktree", &[][..], 1), ("git-worktree", &["--merge"], 2), ("clone", &[], 1)]
    {
        let (lane, shop) = behind(provider);
        lane.sh(
            "sed -i s/9/nine/ lines && git add lines && sed -i s/7/seven/ lines && echo u > untracked && rm README.md",
        )
        .ok();
        let status = git(&lane, "status --porcelain");
        assert_eq!(sync(&shop, flags).ok().json()["state"], "synced");

        assert_eq!(git(&lane, "status --porcelain"), status);
        assert_eq!(lane.read("lines"), "one\n2\n3\n4\nfive\n6\nseven\n8\nnine\n");
        assert_eq!(git(&lane, "show :lines"), "one\n2\n3\n4\nfive\n6\n7\n8\nnine");
        assert_eq!(git(&shop, "log -1 --format=%p lane/a").split(' ').count(), parents);
        shop.lk(&["verify", "main..lane/a", "--require-seal"]).ok();
        assert_eq!(show(&shop, "a")["behind"], 0);
        shop.lk(&["lane", "sync", "a"]).ok().says("already");
        assert_sound(&shop);
    }
}

#[test]
fn a_conflict_changes_nothing_wherever_it_lies() {
    for (clash, file) in [
        ("sed -i s/1/uno/ lines && git commit -qam Uno", "lines"),
        ("sed -i s/1/uno/ lines", "lines"),
        ("echo ours > new", "new"),
        ("echo ours > new && echo new >> $(git rev-parse --git-path info/exclude)", "new"),
    ] {
        let (lane, shop) = behind("git-worktree");
        lane.sh(clash).ok();
        let before = everything(&lane);
        for flags in [&[][..], &["--merge"]] {
            let report = sync(&shop, flags).exits(1).json();
            assert_eq!((&report["state"], &report["conflicts"]), (&"conflict".into(), &[file].into()), "{clash}");
            assert_eq!(everything(&lane), before, "{clash}");
        }
    }
}

#[test]
fn work_that_has_landed_as_a_squash_is_not_replayed() {
    let (lane, shop) = behind("git-worktree");
    commit(&lane, "lines", &LINES.replace('5', "FIVE"));
    integrate(&shop, "a", &["--strategy", "squash"]).ok();
    commit(&lane, "later", "");
    sync(&shop, &[]).ok();
    assert_eq!(git(&shop, "log --format=%s main..lane/a"), "Change later");
}

#[test]
fn it_can_be_rewound_and_only_the_lanes_own_agent_may_do_it_while_that_runs() {
    let (lane, shop) = behind("git-worktree");
    let (mut session, before) = (shop.session(&["--lane", "a"]), everything(&lane));
    sync(&shop, &[]).exits(1).says("in use");
    session.sh("lanekeeper lane sync && test -e new && lanekeeper undo --to start --yes").ok();
    assert_eq!(everything(&lane), before);
}

#[test]
fn a_start_that_the_target_has_dropped_is_pointed_out() {
    let shop = Sandbox::new();
    commit(&shop, "secret", "s\n");
    shop.agent(&["--lane", "a"], "echo a >a && git add a && git commit -qm A").ok();
    let start = git(&shop, "rev-parse main");
    shop.sh("git rm -q secret && git commit -q --amend --allow-empty -m Clean").ok();
    integrate(&shop, "a", &["--dry-run"]).says("main no longer has").says("git rebase --onto main");
    shop.at("../shop.lanes/a").sh(&format!("git rebase -q --onto main {start}")).ok();
    assert!(!integrate(&shop, "a", &[]).ok().stderr.contains("no longer") && !shop.path("secret").exists());
}
