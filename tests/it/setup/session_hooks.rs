//! The git hooks that `run` brings with it, with no `init`.

use super::COMMIT;
use crate::sandbox::Sandbox;

/// A way to git that passes no shim.
fn real_git(sandbox: &Sandbox) -> String {
    sandbox.sh("command -v git").text()
}

#[test]
fn a_commit_is_sealed_and_the_repository_is_not_touched() {
    let sandbox = Sandbox::new();
    let files = || sandbox.sh("cat .git/config; ls .git/hooks; git status --porcelain").text();
    let found = files();
    sandbox.agent(&[], &COMMIT.replace("git", &real_git(&sandbox))).ok();
    assert!(sandbox.is_sealed());
    assert_eq!(files(), found);
}

#[test]
fn hooks_stop_what_went_around_the_shim() {
    let sandbox = Sandbox::new().with_origin();
    let git = real_git(&sandbox);
    sandbox.agent(&["--mode", "suggest"], &format!("{git} commit --allow-empty -m x")).exits(1).says("lanekeeper:");
    let pushed = sandbox.sh("git rev-parse HEAD && git commit -q --amend -m Other").text();
    sandbox.agent(&[], &format!("{git} push --force origin main")).exits(1).says("lanekeeper approve");
    assert_eq!(sandbox.sh("git -C ~/origin.git rev-parse main").text(), pushed);
}

#[test]
fn skipping_hooks_is_stopped_at_the_shim() {
    let sandbox = Sandbox::new().with_origin();
    sandbox.agent(&["--tier", "2"], "v=git; \"$v\" push --no-verify").exits(126);
}

#[test]
fn hook_installers_see_the_truth() {
    let sandbox = Sandbox::new().with_var("GIT_CONFIG_COUNT", "1");
    let sandbox = sandbox.with_var("GIT_CONFIG_KEY_0", "user.name").with_var("GIT_CONFIG_VALUE_0", "From Env");
    let ask = "git config core.hooksPath; git rev-parse --git-path hooks; git config --list";
    assert_eq!(sandbox.agent(&[], ask).text(), sandbox.sh(ask).text());
    sandbox.agent(&[], COMMIT).ok();
    assert_eq!((sandbox.sh("git log -1 --format=%an").text().as_str(), sandbox.is_sealed()), ("From Env", true));
}

#[test]
fn a_hook_that_arrives_during_the_session_runs() {
    let sandbox = Sandbox::new();
    let mut session = sandbox.session(&[]);
    session.sh("git status").ok();
    sandbox.marker_hook(".hk/post-checkout", "checkout").marker_hook(".hk/reference-transaction", "ref");
    sandbox.sh("git config core.hooksPath .hk").ok();
    session.sh("git switch -qc other").ok();
    let ran = sandbox.ran();
    assert!(ran.starts_with("ref") && ran.ends_with("checkout"), "{ran}");
}

#[test]
fn hooks_come_back_where_a_client_blanks_the_setting() {
    let sandbox = Sandbox::new();
    sandbox.marker_hook(".git/hooks/pre-commit", "theirs");
    let blank =
        "n=$GIT_CONFIG_COUNT; export GIT_CONFIG_KEY_$n=core.hooksPath GIT_CONFIG_VALUE_$n= GIT_CONFIG_COUNT=$((n + 1))";
    let through_shell = format!("bash -c '{}'", COMMIT.replace("git", &real_git(&sandbox)));
    for commit in [COMMIT, &through_shell] {
        sandbox.agent(&[], &format!("{blank}; {commit}")).ok();
        assert_eq!((sandbox.ran().as_str(), sandbox.is_sealed()), ("theirs", true), "{commit}");
    }
}

#[test]
fn another_real_repository_is_sealed_and_a_scratch_one_is_not() {
    let sandbox = Sandbox::new();
    sandbox.sh("git clone -q . ../other && git clone -q . $TMPDIR/old").ok();
    let commit_in_each = format!("for dir in ../other $TMPDIR/old $TMPDIR/scratch; do (cd $dir && {COMMIT}); done");
    let script = format!("set -e; git clone -q . $TMPDIR/scratch; {commit_in_each}");
    sandbox.agent(&["--mode", "allow-all"], &script).ok();
    assert!(sandbox.at("../other").is_sealed() && sandbox.at(sandbox.root.join("tmp/old")).is_sealed());
    assert_eq!(sandbox.sh("git -C $TMPDIR/scratch log -1 --format=%B").text(), "More");
}

#[test]
fn one_event_is_answered_once() {
    let sandbox = Sandbox::new();
    sandbox.script(".git/hooks/pre-commit", "lanekeeper hook pre-commit").lk(&["init"]).ok();
    sandbox.agent(&[], COMMIT).ok();
    assert_eq!(sandbox.lk(&["log", "--json"]).stdout.matches("\"git-hook\"").count(), 1);
}

#[test]
fn a_commit_that_a_hook_makes_is_a_new_event() {
    let sandbox = Sandbox::new();
    sandbox.script(".git/hooks/post-commit", &format!("[ -n \"$NESTED\" ] || {{ export NESTED=1; {COMMIT}; }}"));
    sandbox.lk(&["init"]).ok();
    sandbox.agent(&[], COMMIT).ok();
    sandbox.lk(&["verify", "--require-seal", "HEAD~2..HEAD"]).ok();
}
