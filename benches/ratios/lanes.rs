//! Looking at a hundred lanes.

use std::process::Stdio;
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::race::{race, runner, time};
use crate::timeline::cpu_time;
use crate::world::World;

/// Set `LANEKEEPER_BENCH_EARLIER` to another binary to have its `lane list` measured too.
pub fn hundred(world: &World) {
    // Each has a commit, every fourth has an edit, and every tenth changes one line that the others of those do.
    for lane in 0..100 {
        time(&mut world.lanekeeper(&["lane", "new", &format!("l{lane}")]));
        let shared = if lane % 10 == 0 { format!("echo {lane} >> d0/f0.txt") } else { "true".to_owned() };
        let edit = if lane % 4 == 0 { format!("echo draft > notes{lane}") } else { "true".to_owned() };
        let work = format!("echo {lane} >> d0/f{lane}.txt; {shared}; git commit -qam Work; {edit}");
        world.sh(&format!("small.lanes/l{lane}"), &work);
    }
    world.sh(".", "sleep 1; for lane in small.lanes/*; do git -C $lane status; done");
    let earlier = std::env::var_os("LANEKEEPER_BENCH_EARLIER");
    let earlier = earlier.map(|it| runner("the earlier lane list", move |_| world.plain(&it, &["lane", "list"])));
    let conflicts = ["-c", "\"$BENCH_BINARY\" lane conflicts; [ $? = 1 ]"];
    let sides = [
        runner("lane list", |_| world.lanekeeper(&["lane", "list"])),
        runner("lane conflicts", |_| world.plain("sh", &conflicts)),
    ];
    race("100 lanes", 20, sides.into_iter().chain(earlier));
    idle_watch(world);
}

fn idle_watch(world: &World) {
    if world.find("script").is_none() || cpu_time(std::process::id()).is_none() {
        return println!("An idle watch: not measured, since it needs util-linux's `script`");
    }
    let line = "stty cols 80 rows 24; echo $$ > ../pid; exec \"$BENCH_BINARY\" watch";
    let mut script = world.plain("script", &["-qec", line, "/dev/null"]);
    let mut script = script.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    sleep(Duration::from_secs(2));
    let pid = world.sh(".", "cat pid").trim().parse().unwrap();
    let (before, started) = (cpu_time(pid).unwrap(), Instant::now());
    sleep(Duration::from_secs(60));
    let share = (cpu_time(pid).unwrap() - before).div_duration_f64(started.elapsed());
    println!("An idle watch of 100 lanes: {:.2} % of a core", share * 100.0);
    world.sh(".", "kill $(cat pid)");
    script.wait().unwrap();
}
