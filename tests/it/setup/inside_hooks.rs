//! The commands that hooks and aliases start meet the shims, although git puts its own folder first on their `PATH`.

use crate::sandbox::Sandbox;

const SAFE: &[&str] = &["--mode", "safe"];
const DISCARD: &str = "git checkout -- README.md";
const COMMIT: &str = "echo 1 > new && git add new && git commit -qm New";

/// What lint-staged does around a linter.
const LINT_STAGED: &str = "set -e
git stash store --quiet --message 'lint-staged automatic backup' $(git stash create)
test -z \"$(git for-each-ref refs/stash)\" || echo shared >> ~/../tmp/ran
git diff --binary > ~/../tmp/patch
git checkout --force -- .
git add .
test ! -s ~/../tmp/patch || git apply ~/../tmp/patch
git stash list | grep -q 'stash@{0}: lint-staged automatic backup'
git stash drop --quiet 0";

/// The usual hand-written way to test only what is staged.
const STASH_AND_POP: &str = "set -e
old=$(git rev-parse -q --verify refs/stash || :)
git stash -q --keep-index
test \"$old\" != \"$(git rev-parse -q --verify refs/stash)\"
test -z \"$(git for-each-ref refs/stash)\" || echo shared >> ~/../tmp/ran
git reset --hard -q && git stash apply --index -q && git stash drop -q";

#[track_caller]
fn assert_saved(sandbox: &Sandbox) {
    assert_ne!(sandbox.read("README.md"), "edited");
    sandbox.lk(&["undo", "--yes", "README.md"]).ok();
    assert_eq!(sandbox.read("README.md"), "edited");
}

#[test]
fn what_any_hook_discards_is_saved() {
    for (hook, command) in [("pre-commit", COMMIT), ("post-commit", COMMIT), ("post-checkout", "git switch -qc x")] {
        for has_run in [true, false] {
            let sandbox = Sandbox::new();
            sandbox
                .script(format!(".git/hooks/{hook}"), &format!("[ \"$3\" = 0 ] || {DISCARD}"))
                .write("README.md", "edited");
            if has_run {
                sandbox.agent(SAFE, command).ok();
            } else {
                sandbox.lk(&["init"]).ok();
                sandbox.unshimmed_agent().with_path(sandbox.state().join("shims")).sh(command).ok();
            }
            assert_saved(&sandbox);
        }
    }
}

#[test]
fn what_a_managers_hook_discards_is_saved() {
    let lefthook = format!("pre-commit:\n  commands:\n    x:\n      run: {DISCARD}\n");
    for (program, file, config, install) in
        [("husky", ".husky/pre-commit", DISCARD, "husky"), ("lefthook", "lefthook.yml", &lefthook, "lefthook install")]
    {
        let Some(sandbox) = Sandbox::new().with_program(program) else { return };
        sandbox.write(file, config).write("README.md", "edited").sh(install).ok();
        sandbox.agent(SAFE, COMMIT).ok();
        assert_saved(&sandbox);
    }
}

#[test]
fn managers_fetch_their_hooks_and_set_edits_aside_with_no_stop() {
    let hooks = "- {id: x, name: x, entry: 'true', language: system}";
    for program in ["pre-commit", "prek", "lefthook"] {
        let Some(sandbox) = Sandbox::new().with_program(program) else { return };
        let published = sandbox.write("../published/.pre-commit-hooks.yaml", hooks).at("../published");
        published.sh("git init -q && git add -A && git commit -qm Hooks && git tag v1").ok();
        let config = format!("repos: [{{repo: '{}', rev: v1, hooks: [{{id: x}}]}}]", published.cwd.display());
        sandbox
            .write(".pre-commit-config.yaml", config)
            .write("lefthook.yml", "pre-commit: {commands: {x: {run: 'true'}}}");
        sandbox.sh(&format!("git add -A && git commit -qm Hooks && {program} install")).ok();
        let partly = "echo 1 >> README.md && git add . && echo 2 >> README.md && git commit -qm Part";
        for commit in [partly, "echo 3 >> src/lib.rs && git commit -qm One src/lib.rs"] {
            let output = sandbox.agent(SAFE, commit);
            assert!(!format!("{}", output.ok()).contains("lanekeeper approve"), "{output}");
            assert_eq!(sandbox.sh("git status --short; git stash list").text(), "M README.md", "{program}");
        }
    }
}

#[test]
fn a_hooks_stash_in_a_lane_is_the_lanes() {
    for (hook, flags, left) in [
        (LINT_STAGED, "", "M README.md"),
        (LINT_STAGED, "-a", ""),
        (STASH_AND_POP, "", "M README.md"),
        (STASH_AND_POP, "-a", ""),
    ] {
        let sandbox = Sandbox::new();
        let lane = sandbox.at(sandbox.lk(&["lane", "new", "a", "--from", "HEAD"]).ok().text());
        sandbox.script(".git/hooks/pre-commit", hook);
        let commit = format!(
            "echo 1 >> README.md && echo 1 > new && git add new && git commit -q {flags} -m New && git stash list"
        );
        assert_eq!(sandbox.agent(&["--lane", "a", "--mode", "safe"], &commit).ok().stdout, "");
        assert_eq!((sandbox.ran().as_str(), lane.sh("git status --short").text().as_str()), ("", left));
    }
}

#[test]
fn only_a_real_hooks_routine_is_excused() {
    let sandbox = Sandbox::new().with_origin();
    sandbox
        .write("README.md", "edited")
        .script("../discard", &format!("LANEKEEPER_HOOK_EVENT=\"pre-commit $$\" {DISCARD}"));
    sandbox.agent(SAFE, "../discard").exits(126);
    sandbox.script(".git/hooks/pre-commit", "git push --force origin main");
    sandbox.agent(SAFE, COMMIT).exits(1).says("lanekeeper approve");
    sandbox.user_config("[snapshots]\nmax_file = '2 B'").script(".git/hooks/pre-commit", DISCARD);
    sandbox.agent(SAFE, "git commit -qm New").exits(1).says("Not recoverable");
    assert_eq!(sandbox.read("README.md"), "edited");
}

#[test]
fn an_alias_meets_the_shims() {
    let sandbox = Sandbox::new();
    let lane = sandbox.at(sandbox.lk(&["lane", "new", "a", "--from", "HEAD"]).ok().text());
    sandbox.sh("git config alias.aside '!git stash push -qm' && git config alias.a aside").ok();
    lane.write("README.md", "edited");
    sandbox.agent(&["--lane", "a"], "git a 'two words' && git stash list").ok().says("two words");
    assert_eq!(sandbox.sh("git stash list").text(), "");
}

#[test]
fn one_approval_serves_an_alias_and_its_command() {
    let sandbox = Sandbox::new();
    sandbox.write("README.md", "edited").sh(&format!("git config alias.wipe '!{DISCARD}'")).ok();
    let mut session = sandbox.session(SAFE);
    let request = session.sh("git wipe").exits(126).request();
    sandbox.person(&["approve", &request, "--yes"]).ok();
    session.sh("git wipe").ok();
    assert_saved(&sandbox);
}
