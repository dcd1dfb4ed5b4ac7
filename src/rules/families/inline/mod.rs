//! Interpreters: the plain calls and literal shell commands in the code that they are given.

mod calls;
mod schemes;
mod tokens;
mod values;

use bstr::{BStr, BString, ByteSlice};
use calls::{Act, FunctionCall, shell};
pub use tokens::Language;
use tokens::{Token, tokens};
use values::{MAX_TOKENS, Values, split};

use super::general::RUN;
use super::shells::{self, RUN_DOWNLOAD};
use crate::rules::Origin;
use crate::rules::options::{Options, Syntax};
use crate::rules::paths::WriteKind;
use crate::rules::reader::ProgramCall;
use crate::rules::table::{Program, code, matches};
use crate::rules::text::{Text, listed, unknown};

pub static PROGRAMS: &[Program] = &[
    code("python pypy ipython node nodejs tsx ts-node zx deno perl ruby jruby irb php lua luajit", interpret),
    code("Rscript R julia tclsh wish expect groovy elixir guile racket", interpret),
    code("awk gawk mawk nawk", awk),
];

/// Code in a file has branches that may never run, and the shims will see the commands of those that do.
#[derive(Clone, Copy, PartialEq, Eq)]
enum CodeSource {
    Inline,
    File,
}

pub fn interpret(call: &mut ProgramCall) {
    let (language, syntax, code_options) = match call.name {
        "python" | "pypy" | "ipython" => (Language::Python, "-c= -m= -W= -X=", "-c"),
        "perl" => (Language::Perl, "-e= -E= -I= -M? -m? -i? -F? -C? -x?", "-e -E"),
        "ruby" | "jruby" | "irb" => (Language::Ruby, "-e= -I= -r= -C= -i? -F? -W?", "-e"),
        "php" => (Language::Php, "-r= -d= -c= -S= -t=", "-r"),
        "lua" | "luajit" => (Language::Lua, "-e= -l=", "-e"),
        "node" | "nodejs" | "tsx" | "ts-node" | "zx" | "deno" | "bun" => (
            Language::JavaScript,
            "--run= -e= --eval= -p= --print= -r= --require= --import= --loader= --input-type=",
            "-e --eval -p --print",
        ),
        _ => (Language::Other, "-e= --eval= -c= -f=", "-e --eval -c"),
    };
    // What follows a module's name is the module's.
    let module_at = call.args.iter().take_while(|arg| arg.starts_with(b"-")).position(|arg| arg == "-m");
    if let Some(at) = module_at.filter(|_| language == Language::Python) {
        return module(call, &call.args[at + 1..]);
    }
    let args: Vec<BString> = call
        .args
        .iter()
        .map(|arg| if arg == "-pe" && language == Language::JavaScript { "-e".into() } else { arg.clone() })
        .collect();
    let options = Syntax::exact(syntax).leading().parse(&args);
    if args.len() == 1 && options.has("-v -V") {
        return;
    }
    call.hit(&RUN);
    if call.name == "deno" && matches("publish", &options) && !args.iter().any(|arg| arg == "--dry-run") {
        return call.hit(&super::languages::PUBLISH);
    }
    if let Some(name) = options.value("--run") {
        return call.run(&["npm".into(), "run".into(), name.into()]);
    }
    let mut pieces = options.values(code_options);
    let has_verb = listed("deno bun", call.name) && listed("run eval", options.word(0));
    let first = if has_verb { Syntax::PLAIN.parse(options.after(0)).operand(0) } else { options.operand(0) };
    pieces.extend(first.filter(|_| has_verb && options.word(0) == "eval"));
    let files = options.operands_from(usize::from(pieces.is_empty()));
    if matches!(language, Language::Perl | Language::Ruby) && options.has("-i") {
        call.write_all(files, WriteKind::Rewrite);
    } else if matches!(language, Language::Perl | Language::Ruby) && options.has("-n -p") {
        call.read_all(files);
    }
    match first.filter(|file| !listed("- /dev/stdin /dev/fd/0", file)) {
        _ if !pieces.is_empty() => inline(call, &bstr::join("\n", pieces), language),
        Some(url) if url.starts_with(b"https://") || url.starts_with(b"http://") => call.hit(&RUN_DOWNLOAD),
        Some(file) => script(call, file, &options, language),
        None if shells::runs_unseen(call, call.input.taint) => {}
        None if call.input.files.is_empty() => inline(call, &call.input.text, language),
        None => {
            let code = call.reader.text_of(call.input);
            scan(call, &code, language, CodeSource::File);
        }
    }
}

