//! The real `glab` against a GitLab that has merge request 7, with a failed pipeline, and 6, with a broken one.

use serde_json::{Value, json};

use super::*;
use crate::outside::{Reply, Request, Server, provide};

const URL: &str = "http://gitlab.localhost/acme/shop/-/merge_requests/7";

fn merge_request(number: u64, source_project: u64) -> Value {
    json!({
        "iid": number, "web_url": URL, "title": "Add a", "state": "opened", "draft": false, "sha": "head",
        "source_branch": "topic", "target_branch": "main", "source_project_id": source_project, "target_project_id": 1,
        "has_conflicts": false, "detailed_merge_status": "not_approved",
        "head_pipeline": {"id": number, "project_id": 1, "status": "failed"},
        "diff_refs": {"base_sha": "base", "start_sha": "start", "head_sha": "head"},
    })
}

fn answer(request: &Request, address: &str, is_open: &mut bool) -> Reply {
    let (path, query) = request.target.split_once('?').unwrap_or((&request.target, ""));
    let path = path.split_once("/api/v4/projects/").unwrap_or_default().1.trim_start_matches("acme%2Fshop/");
    let pages = |first: Value, second: Value| match query == "page=2" {
        true => Reply::json(200, second),
        false => Reply::json(200, first)
            .with_next_page(&format!("http://{address}{}?page=2", request.target.split('?').next().unwrap())),
    };
    let job = |name, status, excused| json!({"name": name, "status": status, "allow_failure": excused});
    let note = |body, system| json!([{"body": body, "created_at": "2026-01-01", "system": system, "author": {"username": "ana"}}]);
    match (&*request.method, path) {
        ("GET", "acme%2Fshop") => Reply::json(200, json!({"id": 1})),
        ("GET", "me%2Fshop") => Reply::json(200, json!({"id": 3})),
        ("GET", "merge_requests") => {
            pages(json!([merge_request(9, 2)]), is_open.then(|| merge_request(7, 1)).into_iter().collect())
        }
        ("POST", "merge_requests" | "me%2Fshop/merge_requests") => {
            *is_open = true;
            Reply::json(201, merge_request(7, 1))
        }
        ("GET", "merge_requests/6") => Reply::json(200, merge_request(6, 1)),
        ("GET", "merge_requests/7") => Reply::json(200, merge_request(7, 1)),
        ("GET", "merge_requests/401") => Reply::json(401, json!({"message": "401 Unauthorized"})),
        ("GET", "1/pipelines/6/jobs") => Reply::json(200, json!([])),
        ("GET", "1/pipelines/7/jobs") => pages(
            json!([job("build", "success", false), job("lint", "failed", true)]),
            json!([job("test", "failed", false)]),
        ),
        ("GET", "merge_requests/7/diffs") => pages(
            json!([]),
            json!([{"old_path": "was", "new_path": "a", "diff": "@@ -1,2 +1,3 @@\n-x\n+y\n+z\n same\n"}]),
        ),
        ("GET", "merge_requests/7/notes") => pages(note("added 1 commit", true), note("Second page", false)),
        ("POST", "merge_requests/7/notes") => Reply::json(201, json!({"id": 11})),
        ("POST", "merge_requests/7/discussions") => Reply::json(201, json!({"id": "d", "notes": [{"id": 12}]})),
        _ => Reply::json(404, json!({"message": format!("404 Not found with {SECRET}")})),
    }
}

fn gitlab(mut is_open: bool) -> Option<(Sandbox, Server)> {
    answered_by(move |request, address| answer(request, address, &mut is_open))
}

fn answered_by(answer: impl FnMut(&Request, &str) -> Reply + Send + 'static) -> Option<(Sandbox, Server)> {
    let sandbox = on_topic("gitlab.localhost");
    provide(&sandbox, "glab").then_some(())?;
    let server = Server::start(answer);
    log_in(&sandbox, "gitlab.localhost", &format!("api_host: '{}'", server.address));
    Some((sandbox.with_var("GLAB_CONFIG_DIR", sandbox.home.join("glab")), server))
}

fn log_in(sandbox: &Sandbox, host: &str, settings: &str) {
    let config = format!(
        "check_update: false\ntelemetry: false\nno_prompt: true\nhost: '{host}'\n\
         hosts:\n  '{host}': {{api_protocol: http, token: dummy, {settings}}}\n"
    );
    sandbox.write("../glab/config.yml", config).sh("chmod 600 ../glab/config.yml").ok();
}

fn last_post(server: &Server) -> Request {
    server.requests().into_iter().rfind(|request| request.method == "POST").unwrap()
}

