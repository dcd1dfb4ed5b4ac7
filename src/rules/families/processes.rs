//! Signalling processes.

use bstr::BString;

use super::general::{READ, RUN};
use super::process_choice as choice;
use crate::rules::Action::*;
use crate::rules::Reach::*;
use crate::rules::define::rules;
use crate::rules::options::Syntax;
use crate::rules::reader::{OWN_PROCESS, ProgramCall};
use crate::rules::table::{Program, Table, always, code};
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
    code("pkill killall", kill_by_name),
    always("killall5", &KILL_ALL),
    always("renice", &SIGNAL),
    code("kill-port", kill_port),
    code("fuser", fuser),
    code("pgrep", |call| list(call, |call| choice::by_pattern(call, call.args))),
    code("pidof", |call| list(call, |call| choice::by_name(call, call.args))),
    code("lsof", |call| list(call, |call| choice::by_address(call))),
];

static BY_NAME: Table = Table::new(Syntax::exact("-u= -U= -s= -P= -g= -t= --signal= --user="), &SIGNAL).rows(&[
    ("$ -u|-U|--user, .|init|systemd|launchd", &KILL_ALL),
    ("** lanekeeper* !-0", &super::own::SWITCH_OFF),
    ("-0 !-f, $ -l", &READ),
]);

/// A program that prints the ids of the processes that it chooses.
fn list(call: &mut ProgramCall, are_own: fn(&mut ProgramCall) -> bool) {
    if call.scope().is_captured && are_own(call) {
        call.print_lines(&[OWN_PROCESS]);
    }
}

fn signal(call: &mut ProgramCall, are_own: bool) {
    call.hit(if are_own { &RUN } else { &SIGNAL });
}

fn kill_by_name(call: &mut ProgramCall) {
    BY_NAME.judge(call);
    for effect in call.take_effects() {
        if std::ptr::eq(effect.rule, &SIGNAL) {
            let choose = if call.name == "pkill" { choice::by_pattern } else { choice::by_name };
            let are_own = choose(call, &choice::without_signal(call.args));
            signal(call, are_own);
        } else {
            call.add(effect);
        }
    }
}

fn kill_port(call: &mut ProgramCall) {
    let options = call.options(Syntax::PLAIN);
    signal(call, options.is_bare() && choice::by_port(call, &options.operands, Some("tcp")));
}

fn fuser(call: &mut ProgramCall) {
    let args = choice::without_signal(call.args);
    let options = Syntax::exact("-n= --namespace=").parse(&args);
    let are_own = |call: &ProgramCall| {
        options.has_only("-k --kill -n --namespace -s --silent -v --verbose -4 -6")
            && choice::by_port(call, &options.operands, options.value("-n --namespace").map(|it| it.text()))
    };
    if options.has("-k --kill") {
        signal(call, are_own(call));
    } else if call.scope().is_captured && are_own(call) {
        call.print_lines(&[OWN_PROCESS]);
    }
}

fn kill(call: &mut ProgramCall) {
    let mut targets = call.args;
    let mut signal = "";
    if let Some(first) = targets.first().filter(|first| first.starts_with(b"-") && *first != "--") {
        let length = 1 + usize::from(listed("-s -n --signal", first));
        signal = targets.get(length - 1).map_or("", |name| name.text().trim_start_matches('-'));
        targets = targets.get(length..).unwrap_or_default();
    }
    // A job is something that the line itself started.
    let is_own = |target: &BString| target == "--" || target.starts_with(b"%") || choice::by_id(call, target);
    match () {
        () if listed("0 l L list", signal) => {}
        () if targets.iter().any(|target| listed("-1 1", target)) => call.hit(&KILL_ALL),
        () if targets.iter().all(is_own) => call.hit(&RUN),
        () => call.hit(&SIGNAL),
    }
}
