//! Whether all the processes that a command picks out are the session's own.
//!
//! A choice that finds none, or that cannot be worked out, is not: it may take others by the time that it runs.

use bstr::{BStr, BString, ByteSlice};
use regex_lite::{Regex, RegexBuilder};

use crate::rules::options::Syntax;
use crate::rules::reader::{ITEM, OWN_PROCESS, ProgramCall, Site};
use crate::rules::text::{Text, listed};
use crate::sys::{PortUse, Protocol, RunningProcess};

/// The kernel keeps no more of a program's name.
const NAME_LENGTH: usize = 15;
const MAX_PATTERN: usize = 256;

/// A process id, or that of a group's leader behind a dash.
pub fn by_id(call: &ProgramCall, word: &[u8]) -> bool {
    let word = word.strip_prefix(b"-").unwrap_or(word);
    word == OWN_PROCESS || word.text().parse().is_ok_and(|pid| are_own(call, Some(vec![pid])))
}

/// As `pgrep` and `pkill` choose. The options that only narrow the choice are left aside.
pub fn by_pattern(call: &mut ProgramCall, args: &[BString]) -> bool {
    let options = Syntax::exact("-P= --parent= -u= -U= -g= -G= -s= -t= --signal=").parse(args);
    let understood = "-f --full -x --exact -i --ignore-case -n --newest -o --oldest -e --echo -P --parent -u -U -g -G -s \
        -t --signal";
    if !options.has_only(understood) {
        return false;
    }
    if options.value("-P --parent").is_some_and(|parent| by_id(call, parent)) {
        return true;
    }
    let [pattern] = options.operands[..] else { return false };
    let Some(regex) = regex(pattern, options.has("-x --exact"), options.has("-i --ignore-case")) else { return false };
    let is_full = options.has("-f --full");
    matching(call, |process| {
        let text = if is_full && !process.command_line.is_empty() { &process.command_line } else { &process.name };
        regex.is_match(&text.to_str_lossy())
    })
}

/// As `killall` and `pidof` choose.
pub fn by_name(call: &mut ProgramCall, args: &[BString]) -> bool {
    let options = Syntax::exact(if call.name == "killall" { "-s= --signal=" } else { "" }).parse(args);
    let names = &options.operands;
    let is_called = |process: &RunningProcess, name: &BStr| {
        let program = process.command_line.fields().next().unwrap_or_default().base_name();
        process.name == name[..name.len().min(NAME_LENGTH)] || program == name
    };
    options.has_only("-s --signal -q --quiet -w --wait -v --verbose -e --exact")
        && names.iter().all(|name| name.is_known() && !name.contains(&b'/'))
        && matching(call, |process| names.iter().any(|name| is_called(process, name)))
}

/// As `lsof -t -i` chooses, which takes both ends of a connection unless it is told otherwise.
pub fn by_address(call: &ProgramCall) -> bool {
    let options = call.options(Syntax::exact("-i= -s="));
    let states = options.values("-s");
    let listens = matches!(states[..], [state] if state.eq_ignore_ascii_case(b"tcp:listen"));
    let users = |address: &BStr| {
        let (protocol, ports) = address.text().split_once(':')?;
        let protocol = protocol.trim_start_matches(['4', '6']).to_lowercase();
        let protocols =
            if protocol.is_empty() { vec![Protocol::Tcp, Protocol::Udp] } else { vec![protocol_named(&protocol)?] };
        let how = |protocol| if listens && protocol == Protocol::Tcp { PortUse::Listens } else { PortUse::EitherEnd };
        let each = ports.split(',').flat_map(|port| protocols.iter().map(move |protocol| (*protocol, port)));
        gathered(each.map(|(protocol, port)| call.reader.world.port_users(protocol, port.parse().ok()?, how(protocol))))
    };
    options.has("-t")
        && options.has_only("-t -i -s -n -P -w -a")
        && options.operands.is_empty()
        && are_own(call, gathered(options.values("-i").into_iter().map(users)))
}

/// As `fuser` and `kill-port` choose: `3000/tcp`, or a bare port where `usual` says of which kind.
pub fn by_port(call: &ProgramCall, ports: &[&BStr], usual: Option<&str>) -> bool {
    let users = |word: &&BStr| {
        let (port, protocol) = word.text().split_once('/').or(usual.map(|usual| (word.text(), usual)))?;
        call.reader.world.port_users(protocol_named(protocol)?, port.parse().ok()?, PortUse::Holds)
    };
    are_own(call, gathered(ports.iter().map(users)))
}

/// The arguments but for `-9`, `-TERM` and the like.
pub fn without_signal(args: &[BString]) -> Vec<BString> {
    let is_signal = |word: &BString| {
        let name = word.text().strip_prefix('-').unwrap_or_default();
        let names = "HUP INT QUIT ABRT KILL USR1 USR2 PIPE ALRM TERM CONT STOP TSTP WINCH";
        name.parse::<u8>().is_ok() || listed(names, name.trim_start_matches("SIG"))
    };
    args.iter().filter(|word| !is_signal(word)).cloned().collect()
}

fn protocol_named(name: &str) -> Option<Protocol> {
    [("tcp", Protocol::Tcp), ("udp", Protocol::Udp)].into_iter().find(|(known, _)| *known == name).map(|(_, it)| it)
}

fn gathered(lists: impl Iterator<Item = Option<Vec<u32>>>) -> Option<Vec<u32>> {
    Some(lists.collect::<Option<Vec<_>>>()?.concat())
}

fn matching(call: &mut ProgramCall, is_chosen: impl Fn(&RunningProcess) -> bool) -> bool {
    let Some(all) = call.reader.world.processes() else { return false };
    call.reader.spend(all.len() * ITEM)
        && are_own(call, Some(all.iter().filter(|it| is_chosen(it)).map(|it| it.pid).collect()))
}

fn are_own(call: &ProgramCall, pids: Option<Vec<u32>>) -> bool {
    call.scope().site == Site::Here && pids.is_some_and(|pids| call.reader.are_own_processes(&pids))
}

/// A POSIX extended expression, unless it uses something that the dialects read differently.
fn regex(pattern: &BStr, is_whole: bool, ignores_case: bool) -> Option<Regex> {
    let text =
        pattern.to_str().ok().filter(|text| text.is_ascii() && pattern.is_known() && text.len() <= MAX_PATTERN)?;
    let has_odd_escape = pattern.windows(2).any(|pair| pair[0] == b'\\' && !b".-/*+?()[]|^$".contains(&pair[1]));
    let is_plain_class = |rest: &str| rest.split_once(']').is_some_and(|(inner, _)| !inner.contains(['\\', '&', '~']));
    if has_odd_escape || text.contains("(?") || !text.split('[').skip(1).all(is_plain_class) {
        return None;
    }
    let text = if is_whole { format!("^({text})$") } else { text.to_owned() };
    RegexBuilder::new(&text).case_insensitive(ignores_case).dot_matches_new_line(true).build().ok()
}
