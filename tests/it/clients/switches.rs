//! `run` and `doctor` say when a client's hook is absent or switched off, and an agent cannot switch it off.

use super::*;

const OFF: &str = "switches its hooks off";

fn with_client(client: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.stub(client, "echo ran");
    sandbox
}

#[test]
fn run_names_each_flag_and_variable_that_switches_hooks_off() {
    for (before, client, after, switch) in [
        ("", "opencode", "--pure", "--pure"),
        ("OPENCODE_PURE=1", "opencode", "", "OPENCODE_PURE"),
        ("CLAUDE_CODE_SIMPLE=1", "claude", "", "CLAUDE_CODE_SIMPLE"),
        ("", "claude", r#"--settings '{"disableAllHooks":true}'"#, "disableAllHooks"),
        ("", "codex", "--disable hooks", "--disable hooks"),
        ("", "qwen", "--safe-mode", "--safe-mode"),
    ] {
        let sandbox = with_client(client);
        let run = sandbox.sh(&format!("{before} lanekeeper run -- {client} {after}"));
        run.ok().says("ran").says(&format!("`{switch}`")).says(OFF).says("unguarded");
        let line = format!("{before} {client} {after}");
        sandbox.lk(&["check", "--mode", "allow-all", "--", &line]).exits(1).says("lanekeeper.switch-off");
        assert_eq!(sandbox.sh(&format!("CLAUDE_CODE_SIMPLE=0 lanekeeper run -- {client}")).ok().stderr, "");
    }
}

#[test]
fn a_setting_that_switches_hooks_off_is_named_and_its_file_is_on_the_guard_rail() {
    const ALL_OFF: &str = r#"{"disableAllHooks": true}"#;
    for (client, file, text) in [
        ("copilot", ".github/copilot/settings.json", ALL_OFF),
        ("copilot", ".github/copilot/settings.local.json", ALL_OFF),
        ("copilot", "../.copilot/settings.json", ALL_OFF),
        ("claude", ".claude/settings.json", ALL_OFF),
        ("claude", "../.claude/settings.json", ALL_OFF),
        ("codex", "../.codex/config.toml", "[features]\nhooks = false"),
        ("codex", ".codex/config.toml", "features.hooks = false"),
        ("gemini", "../.gemini/settings.json", r#"{"hooksConfig": {"enabled": false}}"#),
        ("gemini", "../.gemini/settings.json", r#"{"hooksConfig": {"disabled": ["/bin/lanekeeper hook gemini"]}}"#),
        ("qwen", "../.qwen/settings.json", ALL_OFF),
    ] {
        let sandbox = with_client(client);
        let write = format!("echo > {file}");
        sandbox.lk(&["check", "--mode", "allow-all", "--", &write]).exits(1).says("lanekeeper.guard-file");
        let name = file.trim_start_matches("../");
        sandbox.write(file, text).lk(&["run", "--", client]).ok().says("ran").says(name).says(OFF);
        sandbox.lk(&["init"]).ok();
        sandbox.lk(&["doctor"]).ok().says(name).says(OFF);
        sandbox.lk(&["init", "--agent", client]).ok().says(OFF);
        sandbox.lk(&["doctor"]).exits(1).says(name).says(OFF);
    }
}

#[test]
fn doctor_names_an_installed_client_that_has_no_hook_and_one_that_awaits_trust() {
    let sandbox = with_client("codex");
    sandbox.lk(&["init"]).ok();
    sandbox.lk(&["doctor"]).ok().says("it has no hook here").says("lanekeeper init --agent codex");
    sandbox.lk(&["init", "--agent", "codex"]).ok();
    sandbox.lk(&["doctor"]).ok().says("until you trust it");
}

#[test]
fn a_client_under_another_name_gets_the_hook_or_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.stub("agent", "echo ran").stub("npx", "echo ran");
    for (command, client) in [("agent", "cursor"), ("npx -y @qwen-code/qwen-code@latest", "qwen")] {
        let run = || sandbox.sh(&format!("lanekeeper run -- {command}"));
        run().ok().says("ran").says(&format!("if this starts {client}, it runs without lanekeeper's hook"));
        sandbox.lk(&["init", "--agent", client, "--user"]).ok();
        assert_eq!(run().ok().stderr, "");
    }

    // Cursor installs its command as a link.
    let sandbox = Sandbox::new();
    sandbox.script("../cursor/cursor-agent", "cat .cursor/hooks.json");
    std::os::unix::fs::symlink(sandbox.path("../cursor/cursor-agent"), sandbox.root.join("bin/agent")).unwrap();
    assert_eq!(sandbox.lk(&["run", "--", "agent"]).ok().says("hook cursor").stderr, "");
}
