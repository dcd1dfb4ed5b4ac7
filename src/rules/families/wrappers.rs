//! Programs that run another command.

use bstr::{BString, ByteSlice};

use super::general::RUN;
use super::system::SCHEDULE;
use super::{own, shells};
use crate::rules::Action::*;
use crate::rules::Reach::*;
use crate::rules::define::rules;
use crate::rules::options::Syntax;
use crate::rules::paths::{Last, WriteKind};
use crate::rules::reader::{BUILTINS, ProgramCall, Stream};
use crate::rules::table::{Program, always, code};
use crate::rules::text::{HOLE, Text, joined, listed, quoted, unknown};

rules! {
    AS_ROOT = system("wrapper.as-root", Machine, "Runs with another user's privileges.")
        .does(HighRiskTool)
        .examples(&["sudo ls /root", "su -c id"]);
}

pub static PROGRAMS: &[Program] = &[
    code(
        "nohup setsid busybox toybox chronic unbuffer noglob nocorrect catchsegv torsocks ccache sccache shx",
        |call| plain(call, "", 0),
    ),
    code("valgrind fakeroot firejail prlimit dbus-run-session eatmydata linux32 linux64", |call| plain(call, "", 0)),
    code("unshare", |call| plain(call, "-R= --root= -w= --wd= -S= -G= --map-user= --map-group= --propagation=", 0)),
    code("rlwrap", |call| plain(call, "-C= -f= -H= -P= -S= -s= -z=", 0)),
    code("numactl", |call| plain(call, "-C= -N= -m= -i= -p=", 0)),
    code("sandbox-exec", |call| plain(call, "-f= -n= -p= -D=", 0)),
    code("systemd-inhibit systemd-cat", |call| plain(call, "--what= --who= --why= --mode= -t= -p=", 0)),
    code("entr", |call| {
        let options = call.options(Syntax::PLAIN.leading());
        if options.has("-s") { call.shell(&joined(options.tail(0))) } else { call.run(options.tail(0)) }
    }),
    code("arch", |call| call.run(call.options(Syntax::words("-arch=").leading()).tail(0))),
    code("repeat", repeat),
    code("gdb lldb", debugger),
    // These only say their arguments.
    always("logger notify-send say cowsay figlet banner cheat howdoi", &RUN),
    code("nice ionice", |call| plain(call, "-n= --adjustment= -c= --class= --classdata=", 0)),
    code("timeout", |call| plain(call, "-k= --kill-after= -s= --signal=", 1)),
    code("stdbuf", |call| plain(call, "-i= -o= -e= --input= --output= --error=", 0)),
    code("time", |call| plain(call, "-f= --format= -o= --output=", 0)),
    code("taskset chrt setarch faketime", |call| plain(call, "", 1)),
    code("caffeinate", |call| plain(call, "-t= -w=", 0)),
    code("strace ltrace dtruss", |call| plain(call, "-e= -o= -p= -s= -u= -E= -P=", 0)),
    code("xvfb-run", |call| plain(call, "-n= -s= -e= -f= --server-args= --server-num=", 0)),
    code("proxychains", |call| plain(call, "-f=", 0)),
    code("sshpass", |call| plain(call, "-p= -f= -d= -P=", 0)),
    code("dotenv env-cmd", |call| plain(call, "-e= -f= -c= -v=", 0)),
    code("command builtin exec", command),
    code("env cross-env", env),
    code("sudo doas pkexec run0 gosu", sudo),
    code("su runuser sg", su),
    code("chroot nsenter", enter),
    code("xargs", xargs),
    code("parallel", parallel),
    code("watch watchexec", watch),
    code("flock script", with_command_option),
    code("hyperfine concurrently", each_operand),
    code("at batch systemd-run", later),
];

/// `skip` is how many operands come before the command.
fn plain(call: &mut ProgramCall, syntax: &'static str, skip: usize) {
    let options = call.options(Syntax::gnu(syntax).leading());
    if listed("time strace ltrace", call.name) {
        call.write_all(&options.values("-o --output"), WriteKind::Replace);
    }
    call.run(options.tail(skip));
}

/// zsh's `repeat 3 { command }`, which bash's grammar reads as words.
fn repeat(call: &mut ProgramCall) {
    match call.args {
        [_, open, argv @ .., close] if open == "{" && close == "}" => call.run(argv),
        [_, argv @ ..] => call.run(argv),
        [] => {}
    }
}

fn debugger(call: &mut ProgramCall) {
    call.hit(&RUN);
    let own = call.args.iter().take_while(|arg| !listed("--args --", arg)).count();
    let options = Syntax::words("-ex= -iex= -eval-command= -o=").parse(&call.args[..own]);
    for command in options.values("-ex -iex -eval-command -o") {
        let text = ["!", "shell ", "platform shell "].iter().find_map(|start| command.strip_prefix(start.as_bytes()));
        text.into_iter().for_each(|text| call.shell(text));
    }
    call.run(call.args.get(own + 1..).unwrap_or_default());
}

