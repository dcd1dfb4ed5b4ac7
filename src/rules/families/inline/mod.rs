//! Interpreters: the plain deletes and literal shell commands in the code that they are given.

mod tokens;
mod values;

use bstr::{BStr, BString, ByteSlice};
use tokens::{Language, Token, tokens};
use values::{MAX_TOKENS, Values, split};

use super::general::RUN;
use super::shells::{self, RUN_DOWNLOAD};
use crate::rules::Origin;
use crate::rules::options::{Options, Syntax};
use crate::rules::paths::{Depth, WriteKind};
use crate::rules::reader::ProgramCall;
use crate::rules::table::{Program, code};
use crate::rules::text::{Text, listed, unknown};

pub static PROGRAMS: &[Program] = &[
    code("python pypy node nodejs tsx ts-node deno perl ruby php lua luajit", interpret),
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
        "python" | "pypy" => (Language::Python, "-c= -m= -W= -X=", "-c"),
        "perl" => (Language::Perl, "-e= -E= -I= -M? -m? -i? -F? -C? -x?", "-e -E"),
        "ruby" => (Language::Ruby, "-e= -I= -r= -C= -i? -F? -W?", "-e"),
        "php" => (Language::Php, "-r= -d= -c= -S= -t=", "-r"),
        "lua" | "luajit" => (Language::Lua, "-e= -l=", "-e"),
        _ => (
            Language::JavaScript,
            "--run= -e= --eval= -p= --print= -r= --require= --import= --loader=",
            "-e --eval -p --print",
        ),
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
    if let Some(name) = options.value("--run") {
        return call.run(&["npm".into(), "run".into(), name.into()]);
    }
    let mut pieces = options.values(code_options);
    pieces.extend(options.operand(1).filter(|_| call.name == "deno" && options.word(0) == "eval"));
    if matches!(language, Language::Perl | Language::Ruby) && options.has("-i") {
        call.write_all(options.operands_from(usize::from(pieces.is_empty())), WriteKind::Rewrite);
    }
    match options.operand(0).filter(|file| *file != "-") {
        _ if !pieces.is_empty() => inline(call, &bstr::join("\n", pieces), language),
        Some(file) => script(call, file, &options, language),
        None if call.input.taint.downloaded => call.hit(&RUN_DOWNLOAD),
        None if call.input.files.is_empty() => inline(call, &call.input.text, language),
        None => {
            let code = call.reader.text_of(call.input);
            scan(call, &code, language, CodeSource::File);
        }
    }
}

fn inline(call: &mut ProgramCall, code: &[u8], language: Language) {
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
        name if listed("pip pipx uv poetry twine alembic flask black isort ruff", name) => call.run(argv),
        "venv" | "virtualenv" => {
            let options = Syntax::gnu("--prompt= -p= --python=").parse(&argv[1..]);
            call.hit(&RUN);
            if options.has("--clear") {
                call.delete_all(&options.operands, Depth::Tree);
            }
        }
        _ => call.hit(&RUN),
    }
}

