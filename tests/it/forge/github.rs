//! The real `gh` against a GitHub that has pull request 7, and no other.

use serde_json::{Value, json};

use super::*;
use crate::outside::{Reply, Request, Server, provide};

const URL: &str = "http://github.localhost/acme/shop/pull/7";

fn rollup(nodes: Value, more: bool) -> Value {
    let contexts = json!({"nodes": nodes, "pageInfo": {"hasNextPage": more, "endCursor": "next"}});
    json!({"nodes": [{"commit": {"statusCheckRollup": {"contexts": contexts}}}]})
}

fn check_run(name: &str, conclusion: &str, started: &str) -> Value {
    json!({"__typename": "CheckRun", "name": name, "status": "COMPLETED", "conclusion": conclusion, "startedAt": started})
}

/// `last_check` is the state of the one check on the second page.
fn graphql(body: &Value, is_open: &mut bool, last_check: &str) -> Value {
    let has = |word| body["query"].as_str().unwrap().contains(word);
    let (early, late) = ("2026-01-01T00:00:00Z", "2026-01-02T00:00:00Z");
    let runs = json!([
        check_run("test", "FAILURE", early),
        check_run("test", "SUCCESS", late),
        check_run("docs", "SKIPPED", late)
    ]);
    let pull = |number: u64, owner: &str| {
        json!({
            "id": "PR", "number": number, "url": URL, "title": "Add a\u{202e}", "state": "OPEN", "headRefName": "topic",
            "baseRefName": "main", "headRefOid": "abc123", "mergeable": "MERGEABLE", "reviewDecision": "CHANGES_REQUESTED",
            "headRepositoryOwner": {"login": owner}, "isCrossRepository": owner != "acme",
            "statusCheckRollup": rollup(runs.clone(), true),
        })
    };
    let data = if has("__type(") {
        json!({})
    } else if has("createPullRequest") {
        *is_open = true;
        json!({"createPullRequest": {"pullRequest": {"id": "PR", "url": URL}}})
    } else if has("addComment") {
        json!({"addComment": {"commentEdge": {"node": {"url": format!("{URL}#issuecomment-1")}}}})
    } else if has("pullRequests(") {
        let nodes: Vec<_> = [pull(9, "stranger")].into_iter().chain(is_open.then(|| pull(7, "acme"))).collect();
        json!({"repository": {"pullRequests": {"nodes": nodes}}})
    } else if has("pullRequest(") && body["variables"]["pr_number"] != 7 {
        return json!({"errors": [{"type": "NOT_FOUND", "message": format!("No such pull request for {SECRET}")}]});
    } else if has("pullRequest(") {
        json!({"repository": {"pullRequest": pull(7, "acme")}})
    } else if has("node(") {
        let status = json!([{"__typename": "StatusContext", "context": "deploy", "state": last_check, "targetUrl": "http://ci.localhost/1"}]);
        json!({"node": {"statusCheckRollup": rollup(status, false)}})
    } else {
        json!({"repository": {"id": "R", "name": "shop", "owner": {"login": "acme"}, "viewerPermission": "WRITE", "defaultBranchRef": {"name": "main"}}})
    };
    json!({"data": data})
}

fn rest(request: &Request) -> Reply {
    let comment =
        |body, time| json!([{"user": {"login": "ana"}, "body": body, "created_at": time, "path": "a", "line": 1}]);
    let target = &request.target;
    match &*request.method {
        "POST" if request.body["line"] == 1 => Reply::json(201, json!({"html_url": format!("{URL}#discussion_r1")})),
        "POST" => Reply::json(
            422,
            json!({"message": "Validation Failed", "errors": [{"field": "line", "message": "could not be resolved"}]}),
        ),
        _ if target.contains("&page=2") => Reply::json(200, comment("Second page", "2026-01-02T00:00:00Z")),
        _ if target.contains("pulls/7/comments") => {
            Reply::json(200, comment("First page", "2026-01-01T00:00:00Z")).with_next_page(&format!("{target}&page=2"))
        }
        _ => Reply::json(200, json!([])),
    }
}

pub fn github(mut is_open: bool, last_check: &'static str) -> Option<(Sandbox, Server)> {
    answered_by(move |body| graphql(body, &mut is_open, last_check))
}

fn answered_by(mut graphql: impl FnMut(&Value) -> Value + Send + 'static) -> Option<(Sandbox, Server)> {
    let sandbox = on_topic("github.localhost");
    provide(&sandbox, "gh").then_some(())?;
    let server = Server::start(move |request, _| match request.target.ends_with("/graphql") {
        true => Reply::json(200, graphql(&request.body)),
        false => rest(request),
    });
    let proxy = format!("http://{}", server.address);
    let vars = [
        ("GH_HOST", "github.localhost"),
        ("GH_TOKEN", "dummy"),
        ("GH_TELEMETRY", "false"),
        ("HTTP_PROXY", &proxy),
        ("HTTPS_PROXY", &proxy),
    ];
    Some((vars.into_iter().fold(sandbox, |sandbox, (name, value)| sandbox.with_var(name, value)), server))
}

