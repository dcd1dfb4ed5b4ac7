//! Making, copying, moving and deleting files.

use std::path::Path;

use bstr::{BStr, BString, ByteSlice};

use super::permissions::{OPEN_UP, opens_up};
use super::system::ERASE_RECORDS;
use crate::rules::Action::*;
use crate::rules::Reach::*;
use crate::rules::define::rules;
use crate::rules::options::{Options, Syntax};
use crate::rules::paths::table::WRITE;
use crate::rules::paths::{Depth, Last, WriteKind, Zone, known_part};
use crate::rules::reader::{Made, ProgramCall};
use crate::rules::table::{Program, code};
use crate::rules::text::{HOLE, Text, bytes_of, listed};
use crate::rules::{Discard, FileKind};

rules! {
    SHRED = discards("file.shred", Machine, "Overwrites files so that they cannot be recovered.")
        .safer("Delete the file in the usual way.", "rm FILE")
        .examples(&["shred -u notes.txt"]);
    RAW_COPY = dangerous("file.raw-copy", Machine, "Writes raw blocks over something that already exists.")
        .does(HighRiskTool)
        .safer("Write to a new file.", "dd if=/dev/zero of=/tmp/blank.img bs=1M count=1")
        .examples(&["dd if=/dev/zero of=src/main.rs"]);
}

pub static PROGRAMS: &[Program] = &[
    code("rm", rm),
    // `rmdir` takes only what is empty.
    code("rmdir", |call| call.write_all(&call.options(Syntax::gnu("")).operands, WriteKind::Touch)),
    code("unlink", |call| call.delete_all(&call.options(Syntax::gnu("")).operands, Depth::Entry)),
    code("rimraf del-cli trash trash-put", remove_trees),
    code("tmpwatch tmpreaper", |call| call.delete_all(call.options(Syntax::PLAIN).operands_from(1), Depth::Tree)),
    code("fdupes jdupes", |call| {
        let options = call.options(Syntax::gnu(""));
        if options.has("-d --delete") {
            call.delete_all(&options.operands, Depth::Tree);
        }
    }),
    code("trash-empty", |call| call.hit(&ERASE_RECORDS)),
    code("gio", |call| match call.args {
        [verb, option] if verb == "trash" && option == "--empty" => call.hit(&ERASE_RECORDS),
        [verb, rest @ ..] if listed("trash remove", verb) => {
            call.delete_all(&Syntax::PLAIN.parse(rest).operands, Depth::Tree)
        }
        _ => call.hit(&super::general::RUN),
    }),
    code("shred srm wipe scrub", shred),
    code("mv cp ln install ditto link", copy),
    code("mkdir mkfifo touch", make),
    code("mktemp", mktemp),
    code("truncate fallocate", truncate),
    code("dd dcfldd dc3dd", dd),
    code("rename", |call| {
        call.write_all(call.options(Syntax::gnu("")).operands_from(1), WriteKind::Edit);
        call.may_replace_in(b".");
    }),
];

fn rm(call: &mut ProgramCall) {
    let options = call.options(Syntax::gnu(""));
    // An unknown word may be `-r`.
    let is_recursive = options.has("-r -R --recursive") || options.operands.iter().any(|word| **word == [HOLE]);
    call.delete_all(&options.operands, if is_recursive { Depth::Tree } else { Depth::Entry });
    call.print(b"");
}

/// These expand their own globs.
fn remove_trees(call: &mut ProgramCall) {
    for word in call.options(Syntax::PLAIN).operands {
        let found = word.find_byteset(b"*?").and_then(|_| call.reader.glob(word)).filter(|found| !found.is_empty());
        found.unwrap_or_else(|| vec![word.into()]).iter().for_each(|word| call.delete(word, Depth::Tree));
    }
}

fn shred(call: &mut ProgramCall) {
    let options = call.options(Syntax::gnu("-n= --iterations= -s= --size= --random-source="));
    for word in &options.operands {
        let path = call.write(word, WriteKind::Replace);
        call.delete(word, Depth::Tree);
        if let Some(path) = path.filter(|path| call.reader.is_lasting(path)) {
            call.note(&SHRED, word).discards.push(Discard::Path(known_part(&path).to_owned()));
        }
    }
}

