//! A user's rule means the same at every door, and lowers only what it speaks of.

use super::diverged;
use crate::sandbox::Sandbox;

fn rule(command: &str, tier: u8) -> String {
    format!("[[rule]]\ncommand = '{command}'\ntier = {tier}")
}

#[test]
fn a_lowered_push_passes_pre_push_as_it_was_typed() {
    let sandbox = Sandbox::new().with_origin();
    sandbox.user_config(&rule("git push -u origin lane/*", 1));
    sandbox.agent(&["--lane", "a"], "git push -u origin lane/a && git commit -q --allow-empty -m A").ok();
    sandbox.agent(&["--lane", "a"], "/usr/bin/git push -u origin lane/a").ok();
    sandbox
        .agent(&["--lane", "a"], "/usr/bin/git push -u origin lane/a:main")
        .says("`/usr/bin/git push -u origin lane/a:main`");
    assert_ne!(sandbox.sh("git rev-parse origin/main").text(), sandbox.sh("git rev-parse lane/a").text());
}

#[test]
fn one_approval_carries_a_raised_push_through_every_door() {
    let sandbox = diverged();
    let mut session = sandbox.user_config(&rule("git push", 3)).session(&["--allow", "feature-branches"]);
    for line in ["git push origin HEAD:refs/heads/one", "/usr/bin/git push origin HEAD:refs/heads/two"] {
        let id = session.sh(line).request();
        sandbox.person(&["approve", &id, "--yes"]).ok();
        session.sh(line).ok();
    }
}

#[test]
fn a_lowered_rule_never_covers_a_stricter_effect() {
    let sandbox = diverged();
    sandbox.write("src/lib.rs", "edited");
    for (command, covered, stricter) in [
        ("git push", "git push origin topic", "git push origin HEAD:main"),
        ("git push", "git push", "git push origin :topic"),
        ("git push", "git push -u origin HEAD", "git push --force"),
        ("git push origin *", "git push origin topic", "git push origin +topic"),
        ("git push origin *", "git push origin topic", "git push origin --all"),
        ("git push origin main", "git push origin main", "git push origin main --delete"),
        ("git push --force-with-lease", "git push --force-with-lease", "git push --force-with-lease origin :topic"),
        ("git reset", "git reset HEAD", "git reset --hard"),
        ("git reset --hard", "git reset --hard HEAD~", "git reset --hard && git clean -fd"),
        ("docker", "docker build .", "docker volume prune"),
        ("docker compose down", "docker compose down", "docker compose down -v"),
        ("npm install", "npm install left-pad", "npm install --global left-pad"),
        ("rm -rf", "rm -rf src", "rm -rf ../origin.git"),
    ] {
        sandbox.user_config(&rule(command, 1)).write("notes.txt", "untracked");
        sandbox.lk(&["check", "--", covered]).ok();
        sandbox.lk(&["check", "--", stricter]).exits(1);
    }
}
