//! Checking, landing and removing a remote lane, and its seals.

use super::*;

#[test]
fn checks_run_on_the_host_unless_told_otherwise() {
    let shop = with_host();
    configure(&shop, "[contract]\nverify = ['echo at $HOME; test -f a.txt && test -f news.txt && test ! -f ~/broken']");
    new_lane(&shop, "far");
    commit_in(&shop, "far", "a.txt");
    commit_here(&shop, "news.txt");
    let place =
        |flags: &[&str]| ask(&shop, &[&["lane", "check", "far"], flags].concat())["checks"][0]["output"].clone();
    assert_eq!(place(&[]), format!("at {}/box\n", shop.root.display()));
    assert_eq!(place(&["--here"]), format!("at {}\n", shop.home.display()));
    assert!(!shop.home.join("shop.lanes").exists());

    shop.write(shop.root.join("box/broken"), "").lk(&["lane", "integrate", "far"]).exits(1).says("did not pass");
    assert!(!shop.path("a.txt").exists());
    shop.lk(&["lane", "integrate", "far", "--here"]).ok();
    assert_eq!(statuses(&shop, "main~..main"), ["verified", "verified"]);
}

#[test]
fn what_stops_a_lane_here_stops_one_there() {
    let shop = with_host();
    configure(&shop, "[contract]\nverify = [{ policy = 'clean-journal' }]");
    let lane = new_lane(&shop, "far");
    commit_in(&shop, "far", "a.txt");
    lane.write("loose.txt", "x");
    shop.lk(&["lane", "integrate", "far"]).exits(1).says("uncommitted changes (loose.txt)");
    remove(&shop, &lane, &[]).exits(1).says("loose.txt").says("--force");
    lane.sh("git stash -qu").ok();
    remove(&shop, &lane, &[]).exits(1).says("stash");

    work(&shop, "far", "git push --force origin main").exits(126);
    shop.lk(&["lane", "integrate", "far"]).exits(1).says("stopped and not approved");

    commit_here(&shop, "a.txt");
    assert_eq!(shop.lk(&["lane", "sync", "far", "--json"]).exits(1).json()["conflicts"][0], "a.txt");
}

#[test]
fn a_lane_goes_on_after_a_squash() {
    let shop = with_host();
    new_lane(&shop, "far");
    commit_in(&shop, "far", "a.txt");
    work(&shop, "far", "echo again >a.txt; git commit -qam Again").ok();
    shop.lk(&["lane", "integrate", "far", "--strategy", "squash"]).ok();
    commit_in(&shop, "far", "b.txt");
    shop.lk(&["lane", "sync", "far"]).ok();
    assert_eq!(git(&shop, "log --format=%s main..lane/far"), "Add b.txt");
    assert_eq!(statuses(&shop, "main~..lane/far"), ["verified", "verified"]);
}

#[test]
fn a_removed_lane_keeps_its_branch_here_and_resumes_there() {
    let shop = with_host();
    let lane = new_lane(&shop, "far");
    lane.sh("echo x >a.txt; git add -A; git commit -qm Unseen").ok();
    remove(&shop, &lane, &[]).ok().says("lane/far is kept");
    assert_eq!(git(&shop, "log -1 --format=%s lane/far"), "Unseen");
    work(&shop, "far", "test -f a.txt").ok();

    // So does one whose host has lost everything.
    commit_in(&shop, "far", "b.txt");
    shop.sh("rm -rf ../../box; mkdir ../../box").ok();
    assert_eq!(ask(&shop, &["lane", "show", "far"])["status"], "missing");
    commit_in(&shop, "far", "c.txt");
    assert_eq!(statuses(&shop, "main..lane/far"), ["verified", "verified", "unsealed"]);
}

