//! Checking seals, over a range and for each line of a file.

use std::process::Command;

use crate::generator::{self, Shape};
use crate::race::{race, report_memory, runner};
use crate::world::World;

fn history(world: &World, name: &str, shape: Shape) {
    world.sh(".", &format!("git init -q {name}"));
    generator::sealed_history(world.within(name, world.plain("git", &[])), shape);
    world.sh(name, "git tag start $(git rev-list --max-parents=0 main) && git reset -q --hard");
}

fn signed(shape: Shape) -> Shape {
    Shape { is_signed: true, ..shape }
}

fn lanekeeper(world: &World, repository: &str, arguments: &[&str]) -> Command {
    let mut command = world.within(repository, world.lanekeeper(arguments));
    command.env("LANEKEEPER_SEAL_KEY", generator::KEY);
    command
}

fn verify_in(world: &World, repository: &str) -> Command {
    lanekeeper(world, repository, &["verify", "start..main", "--require-seal"])
}

pub fn verify(world: &World) {
    history(world, "HMAC", Shape::usual(10_000));
    history(world, "Ed25519", signed(Shape::usual(10_000)));
    let patch_ids = runner("git log -p | git patch-id", |_| {
        world.within("HMAC", world.plain("sh", &["-c", "git log -p start..main | git patch-id"]))
    });
    let ours = ["HMAC", "Ed25519"].map(|name| runner(name, move |_| verify_in(world, name)));
    race("verify, 10,000 sealed commits", 7, [patch_ids].into_iter().chain(ours));
}

pub fn blame(world: &World) {
    let one_file = |commits| Shape { files: 1, lines: commits, ..Shape::usual(commits) };
    for (title, shape) in [
        ("one file of 200, among 10,000 commits", Shape::usual(10_000)),
        ("2,000 lines that all 2,000 commits change", one_file(2_000)),
        ("100 lines that all 100 commits change", one_file(100)),
    ] {
        let (name, file) = (format!("{}-commits", shape.commits), "src/part0/file0.rs");
        history(world, &name, signed(shape));
        world.sh(&name, "git gc --quiet --aggressive");
        let git = runner("git blame", |_| world.within(&name, world.plain("git", &["blame", file])));
        let ours = runner("lanekeeper blame", |_| lanekeeper(world, &name, &["blame", file]));
        race(&format!("blame with Ed25519 seals, {title}"), 15, [git, ours]);
    }
}

pub fn commits(world: &World) {
    let sizes = [("10,000 commits", 10_000), ("100,000 commits", 100_000)];
    sizes.iter().for_each(|(_, commits)| history(world, &commits.to_string(), signed(Shape::usual(*commits))));
    let verify = |commits: usize| verify_in(world, &commits.to_string());
    race("verify with Ed25519 seals", 3, sizes.map(|(name, commits)| runner(name, move |_| verify(commits))));
    sizes.iter().for_each(|(name, commits)| report_memory(&format!("verify, {name}"), &verify(*commits)));
}
