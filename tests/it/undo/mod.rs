//! Snapshots and `undo`: what is let through can be brought back.

mod clock;
mod commands;
mod files;
mod history;
mod limits;
mod random;
mod random_rewinds;
mod shapes;
mod timeline;
mod writers;

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::sandbox::{BINARY, Output, Sandbox};

const LOCAL_AUTO: &[&str] = &["--mode", "local-auto"];
const ALLOW_ALL: &[&str] = &["--mode", "allow-all"];

/// Everything below `folder` but git folders and build output, with modes, bytes and link targets.
fn files_in(folder: &Path) -> BTreeMap<PathBuf, String> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).into_iter().flatten().map(Result::unwrap) {
        let (path, found) = (entry.path(), entry.metadata().unwrap());
        let content = match () {
            () if path.ends_with(".git") || path.ends_with("target") => continue,
            () if found.is_symlink() => format!("-> {:?}", fs::read_link(&path).unwrap()),
            () if found.is_file() => fs::read(&path).unwrap().escape_ascii().to_string(),
            () => {
                files.extend(files_in(&path));
                String::new()
            }
        };
        files.insert(path, format!("{:o} {content}", found.mode()));
    }
    files
}

/// All that a person could see of a checkout, a fact a line.
fn state(sandbox: &Sandbox) -> Vec<String> {
    let git = "git ls-files --stage -v; git status --porcelain=v2 --branch -uall; git for-each-ref; \
        git stash list --format='%gd %H %gs'; git rev-parse -q --verify MERGE_HEAD; git config --get-regexp ^branch";
    let git = if sandbox.cwd.exists() { sandbox.sh(git).stdout } else { String::new() };
    let files = files_in(&sandbox.cwd).into_iter().map(|(path, what)| format!("{path:?} {what}"));
    files.chain(git.lines().map(str::to_owned)).collect()
}

#[track_caller]
fn assert_state(sandbox: &Sandbox, expected: &[String], when: &str) {
    let found = state(sandbox);
    let only =
        |these: &[String], not: &[String]| these.iter().filter(|it| !not.contains(it)).cloned().collect::<Vec<_>>();
    assert!(found == expected, "{when}\nmissing: {:#?}\nextra: {:#?}", only(expected, &found), only(&found, expected));
}

fn undo(sandbox: &Sandbox) -> Output {
    sandbox.lk(&["undo", "--yes"])
}

fn snapshots(sandbox: &Sandbox) -> Vec<serde_json::Value> {
    sandbox.lk(&["snapshots", "--all", "--json"]).ok().json().as_array().unwrap().clone()
}

/// Shows a shell line to a client's hook, which lets it through.
fn tool_call(sandbox: &Sandbox, line: &str) {
    let payload = serde_json::json!({
        "session_id": "one", "hook_event_name": "PreToolUse", "cwd": sandbox.cwd, "tool_name": "Bash",
        "tool_input": { "command": line },
    });
    let answer = Output::with_input(sandbox.command(BINARY).args(["hook", "claude"]), payload.to_string());
    assert_eq!((&*answer.ok().stdout, &*answer.stderr), ("", ""));
}

/// Newest first.
fn points(sandbox: &Sandbox) -> Vec<serde_json::Value> {
    sandbox.lk(&["timeline", "--json"]).ok().json().as_array().unwrap().clone()
}

/// `usual`, unless `LANEKEEPER_TEST_SEEDS` gives another range.
fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(seeds) = std::env::var("LANEKEEPER_TEST_SEEDS") else { return usual };
    let (first, end) = seeds.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

/// Leaves git no object that its refs and its index do not need.
fn collect_garbage(sandbox: &Sandbox) {
    let expire = "git reflog expire --expire=now --expire-unreachable=now HEAD $(git for-each-ref --format='%(refname)' refs/heads refs/remotes)";
    sandbox.sh(&format!("{expire}; git gc -q --prune=now")).ok();
}

/// Runs a discard as an agent, lets git forget it, and undoes it. Then undoes the undo, and that again.
#[track_caller]
fn round_trip(sandbox: &Sandbox, flags: &[&str], discard: &str) {
    let before = state(sandbox);
    sandbox.agent(flags, discard).ok();
    let after = state(sandbox);
    assert_ne!(before, after, "`{discard}` changed nothing");
    for (expected, when) in [(&before, "undo"), (&after, "the undo of undo"), (&before, "a third undo")] {
        collect_garbage(sandbox);
        undo(sandbox).ok();
        assert_state(sandbox, expected, &format!("after `{discard}` and {when}"));
    }
    sandbox.sh("git fsck --no-dangling").ok();
}

/// Runs a command that is stopped, has a person approve it, and runs it again.
fn approved(sandbox: &Sandbox, command: &str) {
    let mut session = sandbox.session(&[]);
    let request = session.sh(command).exits(126).request();
    sandbox.person(&["approve", &request, "--yes"]).ok();
    session.sh(command).ok();
}
