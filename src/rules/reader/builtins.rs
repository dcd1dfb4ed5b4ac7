//! The shell's own commands that change its state or give known output.

use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use bstr::{BString, ByteSlice};

use super::{ProgramCall, Stream};
use crate::rules::families::{own, shells};
use crate::rules::options::Syntax;
use crate::rules::paths::Last;
use crate::rules::text::{HOLE, Text, bytes_of, joined, quoted, unknown};
use crate::rules::{FileKind, Origin};
use crate::shell::{Command, is_name, parse, unescape};

pub const BUILTINS: &str = "cd pushd popd pwd export local declare typeset readonly unset set shift read mapfile \
    readarray getopts trap eval source . exit return break continue true false : test [ [[ let echo print printf alias";

pub fn run_builtin(call: &mut ProgramCall) {
    let args = call.args;
    call.print(b"");
    match call.name {
        "cd" | "pushd" | "popd" => change_folder(call),
        "pwd" => {
            let cwd = call.reader.lookup(b"PWD").unwrap_or_default();
            call.print_lines(&cwd);
        }
        "export" | "local" | "declare" | "typeset" | "readonly" => declare(call),
        "alias" if call.scope().origin == Origin::Typed => alias(call),
        "unset" => unset(call),
        "set" => set(call),
        "shift" => {
            let count = args.first().map_or(1, |count| count.text().parse().unwrap_or(1));
            let arguments = Rc::make_mut(&mut call.reader.scope.arguments);
            let known = arguments.len() - usize::from(arguments.last() == Some(&unknown()));
            arguments.drain(1.min(known)..known.min(1_usize.saturating_add(count)));
        }
        "read" | "mapfile" | "readarray" | "getopts" => read(call),
        "trap" => {
            let options = call.options(Syntax::PLAIN.leading());
            if let [action, _, ..] = options.operands[..] {
                Rc::make_mut(&mut call.reader.scope.traps).extend((action != "-").then(|| action.to_owned()));
            }
        }
        "eval" => {
            let text = joined(args.strip_prefix(&["--".into()]).unwrap_or(args));
            if !shells::runs_download(call, &text) {
                call.output = Some(call.reader.text(&text, call.input));
            }
        }
        "source" | "." => shells::source(call),
        "exit" | "return" | "break" | "continue" => call.reader.scope.has_left = true,
        "true" | ":" | "false" => call.reader.scope.status = Some(call.name != "false"),
        "test" | "[" | "[[" => call.reader.scope.status = test(call),
        "echo" => echo(call),
        "print" => print(call),
        "printf" => printf(call),
        _ => {}
    }
}

fn change_folder(call: &mut ProgramCall) {
    let options = call.options(Syntax::PLAIN.leading());
    let reader = &mut *call.reader;
    let old = reader.scope.cwd.clone();
    if call.name == "pushd" {
        Rc::make_mut(&mut reader.scope.pushed_folders).push(old.clone());
    }
    let target = match options.operand(0) {
        _ if call.name == "popd" => {
            let Some(folder) = Rc::make_mut(&mut reader.scope.pushed_folders).pop() else { return };
            folder.map(|folder| bytes_of(&folder).into())
        }
        Some(target) if target == "-" => reader.value_of(b"OLDPWD"),
        Some(target) => Some(target.into()),
        None => reader.value_of(b"HOME"),
    };
    let is_folder = |path: &PathBuf| reader.world.entry(path).is_some_and(|entry| entry.kind == FileKind::Folder);
    // A shell goes back through a link by the way that it came, unless nothing is there.
    let entered = reader.scope.entered_as.take().filter(|entered| Some(&entered.1) == old.as_ref());
    let start = entered.as_ref().map(|entered| &entered.0).or(old.as_ref()).filter(|_| !options.has("-P"));
    let name = start.zip(target.as_ref()).map(|(start, target)| start.join(target.as_path()));
    let name = name.filter(|name| bytes_of(name).is_known()).map(|name| without_dots(&name));
    let entered = name.and_then(|name| Some((reader.resolve(bytes_of(&name), Last::Follow).filter(is_folder)?, name)));
    let on_disk = |target: BString| if target.is_empty() { old.clone() } else { reader.resolve(&target, Last::Follow) };
    let new = entered.as_ref().map(|(folder, _)| folder.clone()).or_else(|| target.and_then(on_disk));
    reader.scope.entered_as = entered.map(|(folder, name)| Rc::new((name, folder)));
    if new.as_ref().is_some_and(|new| bytes_of(new).is_known() && !is_folder(new) && !reader.has_made(new)) {
        // An earlier command may or may not have made it.
        reader.scope.stranded_in.get_or_insert(old.clone().filter(|_| !reader.disk_is_stale));
    }
    reader.assign(b"OLDPWD", vec![old.map_or_else(unknown, |old| bytes_of(&old).into())], Default::default());
    reader.scope.forget(b"PWD");
    reader.scope.cwd = new;
}

