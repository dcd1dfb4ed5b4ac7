//! What a lane owes: checks, a person's word, and its closeout.

use serde_json::json;

use super::*;
use crate::sandbox::eventually;

#[test]
fn checks_run_on_the_merged_result_in_a_clean_ci_session() {
    let shop = Sandbox::new();
    let check = "test -f a.txt -a -f theirs -a ! -e .env -a -z \"$TOKEN\" -a \"$KEPT\" = yes && rm a.txt && lanekeeper session show";
    configure(
        &shop,
        &format!("lanes.pass_env = ['KE*']\ncontract.verify = ['{check}', {{ command = 'false', required = false }}]"),
    );
    worked_lane(&shop, "a").write(".env", "only in the lane");
    commit(&shop, "theirs", "x");
    let caller = shop.with_var("TOKEN", "secret").with_var("KEPT", "yes");
    let ended = caller.agent(&["--lane", "a"], "lanekeeper lane integrate --json").ok().json();
    assert!(ended["checks"][0]["output"].as_str().unwrap().contains(" ci\n"));
    assert_eq!(ended["checks"][1]["outcome"], "failed");
    assert_eq!(shop.read("a.txt"), "a\n");
}

#[test]
fn a_failed_or_endless_check_lands_nothing_and_leaves_nothing_running() {
    let shop = Sandbox::new();
    worked_lane(&shop, "a");
    configure(&shop, "contract.verify = ['echo two tests failed; exit 1', 'touch ~/second']");
    shop.lk(&["lane", "integrate", "a"]).exits(1).says("two tests failed").says("has not moved");
    configure(&shop, "lanes.timeout = '2s'\ncontract.verify = ['sleep 600 & echo $! > ~/pid; wait']");
    assert_eq!(integrate(&shop, "a", &[]).exits(1).says("lanes.timeout").json()["state"], "failed");
    eventually("the check's child ends", || !shop.sh("ps -o stat= -p $(cat ~/pid)").text().starts_with(['S', 'R']));
    assert!(!shop.path("a.txt").exists() && !shop.path("../second").exists());
    assert_eq!(git(&shop, "worktree list").lines().count(), 2);
}

#[test]
fn an_untrusted_check_never_runs_and_refuses_the_integration() {
    let shop = Sandbox::new();
    shop.write(".lanekeeper.toml", "contract.verify = ['touch ~/ran']");
    worked_lane(&shop, "a");
    let mut agent = shop.session(&["--lane", "a"]);
    agent.sh("lanekeeper lane integrate").exits(1).says("lanekeeper trust");
    integrate(&shop, "a", &[]).exits(1).says("lanekeeper trust");
    assert!(!shop.path("../ran").exists());
    shop.person(&["trust", "--yes"]).ok();
    agent.sh("lanekeeper lane integrate").ok();
    assert!(shop.path("../ran").exists());
}

#[test]
fn an_agent_cannot_shed_checks() {
    let shop = Sandbox::new();
    shop.stub("tests", "test ! -e a.txt").write("../none.toml", "verify = []").script("../fake/tests", "true");
    configure(&shop, "contract.verify = ['tests']");
    shop.sh("git add -A && git commit -qm config").ok();
    worked_lane(&shop, "a");
    for line in [
        "lanekeeper run --contract ~/none.toml -- lanekeeper lane integrate",
        "PATH=~/fake:$PATH lanekeeper lane integrate",
        "lanekeeper run --lane b --into main --contract ~/none.toml -- lanekeeper lane integrate",
    ] {
        shop.agent(&["--lane", "a"], line).exits(1).says("failed  tests");
    }
    shop.sh("rm .lanekeeper.toml").ok();
    for name in ["a", "b"] {
        assert_eq!(integrate(&shop, name, &[]).exits(1).json()["state"], "failed");
    }

    git(&shop, "checkout -q .lanekeeper.toml");
    new_lane(&shop, "c").sh("git rm -q .lanekeeper.toml && git commit -qm loosen").ok();
    shop.agent(&["--lane", "c"], "lanekeeper lane integrate").exits(1).says("changes .lanekeeper.toml");
}

#[test]
fn a_lane_keeps_its_contract_and_an_agents_contract_grants_nothing() {
    let shop = Sandbox::new();
    shop.write("../job.toml", "objective = 'Tidy up'\nmode = 'safe'\nverify = ['false']");
    shop.lk(&["lane", "new", "a", "--contract", "../job.toml", "--task", "T-1"]).ok();
    shop.write("../job.toml", "mode = 'allow-all'\nverify = ['rm -rf ~/precious']").write("../precious/file", "kept");
    shop.agent(&["--lane", "a"], "git commit -q --allow-empty -m x; lanekeeper contract show")
        .ok()
        .says("Tidy up")
        .says("T-1");
    assert_eq!(integrate(&shop, "a", &[]).exits(1).json()["checks"][0]["name"], "false");

    shop.agent(&[], "lanekeeper lane new b --contract ../job.toml").ok();
    shop.agent(&["--lane", "b"], "git commit -q --allow-empty -m x; lanekeeper contract show")
        .ok()
        .says("worktree-auto");
    assert_eq!(integrate(&shop, "b", &[]).exits(1).json()["state"], "failed");
    assert_eq!(shop.read("../precious/file"), "kept");
}

