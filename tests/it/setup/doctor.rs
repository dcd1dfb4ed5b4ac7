//! `doctor`

use super::COMMIT;
use crate::sandbox::Sandbox;

fn set_up() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.lk(&["init"]).ok();
    sandbox
}

#[track_caller]
fn assert_fault(sandbox: &Sandbox, name: &str, fix: &str) {
    let check = sandbox.examined(name);
    assert!(check["status"] == "fault" && check["fix"].as_str().unwrap().contains(fix), "{check}");
    sandbox.lk(&["doctor"]).exits(1).says(fix);
}

#[test]
fn before_init_the_fix_is_init() {
    let sandbox = Sandbox::new();
    assert_fault(&sandbox, "git-hook", "lanekeeper init");
    assert_fault(&sandbox, "shim", "lanekeeper init");
}

#[test]
fn probes_run_nobodys_hooks_and_count_as_no_use() {
    let sandbox = Sandbox::new();
    sandbox.marker_hook(".git/hooks/prepare-commit-msg", "theirs").lk(&["init"]).ok();
    let found = sandbox.footprint();
    sandbox.lk(&["doctor"]).ok().says("never used");
    assert_eq!((sandbox.ran(), sandbox.footprint()), (String::new(), found));
    assert!(["shim", "shell", "git-hook"].iter().all(|door| sandbox.examined(door)["last_used"].is_null()));

    sandbox.agent(&[], "git status").ok();
    assert!(sandbox.examined("shim")["last_used"].is_string() && sandbox.examined("git-hook")["last_used"].is_null());
    sandbox.agent(&[], &format!("{COMMIT} && lanekeeper doctor")).ok();
    assert!(sandbox.examined("git-hook")["last_used"].is_string());
}

#[test]
fn a_probe_is_no_way_past_a_door() {
    let sandbox = set_up().with_var("LANEKEEPER_PROBE", "1");
    sandbox.agent(&[], "rm README.md").exits(126);
    sandbox.sh(COMMIT).exits(1);
    sandbox.lk(&["hook", "claude"]).exits(2);
}

#[test]
fn coverage_comes_from_what_was_seen() {
    let sandbox = set_up();
    sandbox.agent(&[], "git status").ok();
    assert_eq!(sandbox.examined("coverage")["status"], "ok");
    sandbox.agent(&[], &format!("/bin/bash -c '{} status'", sandbox.sh("command -v git").text())).ok();
    assert_eq!(sandbox.examined("coverage")["status"], "warning");
}

#[test]
fn a_login_shell_that_loses_the_shims_is_found() {
    let sandbox = set_up();
    sandbox.write("../.bash_profile", "PATH=/usr/bin:/bin\n");
    assert_eq!(sandbox.examined("login-bash")["status"], "ok");
    assert_eq!(sandbox.with_path(sandbox.state().join("shims")).examined("login-bash")["status"], "warning");
    sandbox.write("../.bash_profile", "PATH=/usr/bin:/bin BASH_ENV=\n");
    assert_fault(&sandbox, "login-bash", "BASH_ENV");
}

#[test]
fn a_hook_that_is_gone_or_cannot_run_is_a_fault() {
    for damage in ["rm .git/hooks/pre-push", "chmod -x .git/hooks/commit-msg"] {
        let sandbox = set_up();
        sandbox.sh(damage).ok();
        assert_fault(&sandbox, "git-hook", "lanekeeper init");
        sandbox.sh("lanekeeper init && lanekeeper doctor").ok();
    }
}

#[test]
fn a_broken_config_store_or_journal_is_named_with_its_fix() {
    let sandbox = set_up();
    sandbox.agent(&[], COMMIT).ok();
    sandbox.write(".lanekeeper.toml", "mode = \"sfe\"\n");
    assert_fault(&sandbox, "config", "correct the file");
    sandbox.write(sandbox.state().join("sessions/0123.json"), "{\"version\": 99}");
    assert_fault(&sandbox, "store", "upgrade lanekeeper");
    sandbox.at(sandbox.state()).sh("for part in journal/*.jsonl; do echo '{}' > $part; done").ok();
    assert_fault(&sandbox, "journal", "moving it aside");

    sandbox.sh("rm .lanekeeper.toml").ok();
    sandbox.at(sandbox.state()).sh("rm sessions/0123.json && mv journal journal.old").ok();
    sandbox.lk(&["doctor"]).ok();
}

#[test]
fn the_gaps_that_a_version_manager_leaves_are_named() {
    let sandbox = Sandbox::new();
    sandbox.stub("npm", "true").script("../manager/npm", "true").script("../manager/pulumi", "true");
    sandbox.lk(&["init"]).ok();
    assert!(!sandbox.agent(&[], "lanekeeper doctor").ok().stdout.contains("manager"));
    sandbox.agent(&[], "PATH=~/manager:$PATH; lanekeeper doctor").ok().says("PATH: npm in ").says("start a new shell");
    sandbox.write("../.bash_profile", "PATH=~/manager:$PATH\n");
    let check = sandbox.examined("login-path");
    let detail = check["detail"].as_str().unwrap();
    assert!(
        check["status"] == "warning" && detail.contains(&format!(" pulumi in {}/manager", sandbox.home.display())),
        "{check}"
    );
}
