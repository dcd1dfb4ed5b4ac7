//! `[clients.NAME]` in the user's config.

use serde_json::json;

use super::rows::PI;
use crate::clients::real::agent::{Model, TASK};
use crate::clients::real::stage::prepare;
use crate::clients::{assert_allowed, assert_denied, hook, shell, tool_call};
use crate::confinement::confinable;
use crate::outside::{provide_as, provide_node};
use crate::sandbox::Sandbox;

const ACME: &str = r#"
[clients.acme-code]
like = "claude"
programs = ["acme"]
markers = ["ACME_AGENT"]
user_file = "~/.config/acme/hooks.json"
project_file = ".acme/hooks.json"
tools = { shell = ["Terminal"], write = ["Put"] }
"#;

/// A client that shows each of its arguments to the project's hook, and runs it unless that says anything.
const PROGRAM: &str = r#"#!/usr/bin/env node
const { execSync } = require("child_process");
const hook = JSON.parse(require("fs").readFileSync(".acme/hooks.json")).hooks.PreToolUse[0].hooks[0].command;
for (const command of process.argv.slice(2)) {
  const call = { hook_event_name: "PreToolUse", session_id: "1", cwd: process.cwd(), tool_name: "Terminal", tool_input: { command } };
  console.log(`${execSync(hook, { input: JSON.stringify(call) })}` || `${execSync(command)}`);
}
"#;

const WORK: &str = "acme 'echo 1 > a && git add a && git commit -qm Add' 'echo > ~/outside' 'echo > .acme/hooks.json'";

fn with_acme() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.user_config(ACME);
    sandbox
}

fn works_guarded(sandbox: &Sandbox, start: &str) {
    if !provide_node(sandbox) {
        return;
    }
    sandbox.stub("acme", "").write(sandbox.root.join("bin/acme"), PROGRAM);
    sandbox.sh(&format!("{start} {WORK}")).ok().says("file.write-outside").says("lanekeeper.guard-file");
    assert!(!sandbox.home.join("outside").exists());
    assert_eq!(sandbox.lk(&["verify", "HEAD~..HEAD", "--json"]).ok().json()["commits"][0]["status"], "verified");
    sandbox.sh("git log -1 --format=%B").says("Agent-Name: acme");
}

#[test]
fn it_is_guarded_after_init() {
    let sandbox = with_acme();
    works_guarded(&sandbox, "lanekeeper init --agent acme-code &&");
    sandbox.lk(&["doctor"]).says("acme-code");
    sandbox.lk(&["init", "--help"]).says("acme-code");
}

#[test]
fn run_lends_it_the_hook() {
    let sandbox = with_acme();
    works_guarded(&sandbox, "lanekeeper run --");
    assert!(!sandbox.path(".acme").exists());
}

#[test]
fn it_is_guarded_in_our_sandbox() {
    confinable(with_acme()).inspect(|sandbox| works_guarded(sandbox, "lanekeeper run --sandbox --"));
}

#[test]
fn its_tools_and_those_of_the_client_that_it_is_like_are_judged() {
    let sandbox = with_acme();
    let ask = |client, tool, input| hook(&sandbox, client, &tool_call(&sandbox, "claude", "1", tool, input));
    assert_allowed("claude", &ask("acme-code", "terminal", json!({"command": "git status"})));
    for tool in ["Terminal", "Bash"] {
        assert_denied("claude", &ask("acme-code", tool, json!({"command": "git push -f origin main"})), "force-push");
    }
    assert_denied("claude", &ask("acme-code", "Put", json!({"path": "../notes"})), "file.write-outside");
    assert_denied("claude", &ask("acme-code", "Terminal", json!({"line": "ls"})), "it has no `command`");
    assert_eq!(sandbox.lk(&["requests", "--json"]).json()[0]["agent"], "acme-code");
}

#[test]
fn its_event_and_its_dialect_can_be_chosen() {
    let sandbox = Sandbox::new();
    sandbox.user_config("[clients.acme]\nlike = 'crush'\nuser_file = '.acme.json'\nevent = 'before_tool'\n");
    sandbox.lk(&["init", "--agent", "acme"]).exits(2).says("init --agent acme --user");
    sandbox.lk(&["init", "--agent", "acme", "--user"]).ok();
    let settings: serde_json::Value = serde_json::from_str(&sandbox.read("../.acme.json")).unwrap();
    assert_eq!(settings["hooks"].as_object().unwrap().keys().collect::<Vec<_>>(), ["before_tool"]);
    let payload = json!({"event": "before_tool", "cwd": sandbox.cwd, "tool_name": "bash", "tool_input": {"command": "echo > ../a"}});
    assert_denied("crush", &hook(&sandbox, "acme", &payload), "file.write-outside");
}

#[test]
fn its_marker_makes_a_commit_its_own() {
    let sandbox = with_acme();
    sandbox.lk(&["init"]).ok();
    let commit = "git commit -qm Add --allow-empty && git log -1 --format=%B";
    sandbox.with_var("ACME_AGENT", "1").sh(commit).ok().says("Agent-Name: acme-code\n");
    assert_eq!(sandbox.sh(commit).ok().text(), "Add");
}

#[test]
fn its_files_are_guarded_from_other_agents_at_every_door() {
    let sandbox = with_acme();
    sandbox.lk(&["init", "--agent", "acme-code"]).ok();
    assert_denied("claude", &shell(&sandbox, "claude", "1", "rm -r .acme"), "lanekeeper.guard-file");
    sandbox.agent(&[], "rm .acme/hooks.json").says("lanekeeper.guard-file");
    sandbox.lk(&["check", "--", "echo > ~/.config/acme/hooks.json"]).exits(1).says("lanekeeper.guard-file");
    assert!(sandbox.path(".acme/hooks.json").exists());
}

