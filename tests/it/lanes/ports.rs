//! What a lane has running: its ports, the processes that its sessions leave, and its teardown.

use std::collections::BTreeSet;
use std::net::TcpStream;

use super::*;
use crate::sandbox::eventually;

const SERVE: &str = "python3 -m http.server --bind 127.0.0.1 $LANEKEEPER_PORT >/dev/null 2>&1 &";

fn port(shop: &Sandbox, name: &str) -> u16 {
    show(shop, name)["port"].as_u64().unwrap().try_into().unwrap()
}

fn answers(port: u16) -> bool {
    TcpStream::connect(("127.0.0.1", port)).is_ok()
}

#[test]
fn eight_lanes_in_two_repositories_serve_at_once_and_leave_nothing() {
    let shop = Sandbox::new();
    shop.sh("git clone -q . ~/other").ok();
    let repositories = [shop.clone(), shop.at(shop.home.join("other"))];
    let lanes: Vec<_> = repositories.iter().flat_map(|it| ["a", "b", "c", "d"].map(|name| (it, name))).collect();
    for (repository, name) in &lanes {
        // One gives up its environment and its process group.
        let line = if *name == "d" { format!("setsid env -i {SERVE}") } else { SERVE.to_owned() };
        repository.agent(&["--lane", name], &line).ok().says(&format!("left running until lane {name} is removed"));
    }
    let ports: Vec<_> = lanes.iter().map(|(repository, name)| port(repository, name)).collect();
    assert_eq!(BTreeSet::from_iter(ports.iter().map(|port| port / 10)).len(), 8);
    eventually("all answer", || ports.iter().all(|port| answers(*port)));
    for (index, (repository, name)) in lanes.iter().enumerate() {
        let path = show(repository, name)["path"].as_str().unwrap().to_owned();
        repository.lk(&["lane", "remove", name, "--confirm", &path]).ok().says("Stopping").says("http.server");
        assert!(!answers(ports[index]) && ports[index + 1..].iter().all(|port| answers(*port)));
    }
    assert_eq!(shop.state().join("ports").read_dir().unwrap().count(), 0);
}

#[test]
fn checks_name_a_server_that_was_left_on_their_ports() {
    let shop = Sandbox::new();
    configure(&shop, "contract.verify = ['true']");
    shop.agent(&["--lane", "a"], &format!("git commit -qm A --allow-empty; {SERVE}")).ok();
    integrate(&shop, "a", &["--remove"]).ok().says("share the lane's ports with what still runs");
}

#[test]
fn set_up_sessions_checks_and_teardown_see_the_same_port_and_project() {
    let shop = Sandbox::new();
    shop.script("../note", "echo $LANEKEEPER_PORT $COMPOSE_PROJECT_NAME >> ~/seen");
    configure(&shop, "lanes.setup = ['~/note']\nlanes.teardown = ['~/note']\ncontract.verify = ['~/note']");
    shop.agent(&["--lane", "Fix.1", "--mode", "allow-all"], "~/note; git commit -qm A --allow-empty").ok();
    let first = port(&shop, "Fix.1");
    integrate(&shop, "Fix.1", &["--remove"]).ok();
    let seen = shop.read("../seen");
    assert_eq!((seen.lines().count(), BTreeSet::from_iter(seen.lines()).len()), (5, 1), "{seen}");
    assert!(seen.starts_with(&format!("{first} fix-1-")), "{seen}");
}

#[test]
fn a_failed_teardown_keeps_the_lane_unless_it_is_forced_and_an_untrusted_one_never_runs() {
    let shop = Sandbox::new();
    configure(&shop, "lanes.teardown = ['echo busy; false']");
    let lane = new_lane(&shop, "a");
    remove(&shop, "a", &[]).exits(1).says("busy").says("--force");
    assert!(lane.cwd.exists());
    remove(&shop, "a", &["--force"]).ok().says("busy");
    shop.write(".lanekeeper.toml", "lanes.teardown = ['touch ~/ran']");
    new_lane(&shop, "b");
    remove(&shop, "b", &[]).ok();
    assert!(!shop.path("../ran").exists());
}

#[test]
fn at_a_terminal_removal_asks_with_the_path() {
    let shop = Sandbox::new();
    let lane = new_lane(&shop, "a");
    for (answer, code) in [("\n", 1), ("y\n", 0)] {
        let mut terminal = shop.terminal("lanekeeper lane remove a");
        terminal.expect(&format!("{}? [y/N]", lane.cwd.display()));
        terminal.press(answer);
        assert_eq!((terminal.code(), lane.cwd.exists()), (Some(code), code == 1));
    }
}

#[test]
fn unchanged_copies_too_large_to_save_do_not_hold_up_a_removal() {
    let shop = Sandbox::new();
    shop.user_config("snapshots.max_file = '1 KB'").write(".worktreeinclude", ".env\n").write(".env", "x".repeat(5000));
    new_lane(&shop, "untouched");
    remove(&shop, "untouched", &[]).ok();
    new_lane(&shop, "edited").write(".env", "y".repeat(5001));
    remove(&shop, "edited", &["--force"]).exits(1).says("more than a snapshot can save");
}