#[test]
fn create_pushes_and_sends_text_that_runs_no_quick_action() {
    let Some((sandbox, server)) = gitlab(false) else { return };
    let create = || {
        sandbox.lk(&["pr", "create", "--draft", "--json", "-b", &format!("-\n/merge\n:branch {SECRET}")]).ok().json()
    };
    assert_eq!(create(), json!({"number": 7, "url": URL, "created": true}));
    assert!(is_pushed(&sandbox));
    let expected = json!({
        "source_branch": "topic", "target_branch": "main", "title": "Draft: Add a",
        "description": "-\n\\/merge\n:branch [redacted]",
    });
    assert_eq!(last_post(&server).body, expected);
    assert_eq!(create()["created"], false);
}

#[test]
fn a_forks_branch_is_proposed_to_the_project_that_is_named() {
    let Some((sandbox, server)) = gitlab(false) else { return };
    sandbox
        .sh("git config remote.origin.url git@gitlab.localhost:me/shop.git && lanekeeper pr create --repo acme/shop")
        .ok();
    let post = last_post(&server);
    assert_eq!(
        (&*post.target, &post.body["target_project_id"]),
        ("/api/v4/projects/me%2Fshop/merge_requests", &json!(1))
    );
}

#[test]
fn checks_include_the_second_page_and_a_pipeline_that_failed_with_no_job() {
    let Some((sandbox, _)) = gitlab(true) else { return };
    assert_eq!(
        sandbox.lk(&["pr", "checks"]).exits(1).text(),
        "STATE    CHECK  URL\nfailed   test\npassed   build\nskipped  lint"
    );
    assert_eq!(sandbox.lk(&["pr", "checks", "6", "--json"]).exits(1).json()["checks"][0]["name"], "pipeline");
}

#[test]
fn checks_count_the_branchs_pipeline_too_and_none_of_an_older_commit() {
    let pipeline =
        |id: u8, status, sha, name| json!({"id": id, "project_id": 1, "status": status, "sha": sha, "ref": name});
    let own = |status, sha, name| pipeline(7, status, sha, name);
    let of_branch = |status| pipeline(8, status, "head", "topic");
    for (own, of_branch, glab_code, state) in [
        (own("success", "head", "refs/merge-requests/7/head"), of_branch("failed"), 1, "failed"),
        (own("success", "older", "topic"), of_branch("failed"), 1, "failed"),
        (Value::Null, of_branch("failed"), 1, "failed"),
        (Value::Null, of_branch("success"), 0, "passed"),
        (own("failed", "older", "topic"), of_branch("success"), 0, "passed"),
        (own("success", "merged", "refs/merge-requests/7/merge"), of_branch("success"), 0, "passed"),
        // glab looks at one pipeline, and fails only for one that has failed.
        (own("failed", "merged", "refs/merge-requests/7/merge"), of_branch("success"), 0, "failed"),
        (Value::Null, of_branch("canceled"), 0, "failed"),
        (Value::Null, of_branch("running"), 0, "pending"),
    ] {
        let case = format!("{own} {of_branch}");
        let Some((sandbox, _)) = answered_by(move |request, address| match request.target.split('?').next().unwrap() {
            path if path.ends_with("/pipelines/latest") => Reply::json(200, of_branch.clone()),
            path if path.ends_with("/jobs") => Reply::json(200, json!([{"name": "build", "status": "success"}])),
            path if path.ends_with("/merge_requests/7") => {
                let mut found = merge_request(7, 1);
                found["head_pipeline"] = own.clone();
                Reply::json(200, found)
            }
            _ => answer(request, address, &mut true),
        }) else {
            return;
        };
        sandbox.sh("glab ci status -b topic").exits(glab_code).says("Pipeline state");
        let ours = sandbox.lk(&["pr", "checks", "7", "--json"]);
        assert_eq!(ours.exits((state != "passed").into()).json()["checks_state"], state, "{case}");
    }
}

