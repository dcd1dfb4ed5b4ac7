//! The shim stops what is dangerous, and is otherwise not there.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};

use rustix::process::{Pid, Signal, kill_process};

use super::{diverged, shimmed, with_dropdb};
use crate::sandbox::{BINARY, Output, Sandbox, eventually};

#[test]
fn dangerous_commands_stop_with_a_reason_and_change_nothing() {
    let sandbox = diverged();
    sandbox.write("src/lib.rs", "// edited\n");
    let state =
        || sandbox.sh("git status --short; git rev-parse HEAD; git ls-remote origin; cat src/lib.rs").ok().text();
    let before = state();
    for line in [
        "git reset --hard",
        "rm -rf src",
        "git push --force",
        "git commit -am x --no-verify",
        "v=git; \"$v\" push --no-verify",
    ] {
        sandbox.agent(&[], line).exits(126).says("reason:").says("safer:").says("lanekeeper approve ");
    }
    assert_eq!(state(), before);
}

#[test]
fn allowed_commands_are_silent() {
    let sandbox = Sandbox::new();
    sandbox.write("target/out", "").write("notes.txt", "n");
    let output = sandbox.agent(&[], "git status --short && rm -rf target notes.txt && sh -c 'echo built'");
    assert_eq!((&*output.ok().stdout, &*output.stderr), ("?? notes.txt\nbuilt\n", ""));
}

#[test]
fn a_script_cannot_hide_what_it_deletes() {
    let sandbox = Sandbox::new();
    sandbox.stub("rm", "touch \"$HOME/ran\"").write("t.sh", "trap 'rm -rf \"$HOME\"' EXIT\n");
    sandbox.agent(&["--mode", "allow-all"], "sh t.sh").says("stopped `rm -rf");
    assert!(!sandbox.home.join("ran").exists());
}

#[test]
fn shells_judge_their_c_string() {
    let sandbox = Sandbox::new();
    for shell in ["sh -c", "bash -c", "bash -lc", "bash -c -l", "bash -e -o pipefail -c"] {
        sandbox.agent(&[], &format!("{shell} 'touch ran; /bin/rm -rf src'")).exits(126);
        assert_eq!(sandbox.agent(&[], &format!("{shell} 'echo \"$0 $1\"' zero one")).ok().text(), "zero one");
    }
    assert!(sandbox.path("src").exists() && !sandbox.path("ran").exists());
    assert_eq!(sandbox.agent(&["--mode", "suggest"], "echo 'echo read' | sh").ok().text(), "read");
}

#[test]
fn the_real_program_gets_the_pid_the_bytes_and_the_signals() {
    let sandbox = Sandbox::new();
    sandbox.stub("rsync", "printf '%s %s' $$ \"$1\" > seen.new; mv seen.new seen; exec sleep 100");
    let view = shimmed(&sandbox).with_var("CODEX_THREAD_ID", "t");
    let mut child = view.command("rsync").arg(OsStr::from_bytes(b"\xff\n")).spawn().unwrap();
    eventually("the stub starts", || sandbox.path("seen").exists());
    assert_eq!(
        std::fs::read(sandbox.path("seen")).unwrap(),
        [format!("{} ", child.id()).as_bytes(), b"\xff\n"].concat()
    );
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(Signal::TERM.as_raw()));
}

#[test]
fn argv0_streams_and_status_are_unchanged() {
    let sandbox = Sandbox::new();
    let view = shimmed(&sandbox).with_var("CODEX_THREAD_ID", "t");
    let named = Output::of(view.command("bash").arg0("other").args(["-c", "echo $0; exit 7"]));
    assert_eq!(named.exits(7).text(), "other");
    view.sh("sh -c 'true 3<&0' <&- 2>/dev/null || echo closed").says("closed");
    assert_eq!(view.sh("trap '' PIPE; sh -c 'kill -PIPE $$; echo ignored'").ok().text(), "ignored");
    assert_eq!(view.sh("sh -c 'kill -PIPE $$; echo ignored'; echo $?").ok().text(), "141");
    view.terminal("sh -c 'test -t 0 && test -t 1 && echo at-a-terminal'").expect("at-a-terminal");
}

#[test]
fn run_passes_on_signals_and_status() {
    let sandbox = Sandbox::new();
    sandbox.agent(&[], "exit 9").exits(9);
    sandbox.lk(&["run", "--", "no-such-program"]).exits(127).says("command not found");
    let mut run =
        sandbox.command(BINARY).args(["run", "--", "/bin/sh", "-c", "touch up; exec sleep 100"]).spawn().unwrap();
    eventually("the command starts", || sandbox.path("up").exists());
    kill_process(Pid::from_child(&run), Signal::TERM).unwrap();
    assert_eq!(run.wait().unwrap().signal(), Some(Signal::TERM.as_raw()));
    assert_eq!(sandbox.lk(&["session", "list", "--json"]).json()[2]["state"], "ended");
}