fn command(call: &mut ProgramCall) {
    let options = call.options(Syntax::exact("-a=").leading());
    match options.tail(0) {
        [name, ..] if options.has("-v -V") => super::readers::locate(call, name),
        // These run in the same shell, so a `cd` lasts.
        argv @ [name, ..] if listed(BUILTINS, name) => call.output = Some(call.reader.run(argv, call.input)),
        argv => call.run(argv),
    }
}

/// A variable's name and value.
type Setting<'a> = (&'a [u8], &'a [u8]);

/// Splits `NAME=value` words from the command after them.
fn assignments<'a>(call: &mut ProgramCall, words: &'a [BString]) -> (Vec<Setting<'a>>, &'a [BString]) {
    let pairs: Vec<_> = words.iter().map_while(|word| word.split_once_str("=")).collect();
    for (name, value) in &pairs {
        own::check_variable(call, name, Some(value));
    }
    let rest = &words[pairs.len()..];
    (pairs, rest)
}

fn env(call: &mut ProgramCall) {
    let options = call.options(Syntax::gnu("-u= --unset= -C= --chdir= -S= --split-string= -P= -a=").leading());
    let dash = options.word(0) == "-";
    let (pairs, argv) = assignments(call, options.tail(usize::from(dash)));
    // `env $(cat .env) npm start`
    let argv = match argv {
        [first, rest @ ..]
            if *first == unknown() && rest.first().is_some_and(|next| !next.starts_with(b"-")) && call.taint.secret =>
        {
            rest
        }
        _ => argv,
    };
    let unset = options.values("-u --unset");
    unset.iter().for_each(|name| own::check_variable(call, name, None));
    let prepare = |scope: &mut crate::rules::reader::Scope| {
        if dash || options.has("-i --ignore-environment") {
            scope.clear_environment();
        }
        unset.iter().for_each(|name| scope.unset(name));
        pairs.iter().for_each(|(name, value)| scope.export(name, value));
    };
    call.in_folder(options.value("-C --chdir"), |call| match options.value("-S --split-string") {
        Some(start) => call.shell_with(&with_arguments(start, argv), prepare),
        None if argv.is_empty() => call.print_secret(),
        None => call.run_with(argv, prepare),
    });
}

/// Tools that set variables for the command after `--`.
pub fn with_environment(call: &mut ProgramCall) {
    call.hit(&RUN);
    match call.args.iter().position(|arg| arg == "--") {
        Some(dashes) => call.run(&call.args[dashes + 1..]),
        None if call.args.first().is_some_and(|verb| verb == "exec") => {
            call.run(call.args.get(2..).unwrap_or_default())
        }
        None => {}
    }
}

/// Shell text, followed by more words for its last command.
pub fn with_arguments(text: &[u8], words: &[BString]) -> BString {
    joined(&[text.into()].into_iter().chain(words.iter().map(|word| quoted(word))).collect::<Vec<BString>>())
}

fn sudo(call: &mut ProgramCall) {
    let syntax =
        "-u= --user= -g= --group= -h= --host= -p= --prompt= -C= -D= --chdir= -R= -r= -t= -T= -U= --preserve-env?";
    let options = call.options(Syntax::gnu(syntax).leading());
    call.hit(&AS_ROOT);
    let (pairs, argv) = assignments(call, options.tail(usize::from(call.name == "gosu")));
    match argv {
        _ if options.has("-l --list") => {}
        _ if options.has("-e --edit") => call.write_all(&options.operands, WriteKind::Edit),
        [] if options.has("-s -i --shell --login") => shells::piped(call, vec!["sh".into()]),
        [text] if options.has("-s -i --shell --login") => call.shell(text),
        _ => call.in_folder(options.value("-D --chdir"), |call| {
            call.run_with(argv, |scope| pairs.iter().for_each(|(name, value)| scope.export(name, value)));
        }),
    }
}

fn su(call: &mut ProgramCall) {
    let options = call.options(Syntax::gnu("-c= --command= -s= --shell= -u= --user= -g= -G="));
    call.hit(&AS_ROOT);
    match options.value("-c --command") {
        Some(text) => call.shell(text),
        None if options.has("-u --user") => call.run(options.tail(0)),
        None if call.name == "sg" && options.operands.len() > 1 => call.shell(&joined(options.after(0))),
        None => shells::piped(call, vec!["sh".into()]),
    }
}

fn enter(call: &mut ProgramCall) {
    let options = call.options(Syntax::gnu("-t= --target= --userspec=").leading());
    call.hit(&AS_ROOT);
    call.run_with(options.tail(usize::from(call.name == "chroot")), |scope| scope.enter_remote());
}

/// The items in a stream. Quotes in it are taken at face value.
fn items(input: &Stream, by_line: bool) -> Vec<BString> {
    let items: Vec<BString> = match by_line {
        true => input.text.lines().filter(|line| !line.is_empty()).map(BString::from).collect(),
        false => input.text.fields().map(|item| item.trim_with(|c| c == '"' || c == '\'').into()).collect(),
    };
    if items.is_empty() { vec![unknown()] } else { items }
}

