//! The installed git hooks fire wherever git keeps hooks, and so do the hooks that were there.

use super::COMMIT;
use crate::sandbox::{BINARY, Output, Sandbox};

/// A person, an agent that only installed hooks see, and an agent under `run` each run their hook once.
#[track_caller]
fn both_run(sandbox: &Sandbox, label: &str) {
    sandbox.sh(COMMIT).ok();
    assert_eq!((sandbox.ran().as_str(), sandbox.is_sealed()), (label, false));
    sandbox.unshimmed_agent().sh(COMMIT).ok();
    assert_eq!((sandbox.ran().as_str(), sandbox.is_sealed()), (label, true));
    sandbox.agent(&[], COMMIT).ok();
    assert_eq!((sandbox.ran().as_str(), sandbox.is_sealed()), (label, true));
}

#[test]
fn a_hook_gets_the_same_arguments_and_input_and_can_still_refuse() {
    let sandbox = Sandbox::new().with_origin();
    sandbox.script(".git/hooks/pre-push", "echo \"$# $1 $2\" > ~/seen; cat >> ~/seen; echo not today >&2; exit 7");
    sandbox.sh(COMMIT).ok();
    let seen = |push: Output| {
        push.exits(1).says("not today");
        sandbox.sh("cat ~/seen && rm ~/seen").ok().text()
    };
    let bare = seen(sandbox.sh("git push"));
    assert!(bare.contains("refs/heads/main"));
    assert_eq!(seen(sandbox.agent(&["--mode", "allow-all"], "git push")), bare);
    sandbox.lk(&["init"]).ok();
    assert_eq!(seen(sandbox.sh("git push")), bare);
    assert_eq!(seen(sandbox.agent(&["--mode", "allow-all"], "git push")), bare);
    sandbox.sh(".git/hooks/pre-push origin url").exits(7);
}

#[test]
fn a_moved_hook_keeps_its_name_its_neighbours_and_its_relative_link() {
    let sandbox = Sandbox::new();
    sandbox.script("tools/hook", ". \"$(dirname \"$0\")/lib.sh\"; say \"$(basename \"$0\")\"");
    sandbox.write(".git/hooks/lib.sh", "say() { echo \"$1\" >> ~/../tmp/ran; }\n");
    sandbox.sh("ln -s ../../tools/hook .git/hooks/pre-commit").ok();
    sandbox.sh("echo 'echo no-shebang >> ~/../tmp/ran' > .git/hooks/post-commit; chmod +x .git/hooks/post-commit").ok();
    sandbox.write(".git/hooks/commit-msg", "#!/bin/sh\nexit 1\n").lk(&["init"]).ok();
    both_run(&sandbox, "pre-commit no-shebang");
}

#[test]
fn a_local_hooks_path_is_left_as_it_is() {
    let sandbox = Sandbox::new();
    sandbox.marker_hook(".hk/pre-commit", "local").marker_hook(".git/hooks/pre-commit", "unused");
    sandbox.sh("git config core.hooksPath .hk && lanekeeper init").ok();
    assert_eq!(sandbox.sh("ls .hk; git config --local core.hooksPath").text(), "pre-commit\n.hk");
    both_run(&sandbox, "local");

    sandbox.marker_hook(".hk/post-checkout", "later").sh("git switch -qc other").ok();
    assert_eq!(sandbox.ran(), "later");
}

#[test]
fn an_optional_hooks_path_serves_once_it_exists_as_it_does_for_git() {
    for (value, condition) in [(".hk", "gitdir:~/shop/"), ("~/shop/.hk", "gitdir:~/shop/"), (".hk", "onbranch:main")] {
        let Some(sandbox) = Sandbox::new().with_program("newer-git") else { return };
        sandbox.stub("git", "exec newer-git \"$@\"").marker_hook(".git/hooks/pre-commit", "usual");
        sandbox.marker_hook("../hooks/pre-commit", "earlier");
        sandbox.write("../work.inc", format!("[core]\nhooksPath = ~/hooks\nhooksPath = :(optional){value}\n"));
        sandbox.sh(&format!("git config --global 'includeIf.{condition}.path' work.inc && {COMMIT}")).ok();
        assert_eq!(sandbox.ran(), "usual");
        sandbox.lk(&["init"]).ok();
        both_run(&sandbox, "usual");
        both_run(sandbox.marker_hook(".hk/pre-commit", "optional"), "optional");
    }
}

