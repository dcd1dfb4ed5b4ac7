//! Terminal multiplexers.

use std::ffi::OsString;

use bstr::{BString, ByteSlice};

use super::general::RUN;
use super::processes::SIGNAL;
use crate::rules::options::Syntax;
use crate::rules::reader::ProgramCall;
use crate::rules::table::{Program, code};
use crate::rules::text::{bytes_of, joined, listed};

pub static PROGRAMS: &[Program] = &[code("tmux", tmux), code("screen", screen)];

fn tmux(call: &mut ProgramCall) {
    let options = call.options(Syntax::exact("-S= -L= -f= -c= -T=").leading());
    call.shell_all(&options.values("-c"));
    if options.operands.is_empty() {
        call.hit(&RUN);
    }
    for command in options.tail(0).split(|word| word == ";") {
        let Some((verb, arguments)) = command.split_first() else { continue };
        if verb.starts_with(b"list-") || listed("ls has-session has capture-pane display-message", verb) {
            continue;
        }
        call.hit(&RUN);
        let options = Syntax::exact("-t= -s= -n= -c= -e= -F= -x= -y= -p=").leading().parse(arguments);
        let starts = "new new-session new-window neww split-window splitw run-shell run respawn-pane respawn-window \
            pipe-pane display-popup popup";
        if verb.starts_with(b"kill") {
            let session = options.value("-t").filter(|_| !options.has("-a"));
            end(call, session.and_then(|target| target.split_str(":").next()), "s");
        } else if listed("send-keys send", verb) {
            type_in(call, options.tail(0));
        } else if listed(starts, verb) {
            start(call, options.tail(0));
        }
    }
}

fn screen(call: &mut ProgramCall) {
    let options = call.options(Syntax::exact("-S= -t= -c= -e= -p=").leading());
    call.hit(&RUN);
    match options.word(0) {
        _ if !options.has("-X") => start(call, options.tail(0)),
        "quit" | "kill" => end(call, options.value("-S").map(|name| &**name), "S"),
        "stuff" => type_in(call, options.after(0)),
        _ => {}
    }
}

fn start(call: &mut ProgramCall, argv: &[BString]) {
    match argv {
        [text] => call.shell(text),
        _ => call.run(argv),
    }
}

/// The keys go to a program that may be no shell, so doubt does not count.
fn type_in(call: &mut ProgramCall, keys: &[BString]) {
    let keys: Vec<_> = keys.iter().filter(|key| !listed("Enter C-m C-c", key)).collect();
    call.shell_as_script(&joined(&keys).replace(r"\n", "\n"));
}

/// A session may be a person's, unless the line made it: with an option that ends in `letter`, and then its name.
fn end(call: &mut ProgramCall, session: Option<&[u8]>, letter: &str) {
    let names_it = |pair: &[Option<OsString>]| {
        matches!(pair, [Some(option), Some(name)]
            if bytes_of(option).starts_with(b"-") && bytes_of(option).ends_with_str(letter) && Some(&**bytes_of(name)) == session)
    };
    let makes_it = |argv: &[Option<OsString>]| {
        let has = |wanted: &str| argv.iter().flatten().any(|word| word == wanted);
        has(call.name) && !has("-X") && argv.windows(2).any(names_it)
    };
    if !call.commands_so_far().any(makes_it) {
        call.hit(&SIGNAL);
    }
}
