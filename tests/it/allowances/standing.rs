//! `approve --always`.

use serde_json::json;

use crate::sandbox::Sandbox;

fn project() -> Sandbox {
    let sandbox = Sandbox::new().with_origin();
    sandbox.stub("dropdb", "true");
    sandbox
}

fn always(sandbox: &Sandbox, line: &str) -> String {
    let id = sandbox.agent(&[], line).request();
    sandbox.person(&["approve", &id, "--always", "--yes"]).ok();
    id
}

#[test]
fn it_gives_the_allowance_to_running_and_later_sessions_until_it_is_revoked() {
    let sandbox = project();
    let push = |name: &str| format!("git push -q origin HEAD:refs/heads/{name}");
    let (mut asker, mut other) = (sandbox.session(&[]), sandbox.session(&["--lane", "a"]));
    other.sh(&push("early")).exits(126);
    let id = asker.sh(&push("one")).request();
    sandbox.person(&["approve", &id, "--always", "--yes"]).ok().says("feature-branches");
    asker.sh(&format!("lanekeeper wait {id} && {}", push("one"))).ok();
    other.sh(&push("two")).ok();
    sandbox.agent(&[], &push("three")).ok();
    sandbox.lk(&["check", "--", &push("four")]).ok().says(&format!("standing grant {id}"));
    other.sh("git push origin HEAD:main").exits(126);
    sandbox.agent(&["--mode", "ci"], &push("four")).exits(126);
    assert_eq!(sandbox.lk(&["grants", "--json"]).json()[0]["allowances"], json!(["feature-branches"]));
    assert!(sandbox.lk(&["log", "--json"]).stdout.matches(&id).count() > 3);

    other.sh(&format!("lanekeeper grants && lanekeeper revoke {id}")).says("supervisor");
    sandbox.person(&["revoke", &id]).ok();
    asker.sh(&push("one")).exits(126);
    assert_eq!(sandbox.lk(&["grants", "--json"]).json(), json!([]));
}

#[test]
fn with_no_allowance_it_gives_that_command_in_each_checkout_of_that_repository() {
    let sandbox = project();
    always(&sandbox, "dropdb test");
    sandbox.agent(&["--lane", "a"], "dropdb test && sh -c 'dropdb test'").ok();
    sandbox.agent(&[], "dropdb production").exits(126);
    sandbox.agent(&[], "cd src && dropdb test").exits(126);
    sandbox.sh("git init -q ../other").ok();
    sandbox.at("../other").agent(&[], "dropdb test").exits(126);
    sandbox.lk(&["grants"]).ok().says("exactly `dropdb test`");
}

#[test]
fn an_exact_push_passes_pre_push_with_any_commit_but_only_to_its_branch() {
    let sandbox = project();
    always(&sandbox, "git push");
    sandbox.agent(&[], "git commit -q --allow-empty -m More && cd src && git push").ok();
    sandbox.sh("git switch -qc topic && git push -qu origin topic").ok();
    sandbox.agent(&[], "git commit -q --allow-empty -m More && git push").exits(126);
}

#[test]
fn it_follows_a_moved_repository_and_does_not_survive_an_edit() {
    let sandbox = project();
    let id = always(&sandbox, "dropdb test");
    sandbox.sh("mv ../shop ../store").ok();
    let moved = sandbox.at(sandbox.home.join("store"));
    moved.agent(&[], "dropdb test").ok();
    let file = sandbox.state().join(format!("grants/standing/{id}.json"));
    moved.write(&file, moved.read(&file).replace("terminal", "somebody"));
    moved.agent(&[], "dropdb test").exits(126);
}

#[test]
fn what_cannot_be_named_exactly_is_refused_and_stays_pending() {
    let sandbox = project();
    let mut session = sandbox.session(&[]);
    let id = session.sh("sh -c 'dropdb $(./name)'").request();
    sandbox.person(&["approve", &id, "--always", "--yes"]).says("only running it reveals").says("without --always");
    assert_eq!(sandbox.lk(&["requests", "--json"]).json()[0]["id"], id);
}

#[test]
fn watching_has_a_key_for_it() {
    let sandbox = project();
    let mut terminal = sandbox.terminal("lanekeeper requests --watch");
    let mut session = sandbox.session(&[]);
    session.sh("dropdb test").exits(126);
    terminal.expect("exactly `dropdb test`");
    terminal.press("!");
    terminal.expect("until it is revoked");
    sandbox.agent(&[], "dropdb test").ok();
    terminal.press("q");
    assert_eq!(terminal.code(), Some(0));
}

#[test]
fn an_approval_holds_only_for_the_variables_that_its_line_gave() {
    for extent in [&[][..], &["--always"]] {
        let sandbox = Sandbox::new();
        let mut session = sandbox.stub("kubectl", "echo ran with $KUBECONFIG").session(&[]);
        let line = |start: &str| format!("bash -c '{start} kubectl delete namespace y'");
        let request = session.sh(&line("KUBECONFIG=dev")).exits(126).request();
        sandbox.person(&[&["approve", &request, "--yes"], extent].concat()).ok();
        for other in ["KUBECONFIG=prod", "export KUBECONFIG=prod;", "env KUBECONFIG=prod", "KUBECONFIG=dev OTHER=1", ""]
        {
            assert_ne!(session.sh(&line(other)).exits(126).request(), request);
        }
        session.sh(&line("KUBECONFIG=dev")).ok().says("ran with dev");
    }
}