fn script(call: &mut ProgramCall, file: &BStr, options: &Options, language: Language) {
    if listed("manage.py artisan console rails rake", file.base_name()) {
        return call.run(&[&[file.base_name().into()], options.after(0)].concat());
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
    if options.has("-f --file") {
        call.hit(&RUN);
    }
    for code in options.operand(0).filter(|_| has_program).into_iter().chain(options.values("-e --source")) {
        scan(call, code, Language::Awk, CodeSource::Inline);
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
    let tokens = tokens(code, language);
    let mut values = Values {
        home: call.reader.exported("HOME").unwrap_or_else(unknown),
        variables: Default::default(),
        imports: Default::default(),
    };
    let runs_commands =
        source == CodeSource::Inline && (language != Language::JavaScript || code.contains_str("child_process"));
    let mut is_printing = false;
    for (at, token) in tokens.iter().enumerate() {
        if !call.reader.spend(0) {
            return;
        }
        let (before, after) = (&tokens[at.saturating_sub(MAX_TOKENS)..at], &tokens[at + 1..]);
        match (token, after) {
            (Token::Name(name), [Token::Sign(b'='), rest @ ..]) if !matches!(rest.first(), Some(Token::Sign(b'='))) => {
                call.reader.spend(MAX_TOKENS);
                values.variables.insert(name, values.list(split(rest, b";\n,")[0]));
            }
            (Token::Name(name), [Token::Name("as"), Token::Name(other), ..]) => _ = values.imports.insert(other, name),
            (Token::Name(name), [Token::Sign(b':'), Token::Name(other), Token::Sign(b',' | b'}'), ..])
                if name.ends_with("Sync") =>
            {
                values.imports.insert(other, name);
            }
            // The template of Bun and zx.
            (Token::Name("$"), [Token::Text(text), ..])
                if language == Language::JavaScript && source == CodeSource::Inline =>
            {
                shell(call, text)
            }
            (Token::Sign(b'|'), _) if before.last() == Some(token) => {}
            (Token::Name(name), [Token::Name("in" | "of"), rest @ ..]) => {
                call.reader.spend(MAX_TOKENS);
                let items = split(rest, b":;\n")[0];
                let is_list = matches!(items.first(), Some(Token::Sign(b'[')));
                values.variables.insert(name, if is_list { values.list(items) } else { vec![unknown()] });
            }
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
            (Token::Sign(b'>'), [target, ..]) if language == Language::Awk && is_printing => match target {
                Token::Text(file) if before.last() == Some(token) => _ = call.write(file, WriteKind::Edit),
                Token::Text(file) => _ = call.write(file, WriteKind::Replace),
                Token::Name(name) if !name.starts_with(|c: char| c.is_ascii_digit()) => call.hit(&RUN),
                _ => {}
            },
            (Token::Name(name), [next, ..]) => {
                let is_value = matches!(next, Token::Text(_) | Token::Name("Dir" | "ENV" | "$ENV" | "File"));
                let allows_bare = matches!(language, Language::Perl | Language::Ruby) && is_value;
                if (*next == Token::Sign(b'(') || allows_bare)
                    && !matches!(before.last(), Some(Token::Name("def" | "function" | "sub")))
                {
                    let arguments = if allows_bare { split(after, b";\n")[0] } else { &after[1..] };
                    FunctionCall { name: values.imported(name), before, arguments, values: &values, language }
                        .judge(call, runs_commands);
                }
            }
            _ => {}
        }
    }
}

/// A command in code counts for what it plainly says.
fn shell(call: &mut ProgramCall, text: &[u8]) {
    call.hit(&RUN);
    call.shell_as_script(text);
}

/// A call of a function or method.
struct FunctionCall<'t, 'a> {
    name: &'a str,
    before: &'t [Token<'a>],
    arguments: &'t [Token<'a>],
    values: &'t Values<'a>,
    language: Language,
}

impl FunctionCall<'_, '_> {
    fn judge(&self, call: &mut ProgramCall, runs_commands: bool) {
        let owner = match self.before {
            [.., Token::Name(owner), Token::Sign(b'.')] => self.values.imported(owner),
            [.., Token::Sign(b'.')] => "?",
            _ => "",
        };
        let is_javascript = self.language == Language::JavaScript;
        let depth = match self.name {
            name if listed(
                "rmtree remove_tree rm_rf rm_r remove_dir remove_entry remove_entry_secure removeSync emptyDirSync rimrafSync",
                name,
            ) =>
            {
                Depth::Tree
            }
            "rmSync" | "rmdirSync" | "rm" | "rmdir" if is_javascript => Depth::Tree,
            "remove" if listed("Deno fse", owner) => Depth::Tree,
            name if listed("unlink unlinkSync rmdir removedirs rm_f", name) => Depth::Entry,
            "remove" | "delete" | "rm" if listed("os File FileUtils", owner) => Depth::Entry,
            name if runs_commands && is_command(name, owner, self.language) => return self.run(call),
            "open" | "readFileSync" | "writeFileSync" if owner != "webbrowser" && runs_commands | is_javascript => {
                return self.open(call);
            }
            "write_text" | "write_bytes" | "read_text" | "read_bytes" if runs_commands && !owner.is_empty() => {
                return self.use_path(call);
            }
            "move" | "rename" | "replace" | "mv" | "chmod" if runs_commands && listed("shutil os FileUtils", owner) => {
                return self.imitate(call);
            }
            _ => return,
        };
        call.reader.spend(MAX_TOKENS * 4);
        let first = split(self.arguments, b",")[0];
        let is_method = self.language == Language::Python
            && listed("unlink rmdir", self.name)
            && !listed("os", owner)
            && !owner.is_empty();
        for target in self.values.list(if is_method { self.receiver() } else { first }) {
            call.delete(&target, depth);
        }
    }

