//! The files that differ from the main clients': Kimi's TOML, and Droid's two places for hooks.

use crate::sandbox::Sandbox;

const KIMIS: &str = "../.kimi-code/config.toml";
const SAVED: &str = "\u{feff}# mine\r\ndefault_model = 'k2' # the best\r\n\r\n[[hooks]]\r\nevent = 'Stop'\r\n\
    command = 'say done'\r\n\r\n[models.k2]\r\nprovider = 'moonshot'\r\n";

#[test]
fn kimis_config_is_kept_as_it_was_saved() {
    let sandbox = Sandbox::new();
    sandbox.write(KIMIS, SAVED);
    let init = || sandbox.lk(&["init", "--agent", "kimi", "--user"]).ok().code.map(|_| sandbox.read(KIMIS)).unwrap();
    let text = init();
    assert_eq!(init(), text);
    assert!(SAVED.split_inclusive('\n').all(|line| text.contains(line)), "{text}");
    assert_eq!(text.matches('\n').count(), text.matches("\r\n").count());
    let config: toml::Table = text.trim_start_matches('\u{feff}').parse().unwrap();
    let hooks = config["hooks"].as_array().unwrap();
    let events: Vec<_> = hooks.iter().map(|hook| hook["event"].as_str().unwrap()).collect();
    assert_eq!(events, ["Stop", "PreToolUse", "SessionStart"]);
    // Kimi rejects the whole file for any other key.
    assert!(hooks[1..].iter().all(|hook| hook.as_table().unwrap().len() == 3));

    sandbox.write(KIMIS, text + "model = 'k2'\r\n").lk(&["uninstall", "--user"]).ok();
    assert_eq!(sandbox.read(KIMIS), format!("{SAVED}model = 'k2'\r\n"));
}

#[test]
fn kimis_hooks_may_be_written_inline() {
    for (saved, count) in [("hooks = []\n", 2), ("hooks = [{ event = 'Stop', command = 'say' }]\n[a]\nb = 1\n", 3)] {
        let sandbox = Sandbox::new();
        sandbox.write(KIMIS, saved).lk(&["init", "--agent", "kimi", "--user"]).ok();
        let config: toml::Table = sandbox.read(KIMIS).parse().unwrap();
        assert_eq!(config["hooks"].as_array().unwrap().len(), count);
        sandbox.lk(&["uninstall", "--user"]).ok();
        assert_eq!(sandbox.read(KIMIS), saved);
    }
}

#[test]
fn a_config_that_kimi_could_not_read_is_left_alone() {
    for (saved, why) in [("a = 1\nb = \n", "not TOML (line 2"), ("hooks = 1\n", "not a list of tables")] {
        let sandbox = Sandbox::new();
        sandbox.write(KIMIS, saved).lk(&["init", "--agent", "kimi", "--user"]).exits(2).says(why);
        assert_eq!(sandbox.read(KIMIS), saved);
    }
}

#[test]
fn kimi_has_no_project_hook_and_borrows_the_users_file_for_a_run() {
    let sandbox = Sandbox::new();
    sandbox.lk(&["init", "--agent", "kimi"]).exits(2).says("init --agent kimi --user");
    sandbox.write(KIMIS, SAVED).stub("kimi", "cat ~/.kimi-code/config.toml");
    sandbox.lk(&["doctor"]).says("init --agent kimi --user");
    sandbox.lk(&["run", "--", "kimi"]).ok().says("hook kimi");
    assert_eq!(sandbox.read(KIMIS), SAVED);
}

#[test]
fn droids_own_hooks_are_not_overruled() {
    let sandbox = Sandbox::new();
    let theirs = r#"{"PreToolUse": [{"hooks": [{"type": "command", "command": "audit"}]}]}"#;
    sandbox.write(".factory/settings.json", format!(r#"{{"hooks": {theirs}}}"#));
    sandbox.lk(&["init", "--agent", "droid"]).exits(2).says("would switch off the `PreToolUse` hooks");
    assert!(!sandbox.path(".factory/hooks.json").exists());

    sandbox.write(".factory/settings.json", "{}").write(".factory/hooks.json", theirs);
    sandbox.lk(&["init", "--agent", "droid"]).ok();
    let hooks: serde_json::Value = serde_json::from_str(&sandbox.read(".factory/hooks.json")).unwrap();
    assert_eq!(hooks["PreToolUse"].as_array().unwrap().len(), 2);
}

#[test]
fn pis_other_commands_get_no_flag() {
    let sandbox = Sandbox::new();
    sandbox.stub("pi", "echo \"$1\"");
    assert_eq!(sandbox.lk(&["run", "--", "pi", "install", "x"]).ok().text(), "install");
    assert_eq!(sandbox.lk(&["run", "--", "pi", "-p", "install"]).ok().text(), "--extension");
}
