//! Archives and compressed files.

use bstr::{BStr, BString, ByteSlice};

use super::general::{QUERY, RUN};
use super::network;
use crate::rules::options::{Options, Syntax};
use crate::rules::paths::{Depth, Last, WriteKind};
use crate::rules::reader::ProgramCall;
use crate::rules::table::{Program, code};
use crate::rules::text::listed;

pub static PROGRAMS: &[Program] = &[
    code("tar bsdtar", tar),
    code("zip", zip),
    code("unzip", unzip),
    code("7z 7za 7zz", seven_zip),
    code("cpio", |call| other(call, call.options(Syntax::gnu("")).has("-i --extract"))),
    code("unrar jar", |call| other(call, call.args.first().is_some_and(|verb| verb.contains(&b'x') || verb == "e"))),
    code("gzip gunzip pigz bzip2 bunzip2 xz unxz zstd unzstd lz4 compress uncompress brotli", compress),
];

fn tar(call: &mut ProgramCall) {
    // The old form has no dash, and its values follow in the order of its letters.
    let mut args = call.args.to_vec();
    if let Some((letters, mut rest)) = call.args.split_first().filter(|(first, _)| !first.starts_with(b"-")) {
        args.clear();
        for letter in letters.iter() {
            args.push(BString::from([b'-', *letter]));
            args.extend(b"fCTXbI".contains(letter).then(|| rest.split_off_first().cloned()).flatten());
        }
        args.extend_from_slice(rest);
    }
    let syntax = "-f= --file= -C= --directory= -T= --files-from= -X= --exclude= -b= -I= --use-compress-program= --to-command= \
        --checkpoint --checkpoint-action= --transform= --xform= --strip-components= --list -F= --info-script= \
        --new-volume-script= --rsh-command=";
    let options = Syntax::gnu(syntax).parse(&args);
    let tape = call.reader.exported("TAPE");
    let archive = options.value("-f --file").or(tape.as_ref().map(|tape| tape.as_bstr())).filter(|file| *file != "-");
    let remote = archive.filter(|file| network::remote_path(file).is_some() && !options.has("--force-local"));
    let folder = options.value("-C --directory");
    if remote.is_some() {
        call.hit(&QUERY);
    }
    if options.has("-x --extract --get") && !options.has("-O --to-stdout") {
        let folder = folder.unwrap_or(".".into());
        call.write(folder, WriteKind::Touch);
        if !options.has("-k --keep-old-files --skip-old-files") {
            let keeps_names = !options.has("--transform --xform --one-top-level -s");
            let list = call.archive(archive.map(|file| &**file)).filter(|_| keeps_names);
            call.may_replace_listed(list, folder, options.number("--strip-components").or(Some(0)));
        }
    } else if options.has("-c --create -r --append -u --update --delete") {
        call.in_folder(folder, |call| {
            call.read_all(&options.operands);
            if options.has("--remove-files") {
                call.delete_all(&options.operands, Depth::Tree);
            }
        });
        if let Some(remote) = remote {
            network::send(call, &[remote], call.taint.secret);
        } else if let Some(file) = archive {
            call.fill(file, if options.has("-c --create") { WriteKind::Replace } else { WriteKind::Edit });
        }
    }
    let actions = options.values("--checkpoint-action");
    let commands = actions.iter().filter_map(|action| action.strip_prefix(b"exec=").map(BStr::new));
    let helpers = options.values("--to-command -I --use-compress-program -F --info-script --new-volume-script");
    commands.chain(helpers).for_each(|text| call.shell(text));
}

fn zip(call: &mut ProgramCall) {
    let end = call.args.iter().position(|arg| arg == "-x" || arg == "-i").unwrap_or(call.args.len());
    let options = Syntax::exact("-P= -b= -n= -t= --unzip-command=").parse(&call.args[..end]);
    let tests = call.args.iter().zip(call.args.iter().skip(1)).filter(|(option, _)| *option == "-TT");
    tests.map(|(_, text)| text.as_bstr()).chain(options.values("--unzip-command")).for_each(|text| call.shell(text));
    call.read_all(options.operands_from(1));
    if options.has("-m --move") {
        call.delete_all(options.operands_from(1), Depth::Tree);
    }
    options.operand(0).filter(|file| *file != "-").into_iter().for_each(|file| call.fill(file, WriteKind::Edit));
}

fn unzip(call: &mut ProgramCall) {
    let options = call.options(Syntax::exact("-d= -P="));
    if !options.has("-l -t -p -c -v -z -Z") {
        let folder = options.value("-d").unwrap_or(".".into());
        call.write(folder, WriteKind::Touch);
        if !options.has("-n") {
            let list = call.archive(options.operand(0).map(|file| &**file)).filter(|_| !options.has("-j -L"));
            call.may_replace_listed(list, folder, Some(0));
        }
    }
}

fn other(call: &mut ProgramCall, unpacks: bool) {
    call.hit(&RUN);
    if unpacks {
        call.may_replace_in(b".");
    }
}

fn seven_zip(call: &mut ProgramCall) {
    let options = call.options(Syntax::exact("-o? -p? -m? -t? -x? -i? -s?"));
    match options.word(0) {
        "x" | "e" => {
            let folder = options.value("-o").unwrap_or(".".into());
            call.write(folder, WriteKind::Touch);
            call.may_replace_in(folder);
        }
        "a" | "u" | "d" | "rn" => {
            call.read_all(options.operands_from(2));
            if options.values("-s").contains(&"del".into()) {
                call.delete_all(options.operands_from(2), Depth::Tree);
            }
            options.operand(1).into_iter().for_each(|file| call.fill(file, WriteKind::Edit));
        }
        _ => {}
    }
}

fn compress(call: &mut ProgramCall) {
    let options = call.options(Syntax::gnu("-S= --suffix= -o= -T="));
    if options.has("-c --stdout --to-stdout") || options.operands.is_empty() {
        call.taint.decoded |= options.has("-d --decompress --uncompress") || call.name.contains("un");
        call.read_all(&options.operands);
    } else if !options.has("-l --list -t --test") {
        let keeps = options.has("-k --keep") || listed("zstd unzstd lz4 brotli", call.name);
        call.write_all(&options.operands, if keeps { WriteKind::Touch } else { WriteKind::Edit });
        call.write_all(&options.values("-o"), WriteKind::Replace);
        for file in options.operands.iter().filter(|_| options.has("-f --force") && !options.has("-o")) {
            let Some(output) = output_of(call.name, &options, file) else { continue };
            // The input goes too, and undo puts back both.
            if call.reader.kind_at(&output, Last::Keep).is_some() {
                call.may_replace(&output);
                call.may_replace(file);
            }
        }
    }
}

/// The file that a compressor makes of `file`.
fn output_of(program: &str, options: &Options, file: &[u8]) -> Option<Vec<u8>> {
    let suffix = options.value("-S --suffix").map(|suffix| &**suffix);
    if options.has("-d --decompress --uncompress") || program.contains("un") {
        if let Some(stem) = suffix.and_then(|suffix| file.strip_suffix(suffix)) {
            return Some(stem.to_vec());
        }
        let (stem, ending) = file.rsplit_once_str(".")?;
        return Some([stem, if listed("tgz taz tbz tbz2 txz tzst", ending) { b".tar" } else { b"" }].concat());
    }
    let usual = match program {
        "bzip2" => ".bz2",
        "xz" => ".xz",
        "zstd" => ".zst",
        "lz4" => ".lz4",
        "brotli" => ".br",
        "compress" => ".Z",
        _ => ".gz",
    };
    Some([file, suffix.unwrap_or(usual.as_bytes())].concat())
}