fn without_dots(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut plain, part| {
        if part == Component::ParentDir {
            _ = plain.pop()
        } else {
            plain.push(part)
        }
        plain
    })
}

fn declare(call: &mut ProgramCall) {
    let options = call.options(Syntax::PLAIN);
    if options.operands.is_empty() {
        return call.print_secret();
    }
    for operand in &options.operands {
        let (name, value) =
            operand.split_once_str("=").map_or((operand.as_bytes(), None), |(name, value)| (name, Some(value)));
        let hides = call.name == "export" && options.has("-n");
        if value.is_some() || hides {
            own::check_variable(call, name, value);
        }
        if let Some(value) = value.filter(|_| is_name(name)) {
            call.reader.assign(name, vec![value.into()], call.taint);
        }
        if call.name != "export" && options.has("-n -i -l -u -A") {
            call.reader.assign(name, vec![unknown()], call.taint);
        }
        let variable = Rc::make_mut(&mut call.reader.scope.variables).get_mut(name.as_bstr());
        if let Some(variable) = variable.filter(|_| call.name == "export" || options.has("-x")) {
            variable.exported = !hides;
        }
    }
}

/// Shells differ on whether they expand an alias outside a terminal, so its name comes to stand for both commands.
fn alias(call: &mut ProgramCall) {
    for (name, value) in call.args.iter().filter_map(|arg| arg.split_once_str("=")) {
        let text = [b"command ", value, b" \"$@\"\ncommand ", &quoted(name), b" \"$@\""].concat();
        if call.reader.spend(text.len() * 4) && !call.scope().functions.contains_key(name.as_bstr()) {
            let script = parse(&text);
            let body = script.error.is_none().then(|| (name.into(), Rc::new(Command::Sequence(script.commands))));
            Rc::make_mut(&mut call.reader.scope.functions).extend(body);
        }
    }
}

fn unset(call: &mut ProgramCall) {
    let options = call.options(Syntax::PLAIN);
    for name in &options.operands {
        if options.has("-f") {
            Rc::make_mut(&mut call.reader.scope.functions).remove(*name);
        } else {
            own::check_variable(call, name, None);
            call.reader.scope.unset(name);
        }
    }
}

fn set(call: &mut ProgramCall) {
    if call.args.is_empty() {
        return call.print_secret();
    }
    let scope = &mut call.reader.scope;
    let mut rest = call.args;
    while let Some((first, after)) = rest.split_first().filter(|(first, _)| matches!(first.first(), Some(b'-' | b'+')))
    {
        if first == "--" {
            break;
        }
        let named = after.first().filter(|_| first.ends_with(b"o"));
        if first.contains(&b'e') || named.is_some_and(|name| name == "errexit") {
            scope.stops_on_error = first[0] == b'-';
        }
        rest = &after[usize::from(named.is_some())..];
    }
    if !rest.is_empty() {
        let rest = rest.strip_prefix(&["--".into()]).unwrap_or(rest);
        scope.arguments = Rc::new(scope.arguments.iter().take(1).chain(rest).cloned().collect());
    }
}

