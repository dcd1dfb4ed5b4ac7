//! Each cost as a ratio to the plain way of doing the same work, with both sides interleaved in one run.
//!
//! Start it with `benches/run`. A row that needs a session runs this program again under `lanekeeper run`.

mod everyday;
#[path = "../../tests/it/provenance/generator.rs"]
mod generator;
mod lanes;
mod provenance;
mod race;
mod remote;
mod replay;
mod sandbox;
mod scale;
mod timeline;
mod world;

use world::World;

struct Row {
    name: &'static str,
    run: fn(&World),
    /// The flags of the session that it needs.
    session: Option<&'static [&'static str]>,
}

const fn outside(name: &'static str, run: fn(&World)) -> Row {
    Row { name, run, session: None }
}

const fn inside(name: &'static str, run: fn(&World)) -> Row {
    Row { name, run, session: Some(&[]) }
}

const ROWS: [Row; 30] = [
    inside("shim", everyday::shim),
    inside("hook", everyday::agent_hook),
    inside("commit", everyday::commit),
    outside("configure", everyday::configure),
    outside("batch", everyday::batch),
    inside("footprint", everyday::footprint),
    outside("lane-new", everyday::lane_new),
    outside("snapshot", everyday::snapshot),
    outside("verify", provenance::verify),
    outside("blame", provenance::blame),
    outside("sandbox-start", sandbox::start),
    Row { name: "sandbox-shim", run: everyday::shim, session: Some(&["--sandbox"]) },
    outside("sandbox-clone", sandbox::clone),
    outside("many-lanes", lanes::hundred),
    outside("remote-send", remote::second_lane),
    outside("remote-list", remote::list),
    outside("scale-journal", scale::journal),
    outside("scale-lanes", scale::lanes),
    outside("scale-deletes", scale::deletes),
    outside("scale-files", scale::files),
    outside("scale-commits", provenance::commits),
    outside("scale-replay", replay::transcripts),
    outside("timeline-point-20k", timeline::point::<20_000>),
    outside("timeline-idle-20k", timeline::idle::<20_000>),
    outside("timeline-room-20k", timeline::room::<20_000>),
    outside("timeline-ignored-20k", timeline::ignored::<20_000>),
    outside("timeline-point-200k", timeline::point::<200_000>),
    outside("timeline-idle-200k", timeline::idle::<200_000>),
    outside("timeline-room-200k", timeline::room::<200_000>),
    outside("timeline-ignored-200k", timeline::ignored::<200_000>),
];

fn main() {
    let words: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    if let [flag, name] = &words[..]
        && flag == "--inside"
    {
        let world = World::of_this_session();
        return ROWS.iter().filter(|row| row.name == name).for_each(|row| (row.run)(&world));
    }
    for row in ROWS.iter().filter(|row| words.is_empty() || words.iter().any(|word| row.name.contains(word))) {
        let world = World::new();
        println!("[{}]", row.name);
        if let Some(flags) = row.session {
            let mut session = world.lanekeeper(&[&["run", "--mode", "local-auto"], flags, &["--"]].concat());
            let status = session.arg(std::env::current_exe().unwrap()).args(["--inside", row.name]).status().unwrap();
            assert!(status.success(), "{} failed", row.name);
        } else {
            (row.run)(&world);
        }
    }
}