#[test]
fn each_address_that_glab_takes_leads_to_the_same_project() {
    let Some((sandbox, server)) = gitlab(true) else { return };
    with_ssh_aliases(&sandbox, "code.localhost");
    let asked = |line: &str| {
        sandbox.sh(line).ok();
        server.requests().into_iter().rfind(|it| it.target.ends_with("/merge_requests/7")).unwrap().target
    };
    let (address, host) = (&*server.address, "code.localhost");
    let api = format!("api_host: '{address}'");
    for (login, settings, url) in [
        (address, String::new(), format!("http://{address}/acme/shop.git")),
        (host, format!("{api}, subfolder: /tools/gl/"), format!("http://{host}/tools/gl/acme/shop.git")),
        (host, format!("{api}, subfolder: tools/gl"), format!("git@{host}:acme/shop.git")),
        (host, format!("api_host: '{address}/gl'"), format!("https://{host}/gl/acme/shop")),
        (host, format!("{api}, ssh_host: door.localhost"), "git@door.localhost:acme/shop.git".to_owned()),
        (host, api.clone(), "git@work:acme/shop.git".to_owned()),
        (host, api.clone(), format!("ssh://git@{host}:2222/acme/shop.git")),
    ] {
        log_in(&sandbox, login, &settings);
        sandbox.sh(&format!("git remote set-url origin {url}")).ok();
        let glabs = asked("glab api projects/:fullpath/merge_requests/7");
        assert_eq!(asked("lanekeeper pr status 7"), glabs, "{url}");
        assert_eq!(asked(&format!("cd src && lanekeeper pr status 7 --repo {login}/acme/shop")), glabs, "{url}");
    }
    let by_variable = format!("GITLAB_HOST=http://{address}/gl GITLAB_TOKEN=dummy API_PROTOCOL=http");
    log_in(&sandbox, address, "");
    sandbox.sh(&format!("git remote set-url origin http://{address}/gl/acme/shop.git")).ok();
    let ours = asked(&format!("{by_variable} lanekeeper pr status 7"));
    assert_eq!(ours, "/gl/api/v4/projects/acme%2Fshop/merge_requests/7");
    sandbox.lk(&["pr", "status", "7", "--repo", "acme.inc/web/shop"]).exits(2).says("404");
    assert!(server.requests().pop().unwrap().target.contains("/acme.inc%2Fweb%2Fshop/"));
}

#[test]
fn a_fork_in_the_push_url_is_where_the_request_comes_from() {
    let Some((sandbox, server)) = gitlab(false) else { return };
    with_ssh_aliases(&sandbox, "gitlab.localhost");
    sandbox.sh("git remote set-url --push origin work:me/shop.git && lanekeeper pr create").ok();
    let post = last_post(&server);
    assert_eq!(post.target, "/api/v4/projects/me%2Fshop/merge_requests");
    assert!(post.body["target_project_id"] == 1 && is_pushed(&sandbox));
}

#[test]
fn status_has_the_same_fields_as_on_github() {
    let Some((sandbox, _)) = gitlab(true) else { return };
    let mut status = sandbox.lk(&["pr", "status", "--comments", "--json"]).ok().json();
    assert_eq!(status["checks"].take().as_array().unwrap().len(), 3);
    let expected = json!({
        "number": 7, "url": URL, "title": "Add a", "state": "open", "draft": false, "head": "topic", "base": "main",
        "commit": "head", "mergeable": true, "review": "required", "checks_state": "failed", "checks": null,
        "comments": [{"author": "ana", "created": "2026-01-01", "path": null, "line": null, "body": "Second page"}],
    });
    assert_eq!(status, expected);
}

#[test]
fn a_line_comment_has_the_numbers_that_its_kind_of_line_needs() {
    let Some((sandbox, server)) = gitlab(true) else { return };
    sandbox.lk(&["pr", "comment", "-b", "@a"]).ok().says("7#note_11");
    assert_eq!(last_post(&server).body, json!({"body": "@a"}));
    let comment =
        |line, side| sandbox.lk(&["pr", "comment", "7", "-b", "x", "--path", "a", "--line", line, "--side", side]);
    for (line, side, old, new) in
        [("1", "old", Some(1), None), ("2", "new", None, Some(2)), ("3", "new", Some(2), Some(3))]
    {
        comment(line, side).ok().says("7#note_12");
        let position = &last_post(&server).body["position"];
        assert_eq!((position["old_line"].as_u64(), position["new_line"].as_u64()), (old, new));
        assert_eq!([&position["old_path"], &position["new_path"], &position["head_sha"]], ["was", "a", "head"]);
    }
    comment("99", "new").exits(2).says("line 99 of a is not in the diff");
}

#[test]
fn the_forges_refusals_are_errors_without_secrets() {
    let Some((sandbox, _)) = gitlab(true) else { return };
    let missing = sandbox.lk(&["pr", "status", "8"]);
    assert!(!missing.exits(2).says("HTTP 404").stderr.contains(SECRET), "{missing}");
    sandbox.lk(&["pr", "checks", "401"]).exits(2).says("glab auth login --hostname gitlab.localhost");
}