#[test]
fn two_copies_on_path_reach_the_real_program_once() {
    let sandbox = with_dropdb();
    sandbox.sh(&format!("for v in v1 v2; do mkdir ../$v && cp '{BINARY}' ../$v/dropdb; done")).ok();
    sandbox.with_path("../v2").with_path("../v1").sh("dropdb shop").ok();
    assert_eq!(sandbox.read("../runs"), "shop\n");
}

#[test]
fn a_version_manager_that_calls_back_is_passed_over() {
    let sandbox = Sandbox::new();
    sandbox.stub("npm", "echo real \"$@\"; [ \"$1\" != test ] || npm --version");
    let drops_itself = "echo manager; PATH=$(echo \"$PATH\" | sed 's|[^:]*/manager:||') exec npm \"$@\"";
    for manager in [drops_itself, "echo manager; exec npm \"$@\"", "echo manager; npm \"$@\""] {
        sandbox.script("../manager/npm", manager);
        assert_eq!(sandbox.with_path("../manager").agent(&[], "npm ls").ok().text(), "manager\nreal ls");
    }
    let nested = sandbox.with_path("../manager").agent(&[], "npm test");
    assert_eq!(nested.ok().text(), "manager\nreal test\nmanager\nreal --version");
}

#[test]
fn a_program_that_only_calls_the_shim_back_ends_in_an_error() {
    let sandbox = Sandbox::new();
    sandbox.user_config("[shims]\nadd = ['looper']").stub("looper", "exec looper \"$@\"");
    sandbox.agent(&[], "looper").exits(126).says("keeps calling lanekeeper's shim back");
}

#[test]
fn shims_exist_only_for_installed_programs_and_follow_the_config() {
    let sandbox = with_dropdb();
    sandbox.user_config("[shims]\nadd = ['just', 'absent']\nremove = ['dropdb']").stub("just", "true");
    let view = shimmed(&sandbox);
    let has = |name: &str| sandbox.state().join("shims").join(name).exists();
    assert_eq!(["git", "just", "absent", "dropdb", "cat"].map(has), [true, true, false, false, false]);
    std::fs::remove_file(sandbox.root.join("bin/just")).unwrap();
    view.sh("just").exits(127).says("install just");
}

#[test]
fn a_changed_home_or_a_cleared_environment_is_still_guarded() {
    let sandbox = Sandbox::new();
    for prefix in
        ["HOME=/nonexistent", "LANEKEEPER_HOME=$TMPDIR/other", "env -i PATH=\"$PATH\"", "env -u LANEKEEPER_SESSION"]
    {
        sandbox
            .agent(&[], &format!("{prefix} git status && {prefix} rm -rf src"))
            .exits(126)
            .says("lanekeeper approve");
    }
}

#[test]
fn tier_0_writes_nothing() {
    let sandbox = Sandbox::new();
    let mut session = sandbox.session(&[]);
    session.sh("true").ok();
    let state = || sandbox.at(sandbox.state()).sh("find . -type f | sort | xargs cksum").ok().text();
    let before = state();
    session.sh("git rev-parse HEAD && git status && git log -1").ok();
    assert_eq!(state(), before);
}

#[test]
fn an_agent_is_never_asked_at_a_terminal() {
    let sandbox = Sandbox::new();
    let mut terminal = sandbox.terminal("lanekeeper run -- rm -rf src; echo status=$?");
    assert!(terminal.expect("status=126").contains("lanekeeper approve"));
}

#[test]
fn a_person_is_asked_at_tier_3_and_only_where_there_is_a_config() {
    let sandbox = with_dropdb().with_origin();
    let view = shimmed(&sandbox);
    view.sh("dropdb ungoverned").ok();
    sandbox.write(".lanekeeper.toml", "mode = 'suggest'");
    view.sh("git commit -q --allow-empty -m Mine && git push -q").ok();
    for (answer, code) in [("n\n", 126), ("y\n", 0)] {
        let mut terminal = view.terminal(&format!("dropdb answered-{}", answer.trim()));
        terminal.expect("Run it? [y/N]");
        terminal.press(answer);
        assert_eq!(terminal.code(), Some(code));
    }
    // Nobody may be watching a terminal whose stdin is a pipe.
    view.terminal("echo y | dropdb piped").expect("lanekeeper approve");
    let id = view.sh("dropdb later").exits(126).request();
    view.person(&["approve", &id, "--yes"]).ok();
    view.sh("dropdb later").ok();
    assert_eq!(sandbox.read("../runs"), "ungoverned\nanswered-y\nlater\n");
}
