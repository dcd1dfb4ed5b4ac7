//! The same checks for every client that lanekeeper names. A new entry in its table needs a row here.

use super::*;

struct Row {
    name: &'static str,
    /// The client whose payloads and answers it has.
    speaks: &'static str,
    shell_tool: &'static str,
    /// This and the next are empty if it has none.
    marker: &'static str,
    project_file: &'static str,
    user_file: &'static str,
}

const fn row([name, speaks, shell_tool, marker, project_file, user_file]: [&'static str; 6]) -> Row {
    Row { name, speaks, shell_tool, marker, project_file, user_file }
}

#[rustfmt::skip]
const ROWS: &[Row] = &[
    row(["claude", "claude", "Bash", "CLAUDE_CODE_SESSION_ID", ".claude/settings.local.json", ".claude/settings.json"]),
    row(["codex", "codex", "Bash", "CODEX_THREAD_ID", ".codex/hooks.json", ".codex/hooks.json"]),
    row(["gemini", "gemini", "run_shell_command", "GEMINI_CLI", ".gemini/settings.json", ".gemini/settings.json"]),
    row(["cursor", "cursor", "Shell", "CURSOR_AGENT", ".cursor/hooks.json", ".cursor/hooks.json"]),
    row(["copilot", "copilot", "bash", "COPILOT_CLI", ".github/hooks/lanekeeper.json", ".copilot/hooks/lanekeeper.json"]),
    row(["opencode", "opencode", "bash", "OPENCODE", ".opencode/plugins/lanekeeper.js", ".config/opencode/plugins/lanekeeper.js"]),
    row(["qwen", "claude", "run_shell_command", "QWEN_CODE", ".qwen/settings.json", ".qwen/settings.json"]),
    row(["pi", "pi", "bash", "PI_SESSION_ID", ".pi/extensions/lanekeeper.js", ".pi/agent/extensions/lanekeeper.js"]),
    row(["droid", "claude", "Execute", "", ".factory/hooks.json", ".factory/hooks.json"]),
    row(["crush", "crush", "bash", "CRUSH", ".crush.json", ".config/crush/crush.json"]),
    row(["cline", "cline", "run_commands", "CLINE_ACTIVE", ".cline/plugins/lanekeeper.js", ".cline/plugins/lanekeeper.js"]),
    row(["kimi", "claude", "Bash", "", "", ".kimi-code/config.toml"]),
    row(["goose", "goose", "shell", "GOOSE_TERMINAL", ".agents/plugins/lanekeeper/hooks/hooks.json", ".agents/plugins/lanekeeper/hooks/hooks.json"]),
];

#[test]
fn each_client_has_a_row() {
    let names: Vec<_> = ROWS.iter().map(|row| row.name).collect();
    Sandbox::empty().lk(&["hook", "nobody"]).exits(2).says(&format!("one of {}\n", names.join(", ")));
}

#[test]
fn each_hook_answers_in_its_dialect() {
    for Row { name, speaks, shell_tool, .. } in ROWS {
        let sandbox = Sandbox::new();
        let ask = |line| hook(&sandbox, name, &tool_call(&sandbox, speaks, "1", shell_tool, json!({"command": line})));
        assert_allowed(speaks, &ask("git status"));
        assert_denied(speaks, &ask("git push --force origin main"), "lanekeeper approve");
        assert_eq!(sandbox.lk(&["requests", "--json"]).json()[0]["agent"], *name);
        assert_eq!(sandbox.lk(&["check", "--json", "--", &format!("lanekeeper hook {name}")]).json()["tier"], 0);
    }
}

#[test]
fn each_hook_is_installed_guarded_and_taken_out() {
    for Row { name, project_file, user_file, .. } in ROWS {
        let sandbox = Sandbox::new();
        let project = (!project_file.is_empty()).then(|| (sandbox.path(project_file), &[][..]));
        for (file, flags) in project.into_iter().chain([(sandbox.home.join(user_file), &["--user"][..])]) {
            sandbox.lk(&[&["init", "--agent", name], flags].concat()).ok();
            assert!(sandbox.read(&file).contains(&installed_binary(&sandbox)), "{name}");
            let holder = file.parent().filter(|folder| *folder != sandbox.cwd).unwrap_or(&file);
            for line in [format!("echo > {}", file.display()), format!("rm -r {}", holder.display())] {
                sandbox.lk(&["check", "--mode", "allow-all", "--", &line]).exits(1).says("lanekeeper.guard-file");
            }
            sandbox.lk(&[&["uninstall"], flags].concat()).ok();
            assert!(!file.exists(), "{name}");
        }
    }
}

#[test]
fn each_marker_makes_a_commit_the_clients() {
    let sandbox = Sandbox::new();
    sandbox.lk(&["init"]).ok();
    for Row { name, marker, .. } in ROWS.iter().filter(|row| !row.marker.is_empty()) {
        sandbox.with_var(marker, "1").sh(&format!("echo > {name} && git add {name} && git commit -qm Add")).ok();
        sandbox.lk(&["verify", "HEAD", "--json"]).ok().says(&format!("\"{name}\""));
    }
}
