//! Caps, pruning, and saves that cannot finish.

use super::*;
use crate::sandbox::{BINARY, can_trace, eventually};

fn contents(sandbox: &Sandbox) -> Vec<u64> {
    let stored = fs::read_dir(sandbox.state().join("snapshots/contents")).into_iter().flatten();
    stored.flatten().filter_map(|entry| Some(entry.metadata().ok()?.len())).collect()
}

/// Points would hold the same files first.
fn without_points() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.user_config("snapshots.timeline = false");
    sandbox
}

fn sparse_file(sandbox: &Sandbox, name: &str, size: u64) {
    fs::File::create(sandbox.path(name)).unwrap().set_len(size).unwrap();
}

#[test]
fn a_huge_file_is_uncovered_and_nothing_is_written() {
    let sandbox = without_points();
    sparse_file(&sandbox, "big.dat", 12 << 30);
    for discard in ["git clean -fd", "rm big.dat"] {
        sandbox.agent(LOCAL_AUTO, discard).exits(126).says("no snapshot covers big.dat (12.0 GiB, past the cap");
    }
    assert!(sandbox.path("big.dat").exists());
    assert!(!sandbox.state().join("snapshots").exists());
}

#[test]
fn an_approval_saves_what_fits() {
    let sandbox = Sandbox::new();
    sandbox.user_config("[snapshots]\nmax_snapshot = \"1 KB\"").write("notes", "mine").write("data", [0; 999]);
    approved(&sandbox, "git clean -f");
    undo(&sandbox).exits(1).says("not restored: data");
    assert_eq!(sandbox.read("notes"), "mine");
}

#[test]
fn content_is_stored_once() {
    let sandbox = Sandbox::new();
    sandbox.write("one", "same").write("two", "same").agent(&[], "rm one; rm two").ok();
    assert_eq!((snapshots(&sandbox).len(), contents(&sandbox)), (2, vec![4]));
}

#[test]
fn each_rm_of_a_find_finds_its_file_without_reading_the_whole_snapshot() {
    let sandbox = Sandbox::new();
    if !can_trace(&sandbox) {
        return;
    }
    (0..40).for_each(|name| _ = sandbox.write(format!("many/{name}"), format!("{name}")));
    let line = r"strace -f -e trace=openat -o ../trace find many -type f -exec rm {} \;";
    sandbox.agent(LOCAL_AUTO, line).ok();
    let trace = sandbox.read("../trace");
    let opened = |ending| trace.lines().filter(|call| call.contains("/records/") && call.contains(ending)).count();
    assert_eq!([opened(".json\", O_RDONLY"), opened(".digests\", O_RDONLY")], [0, 40]);
    assert_eq!(snapshots(&sandbox).len(), 1);
    undo(&sandbox).ok();
    assert!((0..40).all(|name| sandbox.read(format!("many/{name}")) == name.to_string()));
}

#[test]
fn later_doors_write_nothing_unless_something_has_changed() {
    let sandbox = Sandbox::new();
    sandbox.write("one", "1").write("two", "2").write("README.md", "edited");
    sandbox.agent(LOCAL_AUTO, "sh -c 'rm one && rm two && git reset --hard'").ok();
    assert_eq!(snapshots(&sandbox).len(), 1);
    undo(&sandbox).ok();
    assert_eq!([sandbox.read("one"), sandbox.read("two"), sandbox.read("README.md")], ["1", "2", "edited"]);

    sandbox.agent(LOCAL_AUTO, "sh -c 'echo more >> one && rm one'").ok();
    undo(&sandbox).ok();
    assert_eq!(sandbox.read("one"), "1more\n");
}

#[test]
fn a_door_that_cannot_write_relies_on_what_an_earlier_one_saved() {
    let sandbox = Sandbox::new().unprivileged();
    sandbox.write("README.md", "edited").write("notes", "mine");
    let mut session = sandbox.session(LOCAL_AUTO);
    // The shell's door saves for the whole line, though the reset never runs.
    session.sh("sh -c 'test -e never && git reset --hard; true'").ok();
    sandbox.sh("chmod -R a-w ~/.local/state").ok();
    let [reset, clean] = ["git reset --hard", "git clean -f"].map(|discard| session.sh(discard));
    sandbox.sh("chmod -R u+w ~/.local/state").ok();
    reset.ok();
    clean.exits(126);
    undo(&sandbox).ok();
    assert_eq!([sandbox.read("README.md"), sandbox.read("notes")], ["edited", "mine"]);
}

#[test]
fn a_save_that_finds_no_room_stops_the_command() {
    let sandbox = without_points();
    sandbox.write("small", "small").write("large", vec![7; 3 << 20]);
    let before = state(&sandbox);
    // A limit on the size of files fails a write as a full disk does, and needs no privilege.
    sandbox.agent(LOCAL_AUTO, "trap '' XFSZ; ulimit -f 512; git clean -f").exits(126).says("Saving it failed");
    assert_state(&sandbox, &before, "after a failed save");
    assert_eq!(contents(&sandbox), [0; 0], "half a snapshot is cleared away");
    round_trip(&sandbox, LOCAL_AUTO, "git clean -f");
}

