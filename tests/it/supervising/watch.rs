//! `watch`, in a real tmux of 80 by 24.

use crate::sandbox::{Output, Sandbox, eventually, skip};

struct Tmux(Sandbox);

impl Tmux {
    /// The shell around `watch` notes whether the terminal is as it was.
    fn start(shop: &Sandbox) -> Option<Self> {
        let script = "before=$(stty -g); sh -c 'echo $$ > ~/pid; exec lanekeeper watch'
            echo \"status $?\"; [ $before = $(stty -g) ] && echo restored; read line";
        let tmux = Self(shop.with_var("LANG", "C.UTF-8"));
        shop.script("../watch.sh", script);
        let has_started = tmux.run("new-session -d -x 80 -y 24 ~/watch.sh").code == Some(0);
        if !has_started {
            skip("no tmux");
        }
        has_started.then_some(tmux)
    }

    /// Its socket is its own, and is named from the repository since its full path would be too long.
    fn run(&self, arguments: &str) -> Output {
        self.0.sh(&format!("SHELL=/bin/sh tmux -f /dev/null -S ../tmux.sock {arguments}"))
    }

    #[track_caller]
    fn shows(&self, text: &str) -> String {
        let mut screen = String::new();
        eventually(text, || {
            screen = self.run("capture-pane -p").stdout;
            screen.contains(text)
        });
        screen
    }

    fn press(&self, keys: &str) {
        self.run(&format!("send-keys {keys}")).ok();
    }
}

impl Drop for Tmux {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.run("capture-pane -p"));
        }
        let _ = self.run("kill-server");
    }
}

fn row<'a>(screen: &'a str, lane: &str) -> &'a str {
    screen.lines().find(|line| line.trim_start_matches(['>', ' ']).starts_with(lane)).unwrap()
}

#[test]
fn it_follows_agents_and_answers_their_requests_with_one_key() {
    let shop = Sandbox::new().with_origin();
    let Some(tmux) = Tmux::start(&shop) else { return };
    tmux.shows("No lanes or agents yet");
    let mut session = shop.session(&["--lane", "fix", "--agent", "ann", "--task", "T-1"]);
    session.sh("printf 'new \\033]0;title\\007 line\\n' > README.md && git commit -qam Edit").ok();
    let screen = tmux.shows("+new \\u{1b}]0;title\\u{7} line");
    assert!(
        ["ann", "T-1", "working", "+1", "git commit -qam"].iter().all(|it| row(&screen, "fix").contains(it)),
        "{screen}"
    );

    let request = session.sh("git push origin HEAD").request();
    assert!(row(&tmux.shows(&format!("Request {request}")), "fix").contains("waiting"));
    // A key counts only once there has been time to read.
    eventually("the approval", || {
        tmux.press("y");
        shop.lk(&["wait", &request, "--timeout", "1"]).code == Some(0)
    });
    session.sh("git push origin HEAD").ok();

    let request = session.sh("git push origin HEAD:main").request();
    tmux.shows(&format!("Request {request}"));
    tmux.press("n 'try a pull request' Enter");
    shop.lk(&["wait", &request]).exits(1).says("try a pull request");

    tmux.press("Tab");
    assert!(tmux.shows("fix: timeline").contains("README.md"));
    session.sh("trap 'exit 3' EXIT").ok();
    drop(session);
    tmux.shows("exited 3");
    tmux.press("q");
    assert!(!tmux.shows("restored").contains("LANE") && tmux.shows("restored").contains("status 0"));
}

#[test]
fn thirty_lanes_scroll_and_a_signal_restores_the_terminal() {
    let shop = Sandbox::new();
    shop.sh("for n in $(seq 10 39); do lanekeeper lane new l$n; done; echo last > ../shop.lanes/l39/file").ok();
    let Some(tmux) = Tmux::start(&shop) else { return };
    assert!(!tmux.shows("1 of 30").contains("l39"));
    tmux.press("End");
    assert!(row(&tmux.shows("+last"), "l39").contains("~1"));
    shop.sh("kill $(cat ~/pid)").ok();
    assert!(!tmux.shows("restored").contains("LANE"));
}

#[test]
fn it_ends_when_its_terminal_is_closed() {
    let shop = Sandbox::new();
    let Some(tmux) = Tmux::start(&shop) else { return };
    tmux.shows("No lanes or agents yet");
    drop(tmux);
    // A process that has ended has no command line, even before it is reaped.
    eventually("watch ends", || shop.sh("grep -q watch /proc/$(cat ~/pid)/cmdline").code != Some(0));
}

#[test]
fn it_is_for_a_person_at_a_terminal() {
    let shop = Sandbox::new();
    shop.person(&["watch"]).exits(2).says("needs a terminal");
    shop.agent(&[], "lanekeeper watch").exits(2).says("only the supervisor");
}
