//! `replay` on a transcript of a gigabyte.

use std::fs::File;
use std::io::{BufWriter, Write};

use serde_json::json;

use crate::race::{race, report_memory, runner};
use crate::world::World;

/// Claude Code's rows, with 10 kB of output after each call.
fn write_transcript(world: &World, name: &str, calls: usize) {
    let lines = ["git status", "cargo test 2>&1 | tail -5", "grep -rn line d0", "git push origin fix"];
    let (cwd, output) = (world.home.join("shop"), "one line of \"output\", 40 bytes long\n".repeat(250));
    let result =
        json!({"type": "user", "cwd": cwd, "message": {"content": [{"type": "tool_result", "content": output}]}});
    let (mut file, result) = (BufWriter::new(File::create(world.home.join(name)).unwrap()), result.to_string());
    for (number, line) in (0..calls).zip(lines.iter().cycle()) {
        let call = json!({"type": "tool_use", "id": format!("toolu_{number:024}"), "name": "Bash", "input": {"command": line}});
        writeln!(file, "{}\n{result}", json!({"type": "assistant", "cwd": cwd, "message": {"content": [call]}}))
            .unwrap();
    }
}

pub fn transcripts(world: &World) {
    let sizes = [("100 MB", 10_000), ("1 GB", 100_000)];
    world.repository("shop", 100);
    sizes.iter().for_each(|(name, calls)| write_transcript(world, name, *calls));
    let replay = |name| world.within("shop", world.lanekeeper(&["replay", &format!("../{name}")]));
    race("replay", 3, sizes.map(|(name, _)| runner(name, move |_| replay(name))));
    sizes.iter().for_each(|(name, _)| report_memory(&format!("replay, {name}"), &replay(name)));
}
