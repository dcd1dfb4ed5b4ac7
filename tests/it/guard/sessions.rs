//! Sessions: what a contract does at the gate, and that a child can only narrow it.

use serde_json::json;

use super::{shimmed, with_dropdb};
use crate::sandbox::Sandbox;

#[test]
fn a_child_cannot_widen_its_mode_tier_tools_or_scope() {
    let sandbox = with_dropdb();
    sandbox.write("../parent.toml", "scope = './src'\ntools.deny = ['rsync']").stub("rsync", "true");
    sandbox.write("../child.json", r#"{"scope": "repository", "tools": {"deny": []}, "mode": "allow-all"}"#);
    let mut session = sandbox.session(&["--contract", "../parent.toml"]);
    session.sh("lanekeeper run --mode allow-all -- dropdb shop").exits(126);
    session.sh("lanekeeper run --tier 3 -- dropdb shop").exits(126);
    session.sh("lanekeeper run --contract ../child.json -- rsync --version").exits(126).says("`rsync`");
    session.sh("lanekeeper run --contract ../child.json -- chmod +x README.md").exits(126);
    session.sh("LANEKEEPER_HOME=$TMPDIR/own lanekeeper run --mode allow-all -- dropdb shop").exits(126);
    session.sh("lanekeeper run --contract ../child.json -- chmod +x src/lib.rs").ok();
    assert_eq!(sandbox.read("../runs"), "");
}

#[test]
fn a_child_cannot_take_its_parents_session_by_a_variable() {
    let sandbox = with_dropdb();
    let mut session = sandbox.session(&["--mode", "allow-all"]);
    session.sh("lanekeeper run --mode safe -- env LANEKEEPER_SESSION=$LANEKEEPER_SESSION dropdb shop").exits(126);
    session.sh("lanekeeper run -- dropdb shop").ok();
    let sessions = sandbox.lk(&["session", "list", "--json"]).json();
    assert_eq!((&sessions[1]["parent"], &sessions[1]["mode"]), (&sessions[0]["id"], &json!("safe")));
}

#[test]
fn a_clients_marker_starts_a_session_and_a_terminals_does_not() {
    let view = shimmed(&with_dropdb());
    view.with_var("CLAUDECODE", "1").with_var("OPENCODE_TERMINAL", "1").sh("dropdb mine").ok();
    for (marker, agent) in
        [("CODEX_THREAD_ID", "codex"), ("GEMINI_CLI", "gemini"), ("CLAUDE_CODE_CHILD_SESSION", "claude")]
    {
        let marked = view.with_var(marker, "1");
        let id = marked.sh("dropdb shop").exits(126).request();
        view.person(&["approve", &id, "--yes"]).ok().says(agent);
        marked.sh("dropdb shop").ok();
    }
    assert_eq!(view.lk(&["session", "list", "--json"]).json().as_array().unwrap().len(), 4);
}

#[test]
fn claudes_session_id_alone_marks_its_commands() {
    let marked = shimmed(&with_dropdb()).with_var("CLAUDE_CODE_SESSION_ID", "s1");
    let id = marked.sh("dropdb shop").exits(126).request();
    marked.with_var("CLAUDE_CODE_CHILD_SESSION", "1").sh("dropdb shop").exits(126).says(&id);
}

#[test]
fn a_stop_names_the_setting_that_limits_the_tier() {
    let sandbox = Sandbox::new();
    let check = |flags: &[&str]| sandbox.lk(&[&["check"], flags, &["--", "sudo true"]].concat());
    check(&[]).exits(1).says("Mode safe runs this only up to tier 1");
    check(&["--mode", "allow-all", "--tier", "0"]).exits(1).says("`--tier`");
    sandbox.user_config("max_tier = 1");
    check(&["--mode", "allow-all"]).exits(1).says("`max_tier` caps every mode at tier 1");
}

#[test]
fn a_contracts_tools_actions_and_trust_act_at_the_gate() {
    let sandbox = Sandbox::new();
    sandbox.stub("npm", "true").stub("curl", "true").write("AGENTS.md", "x").write("new.md", "y");
    let under = |contract: &str, line: &str| {
        sandbox
            .write("../contract.toml", contract)
            .agent(&["--mode", "allow-all", "--contract", "../contract.toml"], line)
    };
    under("tools.allow = [' GIT ']", "git status && sh -c 'cd src && git log'").ok();
    under("tools.allow = ['git']", "npm ls").exits(126).says("It is denied");
    under("tools = { allow = ['git'], deny = ['Git'] }", "git status").exits(126);
    under("approve = [{ action = 'dependency-change', reason = 'We pin them.' }]", "npm install left-pad")
        .exits(126)
        .says("We pin them.");
    under("trust.external_context = false", "curl https://example.com").exits(126).says("network");
    under("trust.durable_memory = false", "mv new.md AGENTS.md").exits(126).says("instruction files");
    under("title = 'Plain'", "npm install left-pad && curl https://example.com && mv new.md AGENTS.md").ok();
}

#[test]
fn ci_runs_the_contracts_own_commands_and_denies_the_rest() {
    let sandbox = Sandbox::new();
    sandbox.stub("docker", "true").write("../contract.toml", "mode = 'ci'\nverify = ['true && docker run tests']");
    let mut session = sandbox.session(&["--contract", "../contract.toml"]);
    session.sh("docker run tests").ok();
    session.sh("docker run other").exits(126).says("It is denied");
    assert_eq!(sandbox.lk(&["requests", "--json"]).json(), json!([]));
}

#[test]
fn a_session_shows_its_contract_and_notes() {
    let sandbox = Sandbox::new();
    let objective = format!("{}\nMore.", "é".repeat(100));
    sandbox.write(
        "../c.json",
        json!({ "objective": objective, "type": "Code_Change", "risk": null, "task": "T-1" }).to_string(),
    );
    let mut session = sandbox.session(&["--contract", "../c.json", "--mission", "M-1", "--model", "m"]);
    let contract = session.sh("lanekeeper contract show --json").json();
    let fields = ["title", "type", "risk", "task", "mission"].map(|field| contract[field].as_str().unwrap().to_owned());
    assert_eq!(fields, [&*"é".repeat(80), "code-change", "unknown", "T-1", "M-1"]);
    session.sh("lanekeeper session note halfway there").ok();
    let shown = session.sh("lanekeeper session show --json").json();
    assert_eq!((&shown["state"], &shown["notes"][0]["text"]), (&json!("running"), &json!("halfway there")));
    sandbox.lk(&["session", "show", "abc"]).exits(2).says("no session abc");
    sandbox.lk(&["session", "show", "../keys/seal"]).exits(2).says("is no id");
}

#[test]
fn the_commit_hook_refuses_what_the_mode_does_not_allow() {
    let sandbox = Sandbox::new();
    sandbox.agent(&["--mode", "suggest"], "/usr/bin/git commit --allow-empty -m No").exits(1).says("suggest");
    assert_eq!(sandbox.sh("git rev-list --count HEAD").text(), "1");
}