/// The input of each GraphQL mutation of this name.
fn sent(server: &Server, mutation: &str) -> Vec<Value> {
    let bodies = server.requests().into_iter().map(|request| request.body);
    let is_it = |body: &Value| body["query"].as_str().is_some_and(|query| query.contains(mutation));
    bodies.filter(is_it).map(|body| body["variables"]["input"].clone()).collect()
}

#[test]
fn create_pushes_and_sends_peoples_text_as_text_without_its_secrets() {
    let Some((sandbox, server)) = github(false, "SUCCESS") else { return };
    let body = format!("@/etc/passwd $(id) {{owner}}\nkey {SECRET}");
    let create = || sandbox.lk(&["pr", "create", "--title", "--web", "--body", &body, "--draft", "--json"]).ok().json();
    assert_eq!(create(), json!({"number": 7, "url": URL, "created": true}));
    assert!(is_pushed(&sandbox));
    assert_eq!(create()["created"], false);

    let [input] = &sent(&server, "createPullRequest")[..] else { panic!("{:?}", server.requests()) };
    assert_eq!([&input["title"], &input["headRefName"], &input["baseRefName"]], ["--web", "topic", "main"]);
    assert_eq!(input["body"], "@/etc/passwd $(id) {owner}\nkey [redacted]");
    assert_eq!(input["draft"], true);
}

#[test]
fn one_approval_carries_an_agents_push_and_pull_request_in_those_very_words() {
    let Some((sandbox, server)) = github(false, "SUCCESS") else { return };
    sandbox.script(".git/hooks/pre-push", "touch ~/own-hook-ran");
    let mut agent = sandbox.session(&[]);
    let stopped = agent.sh("lanekeeper pr create");
    stopped.exits(1).says("git push").says("Add a");
    sandbox.person(&["approve", &stopped.request(), "--yes"]).ok();
    agent.sh("lanekeeper pr create --body other").exits(1);
    assert!(!is_pushed(&sandbox) && server.requests().is_empty());

    agent.sh("lanekeeper pr create").ok().says(URL);
    assert!(is_pushed(&sandbox) && sandbox.path("../own-hook-ran").exists());
    agent.sh("lanekeeper pr create").exits(1);
    agent.sh("lanekeeper pr comment -b hello").exits(1).says("pr.write");
    agent.sh("lanekeeper pr checks").ok();
}

#[test]
fn the_allowances_cover_lanekeepers_own_pull_request_commands() {
    let Some((sandbox, _server)) = github(false, "SUCCESS") else { return };
    sandbox.agent(&["--allow", "pull-requests"], "lanekeeper pr create").exits(1).says("git push");
    let both = ["--allow", "pull-requests,feature-branches"];
    sandbox.agent(&both, "lanekeeper pr create && lanekeeper pr comment -b hello").ok().says(URL);
}

#[test]
fn a_contract_that_forbids_the_network_stops_reading_too() {
    let Some((sandbox, server)) = github(true, "SUCCESS") else { return };
    sandbox.user_config("[contract.trust]\nexternal_context = false");
    sandbox.agent(&[], "lanekeeper pr status").exits(1).says("reading from the network");
    assert!(server.requests().is_empty());
}

#[test]
fn checks_include_the_second_page_and_only_a_reruns_last_result() {
    for (last, state, code) in [("FAILURE", "failed", 1), ("PENDING", "pending", 1), ("SUCCESS", "passed", 0)] {
        let Some((sandbox, _)) = github(true, last) else { return };
        let expected = json!({"checks_state": state, "checks": [
            {"name": "deploy", "state": state, "url": "http://ci.localhost/1"},
            {"name": "test", "state": "passed", "url": null},
            {"name": "docs", "state": "skipped", "url": null},
        ]});
        assert_eq!(sandbox.lk(&["pr", "checks", "--json"]).exits(code).json(), expected);
    }
}

