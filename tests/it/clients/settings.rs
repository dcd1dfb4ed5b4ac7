//! `init --agent` merges into a client's settings, and `uninstall` takes back exactly that.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::*;

const PROJECT_FILES: [&str; 6] = [
    ".claude/settings.local.json",
    ".codex/hooks.json",
    ".gemini/settings.json",
    ".cursor/hooks.json",
    ".github/hooks/lanekeeper.json",
    ".opencode/plugins/lanekeeper.js",
];

fn init_all(sandbox: &Sandbox, flags: &[&str]) {
    let agents = CLIENTS.iter().flat_map(|client| ["--agent", client]);
    sandbox.lk(&["init"].into_iter().chain(agents).chain(flags.iter().copied()).collect::<Vec<_>>()).ok();
}

fn parsed(sandbox: &Sandbox, file: &str) -> Value {
    serde_json::from_str(&sandbox.read(file)).unwrap()
}

#[test]
fn each_installed_command_really_guards_and_git_does_not_see_it() {
    let sandbox = Sandbox::new();
    let exclude = sandbox.read(".git/info/exclude");
    init_all(&sandbox, &[]);
    let commands = [
        "/hooks/PreToolUse/0/hooks/0/command",
        "/hooks/PreToolUse/0/hooks/0/command",
        "/hooks/BeforeTool/0/hooks/0/command",
        "/hooks/beforeShellExecution/0/command",
        "/hooks/preToolUse/0/bash",
    ];
    for ((client, file), command) in CLIENTS.into_iter().zip(PROJECT_FILES).zip(commands) {
        let settings = parsed(&sandbox, file);
        let mut shell = sandbox.with_var("PATH", "/usr/bin:/bin").command("/bin/sh");
        shell.args(["-c", settings.pointer(command).unwrap().as_str().unwrap()]);
        let payload = shell_call(&sandbox, client, "c", "rm -rf src").to_string();
        assert_denied(client, &Output::with_input(&mut shell, payload), "lanekeeper approve ");
    }
    assert_eq!(sandbox.sh("git status --porcelain -- . ':!.lanekeeper.toml'").text(), "");

    let once = PROJECT_FILES.map(|file| sandbox.read(file));
    init_all(&sandbox, &[]);
    assert_eq!(PROJECT_FILES.map(|file| sandbox.read(file)), once);
    sandbox.lk(&["uninstall"]).ok();
    assert_eq!(sandbox.sh("ls -d .c* .ge* .github .o* 2>/dev/null").text(), "");
    assert_eq!(sandbox.read(".git/info/exclude"), exclude);
}

