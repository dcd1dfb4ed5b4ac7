//! `run --lane` on a host: arguments, streams, terminal, signals, policy and sandbox.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;

use rustix::process::{Pid, Signal, kill_process};

use super::*;
use crate::sandbox::{BINARY, eventually};

#[test]
fn arguments_streams_and_status_pass_unchanged() {
    let shop = with_host();
    let lane = new_lane(&shop, "far");
    let odd = OsStr::from_bytes(b"a b'\"$(touch pwned);\n\xff");
    let input: Vec<u8> = (0..3_000_000_u32).map(|it| (it % 251) as u8).collect();
    let script = "printf %s \"$1\" >word; cat; echo $PWD >&2; exit 7";
    let mut run = shop.write("../input", &input).at("src").command(BINARY);
    run.args(["run", "--lane", "far", "--", "/bin/sh", "-c", script, "sh"]).arg(odd);
    let output = run.stdin(std::fs::File::open(shop.home.join("input")).unwrap()).output().unwrap();
    assert_eq!(output.status.code(), Some(7));
    assert!(output.stdout == input);
    assert!(String::from_utf8_lossy(&output.stderr).ends_with(&format!("{}/src\n", lane.cwd.display())));
    assert_eq!(std::fs::read(lane.path("src/word")).unwrap(), odd.as_bytes());

    shop.lk(&["run", "--lane", "far", "--", "no-such-agent"]).exits(127).says("command not found");
    assert_eq!(shop.sh("yes | lanekeeper run --lane far -- cat | head -n 1").ok().text(), "y");
}

#[test]
fn signals_go_there_and_come_back() {
    let shop = with_host();
    let lane = new_lane(&shop, "far");
    let start = |script: &str| {
        let script = format!("{script}; touch started; while :; do sleep 0.1; done");
        let child =
            shop.command(BINARY).args(["run", "--lane", "far", "--", "/bin/sh", "-c", &script]).spawn().unwrap();
        eventually("it starts", || std::fs::remove_file(lane.path("started")).is_ok());
        child
    };
    let mut child = start("trap 'exit 42' USR1");
    assert!(ask(&shop, &["lane", "show", "far"])["in_use_by"].is_string());
    remove(&shop, &lane, &["--force"]).exits(1).says("in use");
    kill_process(Pid::from_child(&child), Signal::USR1).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(42));

    let mut child = start(":");
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(Signal::TERM.as_raw()));

    // With this side gone, the agent is hung up on, and its work stays.
    let mut child = start("trap 'echo kept >late.txt; exit' HUP");
    child.kill().and_then(|()| child.wait()).unwrap();
    eventually("its session ends", || ask(&shop, &["lane", "show", "far"])["in_use_by"].is_null());
    shop.lk(&["lane", "diff", "far"]).ok().says("+kept");

    // So it is when the host's end is killed.
    if cfg!(target_os = "linux") {
        let mut child = start("trap 'touch hung-up; exit' HUP; ps -o ppid= -p $PPID >server");
        lane.sh("kill -9 $(cat server)").ok();
        eventually("it is hung up on", || lane.path("hung-up").exists());
        child.wait().unwrap();
    }
}

#[test]
fn a_terminal_here_is_a_terminal_there() {
    let shop = with_host();
    new_lane(&shop, "far");
    shop.script(
        shop.root.join("agent"),
        "trap 'echo interrupted; exit 5' INT; trap 'stty size' WINCH; echo \"$TERM $(stty size </dev/tty) ready\"
         read line; echo \"got $line\"; while :; do sleep 0.1; done",
    );
    let script = format!(
        "stty rows 31 cols 97; before=$(stty -g); tty >../tty; setsid -wc lanekeeper run --lane far -- {}/agent; \
         echo \"status $?\"; test $(stty -g) = $before && echo restored",
        shop.root.display()
    );
    let mut screen = shop.with_var("TERM", "xterm-256color").terminal(&script);
    screen.expect("xterm-256color 31 97 ready");
    screen.press("héllo\r");
    screen.expect("got héllo");
    shop.sh("stty -F $(cat ../tty) cols 120").ok();
    screen.expect("31 120");
    screen.press("\x03");
    assert!(screen.expect("restored").contains("status 5"));
}

#[test]
fn the_policy_here_holds_there_and_the_hosts_own_config_does_not() {
    let shop = with_host();
    shop.write(shop.root.join("box/.config/lanekeeper/config.toml"), "mode = 'allow-all'\n");
    new_lane(&shop, "far");
    work(&shop, "far", "git push origin HEAD").exits(126);
    work(&shop, "far", "git add -A").ok();
    shop.agent(&["--lane", "far", "--mode", "suggest"], "git add -A").exits(126);

    // An untrusted file tightens, and runs nothing.
    shop.write(".lanekeeper.toml", "mode = 'suggest'\n[lanes]\nsetup = ['touch ran']\n");
    work(&shop, "far", "git add -A").exits(126).says("lanekeeper trust");
    assert!(!new_lane(&shop, "other").path("ran").exists());
    shop.sh("rm .lanekeeper.toml").ok();

    shop.write("../task.toml", "task = 'CART-7'\n");
    shop.agent(&["--lane", "third", "--host", "box", "--contract", "../task.toml"], ":").ok();
    commit_in(&shop, "third", "a.txt");
    assert!(git(&shop, "log -1 lane/third").contains("Agent-Task: CART-7"));
}

#[test]
fn the_sandbox_confines_it_there() {
    let shop = with_host();
    let script =
        "git commit -q --allow-empty -m In && ! cat ~/.local/state/lanekeeper/keys/host && ! echo x >~/escaped";
    shop.agent(&["--lane", "far", "--host", "box", "--sandbox"], script).ok();
    work(&shop, "far", "! echo x >~/escaped").ok().says("stays so");
    assert!(!shop.root.join("box/escaped").exists());
    assert_eq!(statuses(&shop, "main..lane/far"), ["verified"]);
}

#[test]
fn notify_runs_here() {
    let shop = Sandbox::new();
    shop.user_config("notify = \"sh -c 'echo $LANEKEEPER_REQUEST_COMMAND >$HOME/notified'\"\n");
    add_host(&shop, "box");
    let wait = format!("for _ in $(seq 1200); do test -s {}/notified && exit; sleep 0.1; done", shop.home.display());
    shop.agent(&["--lane", "far", "--host", "box"], &format!("git push -f origin main; {wait}")).ok();
    assert_eq!(shop.read("../notified"), "git push -f origin main\n");
    assert!(!shop.root.join("box/notified").exists());
}

#[test]
fn no_agent_reaches_a_host_or_speaks_as_one() {
    let shop = with_host();
    new_lane(&shop, "far");
    shop.write(shop.root.join("box.calls"), "");
    for command in
        ["lane new other --host box", "run --lane far -- true", "undo --lane far --to 1m -y", "lane diff far"]
    {
        shop.agent(&["--mode", "allow-all"], &format!("lanekeeper {command}")).exits(2).says("only a person");
    }
    shop.agent(&[], "lanekeeper lane list").ok().says("unreachable");
    assert_eq!(shop.read(shop.root.join("box.calls")), "");

    work(&shop, "far", "lanekeeper host </dev/null").exits(2).says("session");
    work(&shop, "far", "lanekeeper lane integrate").exits(2).says("nothing would land");
}
