//! Programs that read and report, with the options that make some of them write.

use std::rc::Rc;

use bstr::{BString, ByteSlice};

use super::general::{READ, READ_KEY, RUN};
use crate::rules::options::Syntax;
use crate::rules::paths::{FindTest, Last, WriteKind};
use crate::rules::reader::{OWN_PROCESS, ProgramCall, Stream};
use crate::rules::table::{Program, always, code, table};
use crate::rules::text::{HOLE, Text, bytes_of, listed, unknown};

pub static PROGRAMS: &[Program] = &[
    // These show no file's content.
    always(
        "ls dir vdir exa eza lsd stat file du df wc cksum sum md5 md5sum sha1sum sha224sum sha256sum sha384sum sha512sum \
         shasum b2sum id whoami groups users who w last lastlog logname finger uname nproc uptime free vmstat \
         iostat mpstat sar top htop btop ps pstree lsblk blkid findmnt lscpu lsmem lsusb lspci lsmod \
         lsattr getfacl namei mountpoint getconf locale tty stty tput clear reset cal ncal seq yes sleep usleep \
         expr bc dc factor numfmt info apropos whatis help tldr whereis locate mdfind ldd nm objdump readelf \
         otool size addr2line c++filt tokei cloc scc dust duf netstat ss lsb_release sw_vers system_profiler \
         nvidia-smi unalias bind bg fg jobs wait disown hash shopt ulimit umask dirs times caller \
         complete logout setopt unsetopt emulate autoload zmodload zstyle whence where rehash sync pathchk uuidgen pbpaste zipinfo \
         pkg-config atq dpkg-query apt-cache modinfo systemd-analyze shellcheck",
        &READ,
    ),
    code("cat", cat),
    code("tr", |call| call.taint.decoded |= call.args.iter().filter(|arg| arg.find_byte(b'-') > Some(0)).count() == 2),
    code(
        "head tail tac nl less more most bat batcat cut paste join comm column fold fmt pr expand unexpand rev od \
         hexdump hd strings base64 base32 basenc diff diff3 sdiff colordiff delta cmp zcat zless zmore zdiff bzcat \
         xzcat zstdcat gzcat lz4cat look tsort envsubst pv",
        show,
    ),
    code("grep egrep fgrep zgrep zegrep bzgrep xzgrep rg ag ack ugrep jq gojq", search),
    code("sort shuf tree iconv uniq xxd", filter),
    code("printenv", printenv),
    code("man", |call| super::unknown::run_option_values(call, "-P --pager")),
    code("compgen", |call| call.shell_all(&call.options(Syntax::exact("-C=")).values("-C"))),
    code("history", |call| {
        let options = call.options(Syntax::PLAIN);
        if options.has("-c") {
            call.hit(&super::system::ERASE_RECORDS);
        } else if options.has("-w -a") {
            call.write_all(&options.operands, WriteKind::Edit);
        }
    }),
    table("getent", Syntax::PLAIN, &READ).rows(&[("shadow|gshadow", &READ_KEY)]),
    code("which type", |call| call.args.last().into_iter().for_each(|name| locate(call, name))),
    code("dirname basename realpath readlink", path_part),
    code("date hostname", setting),
];

fn cat(call: &mut ProgramCall) {
    let mut output = Stream::default();
    let options = call.options(Syntax::gnu(""));
    let files = if options.operands.is_empty() { vec!["-".into()] } else { options.operands };
    for file in &files {
        let content = call.content(file);
        call.reader.spend(content.text.len());
        output.append(content);
    }
    call.output = Some(output);
}

/// A filter that only drops or reorders lines leaves the results of a search what they were.
fn pass_found_files(call: &mut ProgramCall) -> bool {
    let is_found = |line: &[u8]| call.reader.searches.contains_key(line.as_bstr()) || line == OWN_PROCESS;
    if !call.input.is_empty() && call.input.text.lines().all(is_found) {
        call.output = Some(call.input.clone());
    }
    call.output.is_some()
}

fn show(call: &mut ProgramCall) {
    let options = call.options(Syntax::gnu(""));
    call.read_all(&options.operands);
    call.taint.decoded |= listed("rev zcat bzcat xzcat zstdcat gzcat lz4cat", call.name)
        || (call.name.starts_with("base") && options.has("-d -D --decode"));
    if listed("head tail tac", call.name)
        && options.operands.iter().all(|operand| operand.iter().all(u8::is_ascii_digit))
    {
        pass_found_files(call);
    }
    if call.name == "base64" {
        call.write_all(&call.options(Syntax::gnu("-o= --output=")).values("-o --output"), WriteKind::Replace);
    }
}