#[test]
fn a_hooks_path_in_the_environment_is_expanded_like_one_in_a_file() {
    for value in ["~/hooks", ":(optional)~/hooks"] {
        let sandbox = Sandbox::new().with_var("GIT_CONFIG_COUNT", "1").with_var("GIT_CONFIG_KEY_0", "core.hooksPath");
        let sandbox = sandbox.with_var("GIT_CONFIG_VALUE_0", value);
        sandbox.marker_hook("../hooks/pre-commit", "given").agent(&[], COMMIT).ok();
        assert_eq!(sandbox.ran(), "given");
    }
}

#[test]
fn a_global_hooks_path_is_never_written_to() {
    let sandbox = Sandbox::new();
    sandbox.marker_hook("../hooks/pre-commit", "scanner");
    sandbox.sh("git config --global core.hooksPath '~/hooks' && lanekeeper init").ok();
    assert_eq!(sandbox.sh("ls ~/hooks").text(), "pre-commit");
    both_run(&sandbox, "scanner");
}

#[test]
fn a_hooks_path_from_a_conditional_include_is_found() {
    for condition in ["gitdir:~/shop/", "onbranch:main", "hasconfig:remote.*.url:**/origin.git"] {
        let sandbox = Sandbox::new().with_origin();
        sandbox.marker_hook("../hooks/pre-commit", "work").write("../work.inc", "[core]\nHooksPath = ~/hooks\n");
        sandbox.sh(&format!("git config --global 'includeIf.{condition}.path' work.inc && lanekeeper init")).ok();
        both_run(&sandbox, "work");
    }
}

#[test]
fn a_hooks_path_that_is_set_later_is_noticed_and_mended() {
    let sandbox = Sandbox::new();
    sandbox.marker_hook(".hk/pre-commit", "local").sh("lanekeeper init && git config core.hooksPath .hk").ok();
    sandbox.lk(&["doctor"]).exits(1).says(".hk rather than").says("lanekeeper init");
    sandbox.sh("lanekeeper init && lanekeeper doctor").ok();
    both_run(&sandbox, "local");
}

#[test]
fn a_hook_that_another_tool_wrote_among_ours_is_not_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.sh("git config core.hooksPath .hk && lanekeeper init").ok();
    let stray = sandbox.sh("git rev-parse --git-path hooks").text() + "/pre-push";
    sandbox.marker_hook(&stray, "stray").lk(&["init"]).exits(2).says("move it to").says(".hk");
    assert!(sandbox.read(&stray).contains("stray"));
}

#[test]
fn a_bare_repository_checks_what_is_pushed_and_keeps_its_own_hook() {
    let sandbox = Sandbox::new().with_origin();
    let server = sandbox.at("../origin.git");
    server.script("hooks/pre-receive", "cut -d' ' -f3 >> ~/../tmp/ran").lk(&["init"]).ok();
    sandbox.sh(&format!("{COMMIT} && git push -q")).ok();
    assert_eq!(sandbox.ran(), "refs/heads/main");
    sandbox
        .sh("git commit -q --allow-empty -m Forged -m 'Agent-Seal: none' && git push --no-verify")
        .exits(1)
        .says("refused");
    server.lk(&["doctor"]).ok();
}

#[test]
fn a_clients_session_start_puts_displaced_hooks_back_and_installs_none() {
    let sandbox = Sandbox::new();
    let start = || {
        let payload = serde_json::json!({ "hook_event_name": "SessionStart", "session_id": "s1", "cwd": sandbox.cwd });
        Output::with_input(sandbox.command(BINARY).args(["hook", "codex"]), payload.to_string()).ok();
        sandbox.lk(&["status", "--json"]).json()["git_hooks"].clone()
    };
    assert_eq!(start(), "absent");
    sandbox.sh("lanekeeper init && git config core.hooksPath .hk").ok();
    assert_eq!(start(), "installed");
}

#[test]
fn a_moved_repository_falls_back_to_its_own_hooks() {
    let sandbox = Sandbox::new();
    sandbox.marker_hook(".hk/pre-commit", "local");
    sandbox.sh("git config core.hooksPath .hk && lanekeeper init && mv ~/shop ~/moved").ok();
    let moved = sandbox.at(sandbox.home.join("moved"));
    moved.sh(COMMIT).ok();
    assert_eq!(moved.ran(), "local");
    moved.lk(&["doctor"]).exits(1);
    moved.lk(&["init"]).ok();
    both_run(&moved, "local");
    assert!(!moved.read(".git/config").contains("shop"));
}

