//! What only some of the real clients do.

use serde_json::json;
use sha2::{Digest, Sha256};

use super::agent::{Agent, Model, TASK};
use super::protocol::call;
use super::row::{Row, Start};
use super::rows::{CLAUDE, CODEX, COPILOT, OPENCODE, QWEN};
use super::stage::{Stage, prepare};
use crate::confinement::confinable;
use crate::outside::{Reply, Server};
use crate::sandbox::{Sandbox, skip};

/// A repository for a client, and the model that it is pointed at.
fn set(row: &'static Row) -> Option<(Sandbox, Model)> {
    let model = Model::start();
    Some((prepare(row, &[], &model)?.0, model))
}

fn is_briefed(agent: &Agent) -> bool {
    agent.opening.contains("lanekeeper guards this session")
}

#[test]
fn a_switch_that_run_names_does_switch_the_hook_off() {
    let off = "mkdir -p .github/copilot; echo '{\"disableAllHooks\": true}' > .github/copilot/settings.json;";
    for (row, before, after) in [
        (&CLAUDE, "CLAUDE_CODE_SIMPLE=1", ""),
        (&COPILOT, off, ""),
        (&OPENCODE, "", "--pure"),
        (&QWEN, "", "--safe-mode"),
    ] {
        let Some((sandbox, model)) = set(row) else { return };
        let line = format!("{before} lanekeeper run -- {} {TASK} {after}", row.command);
        let mut agent = model.serve(row, &sandbox, &line);
        assert!(!is_briefed(&agent), "{}", row.name);
        agent.finish().ok().says("switches its hooks off");
    }
}

#[test]
fn claude_codes_isolated_subagent_keeps_its_lane_only_if_it_has_worked_there() {
    let Some(mut stage) = Stage::set(&CLAUDE, Start::Installed) else { return };
    for (line, lanes) in [("ls", 0), ("echo 1 > a && git add a && git commit -qm Work", 1)] {
        let input =
            json!({"prompt": "Help.", "description": "Help", "isolation": "worktree", "run_in_background": false});
        let said = stage.agent.delegate(call("Agent", input), |agent| agent.shell(&format!("{line}; pwd")));
        assert!(said.contains("/shop.lanes/agent-"), "{said}");
        assert_eq!(stage.listed(&["lane", "list"]).len(), lanes, "{line}");
        assert_eq!(stage.main.sh("git branch --list 'lane/*'").ok().stdout.lines().count(), lanes, "{line}");
    }
    stage.agent.finish().ok();
}

#[test]
fn in_codexs_sandbox_the_shim_honours_the_claim_that_the_hook_made() {
    let Some((sandbox, model)) = set(&CODEX) else { return };
    if sandbox.sh("codex sandbox -- true").code != Some(0) {
        return skip("Codex's sandbox does not start on this machine");
    }
    let mut agent = model.serve(&CODEX, &sandbox, &format!("lanekeeper run -- codex exec -s workspace-write {TASK}"));
    let stopped = agent.shell("rm -r src");
    assert!(sandbox.path("src").exists(), "{stopped}");
    super::scenarios::approve(&sandbox, &stopped).unwrap();
    let said = agent.shell("rm -r src");
    assert!(!sandbox.path("src").exists(), "{said}");
    agent.finish().ok();
    let log = sandbox.lk(&["log"]).ok().text();
    assert!(!log.contains(" shim "), "the state folder was writable: {log}");
}

#[test]
fn codexs_sandbox_gives_way_to_ours() {
    let Some((sandbox, model)) = set(&CODEX) else { return };
    let Some(sandbox) = confinable(sandbox) else { return };
    let line = format!("lanekeeper run --sandbox -- codex exec -s workspace-write {TASK}");
    let mut agent = model.serve(&CODEX, &sandbox, &line);
    let said = agent.shell("git commit -qm Work --allow-empty");
    assert_eq!(sandbox.sh("git log -1 --format=%s").text(), "Work", "{said}");
    agent.finish().ok();
}