/// Programs whose first operand is a pattern, not a file.
fn search(call: &mut ProgramCall) {
    let is_jq = call.name.ends_with("jq");
    let syntax =
        "-e= --regexp= -f= --file= -A= -B= -C= -m= -g= --glob= -t= --type= --include= --exclude= --exclude-dir= --pre=";
    let options = call.options(Syntax::exact(if is_jq { "" } else { syntax }));
    if !options.has("-l -L -q --files --files-with-matches --count --quiet") {
        call.read_all(options.operands_from(usize::from(is_jq || !options.has("-e --regexp -f --file"))));
    }
    call.read_all(&options.values("-f --file"));
    if let Some(preprocessor) = options.value("--pre") {
        call.run(&[preprocessor.into(), unknown()]);
    }
    if !is_jq && options.operands.len() < 2 && !options.has("-o --only-matching -r -R") && pass_found_files(call) {
        let is_simple = listed("grep egrep", call.name)
            && !options.has("-e -f -F -P -w -x -A -B -C -z --regexp --file --fixed-strings");
        let Some(pattern) = options.operand(0).filter(|_| is_simple) else { return };
        let test = FindTest::regex(
            pattern,
            call.name == "egrep" || options.has("-E --extended-regexp"),
            options.has("-i --ignore-case"),
        );
        let test = Rc::new(if options.has("-v --invert-match") { FindTest::Not(test.into()) } else { test });
        let narrowed: Vec<_> = call.input.text.lines().map(|word| call.narrowed(word, &test)).collect();
        call.print_lines(&narrowed);
    }
}

fn filter(call: &mut ProgramCall) {
    let options = call.options(match call.name {
        "xxd" => Syntax::words("-c= -g= -l= -s= -o= -n= -cols= -len="),
        "uniq" => Syntax::gnu("-f= -s= -w="),
        "tree" => Syntax::gnu("-o= -L= -I= -P="),
        _ => Syntax::gnu("-o= --output= -k= -t= -T= -S= --compress-program="),
    });
    let (inputs, outputs) = match call.name {
        "uniq" | "xxd" => (options.first_operand(), options.operands_from(1).to_vec()),
        "tree" => (&[][..], options.values("-o")),
        _ => (&options.operands[..], options.values("-o --output")),
    };
    call.read_all(inputs);
    call.taint.decoded |= call.name == "xxd" && call.args.iter().any(|arg| arg.starts_with(b"-r"));
    for output in outputs.iter().filter(|output| **output != "-") {
        call.write(output, if inputs.contains(output) { WriteKind::Rewrite } else { WriteKind::Replace });
    }
    if let Some(program) = options.value("--compress-program") {
        call.hit(&RUN);
        call.if_dangerous(|call| call.shell(program));
    }
    if inputs.is_empty() && listed("sort shuf uniq", call.name) {
        pass_found_files(call);
    }
}

fn printenv(call: &mut ProgramCall) {
    match call.args.first().map(|name| call.reader.exported(name.text())) {
        Some(Some(value)) => call.print_lines(&[value]),
        Some(None) => {}
        None => call.print_secret(),
    }
}

/// The folder of a program on `PATH` is unknown, but its name is not.
pub fn locate(call: &mut ProgramCall, name: &[u8]) {
    call.print_lines(&[[&[HOLE, b'/'], name].concat()]);
}

fn path_part(call: &mut ProgramCall) {
    let options = call.options(Syntax::gnu(""));
    let Some(word) = options.operand(0).filter(|_| call.scope().is_captured) else { return };
    let trimmed = word.trim_end_with(|c| c == '/');
    let part: Option<BString> = match call.name {
        "dirname" if trimmed.base_name().is_known() && options.operands.len() == 1 => {
            Some(match trimmed.rsplit_once_str("/") {
                Some((b"", _)) => "/".into(),
                Some((folder, _)) => folder.into(),
                None => if word.starts_with(b"/") { "/" } else { "." }.into(),
            })
        }
        "basename" if options.is_bare() => {
            let name = trimmed.base_name();
            Some(options.operand(1).and_then(|ending| name.strip_suffix(ending.as_bytes())).unwrap_or(name).into())
        }
        "realpath" | "readlink"
            if options.operands.len() == 1
                && (options.has("-f -e -m") || call.name == "realpath" && options.is_bare()) =>
        {
            call.reader.resolve(word, Last::Follow).map(|path| bytes_of(&path).into())
        }
        _ => None,
    };
    if let Some(part) = part {
        call.print_lines(&[part]);
    }
}

fn setting(call: &mut ProgramCall) {
    let options = call.options(Syntax::gnu("-d= --date= -r= -f= -v= -I? -s? --reference="));
    let sets = match call.name {
        "date" => {
            options.has("-s --set")
                || (!options.has("-j")
                    && options.operand(0).is_some_and(|it| it.first().is_some_and(u8::is_ascii_digit)))
        }
        _ => !options.operands.is_empty(),
    };
    if sets {
        call.hit(&super::system::CONFIGURE);
    }
}