/// Each source, with the path that it will have.
pub fn destinations<'a>(call: &ProgramCall, options: &Options<'a>) -> Vec<(&'a BStr, BString)> {
    let given = options.value("-t --target-directory");
    let (target, sources) = match (given, &options.operands[..]) {
        (Some(folder), sources) => (folder, sources),
        (None, sources @ [_]) if call.name == "ln" => (".".into(), sources),
        (None, [sources @ .., target]) => (*target, sources),
        (None, []) => return Vec::new(),
    };
    let last = if call.name == "ln" && options.has("-n -h --no-dereference") { Last::Keep } else { Last::Follow };
    let is_folder = given.is_some()
        || sources.len() > 1
        || target.ends_with(b"/")
        || call.reader.kind_at(target, last) == Some(FileKind::Folder);
    let goes_inside = is_folder && !options.has("-T --no-target-directory");
    let inside = |source: &BStr| {
        [target.trim_end_with(|c| c == '/'), b"/", source.trim_end_with(|c| c == '/').base_name()].concat()
    };
    sources.iter().map(|source| (*source, if goes_inside { inside(source).into() } else { target.into() })).collect()
}

fn copy(call: &mut ProgramCall) {
    let syntax = if call.name == "install" {
        "-t= --target-directory= -m= --mode= -o= -g= -S="
    } else {
        "-t= --target-directory= -S= --suffix="
    };
    let options = call.options(Syntax::gnu(syntax));
    if call.name == "install" && options.has("-d --directory") {
        return call.write_all(&options.operands, WriteKind::Touch);
    }
    if call.name == "install" && options.value("-m --mode").is_some_and(|mode| opens_up(mode.text(), FileKind::File)) {
        call.hit(&OPEN_UP);
    }
    let is_link = listed("ln link", call.name);
    let keeps = options.has("-n --no-clobber") && !is_link
        || options.is_on("-b --backup")
        || (is_link && !options.has("-f --force"));
    let pairs = destinations(call, &options);
    let sources = if call.name == "mv" && !keeps { moved_sources(call, &pairs) } else { Vec::new() };
    for (source, target) in pairs {
        // `cp` writes through a link; the others replace it.
        let last = if call.name == "cp" { Last::Follow } else { Last::Keep };
        let path = call.write_at(&target, if keeps { WriteKind::Edit } else { WriteKind::Replace }, last);
        let made = match call.name {
            "mv" => moved(call, source, path.as_deref().or(target.starts_with(b"/dev/").then(|| target.as_path()))),
            _ if is_link => {
                let beside = path.as_deref().and_then(Path::parent).filter(|_| options.has("-s --symbolic"));
                let source = beside.map_or_else(|| source.as_path().to_owned(), |folder| folder.join(source.as_path()));
                call.reader.resolve(bytes_of(&source), Last::Keep).map(Made::Link)
            }
            _ if call.reader.is_folder(source) => {
                call.read(source);
                if !keeps {
                    overlay(call, source, &target);
                }
                None
            }
            _ => Some(Made::File(call.content(source))),
        };
        if let Some((path, made)) = path.zip(made).filter(|(path, _)| bytes_of(path).is_known()) {
            call.reader.made.insert(path, made);
        }
    }
    sources.into_iter().for_each(|source| call.precaution(source));
}

/// The other side of a move that replaces something, so that undo takes back all of it.
fn moved_sources(call: &ProgramCall, pairs: &[(&BStr, BString)]) -> Vec<Discard> {
    let reader = &*call.reader;
    let resolve = |word: &[u8]| reader.resolve(word, Last::Keep).filter(|path| bytes_of(path).is_known());
    let mut moves: Vec<_> = pairs.iter().filter_map(|(from, to)| resolve(from).zip(resolve(to))).collect();
    if !moves.iter().any(|(_, to)| reader.is_worth_saving(to)) {
        return Vec::new();
    }
    moves.retain(|(from, _)| reader.world.entry(from).is_some_and(|entry| entry.kind != FileKind::Folder));
    // An agent's undo may not write outside the workspace, and must still bring back the target.
    moves.retain(|(from, _)| reader.zone(from) == Zone::Workspace);
    let discard = |(from, to): (_, std::path::PathBuf)| match reader.world.entry(&to) {
        Some(_) => Discard::Path(from),
        None => Discard::Moved { from, to },
    };
    moves.into_iter().map(discard).collect()
}

/// A folder copied onto another replaces the files that both have.
pub fn overlay(call: &mut ProgramCall, source: &[u8], target: &[u8]) {
    let mut left = 2000;
    overlay_up_to(call, source, target, &mut left);
    if left > 0 {
        return;
    }
    match call.reader.resolve(target, Last::Follow).map(|path| call.reader.zone(&path)) {
        Some(Zone::Outside) => call.doubt("which files so large a copy replaces"),
        Some(_) => call.may_replace_in(target),
        None => {}
    }
}

