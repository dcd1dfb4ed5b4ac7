//! Programs that edit text: in a stream, or in place.

use bstr::{BStr, ByteSlice};

use super::general::RUN;
use super::inline::{Language, inline};
use crate::clients::{FileAccess, patched_files};
use crate::rules::options::Syntax;
use crate::rules::paths::{Depth, WriteKind};
use crate::rules::reader::{Made, ProgramCall, Stream};
use crate::rules::table::{Program, code};
use crate::rules::text::{bytes_of, listed};

pub static PROGRAMS: &[Program] = &[
    code("sed", sed),
    code("tee sponge", tee),
    code("yq", yq),
    code("sd", |call| call.write_all(call.options(Syntax::exact("-f= -n=")).operands_from(2), WriteKind::Rewrite)),
    code("patch", patch),
    code("apply_patch applypatch", apply_patch),
    code("vi vim nvim view ex ed nano pico emacs dos2unix unix2dos mac2unix unix2mac", editor),
    code("split csplit", split),
    code("plutil PlistBuddy", |call| {
        let edits = |arg: &bstr::BString| {
            ["-replace", "-insert", "-remove", "Add ", "Set ", "Delete "].iter().any(|it| arg.starts_with_str(it))
        };
        call.hit(&RUN);
        if let Some(file) = call.args.last().filter(|_| call.args.iter().any(edits)) {
            call.write(file, WriteKind::Rewrite);
        }
    }),
];

/// What a client's own tool does to a file.
pub fn access_file(call: &mut ProgramCall, access: FileAccess, word: &[u8]) {
    match access {
        FileAccess::Read => drop(call.read(word)),
        FileAccess::Edit => drop(call.write(word, WriteKind::Edit)),
        FileAccess::Replace => drop(call.write(word, WriteKind::Replace)),
        FileAccess::Delete => call.delete(word, Depth::Tree),
    }
}

/// Codex applies such a patch itself, so no shim sees it.
fn apply_patch(call: &mut ProgramCall) {
    call.hit(&RUN);
    let patch = call.args.first().cloned().unwrap_or_else(|| call.reader.text_of(call.input));
    for (access, path) in patched_files(&patch.to_str_lossy()) {
        access_file(call, access, bytes_of(&path));
    }
}

fn sed(call: &mut ProgramCall) {
    let options = call.options(Syntax::gnu("-e= --expression= -f= --file= -l= -i? --in-place?"));
    // BSD sed takes the backup suffix as a word of its own.
    let skip =
        usize::from(options.has("-i") && options.operand(0).is_some_and(|first| first.is_empty() || first == ".bak"));
    let mut scripts = options.values("-e --expression");
    let mut files = options.operands_from(skip);
    if !options.has("-e --expression -f --file") {
        scripts.extend(files.split_off_first());
    }
    if options.has("-i --in-place") {
        call.hit(&crate::rules::paths::table::WRITE);
        call.write_all(files, WriteKind::Rewrite);
    } else {
        call.read_all(files);
    }
    for script in scripts {
        sed_script(call, script);
    }
}

/// Finds the commands and flags that write a file (`w`) or run a command (`e`).
fn sed_script(call: &mut ProgramCall, mut script: &[u8]) {
    fn past(text: &[u8], delimiter: u8) -> &[u8] {
        let mut escaped = false;
        let end = text.iter().position(|byte| {
            let ends = *byte == delimiter && !escaped;
            escaped = *byte == b'\\' && !escaped;
            ends
        });
        end.map_or(&[], |end| &text[end + 1..])
    }
    while let Some((&command, rest)) = script.split_first() {
        let takes_line = b"wWeaicrR#".contains(&command);
        let (line, next_line) = rest.split_at(if takes_line { rest.find_byte(b'\n').unwrap_or(rest.len()) } else { 0 });
        script = match (command, rest) {
            (b'/', _) => past(rest, b'/'),
            (b'\\', [delimiter, rest @ ..]) => past(rest, *delimiter),
            (b's' | b'y', [delimiter, rest @ ..]) => {
                let flags = past(past(rest, *delimiter), *delimiter);
                &flags[flags.find_not_byteset(b"gpiImM0123456789").unwrap_or(flags.len())..]
            }
            (b':' | b'b' | b't' | b'T', _) => &rest[rest.find_byteset(b";\n").unwrap_or(rest.len())..],
            (b'w' | b'W', _) => {
                call.write(line.trim(), WriteKind::Replace);
                next_line
            }
            (b'e', _) => {
                call.hit(&RUN);
                // Alone, it runs each line of its input.
                call.shell_as_script(if line.is_empty() { &call.input.text } else { line });
                next_line
            }
            _ => next_line,
        };
    }
}