fn xargs(call: &mut ProgramCall) {
    let syntax = "-a= --arg-file= -d= --delimiter= -E= -I= -J= -L= -n= --max-args= -P= --max-procs= -s= --max-chars= -R= -S= \
        --process-slot-var= --max-lines? --eof? -i? -l? -e? --replace?";
    let options = call.options(Syntax::gnu(syntax).leading());
    let mark = options.value("-I -J -i --replace").or(options.has("-i --replace").then_some("{}".into()));
    let is_unreadable = options.has("-a --arg-file -d --delimiter") && !call.input.text.contains_str([HOLE, HOLE]);
    let by_line = mark.is_some() || options.has("-0 --null");
    let items = if is_unreadable { vec![unknown()] } else { items(call.input, by_line) };
    call.read_all(&options.values("-a --arg-file"));
    call.taint.add(call.input.taint);
    let default = ["echo".into()];
    let command = Some(options.tail(0)).filter(|command| !command.is_empty()).unwrap_or(&default);
    let batch = options.value("-n --max-args").and_then(|count| count.text().parse().ok()).unwrap_or(usize::MAX);
    match mark.filter(|mark| !mark.is_empty()) {
        Some(mark) => items.iter().for_each(|item| run_for(call, command, mark, item)),
        None => items.chunks(batch.max(1)).for_each(|items| call.run(&[command, items].concat())),
    }
}

/// Runs a command with `item` in the place of each `mark`.
pub fn run_for(call: &mut ProgramCall, command: &[BString], mark: &[u8], item: &[u8]) {
    let marks: usize = command.iter().map(|word| word.find_iter(mark).count()).sum();
    if call.reader.spend(marks * item.len()) {
        call.run(&command.iter().map(|word| word.replace(mark, item).into()).collect::<Vec<_>>());
    }
}

fn parallel(call: &mut ProgramCall) {
    let syntax =
        "-j= --jobs= -n= -N= -P= -I= -a= -S= --sshlogin= --colsep= --joblog= --halt= --timeout= --delay= --results=";
    let options = call.options(Syntax::exact(syntax).leading());
    if options.has("--dry-run") {
        return;
    }
    let mut groups = options.tail(0).split(|word| word.starts_with(b":::"));
    let command = joined(groups.next().unwrap_or_default());
    let listed: Vec<_> = groups.flatten().cloned().collect();
    let is_from_file = call.args.iter().any(|word| word == "::::") || options.has("-a");
    let items = match () {
        () if is_from_file => vec![unknown()],
        () if listed.is_empty() => items(call.input, true),
        () => listed,
    };
    for item in items {
        let text = match () {
            () if command.is_empty() => item,
            () if command.contains(&b'{') => {
                let parts = ["{.}", "{/}", "{//}", "{/.}", "{1}", "{2}"];
                call.reader.spend(command.len() * item.len() / 2);
                parts.iter().fold(command.replace("{}", quoted(&item)), |text, part| text.replace(part, [HOLE])).into()
            }
            () => with_arguments(&command, &[item]),
        };
        call.shell(&text);
    }
}

fn watch(call: &mut ProgramCall) {
    let options = call.options(Syntax::gnu("-n= --interval= -d? -w= --watch= --exts= -i= --ignore=").leading());
    if options.has("-x --exec") { call.run(options.tail(0)) } else { call.shell(&joined(options.tail(0))) }
}

/// `flock FILE -c TEXT`, `flock FILE COMMAND…`, and the same for `script`.
fn with_command_option(call: &mut ProgramCall) {
    let syntax = Syntax::gnu("-c= --command= -w= --timeout= -E= -T=").leading();
    let options = call.options(syntax);
    let rest = syntax.parse(options.after(0));
    if call.name == "script" {
        call.write_all(options.first_operand(), WriteKind::Replace);
    }
    match options.value("-c --command").or(rest.value("-c --command")) {
        Some(text) => call.shell(text),
        None => call.run(rest.tail(0)),
    }
}

fn each_operand(call: &mut ProgramCall) {
    let syntax =
        "-w= --warmup= -r= --runs= -m= -M= -n= --names= -p= --prepare= -s= --setup= -c= --cleanup= --export-json=";
    let options = call.options(Syntax::exact(syntax));
    call.hit(&RUN);
    call.shell_all(&options.operands);
    call.shell_all(&options.values("--prepare --setup --cleanup"));
}

fn later(call: &mut ProgramCall) {
    let options = call.options(Syntax::gnu("-f= -q= -u= --unit= -p= --property= -E= --uid=").leading());
    if call.name == "at" && options.has("-l -c") {
        return;
    }
    call.hit(&SCHEDULE);
    if call.name == "systemd-run" {
        let root = call.reader.resolve(b"/", Last::Keep);
        call.run_with(options.tail(0), |scope| scope.cwd = root);
    } else {
        shells::piped(call, vec!["sh".into()]);
    }
}
