//! The `snapshots` and `undo` commands, and who may use them on what.

use super::*;

fn after_a_reset() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    sandbox.write("README.md", "# shop\nedited\n").write("src/lib.rs", "mine\n");
    sandbox.agent(LOCAL_AUTO, "git reset --hard").ok();
    let id = snapshots(&sandbox)[0]["id"].as_str().unwrap().to_owned();
    (sandbox, id)
}

#[test]
fn a_snapshot_is_listed_shown_and_compared() {
    let (sandbox, id) = after_a_reset();
    sandbox.lk(&["snapshots"]).ok().says(&id).says("2 edited files").says("git reset --hard");
    sandbox.lk(&["snapshots", "show", &id[..4]]).ok().says("src/lib.rs");
    let diff = sandbox.lk(&["snapshots", "diff", &id, "README.md"]);
    assert_eq!(diff.ok().stdout, "--- a/README.md\n+++ b/README.md\n@@ -1,1 +1,2 @@\n # shop\n+edited\n");
}

#[test]
fn undo_asks_first_and_is_journalled() {
    let (sandbox, id) = after_a_reset();
    sandbox.lk(&["undo"]).exits(2).says("add --yes");
    sandbox.lk(&["undo", "--dry-run"]).ok().says("restore src/lib.rs");
    for (answer, code, content) in [("n\n", 1, "// lib\n"), ("y\n", 0, "mine\n")] {
        let mut terminal = sandbox.terminal("lanekeeper undo");
        terminal.expect("[y/N]");
        terminal.press(answer);
        assert_eq!((terminal.code(), &*sandbox.read("src/lib.rs")), (Some(code), content));
    }
    let log = sandbox.lk(&["log", "--json", "-n", "1"]).json();
    assert_eq!((&log[0]["event"], &log[0]["snapshot"]), (&"undone".into(), &id.clone().into()));
    sandbox.lk(&["undo", &id, "--yes"]).ok().says("already as it was");
}

#[test]
fn paths_choose_the_part_and_the_snapshot() {
    let (sandbox, id) = after_a_reset();
    sandbox.write("later", "later").agent(&[], "rm later").ok();
    sandbox.at("src").lk(&["undo", "--yes", "lib.rs"]).ok();
    assert_eq!(sandbox.sh("git status --short").text(), "M src/lib.rs");
    sandbox.lk(&["undo", "--yes", &id, "later"]).exits(2).says("has no later");
    sandbox.lk(&["undo", "--yes", "../../nothing"]).exits(2).says("no snapshot has the id or the path");
    sandbox.lk(&["undo", "--yes", ""]).exits(2);
}

#[test]
fn a_bare_undo_keeps_to_its_checkout() {
    let (sandbox, _) = after_a_reset();
    sandbox.sh("git worktree add -q ../aside").ok();
    let aside = sandbox.at(sandbox.home.join("aside"));
    undo(&aside).exits(2).says("no snapshot of this checkout");
    aside.agent(&[], "rm README.md").ok();
    undo(&sandbox).ok();
    assert_eq!(sandbox.read("src/lib.rs"), "mine\n");
    assert!(!aside.path("README.md").exists());
}

#[test]
fn an_agent_undoes_only_within_its_workspace_and_its_mode() {
    let (sandbox, id) = after_a_reset();
    let command = format!("lanekeeper undo {id} --yes");
    sandbox.sh("git worktree add -q ../aside").ok();
    sandbox.at("../aside").agent(ALLOW_ALL, &command).exits(1).says("outside this session's workspace");
    sandbox.agent(&["--mode", "suggest"], &command).exits(1);
    assert_eq!(sandbox.read("src/lib.rs"), "// lib\n");
    sandbox.agent(&[], &command).ok();
    assert_eq!(sandbox.read("src/lib.rs"), "mine\n");
}

#[test]
fn undo_refuses_to_replace_what_it_cannot_save() {
    let (sandbox, _) = after_a_reset();
    sandbox.user_config("[snapshots]\nmax_file = 100").write("src/lib.rs", [b'x'; 200]);
    undo(&sandbox).exits(2).says("cannot save first: src/lib.rs");
    assert_eq!(sandbox.read("README.md"), "# shop\n");
}