    /// A `Path` read or written whole.
    fn use_path(&self, call: &mut ProgramCall) {
        call.reader.spend(MAX_TOKENS * 4);
        for path in self.values.list(self.receiver()).iter().filter(|path| path.is_known()) {
            if self.name.starts_with("write") {
                call.write(path, WriteKind::Replace)
            } else {
                call.read(path)
            };
        }
    }

    /// A call that does what `mv` or `chmod` does.
    fn imitate(&self, call: &mut ProgramCall) {
        call.reader.spend(MAX_TOKENS * 4);
        let [first, second] = split(self.arguments, b",")[..] else { return };
        let start = match (self.name, second) {
            ("chmod", [Token::Name(mode)]) if mode.starts_with("0o") => {
                vec!["chmod".into(), mode.trim_start_matches("0o").into()]
            }
            ("chmod", _) => return,
            _ => vec!["mv".into(), "--".into()],
        };
        let target = if self.name == "chmod" { Vec::new() } else { self.values.list(second) };
        let argv = [start, self.values.list(first), target].concat();
        if argv.iter().all(|word| word.is_known()) {
            call.run_with(&argv, |scope| scope.origin = Origin::Script);
        }
    }

    /// The expression before `.name(`.
    fn receiver(&self) -> &[Token<'_>] {
        let tokens = &self.before[..self.before.len() - 1];
        let mut open = 0_usize;
        let start = tokens.iter().rposition(|token| match token {
            Token::Sign(b')') => {
                open += 1;
                false
            }
            Token::Sign(b'(') if open > 0 => {
                open -= 1;
                false
            }
            Token::Sign(sign) => open == 0 && *sign != b'.',
            _ => false,
        });
        &tokens[start.map_or(0, |start| start + 1)..]
    }

    fn run(&self, call: &mut ProgramCall) {
        call.reader.spend(MAX_TOKENS * 4);
        let is_positional = |argument: &&[Token]| {
            matches!(argument, [Token::Name("args"), ..])
                || !matches!(argument, [] | [Token::Sign(b'{'), ..] | [_, Token::Sign(b'='), ..])
        };
        let arguments = split(self.arguments, b",").into_iter().take_while(is_positional);
        let takes_one = listed("execSync popen shell_exec", self.name)
            || (self.name == "exec" && self.language == Language::JavaScript);
        let argv: Vec<_> = arguments
            .skip(usize::from(listed("execv execvp execl execlp", self.name)))
            .take(if takes_one { 1 } else { MAX_TOKENS })
            .flat_map(|argument| self.values.list(argument))
            .collect();
        call.hit(&RUN);
        match &argv[..] {
            [text] => shell(call, text),
            _ => call.run_with(&argv, |scope| scope.origin = Origin::Script),
        }
    }

    fn open(&self, call: &mut ProgramCall) {
        call.reader.spend(MAX_TOKENS * 4);
        let arguments = split(self.arguments, b",");
        let [path] = &self.values.list(arguments[0])[..] else { return };
        let mode = match arguments.get(1) {
            _ if self.name == "writeFileSync" => Some(&b'w'),
            Some([.., Token::Text(mode)]) => mode.first(),
            _ => None,
        };
        match mode {
            _ if !path.is_known() => {}
            Some(b'w') => _ = call.write(path, WriteKind::Replace),
            Some(b'a' | b'x') => _ = call.write(path, WriteKind::Edit),
            _ => _ = call.read(path),
        }
    }
}

fn is_command(name: &str, owner: &str, language: Language) -> bool {
    match language {
        Language::Python if listed("run call", name) => listed("subprocess sp", owner) || owner.is_empty(),
        Language::Python => listed(
            "system popen Popen check_call check_output getoutput getstatusoutput execv execvp execl execlp",
            name,
        ),
        Language::JavaScript => listed("exec execSync spawn spawnSync execFile execFileSync", name),
        Language::Lua => listed("execute popen", name),
        _ => listed("system exec spawn popen shell_exec passthru", name),
    }
}
