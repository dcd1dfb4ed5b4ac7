//! Lanes on hosts. A host is another home on this machine, so these count bytes and connections, and no network.

use std::fs;

use crate::race::{race, runner, time};
use crate::world::World;

/// Each connection adds a line to `NAME.calls`, and leaves what it sent in `NAME.sent`.
fn add_hosts(world: &World, names: &[&str]) {
    let (home, programs) = (world.home.display(), world.binary.parent().unwrap().display());
    let mut config = String::new();
    for name in names {
        let host = format!("{home}/{name}");
        let script =
            format!("echo >>{host}.calls; tee {host}.sent | env HOME={host} PATH={programs}:$PATH sh -c \"$1\"");
        fs::create_dir(&host).unwrap();
        fs::write(format!("{host}.sh"), script).unwrap();
        config += &format!("[hosts.{name}]\ncommand = 'sh {host}.sh'\n");
    }
    fs::create_dir_all(world.home.join(".config/lanekeeper")).unwrap();
    fs::write(world.home.join(".config/lanekeeper/config.toml"), config).unwrap();
}

pub fn second_lane(world: &World) {
    add_hosts(world, &["box"]);
    world.repository("large", 20_000);
    for name in ["first", "second"] {
        world.sh("large", "echo news >> d0/f0.txt && git commit -qam News");
        time(&mut world.within("large", world.lanekeeper(&["lane", "new", name, "--host", "box"])));
        let sent = world.home.join("box.sent").metadata().unwrap().len();
        println!("The {name} lane of 20,000 files on a host: {:.1} kB sent", sent as f64 / 1e3);
    }
}

pub fn list(world: &World) {
    let hosts = ["one", "two", "three"];
    add_hosts(world, &hosts);
    world.repository("near", 100);
    for (lane, host) in hosts.iter().cycle().take(30).enumerate() {
        time(&mut world.lanekeeper(&["lane", "new", &format!("l{lane}"), "--host", host]));
        time(&mut world.within("near", world.lanekeeper(&["lane", "new", &format!("l{lane}")])));
    }
    let list = || world.lanekeeper(&["lane", "list"]);
    race("lane list of 30", 20, [runner("here", |_| world.within("near", list())), runner("on 3 hosts", |_| list())]);

    world.sh(".", "rm *.calls");
    time(&mut list());
    println!("Its connections: {}", world.sh(".", "cat *.calls").lines().count());

    world.sh(".", "echo 'exec sleep 600' | tee one.sh > two.sh");
    println!("With two hosts that never answer: {:.2} s", time(&mut list()).as_secs_f64());
}