fn read(call: &mut ProgramCall) {
    let options = call.options(Syntax::exact(if call.name == "read" {
        "-d= -n= -N= -p= -t= -u= -i="
    } else {
        "-d= -n= -s= -C= -c="
    }));
    call.shell_all(&options.values("-C"));
    let mut lines = call.input.text.lines();
    let only_line =
        lines.next().filter(|_| lines.next().is_none() && options.operands.len() < 2 && !options.has("-a -u -n -N"));
    let value = only_line.filter(|_| call.name != "getopts").map_or_else(unknown, |line| line.trim().into());
    let names = options.operands.iter().map(|name| name.as_bytes());
    for name in names.chain([if call.name == "getopts" { &b"OPTARG"[..] } else { b"REPLY" }]) {
        call.reader.assign(name, vec![value.clone()], call.input.taint);
    }
}

/// The answer to a test of plain strings.
fn test(call: &ProgramCall) -> Option<bool> {
    let words = if call.name == "test" { call.args } else { call.args.split_last()?.1 };
    words.iter().all(|word| word.is_known() && word.find_byteset(b"*?[").is_none()).then_some(())?;
    match words {
        [flag, text] if flag == "-n" || flag == "-z" => Some(text.is_empty() == (flag == "-z")),
        [left, sign, right] if sign == "=" || sign == "==" || sign == "!=" => Some((left == right) == (sign != "!=")),
        _ => None,
    }
}

fn echo(call: &mut ProgramCall) {
    let is_option =
        |arg: &&BString| arg.len() > 1 && arg[0] == b'-' && arg[1..].iter().all(|letter| b"neE".contains(letter));
    let (options, words) = call.args.split_at(call.args.iter().take_while(is_option).count());
    let options = options.concat();
    let mut text = if options.contains(&b'e') { echoed(&joined(words)) } else { joined(words) };
    text.extend((!options.contains(&b'n')).then_some(b'\n'));
    call.print(&text);
}

/// zsh's `echo`.
fn print(call: &mut ProgramCall) {
    let options = call.options(Syntax::exact("-f= -u= -v= -C=").leading());
    let text = bstr::join(if options.has("-l -N") { "\n" } else { " " }, &options.operands);
    let text = if options.has("-r -R") { text.into() } else { unescaped(&text) };
    match options.value("-v") {
        Some(name) => call.reader.assign(name, vec![unknown()], call.taint),
        None if options.has("-f") => call.output = None,
        None => call.print_lines(&[text]),
    }
}

/// `\0` parts items for `xargs -0`, and must not pass for a hole.
fn unescaped(text: &[u8]) -> BString {
    bstr::join([HOLE], text.split_str(&[HOLE]).map(|known| unescape(known).replace([0], "\n"))).into()
}

/// As `unescaped`, for `echo -e` and `%b`, in which a zero comes before the three octal digits.
fn echoed(text: &[u8]) -> BString {
    let mut plain = Vec::new();
    let mut rest = text;
    while let Some(byte) = rest.split_off_first() {
        plain.push(*byte);
        match (byte, rest) {
            (b'\\', [b'0', b'0'..=b'7', ..]) => rest = &rest[1..],
            (b'\\', _) => plain.extend(rest.split_off_first()),
            _ => {}
        }
    }
    unescaped(&plain)
}

fn printf(call: &mut ProgramCall) {
    let options = call.options(Syntax::exact("-v=").leading());
    let Some((format, mut values)) = options.operands.split_first() else { return };
    let format = unescaped(format);
    let mut text = BString::default();
    while call.reader.spend(format.len()) {
        let before = values.len();
        let mut rest = format.as_bytes();
        while let Some((plain, after)) = rest.split_once_str("%") {
            text.extend_from_slice(plain);
            let length = after.find_not_byteset(b"0123456789.-+ #").map_or(after.len(), |at| at + 1);
            match &after[..length] {
                b"%" => text.push(b'%'),
                b"s" | b"d" => text.extend_from_slice(values.split_off_first().map_or(&[], |value| value.as_bytes())),
                b"b" => {
                    text.extend_from_slice(&values.split_off_first().map(|value| echoed(value)).unwrap_or_default())
                }
                _ => text.extend(values.split_off_first().map(|_| HOLE)),
            }
            rest = &after[length..];
        }
        text.extend_from_slice(rest);
        if values.is_empty() || values.len() == before {
            break;
        }
    }
    match options.value("-v") {
        Some(name) => call.reader.assign(name, vec![text], call.taint),
        None => call.output = Some(Stream::of(text)),
    }
}
