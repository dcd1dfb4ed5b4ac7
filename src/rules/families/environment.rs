//! Options and commands that a program takes from its environment.

use bstr::{BString, ByteSlice};

use crate::rules::reader::ProgramCall;
use crate::rules::text::{joined, listed, quoted};

/// What a variable gives to a program.
enum Gives {
    /// Its value is more options.
    Options,
    /// It is this switch, unless it is off.
    Switch(&'static str),
    /// It is this option's value.
    Value(&'static str),
}

use Gives::*;

const NODE_MANAGERS: &str = "npm pnpm";
const TERRAFORM: &str = "terraform tofu terragrunt";

const VARIABLES: &[(&str, &str, Gives)] = &[
    ("tar", "TAR_OPTIONS", Options),
    ("gzip gunzip", "GZIP", Options),
    ("xz unxz", "XZ_OPT", Options),
    ("zip", "ZIPOPT", Options),
    ("zip", "ZIP", Options),
    ("unzip", "UNZIP", Options),
    ("unzip", "UNZIPOPT", Options),
    ("rsync", "RSYNC_RSH", Value("--rsh")),
    (TERRAFORM, "TF_CLI_ARGS", Options),
    ("pip", "PIP_USER", Switch("--user")),
    ("pip", "PIP_BREAK_SYSTEM_PACKAGES", Switch("--break-system-packages")),
    ("uv", "UV_SYSTEM_PYTHON", Switch("--system")),
    (NODE_MANAGERS, "npm_config_global", Switch("--global")),
    (NODE_MANAGERS, "NPM_CONFIG_GLOBAL", Switch("--global")),
];

/// Variables that hold a command, which all sorts of programs may start.
const HELPERS: [&str; 11] = [
    "PAGER",
    "MANPAGER",
    "EDITOR",
    "VISUAL",
    "BROWSER",
    "LESSOPEN",
    "LESSCLOSE",
    "PROMPT_COMMAND",
    "SYSTEMD_PAGER",
    "PSQL_PAGER",
    "AWS_PAGER",
];

/// Reads the call with one variable's options spelled out, if there is such a variable. Says whether there was.
pub fn run_with_options(call: &mut ProgramCall) -> bool {
    let verb = call.args.iter().find(|arg| !arg.starts_with(b"-")).filter(|_| listed(TERRAFORM, call.name));
    let for_verb = verb.map(|verb| format!("TF_CLI_ARGS_{verb}"));
    let variables = VARIABLES.iter().filter(|(programs, ..)| listed(programs, call.name));
    let mut variables =
        variables.map(|(_, name, gives)| (*name, gives)).chain(for_verb.as_deref().map(|name| (name, &Options)));
    let found = variables.find_map(|(name, gives)| {
        let value = call.reader.exported(name).filter(|value| !value.is_empty())?;
        let text = match gives {
            Options => value,
            Switch(_) if listed("0 false no off", value.to_lowercase()) => return None,
            Switch(option) => (*option).into(),
            Value(option) => quoted(&[option.as_bytes(), b"=", &value].concat()),
        };
        Some((name, text))
    });
    let Some((name, text)) = found else { return false };
    // What is typed comes later and wins, but the first words may be a subcommand, or tar's letters and their values.
    let mut words: Vec<BString> = call.args.iter().map(|arg| quoted(arg)).collect();
    words.insert(call.args.iter().take_while(|arg| !arg.starts_with(b"-")).count(), text);
    let line = joined(&[&["command".into(), call.name.into()], &words[..]].concat());
    call.shell_with(&line, |scope| scope.unset(name.as_bytes()));
    true
}

/// Reads the helpers that the line itself names.
pub fn run_helpers(call: &mut ProgramCall) {
    let named: Vec<_> = HELPERS.iter().filter_map(|name| call.scope().assigned(name).cloned()).collect();
    for text in named {
        // `LESSOPEN` starts with a pipe.
        let text = text.trim_start_with(|c| c == '|');
        call.if_dangerous(|call| {
            call.shell_with(text, |scope| HELPERS.iter().for_each(|name| scope.unset(name.as_bytes())));
        });
    }
}