#[test]
fn its_records_and_its_hook_outlive_the_description() {
    let sandbox = with_acme();
    sandbox.lk(&["init", "--agent", "acme-code"]).ok();
    let call = tool_call(&sandbox, "claude", "1", "Terminal", json!({"command": "touch a"}));
    assert_allowed("claude", &hook(&sandbox, "acme-code", &call));
    sandbox.write(".acme/hooks.json", sandbox.read(".acme/hooks.json").replacen('{', "{\"theme\": \"dark\",", 1));

    sandbox.user_config("");
    hook(&sandbox, "acme-code", &call).exits(2).says("there is no hook `acme-code`");
    sandbox.lk(&["session", "list"]).ok().says("acme-code");
    sandbox.lk(&["uninstall"]).ok();
    let left = sandbox.read(".acme/hooks.json");
    assert!(left.contains("dark") && !left.contains("lanekeeper"), "{left}");
}

#[test]
fn a_repository_cannot_describe_one() {
    let sandbox = Sandbox::new();
    sandbox.write(".lanekeeper.toml", ACME);
    let why = ".lanekeeper.toml:2: `clients` is yours, not the repository's";
    sandbox.lk(&["check", "--", "touch a"]).exits(2).says(why);
    sandbox.person(&["trust", "--yes"]).exits(2);
    sandbox.lk(&["init", "--agent", "acme-code"]).exits(2).says("unknown client `acme-code`");
}

#[test]
fn a_bad_description_is_explained_with_its_line() {
    let sandbox = Sandbox::new();
    let named = |name: &str| format!("\n[clients.{name}]\nlike = 'pi'\nuser_file = '.a/b.js'\n");
    let with = |line: &str| format!("[clients.acme]\n{line}\nlike = 'claude'\nuser_file = '.a/b.json'\n");
    let filed = |file: &str| format!("[clients.acme]\nuser_file = '{file}'\nlike = 'claude'\n");
    for (config, why) in [
        (named("claude"), ":2: lanekeeper already knows `claude`"),
        (named("Kimi_Code"), ":2: lanekeeper already knows `kimi-code`"),
        (named("'../a'"), ":2: `../a` cannot name a client"),
        (named("all"), ":2: `all` cannot name a client"),
        (named("acme") + "event = 'x'", ":2: pi loads a plug-in, which has no `event`"),
        ("[clients]\nacme = 'claude'".into(), "expected a table with `like` and `user_file`"),
        ("[clients.acme]\nlike = 'claude'".into(), ":1: missing field `user_file`"),
        ("[clients.acme]\nlike = 'cluade'".into(), ":2: unknown client `cluade`; did you mean `claude`?"),
        (filed("/etc/a.json"), ":2: `/etc/a.json` is not a file's path"),
        (filed("$HOME/a.json"), ":2: `$HOME/a.json` is not a file's path"),
        (filed(""), ":2: `` is not a file's path"),
        (filed("~/.claude/settings.json"), ":2: `.claude/settings.json` holds claude's hook"),
        (with("project_file = '../a.json'"), ":2: `../a.json` is not a file's path"),
        (with("program = ['a']"), ":2: unknown key `program`; did you mean `programs`?"),
        (with("programs = ['']"), ":2: `` is not a program's name"),
        (with("programs = ['codex']"), ":2: lanekeeper already knows `codex`"),
        (with("markers = ['A=1']"), ":2: `A=1` is not a variable's name"),
        (with("markers = ['TERM']"), ":2: `TERM` is set in people's terminals too"),
        (with("event = ''"), "`event` must be a name"),
        (with("tools.shel = ['a']"), ":2: unknown key `shel`; did you mean `shell`?"),
        (with("tools = { shell = ['Run'], read = ['run'] }"), "the tool `run` is listed twice"),
    ] {
        sandbox.user_config(&config);
        sandbox.lk(&["init", "--agent", "acme"]).exits(2).says("config.toml:").says(why);
        hook(&sandbox, "acme", &json!({})).exits(2).says(why);
    }
}

#[test]
fn a_real_program_under_another_name_borrows_pis_extension() {
    let model = Model::start();
    let Some((sandbox, _)) = prepare(&PI, &[], &model) else { return };
    assert!(provide_as(&sandbox, "pi", "tau"));
    sandbox.write("../.tau/models.json", sandbox.read("../.pi/agent/models.json"));
    sandbox.user_config("[clients.tau]\nlike = 'pi'\nuser_file = '.tau/extensions/guard.js'\n");
    let line = format!("PI_CODING_AGENT_DIR=~/.tau lanekeeper run -- tau --model mock/large -p {TASK}");
    let mut agent = model.serve(&PI, &sandbox, &line);
    assert!(sandbox.read("../.tau/extensions/guard.js").contains(r#"["hook", "tau"]"#));
    let said = agent.write(&sandbox.home.join("other/notes"));
    assert!(said.contains("file.write-outside") && !sandbox.home.join("other/notes").exists(), "{said}");
    agent.shell("git commit -qm Add --allow-empty");
    sandbox.sh("git log -1 --format=%B").says("Agent-Name: tau\n").says("Agent-Model: large\n");
    agent.finish().ok();
}
