//! When lanekeeper itself is broken, reading goes on and everything else stops with the fix.

use super::shimmed;
use crate::sandbox::{Sandbox, Session};

#[track_caller]
fn fails_closed(session: &mut Session, fix: &str) {
    assert_eq!(session.sh("git status --short").ok().stderr, "");
    session.sh("git tag v1").exits(126).says(fix);
    assert_eq!(session.sh("git tag").ok().text(), "");
}

#[test]
fn a_damaged_or_newer_record_names_the_fix() {
    let sandbox = Sandbox::new();
    let mut session = sandbox.session(&[]);
    let record = format!("sessions/{}.json", session.sh("echo $LANEKEEPER_SESSION").text());
    for file in [record.as_str(), "journal/head"].map(|file| sandbox.state().join(file)) {
        let whole = sandbox.read(&file);
        sandbox.write(&file, &whole[..20]);
        fails_closed(&mut session, "move it aside");
        sandbox.write(&file, whole.replacen("\"version\":1", "\"version\":9", 1));
        fails_closed(&mut session, "upgrade lanekeeper");
        sandbox.write(&file, whole);
    }
    session.sh("git tag v1").ok();
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_names_the_fix() {
    let sandbox = Sandbox::new();
    let mut session = sandbox.session(&[]);
    session.sh("true").ok();
    let journal = sandbox.at(sandbox.state().join("journal"));
    journal.sh("mv 000000000000.jsonl aside && ln -s /dev/full 000000000000.jsonl").ok();
    fails_closed(&mut session, "free some space");
    journal.sh("mv aside 000000000000.jsonl").ok();
    session.sh("git tag v1 && lanekeeper log verify").ok();
}

#[test]
fn a_malformed_config_stops_a_persons_writes_and_not_their_reads() {
    let sandbox = Sandbox::new();
    let view = shimmed(&sandbox);
    sandbox.write(".lanekeeper.toml", "mode = ");
    view.sh("git status").ok();
    view.sh("git tag v1").exits(126).says(".lanekeeper.toml:1:");
    view.sh("sh -c 'echo mode = \\\"safe\\\" > .lanekeeper.toml' && git tag v1").ok();
}

#[test]
fn a_folder_that_is_no_repository_is_named() {
    let sandbox = Sandbox::empty();
    for args in [&["init"][..], &["verify"], &["lane", "new", "x"], &["run", "--lane", "x", "--", "true"]] {
        sandbox.lk(args).exits(2).says("not in a git repository");
    }
    sandbox.sh("git init -q ~").ok();
    sandbox.with_var("GIT_CEILING_DIRECTORIES", &sandbox.home).lk(&["init"]).exits(2).says("not in a git repository");
    sandbox.lk(&["check", "--", "ls"]).ok();
    sandbox.agent(&[], "touch made").ok();
}

#[test]
fn a_closed_pipe_is_no_error_and_only_terminals_get_colour() {
    let sandbox = Sandbox::new();
    for command in ["rules", "--help", "completions zsh", "check --batch </dev/null"] {
        let output = sandbox.sh(&format!("(sleep 0.1; lanekeeper {command}; echo $? >&2) | true"));
        assert_eq!(output.stderr, "0\n", "{command}");
    }
    let coloured = sandbox.with_var("TERM", "xterm");
    assert!(!coloured.lk(&["approve", "abc"]).exits(2).stderr.contains('\x1b'));
    assert!(coloured.terminal("lanekeeper approve abc").expect("no request").contains('\x1b'));
}
