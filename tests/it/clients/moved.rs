//! A client's folders are judged the same wherever the person's variables have put them.

use super::*;

#[test]
fn moved_notes_are_in_reach_and_moved_settings_and_logins_are_not() {
    for (variable, notes, settings, login) in [
        ("CLAUDE_CONFIG_DIR", "plans/a.md", "settings.json", Some(".credentials.json")),
        ("CODEX_HOME", "tmp/a", "config.toml", Some("auth.json")),
        ("GEMINI_CLI_HOME", ".gemini/tmp/a.md", ".gemini/settings.json", Some(".gemini/oauth_creds.json")),
        ("COPILOT_HOME", "session-state/1/plan.md", "hooks/lanekeeper.json", None),
        ("QWEN_HOME", "plans/a.md", "settings.json", Some("oauth_creds.json")),
    ] {
        let usual = Sandbox::new();
        let moved = usual.with_var(variable, usual.home.join("there"));
        [settings].into_iter().chain(login).for_each(|file| _ = moved.write(format!("../there/{file}"), ""));
        let write_notes = format!("echo > ~/there/{notes}");
        moved.lk(&["check", "--", &write_notes]).ok();
        // Only the person's own variable moves anything.
        usual.lk(&["check", "--", &format!("export {variable}=~/there; {write_notes}")]).exits(1);
        usual.agent(&[], &format!("{variable}=~/there bash -c '{write_notes}'")).exits(126);

        let check = |line: &str| moved.lk(&["check", "--mode", "allow-all", "--", line]);
        check(&format!("echo > ~/there/{settings}")).exits(1).says("lanekeeper.guard-file");
        check("rm -r ~/there").exits(1).says("lanekeeper.guard-file");
        login.inspect(|login| _ = check(&format!("cat ~/there/{login}")).exits(1).says("secret"));
    }
}

#[test]
fn copilots_notes_are_in_reach_where_they_usually_are() {
    let sandbox = Sandbox::new();
    let notes = json!({"path": sandbox.home.join(".copilot/session-state/s1/plan.md"), "file_text": "plan"});
    assert_allowed("copilot", &hook(&sandbox, "copilot", &tool_call(&sandbox, "copilot", "c", "create", notes)));
}