/// Both programs' exit codes for a pull request with these checks, and our word for them all.
fn verdicts(checks: Value) -> Option<(Option<i32>, Option<i32>, Value)> {
    let (sandbox, _) = answered_by(move |body| {
        let query = body["query"].as_str().unwrap();
        let mut checks = checks.clone();
        // As GitHub does, tell the event only to one who asks.
        for run in checks.as_array_mut().unwrap().iter_mut().filter(|_| !query.contains("event")) {
            run.pointer_mut("/checkSuite/workflowRun").map(|run| run.as_object_mut().unwrap().remove("event"));
        }
        let mut answer = graphql(body, &mut true, "");
        for pull in ["/data/node", "/data/repository/pullRequest"] {
            answer
                .pointer_mut(pull)
                .into_iter()
                .for_each(|pull| pull["statusCheckRollup"] = rollup(checks.clone(), false));
        }
        if query.contains("WorkflowRun: __type(") {
            answer["data"] = json!({"WorkflowRun": {"fields": [{"name": "event"}]}});
        }
        answer
    })?;
    let ours = sandbox.lk(&["pr", "checks", "7", "--json"]);
    Some((sandbox.sh("gh pr checks 7").code, ours.code, ours.json()["checks_state"].clone()))
}

/// A run of the job `test`, which has `outcome` for its conclusion or else its status. Day 0 is no start at all.
fn job(workflow: &str, event: &str, outcome: &str, day: u8) -> Value {
    let mut run = check_run("test", outcome, &format!("2026-01-0{day}T00:00:00Z"));
    if matches!(outcome, "QUEUED" | "IN_PROGRESS" | "WAITING") {
        (run["status"], run["conclusion"]) = (outcome.into(), Value::Null);
    }
    if day == 0 {
        run["startedAt"] = Value::Null;
    }
    run["checkSuite"] = json!({"workflowRun": {"event": event, "workflow": {"name": workflow}}});
    run
}

#[test]
fn checks_pass_fail_and_wait_where_ghs_own_do() {
    let push = |outcome, day| job("ci", "push", outcome, day);
    let status = |state| json!({"__typename": "StatusContext", "context": "test", "state": state, "createdAt": "2026-01-01T00:00:00Z"});
    let mut cases = vec![
        (json!([push("FAILURE", 1), job("ci", "pull_request", "SUCCESS", 2)]), "failed"),
        (json!([push("FAILURE", 1), job("nightly", "push", "SUCCESS", 2)]), "failed"),
        (json!([status("FAILURE"), check_run("test", "SUCCESS", "2026-01-02T00:00:00Z")]), "failed"),
        (json!([push("IN_PROGRESS", 1), push("FAILURE", 2)]), "failed"),
        (json!([push("IN_PROGRESS", 1), push("SUCCESS", 2)]), "passed"),
        (json!([push("FAILURE", 1), push("SUCCESS", 2)]), "passed"),
        (json!([push("FAILURE", 1), push("SKIPPED", 0)]), "failed"),
        (json!([push("SUCCESS", 1), push("IN_PROGRESS", 2)]), "pending"),
        (json!([status("ERROR")]), "failed"),
        (json!([status("EXPECTED")]), "pending"),
        (json!([]), ""),
    ];
    let alone = [("TIMED_OUT ACTION_REQUIRED", "failed"), ("STALE QUEUED WAITING", "pending"), ("NEUTRAL", "skipped")];
    cases.extend(alone.iter().flat_map(|(all, state)| all.split(' ').map(|one| (json!([push(one, 1)]), *state))));
    for (checks, state) in cases {
        let Some((ghs, ours, worst)) = verdicts(checks.clone()) else { return };
        let codes = match state {
            "passed" | "skipped" => (0, 0),
            "pending" => (8, 1),
            _ => (1, 1),
        };
        assert_eq!((ghs.zip(ours), worst.as_str().unwrap_or_default()), (Some(codes), state), "{checks}");
    }
}

#[test]
fn checks_are_stricter_than_ghs_own_about_work_that_never_ran() {
    let push = |outcome, day| job("ci", "push", outcome, day);
    for (checks, gh_code, state) in [
        (json!([push("CANCELLED", 1)]), 0, "failed"),
        (json!([push("STARTUP_FAILURE", 1)]), 8, "failed"),
        (json!([push("SUCCESS", 1), push("QUEUED", 0)]), 0, "pending"),
    ] {
        let Some(found) = verdicts(checks.clone()) else { return };
        assert_eq!(found, (Some(gh_code), Some(1), json!(state)), "{checks}");
    }
}

#[test]
fn each_address_that_gh_takes_leads_to_the_same_project() {
    let Some((sandbox, server)) = github(true, "SUCCESS") else { return };
    with_ssh_aliases(&sandbox, "github.localhost");
    let asked = |line: &str| {
        sandbox.sh(line).ok();
        let last = server.requests().into_iter().rfind(|it| it.body["variables"]["owner"].is_string()).unwrap();
        format!("{} {} {}", last.target, last.body["variables"]["owner"], last.body["variables"]["repo"])
    };
    for url in [
        "work:acme/shop",
        "git@github-work:acme/shop.git",
        "ssh://git@code.work:2222/acme/shop.git",
        "git+ssh://git@github.localhost/acme/shop",
        "http://me@GitHub.localhost:8080/acme/shop.git/",
        "git://github.localhost/acme/shop",
    ] {
        sandbox.sh(&format!("git remote set-url origin {url}")).ok();
        assert_eq!(asked("lanekeeper pr checks 7"), asked("gh pr view 7 --json title"), "{url}");
    }
}

