//! What each door and command costs at the usual size.

use std::fs;

use crate::race::{race, report_memory, runner, time};
use crate::world::World;

const HEAD: [&str; 2] = ["rev-parse", "HEAD"];

pub fn shim(world: &World) {
    // This also runs in a sandbox, which cannot write in the home folder.
    let folders = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let [peers_shim, empty_shim] = folders.each_ref().map(|folder| folder.path().join("git"));
    let peer = world.find("agentic-git").map(|peer| {
        std::os::unix::fs::symlink(peer, &peers_shim).unwrap();
        runner("agentic-git, outside its sessions", |_| world.plain(&peers_shim, &HEAD))
    });
    // No shim can cost less than one that only starts git.
    let git = world.find("git").unwrap();
    let source = format!("#include <unistd.h>\nint main(int n, char **words) {{ return execv({git:?}, words); }}");
    fs::write(empty_shim.with_extension("c"), source).unwrap();
    world.sh(folders[1].path().to_str().unwrap(), "cc -O -static -o git git.c || cc -O -o git git.c");
    let sides = [
        runner("git", |_| world.plain("git", &HEAD)),
        runner("an empty shim", |_| world.plain(&empty_shim, &HEAD)),
        runner("lanekeeper", |_| world.guarded("git", &HEAD)),
    ];
    race("git rev-parse HEAD, in a session", 2000, sides.into_iter().chain(peer));
}

pub fn agent_hook(world: &World) {
    allowing(world, "a tier 0 line", "git status && git diff 2>&1 | tail -5");
    allowing(world, "a tier 1 line, with its point", "git status && cargo test 2>&1 | tail -5");
}

fn allowing(world: &World, title: &str, line: &str) {
    let payload = serde_json::json!({
        "session_id": "bench", "transcript_path": "/dev/null", "cwd": world.home.join("small"), "permission_mode": "default",
        "hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_use_id": "call",
        "tool_input": { "command": line },
    });
    let payload = &payload.to_string();
    let peer = |name: &'static str, set_up: &[&str], hook: &'static [&'static str]| {
        world.find(name)?;
        time(&mut world.plain(name, set_up));
        Some(runner(name, move |_| world.feeding(world.plain(name, hook), payload)))
    };
    let sides = [
        runner("cat", |_| world.feeding(world.plain("cat", &[]), payload)),
        runner("lanekeeper", |_| world.feeding(world.guarded("lanekeeper", &["hook", "claude"]), payload)),
    ];
    let peers = [
        peer("termaxa", &["init"], &["hook"]),
        peer("openmoat", &["init", "--hosts", "claude-code"], &["guard", "--host", "claude-code"]),
    ];
    let peers = peers.into_iter().flatten();
    race(&format!("Agent hook, allowing {title}"), 1000, sides.into_iter().chain(peers));
}

pub fn commit(world: &World) {
    const COMMIT: [&str; 3] = ["commit", "-qm", "Edit"];
    let staged = |folder: &str, round: usize| {
        world.sh(folder, &format!("echo {round} >> d0/f{}.txt && git add -u", round % 100))
    };
    let plain = |name: &'static str, set_up: &str| {
        world.repository(name, 100);
        world.sh(name, set_up);
        runner(name, move |round| {
            staged(name, round);
            world.within(name, world.plain("git", &COMMIT))
        })
    };
    let sealed = runner("lanekeeper", |round| {
        staged("small", round);
        world.guarded("git", &COMMIT)
    });
    time(&mut world.lanekeeper(&["init"]));
    let peers = [
        (
            "prek",
            "echo \"repos: [{repo: local, hooks: [{id: a, name: a, entry: 'true', language: system}]}]\" \
             > .pre-commit-config.yaml && git add -A && prek install",
        ),
        ("lefthook", "echo 'pre-commit: {commands: {none: {run: \"true\"}}}' > lefthook.yml && lefthook install"),
    ];
    let peers =
        peers.into_iter().filter(|(name, _)| world.find(name).is_some()).map(|(name, set_up)| plain(name, set_up));
    race("Sealed commit with every hook, in a session", 200, [plain("git", "true"), sealed].into_iter().chain(peers));
    time(&mut world.lanekeeper(&["verify", "HEAD~200..", "--require-seal"]));
}

