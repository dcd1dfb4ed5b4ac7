//! What the timeline costs in time and in room.

use std::fs::{self, File, Metadata};
use std::io::{Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::race::{race, runner, time};
use crate::world::World;

/// A line at tier 1, for which no snapshot is saved.
const WRITES: &str = "touch note";
const IDLE_SPAN: Duration = Duration::from_secs(30);
const LONGEST_WAIT: Duration = Duration::from_secs(300);

pub fn point<const FILES: usize>(world: &World) {
    let repository = &world.kept_repository(FILES);
    let status = runner("git status", |_| world.within(repository, world.plain("git", &["status"])));
    let point = runner("lanekeeper", |round| {
        (0..10).for_each(|file| _ = edit(repository, file * 100, round));
        world.tool_call(repository, WRITES)
    });
    let rounds = 30;
    race(&format!("A point with 10 edits among {FILES} files"), rounds, [status, point]);
    assert_eq!(count_points(world), rounds + 1, "each call takes a point");
}

pub fn idle<const FILES: usize>(world: &World) {
    let title = format!("An idle run among {FILES} files");
    if cpu_time(std::process::id()).is_none() {
        return println!("{title}: not measured, since there is no /proc");
    }
    let repository = &world.kept_repository(FILES);
    let mut run = world.within(repository, world.lanekeeper(&["run", "--", "cat"]));
    let mut run = run.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    // The echo comes once the first point has been taken.
    run.stdin.as_mut().unwrap().write_all(b"\n").unwrap();
    run.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();

    println!("{title}");
    for span in ["its first 30 s", "the next 30 s"] {
        let (before, started) = (cpu_time(run.id()).unwrap(), Instant::now());
        sleep(IDLE_SPAN);
        let share = (cpu_time(run.id()).unwrap() - before).div_duration_f64(started.elapsed());
        println!("  {span:<44} {:>10.2} % of a core", share * 100.0);
    }
    for round in 1..=3 {
        let (before, started) = (count_points(world), Instant::now());
        edit(repository, 0, round);
        while count_points(world) == before {
            assert!(started.elapsed() < LONGEST_WAIT, "the edit was not noticed");
            sleep(Duration::from_millis(50));
        }
        println!("  {:<44} {:>10.2} s", format!("edit {round} is in a point after"), started.elapsed().as_secs_f64());
    }
    drop(run.stdin.take());
    assert!(run.wait().unwrap().success());
}

/// Set `LANEKEEPER_BENCH_CALLS` for fewer than 1,000 calls.
pub fn room<const FILES: usize>(world: &World) {
    let repository = &world.kept_repository(FILES);
    let calls = std::env::var("LANEKEEPER_BENCH_CALLS").map_or(1000, |calls| calls.parse().unwrap());
    let call = |file| {
        let written = edit(repository, file, file);
        time(&mut world.tool_call(repository, WRITES));
        written
    };
    let versions: Vec<_> = (0..calls).map(call).collect();
    assert_eq!(count_points(world), calls, "each call takes a point");
    let stored: Vec<_> = paths_in(&store(world)).iter().map(|path| path.metadata().unwrap()).collect();

    println!("{calls} calls that each edit another of {FILES} files");
    let bytes = |all: &[Metadata]| all.iter().filter(|it| it.is_file()).map(Metadata::len).sum::<u64>() as f64;
    let blocks = |all: &[Metadata]| all.iter().map(|it| it.blocks() * 512).sum::<u64>() as f64;
    for (unit, base, ours) in
        [("bytes", bytes(&versions), bytes(&stored)), ("disk blocks", blocks(&versions), blocks(&stored))]
    {
        for (name, size) in [("those versions", base), ("the snapshot store", ours)] {
            println!("  {:<44} {:>10.2} MB {:>7.2}x", format!("{name}, in {unit}"), size / 1e6, size / base);
        }
    }
}

pub fn ignored<const FILES: usize>(world: &World) {
    let repository = &world.kept_repository(FILES);
    let data = &Path::new(repository).join("data");
    fs::write(Path::new(repository).join(".git/info/exclude"), "/data\n").unwrap();
    let shapes = [("no ignored folder", 0), ("50 GB in 50 files", 50), ("50 GB in 20,000 files", 20_000)];
    let side = |(name, files): (&'static str, u64)| {
        let folder = world.home.join(name);
        fs::create_dir(&folder).unwrap();
        for file in 0..files {
            File::create(folder.join(format!("{file}.csv"))).unwrap().set_len(50_000_000_000 / files).unwrap();
        }
        // Each side puts the last one's folder back, and starts with no points, so that nothing is copied yet.
        fs::write(folder.join("name"), name).unwrap();
        move |_| {
            if let Ok(last) = fs::read_to_string(data.join("name")) {
                fs::rename(data, world.home.join(last)).unwrap();
            }
            if files > 0 {
                fs::rename(&folder, data).unwrap();
            }
            let _ = fs::remove_dir_all(store(world));
            world.within(repository, world.lanekeeper(&["run", "--", "true"]))
        }
    };
    let sides = shapes.map(|shape| (shape.0, side(shape)));
    race(&format!("run -- true among {FILES} files"), 5, sides.iter().map(|(name, side)| runner(*name, side)));
    for (name, side) in &sides[1..] {
        let said = String::from_utf8(side(0).output().unwrap().stderr).unwrap();
        assert!(said.contains("leaves out data"), "{name} is not named as left out: {said}");
    }
}

/// Gives a file 2 KB that no other version has.
fn edit(repository: &str, file: usize, version: usize) -> Metadata {
    let mut random = fastrand::Rng::with_seed((file << 20 | version) as u64);
    let text: String = (0..64).map(|_| format!("line {:026}\n", random.u32(..))).collect();
    let path = Path::new(repository).join(format!("d{}/f{file}.txt", file / 100));
    fs::write(&path, text).and_then(|()| path.metadata()).unwrap()
}

fn store(world: &World) -> PathBuf {
    world.home.join(".local/state/lanekeeper/snapshots")
}

fn paths_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    entries.flat_map(|path| paths_in(&path).into_iter().chain([path])).collect()
}

/// From the log itself, since `timeline` would look at every file too.
fn count_points(world: &World) -> usize {
    let logs = paths_in(&store(world)).into_iter().filter(|path| path.ends_with("points"));
    logs.map(|log| fs::read_to_string(log).unwrap().lines().filter(|it| it.starts_with("{\"point\"")).count()).sum()
}

/// Of a process and the children that it has waited for. Linux counts it in hundredths of a second.
pub fn cpu_time(process: u32) -> Option<Duration> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let ticks = stat.rsplit_once(") ")?.1.split(' ').skip(11).take(4).map(|field| field.parse::<u64>().ok());
    Some(Duration::from_millis(10 * ticks.sum::<Option<u64>>()?))
}
