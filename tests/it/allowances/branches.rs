//! `feature-branches`, at `check`, the shim and pre-push.

use super::assert_covers;
use crate::sandbox::Sandbox;

const ALLOW: [&str; 2] = ["--allow", "feature-branches"];

/// Lanes `a`, for `main`, and `b`, for `develop`. `origin` has those two branches, `theirs` and `release/1`.
fn project() -> Sandbox {
    let sandbox = Sandbox::new().with_origin();
    sandbox.user_config("protected = ['release/*']");
    let script = "git branch develop && git branch release/1 && git tag v1 && git init -q --bare ../other.git
        git branch theirs $(git commit-tree -p HEAD -m Theirs HEAD^{tree}) && git push -q origin theirs develop release/1
        lanekeeper lane new a && lanekeeper lane new b --into develop && git -C ../shop.lanes/a commit --allow-empty -m A";
    sandbox.sh(script).ok();
    sandbox
}

#[test]
fn check_the_shim_and_pre_push_agree_on_each_push() {
    let cases = [
        (true, "", "push -u origin HEAD"),
        (true, "", "push origin HEAD:refs/heads/topic HEAD:refs/heads/second"),
        (true, "", "push ~/origin.git HEAD:refs/heads/by-address"),
        (
            true,
            "git push -q origin HEAD; git commit -q --amend --allow-empty -m B",
            "push --force-with-lease origin HEAD",
        ),
        (
            true,
            "git switch -qc new; git push -qu origin new; git commit -q --amend --allow-empty -m B",
            "push --force-with-lease",
        ),
        (false, "", "push origin HEAD:main"),
        (false, "", "push origin HEAD:heads/main"),
        (false, "", "push origin HEAD:refs/heads/topic HEAD:main"),
        (false, "", "push origin HEAD:release/1"),
        (false, "", "push origin HEAD:develop"),
        (false, "", "push origin HEAD:refs/heads/lane/b"),
        (false, "", "push origin v1"),
        (false, "", "push --tags origin HEAD"),
        (false, "", "push --all origin"),
        (false, "", "push origin HEAD:refs/notes/x"),
        (false, "", "push origin :theirs"),
        (false, "", "push --delete origin theirs"),
        (false, "", "push --force-with-lease origin HEAD:theirs"),
        (
            false,
            "git switch -q theirs; git commit -q --amend --allow-empty -m B",
            "push --force-with-lease origin theirs",
        ),
        (false, "git push -q origin HEAD; git commit -q --amend --allow-empty -m B", "push --force origin HEAD"),
        (
            false,
            "git push -q origin HEAD; git commit -q --amend --allow-empty -m B",
            "push --force-with-lease origin +HEAD",
        ),
        (false, "", "push ~/other.git HEAD"),
        (false, "git remote add late ~/other.git", "push late HEAD"),
        (false, "git remote set-url --push origin ~/other.git", "push origin HEAD"),
        (false, "", "-c remote.origin.pushurl=$HOME/other.git push origin HEAD"),
    ];
    for (runs, before, push) in cases {
        // A path to git passes the shim, and leaves the push to the hook.
        for git in ["git", "/usr/bin/git"] {
            let sandbox = project();
            let refs = || sandbox.sh("git ls-remote ../origin.git; git ls-remote ../other.git").text();
            let mut session = sandbox.session(&[&["--lane", "a"], &ALLOW[..]].concat());
            session.sh(&format!("set -e; {}; set +e", if before.is_empty() { ":" } else { before })).ok();
            let old = refs();
            let checked = session.sh(&format!("lanekeeper check -- \"git {push}\""));
            let pushed = session.sh(&format!("{git} {push}"));
            let found = (checked.code == Some(0), pushed.code == Some(0), refs() != old);
            assert_eq!(found, (runs, runs, runs), "{git} {push}\n{}{}", checked.stdout, pushed.stderr);
        }
    }
}

#[test]
fn a_line_is_read_for_the_branches_and_tags_that_it_makes() {
    let covered = [
        "git switch -c fix && git commit -am Fix && git push -u origin fix",
        "git push -u origin \"$(git branch --show-current)\"",
        "git rebase main && git push --force-with-lease",
    ];
    let never = [
        "git tag nightly && git push origin nightly",
        "git push origin v2.0",
        "git push --follow-tags",
        "git push -o merge_request.auto_merge",
        "git switch theirs && git push --force-with-lease",
        "git push --force-with-lease origin theirs",
        "git remote set-url origin ~/other.git && git push",
        "git push origin \"$(cat name)\"",
        "git push . HEAD:main",
        "ssh box 'cd shop && git push origin topic'",
    ];
    assert_covers(&project().at("../shop.lanes/a"), "feature-branches", &covered, &never);
}

#[test]
fn a_session_with_no_lane_owns_the_branch_that_it_began_on() {
    let sandbox = project();
    sandbox.agent(&ALLOW, "git commit -q --allow-empty -m Mine && git push").exits(126);
    sandbox.sh("git switch -q theirs").ok();
    sandbox.sh("git commit -q --amend --allow-empty -m Mine").ok();
    sandbox.agent(&ALLOW, "git push --force-with-lease origin theirs").ok();
}