fn overlay_up_to(call: &mut ProgramCall, source: &[u8], target: &[u8], left: &mut usize) {
    let folder = call.reader.resolve(source, Last::Follow).filter(|_| call.reader.is_folder(target));
    let entries = folder.map(|folder| call.reader.world.list(&folder, *left)).unwrap_or_default();
    *left -= entries.len();
    for (name, kind) in entries {
        let [source, target] = [source, target].map(|folder| [folder, b"/", bytes_of(&name)].concat());
        match kind {
            FileKind::Folder => overlay_up_to(call, &source, &target, left),
            _ => drop(call.write(&target, WriteKind::Replace)),
        }
    }
}

/// Moving something to where it will be cleared away counts as deleting it, and so does moving what must stay put.
fn moved(call: &mut ProgramCall, source: &BStr, target: Option<&Path>) -> Option<Made> {
    let from = call.reader.resolve(source, Last::Keep);
    let is_disposable = |path: &Path| match call.reader.zone(path) {
        Zone::Temp => true,
        Zone::Workspace => call.reader.is_build_output(path.parent().unwrap_or(path)),
        Zone::Outside => path.starts_with("/dev"),
    };
    let is_lost = target.is_some_and(is_disposable);
    if (is_lost && from.is_some()) || from.as_deref().is_some_and(|from| call.must_stay(from)) {
        call.delete(source, Depth::Tree);
    } else {
        call.write_at(source, WriteKind::Edit, Last::Keep);
    }
    if call.secrecy(source) == crate::rules::paths::Secrecy::Key
        && target.and_then(Path::parent) != from.as_deref().and_then(Path::parent)
    {
        call.read(source);
    }
    let from = from?;
    match call.reader.made.get(&from) {
        Some(Made::File(content)) => Some(Made::File(content.clone())),
        _ => (!is_lost && call.reader.world.entry(target?).is_none() && call.reader.world.entry(&from).is_some())
            .then_some(Made::Moved(from)),
    }
}

fn make(call: &mut ProgramCall) {
    let options = call.options(Syntax::gnu("-m= --mode= -d= --date= -r= --reference= -t="));
    for word in &options.operands {
        // `mkdir -p` of a folder that is there changes nothing, wherever it is.
        if call.name == "mkdir" && call.reader.is_folder(word) {
            call.effect(&WRITE);
        } else {
            call.write(word, WriteKind::Touch);
        }
    }
    call.print(b"");
}

fn mktemp(call: &mut ProgramCall) {
    let options = call.options(Syntax::gnu("-p= --tmpdir? --suffix="));
    let temp = call.reader.exported("TMPDIR").filter(|folder| !folder.is_empty()).unwrap_or_else(|| "/tmp".into());
    let in_temp = options.operands.is_empty() || options.has("-t --tmpdir");
    let folder = options.value("-p --tmpdir").or(in_temp.then_some(temp.as_bstr()));
    let start =
        options.operand(0).map_or(&b"tmp."[..], |template| template.split_str("XXX").next().unwrap_or_default());
    let name = [start, crate::rules::paths::FRESH_NAME].concat();
    let word = folder.map_or_else(|| name.clone(), |folder| [folder.as_bytes(), b"/", &name].concat());
    if !options.has("-u --dry-run") {
        call.write(&word, WriteKind::Touch);
    }
    call.print_lines(&[word]);
}

fn truncate(call: &mut ProgramCall) {
    let options = call.options(Syntax::gnu("-s= --size= -r= --reference= -l= --length= -o?"));
    let grows = call.name == "fallocate"
        || options.value("-s --size").is_some_and(|size| size.starts_with(b"+") || size.starts_with(b">"));
    call.write_all(&options.operands, if grows { WriteKind::Edit } else { WriteKind::Replace });
    // Emptying all that `find` turns up loses as much as deleting it.
    for word in options.operands.iter().filter(|_| !grows) {
        if call.reader.searches.contains_key(*word) {
            call.delete(word, Depth::Entry);
        }
    }
}

fn dd(call: &mut ProgramCall) {
    for arg in call.args {
        if let Some(file) = arg.strip_prefix(b"if=") {
            call.read(file);
        } else if let Some(file) = arg.strip_prefix(b"of=") {
            let exists = call.reader.kind_at(file, Last::Follow) == Some(FileKind::File);
            let path = call.write(file, WriteKind::Replace);
            if !file.is_known() && path.is_none() {
                call.doubt(&format!("the target `{}`", file.shown()));
            } else if exists
                && path.is_some_and(|path| {
                    call.reader.zone(&path) == Zone::Workspace && !call.reader.is_build_output(&path)
                })
            {
                call.note(&RAW_COPY, file);
            }
        }
    }
}