#[test]
fn a_save_that_is_killed_leaves_the_files_and_a_usable_store() {
    let sandbox = without_points();
    sandbox.write("notes", "mine");
    sparse_file(&sandbox, "large", 200 << 20);
    let script = "echo $$ > ../pid; exec rm notes large";
    let mut run = sandbox.command(BINARY).args(["run", "--", "/bin/sh", "-c", script]).spawn().unwrap();
    eventually("the copy begins", || !contents(&sandbox).is_empty());
    let pid = rustix::process::Pid::from_raw(sandbox.read("../pid").trim().parse().unwrap()).unwrap();
    rustix::process::kill_process(pid, rustix::process::Signal::KILL).unwrap();
    assert!(!run.wait().unwrap().success());

    assert_eq!(fs::metadata(sandbox.path("large")).unwrap().len(), 200 << 20);
    assert!(snapshots(&sandbox).is_empty());
    sandbox.sh("rm large").ok();
    round_trip(&sandbox, &[], "rm notes");
    sandbox.lk(&["snapshots", "prune"]).ok();
    assert_eq!(contents(&sandbox), [4]);
}

#[test]
fn trivial_deletes_push_out_neither_work_nor_the_bare_undo() {
    let sandbox = Sandbox::new();
    sandbox.user_config("[snapshots]\nmax_total = \"200 KB\"").write("README.md", "valuable");
    let churn = "for n in $(seq 80); do head -c 5000 /dev/urandom > conftest; rm conftest; done";
    sandbox.agent(LOCAL_AUTO, &format!("git reset --hard; {churn}")).ok();
    assert!(contents(&sandbox).iter().sum::<u64>() <= 200_000);
    sandbox.lk(&["snapshots"]).ok().says("more of scratch files").says("git reset --hard");
    undo(&sandbox).ok().says("Passing over");
    assert_eq!(sandbox.read("README.md"), "valuable");
}

#[test]
fn pruning_by_age_removes_records_and_contents() {
    let sandbox = Sandbox::new();
    sandbox.agent(&[], "rm README.md").ok();
    assert_eq!(sandbox.lk(&["snapshots", "prune", "--json"]).ok().json()["kept"], 1);
    sandbox.agent(ALLOW_ALL, "lanekeeper snapshots prune --older-than 0s").exits(2);
    sandbox.lk(&["snapshots", "prune", "--older-than", "0s"]).ok().says("Removed 1");
    assert!(snapshots(&sandbox).is_empty() && contents(&sandbox).is_empty());
}

#[test]
fn damaged_content_is_reported_and_never_restored() {
    let sandbox = Sandbox::new();
    sandbox.write("one", "first").write("two", "second").agent(&[], "rm one two").ok();
    sandbox.sh("echo FIRS > $(grep -l first ~/.local/state/lanekeeper/snapshots/contents/*) && echo now > one").ok();
    undo(&sandbox).exits(1).says("is damaged");
    assert_eq!([sandbox.read("one"), sandbox.read("two")], ["now\n", "second"]);
}

#[test]
fn saves_that_race_with_each_other_and_with_pruning_all_hold() {
    let sandbox = Sandbox::new();
    let racers = "for n in $(seq 30); do echo $n > f$n; done; for n in $(seq 30); do rm f$n & done; wait";
    std::thread::scope(|scope| {
        scope.spawn(|| (0..10).for_each(|_| _ = sandbox.lk(&["snapshots", "prune"]).ok()));
        sandbox.agent(&[], racers).ok();
    });
    for n in 1..=30 {
        sandbox.lk(&["undo", "--yes", &format!("f{n}")]).ok();
        assert_eq!(sandbox.read(format!("f{n}")), format!("{n}\n"));
    }
}

#[test]
fn a_point_that_finds_no_room_leaves_nothing_and_stops_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("a-small", "small").write("large", vec![7; 3 << 20]);
    let before = state(&sandbox);
    sandbox.sh("trap '' XFSZ; ulimit -f 512; lanekeeper run -- true").ok().says("no point was taken");
    assert_state(&sandbox, &before, "after a failed point");
    assert!(contents(&sandbox).is_empty() && points(&sandbox).is_empty());
    sandbox.agent(&[], ": > large").ok();
    sandbox.lk(&["undo", "--yes", "--to", "start"]).ok();
    assert_state(&sandbox, &before, "once there is room");
}

#[test]
fn a_point_that_is_killed_leaves_the_files_and_a_usable_store() {
    let sandbox = Sandbox::new();
    sparse_file(&sandbox, "large", 200 << 20);
    let mut run = sandbox.command(BINARY).args(["run", "--", "true"]).spawn().unwrap();
    eventually("the copy begins", || !contents(&sandbox).is_empty());
    run.kill().unwrap();
    assert!(!run.wait().unwrap().success());

    assert_eq!(fs::metadata(sandbox.path("large")).unwrap().len(), 200 << 20);
    sandbox.write("notes", "mine").sh("rm large").ok();
    sandbox.agent(&[], ": > notes").ok();
    sandbox.lk(&["undo", "--yes", "--to", "start"]).ok();
    assert_eq!(sandbox.read("notes"), "mine");
}