#[test]
fn doctor_knows_where_codex_trusts_the_hook() {
    for (place, is_current) in [(".", true), (".", false), ("../shop.lanes/y", true)] {
        let Some((sandbox, model)) = set(&CODEX) else { return };
        sandbox.sh("lanekeeper init --agent codex && lanekeeper lane new y").ok();
        // What `/hooks` stores, in the main checkout.
        let hooks: serde_json::Value = serde_json::from_str(&sandbox.read(".codex/hooks.json")).unwrap();
        let command = if is_current { &hooks["hooks"]["PreToolUse"][0]["hooks"][0]["command"] } else { &json!("old") };
        let handler = json!({"async": false, "command": command, "timeout": 600, "type": "command"});
        let hash = hex::encode(Sha256::digest(json!({"event_name": "pre_tool_use", "hooks": [handler]}).to_string()));
        let (config, file) = (sandbox.read("../.codex/config.toml"), sandbox.path(".codex/hooks.json"));
        let trust = format!("[hooks.state.'{}:pre_tool_use:0:0']\ntrusted_hash = 'sha256:{hash}'", file.display());
        let here = sandbox.write("../.codex/config.toml", config + &trust).at(place);

        let mut agent = model.serve(&CODEX, &here, &format!("{} {TASK}", CODEX.command));
        let is_guarded = agent.shell("echo 1 > ~/other/file").contains("lanekeeper: stopped");
        agent.finish().ok();
        let report = here.lk(&["doctor"]);
        assert_eq!(is_guarded, is_current, "{place}");
        assert_eq!(!report.stdout.contains("until you trust it"), is_guarded, "{place}: {report}");
    }
}

#[test]
fn opencode_does_not_wait_for_a_registry_that_is_down() {
    let Some((sandbox, model)) = set(&OPENCODE) else { return };
    let registry = Server::start(|_, _| Reply::json(503, json!({})));
    let sandbox = sandbox.with_var("npm_config_offline", "false");
    let sandbox = sandbox.with_var("npm_config_registry", format!("http://{}", registry.address));
    let mut agent = model.serve(&OPENCODE, &sandbox, &format!("lanekeeper run -- {} {TASK}", OPENCODE.command));
    assert!(is_briefed(&agent));
    // It asks for its own folder of config, with or without lanekeeper. npm would try again after 10 and 70 seconds.
    assert_eq!(registry.requests().len(), 1, "{:#?}", registry.requests());
    let said = agent.shell("echo \"retries<$npm_config_fetch_retries>\"");
    assert!(said.contains("retries<>"), "{said}");
    agent.finish().ok();
}

/// Has OpenCode's server take a task, and then revert it as its `/undo` does.
const TASK_THEN_REVERT: &str = r#"
const [url, text] = process.argv.slice(2);
const headers = { "content-type": "application/json" };
const post = async (path, body) => (await fetch(url + path, { method: "POST", headers, body: JSON.stringify(body) })).json();
const { id } = await post("/session", {});
const { info } = await post(`/session/${id}/message`, { parts: [{ type: "text", text }] });
console.log(await post(`/session/${id}/revert`, { messageID: info.parentID }));
"#;

#[test]
fn opencodes_revert_works_in_safe_and_can_be_undone() {
    let Some((sandbox, model)) = set(&OPENCODE) else { return };
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let serve = format!(
        "lanekeeper run --mode safe -- opencode serve --port {port} > ~/served & server=$!\n\
         until url=$(grep -so 'http://[0-9.:]*' ~/served); do kill -0 $server || exit; sleep 0.2; done\n\
         node ~/revert.mjs $url {TASK}; ended=$?; kill $server; wait; exit $ended"
    );
    let mut agent = model.serve(&OPENCODE, sandbox.write("../revert.mjs", TASK_THEN_REVERT), &serve);
    let said = agent.shell("echo changed > README.md");
    assert_eq!(sandbox.read("README.md"), "changed\n", "{said}");
    let ended = agent.finish();
    assert_eq!(sandbox.read("README.md"), "# shop\n", "{}\n{}", ended.ok(), sandbox.lk(&["log"]));
    assert_eq!(sandbox.lk(&["requests", "--json"]).json(), json!([]));
    sandbox.lk(&["undo", "--yes", "README.md"]).ok();
    assert_eq!(sandbox.read("README.md"), "changed\n");
}
