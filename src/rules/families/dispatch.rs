//! Finding the rules for the program that a word names.

use bstr::ByteSlice;

use super::catalog::programs;
use super::{agents, environment, shells, unknown};
use crate::rules::reader::{BUILTINS, Dispatch, ProgramCall, run_builtin};
use crate::rules::table::{Judge, Program};
use crate::rules::text::{Text, listed, without_version};

pub const DISPATCH: Dispatch =
    Dispatch { run: |reader, argv, input| reader.with_program(argv, input, judge), has_rules };

fn program(name: &str) -> Option<&'static Program> {
    programs().find(|program| listed(program.names, name))
}

/// The names that a program may be listed under: `python3.12` is `python`, and `mkfs.ext4` is `mkfs`.
fn spellings(name: &str) -> [&str; 4] {
    let gnu = name
        .strip_prefix('g')
        .filter(|rest| listed("rm mv cp ln sed find xargs tar chmod chown timeout dd shred", rest));
    let stem = name
        .split_once('.')
        .filter(|(stem, rest)| *rest == "exe" || listed("mkfs fsck zkCli kcadm", stem) || stem.starts_with("kafka-"));
    [name, gnu.unwrap_or_default(), without_version(name), stem.map_or("", |(stem, _)| stem)]
}

fn judge(call: &mut ProgramCall) {
    let is_twin = (call.program.starts_with(b"/bin/") || call.program.starts_with(b"/usr/bin/"))
        && listed("echo printf pwd test true false", call.name);
    if listed(BUILTINS, call.program) || is_twin {
        return run_builtin(call);
    }
    if !call.program.base_name().is_known() {
        if !shells::runs_download(call, call.program) {
            call.doubt(&format!("the program `{}`", call.program.shown()));
        }
        return;
    }
    // To zsh, `=rm` is the path of `rm`.
    if let Some(name) = call.program.strip_prefix(b"=").filter(|name| has_rules(name)) {
        return call.run(&[&[name.into()], call.args].concat());
    }
    if call.program.contains(&b'/') && shells::local_program(call) {
        return;
    }
    if let Some(subcommand) = call.name.strip_prefix("git-").filter(|_| !has_rules(call.program)) {
        let git = &call.program[..call.program.len() - subcommand.len() - 1];
        return call.run(&[&[git.into(), subcommand.into()], call.args].concat());
    }
    agents::judge(call);
    environment::run_helpers(call);
    dispatch(call);
    if call.scope().is_captured && shells::prints_setup(call) {
        call.print(b"");
    }
}

fn dispatch(call: &mut ProgramCall) {
    let found = spellings(call.name).into_iter().find_map(|name| Some((name, program(name)?)));
    // A disk that ignores case finds `RM`.
    let folded = || ["rm", "git", "sudo"].into_iter().find(|name| name.eq_ignore_ascii_case(call.name));
    let Some((name, program)) = found.or_else(|| folded().and_then(|name| Some((name, program(name)?)))) else {
        return unknown::judge(call);
    };
    if matches!(call.args, [first, ..] if first == "--help")
        || matches!(call.args, [only] if listed("--version -version", only))
    {
        return;
    }
    call.name = name;
    if environment::run_with_options(call) {
        return;
    }
    match &program.judge {
        Judge::Always(rule) => call.hit(rule),
        Judge::Table(table) => table.judge(call),
        Judge::Code(judge) => judge(call),
    }
}

fn has_rules(word: &[u8]) -> bool {
    !word.contains_str(" ") && spellings(word.base_name().text()).into_iter().any(|name| program(name).is_some())
}
