//! What the sandbox and its lanes add.

use crate::everyday::new_lanes;
use crate::race::{race, runner};
use crate::world::World;

pub fn start(world: &World) {
    let sides = [
        runner("run", |_| world.lanekeeper(&["run", "--", "true"])),
        runner("run --sandbox", |_| world.lanekeeper(&["run", "--sandbox", "--", "true"])),
    ];
    race("A session of `true`", 200, sides);
}

pub fn clone(world: &World) {
    world.repository("large", 20_000);
    world.sh(".", "mkdir -p .config/lanekeeper && echo \"lanes.provider = 'clone'\" > .config/lanekeeper/config.toml");
    new_lanes(world, "large", "lane new --provider clone, 20,000 files", 9);
}
