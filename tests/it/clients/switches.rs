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

#[test]
fn a_switch_is_found_behind_a_launcher_and_a_byte_order_mark() {
    let sandbox = with_client("claude");
    sandbox.write(".claude/settings.local.json", "\u{feff}{\r\n\"a\": 1\r\n}").lk(&["init", "--agent", "claude"]).ok();
    assert_eq!(sandbox.sh("lanekeeper run -- env A=1 claude 2>&1 | grep -c hook").text(), "0");
    for line in ["env CLAUDE_CODE_SIMPLE=1 claude", "sh -c 'claude --bare'"] {
        sandbox.sh(&format!("lanekeeper run -- {line}")).says(OFF);
    }
    sandbox.write("../.claude/settings.json", "\u{feff}{\"disableAllHooks\": true}");
    sandbox.lk(&["run", "--", "claude"]).ok().says(OFF);
    sandbox.lk(&["doctor"]).exits(1).says(OFF);
}

#[test]
fn a_hook_that_would_miss_calls_does_not_count() {
    let sandbox = with_client("gemini");
    sandbox.lk(&["init", "--agent", "gemini"]).ok();
    sandbox.at("src").lk(&["run", "--", "gemini"]).ok().says("only read at the top");
    sandbox.at("src").lk(&["doctor"]).says("start it at the top");
    for edit in ["s/BeforeTool/AfterTool/", r#"s/"hooks": \[/"matcher": "read_file", &/"#] {
        sandbox.sh(&format!("sed -i '{edit}' .gemini/settings.json")).ok();
        sandbox.lk(&["doctor"]).exits(1).says("misses calls");
        sandbox.lk(&["run", "--", "gemini"]).ok();
        assert!(!sandbox.lk(&["doctor"]).stdout.contains("misses calls"), "{edit}");
    }
}

#[test]
fn init_refuses_what_could_never_work_before_it_writes_a_hook() {
    let sandbox = Sandbox::new();
    sandbox.lk(&["init", "--agent", "claude", "--agent", "kimi"]).exits(2).says("--user");
    assert!(!sandbox.path(".claude").exists());
    sandbox.write(".qwen/settings.json", r#"{"hooks": {}, "hooks": {}}"#);
    sandbox.lk(&["init", "--agent", "qwen"]).exits(2).says("`hooks` twice");
    let described = "[clients.pre-commit]\nlike = 'claude'\nuser_file = '.acme/hooks.json'\n";
    sandbox.user_config(described).lk(&["init", "--agent", "pre-commit", "--user"]).exits(2).says("git hook's name");
    sandbox.user_config(&format!("{described}project_file = '~/a.json'")).lk(&["init"]).exits(2).says("home folder");
}

#[test]
fn git_does_not_take_the_hook_with_the_ignored_files() {
    let sandbox = Sandbox::new();
    let takes_hook =
        |line: &str| sandbox.lk(&["check", "--mode", "allow-all", "--", line]).stdout.contains("guard-file");
    assert!(!takes_hook("git clean -fdx"));
    sandbox.lk(&["init", "--agent", "claude"]).ok();
    for line in
        ["git clean -fdx", "git clean -fdX .", "git clean -fx .claude", "git stash -a", "cd src; git stash push --all"]
    {
        assert!(takes_hook(line), "{line}");
    }
    for line in [
        "git clean -fd",
        "git clean -fdx -e .claude/",
        "git clean -fdx src",
        "git -C src clean -fdx",
        "git stash -u",
        "git stash push -a src",
    ] {
        assert!(!takes_hook(line), "{line}");
    }
}
