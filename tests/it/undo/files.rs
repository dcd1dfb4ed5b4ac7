//! Files, folders and the index.

use super::*;

fn with_edits() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .sh("echo staged >> README.md && git add README.md && echo unstaged >> README.md && echo e >> src/lib.rs")
        .ok();
    sandbox
}

#[test]
fn an_ignored_secret_comes_back_and_never_enters_the_repository() {
    let sandbox = Sandbox::new();
    sandbox.write(".env", "TOKEN=1\n").write("target/debug/shop", "built").sh("chmod 600 .env").ok();
    sandbox.lk(&["check", "--", "git clean -fdx"]).exits(1).says("1 ignored file (.env)");
    let objects = files_in(&sandbox.path(".git/objects"));
    let before = state(&sandbox);

    sandbox.agent(LOCAL_AUTO, "git clean -fdx").ok();
    assert!(!sandbox.path(".env").exists());
    undo(&sandbox).ok();
    assert_state(&sandbox, &before, "after undo");
    assert_eq!(files_in(&sandbox.path(".git/objects")), objects);
    assert!(!sandbox.path("target").exists(), "build output is not saved");
}

#[test]
fn an_ignored_file_that_another_branch_tracks_comes_back() {
    for command in ["checkout", "switch", "merge", "rebase", "cherry-pick", "reset --keep"] {
        let sandbox = Sandbox::new();
        sandbox.write(".env", "theirs").sh("git switch -c other && git add -f .env && git commit -m env").ok();
        sandbox.sh("git switch -c work HEAD~").ok();
        sandbox.write(".env", "mine").agent(LOCAL_AUTO, &format!("git {command} other")).ok();
        assert_eq!(sandbox.read(".env"), "theirs", "{command}");
        undo(&sandbox).ok();
        assert_eq!(sandbox.read(".env"), "mine", "{command}");
    }
}

#[test]
fn a_switch_with_nothing_in_its_way_saves_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write(".env", "mine").sh("git switch -c other && touch new && git add new && git commit -m new").ok();
    sandbox.agent(&[], "git switch -").ok();
    sandbox.agent(&[], "git switch other").ok();
    assert!(snapshots(&sandbox).is_empty());
}

#[test]
fn a_hard_reset_meant_as_recovery_names_the_edits_and_is_undone() {
    let sandbox = Sandbox::new();
    sandbox.sh("echo two > two && git add two && git commit -qm Second && echo newer >> src/lib.rs").ok();
    let stop = sandbox.agent(&[], "git reset --hard 'HEAD@{1}'");
    stop.exits(126).says("1 edited file (src/lib.rs), 1 commit on no other branch").says("Second");
    sandbox.lk(&["requests", "--all", "--json"]).ok().says("src/lib.rs");
    assert!(snapshots(&sandbox).is_empty());
    round_trip(&sandbox, LOCAL_AUTO, "git reset --hard 'HEAD@{1}'");
}

#[test]
fn paths_outside_a_sparse_checkout_are_not_recorded_as_deleted() {
    for flag in ["--no-sparse-index", "--sparse-index"] {
        let sandbox = Sandbox::new();
        sandbox.write("a/x", "x").write("b/y", "y");
        sandbox.sh(&format!("git add -A && git commit -qm Both && git sparse-checkout set {flag} a")).ok();
        assert_eq!(
            sandbox.lk(&["check", "--json", "--", "git reset --hard"]).json()["at_risk"]["lost"],
            serde_json::json!([])
        );
        sandbox.write("a/x", "edited").agent(LOCAL_AUTO, "git reset --hard").ok();
        let shown = sandbox.lk(&["snapshots", "show", "--json"]);
        assert!(shown.stdout.contains("a/x") && !shown.stdout.contains("b/y"), "{shown}");
        undo(&sandbox).ok();
        assert_eq!(sandbox.sh("git status --short").text(), "M a/x");
        assert!(!sandbox.path("b").exists());
    }
}

#[test]
fn an_approved_delete_of_the_whole_checkout_is_undone() {
    let sandbox = with_edits();
    sandbox.write(".env", "TOKEN=1").sh("git branch other && git stash -q -- src && echo new > new").ok();
    let before = state(&sandbox);
    approved(&sandbox, "rm -rf ~/shop");
    assert!(!sandbox.cwd.exists());
    undo(&sandbox.at(&sandbox.home)).ok();
    assert_state(&sandbox, &before, "after undo");
    sandbox.sh("git fsck").ok();
}

