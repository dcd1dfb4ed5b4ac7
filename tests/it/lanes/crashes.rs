//! `kill -9` at each step of a command, then the same command again.
//!
//! strace kills lanekeeper as it is about to make its Nth call of one kind, for every N. The kinds are those by which
//! it replaces a record or an index, waits for a git that it has started, and makes or deletes files.

use super::*;
use crate::sandbox::{BINARY, can_trace};

const STEPS: [&str; 2] = ["?rename,?renameat,?renameat2", "wait4"];

/// Runs `command` in a fresh copy of the world for each step, kills it there, and hands the world to `recover`.
fn at_each_step(shop: &Sandbox, further: &[&str], command: &[&str], recover: impl Fn()) {
    if !can_trace(shop) {
        return;
    }
    let root = shop.at(&shop.root);
    root.sh("cp -a home pristine").ok();
    let mut kills = 0;
    for calls in STEPS.iter().chain(further).flat_map(|calls| calls.split(',')) {
        for step in 1.. {
            let mut strace = shop.command("strace");
            strace.args(["-o", "/dev/null", "-e", &format!("inject={calls}:signal=KILL:when={step}"), BINARY]);
            let ran = Output::of(strace.args(command));
            if ran.code.is_none() {
                println!("killed at {calls} {step}");
                kills += 1;
                recover();
                assert_sound(shop);
            }
            root.sh("rm -rf home && cp -a pristine home").ok();
            if ran.code.is_some() {
                ran.ok();
                break;
            }
        }
    }
    assert!(kills >= 8, "only {kills} steps were found");
}

fn folders(shop: &Sandbox) -> String {
    shop.sh("ls -A ../shop.lanes").text()
}

#[test]
fn creation() {
    let shop = Sandbox::new();
    shop.write("README.md", "carried\n");
    let command = ["lane", "new", "a", "--allow-dirty"];
    at_each_step(&shop, &["?mkdir,?mkdirat,write"], &command, || {
        let again = shop.lk(&command);
        assert!(again.code == Some(0) || again.stderr.contains("lane a already exists"), "{again}");
        assert_eq!(show(&shop, "a")["status"], "active");
        assert_eq!(git(&shop.at("../shop.lanes/a"), "status --short --branch"), "## lane/a\n M README.md");
        assert_eq!([folders(&shop), shop.sh("ls .git/worktrees").text()], ["a", "a"]);
    });
}

#[test]
fn integration() {
    let shop = Sandbox::new();
    shop.user_config("contract.verify = ['test -f a.txt']");
    worked_lane(&shop, "a").sh("echo lane > README.md && git rm -q .gitignore && git commit -qam more").ok();
    commit(&shop, "theirs", "x");
    shop.write("src/lib.rs", "a person's edit\n");
    at_each_step(&shop, &["?unlink"], &["lane", "integrate", "a", "--strategy", "squash"], || {
        assert_eq!(
            integrate(&shop, "a", &["--strategy", "squash"]).ok().json()["commit"],
            git(&shop, "rev-parse main")
        );
        assert_eq!(git(&shop, "log --format=%s"), "Add a\nChange theirs\nStart");
        assert_eq!([git(&shop, "status --short"), shop.read("README.md")], [" M src/lib.rs", "lane\n"]);
        assert_eq!(folders(&shop), "a");
        assert!(!shop.path(".git/index.lock").exists());
    });
}

#[test]
fn forking() {
    let shop = Sandbox::new();
    let id =
        shop.agent(&[], "echo x > loose && lanekeeper session checkpoint >&2 && echo $LANEKEEPER_SESSION").ok().text();
    at_each_step(&shop, &[], &["session", "fork", &id, "--lane", "b"], || {
        let again = shop.lk(&["session", "fork", &id, "--lane", "b"]);
        assert!(again.code == Some(0) || again.stderr.contains("lane b already exists"), "{again}");
        let sessions = shop.lk(&["session", "list", "--json"]).ok().json();
        assert_eq!(sessions.as_array().unwrap().len(), 2);
        assert_eq!(show(&shop, "b")["owner"]["session"], sessions[1]["id"]);
        assert_eq!(shop.read("../shop.lanes/b/loose"), "x\n");
    });
}

#[test]
fn removal() {
    let shop = Sandbox::new();
    new_lane(&shop, "a").write("draft", "unsaved\n");
    let command = ["lane", "remove", "a", "--confirm", "../shop.lanes/a", "--force"];
    at_each_step(&shop, &["?unlink,unlinkat,?rmdir"], &command, || {
        shop.lk(&command).ok();
        assert_no_lane(&shop);
        assert_eq!(shop.sh("ls .git/worktrees").text(), "");
        let snapshots = shop.lk(&["snapshots", "--json"]).ok().json();
        shop.lk(&["undo", snapshots[0]["id"].as_str().unwrap(), "--yes"]).ok();
        assert_eq!(shop.read("../shop.lanes/a/draft"), "unsaved\n");
    });
}

/// A filter kills git, and lanekeeper, when half of the target's files have been written.
#[test]
fn a_half_updated_checkout_is_finished_without_touching_edits_made_since() {
    let shop = Sandbox::new();
    shop.script("../filter", "if rm ~/armed 2>/dev/null; then kill -9 $(ps -o ppid= -p $PPID) $PPID; fi; cat");
    shop.write(".gitattributes", "m filter=die\n").write("z", "old\n").sh("git add -A && git commit -qm more").ok();
    let lane = new_lane(&shop, "a");
    lane.sh("for f in README.md a b m z; do echo \"new $f\" > $f; done; git add -A && git commit -qm work").ok();
    shop.sh("git config filter.die.smudge ~/filter && touch ~/armed").ok();
    assert_eq!(integrate(&shop, "a", &[]).code, None);
    assert_eq!([shop.read("a"), shop.read("z")], ["new a\n", "old\n"]);
    shop.sh("git commit -qm 'would undo the lane'").exits(128);

    shop.write("b", "new").write("z", "edited since\n");
    shop.lk(&["lane", "prune"]).ok().says("edited during the landing");
    assert_eq!([shop.read("b"), shop.read("m"), shop.read("z")], ["new b\n", "new m\n", "edited since\n"]);
    assert_eq!(git(&shop, "status --short"), " M z");
    assert_eq!(show(&shop, "a")["integration"], "integrated");
}

#[test]
fn work_done_in_an_interrupted_lane_is_not_lost() {
    let shop = Sandbox::new();
    shop.user_config("lanes.setup = ['kill -9 $PPID']");
    assert_eq!(shop.lk(&["lane", "new", "a"]).code, None);
    let lane = shop.at("../shop.lanes/a");
    commit(&lane, "done", "committed");
    lane.write("draft", "uncommitted");

    shop.user_config("").lk(&["lane", "new", "b"]).ok().says("Lane a was interrupted");
    assert_eq!(git(&shop, "show lane/a:done"), "committed");
    shop.lk(&["undo", "--yes"]).ok();
    assert_eq!(lane.read("draft"), "uncommitted");
    assert_eq!(show(&shop, "a")["status"], "active");
}