#[test]
fn a_branch_that_is_pushed_to_a_fork_is_proposed_from_there() {
    for setting in [
        "remote.origin.pushurl git@github.localhost:me/shop.git",
        "remote.origin.pushurl work:me/shop",
        "url.git@github.localhost:me/.pushInsteadOf git@github.localhost:acme/",
    ] {
        let Some((sandbox, server)) = github(false, "SUCCESS") else { return };
        with_ssh_aliases(&sandbox, "github.localhost");
        sandbox.sh(&format!("git config --unset remote.origin.pushurl && git config {setting}")).ok();
        sandbox.lk(&["pr", "create"]).ok();
        assert_eq!(sent(&server, "createPullRequest")[0]["headRefName"], "me:topic", "{setting}");
        assert!(is_pushed(&sandbox));
        // The one that is open is from the project's own branch of that name.
        sandbox.lk(&["pr", "status"]).exits(2).says("github.localhost/acme/shop has no pull request for topic");
    }
}

#[test]
fn status_shows_the_branchs_own_pull_request_with_every_page_of_comments() {
    let Some((sandbox, _)) = github(true, "FAILURE") else { return };
    let expected = "\
#7 Add a\\u{202e}
  state:     open
  branch:    topic into main
  conflicts: none
  review:    changes-requested
  checks:    1 failed, 1 passed, 1 skipped
  url:       http://github.localhost/acme/shop/pull/7

ana on a:1, 2026-01-01T00:00:00Z
  First page

ana on a:1, 2026-01-02T00:00:00Z
  Second page";
    assert_eq!(sandbox.lk(&["pr", "status", "--comments"]).ok().text(), expected);
}

#[test]
fn comments_go_to_the_pull_request_or_to_one_line() {
    let Some((sandbox, server)) = github(true, "SUCCESS") else { return };
    sandbox.sh("echo '-F @a' | lanekeeper pr comment --body-file -").ok().says("#issuecomment-1");
    assert_eq!(sent(&server, "addComment")[0]["body"], "-F @a\n");
    sandbox
        .lk(&["pr", "comment", "7", "-b", "@a", "--path", "a", "--line", "1", "--side", "old"])
        .ok()
        .says("#discussion_r1");
    let posted = server.requests().pop().unwrap().body;
    assert_eq!(posted, json!({"body": "@a", "commit_id": "abc123", "path": "a", "line": 1, "side": "LEFT"}));
}

#[test]
fn the_forges_refusals_are_errors_without_secrets() {
    let Some((sandbox, _)) = github(false, "SUCCESS") else { return };
    sandbox.lk(&["pr", "checks"]).exits(2).says("no pull request for topic");
    sandbox.lk(&["pr", "status", "8"]).exits(2).says("No such pull request for [redacted]");
    sandbox
        .lk(&["pr", "comment", "7", "-b", "x", "--path", "a", "--line", "99"])
        .exits(2)
        .says("422")
        .says("could not be resolved");
    sandbox
        .sh("unset GH_TOKEN GH_HOST; lanekeeper pr create")
        .exits(2)
        .says("gh auth login --hostname github.localhost");
    assert!(!is_pushed(&sandbox));
}

#[test]
fn a_lanes_pull_request_has_its_title_its_target_and_its_evidence() {
    let Some((sandbox, server)) = github(false, "SUCCESS") else { return };
    sandbox.write("../task.toml", "objective = 'Fix the login'\nverify = ['test -e b']");
    let flags = ["--lane", "fix", "--task", "AUTH-12", "--contract", "../task.toml"];
    sandbox.agent(&flags, "echo 1 > b && git add b && git commit -qm 'Add b'").ok();
    sandbox.lk(&["lane", "check", "fix"]).ok();
    sandbox.lk(&["pr", "create", "--lane", "fix", "-b", "Please look."]).ok();

    let input = &sent(&server, "createPullRequest")[0];
    assert_eq!([&input["title"], &input["headRefName"], &input["baseRefName"]], ["Fix the login", "lane/fix", "topic"]);
    let body = input["body"].as_str().unwrap();
    assert!(body.starts_with("Please look.\n\n---"), "{body}");
    for fact in ["test -e b", "Add b", "AUTH-12"] {
        assert!(body.contains(fact), "{fact} is not in {body}");
    }
    assert!(!body.contains(sandbox.home.to_str().unwrap()), "{body}");
}