#[test]
fn comments_other_hooks_links_and_permissions_survive_both_ways() {
    let sandbox = Sandbox::new();
    let original = "{ // mine\r\n\t\"n\": 1.50,\r\n\t\"hooks\": {\"BeforeTool\": [{\"hooks\": [{\"command\": \"lint hook gemini\"}]}]}}";
    sandbox.write("../dotfiles/gemini.json", original);
    sandbox.sh("chmod 600 ~/dotfiles/gemini.json && mkdir ~/.gemini && ln -s ../dotfiles/gemini.json ~/.gemini/settings.json").ok();
    sandbox.lk(&["init", "--agent", "gemini", "--user"]).ok();
    let merged = sandbox.read("../dotfiles/gemini.json");
    for kept in ["// mine", "1.50", "lint hook gemini", "lanekeeper hook gemini"] {
        assert!(merged.contains(kept), "{kept} is not in {merged}");
    }
    sandbox.lk(&["uninstall", "--user"]).ok();
    assert_eq!(sandbox.read("../.gemini/settings.json"), original);
    assert!(sandbox.path("../.gemini/settings.json").is_symlink());
    assert_eq!(sandbox.path("../dotfiles/gemini.json").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn edits_made_since_init_outlive_uninstall_even_with_the_state_folder_gone() {
    for lose_state in [false, true] {
        let sandbox = Sandbox::new();
        sandbox.lk(&["init", "--agent", "claude"]).ok();
        let mut settings = parsed(&sandbox, PROJECT_FILES[0]);
        settings["permissions"] = json!({"allow": ["Bash(ls)"]});
        settings["hooks"]["PreToolUse"][0]["hooks"].as_array_mut().unwrap().push(json!({"command": "mine"}));
        sandbox.write(PROJECT_FILES[0], settings.to_string());
        if lose_state {
            std::fs::remove_dir_all(sandbox.state()).unwrap();
        }
        sandbox.lk(&["uninstall"]).ok();
        let expected = json!({"hooks": {"PreToolUse": [{"hooks": [{"command": "mine"}]}]}, "permissions": {"allow": ["Bash(ls)"]}});
        assert_eq!(parsed(&sandbox, PROJECT_FILES[0]), expected);
    }
}

#[test]
fn a_hook_that_names_an_old_binary_is_replaced_and_another_worktree_hook_is_respected() {
    let sandbox = Sandbox::new();
    let entry = |command| json!([{"hooks": [{"type": "command", "command": command}]}]);
    sandbox
        .write(PROJECT_FILES[0], json!({"hooks": {"PreToolUse": entry("/gone/lanekeeper hook claude")}}).to_string());
    sandbox.write("../.claude/settings.json", json!({"hooks": {"WorktreeCreate": entry("jj-workspace")}}).to_string());
    sandbox.lk(&["init", "--agent", "claude"]).ok();
    let hooks = &parsed(&sandbox, PROJECT_FILES[0])["hooks"];
    assert_eq!(hooks.as_object().unwrap().keys().collect::<Vec<_>>(), ["PreToolUse", "SessionStart"]);
    assert!(!hooks.to_string().contains("/gone/"));
}

#[test]
fn a_tracked_file_gets_no_path_on_this_machine() {
    let sandbox = Sandbox::new();
    sandbox.write(".gemini/settings.json", "{}\n").sh("git add -A && git commit -qm Settings").ok();
    sandbox.lk(&["init", "--agent", "gemini"]).ok().says("git tracks");
    assert_eq!(
        parsed(&sandbox, ".gemini/settings.json")["hooks"]["BeforeTool"][0]["hooks"][0]["command"],
        "lanekeeper hook gemini"
    );
    sandbox.lk(&["uninstall"]).ok();
    sandbox.sh("git diff --exit-code").ok();
}

#[test]
fn a_file_that_cannot_take_the_hook_is_named_and_left_alone() {
    let sandbox = Sandbox::new();
    for (client, file, text, why) in [
        ("claude", PROJECT_FILES[0], "{\"a\": ", "not JSON"),
        ("claude", PROJECT_FILES[0], "[1]", "not a JSON object"),
        ("codex", PROJECT_FILES[1], "{\"hooks\": 3}", "`hooks` is not a JSON object"),
        ("cursor", PROJECT_FILES[3], "{\"hooks\": {\"preToolUse\": {}}}", "not a list"),
        ("opencode", PROJECT_FILES[5], "export default {};", "somebody else's"),
    ] {
        sandbox.write(file, text).lk(&["init", "--agent", client]).exits(2).says(file).says(why);
        assert_eq!(sandbox.read(file), text);
    }
    sandbox.lk(&["init", "--agent", "claud"]).exits(2).says("did you mean `claude`");
}

#[test]
fn the_users_settings_follow_each_clients_variable_and_need_no_repository() {
    let sandbox = Sandbox::empty();
    let sandbox = sandbox.with_var("CODEX_HOME", sandbox.home.join("codex-home"));
    init_all(&sandbox, &["--user"]);
    let files =
        || sandbox.at("..").sh("grep -rlE 'hook (c|g)|LANEKEEPER =' . --exclude-dir=.local | LC_ALL=C sort").text();
    let expected = "./.claude/settings.json\n./.config/opencode/plugins/lanekeeper.js\n./.copilot/hooks/lanekeeper.json\n\
                    ./.cursor/hooks.json\n./.gemini/settings.json\n./codex-home/hooks.json";
    assert_eq!(files(), expected);
    sandbox.lk(&["uninstall", "--user"]).ok();
    assert_eq!(files(), "");
}

#[test]
fn doctor_names_a_client_hook_whose_binary_is_gone() {
    let sandbox = Sandbox::new();
    sandbox.lk(&["init", "--agent", "claude"]).ok();
    sandbox.lk(&["doctor"]).says("settings.local.json");
    sandbox.write(
        PROJECT_FILES[0],
        sandbox.read(PROJECT_FILES[0]).replace(&installed_binary(&sandbox), "/gone/lanekeeper"),
    );
    sandbox.lk(&["doctor"]).exits(1).says("/gone/lanekeeper").says("lanekeeper init --agent claude");
}