/// Judges code that the line itself holds.
pub fn inline(call: &mut ProgramCall, code: &[u8], language: Language) {
    if listed("tclsh wish expect", call.name) {
        let commands = code.split(|byte| b";\n".contains(byte)).filter_map(|line| line.trim().split_once_str(" "));
        commands.filter(|(verb, _)| listed("exec spawn", verb)).for_each(|(_, text)| shell(call, text));
    }
    if !shells::runs_download(call, code) {
        scan(call, code, language, CodeSource::Inline);
    }
}

fn module(call: &mut ProgramCall, argv: &[BString]) {
    match argv.first().map_or("", |name| name.text()) {
        "json.tool" if argv.len() < 3 => {
            call.read_all(&argv[1..].iter().map(|file| file.as_bstr()).collect::<Vec<_>>())
        }
        "django" => call.run(&[&["django-admin".into()], &argv[1..]].concat()),
        "base64" => call.run(argv),
        "pre_commit" => call.run(&[&["pre-commit".into()], &argv[1..]].concat()),
        name if listed(
            "pip pipx uv poetry pdm hatch pipenv flit twine alembic flask black isort ruff pytest",
            name,
        ) =>
        {
            call.run(argv)
        }
        "venv" | "virtualenv" => super::python::make_environment(call, &argv[1..]),
        // It hands out a folder to whoever asks.
        "http.server" => {
            let options = Syntax::gnu("-d= --directory=").parse(&argv[1..]);
            call.hit(&RUN);
            call.read(options.value("-d --directory").unwrap_or(".".into()));
        }
        _ => call.hit(&RUN),
    }
}

fn script(call: &mut ProgramCall, file: &BStr, options: &Options, language: Language) {
    if listed("manage.py setup.py artisan console rails rake", file.base_name()) {
        call.run(&[&[file.base_name().into()], options.after(0)].concat());
        if file.base_name() != "setup.py" {
            return;
        }
    }
    if let Some((_, code)) = shells::open_script(call, file) {
        let origin = std::mem::replace(&mut call.reader.scope.origin, Origin::Script);
        scan(call, &code, language, CodeSource::File);
        call.reader.scope.origin = origin;
    }
}

fn awk(call: &mut ProgramCall) {
    let options = call.options(Syntax::exact("-F= -v= -f= --file= -i= --include= -e= --source=").leading());
    let has_program = !options.has("-f --file -e --source");
    let files = options.operands_from(usize::from(has_program));
    if options.values("-i --include").contains(&"inplace".into()) {
        call.write_all(files, WriteKind::Rewrite);
    }
    call.read_all(files);
    for file in options.values("-f --file") {
        call.hit(&RUN);
        let taint = call.content(file).taint;
        shells::runs_unseen(call, taint);
    }
    for code in options.operand(0).filter(|_| has_program).into_iter().chain(options.values("-e --source")) {
        inline(call, code, Language::Awk);
    }
}

/// JavaScript with its strings emptied and its blanks removed, to look for calls in.
pub fn without_strings(code: &[u8]) -> Vec<u8> {
    let spell = |token: Token| match token {
        Token::Name(name) => name.as_bytes().to_vec(),
        Token::Sign(b'\n') => Vec::new(),
        Token::Sign(sign) => vec![sign],
        Token::Text(_) | Token::Command(_) => b"''".to_vec(),
    };
    tokens(code, Language::JavaScript).into_iter().flat_map(spell).collect()
}

