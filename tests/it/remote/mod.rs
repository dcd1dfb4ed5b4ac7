//! Lanes on other machines. A host is a second home, reached through a command, or through a real sshd.

mod cuts;
mod faults;
mod landing;
mod running;
mod sending;
mod sshd;
mod story;

use serde_json::{Value, json};

use crate::sandbox::{Output, Sandbox};

/// A repository whose user has the host `box`.
fn with_host() -> Sandbox {
    let shop = Sandbox::new();
    add_host(&shop, "box");
    shop
}

/// The host has a home of its own, and none of this side's variables. Each connection adds a line to `NAME.calls`.
fn add_host(shop: &Sandbox, name: &str) {
    let (root, config) = (shop.root.display(), shop.home.join(".config/lanekeeper/config.toml"));
    std::fs::create_dir_all(shop.root.join(name)).unwrap();
    let variables = format!("HOME={root}/{name} PATH={root}/bin:/usr/bin:/bin TMPDIR={root}/tmp GIT_CONFIG_NOSYSTEM=1");
    shop.script(shop.root.join(format!("{name}.sh")), &format!("exec env -i {variables} sh -c \"$1\""));
    reach(shop, name, "exec \"$host\" \"$1\"");
    let present = std::fs::read_to_string(config).unwrap_or_default();
    shop.user_config(&format!("{present}[hosts.{name}]\ncommand = '{root}/to-{name}'\ntimeout = '20s'\n"));
}

/// Sets what the host's command does. `$host` is a script that runs a line there.
fn reach(shop: &Sandbox, name: &str, script: &str) {
    let root = shop.root.display();
    shop.script(format!("{root}/to-{name}"), &format!("echo >>{root}/{name}.calls; host={root}/{name}.sh\n{script}"));
}

/// Adds keys to the last host's table, or further tables after it.
fn configure(shop: &Sandbox, toml: &str) {
    shop.user_config(&format!("{}{toml}\n", shop.read(shop.home.join(".config/lanekeeper/config.toml"))));
}

/// Makes a lane on `box`, and returns the world as seen from its folder there.
#[track_caller]
fn new_lane(shop: &Sandbox, name: &str) -> Sandbox {
    shop.at(shop.lk(&["lane", "new", name, "--provider", "remote", "--host", "box", "--from", "HEAD"]).ok().text())
}

fn work(shop: &Sandbox, lane: &str, script: &str) -> Output {
    shop.agent(&["--lane", lane, "--agent", "ada"], script)
}

#[track_caller]
fn commit_in(shop: &Sandbox, lane: &str, file: &str) {
    work(shop, lane, &format!("echo {lane} >{file} && git add {file} && git commit -qm 'Add {file}'")).ok();
}

#[track_caller]
fn commit_here(shop: &Sandbox, file: &str) {
    shop.sh(&format!("echo main >{file} && git add {file} && git commit -qm 'Add {file}'")).ok();
}

#[track_caller]
fn ask(shop: &Sandbox, words: &[&str]) -> Value {
    shop.lk(&[words, &["--json"]].concat()).ok().json()
}

#[track_caller]
fn git(checkout: &Sandbox, arguments: &str) -> String {
    checkout.sh(&format!("git {arguments}")).ok().text()
}

fn remove(shop: &Sandbox, lane: &Sandbox, flags: &[&str]) -> Output {
    let (name, path) = (lane.cwd.file_name().unwrap().to_str().unwrap(), lane.cwd.to_str().unwrap());
    shop.lk(&[&["lane", "remove", name, "--confirm", path], flags].concat())
}

/// The seal status of each commit in the range, newest first.
#[track_caller]
fn statuses(shop: &Sandbox, range: &str) -> Vec<String> {
    let report = shop.lk(&["verify", range, "--json"]).json();
    report["commits"].as_array().unwrap().iter().map(|it| it["status"].as_str().unwrap().to_owned()).collect()
}

/// A line that runs a command which is stopped, and waits until it is approved.
fn asking_for(command: &str) -> String {
    format!(r"lanekeeper wait $({command} 2>&1 | sed -n 's/.*lanekeeper approve \([0-9a-f]*\).*/\1/p')")
}