#[test]
fn retention_and_pruning_apply() {
    let shop = with_host();
    let flags = ["--lane", "far", "--host", "box", "--retention", "keep-on-failure"];
    shop.agent(&flags, "git commit -q --allow-empty -m Done").ok().says("Removed lane far");
    assert_eq!(ask(&shop, &["report"])[0]["commits"], 1);

    let lane = new_lane(&shop, "other");
    commit_in(&shop, "other", "a.txt");
    shop.lk(&["lane", "integrate", "other"]).ok();
    shop.lk(&["lane", "prune", "--landed"]).ok().says("Removed lane other");
    assert!(!lane.cwd.exists());
}

#[test]
fn a_hosts_seals_verify_in_this_repository_and_elsewhere_once_shared() {
    for place in ["trailers", "notes"] {
        let shop = with_host().with_origin();
        configure(&shop, &format!("[provenance]\nplace = '{place}'"));
        new_lane(&shop, "far");
        commit_in(&shop, "far", "a.txt");
        shop.lk(&["lane", "integrate", "far", "--push"]).ok();
        assert_eq!(statuses(&shop, "main~..main"), ["verified"]);

        shop.sh("git clone -q ../origin.git ../clone && git -C ../clone fetch -q origin 'refs/notes/*:refs/notes/*'")
            .ok();
        let clone = shop.at("../clone");
        assert_eq!(statuses(&clone, "main~..main"), ["unknown-key"]);
        shop.lk(&["key", "share", "--hosts"]).ok().says("Added the key of host box");
        shop.sh("git add .lanekeeper && git commit -qm Keys && git push -q && git -C ../clone pull -q").ok();
        let signers = clone.path(".lanekeeper/allowed_signers");
        clone.lk(&["verify", "main~2..main", "--signers", signers.to_str().unwrap()]).ok().says("verified");
    }
}

#[test]
fn undo_and_snapshots_take_a_lane_here_too() {
    let shop = Sandbox::new();
    work(&shop, "near", "echo draft >draft.txt; rm draft.txt").ok();
    shop.lk(&["snapshots", "--lane", "near"]).ok().says("rm draft.txt");
    shop.lk(&["undo", "--lane", "near", "draft.txt", "--yes"]).ok();
    assert_eq!(shop.read("../shop.lanes/near/draft.txt"), "draft\n");
}

#[test]
fn a_later_lane_takes_single_files_from_an_earlier_ones_snapshot() {
    let shop = with_host();
    new_lane(&shop, "far").write(".env", "precious\n");
    commit_in(&shop, "far", "a.txt");
    let said = shop.lk(&["lane", "integrate", "far", "--remove"]).ok().stderr.clone();
    let id = said.split_once("undo --lane far ").and_then(|(_, rest)| rest.split(' ').next()).unwrap();
    let lane = new_lane(&shop, "far");
    shop.lk(&["undo", "--lane", "far", id, "--yes"]).exits(2).says("earlier lane");
    shop.lk(&["undo", "--lane", "far", id, ".env", "--yes"]).ok();
    assert_eq!(lane.read(".env"), "precious\n");
    commit_in(&shop, "far", "b.txt");
}

#[test]
fn a_standing_grant_can_be_revoked_after_its_lane_has_gone() {
    let shop = with_host();
    let lane = new_lane(&shop, "far");
    let request = work(&shop, "far", "git push origin HEAD:topic").request();
    shop.person(&["approve", &request, "--always", "--yes"]).ok();
    remove(&shop, &lane, &[]).ok();
    assert_eq!(ask(&shop, &["grants"])[0]["id"], request);
    shop.person(&["revoke", &request]).ok();
    assert_eq!(ask(&shop, &["grants"]), json!([]));
}

#[test]
fn a_forgotten_lane_goes_on_on_another_host() {
    let shop = with_host();
    let lane = new_lane(&shop, "far");
    commit_in(&shop, "far", "a.txt");
    add_host(&shop, "other");
    reach(&shop, "box", "exit 255");
    remove(&shop, &lane, &["--forget"]).ok().says("--host HOST");
    shop.agent(&["--lane", "far", "--host", "other"], "git rm -q README.md && git commit -qm Less").ok();
    shop.lk(&["lane", "integrate", "far"]).ok();
    assert!(shop.path("a.txt").exists() && !shop.path("README.md").exists());
}