fn scan(call: &mut ProgramCall, code: &[u8], language: Language, source: CodeSource) {
    if !call.reader.spend(code.len() * 4) {
        return;
    }
    let mut tokens = tokens(code, language);
    tokens.push(Token::Sign(b'\n'));
    let mut values = Values::new(call.reader.exported("HOME").unwrap_or_else(unknown));
    let runs_commands = source == CodeSource::Inline
        && (language != Language::JavaScript || ["child_process", "Bun."].iter().any(|it| code.contains_str(it)));
    let has_database = source == CodeSource::Inline && schemes::opens_database(call, &tokens, language);
    let counts = |act: &Act| match act {
        Act::Delete(_) => true,
        Act::Run => runs_commands,
        Act::Query => has_database,
        Act::Read | Act::Write(_) | Act::Open if language == Language::JavaScript => true,
        _ => source == CodeSource::Inline,
    };
    let folder = call.scope().cwd.clone();
    let mut is_printing = false;
    for (at, token) in tokens.iter().enumerate() {
        if !call.reader.spend(values.learn(&tokens, at, language)) {
            return;
        }
        let (before, after) = (&tokens[at.saturating_sub(MAX_TOKENS)..at], &tokens[at + 1..]);
        match (token, after) {
            // The template of Bun and zx.
            (Token::Name("$"), [Token::Text(text), ..])
                if language == Language::JavaScript && source == CodeSource::Inline =>
            {
                shell(call, text)
            }
            (Token::Sign(b'|'), _) if before.last() == Some(token) => {}
            (Token::Name("exec" | "eval"), [Token::Sign(b'('), Token::Text(code), ..])
                if language == Language::Python =>
            {
                call.inner(
                    |_| {},
                    |reader| reader.run(&["python".into(), "-c".into(), code.clone()], &Default::default()),
                );
            }
            (Token::Text(text), [Token::Sign(b'|'), Token::Text(program), ..])
                if is_printing && listed("sh bash /bin/sh", program) =>
            {
                shell(call, text)
            }
            (Token::Command(text), _) if runs_commands => shell(call, text),
            (Token::Name("print" | "printf"), _) => is_printing = true,
            (Token::Sign(b';' | b'}' | b'\n'), _) => is_printing = false,
            (Token::Sign(b'|'), [Token::Text(text), ..])
            | (Token::Text(text), [Token::Sign(b'|'), Token::Name("getline"), ..])
                if language == Language::Awk =>
            {
                shell(call, text);
            }
            (Token::Sign(b'<'), [Token::Text(file), ..]) if language == Language::Awk => _ = call.read(file),
            (Token::Sign(b'>'), [target, ..]) if language == Language::Awk && is_printing => match target {
                Token::Text(file) if before.last() == Some(token) => _ = call.write(file, WriteKind::Edit),
                Token::Text(file) => _ = call.write(file, WriteKind::Replace),
                Token::Name(name) if !name.starts_with(|c: char| c.is_ascii_digit()) => call.hit(&RUN),
                _ => {}
            },
            (Token::Name(name), [next, ..]) => {
                let ends_statement = matches!(next, Token::Sign(b';' | b'\n'));
                let is_value = (ends_statement && *name == "rmtree")
                    || matches!(next, Token::Text(_) | Token::Name("Dir" | "ENV" | "$ENV" | "File" | "glob"))
                    || (language == Language::Perl && listed("open chmod", name) && *next != Token::Sign(b'('));
                let allows_bare = matches!(language, Language::Perl | Language::Ruby | Language::Lua) && is_value;
                if (*next == Token::Sign(b'(') || allows_bare)
                    && !matches!(before.last(), Some(Token::Name("def" | "function" | "sub")))
                {
                    let arguments = if allows_bare { split(after, b";\n")[0] } else { &after[1..] };
                    let function =
                        FunctionCall { name: values.imported(name), before, arguments, values: &values, language };
                    function.act().filter(counts).into_iter().for_each(|act| function.judge(call, act));
                }
            }
            _ => {}
        }
    }
    if source == CodeSource::Inline {
        schemes::judge(call, &tokens, language);
    }
    call.reader.scope.cwd = folder;
}
