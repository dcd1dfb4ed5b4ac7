//! The same costs at ten times the usual size.

use std::fs::{self, File};
use std::io::{BufWriter, Write};

use sha2::{Digest, Sha256};

use crate::everyday;
use crate::race::{race, runner, time};
use crate::world::World;

/// A state folder whose journal has this many entries, written from the documented format.
fn fill_journal(world: &World, name: &str, entries: u64) {
    const PER_SEGMENT: u64 = 25_000;
    let folder = world.home.join(name).join("journal");
    fs::create_dir_all(&folder).unwrap();
    let (mut hash, mut length) = (String::new(), 0);
    for before in (0..entries).step_by(PER_SEGMENT as usize) {
        let mut file = BufWriter::new(File::create(folder.join(format!("{before:012}.jsonl"))).unwrap());
        length = 0;
        for seq in before + 1..=entries.min(before + PER_SEGMENT) {
            let body = format!(
                r#"{{"version":1,"seq":{seq},"time":"2026-01-01T00:00:00.000Z","event":"decision","door":"shim","tier":1,"decision":"allow","command":"rm -f out/{seq}.o""#
            );
            hash = hex::encode(Sha256::new().chain_update(&hash).chain_update(&body).finalize());
            let line = format!("{body},\"hash\":\"{hash}\"}}\n");
            length += line.len();
            file.write_all(line.as_bytes()).unwrap();
        }
    }
    let head = serde_json::json!({
        "version": 1, "dropped": { "seq": 0, "hash": "" }, "last": { "seq": entries, "hash": hash },
        "segment": (entries - 1) / PER_SEGMENT * PER_SEGMENT, "length": length,
    });
    fs::write(folder.join("head"), head.to_string()).unwrap();
}

pub fn journal(world: &World) {
    let sizes = [("100,000 entries", 100_000), ("1,000,000 entries", 1_000_000)];
    sizes.iter().for_each(|(name, entries)| fill_journal(world, name, *entries));
    world.sh(".", "sync");
    for (title, rounds, words) in [
        ("A session with one journaled command", 100, &["run", "--", "rm", "-f", "absent"][..]),
        ("log", 50, &["log"]),
        ("log verify", 5, &["log", "verify"]),
    ] {
        let side = |(name, _): (&'static str, u64)| {
            runner(name, move |_| {
                let mut command = world.lanekeeper(words);
                command.env("LANEKEEPER_HOME", world.home.join(name));
                command
            })
        };
        race(title, rounds, sizes.map(side));
    }
}

pub fn lanes(world: &World) {
    let sizes = [("10 lanes", "few", 10), ("100 lanes", "many", 100)];
    for (_, repository, lanes) in sizes {
        world.repository(repository, 100);
        (0..lanes).for_each(|lane| {
            _ = time(&mut world.within(repository, world.lanekeeper(&["lane", "new", &format!("l{lane}")])))
        });
    }
    for (title, words) in [
        ("lane list", &["lane", "list"][..]),
        (
            "A session in a lane with one commit",
            &["run", "--lane", "l0", "--", "git", "commit", "--allow-empty", "-m", "x"],
        ),
    ] {
        race(
            title,
            20,
            sizes.map(|(name, repository, _)| runner(name, move |_| world.within(repository, world.lanekeeper(words)))),
        );
    }
}

pub fn files(world: &World) {
    let sizes = [("20,000 files", "large", 20_000), ("200,000 files", "huge", 200_000)];
    sizes.iter().for_each(|(_, repository, files)| world.repository(repository, *files));
    for (title, rounds, script) in [
        ("A session with rm of one file", 30, "echo $$ > note && rm note"),
        ("A session with a sealed commit", 9, "echo $$ >> d0/f0.txt && git commit -qam x"),
        ("A session with a saved git reset --hard", 9, "echo $$ >> d0/f0.txt && git reset -q --hard"),
    ] {
        let session = move || world.lanekeeper(&["run", "--mode", "local-auto", "--", "/bin/sh", "-c", script]);
        race(
            title,
            rounds,
            sizes.map(|(name, repository, _)| runner(name, move |_| world.within(repository, session()))),
        );
    }
    everyday::new_lanes(world, "huge", "lane new, 200,000 files", 3);
}

/// Each side gets fresh files, and a session's start and end are on lanekeeper's time.
pub fn deletes(world: &World) {
    const EACH: &str = r"find m -type f -exec rm {} \;";
    for (files, delete) in [(500, EACH), (5000, EACH), (50_000, "rm -r m")] {
        let fill = move |round: usize| {
            let folder = world.home.join("small/m");
            fs::create_dir_all(&folder).unwrap();
            (0..files).for_each(|file| {
                fs::write(folder.join(format!("f{file}")), format!("{files} {round} {file}")).unwrap()
            });
            world.sh(".", "sync");
        };
        let session = ["run", "--mode", "local-auto", "--", "/bin/sh", "-c", delete];
        let sides = [
            runner("bare", |round| {
                fill(round);
                world.plain("sh", &["-c", delete])
            }),
            runner("lanekeeper run", |round| {
                fill(round);
                world.lanekeeper(&session)
            }),
        ];
        race(&format!("{delete}, {files} files"), 3, sides);
    }
}
