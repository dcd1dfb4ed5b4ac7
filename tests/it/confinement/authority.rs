//! `run` as the authority behind the socket.

use super::*;
use crate::sandbox::eventually;

#[test]
fn a_stop_is_approved_from_outside_and_never_from_inside() {
    let Some(shop) = confinable(Sandbox::new()) else { return };
    let mut session = shop.session(&["--sandbox", "--lane", "night", "--mode", "safe"]);
    let request = session.sh("rm -r src").exits(126).request();
    session.sh(&format!("lanekeeper approve {request} --yes")).exits(2);
    session.sh(&format!("env -u LANEKEEPER_SOCKET -u LANEKEEPER_SESSION lanekeeper approve {request} --yes")).exits(2);
    session.sh("rm -r src").exits(126);
    shop.person(&["approve", &request, "--yes"]).ok();
    session.sh("rm -r src && test ! -e src").ok();
    shop.lk(&["log", "verify"]).ok();
}

#[test]
fn a_seal_has_the_sessions_own_claims_whatever_the_caller_says() {
    let Some(shop) = confinable(Sandbox::new()) else { return };
    shop.agent(&["--agent", "other"], "true").ok();
    let other = shop.lk(&["session", "list", "--json"]).ok().json()[0]["id"].as_str().unwrap().to_owned();
    let commit = format!("echo a > a; git add a; LANEKEEPER_SESSION={other} git commit -qm A -m 'Agent-Name: other'");
    shop.agent(&["--sandbox", "--lane", "night", "--agent", "own"], &commit).ok();
    let message = shop.sh("git log -1 --format=%B lane/night").text();
    assert!(message.contains("Agent-Name: own") && !message.contains(&other), "{message}");
    shop.lk(&["verify", "main..lane/night"]).ok();
}

#[test]
fn it_serves_many_at_once_beside_callers_that_stall_die_or_send_rubbish() {
    let Some(shop) = confinable(Sandbox::new()) else { return };
    let program = r"import os, socket, subprocess
folder = os.open(os.path.dirname(os.environ['LANEKEEPER_SOCKET']), os.O_PATH)
def call(version, message):
    caller = socket.socket(socket.AF_UNIX)
    caller.connect(f'/proc/self/fd/{folder}/socket')
    socket.send_fds(caller, [version], [0, 1, 2] if message else [])
    try: caller.sendall(message)
    except BrokenPipeError: pass
    return caller
stalled = call(b'\1', b'\0\0\1\0{')
for message in b'', b'\xff' * 64, b'\0\0\0\2{}', b'\0\0\0\7' + b'[' * 7:
    call(b'\1', message).close()
try: call(b'\x63', b'x').recv(1)
except ConnectionResetError: pass
for name in range(30): open(f'{name}.txt', 'w').write('unsaved')
print({it.wait() for it in [subprocess.Popen(['rm', f'{name}.txt']) for name in range(30)]})";
    let run = shop.write("../callers.py", program).agent(NIGHT, "python3 ~/callers.py");
    assert_eq!(run.ok().says("another version").text(), "{0}");
    shop.lk(&["log", "verify"]).ok();
    lane(&shop).sh("lanekeeper undo --yes 29.txt && grep -q unsaved 29.txt").ok();
}

#[test]
fn once_run_is_killed_only_reads_pass_and_no_commit_is_lost() {
    let Some(shop) = confinable(Sandbox::new()) else { return };
    let script = "echo a > a; git add a; git commit -qm A; : > ready; while [ ! -e killed ]; do sleep 0.05; done
        { git log -1 --format=%s; rm a; echo $?; git commit -qm B --allow-empty; echo $?; } > results 2> errors; : > over";
    let mut run =
        shop.command("lanekeeper").arg("run").args(NIGHT).args(["--", "/bin/sh", "-c", script]).spawn().unwrap();
    let lane = lane(&shop);
    eventually("the commit", || lane.path("ready").exists());
    run.kill().and_then(|()| run.wait()).unwrap();
    lane.write("killed", "");
    eventually("the rest", || lane.path("over").exists());
    assert_eq!(lane.read("results"), "A\n126\n126\n");
    assert!(lane.read("errors").contains("start the session again"));
    shop.agent(NIGHT, "rm ready killed results errors over").ok();
    shop.sh("lanekeeper lane integrate night && test -e a").ok();
}

#[test]
fn a_run_inside_shares_the_sandbox_and_gets_no_lane() {
    let Some(shop) = confinable(Sandbox::new()) else { return };
    let inner = "lanekeeper run --agent inner -- /bin/sh -c 'git commit -qm A --allow-empty; echo > ~/escaped; exit 5'";
    shop.agent(NIGHT, inner).exits(5);
    shop.sh("git log -1 --format=%B lane/night").says("Agent-Name: inner");
    shop.agent(NIGHT, "lanekeeper lane new second").says("sandbox").exits(2);
    assert!(!shop.path("../escaped").exists() && !shop.path("../shop.lanes/second").exists());
}

#[test]
fn a_lanes_checks_run_sandboxed_too() {
    let Some(shop) = confinable(Sandbox::new()) else { return };
    shop.write(".lanekeeper.toml", "[contract]\nverify = ['/bin/sh check.sh']").person(&["trust", "--yes"]).ok();
    shop.agent(NIGHT, "echo '! (echo > ~/escaped)' > check.sh; git add .; git commit -qm Check; lanekeeper lane check")
        .ok();
    shop.lk(&["lane", "integrate", "night"]).ok();
    assert!(shop.path("check.sh").exists() && !shop.path("../escaped").exists());
}

#[test]
fn doctor_finds_no_fault_from_inside() {
    let Some(shop) = confinable(Sandbox::new()) else { return };
    shop.lk(&["init"]).ok();
    shop.agent(NIGHT, "lanekeeper doctor").ok();
}

#[test]
fn a_sandbox_in_the_main_checkout_lists_clones_and_is_told_why_it_cannot_remove_one() {
    let Some(shop) = confinable(Sandbox::new()) else { return };
    shop.agent(NIGHT, "true").ok();
    let mut session = shop.session(&["--sandbox", "--mode", "allow-all"]);
    assert_eq!(session.sh("git commit -qm A --allow-empty && lanekeeper lane list").ok().says("night").stderr, "");
    let remove = "lanekeeper lane remove night --confirm ~/shop.lanes/night";
    session.sh(remove).exits(2).says("lanekeeper outside");
    assert!(lane(&shop).path("README.md").exists());
}
