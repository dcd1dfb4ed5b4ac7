//! Lanes: their lifecycle, isolation, stash and integration.

mod clones;
mod conflicts;
mod contracts;
mod crashes;
mod detecting;
mod environment;
mod forks;
mod git_starts;
mod integration;
mod isolation;
mod lifecycle;
mod moves;
mod populating;
mod ports;
mod removal;
mod repositories;
mod stash;
mod syncing;
mod undoing;
mod upstream;

use serde_json::Value;

use crate::sandbox::{Output, Sandbox};

/// Makes a lane, and returns the world as seen from inside it.
#[track_caller]
fn new_lane(shop: &Sandbox, name: &str) -> Sandbox {
    shop.at(shop.lk(&["lane", "new", name, "--from", "HEAD"]).ok().text())
}

/// A lane in which an agent has committed `NAME.txt`.
#[track_caller]
fn worked_lane(shop: &Sandbox, name: &str) -> Sandbox {
    let lane = new_lane(shop, name);
    shop.agent(&["--lane", name], &format!("echo {name} > {name}.txt && git add -A && git commit -qm 'Add {name}'"))
        .ok();
    lane
}

#[track_caller]
fn commit(checkout: &Sandbox, file: &str, content: &str) {
    checkout
        .write(file, content)
        .sh(&format!("git add -- '{file}' && git commit -qm 'Change {file}' -- '{file}'"))
        .ok();
}

/// Gives the repository this config, and trusts it.
#[track_caller]
fn configure(shop: &Sandbox, toml: &str) {
    shop.write(".lanekeeper.toml", toml).person(&["trust", "--yes"]).ok();
}

#[track_caller]
fn git(checkout: &Sandbox, arguments: &str) -> String {
    checkout.sh(&format!("git {arguments}")).ok().stdout.trim_end().to_owned()
}

#[track_caller]
fn show(shop: &Sandbox, name: &str) -> Value {
    shop.lk(&["lane", "show", name, "--json"]).ok().json()
}

fn integrate(shop: &Sandbox, name: &str, flags: &[&str]) -> Output {
    shop.lk(&[&["lane", "integrate", name, "--json"], flags].concat())
}

fn remove(shop: &Sandbox, name: &str, flags: &[&str]) -> Output {
    let path = shop.home.join("shop.lanes").join(name);
    shop.lk(&[&["lane", "remove", name, "--json", "--confirm", path.to_str().unwrap()], flags].concat())
}

/// Real git finds nothing wrong, and no worktree left half made.
#[track_caller]
fn assert_sound(shop: &Sandbox) {
    let found = shop.sh("git fsck --strict --no-dangling --no-progress && git worktree prune --dry-run --verbose");
    assert_eq!(format!("{}{}", found.ok().stdout, found.stderr), "");
    assert!(!git(shop, "worktree list --porcelain").contains("\nlocked"));
}

/// No lane has left a branch, a worktree or a folder.
#[track_caller]
fn assert_no_lane(shop: &Sandbox) {
    assert_eq!(shop.lk(&["lane", "list", "--json"]).ok().text(), "[]");
    assert_eq!(git(shop, "for-each-ref refs/heads/lane refs/lanekeeper/marks"), "");
    assert_eq!(git(shop, "worktree list").lines().count(), 1);
    assert!(!shop.home.join("shop.lanes").exists());
}
