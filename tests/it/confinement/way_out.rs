//! Commands that `run` starts for the sandbox, and denials.

use serde_json::json;

use super::*;
use crate::outside::{Reply, Server, provide};

#[test]
fn outside_runs_one_approved_command_with_the_callers_streams_and_status() {
    let Some(shop) = confinable(Sandbox::new().with_var("GH_TOKEN", "s3cret")) else { return };
    let mut session = shop.session(&["--sandbox", "--lane", "night", "--mode", "allow-all"]);
    let line = "echo typed | lanekeeper outside -- sh -c 'cat > ~/made; echo $GH_TOKEN; exit 3'";
    let request = session.sh(line).exits(1).request();
    assert!(!shop.path("../made").exists());
    shop.person(&["approve", &request, "--yes"]).ok();
    session.sh(&line.replace("made", "other")).exits(1);
    assert_eq!(session.sh(line).exits(3).text(), "s3cret");
    assert_eq!(shop.read("../made"), "typed\n");
    session.sh(line).exits(1);
}

#[test]
fn a_signal_reaches_the_command_outside() {
    let Some(shop) = confinable(Sandbox::new()) else { return };
    let mut session = shop.session(NIGHT);
    let command = "lanekeeper outside -- sh -c 'trap \"exit 4\" TERM; : > ready; while :; do sleep 0.05; done'";
    shop.person(&["approve", &session.sh(command).request(), "--yes"]).ok();
    session.sh(&format!("{command} & while [ ! -e ready ]; do sleep 0.05; done; kill $!; wait $!")).exits(4);
}

#[test]
fn an_approved_delete_elsewhere_is_done_and_can_be_undone() {
    let Some(shop) = confinable(Sandbox::new()) else { return };
    let mut session = shop.write("../old/notes.txt", "kept").session(NIGHT);
    shop.person(&["approve", &session.sh("rm -r ~/old").exits(126).request(), "--yes"]).ok();
    session.sh("rm -r ~/old").ok();
    assert!(!shop.path("../old").exists());
    lane(&shop).person(&["undo", "--yes"]).ok();
    assert_eq!(shop.read("../old/notes.txt"), "kept");
}

#[test]
fn the_real_gh_gets_its_token_and_never_shows_it() {
    let Some(shop) = confinable(Sandbox::new()).filter(|shop| provide(shop, "gh")) else { return };
    let server = Server::start(|_, _| Reply::json(200, json!({"login": "ana"})));
    let shop = shop.with_var("GH_HOST", "github.localhost").with_var("HTTP_PROXY", &server.address);
    let shop = shop.with_var("GH_TOKEN", "s3cret").with_var("GH_NO_UPDATE_NOTIFIER", "1");
    let mut session = shop.session(&["--sandbox", "--lane", "night", "--mode", "allow-all"]);
    assert_eq!(session.sh("gh api user --jq .login").ok().text(), "ana");
    session.sh(&format!("{} api user", shop.root.join("bin/gh").display())).ok();
    assert_eq!(
        Vec::from_iter(server.requests().iter().map(|it| it.authorization.as_deref())),
        [Some("token s3cret"), None]
    );
    for line in ["gh auth token", "gh api user --jq env.GH_TOKEN", "GH_PAGER='env' GH_FORCE_TTY=1 gh api user"] {
        assert!(!session.sh(line).to_string().contains("s3cret"), "{line}");
    }
}

#[test]
fn docker_reaches_its_daemon_only_through_the_shim_and_reads_no_key() {
    let Some(shop) = confinable(Sandbox::new()) else { return };
    let _daemon = listen(&shop, "docker.sock");
    let connect =
        "import os, socket; os.chdir(os.environ['HOME']); socket.socket(socket.AF_UNIX).connect('docker.sock')";
    shop.stub(
        "docker",
        &format!("cat ~/.docker/config.json ~/.ssh/id_rsa; python3 -c \"{connect}\" && echo connected"),
    );
    shop.write("../.docker/config.json", "login\n").write("../.ssh/id_rsa", "key\n");
    let shop = shop.with_var("DOCKER_HOST", format!("unix://{}/docker.sock", shop.home.display()));
    assert_eq!(shop.agent(NIGHT, "docker ps").ok().text(), "login\nconnected");
    let by_path = shop.agent(NIGHT, &format!("{} ps", shop.root.join("bin/docker").display())).text();
    assert_eq!(by_path, if enforces(&shop, "daemon's socket") { "" } else { "connected" });
}

#[test]
fn the_way_out_works_where_the_process_group_began_outside_the_container() {
    let Some(shop) = confinable(Sandbox::new()) else { return };
    let contained = "unshare --map-current-user --keep-caps --pid --fork --mount-proc";
    if shop.sh(&format!("{contained} true")).code != Some(0) {
        return skip("cannot make a pid namespace");
    }
    shop.write("../.docker/config.json", "login").stub("docker", "cat ~/.docker/config.json");
    let run = shop.sh(&format!("{contained} lanekeeper run --sandbox --lane night -- /bin/sh -c 'docker ps'"));
    assert_eq!(run.ok().text(), "login");
}

#[test]
fn a_denial_reaches_the_agent_with_the_path_the_reason_and_the_way_out() {
    let Some(shop) = confinable(Sandbox::new()) else { return };
    let payload = json!({
        "hook_event_name": "PostToolUseFailure", "session_id": "s", "cwd": lane(&shop).cwd, "tool_name": "Bash",
        "tool_input": {"command": "python3 x.py"},
        "error": format!("PermissionError: [Errno 13] Permission denied: '{}/notes'", shop.home.display()),
    });
    let told =
        shop.write("../payload", payload.to_string()).agent(NIGHT, "lanekeeper hook claude < ~/payload").ok().json();
    let told = told["hookSpecificOutput"]["additionalContext"].as_str().unwrap().to_owned();
    assert!(["/notes", "outside the workspace", "lanekeeper outside --"].iter().all(|it| told.contains(it)), "{told}");
}

#[test]
fn a_command_outside_is_stopped_by_ctrl_z_and_goes_on_with_fg() {
    let Some(shop) = confinable(Sandbox::new()) else { return };
    let mut terminal = shop.terminal("exec setsid -wc lanekeeper run --sandbox -- /bin/bash --norc -i");
    let line = "lanekeeper outside -- sh -c 'echo be$0; head -n1; echo do$1' gun ne\n";
    terminal.press(line);
    terminal.expect("when they have answered");
    let request = shop.lk(&["requests", "--json"]).json()[0]["id"].as_str().unwrap().to_owned();
    shop.person(&["approve", &request, "--yes"]).ok();
    for (keys, shown) in [(line, "begun"), ("\x1a", "Stopped"), ("fg\n", "gun ne"), ("typed\n", "done")] {
        terminal.press(keys);
        terminal.expect(shown);
    }
    terminal.press("exit\n");
    assert_eq!(terminal.code(), Some(0));
}
