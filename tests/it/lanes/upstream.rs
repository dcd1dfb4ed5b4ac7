//! Landing on a target that has a remote, and what is said of a landing afterwards.

use super::*;

/// Someone else pushes three commits.
fn others_push(shop: &Sandbox) {
    shop.sh("git clone -q ~/origin.git ~/theirs && cd ~/theirs
        for n in 1 2 3; do echo $n > theirs$n; git add .; git commit -qm Theirs; done; git push -q")
        .ok();
}

fn at_origin(shop: &Sandbox) -> String {
    git(shop, "-C ~/origin.git rev-parse main")
}

#[test]
fn a_squash_holds_only_the_lanes_own_commits() {
    let shop = Sandbox::new().with_origin();
    others_push(&shop);
    shop.sh("git fetch -q && lanekeeper lane new a --from origin/main && lanekeeper lane new b --from origin/main")
        .ok();
    commit(&shop.at("../shop.lanes/a"), "a", "a");
    commit(&shop.at("../shop.lanes/b"), "b", "b");
    commit(&shop, "local", "");
    integrate(&shop, "b", &["--strategy", "squash"]).exits(1).says("a squash would swallow them");
    shop.sh("git reset -q --hard HEAD~").ok();
    integrate(&shop, "a", &["--strategy", "squash", "--push"]).ok();
    assert_eq!(git(&shop, "show --format= --name-only main"), "a");
    assert_eq!(git(&shop, "log --format=%s origin/main"), "Change a\nTheirs\nTheirs\nTheirs\nStart");
}

#[test]
fn a_target_that_is_behind_is_noticed_before_the_checks_run() {
    let shop = Sandbox::new().with_origin();
    configure(&shop, "contract.verify = ['true']");
    worked_lane(&shop, "a");
    others_push(&shop);
    let refused = integrate(&shop, "a", &["--push", "--remove"]);
    assert!(!refused.exits(1).says("lacks commits that origin/main has").stderr.contains("Checking"));
    assert_eq!(git(&shop, "log --format=%s"), "Start");
    let said = integrate(&shop, "a", &[]).ok().stderr.clone();
    assert!(said.find("behind").unwrap() < said.find("Checking").unwrap(), "{said}");
}

#[test]
fn a_refused_push_keeps_the_landing_and_the_lane_and_can_be_tried_again() {
    let shop = Sandbox::new().with_origin();
    let (lane, before) = (worked_lane(&shop, "a"), at_origin(&shop));
    shop.script("../origin.git/hooks/pre-receive", "echo frozen; false");
    let report = integrate(&shop, "a", &["--push", "--remove"]).exits(1).says("frozen").json();
    assert_eq!([&report["pushed"], &report["removed"]], [false, false]);
    assert!(lane.cwd.exists() && shop.path("a.txt").exists() && at_origin(&shop) == before);

    shop.sh("rm ~/origin.git/hooks/pre-receive").ok();
    let report = integrate(&shop, "a", &["--push", "--remove"]).ok().json();
    assert_eq!([&report["pushed"], &report["removed"]], [true, true]);
    assert_eq!(at_origin(&shop), git(&shop, "rev-parse main"));
    assert_no_lane(&shop);
}

#[test]
fn an_agents_push_needs_an_approval_and_nothing_lands_before_it() {
    let shop = Sandbox::new().with_origin();
    worked_lane(&shop, "a");
    let mut session = shop.session(&["--lane", "a", "--allow", "feature-branches"]);
    let request = session.sh("lanekeeper lane integrate --push").exits(1).request();
    assert!(!shop.path("a.txt").exists());
    shop.person(&["approve", &request, "--yes"]).ok();
    session.sh("lanekeeper lane integrate --push").ok();
    assert_eq!(at_origin(&shop), git(&shop, "rev-parse lane/a"));
}

#[test]
fn with_no_remote_a_push_is_refused_first() {
    let shop = Sandbox::new();
    worked_lane(&shop, "a");
    integrate(&shop, "a", &["--push"]).exits(2).says("no remote");
    assert!(!shop.path("a.txt").exists());
}

#[test]
fn a_landing_is_told_as_it_stands_now() {
    let shop = Sandbox::new().with_origin();
    let more = worked_lane(&shop, "more");
    worked_lane(&shop, "done");
    ["more", "done"].into_iter().for_each(|name| _ = integrate(&shop, name, &[]).ok());
    commit(&more, "later", "");
    assert_eq!(show(&shop, "more")["integration"], Value::Null);

    others_push(&shop);
    shop.sh("git pull -q --rebase").ok();
    assert_eq!(show(&shop, "done")["integration"], "integrated");
    shop.lk(&["lane", "prune", "--landed"])
        .ok()
        .says("Removed lane done")
        .says("lane more has work that its target lacks");
}

#[test]
fn a_full_disk_is_named() {
    let shop = Sandbox::new();
    let script = "mkdir ~/small && mount -t tmpfs -o size=2m none ~/small || exit 77
        git clone -q . ~/small/shop && cd ~/small/shop && lanekeeper lane new a && cd ../shop.lanes/a
        seq 50000 > big && git add big && git commit -qm Big; cat /dev/zero > ~/small/filler
        truncate -s -100K ~/small/filler; lanekeeper lane integrate";
    let run = Output::of(shop.command("unshare").args(["--map-root-user", "--mount", "/bin/sh", "-c", script]));
    if run.code == Some(77) || run.stderr.starts_with("unshare:") {
        return crate::sandbox::skip("cannot mount a small disk");
    }
    run.exits(2).says("the disk that holds").says("small/shop");
}

#[test]
fn a_landing_that_was_rebased_is_only_pushed() {
    let shop = Sandbox::new().with_origin();
    shop.agent(&["--lane", "a"], "touch a && git add a && git commit -qm Ours").ok();
    integrate(&shop, "a", &[]).ok();
    others_push(&shop);
    shop.sh("git pull -q --rebase").ok();
    shop.lk(&["report"]).ok().says("it is not pushed");
    integrate(&shop, "a", &["--push"]).ok();
    assert_eq!(git(&shop, "log --format=%s origin/main"), "Ours\nTheirs\nTheirs\nTheirs\nStart");
    assert!(!shop.lk(&["report"]).ok().stdout.contains("needs you"));
    assert_eq!(remove(&shop, "a", &[]).ok().json()["branch_kept"], false);
}

#[test]
fn a_lane_that_did_nothing_is_never_listed_as_integrated() {
    let shop = Sandbox::new();
    new_lane(&shop, "a");
    integrate(&shop, "a", &[]).ok();
    assert_eq!(show(&shop, "a")["integration"], Value::Null);
}
