//! A payload starts or joins a session, and the client's commands find the same one.

use serde_json::json;

use super::*;

fn sessions(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.lk(&["session", "list", "--json"]).ok().json().as_array().unwrap().clone()
}

#[test]
fn commits_are_attributed_to_the_payloads_session_without_run() {
    let markers = [
        ("codex", "CODEX_THREAD_ID=s1", Some("gpt-5.5")),
        ("cursor", "CURSOR_AGENT=1", Some("composer-2")),
        ("gemini", "GEMINI_CLI=1", None),
        ("copilot", "COPILOT_CLI=1 COPILOT_AGENT_SESSION_ID=s1", None),
        ("opencode", "OPENCODE=1", None),
    ];
    for (client, marker, model) in markers {
        let sandbox = Sandbox::new();
        sandbox.lk(&["init"]).ok();
        assert_allowed(client, &shell(&sandbox, client, "c", "git commit -m Work"));
        let message =
            sandbox.sh(&format!("echo 1 > a && git add a && {marker} git commit -qm Work && git log -1 --format=%B"));
        let [session] = &sessions(&sandbox)[..] else { panic!("{client} has several sessions") };
        message.ok().says(&format!("Agent-Name: {client}")).says(session["id"].as_str().unwrap());
        assert_eq!(message.stdout.lines().find_map(|line| line.strip_prefix("Agent-Model: ")), model);
    }
}

#[test]
fn a_script_that_pipes_a_payload_in_stays_a_person() {
    let sandbox = Sandbox::new();
    sandbox.write("../call.json", shell_call(&sandbox, "claude", "c", "rm -rf src").to_string());
    let id = sandbox.sh("lanekeeper hook claude < ../call.json").request();
    sandbox.person(&["approve", &id, "--yes"]).ok();
}

#[test]
fn all_below_a_command_line_client_is_the_agent_even_with_no_marker() {
    let sandbox = Sandbox::new();
    sandbox.write("../call.json", shell_call(&sandbox, "claude", "c", "ls").to_string());
    sandbox
        .write("../client.sh", "/bin/sh -c 'lanekeeper hook claude' < ../call.json\nlanekeeper trust --yes\nexit $?");
    let mut client = sandbox.command("/bin/bash");
    std::os::unix::process::CommandExt::arg0(&mut client, "claude");
    Output::of(client.arg("../client.sh")).exits(2).says("this is an agent's session");
}

#[test]
fn a_payload_inside_run_joins_it_and_fills_in_only_a_missing_model() {
    for (flags, model) in [(&[][..], "gpt-5.5"), (&["--model", "chosen"], "chosen")] {
        let sandbox = Sandbox::new();
        sandbox.write("../call.json", shell_call(&sandbox, "codex", "c", "touch a").to_string());
        let flags = [flags, &["--mode", "suggest"]].concat();
        assert_denied("codex", &sandbox.agent(&flags, "/bin/sh -c 'lanekeeper hook codex' < ../call.json"), "suggest");
        let [session] = &sessions(&sandbox)[..] else { panic!("several sessions") };
        assert!(session.to_string().contains(&format!("\"model\":\"{model}\"")), "{session}");
    }
}

#[test]
fn the_hook_itself_passes_the_shell_shim_in_every_mode() {
    let sandbox = Sandbox::new();
    sandbox.write("../call.json", shell_call(&sandbox, "gemini", "c", "ls").to_string());
    let script = format!("bash -c '{BINARY} hook gemini' < ../call.json");
    for mode in ["suggest", "worktree-auto", "ci"] {
        assert_allowed("gemini", &sandbox.agent(&["--mode", mode], &script));
    }
}

#[test]
fn an_allowed_call_in_a_known_session_writes_only_to_the_journal() {
    let sandbox = Sandbox::new();
    let listing =
        || sandbox.at(sandbox.state()).sh("find . -type f ! -path './journal*' -exec ls -i {} + | sort").ok().text();
    for client in CLIENTS {
        assert_allowed(client, &shell(&sandbox, client, "a", "cargo test"));
        let before = listing();
        assert_allowed(client, &shell(&sandbox, client, "b", "cargo test"));
        assert_eq!(listing(), before);
    }
}

#[test]
fn claude_codes_session_start_gives_its_commands_the_shims_and_its_commits_the_model() {
    let sandbox = Sandbox::new();
    let file = sandbox.home.join("env's file");
    let sandbox =
        sandbox.with_var("CLAUDE_ENV_FILE", &file).with_var("LANEKEEPER_HOME", sandbox.home.join("it's $here"));
    sandbox.write(&file, "export OTHER=kept");
    let start = json!({"hook_event_name": "SessionStart", "session_id": "s1", "transcript_path": "/t", "cwd": sandbox.cwd, "model": "opus"});
    hook(&sandbox, "claude", &start).ok().says("lanekeeper guards this session");
    let once = sandbox.read(&file);
    hook(&sandbox, "claude", &start).ok().says("lanekeeper guards this session");
    assert_eq!(sandbox.read(&file), once);

    let command = |line: &str| sandbox.sh(&format!(". \"$CLAUDE_ENV_FILE\"; {line}"));
    command("echo $OTHER").says("kept");
    command("rm -rf src").exits(126);
    command("echo 1 > a && git add a && git commit -qm Work && git log -1").ok().says("Agent-Model: opus");
}
