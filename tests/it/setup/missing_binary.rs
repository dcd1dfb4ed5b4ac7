//! Deleting, moving and reinstalling the binary.

use std::fs;

use super::COMMIT;
use crate::sandbox::{BINARY, Sandbox};

/// Installs a binary of the test's own, as `~/FOLDER/lanekeeper`, and links to it as a package manager would.
fn install(sandbox: &Sandbox, folder: &str) {
    let (binary, link) = (sandbox.home.join(folder).join("lanekeeper"), sandbox.root.join("bin/lanekeeper"));
    fs::create_dir_all(sandbox.home.join(folder)).unwrap();
    fs::hard_link(BINARY, &binary).unwrap();
    fs::remove_file(&link).unwrap();
    std::os::unix::fs::symlink(binary, link).unwrap();
}

#[test]
fn an_upgrade_keeps_hooks_and_shims_working() {
    let sandbox = Sandbox::new();
    install(&sandbox, "v1");
    sandbox.sh("lanekeeper init && rm -r ~/v1").ok();
    install(&sandbox, "v2");
    let shimmed = sandbox.unshimmed_agent().with_path(sandbox.state().join("shims"));
    shimmed.sh("git push --force").exits(126);
    sandbox.unshimmed_agent().sh(COMMIT).ok();
    assert!(sandbox.is_sealed());
    sandbox.sh("lanekeeper doctor").ok();
}

#[test]
fn hooks_name_the_fix_and_still_run_their_own() {
    for (folder, setting) in [(".git/hooks", "true"), (".hk", "git config core.hooksPath .hk")] {
        let sandbox = Sandbox::new();
        install(&sandbox, "v1");
        sandbox.marker_hook(format!("{folder}/pre-commit"), "theirs");
        sandbox.sh(&format!("{setting} && lanekeeper init && rm -r ~/v1")).ok();
        sandbox.sh(COMMIT).ok().says("is gone").says("lanekeeper init");
        assert_eq!(sandbox.ran(), "theirs");
        for name in ["git-hook", "shim"] {
            assert!(sandbox.examined(name)["detail"].as_str().unwrap().contains("is gone"));
        }
        sandbox.lk(&["init"]).ok();
        sandbox.lk(&["doctor"]).ok();
    }
}

#[test]
fn a_session_whose_binary_goes_can_only_read() {
    let sandbox = Sandbox::new();
    install(&sandbox, "v1");
    let script = "/bin/rm ~/v1/lanekeeper; echo edit >> README.md; sh -c 'git status --short' && git reset --hard";
    sandbox.sh(&format!("lanekeeper run -- /bin/sh -c \"{script}\"")).exits(126).says("M README.md").says("is gone");
    assert!(sandbox.read("README.md").contains("edit"));
}

#[test]
fn a_caller_that_feeds_a_refused_git_meets_no_closed_pipe() {
    let sandbox = Sandbox::new();
    let feed = "{ seq 50000 && echo all-written >&2; } | git -c a.b=c $1; test $? = 126 || echo not-refused";
    sandbox.script(sandbox.home.join("feed"), feed);
    for words in
        ["check-ignore --stdin -z", "add --pathspec-from-file=-", "cat-file --batch", "update-index --index-info"]
    {
        install(&sandbox, "v1");
        let output = sandbox.sh(&format!("lanekeeper run -- /bin/sh -c \"/bin/rm ~/v1/lanekeeper; ~/feed '{words}'\""));
        assert_eq!(output.ok().says("is gone").says("all-written").text(), "");
    }
}

#[test]
fn a_server_whose_binary_goes_takes_no_push() {
    let sandbox = Sandbox::new().with_origin();
    install(&sandbox, "v1");
    sandbox.sh("cd ~/origin.git && lanekeeper init && rm -r ~/v1").ok();
    sandbox.sh("git commit -q --allow-empty -m More && git push").exits(1).says("no seal can be checked");
}

#[test]
fn an_upgrade_under_a_sandboxed_session_goes_unnoticed() {
    let Some(sandbox) = crate::confinement::confinable(Sandbox::new()) else { return };
    install(&sandbox, "v1");
    let script = "touch begun; until test -e upgraded; do sleep 0.05; done; git commit -q --allow-empty -m After";
    let upgrade = "until test -e begun; do sleep 0.05; done; cp ~/v1/lanekeeper ~/v1/new; mv ~/v1/new ~/v1/lanekeeper";
    let output =
        sandbox.sh(&format!("({upgrade}; touch upgraded) & lanekeeper run --sandbox -- /bin/sh -c '{script}'"));
    assert!(!output.ok().stderr.contains("may not run"), "{output}");
    sandbox.sh("lanekeeper verify HEAD~.. --require-seal").ok();
}
