//! `init`, `uninstall` and `status`.

use super::COMMIT;
use crate::sandbox::Sandbox;

#[test]
fn init_needs_no_terminal_and_changes_nothing_the_second_time() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.lk(&["init", "--json"]).ok().json()["config"]["change"], "written");
    assert!(sandbox.read(".lanekeeper.toml").lines().all(|line| line.is_empty() || line.starts_with('#')));
    assert_eq!(sandbox.sh("git status --porcelain").text(), "?? .lanekeeper.toml");

    let installed = sandbox.footprint();
    assert_eq!(sandbox.lk(&["init", "--json"]).ok().json()["git_hooks"]["changed"], false);
    assert_eq!(sandbox.footprint(), installed);
}

#[test]
fn the_commented_config_is_valid_once_uncommented() {
    let sandbox = Sandbox::new();
    sandbox.lk(&["init"]).ok();
    let text = sandbox.read(".lanekeeper.toml");
    let keys: Vec<_> = text.lines().skip(2).map(|line| line.trim_start_matches("# ")).collect();
    sandbox.write(".lanekeeper.toml", keys.join("\n"));
    assert_eq!(sandbox.lk(&["check", "--json", "--", "just deploy"]).json()["tier"], 3);
}

#[test]
fn uninstall_restores_exactly_what_init_found() {
    let starts = [
        "true",
        "rm -r .git/hooks",
        "echo 'mode = \"ci\"' > .lanekeeper.toml",
        "echo 'echo hi' | tee .git/hooks/pre-commit .git/hooks/pre-push > .git/hooks/lib.sh; chmod 750 .git/hooks/pre-commit",
        "ln -s ../../nowhere .git/hooks/commit-msg",
        "git config core.hooksPath .hk; git config remote.x.url y",
        "git config --global core.hooksPath '~/hooks'",
        "rm -r .git/hooks; mkdir hk; ln -s ../hk .git/hooks",
        "mkdir .husky",
    ];
    for start in starts {
        let sandbox = Sandbox::new();
        sandbox.sh(start).ok();
        let found = sandbox.footprint();
        sandbox.lk(&["init"]).ok();
        sandbox.lk(&["init"]).ok();
        assert_eq!(sandbox.lk(&["status", "--json"]).json()["git_hooks"], "installed", "{start}");
        sandbox.lk(&["uninstall"]).ok();
        assert_eq!(sandbox.footprint(), found, "{start}");
        sandbox.lk(&["uninstall"]).ok().says("no git hooks");
    }
}

#[test]
fn uninstall_keeps_a_config_that_was_edited_or_committed() {
    for change in ["echo 'max_tier = 2' >> .lanekeeper.toml", "git add -A && git commit -qm Guard"] {
        let sandbox = Sandbox::new();
        sandbox.lk(&["init"]).ok();
        sandbox.sh(change).ok();
        sandbox.lk(&["uninstall"]).ok().says("Kept");
        assert!(sandbox.path(".lanekeeper.toml").exists());
    }
}

#[test]
fn a_kept_hook_survives_our_script_being_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.marker_hook(".git/hooks/pre-commit", "first").lk(&["init"]).ok();
    sandbox.marker_hook(".git/hooks/pre-commit", "second").lk(&["init"]).ok();
    sandbox.sh(COMMIT).ok();
    assert_eq!(sandbox.ran(), "second");
    assert!(sandbox.read(".git/hooks/pre-commit.before-lanekeeper-1").contains("first"));
}

#[test]
fn an_agent_cannot_uninstall() {
    let sandbox = Sandbox::new();
    sandbox.lk(&["init"]).ok();
    sandbox.agent(&["--mode", "allow-all"], "lanekeeper uninstall").exits(1).says("lanekeeper approve");
    assert_eq!(sandbox.lk(&["status", "--json"]).json()["git_hooks"], "installed");
}

#[test]
fn no_repository_and_a_broken_config_are_clear_errors() {
    let sandbox = Sandbox::new();
    for command in ["init", "uninstall", "status"] {
        sandbox.at("/").lk(&[command]).exits(2).says("not in a git repository");
    }
    let found = sandbox.write(".lanekeeper.toml", "mood = 1\n").footprint();
    sandbox.lk(&["init"]).exits(2).says(".lanekeeper.toml:1");
    assert_eq!(sandbox.footprint(), found);
    sandbox.lk(&["uninstall"]).ok();
}

#[test]
fn status_shows_what_is_in_force() {
    let sandbox = Sandbox::new();
    let outside = sandbox.lk(&["status", "--json"]).ok().json();
    assert_eq!([&outside["mode"], &outside["git_hooks"]], ["safe", "absent"]);
    assert!(outside["session"].is_null());
    let inside = sandbox.agent(&["--mode", "suggest"], "lanekeeper status --json").ok().json();
    assert!(inside["session"].is_string() && inside["shims_on_path"] == true && inside["tier"] == 0, "{inside}");
}

#[test]
fn paths_that_need_quoting_work() {
    let sandbox = Sandbox::new();
    let odd = "it's a \"$x\" `y` [z]* \\ @HOOK@";
    std::fs::rename(&sandbox.cwd, sandbox.home.join(odd)).unwrap();
    let sandbox = sandbox.at(sandbox.home.join(odd)).with_var("LANEKEEPER_HOME", sandbox.root.join(odd));
    sandbox.marker_hook("h k/pre-commit", "theirs").sh("git config core.hooksPath 'h k'").ok();
    sandbox.agent(&[], &format!("/bin/bash -lc '{COMMIT}'")).ok();
    assert!(sandbox.is_sealed());
    sandbox.lk(&["init"]).ok();
    sandbox.unshimmed_agent().sh(COMMIT).ok();
    assert!(sandbox.is_sealed());
    assert_eq!(sandbox.ran(), "theirs theirs");
    sandbox.lk(&["doctor"]).ok();
}
