//! Trailers, seals and attribution, through real git in each version that is installed.

mod attribution;
mod blame;
mod committing;
mod conventions;
mod format;
mod generator;
mod landing;
mod notes;
mod pipelines;
mod pushing;
mod reference;
mod replaying;
mod resealing;
mod sharing;
mod signers;
mod signing;
mod staged_keys;
mod together;
mod verifying;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use crate::sandbox::{Output, Sandbox};

/// One of each version of git on this machine.
static GITS: LazyLock<BTreeMap<String, PathBuf>> = LazyLock::new(|| {
    let version =
        |git: PathBuf| Some((String::from_utf8(Command::new(&git).arg("version").output().ok()?.stdout).ok()?, git));
    let folders = ["/usr/local/bin", "/usr/bin", "/opt/homebrew/bin"];
    folders.into_iter().map(|folder| PathBuf::from(folder).join("git")).filter_map(version).collect()
});

/// Runs a test once for each git, in a repository with a person's commit of `a.txt` and `b.txt`, 40 lines each.
fn with_each_git(test: impl Fn(&Sandbox)) {
    with_each_git_and("", test);
}

fn with_each_git_and(init_flags: &str, test: impl Fn(&Sandbox)) {
    assert!(!GITS.is_empty());
    for (version, git) in GITS.iter() {
        println!("with {version}");
        let sandbox = Sandbox::empty().with_var("GIT_EDITOR", "true");
        std::os::unix::fs::symlink(git, sandbox.root.join("bin/git")).unwrap();
        start(&sandbox, init_flags);
        test(&sandbox);
    }
}

/// The same repository, for a test in which git's version plays no part.
fn repository() -> Sandbox {
    let sandbox = Sandbox::empty().with_var("GIT_EDITOR", "true");
    start(&sandbox, "");
    sandbox
}

/// The same repository under a git that is newer than the system's.
fn with_newer_git() -> Option<Sandbox> {
    let sandbox = repository().with_program("newer-git")?;
    std::fs::rename(sandbox.root.join("bin/newer-git"), sandbox.root.join("bin/git")).unwrap();
    Some(sandbox)
}

const IN_NOTES: &str = "[provenance]\nplace = \"notes\"\n";
/// The user's config for each place that a seal can be in.
const PLACES: [&str; 2] = ["", IN_NOTES];

/// A fresh clone of `origin`, by someone whose home is empty.
fn teammate(sandbox: &Sandbox) -> Sandbox {
    person(sandbox, "mkdir -p ../../other; git clone -q ~/origin.git ../../other/shop");
    sandbox.at("../../other/shop").with_var("HOME", sandbox.root.join("other"))
}

fn start(sandbox: &Sandbox, init_flags: &str) {
    // `edit FILE N TEXT` replaces a line, and `todo EDIT` changes a rebase's list of steps with sed.
    sandbox.stub("edit", r#"sed "$2s/.*/$3/" "$1" >"$1.new" && cat "$1.new" >"$1" && rm "$1.new""#);
    sandbox.stub("todo", r#"sed "$1" "$2" >~/edited && cat ~/edited >"$2""#);
    let lines: String = (1..=40).map(|line| format!("line {line}\n")).collect();
    sandbox.write("a.txt", &lines).write("b.txt", &lines);
    sandbox.sh(&format!("git init -q {init_flags} && git add . && git commit -qm Start")).ok();
}

/// Runs a script, which stops at its first failure, as an agent that may do anything.
fn agent_named(sandbox: &Sandbox, name: &str, script: &str) -> Output {
    let flags = ["--mode", "allow-all", "--agent", name, "--model", "m1", "--task", &format!("{name}-task")];
    sandbox.agent(&flags, &format!("set -e\n{script}"))
}

#[track_caller]
fn agent(sandbox: &Sandbox, script: &str) {
    agent_named(sandbox, "ada", script).ok();
}

#[track_caller]
fn person(sandbox: &Sandbox, script: &str) -> String {
    sandbox.sh(&format!("set -e\n{script}")).ok().text()
}

#[track_caller]
fn reports(sandbox: &Sandbox, range: &str) -> Vec<Value> {
    sandbox.lk(&["verify", "--json", range]).json()["commits"].as_array().unwrap().clone()
}

/// Newest first.
#[track_caller]
fn statuses(sandbox: &Sandbox, range: &str) -> Vec<String> {
    reports(sandbox, range).iter().map(|report| report["status"].as_str().unwrap().to_owned()).collect()
}

#[track_caller]
fn head(sandbox: &Sandbox) -> Value {
    reports(sandbox, "HEAD^!").remove(0)
}

fn message(sandbox: &Sandbox) -> String {
    person(sandbox, "git log -1 --format=%B")
}

/// Asserts that HEAD is verified as this agent's, with one block that git itself reads as trailers.
#[track_caller]
fn assert_sealed_by(sandbox: &Sandbox, name: &str) {
    let (report, message) = (head(sandbox), message(sandbox));
    assert_eq!(report["status"], "verified", "{message}");
    assert_eq!(person(sandbox, "git log -1 --format='%(trailers:key=Agent-Name,valueonly)'"), name, "{message}");
    assert_eq!(message.matches("Agent-Seal:").count(), 1, "{message}");
}

/// Asserts that no commit had to be made twice, so every id that git printed is true.
#[track_caller]
fn assert_sealed_in_advance(sandbox: &Sandbox) {
    let reflog = person(sandbox, "git reflog");
    assert!(!reflog.contains("lanekeeper: seal"), "{reflog}");
}

/// As a person, passes HEAD's message through sed.
fn tamper(sandbox: &Sandbox, edit: &str) {
    person(sandbox, &format!("git log -1 --format=%B | sed '{edit}' | git commit -q --amend -F -"));
}