#[test]
fn a_deleted_folder_comes_back_whole_though_committed_files_are_not_copied() {
    let sandbox = Sandbox::new();
    sandbox.write("src/big", vec![b'x'; 100_000]).sh("git add -A && git commit -qm Big").ok();
    sandbox.write("src/locked/note", "mine").sh("mkdir src/empty && chmod 500 src/locked").ok();
    assert_eq!(sandbox.lk(&["check", "--json", "--", "rm -rf src"]).json()["at_risk"]["bytes"], 4);
    let before = state(&sandbox);
    // Only root can delete from a read-only folder, so the part that is left is deleted by hand.
    drop(sandbox.agent(LOCAL_AUTO, "rm -rf src"));
    sandbox.sh("chmod -R u+w . && rm -rf src").ok();
    undo(&sandbox).ok();
    assert_state(&sandbox, &before, "after undo");
    sandbox.sh("chmod -R u+w .").ok();
}

#[test]
fn edits_that_an_index_flag_hides_are_saved() {
    let sandbox = Sandbox::new();
    sandbox.sh("git update-index --assume-unchanged README.md && echo hidden >> README.md").ok();
    sandbox.lk(&["check", "--", "git reset --hard"]).says("1 edited file (README.md)");
    assert!(!sandbox.lk(&["check", "--", "git restore src"]).stdout.contains("README.md"));
    round_trip(&sandbox, LOCAL_AUTO, "git checkout -- README.md");
}

#[test]
fn a_conflict_comes_back_with_its_merge() {
    let sandbox = Sandbox::new();
    let diverge = "git checkout -qb side && echo side > README.md && git commit -qam Side && git checkout -q main \
        && echo main > README.md && git commit -qam Main && ! git merge -q side && echo half-resolved >> README.md";
    sandbox.sh(diverge).ok();
    round_trip(&sandbox, LOCAL_AUTO, "git reset --hard");
}

#[test]
fn an_untracked_file_that_a_checkout_overwrites_is_saved() {
    let sandbox = Sandbox::new();
    sandbox.sh("git checkout -qb side && echo theirs > notes && git add notes && git commit -qm Notes && git checkout -q main").ok();
    sandbox.write("notes", "mine").lk(&["check", "--", "git checkout -f side"]).says("1 untracked file (notes)");
    round_trip(&sandbox, LOCAL_AUTO, "git checkout -f side");
}

#[test]
fn line_ends_come_back_as_they_were_whatever_git_would_write() {
    let sandbox = Sandbox::new();
    sandbox.write(".gitattributes", "* text=auto\n").write("src/dos", "one\r\ntwo\r\n");
    sandbox.sh("git add -A && git commit -qm Text").ok();
    round_trip(&sandbox, LOCAL_AUTO, "rm -rf src");
}

#[test]
fn a_nested_repository_comes_back_with_its_history() {
    let sandbox = Sandbox::new();
    sandbox.write("inner/file", "one");
    let inner = sandbox.at("inner");
    inner.sh("git init -q && git add -A && git commit -qm Inner && echo two >> file").ok();
    let before = state(&inner);
    sandbox.lk(&["check", "--", "git clean -ffd"]).says("1 git folder (inner/.git), 1 edited file (inner/file)");
    sandbox.agent(LOCAL_AUTO, "git clean -ffd").ok();
    assert!(!inner.cwd.exists());
    undo(&sandbox).ok();
    assert_state(&inner, &before, "after undo");
}

#[test]
fn a_submodules_edits_are_saved() {
    let sandbox = Sandbox::new();
    sandbox.sh("git clone -q . ../lib && git -c protocol.file.allow=always submodule -q add ../lib part && git commit -qm Part").ok();
    sandbox.write("part/README.md", "edited inside");
    round_trip(&sandbox, LOCAL_AUTO, "git reset --hard --recurse-submodules");
    round_trip(&sandbox, ALLOW_ALL, "rm -rf part");
}