pub fn configure(world: &World) {
    if world.find("autoconf").is_none() {
        return println!("./configure: not measured, since autoconf is not installed");
    }
    let checks = "AC_INIT([bench], [1])\nAC_PROG_CC\nAC_PROG_INSTALL\nAC_CONFIG_HEADERS([config.h])\n\
        AC_CHECK_HEADERS([fcntl.h limits.h locale.h netdb.h poll.h signal.h sys/time.h sys/wait.h termios.h absent.h])\n\
        AC_CHECK_FUNCS([dup2 fork getcwd memmove mkdir realpath select setenv socket strdup strtol absent])\n\
        AC_CHECK_SIZEOF([long])\nAC_TYPE_SIZE_T\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n";
    fs::write(world.home.join("small/configure.ac"), checks).unwrap();
    world.sh("small", "touch Makefile.in install-sh && autoheader && autoconf && git add -A && git commit -qm Build");
    let sides = [
        runner("plain", |_| world.plain("./configure", &[])),
        runner("lanekeeper run", |_| world.lanekeeper(&["run", "--", "./configure"])),
    ];
    let confined = runner("lanekeeper run --sandbox", |_| world.lanekeeper(&["run", "--sandbox", "--", "./configure"]));
    let can_confine = world.lanekeeper(&["run", "--sandbox", "--", "true"]).output().unwrap().status.success();
    race("autoconf ./configure", 15, sides.into_iter().chain(can_confine.then_some(confined)));
}

/// Set `LANEKEEPER_BENCH_LINES` to a file of real command lines.
pub fn batch(world: &World) {
    let Some(lines) = std::env::var_os("LANEKEEPER_BENCH_LINES").map(|file| fs::read_to_string(file).unwrap()) else {
        return println!("check --batch: not measured; set LANEKEEPER_BENCH_LINES to a file of command lines");
    };
    let mut times: Vec<_> =
        (0..9).map(|_| time(&mut world.feeding(world.lanekeeper(&["check", "--batch"]), &lines))).collect();
    times.sort();
    let count = lines.lines().count();
    println!("check --batch: {:.0} lines a second (median of 9, {count} lines)", count as f64 / times[4].as_secs_f64());
}

pub fn footprint(world: &World) {
    println!("Binary: {:.1} MB", fs::metadata(&world.binary).unwrap().len() as f64 / 1e6);
    report_memory("Shim and git rev-parse HEAD", &world.guarded("git", &HEAD));
    report_memory("Shim and rm of one file", &world.guarded("rm", &["d0/f0.txt"]));
}

pub fn lane_new(world: &World) {
    world.repository("large", 20_000);
    new_lanes(world, "large", "lane new, 20,000 files", 9);
}

pub fn new_lanes(world: &World, repository: &str, title: &str, rounds: usize) {
    let side = |name: &'static str, program: std::path::PathBuf, words: &'static [&'static str]| {
        runner(name, move |round| {
            // One side's writes must not be flushed on the other's time.
            world.sh(".", "sync");
            let mut command = world.within(repository, world.plain(&program, words));
            command.arg(if name == "git worktree add" {
                format!("../{repository}-{round}")
            } else {
                format!("{}-{round}", words[0])
            });
            command
        })
    };
    let sides = [
        side("git worktree add", "git".into(), &["worktree", "add", "-q"]),
        side("lanekeeper", world.binary.clone(), &["lane", "new"]),
    ];
    let peer = world.find("wt").map(|wt| side("worktrunk", wt, &["switch", "--create"]));
    race(title, rounds, sides.into_iter().chain(peer));
}

pub fn snapshot(world: &World) {
    world.repository("large", 20_000);
    let in_session = |repository: &str, words: &[&str]| {
        let mut command = world.tool_call(repository, &words.join(" "));
        command.env("LANEKEEPER_HOME", world.home.join(format!("{repository}-state")));
        command
    };
    world.sh(".", "mkdir -p .config/lanekeeper");
    // Points have rows of their own. A release that has none does not know the key.
    let has_points = world.sh(".", "\"$BENCH_BINARY\" --help").contains("timeline");
    let config = ["mode = 'local-auto'\n", if has_points { "snapshots.timeline = false\n" } else { "" }].concat();
    fs::write(world.home.join(".config/lanekeeper/config.toml"), config).unwrap();
    let remove = |name: &'static str, repository: &'static str| {
        runner(name, move |round| {
            fs::write(world.home.join(repository).join("d0/f0.txt"), round.to_string()).unwrap();
            in_session(repository, &["rm", "d0/f0.txt"])
        })
    };
    race(
        "Judging and saving for rm one-file",
        300,
        [remove("among 100 files", "small"), remove("among 20,000 files", "large")],
    );

    let edit = |round: usize| {
        world.sh("large", &format!("for n in 1 2 3 4 5 6 7 8 9 10; do echo {round} >> d$n/f${{n}}00.txt; done"))
    };
    let status = runner("git status", |_| world.within("large", world.plain("git", &["status"])));
    let save = runner("lanekeeper", |round| {
        edit(round);
        in_session("large", &["git", "reset", "--hard"])
    });
    race("Judging and saving 10 edits among 20,000 files", 30, [status, save]);
    let saved = world.sh("large", "LANEKEEPER_HOME=~/large-state \"$BENCH_BINARY\" snapshots --json");
    assert!(saved.contains("reset --hard"), "nothing was saved");
}