#[test]
fn init_in_a_worktree_serves_every_checkout() {
    let sandbox = Sandbox::new();
    sandbox.marker_hook(".git/hooks/pre-commit", "common").sh("git worktree add -q ../w").ok();
    sandbox.at("../w").lk(&["init"]).ok();
    both_run(&sandbox.at("../w"), "common");
    both_run(&sandbox, "common");
}

#[test]
fn a_generated_hooks_folder_serves_a_worktree_that_lacks_it() {
    let sandbox = Sandbox::new();
    sandbox.marker_hook(".gen/pre-commit", "generated");
    sandbox.sh("git config core.hooksPath .gen && git worktree add -q ../w").ok();
    sandbox.at("../w").agent(&[], COMMIT).ok();
    assert_eq!(sandbox.ran(), "generated");
    sandbox.lk(&["init"]).ok();
    both_run(&sandbox.at("../w"), "generated");
}

#[test]
fn a_submodule_has_hooks_of_its_own() {
    let sandbox = Sandbox::new().with_origin();
    sandbox.sh("git -c protocol.file.allow=always submodule -q add ~/origin.git libs/a").ok();
    sandbox.marker_hook(".git/modules/libs/a/hooks/pre-commit", "inner").marker_hook(".hk/pre-commit", "outer");
    sandbox.sh("git config core.hooksPath .hk && lanekeeper init").ok();
    let inner = sandbox.at("libs/a");
    inner.lk(&["init"]).ok();
    assert!(inner.path(".lanekeeper.toml").exists());
    both_run(&inner, "inner");
    inner.lk(&["doctor"]).ok();
}

#[test]
fn a_commit_from_an_ide_with_a_bare_environment_works() {
    let sandbox = Sandbox::new();
    sandbox.marker_hook(".git/hooks/pre-commit", "ide").lk(&["init"]).ok();
    let commit = "env -i HOME=$HOME PATH=/usr/bin:/bin git commit -q --allow-empty -m x";
    assert_eq!(sandbox.sh(commit).ok().stderr, "");
    assert_eq!((sandbox.ran().as_str(), sandbox.is_sealed()), ("ide", false));
    sandbox.agent(&[], &format!("echo more >> README.md; git add -u; {commit}")).ok();
    assert_eq!((sandbox.ran().as_str(), sandbox.is_sealed()), ("ide", true));
}

#[test]
fn a_persons_commit_needs_no_home_no_store_and_no_sound_config() {
    let sandbox = Sandbox::new();
    sandbox.lk(&["init"]).ok();
    sandbox.write(".lanekeeper.toml", "not toml").sh("rm -r ~/.local").ok();
    let commit = "git -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m Plain";
    for prefix in ["", "env -u HOME", "LANEKEEPER_HOME=/dev/null/state"] {
        assert_eq!(sandbox.sh(&format!("{prefix} {commit}")).ok().stderr, "");
        assert_eq!(sandbox.sh("git log -1 --format=%B").text(), "Plain");
    }
    assert!(!sandbox.state().exists());
}

#[test]
fn a_plain_commit_starts_fewer_hooks_and_is_judged_and_sealed_all_the_same() {
    let sandbox = Sandbox::new();
    let hooks_of = |flags: &str| {
        let commit = format!("GIT_TRACE=~/trace git commit -q --allow-empty {flags}");
        sandbox.agent(&[], &commit).ok();
        sandbox.lk(&["verify", "--require-seal", "HEAD^!"]).ok();
        sandbox
            .sh(r"sed -n 's|.*run_command.*git-hooks/[0-9a-f]*/\([a-z-]*\).*|\1|p' ~/trace | xargs; rm ~/trace")
            .text()
    };
    assert_eq!(hooks_of("-m Plain"), "commit-msg post-commit");
    let all = "pre-commit prepare-commit-msg commit-msg post-commit";
    assert_eq!(hooks_of("-C HEAD"), all);
    assert_eq!(hooks_of("-m Claimed -m 'Agent-Name: other'"), all);

    let key = sandbox.person(&["key", "export"]).ok().text();
    sandbox.write("README.md", key).agent(&[], "git commit -qam Leak").exits(1).says("lanekeeper: stopped");
    sandbox.script(".git/hooks/pre-commit", "exit 0");
    sandbox.sh("git checkout README.md").ok();
    assert_eq!(hooks_of("-m Plain"), all);
}
