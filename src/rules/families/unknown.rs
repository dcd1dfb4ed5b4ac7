//! Programs that have no rules. One whose arguments start a known command is taken for a wrapper.

use bstr::{BString, ByteSlice};

use super::general::RUN;
use crate::rules::Origin;
use crate::rules::reader::ProgramCall;
use crate::rules::text::{Text, listed};

/// Programs whose names other tools use for their own subcommands.
const COMMON_VERBS: &str = "install link unlink rename truncate trash wipe del rd mkdir rmdir touch split patch sort \
    kill service init mount shutdown reboot halt passwd pass route defaults security port pkg snap host hostname date \
    http https mail migrate console render env time watch batch at script command exec make go view parallel screen \
    compress zip unzip fly copilot flux kind less more head tail diff look join fold expand";

/// These are subcommands too, but seldom with the options of the programs.
const FILE_VERBS: &str = "rm mv cp ln find";

/// What a wrapper may say before the command.
const RUN_VERBS: &str = "run exec execute x proxy wrap shell with do call start spawn launch sudo";

/// After one of these, a command is only talked about.
const TALK_VERBS: &str = "help --help -h man doc docs explain check classify lint parse search grep why which echo \
    --dry-run add alias suggest ask";

const COMMAND_OPTIONS: &str = "-c -x -e --command --cmd --exec --run --shell";

/// A wrapper has few arguments of its own.
const MAX_OWN_WORDS: usize = 8;

pub fn judge(call: &mut ProgramCall) {
    call.hit(&RUN);
    let args = call.args;
    let mut own = args.iter().take(MAX_OWN_WORDS).take_while(|arg| *arg != "--" && !call.reader.has_rules(arg));
    if own.any(|arg| listed(TALK_VERBS, arg)) {
        return;
    }
    if !runs_after_own_words(call)
        && let Some(dashes) = args.iter().position(|arg| arg == "--")
    {
        run_if_command(call, &args[dashes + 1..], true);
    }
    for (option, text) in args.iter().zip(args.iter().skip(1)) {
        let program = text.split_once_str(" ").map(|(program, _)| program);
        if listed(COMMAND_OPTIONS, option) && program.is_some_and(|program| call.reader.has_rules(program)) {
            call.if_dangerous(|call| call.shell(text));
        }
    }
}

/// Looks past options and their values, numbers, settings and verbs such as `run`. Says whether it found a command.
fn runs_after_own_words(call: &mut ProgramCall) -> bool {
    let args = call.args;
    let mut follows_option = false;
    for (at, word) in args.iter().enumerate().take(MAX_OWN_WORDS).take_while(|(_, word)| *word != "--") {
        if run_if_command(call, &args[at..], !follows_option) {
            return true;
        }
        let is_option = word.starts_with(b"-");
        let is_value = follows_option || word.contains(&b'=') || word.first().is_some_and(u8::is_ascii_digit);
        if !(is_option || is_value || listed(RUN_VERBS, word)) {
            break;
        }
        follows_option = is_option && !word.contains(&b'=');
    }
    false
}

/// Where the first word could well be something else, such as an option's value, only a dangerous command counts.
fn run_if_command(call: &mut ProgramCall, argv: &[BString], is_likely: bool) -> bool {
    let [program, arguments @ ..] = argv else { return false };
    let is_project_file = program.contains(&b'/') && !program.starts_with(b"/");
    if arguments.is_empty() || is_project_file || !call.reader.has_rules(program) || listed(COMMON_VERBS, program) {
        return false;
    }
    if listed(FILE_VERBS, program) {
        let is_own_option = |arg: &BString| matches!(arg[..], [b'-', b'a'..=b'z' | b'R', ..]) || arg == "--recursive";
        return arguments.iter().any(is_own_option) && call.if_dangerous(|call| call.run(argv));
    }
    if !is_likely || program.base_name() == "ssh" {
        return call.if_dangerous(|call| call.run(argv));
    }
    call.run_with(argv, |scope| scope.origin = Origin::Script);
    true
}