#[test]
fn diff_and_policy_checks_say_what_is_wrong() {
    let shop = Sandbox::new();
    let lane = worked_lane(&shop, "a");
    shop.agent(&["--lane", "a"], "git push --force origin main").exits(126);
    lane.sh("echo tampered >> a.txt && git -c core.hooksPath=/dev/null commit -qa --amend --no-edit").ok();
    for (check, detail) in [
        ("diff = { paths = ['src', 'docs/**/*.md'] }", Some("changes a.txt")),
        ("diff = { paths = ['**/*.txt'], max_files = 1, max_lines = 2 }", None),
        ("diff = { max_lines = 1 }", Some("2 lines, of 1 allowed")),
        ("policy = 'clean-journal'", Some("git push --force")),
        ("policy = 'valid-seals'", Some("is stale")),
    ] {
        configure(&shop, &format!("contract.verify = [{{ {check} }}]"));
        shop.lk(&["lane", "check", "a"]).exits(detail.is_some().into()).says(detail.unwrap_or("passed"));
    }
    assert!(!shop.path("a.txt").exists());
}

#[test]
fn high_risk_needs_a_person_in_any_mode() {
    let shop = Sandbox::new();
    configure(&shop, "contract.risk = 'high'");
    worked_lane(&shop, "a");
    let mut agent = shop.session(&["--lane", "a", "--mode", "allow-all"]);
    agent.sh("lanekeeper lane integrate --sign-off").exits(2).says("only the supervisor");
    let request = agent.sh("lanekeeper lane integrate").exits(1).says("risk is high").request();
    shop.person(&["approve", &request, "--yes"]).ok();
    agent.sh("lanekeeper lane integrate").ok();

    worked_lane(&shop, "b");
    integrate(&shop, "b", &[]).exits(1).says("lane sign-off b");
    shop.person(&["lane", "integrate", "b"]).ok();
}

#[test]
fn work_that_read_the_network_needs_a_review_if_the_contract_says_so() {
    let shop = Sandbox::new();
    shop.stub("curl", "true");
    configure(&shop, "contract.trust.low_trust_requires_review = true");
    worked_lane(&shop, "offline");
    integrate(&shop, "offline", &[]).ok();
    worked_lane(&shop, "online");
    shop.agent(&["--lane", "online"], "curl https://example.com").ok();
    shop.agent(&["--lane", "online"], "lanekeeper lane integrate").exits(1).says("read the network");
    shop.person(&["lane", "integrate", "online", "--sign-off"]).ok();
}

#[test]
fn drift_voids_results_and_sign_offs() {
    let shop = Sandbox::new();
    configure(&shop, "contract.verify = ['true', { name = 'look', manual = 'The page looks right' }]");
    let lane = worked_lane(&shop, "a");
    shop.lk(&["lane", "sign-off", "a"]).exits(2).says("only the supervisor");
    shop.person(&["lane", "sign-off", "a", "typo"]).exits(2).says("look");
    shop.person(&["lane", "sign-off", "a", "look"]).ok();
    lane.lk(&["lane", "check"]).ok();
    lane.lk(&["lane", "drift"]).ok();
    assert_eq!(show(&shop, "a")["checks"], "passed");

    lane.write("a.txt", "changed");
    assert_eq!(show(&shop, "a")["checks"], "void");
    git(&lane, "commit -qam later");
    assert_eq!(show(&shop, "a")["checks"], "void");
    lane.lk(&["lane", "close", "--summary", "Done"]).exits(1).says("before the lane drifted").says("not signed off");
    integrate(&shop, "a", &[]).exits(1).says("The page looks right");
}

#[test]
fn closing_takes_what_is_owed_and_writes_the_evidence() {
    let shop = Sandbox::new().with_origin();
    let contract = "objective = 'Fix | login'\nverify = ['echo 12 passed', { manual = 'Looks right' }]\ncloseout.criteria = ['Docs updated']";
    configure(&shop, &format!("[contract]\n{contract}"));
    worked_lane(&shop, "a");
    let mut agent = shop.session(&["--lane", "a"]);
    agent.sh("echo oops >> a.txt && git restore a.txt").ok();
    let request = agent.sh("git push -q origin lane/a").exits(126).request();
    shop.person(&["approve", &request, "--yes"]).ok();
    agent.sh("git push -q origin lane/a").ok();
    agent.sh("lanekeeper lane close").exits(1).says("--summary").says("has not run").says("--tick 1");

    shop.person(&["lane", "integrate", "a", "--sign-off", "--strategy", "squash"]).ok();
    let closed = agent.sh("lanekeeper lane close --summary 'Fixed <b>it</b>' --tick 1 --json").ok().json();
    let file = |kind: &str| shop.read(closed["evidence"][kind].as_str().unwrap());
    let packet: Value = serde_json::from_str(&file("json")).unwrap();
    assert_eq!(
        json!([
            packet["commits"][0]["status"],
            packet["checks"]["results"][0]["outcome"],
            packet["approvals"][0]["id"]
        ]),
        json!(["verified", "passed", request])
    );
    assert_eq!(packet["snapshots"][0]["command"], "git restore a.txt");
    for part in [
        r"## Fix \| login",
        r"Fixed \<b\>it",
        "- [x] Docs updated",
        "| Add a | verified |",
        "    12 passed",
        "### Sign-offs",
    ] {
        assert!(file("markdown").contains(part), "{part} is not in {}", file("markdown"));
    }
}
