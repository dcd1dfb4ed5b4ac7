//! Signalling what an earlier call started. Only Linux shows enough of other processes.
#![cfg(target_os = "linux")]

use std::net::{TcpListener, TcpStream};
use std::process::Child;

use rustix::process::{Pid, Signal, kill_process};

use super::{assert_tiers, session};
use crate::sandbox::{BINARY, Output, Sandbox, Session, eventually, skip};

/// Ends a process that a test started.
struct Started(Pid, Option<Child>);

impl Drop for Started {
    fn drop(&mut self) {
        if is_running(self.0) {
            let _ = kill_process(self.0, Signal::KILL);
        }
        let _ = self.1.as_mut().map(Child::wait);
    }
}

fn is_running(pid: Pid) -> bool {
    std::fs::read(format!("/proc/{}/cmdline", pid.as_raw_pid())).is_ok_and(|words| !words.is_empty())
}

/// Starts a command whose parent then ends, as that of a client's call does.
fn in_background(sandbox: &Sandbox, session: &mut Session, command: &str, pid_file: &str) -> Started {
    session.sh(&format!("({command} >/dev/null 2>&1 & echo $! > {pid_file})")).ok();
    Started(Pid::from_raw(sandbox.read(pid_file).trim().parse().unwrap()).unwrap(), None)
}

/// A program that only waits, under a name that nothing else on the machine has.
fn sleeper(sandbox: &Sandbox, kind: &str) -> String {
    let name = format!("{kind}{:08x}", fastrand::u32(..));
    sandbox
        .sh(&format!("printf '#!/bin/sh\\nread line < ~/never\\n' > ../../bin/{name}; chmod +x ../../bin/{name}"))
        .ok();
    sandbox.sh("[ -p ~/never ] || mkfifo ~/never").ok();
    name
}

fn wait_for_name(process: &Started, name: &str) {
    let file = format!("/proc/{}/comm", process.0.as_raw_pid());
    eventually(name, || std::fs::read_to_string(&file).is_ok_and(|found| found.trim() == name));
}

#[test]
fn its_own_may_be_signalled_by_id_or_name_and_no_other() {
    let sandbox = Sandbox::new();
    let [mine, theirs, rival] = ["own", "other", "rival"].map(|kind| sleeper(&sandbox, kind));
    let person = sandbox.command(sandbox.root.join("bin").join(&theirs)).spawn().unwrap();
    let person = Started(Pid::from_child(&person), Some(person));
    let (mut session, mut another) = (session(&sandbox), session(&sandbox));
    let own = in_background(&sandbox, &mut session, &mine, ".pid");
    let rivals = in_background(&sandbox, &mut another, &rival, "rival.pid");
    [(&own, &mine), (&person, &theirs), (&rivals, &rival)].into_iter().for_each(|(it, name)| wait_for_name(it, name));
    let (own_id, their_id) = (own.0.as_raw_pid(), person.0.as_raw_pid());
    sandbox.write("their.pid", their_id.to_string());
    let run = session.sh("echo $PPID").text();
    let cases = [
        (1, format!("kill {own_id}")),
        (1, format!("kill -9 -- -{own_id}")),
        (1, "kill $(cat .pid) && rm .pid".into()),
        (1, "pid=$(< .pid); kill -TERM \"$pid\"".into()),
        (1, "xargs kill < .pid".into()),
        (1, format!("pkill -9 {mine}")),
        (1, format!("pkill -f 'bin/{mine}$'")),
        (1, format!("killall -TERM {mine}")),
        (1, format!("pgrep -x {mine} | head -1 | xargs kill")),
        (1, format!("kill $(pidof {mine})")),
        (2, format!("kill {their_id}")),
        (2, format!("kill {own_id} {their_id}")),
        (2, format!("kill {run}")),
        (2, "kill $(cat their.pid)".into()),
        (3, "rm -rf $(< their.pid)".into()),
        (2, "kill $(cat rival.pid)".into()),
        (2, "kill $(cat .pid their.pid)".into()),
        (2, format!("echo {their_id} > .pid; kill $(cat .pid)")),
        (2, format!("pkill '{mine}|{theirs}'")),
        (2, format!("pkill -v {mine}")),
        (2, format!("killall {mine} {rival}")),
        (2, format!("ssh host kill {own_id}")),
    ];
    let cases: Vec<_> = cases.iter().map(|(tier, line)| (*tier, line.as_str())).collect();
    assert_tiers(&sandbox, &mut session, &cases);

    session.sh(&format!("sh -c 'kill {their_id}'")).exits(126);
    session.sh("sh -c 'kill $(cat .pid)'").ok();
    eventually("its end", || !is_running(own.0));
    assert!(is_running(person.0));
}

#[test]
fn a_clients_marker_shows_whose_a_process_is_without_run() {
    let sandbox = Sandbox::new();
    let name = sleeper(&sandbox, "own");
    let child =
        sandbox.with_var("CODEX_THREAD_ID", "mine").command(sandbox.root.join("bin").join(&name)).spawn().unwrap();
    let server = Started(Pid::from_child(&child), Some(child));
    wait_for_name(&server, &name);
    for (conversation, is_stopped) in [("mine", false), ("another", true)] {
        let payload = serde_json::json!({
            "session_id": conversation, "cwd": sandbox.cwd, "hook_event_name": "PreToolUse", "tool_name": "Bash",
            "tool_input": {"command": format!("pkill {name}")}, "tool_use_id": "1",
        });
        let answer = Output::with_input(sandbox.command(BINARY).args(["hook", "codex"]), payload.to_string());
        assert_eq!(answer.stdout.contains("\"deny\""), is_stopped, "{answer}");
    }
}

#[test]
fn its_own_server_may_be_signalled_by_port() {
    let sandbox = Sandbox::new();
    if sandbox.sh("perl -MIO::Socket::INET -e 1").code != Some(0) {
        return skip("needs perl");
    }
    let server = "use IO::Socket::INET; $s = IO::Socket::INET->new(LocalAddr => '127.0.0.1', Listen => 5) or die;
        open F, '>port'; print F $s->sockport, \"\\n\"; close F; sleep";
    sandbox.write("server.pl", server).write("port", "");
    let mut session = session(&sandbox);
    let _server = in_background(&sandbox, &mut session, "perl server.pl", ".pid");
    eventually("a port", || sandbox.read("port").ends_with('\n'));
    let port: u16 = sandbox.read("port").trim().parse().unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let theirs = listener.local_addr().unwrap().port();
    let mut assert = |cases: &[(u8, String)]| {
        let cases: Vec<_> = cases.iter().map(|(tier, line)| (*tier, line.as_str())).collect();
        assert_tiers(&sandbox, &mut session, &cases);
    };
    assert(&[
        (1, format!("kill $(lsof -ti:{port})")),
        (1, format!("lsof -t -i tcp:{port} | xargs -r kill -9")),
        (1, format!("fuser -k {port}/tcp")),
        (1, format!("fuser -k -TERM -n tcp {port}")),
        (2, format!("kill $(lsof -ti:{theirs})")),
        (2, format!("kill $(lsof -ti:{port},{theirs})")),
        (2, format!("kill $(lsof -ti:{port} -u dev)")),
        (2, format!("fuser -k {port}/tcp {theirs}/tcp")),
    ]);
    // `lsof` also lists a browser that has the page open.
    let _visitor = TcpStream::connect(("127.0.0.1", port)).unwrap();
    assert(&[(2, format!("kill $(lsof -ti:{port})")), (1, format!("kill $(lsof -ti:{port} -sTCP:LISTEN)"))]);
}
