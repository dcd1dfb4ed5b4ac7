//! Undo where files and folders have changed places, and what it says when something is not back.

use super::*;

/// Undoes the latest discard after `later` has run, and then undoes that.
#[track_caller]
fn undo_across(setup: &str, discard: &str, later: &str) {
    let sandbox = Sandbox::new().unprivileged();
    sandbox.sh(setup).ok();
    let before = state(&sandbox);
    sandbox.agent(ALLOW_ALL, discard).ok();
    sandbox.sh(later).ok();
    let after = state(&sandbox);
    for (expected, when) in [(&before, "undo"), (&after, "the undo of undo"), (&before, "a third undo")] {
        collect_garbage(&sandbox);
        undo(&sandbox).ok().says("Restored.");
        assert_state(&sandbox, expected, &format!("after `{later}` and {when}"));
    }
}

#[test]
fn a_file_has_become_a_staged_read_only_folder() {
    let later = "mkdir -p a/b && echo new > a/b/c && git add a && echo newer > a/b/c && chmod 555 a/b a";
    undo_across("echo old > a && git add a", "git reset -q --hard", later);
}

#[test]
fn a_folder_has_become_a_staged_file() {
    let setup = "mkdir a && echo 1 > a/b && git add a && git commit -qm A && echo 2 > a/b && git add a";
    undo_across(setup, "git reset -q --hard", "git rm -qr a && echo file > a && git add a");
}

#[test]
fn later_commits_have_swapped_files_and_folders() {
    let setup =
        "mkdir d && echo 1 > d/x && echo 2 > f && git add . && git commit -qm A && git commit -q --allow-empty -m B";
    let later = "git rm -qr d f && mkdir f && echo 3 > f/x && echo 4 > d && git add . && git commit -qm C";
    undo_across(setup, "git reset -q --hard HEAD~", later);
}

#[test]
fn a_later_commit_has_changed_a_file_in_a_read_only_folder() {
    let setup =
        "mkdir d && echo 1 > d/x && git add . && git commit -qm A && git commit -q --allow-empty -m B && chmod 555 d";
    undo_across(setup, "git reset -q --hard HEAD~", "echo 2 > d/x && git commit -qam C");
}

#[test]
fn what_was_never_saved_is_a_problem() {
    let sandbox = Sandbox::new();
    sandbox.user_config("[snapshots]\nmax_file = '1 KB'").write("d/small", "x").write("d/large", [b'x'; 5000]);
    sandbox.agent(ALLOW_ALL, "rm -r d").ok();
    let id = snapshots(&sandbox)[0]["id"].as_str().unwrap().to_owned();
    sandbox.lk(&["undo", "--yes", &id, "d/small"]).ok().says("Restored.");
    sandbox.sh("rm -r d").ok();
    sandbox.lk(&["undo", "--yes", &id]).exits(1).says("not restored: d/large").says("Restored in part");
    sandbox.lk(&["undo", "--yes", &id, "d"]).exits(1).says("not restored: d/large");
}

#[test]
fn a_step_that_has_no_effect_is_a_problem() {
    let sandbox = Sandbox::new();
    sandbox.write("new", "x").sh("git add new").ok();
    sandbox.agent(LOCAL_AUTO, "git reset -q --hard").ok();
    let real = sandbox.sh("command -v git").text();
    sandbox.script("../idle/git", &format!("case $* in *--index-info*) cat >/dev/null;; *) exec {real} \"$@\";; esac"));
    undo(&sandbox.with_path("../idle")).exits(1).says("still not as it was: the index entry of");
}
