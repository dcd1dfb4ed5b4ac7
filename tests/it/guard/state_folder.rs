//! The guard holds, and says so, when the state folder is broken, read-only or gone.

use serde_json::json;

use crate::sandbox::{BINARY, Output, Sandbox};

const READ_ONLY: &str = "chmod -R a-w ~/.local/state";
const WRITABLE: &str = "chmod -R u+w ~/.local/state";

/// A conversation's hook, which runs outside the client's sandbox.
fn hook(shop: &Sandbox, line: &str) {
    let payload = json!({
        "session_id": "one", "hook_event_name": "PreToolUse", "cwd": shop.cwd, "tool_name": "Bash",
        "tool_input": { "command": line },
    });
    let answer = Output::with_input(shop.command(BINARY).args(["hook", "claude"]), payload.to_string());
    assert_eq!(answer.ok().stdout, "");
}

/// The same conversation's command, inside the sandbox.
fn sandboxed(shop: &Sandbox, line: &str) -> Output {
    shop.sh(READ_ONLY).ok();
    let output = shop.with_var("CLAUDE_CODE_SESSION_ID", "one").with_path(shop.state().join("shims")).sh(line);
    shop.sh(WRITABLE).ok();
    output
}

fn with_shims() -> Sandbox {
    let shop = Sandbox::new().unprivileged();
    shop.agent(&[], "true").ok();
    shop
}

#[test]
fn a_read_only_store_is_no_sandbox_without_a_hook() {
    let shop = Sandbox::new().unprivileged();
    let mut session = shop.session(&[]);
    // The shell's door is inside any sandbox, so its entry in the journal proves nothing.
    session.sh("sh -c 'touch early'; echo mine > notes").ok();
    shop.sh(READ_ONLY).ok();
    let [delete, commit, read] =
        ["rm notes", "git commit --allow-empty -m x", "git status"].map(|line| session.sh(line));
    shop.sh(WRITABLE).ok();
    delete.exits(126).says("Saving it failed").says("No request could be made");
    commit.exits(126).says("needs its hook");
    read.ok();
    assert_eq!(shop.read("notes"), "mine\n");
}

#[test]
fn in_a_sandbox_only_what_the_hook_has_saved_may_go() {
    let shop = with_shims();
    shop.write("seen", "1").write("unseen", "2").write("a.o", "3");
    hook(&shop, "rm seen");
    assert_eq!(sandboxed(&shop, "rm seen").ok().stderr, "");

    hook(&shop, "./build");
    let scratch = "sleep 0.1; echo x > conftest && rm conftest a.o && git add -A";
    assert_eq!(sandboxed(&shop, scratch).ok().stderr, "");
    sandboxed(&shop, "rm unseen").exits(126).says("run the command by itself");
    shop.lk(&["undo", "--yes"]).ok();
    assert_eq!([shop.read("seen"), shop.read("unseen")], ["1", "2"]);
}

#[test]
fn another_sessions_hook_is_no_evidence() {
    let shop = with_shims();
    hook(&shop, "./build");
    sandboxed(&shop, "git add -A").ok();
    sandboxed(&shop, "CLAUDE_CODE_SESSION_ID=two git add -A").exits(126);
}

#[test]
fn a_failed_save_is_printed_and_journaled_and_doctor_finds_it() {
    let shop = Sandbox::new();
    shop.lk(&["init"]).ok();
    shop.write(shop.state().join("snapshots"), "in the way").write("README.md", "edited");
    shop.agent(&["--mode", "local-auto"], "git reset --hard").exits(126).says("Saving it failed");
    let ran = shop.agent(&["--mode", "allow-all-local"], "git reset -q --hard");
    assert!(ran.ok().stderr.contains("saved no snapshot"), "{ran}");

    let entries = shop.lk(&["log", "--json", "--tier", "3"]).ok().json();
    for (entry, decision) in entries.as_array().unwrap().iter().zip(["escalate", "allow"]) {
        assert!(
            entry["decision"] == decision && entry["message"].as_str().unwrap().contains("saving failed"),
            "{entry}"
        );
    }
    assert_eq!(entries.as_array().unwrap().len(), 2);
    shop.lk(&["doctor"]).exits(1).says("snapshots");
}

#[test]
fn deleting_the_state_folder_leaves_a_session_guarded() {
    for gone in ["lanekeeper", "lanekeeper/shims"] {
        let shop = Sandbox::new();
        let mut session = shop.session(&[]);
        // The shell has remembered where git was.
        session.sh("git status").ok();
        shop.write("README.md", "edited").sh(&format!("rm -r ~/.local/state/{gone}")).ok();
        for line in ["git reset --hard", "bash -c 'git checkout .'", "env git reset --hard"] {
            session.sh(line).exits(126);
        }
        session.sh("git status --short").ok().says("README.md");
        drop(session);
        assert_eq!(shop.read("README.md"), "edited");
        assert_eq!(shop.sh("find ../.. -name '.lanekeeper-shims-*'").ok().stdout, "");
    }
}

#[test]
fn a_damaged_record_is_reported_and_passed_over() {
    let shop = Sandbox::new();
    shop.agent(&["--lane", "a"], "true").ok();
    let request = shop.agent(&[], "git push --force origin main").request();
    shop.sh(
        "for f in ~/.local/state/lanekeeper/sessions/*.json ~/.local/state/lanekeeper/requests/*; do echo { > $f; done",
    )
    .ok();
    shop.lk(&["session", "list"]).ok().says("is damaged");
    shop.lk(&["requests"]).ok().says(&request);
    shop.agent(&["--lane", "a"], "true").ok();
    let path = shop.lk(&["lane", "path", "a"]).ok().text();
    let removed = shop.lk(&["lane", "remove", "a", "--confirm", &path]);
    assert_eq!(removed.ok().stderr.matches("is damaged").count(), 2, "{removed}");
    shop.lk(&["doctor"]).exits(1).says("is damaged");
}