fn tee(call: &mut ProgramCall) {
    let options = call.options(Syntax::gnu(""));
    let appends = options.has("-a --append");
    for file in &options.operands {
        if let Some(path) = call.write(file, if appends { WriteKind::Edit } else { WriteKind::Replace }) {
            let mut content = if appends { call.reader.content_of(&path) } else { Stream::default() };
            content.append(call.input.clone());
            call.reader.spend(content.text.len());
            call.reader.made.insert(path, Made::File(content));
        }
    }
    call.output = Some(call.input.clone());
}

fn yq(call: &mut ProgramCall) {
    let options = call.options(Syntax::exact("-o= -p= -I="));
    let files = options.operands_from(1 + usize::from(listed("e eval ea eval-all", options.word(0))));
    if options.has("-i --inplace --in-place") {
        call.write_all(files, WriteKind::Rewrite)
    } else {
        call.read_all(files)
    }
}

fn patch(call: &mut ProgramCall) {
    let options =
        call.options(Syntax::gnu("-p= --strip= -i= --input= -d= --directory= -o= --output= -r= -F= -B= -D= -V= -z="));
    if !options.has("--dry-run") {
        if call.input.taint.edits && options.has("-R --reverse") {
            call.hit(&super::git::table::GIT_DISCARD_EDITS);
        }
        call.in_folder(options.value("-d --directory"), |call| {
            if let Some(target) = options.value("-o --output").or(options.operand(0)) {
                call.write(target, WriteKind::Rewrite);
            } else {
                call.write(b".", WriteKind::Edit);
                let patch = call.patch(options.value("-i --input").map(|file| &**file));
                call.may_replace_listed(patch, b".", options.number("-p --strip"));
            }
        });
    }
}

fn editor(call: &mut ProgramCall) {
    let options = call.options(Syntax::exact("-c= --cmd= -u= -S= --eval="));
    call.hit(&RUN);
    let (commands, files): (Vec<&BStr>, Vec<_>) =
        options.operands.iter().partition(|operand| operand.starts_with(b"+"));
    call.read_all(&files);
    call.write_all(&files, WriteKind::Rewrite);
    let typed =
        call.input.text.lines().filter(|line| line.starts_with(b"!") && listed("ed ex", call.name)).map(BStr::new);
    for command in commands.into_iter().chain(options.values("-c --cmd --eval")).chain(typed.collect::<Vec<_>>()) {
        let command = command.trim_start_with(|c| c == '+' || c == ':');
        match command
            .split_once_str("!")
            .filter(|(verb, text)| !text.is_empty() && (verb.is_empty() || verb.ends_with(b" ")))
        {
            Some((_, text)) => call.shell(text),
            None => inline(call, command, Language::Other),
        }
    }
}

fn split(call: &mut ProgramCall) {
    let options = call.options(Syntax::gnu("-a= -b= -C= -l= -n= -t= -f= --filter="));
    call.read_all(options.first_operand());
    let prefix = options.value("-f").or(options.operand(1).filter(|_| call.name == "split"));
    call.write(prefix.unwrap_or(".".into()), WriteKind::Touch);
    call.shell_all(&options.values("--filter"));
}
