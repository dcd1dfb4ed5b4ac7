//! `run` gives a known client the hook for that run, or says what is left unguarded.

use super::*;

fn run(sandbox: &Sandbox, command: &[&str]) -> Output {
    sandbox.lk(&[&["run", "--"], command].concat())
}

#[test]
fn claude_code_gets_the_hook_by_a_flag_along_with_the_callers_own_settings() {
    let sandbox = Sandbox::new();
    sandbox.stub("claude", "echo \"$@\" >&2; while [ \"$1\" != --settings ]; do shift; done; cat \"$2\"");
    sandbox.write("../mine.json", "{\"model\": \"opus\"}");
    for (given, model) in [
        (&[][..], None),
        (&["--settings", "../mine.json"], Some("opus")),
        (&["--settings={\"model\":\"x\"}"], Some("x")),
    ] {
        let output = run(&sandbox, &[&["claude", "-p"], given, &["go"]].concat());
        let settings = output.ok().json();
        assert_eq!(
            settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"],
            installed_binary(&sandbox) + " hook claude"
        );
        assert_eq!(settings["model"].as_str(), model);
        assert_eq!(output.stderr.matches("--settings").count(), 1, "{output}");
    }
    assert!(!sandbox.path(".claude").exists() && !sandbox.path("../.claude").exists());
}

#[test]
fn copilot_and_opencode_get_a_plug_in_from_the_state_folder() {
    let sandbox = Sandbox::new();
    sandbox.stub("copilot", "[ \"$1 $3\" = '--plugin-dir go' ] && cat \"$2/plugin.json\" \"$2/hooks.json\"");
    sandbox.stub("opencode", "cat \"$OPENCODE_CONFIG_DIR/plugins/lanekeeper.js\"");
    run(&sandbox, &["copilot", "go"]).ok().says("hook copilot");
    run(&sandbox, &["opencode"]).ok().says(&installed_binary(&sandbox));
    assert_eq!(sandbox.sh("git status --porcelain --ignored").text(), "");
}

#[test]
fn a_client_with_no_flag_borrows_the_projects_settings_until_the_last_run_ends() {
    let sandbox = Sandbox::new();
    let inner = "[ \"$1\" = inner ] || lanekeeper run -- cursor-agent inner";
    sandbox.stub("cursor-agent", &format!("{inner}\ngrep -c 'hook cursor' .cursor/hooks.json; git status --porcelain"));
    assert_eq!(run(&sandbox, &["cursor-agent"]).ok().text(), "3\n3");
    assert!(!sandbox.path(".cursor").exists());
}

#[test]
fn a_loan_that_a_killed_run_left_goes_with_the_next_and_an_installed_hook_stays() {
    let sandbox = Sandbox::new();
    sandbox.stub("gemini", "[ \"$1\" != die ] || kill -9 $PPID");
    assert_eq!(run(&sandbox, &["gemini", "die"]).code, None);
    assert!(sandbox.path(".gemini/settings.json").exists());
    run(&sandbox, &["gemini"]).ok();
    assert!(!sandbox.path(".gemini").exists());

    sandbox.lk(&["init", "--agent", "gemini"]).ok();
    run(&sandbox, &["gemini"]).ok();
    assert!(sandbox.read(".gemini/settings.json").contains("hook gemini"));
}

#[test]
fn where_the_hook_cannot_go_the_client_still_runs_with_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.write(".gemini/settings.json", "{}").sh("git add -A && git commit -qm Settings").ok();
    for (command, why) in
        [(&["gemini"][..], "is tracked by git"), (&["claude", "--bare"], "`--bare` switches its hooks off")]
    {
        sandbox.stub(command[0], "echo ran");
        run(&sandbox, command).ok().says("ran").says(why).says("unguarded");
    }
    sandbox.sh("git diff --exit-code").ok();
    assert_eq!(run(&sandbox, &["true"]).ok().stderr, "");
}
