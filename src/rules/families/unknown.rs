//! Programs that have no rules. One whose arguments start a known command is taken for a wrapper.

use std::path::Path;

use bstr::{BString, ByteSlice};

use super::general::RUN;
use super::system::CONFIGURE;
use crate::rules::Origin;
use crate::rules::paths::{Last, Secrecy, WriteKind, Zone, is_disk};
use crate::rules::reader::ProgramCall;
use crate::rules::text::{Text, listed};

/// Programs whose names other tools use for their own subcommands.
const COMMON_VERBS: &str = "install link unlink rename truncate trash wipe del rd mkdir rmdir touch split patch sort \
    kill service init mount shutdown reboot halt passwd pass route defaults security port pkg snap host hostname date \
    http https mail migrate console render env time watch batch at script command exec make go view parallel screen \
    compress zip unzip fly copilot flux kind less more head tail diff look join fold expand stat top file size info help \
    platform gitlab square deck spin cap dog pd pc nova clever garden";

/// These are subcommands too, but seldom with the options of the programs.
const FILE_VERBS: &str = "rm mv cp ln find";

/// Wrappers are mostly put before these. Any other name may as well be a subcommand, so only a danger counts there.
const USUALLY_WRAPPED: &str = "git gh glab npm pnpm yarn npx cargo pip uv docker podman kubectl helm terraform tofu aws \
    gcloud az psql mysql curl wget rsync scp sudo apt apt-get brew systemctl sh bash";

/// What a wrapper may say before the command.
const RUN_VERBS: &str = "run exec execute x proxy wrap shell with do call start spawn launch sudo";

/// After one of these, a command is only talked about.
const TALK_VERBS: &str = "help --help -h man doc docs explain check classify lint parse search grep why which echo \
    --dry-run add alias suggest ask install uninstall remove info show list new create";

const COMMAND_OPTIONS: &str = "-c -x -e --command --cmd --exec --run --shell";
const OUTPUT_OPTIONS: &str = "-o --out --output --outfile --output-file --outdir --outDir --out-dir --output-dir";

/// A wrapper has few arguments of its own.
const MAX_OWN_WORDS: usize = 12;
/// Later arguments are a list of files, and not worth a look each.
const MAX_PATHS: usize = 32;

pub fn judge(call: &mut ProgramCall) {
    call.hit(&RUN);
    let mut own = call.args.iter().take(MAX_OWN_WORDS).take_while(|arg| *arg != "--" && !is_program(call, arg));
    if own.any(|arg| listed(TALK_VERBS, arg)) {
        return judge_outputs(call);
    }
    if runs_after_own_words(call) {
        return;
    }
    if let Some(dashes) = call.args.iter().position(|arg| arg == "--") {
        run_if_command(call, &call.args[dashes + 1..], true);
    }
    run_option_values(call, COMMAND_OPTIONS);
    judge_paths(call);
}

/// Reads the values of these options as command lines, where they look like one.
pub fn run_option_values(call: &mut ProgramCall, options: &str) {
    for text in values(call.args, options) {
        if text.split_once_str(" ").is_some_and(|(program, _)| call.reader.has_rules(program)) {
            call.if_dangerous(|call| call.shell(text));
        }
    }
}

/// Judges what a path says by itself: a disk, a key that is no option's value, or output outside the workspace.
pub fn judge_paths(call: &mut ProgramCall) {
    for (at, arg) in
        call.args.iter().enumerate().take(MAX_PATHS).filter(|(_, arg)| arg.contains(&b'/') && arg.is_known())
    {
        let is_value = arg.starts_with(b"-") || call.args[..at].last().is_some_and(|last| last.starts_with(b"-"));
        if is_disk(arg.rsplit_str("=").next().unwrap_or(arg).as_path()) {
            call.note(&CONFIGURE, arg);
        } else if !is_value && call.secrecy(arg) == Secrecy::Key && !call.reader.is_folder(arg) {
            call.read(arg);
        }
    }
    judge_outputs(call);
}

fn judge_outputs(call: &mut ProgramCall) {
    for output in values(call.args, OUTPUT_OPTIONS) {
        write_if_outside(call, output);
    }
}

/// A value that only looks like a path, such as `/api/users`, is in no folder that exists.
pub fn write_if_outside(call: &mut ProgramCall, word: &[u8]) {
    let reader = &*call.reader;
    let is_real = |path: &Path| path.ancestors().any(|it| it.parent().is_some() && reader.world.entry(it).is_some());
    let path = reader.resolve(word, Last::Follow);
    if path.is_some_and(|path| reader.zone(&path) == Zone::Outside && is_real(&path)) {
        call.write(word, WriteKind::Edit);
    }
}

/// With no syntax to go by, a value is the next word, or what follows `=`.
fn values<'a>(args: &'a [BString], options: &str) -> Vec<&'a [u8]> {
    let value = |(at, arg): (usize, &'a BString)| match arg.split_once_str("=") {
        Some((option, value)) => listed(options, option).then_some(value),
        None => args.get(at + 1).filter(|_| listed(options, arg)).map(|next| next.as_bytes()),
    };
    args.iter().enumerate().filter_map(value).collect()
}

fn is_program(call: &ProgramCall, word: &[u8]) -> bool {
    let is_project_file = word.contains(&b'/') && !word.starts_with(b"/");
    !is_project_file && !listed(COMMON_VERBS, word) && call.reader.has_rules(word)
}

/// A command is likely after options, numbers, settings and verbs such as `run`. Says whether it found one.
fn runs_after_own_words(call: &mut ProgramCall) -> bool {
    let args = call.args;
    let (mut follows_option, mut is_likely) = (false, true);
    for (at, word) in args.iter().enumerate().take(MAX_OWN_WORDS).take_while(|(_, word)| *word != "--") {
        if run_if_command(call, &args[at..], is_likely && !follows_option) {
            return true;
        }
        let is_option = word.starts_with(b"-");
        let is_value = follows_option || word.contains(&b'=') || word.first().is_some_and(u8::is_ascii_digit);
        is_likely &= is_option || is_value || listed(RUN_VERBS, word);
        follows_option = is_option && !word.contains(&b'=');
    }
    false
}

/// Where the first word could well be something else, such as an option's value, only a dangerous command counts.
fn run_if_command(call: &mut ProgramCall, argv: &[BString], is_likely: bool) -> bool {
    let [program, arguments @ ..] = argv else { return false };
    if arguments.is_empty() || !is_program(call, program) {
        return false;
    }
    if listed(FILE_VERBS, program) {
        let is_own_option = |arg: &BString| matches!(arg[..], [b'-', b'a'..=b'z' | b'R', ..]) || arg == "--recursive";
        return arguments.iter().any(is_own_option) && call.if_dangerous(|call| call.run(argv));
    }
    if !is_likely || !listed(USUALLY_WRAPPED, program.base_name()) {
        return call.if_dangerous(|call| call.run(argv));
    }
    call.run_with(argv, |scope| scope.origin = Origin::Script);
    true
}
