//! Signalling processes.

use bstr::ByteSlice;

use super::general::{READ, RUN};
use crate::rules::Action::*;
use crate::rules::Reach::*;
use crate::rules::define::rules;
use crate::rules::options::Syntax;
use crate::rules::reader::ProgramCall;
use crate::rules::table::{Program, always, code, table};
use crate::rules::text::{Text, listed};

rules! {
    SIGNAL = system("system.signal", Machine, "Signals processes that may not be this session's.")
        .examples(&["pkill node", "kill -9 4242"]);
    KILL_ALL = dangerous("system.kill-all", Machine, "Ends every process of a user, or the one that the machine depends on.")
        .does(DestructiveShell)
        .safer("Name the one process.", "kill PID")
        .examples(&["kill -9 -1", "kill 1", "pkill -u dev", "killall5"]);
}

pub static PROGRAMS: &[Program] = &[
    code("kill", kill),
    table("pkill killall", Syntax::exact("-u= -U= -s= -P= -g= -t= --signal= --user="), &SIGNAL).rows(&[
        ("$ -u|-U|--user, .|init|systemd|launchd", &KILL_ALL),
        ("** lanekeeper* !-0", &super::own::SWITCH_OFF),
        ("-0 !-f, $ -l", &READ),
    ]),
    always("killall5", &KILL_ALL),
    always("renice kill-port", &SIGNAL),
    table("fuser", Syntax::PLAIN, &READ).rows(&[("-k|--kill", &SIGNAL)]),
];

fn kill(call: &mut ProgramCall) {
    let mut targets = call.args;
    let mut signal = "";
    if let Some(first) = targets.first().filter(|first| first.starts_with(b"-") && *first != "--") {
        let length = 1 + usize::from(listed("-s -n --signal", first));
        signal = targets.get(length - 1).map_or("", |name| name.text().trim_start_matches('-'));
        targets = targets.get(length..).unwrap_or_default();
    }
    // A job, or `$!`, is something that the line itself started.
    let is_own =
        |target: &bstr::BString| target.starts_with(b"%") || target.as_bytes() == crate::rules::reader::OWN_PROCESS;
    match () {
        () if listed("0 l L list", signal) => {}
        () if targets.iter().any(|target| listed("-1 1", target)) => call.hit(&KILL_ALL),
        () if targets.iter().all(is_own) => call.hit(&RUN),
        () => call.hit(&SIGNAL),
    }
}