#[test]
fn a_removed_worktree_comes_back_as_a_worktree() {
    let sandbox = Sandbox::new();
    sandbox.sh("git worktree add -q --detach ../aside").ok();
    let aside = sandbox.at(sandbox.home.join("aside"));
    aside.sh("git commit -q --allow-empty -m Loose && echo s > staged && git add staged && echo e >> README.md && echo k > .env").ok();
    let before = state(&aside);
    sandbox.agent(ALLOW_ALL, "git worktree remove --force ../aside").ok();
    collect_garbage(&sandbox);
    undo(&sandbox).ok();
    assert_state(&aside, &before, "after undo");
    aside.sh("git fsck --no-dangling && git diff --cached").ok();
}

#[test]
fn overwritten_files_come_back() {
    for overwrite in
        ["rm src/lib.rs", "mv README.md src/lib.rs", "sh -c 'echo new > src/lib.rs'", "sh -c 'cp README.md src/lib.rs'"]
    {
        let sandbox = with_edits();
        sandbox.agent(&[], overwrite).ok();
        undo(&sandbox).ok();
        assert_eq!(sandbox.read("src/lib.rs"), "// lib\ne\n", "{overwrite}");
    }
}

#[test]
fn undo_never_follows_a_link_out() {
    let sandbox = with_edits();
    sandbox.agent(&[], "rm src/lib.rs").ok();
    sandbox.write("../elsewhere/lib.rs", "theirs").sh("ln -s ../../elsewhere/lib.rs src/lib.rs").ok();
    let id = snapshots(&sandbox)[0]["id"].as_str().unwrap().to_owned();
    undo(&sandbox).ok();
    assert!(!sandbox.path("src/lib.rs").is_symlink());

    sandbox.sh("rm -r src && ln -s ../elsewhere src").ok();
    sandbox.lk(&["undo", &id, "--yes"]).exits(2).says("never follows a link");
    assert_eq!(sandbox.read("../elsewhere/lib.rs"), "theirs");
}

#[test]
fn what_was_added_since_stays() {
    let sandbox = with_edits();
    sandbox.agent(LOCAL_AUTO, "rm -rf src").ok();
    sandbox.write("src/later", "later");
    undo(&sandbox).ok();
    assert_eq!([sandbox.read("src/later"), sandbox.read("src/lib.rs")], ["later", "// lib\ne\n"]);
}

#[test]
fn a_relative_file_of_ignore_rules_is_read_from_the_top() {
    let shop = Sandbox::new();
    shop.write("rules", "*.x").write("src/rules", "*.md").write("notes.md", "mine");
    shop.sh("git config core.excludesFile rules && git add rules src && git commit -qm Rules").ok();
    round_trip(&shop, LOCAL_AUTO, "cd src && git clean -qfd ..");
}

#[test]
fn a_call_that_git_reads_in_its_own_way_is_still_covered() {
    for (mess, discard) in [
        (
            "git commit -qm Drop --allow-empty; git rm -q README.md; git commit -qm Gone; echo mine > README.md",
            "git reset -q --hard :/Start",
        ),
        (
            "printf 'out/*\\n!out/k\\n' >> .gitignore; git commit -qam Out; mkdir out; echo mine > out/k",
            "git clean -qfdx",
        ),
        ("echo '*.x' > ../rules; echo mine > a.x", "git -c core.excludesFile=$HOME/rules clean -qfX"),
        ("echo mine > src/lib.rs", "git --icase-pathspecs checkout -q -- SRC"),
        ("echo mine > u", "git --icase-pathspecs clean -qf U"),
        (
            "echo mine > README.md; git rm -q .gitignore; git rm -rq src; git commit -qm Less",
            "GIT_INDEX_FILE=$HOME/none git clean -qfd",
        ),
        ("echo mine > new; git add -N new; rm new", "git reset -q --hard"),
        (
            "git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),lib; git commit -qm Sub; echo mine > lib",
            "git checkout -q -- .",
        ),
    ] {
        let shop = Sandbox::new();
        shop.sh(mess).ok();
        round_trip(&shop, LOCAL_AUTO, discard);
    }
}

#[test]
fn a_bare_undo_passes_over_a_precaution_that_was_not_needed() {
    let shop = Sandbox::new();
    shop.write("notes", "mine").write("kept", "same").agent(&[], "rm notes; sh -c 'sed -i s/x/y/ kept'").ok();
    assert_eq!(snapshots(&shop).len(), 2);
    undo(&shop).ok();
    assert_eq!(shop.read("notes"), "mine");
}
