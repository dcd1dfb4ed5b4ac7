//! A client's own git commands run and stay out of the journal. Posing as the client gains an agent nothing.

use super::*;

const IN_HISTORY: &str = "export GIT_DIR=~/.gemini/history/shop/.git GIT_WORK_TREE=~/shop";

/// A program that runs these lines in a process with the client's name, and none of its agent's markers.
fn stand_in<'a>(sandbox: &'a Sandbox, client: &str, lines: &str) -> &'a Sandbox {
    sandbox.write("../client.sh", format!("set -e\n{lines}\nexit"));
    sandbox.write("../start.sh", "exec -a \"$1\" /bin/bash ~/client.sh");
    sandbox.stub(client, &format!("exec /bin/bash ~/start.sh {client}"))
}

pub fn as_client(sandbox: &Sandbox, client: &str, flags: &[&str], lines: &str) -> Output {
    stand_in(sandbox, client, lines).lk(&[&["run"], flags, &["--", client]].concat())
}

fn with_checkpoint() -> Sandbox {
    let sandbox = Sandbox::new().with_origin();
    sandbox.sh(&format!("git init -q ~/.gemini/history/shop; {IN_HISTORY}; git add -A && git commit -qm Before")).ok();
    sandbox
}

#[test]
fn checkpoints_are_made_in_any_mode_and_any_place_without_a_journal_entry() {
    for (variable, folder) in [("OTHER", ".gemini/history/shop"), ("GEMINI_CLI_HOME", "there/.gemini/history/shop")] {
        for mode in ["safe", "suggest"] {
            let sandbox = Sandbox::new();
            let sandbox = sandbox.with_var(variable, sandbox.home.join("there"));
            std::fs::create_dir_all(sandbox.home.join(folder)).unwrap();
            let lines = format!(
                "cd ~/{folder}; git init -q; export GIT_DIR=$PWD/.git GIT_WORK_TREE=~/shop; cd ~/shop\n\
                 git config core.autocrlf false; git add -A; git commit -qm Point; git log --format=%B"
            );
            assert_eq!(as_client(&sandbox, "gemini", &["--mode", mode], &lines).ok().text(), "Point");
            let log = sandbox.lk(&["log"]).ok().text();
            assert!(!log.contains("git "), "{log}");
        }
    }
}

#[test]
fn a_client_keeps_house_whoever_has_started_it() {
    let commit = format!("{IN_HISTORY}; git commit -qm Point --allow-empty; git restore --source HEAD .");
    for start in ["lanekeeper run -- /bin/sh -c gemini", "eval \"$(lanekeeper shell-init bash)\"; gemini"] {
        let sandbox = with_checkpoint();
        sandbox.lk(&["init"]).ok();
        stand_in(&sandbox, "gemini", &commit).write("README.md", "newer").sh(start).ok();
        assert_eq!(sandbox.read("README.md"), "# shop\n");
        let log = sandbox.lk(&["log"]).ok().text();
        assert!(!log.contains("git "), "{log}");
    }
}

#[test]
fn a_restore_saves_what_it_replaces_and_a_mode_that_only_reads_has_none() {
    let sandbox = with_checkpoint();
    sandbox.user_config("snapshots.timeline = false").write("README.md", "newer").write("new.txt", "new");
    let restore = format!("{IN_HISTORY}; git restore --source HEAD .; git clean -qfd");
    as_client(&sandbox, "gemini", &["--mode", "suggest"], &restore).exits(126);
    as_client(&sandbox, "gemini", &[], &restore).ok();
    assert!(sandbox.read("README.md") == "# shop\n" && !sandbox.path("new.txt").exists());
    for (file, text) in [("README.md", "newer"), ("new.txt", "new")] {
        sandbox.lk(&["undo", "--yes", file]).ok();
        assert_eq!(sandbox.read(file), text);
    }
}

#[test]
fn what_reaches_past_the_clients_folders_is_judged() {
    let sandbox = with_checkpoint();
    sandbox.write("../other/README.md", "theirs").write("README.md", "newer");
    sandbox.sh("ln -s ~/shop/.git ~/.gemini/history/link").ok();
    for line in [
        "GEMINI_CLI=1 git commit --allow-empty -m Agent",
        "git push --force ~/origin.git HEAD:main",
        "git config --global user.name Other",
        "git config --file ~/other/config user.name Other",
        "git -C ~/other --work-tree ~/other checkout -f HEAD -- .",
        "git checkout-index -af --prefix=$HOME/other/",
        "GIT_INDEX_FILE=~/other/README.md git read-tree HEAD",
        "git --git-dir ~/.gemini/history/link reset --hard",
        "git --git-dir ~/.gemini/history/../../shop/.git reset --hard",
        "git init ~/other",
        "unset GIT_DIR GIT_WORK_TREE; cd ~/.gemini/history; git init ~/other",
        "unset GIT_DIR GIT_WORK_TREE; git reset --hard",
    ] {
        let output = as_client(&sandbox, "gemini", &[], &format!("{IN_HISTORY}; {line}"));
        assert_eq!(output.code, Some(126), "{line}: {output}");
    }
    assert_eq!([sandbox.read("../other/README.md"), sandbox.read("README.md")], ["theirs", "newer"]);
}

#[test]
fn a_clients_worktree_is_its_workspace_until_it_is_removed() {
    let sandbox = Sandbox::new();
    let lines = "git worktree add -q -b own ~/shop.worktrees/own; cd ~/shop.worktrees/own\n\
                 COPILOT_CLI=1 bash -c 'echo 1 > a && git add a && git commit -qm Work'\n\
                 COPILOT_CLI=1 bash -c 'echo 1 > ~/shop/a' || echo stopped\n\
                 cd ~/shop; git worktree remove ~/shop.worktrees/own";
    assert_eq!(as_client(&sandbox, "copilot", &[], lines).ok().text(), "stopped");
    assert!(!sandbox.path("../shop.worktrees/own").exists());
    sandbox.lk(&["verify", "main..own"]).ok().says("copilot");

    sandbox.sh("git worktree add -q ~/shop.worktrees/persons && echo 1 > ~/shop.worktrees/persons/a").ok();
    for line in [
        "git worktree add ~/elsewhere",
        "git worktree add -B own ~/shop.worktrees/reset main",
        "git worktree remove --force ~/shop.worktrees/persons",
    ] {
        let output = as_client(&sandbox, "copilot", &[], line);
        assert_eq!(output.code, Some(126), "{line}: {output}");
    }
}
