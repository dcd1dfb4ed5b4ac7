//! Only the supervisor answers, and no agent can pass for it.

use std::os::unix::fs::PermissionsExt;

use super::with_dropdb;
use crate::sandbox::{Sandbox, can_trace, skip};

fn holding_token(sandbox: &Sandbox, command: &str) -> Sandbox {
    let made = sandbox.person(&["supervisor", command, "--json"]).ok().json();
    let view = sandbox.with_var("LANEKEEPER_SUPERVISOR_TOKEN", made["token"].as_str().unwrap());
    view.with_var("LANEKEEPER_SUPERVISOR_ID", made["incarnation"].as_str().unwrap())
}

#[test]
fn an_agent_cannot_approve_even_with_a_clean_environment_and_a_terminal() {
    let sandbox = with_dropdb();
    let stopped = "id=$(dropdb shop 2>&1 | sed -n 's/.*lanekeeper approve \\([0-9a-f]*\\).*/\\1/p')";
    for disguise in ["", "env -i HOME=\"$HOME\" PATH=\"$PATH\"", "env -i HOME=\"$HOME\"", "LANEKEEPER_SESSION="] {
        sandbox.script(
            "../try.sh",
            &format!("{stopped}\n{disguise} $(command -v lanekeeper) approve $id --yes\necho status=$?\ndropdb shop"),
        );
        let mut terminal = sandbox.terminal("lanekeeper run --mode allow-all --tier 1 -- ../try.sh");
        assert!(terminal.expect("status=2").contains("this is an agent's session"));
        assert_eq!(terminal.code(), Some(126));
    }
    sandbox.agent(&["--mode", "allow-all"], "sh -c 'lanekeeper approve 7f3a --yes'").exits(126).says("It is denied");
    assert_eq!(sandbox.read("../runs"), "");
}

#[test]
fn a_daemon_does_not_leave_its_session() {
    if !cfg!(target_os = "linux") {
        return skip("only Linux hands orphans to an ancestor");
    }
    let sandbox = Sandbox::new();
    let daemon =
        "setsid -f env -i HOME=\"$HOME\" /bin/sh -c \"sleep 0.2; $(command -v lanekeeper) supervisor init\" | cat";
    sandbox.script("../try.sh", daemon).terminal("lanekeeper run -- ../try.sh").expect("this is an agent's session");
}

#[test]
fn a_session_runs_where_orphans_cannot_be_adopted() {
    let sandbox = Sandbox::new();
    if can_trace(&sandbox) {
        let ran = sandbox.sh("strace -e trace=prctl -e inject=prctl:error=EINVAL lanekeeper run -- sh -c 'exit 7'");
        ran.exits(7).says("PR_SET_CHILD_SUBREAPER");
    }
}

#[test]
fn a_program_needs_the_current_token_and_incarnation() {
    let sandbox = with_dropdb();
    let mut session = sandbox.session(&[]);
    let id = session.sh("dropdb shop").request();
    let approve = ["approve", &id, "--yes"];
    sandbox.lk(&approve).exits(2).says("run it at a terminal");

    let old = holding_token(&sandbox, "init");
    sandbox.person(&["supervisor", "init"]).exits(2).says("rotate");
    let new = holding_token(&old, "rotate");
    old.person(&approve).exits(2).says("not the current pair");
    new.with_var("LANEKEEPER_SUPERVISOR_ID", "0123456789ab").lk(&approve).exits(2);
    session.sh("dropdb shop").exits(126);
    new.lk(&approve).ok();
    session.sh("dropdb shop").ok();
    new.sh("grep -rF \"$LANEKEEPER_SUPERVISOR_TOKEN\" ~/.local").exits(1);
}

#[test]
fn the_supervisors_child_is_not_the_supervisor() {
    let sandbox = with_dropdb();
    let supervisor = holding_token(&sandbox, "init");
    let pair = supervisor.sh("env | grep LANEKEEPER_SUPERVISOR | xargs").text();
    let mut session = supervisor.session(&["--agent", "supervisor", "--role", "supervisor"]);
    session.sh("env | grep LANEKEEPER_SUPERVISOR").exits(1);
    let id = session.sh("dropdb shop").request();
    for command in
        [&format!("approve {id} --yes"), &format!("deny {id}"), "trust --yes", "key export", "supervisor rotate"]
    {
        session.sh(&format!("{pair} lanekeeper {command}")).exits(2).says("an agent's session");
    }
    sandbox.with_var("GEMINI_CLI", "1").person(&["approve", &id, "--yes"]).exits(2).says("an agent's session");
}

#[test]
fn keys_are_private_and_old_seals_outlive_a_rotation() {
    let sandbox = Sandbox::new();
    sandbox.agent(&[], "echo a >> README.md && git commit -qam One").ok();
    let secret = sandbox.person(&["key", "export"]).ok().text();
    let rotated = sandbox.person(&["key", "rotate", "--json"]);
    assert!(!rotated.stdout.contains(&secret) && rotated.json()[1]["state"] == "retired");
    sandbox.agent(&[], "echo b >> README.md && git commit -qam Two").ok();
    sandbox.lk(&["verify", "HEAD~2..", "--require-seal"]).ok();
    let mode = |path| sandbox.state().join(path).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode("."), mode("keys/seal.json")), (0o700, 0o600));
}
