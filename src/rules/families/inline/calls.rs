//! What one call of a function or method does.

use bstr::{BString, ByteSlice};

use super::tokens::{Language, Token};
use super::values::{MAX_TOKENS, Values, split};
use crate::rules::Origin;
use crate::rules::families::general::RUN;
use crate::rules::families::{databases, network};
use crate::rules::paths::{Depth, Last, WriteKind};
use crate::rules::reader::ProgramCall;
use crate::rules::text::{Text, listed, unknown};

/// A command in code counts for what it plainly says.
pub fn shell(call: &mut ProgramCall, text: &[u8]) {
    call.hit(&RUN);
    call.shell_as_script(text);
}

pub struct FunctionCall<'t, 'a> {
    pub name: &'a str,
    pub before: &'t [Token<'a>],
    pub arguments: &'t [Token<'a>],
    pub values: &'t Values<'a>,
    pub language: Language,
}

#[derive(Clone, Copy)]
pub enum Act {
    Delete(Depth),
    Read,
    Write(WriteKind),
    /// Reads or writes, as its mode says.
    Open,
    /// Does what this program does.
    Like(&'static str),
    Run,
    ChangeFolder,
    Request,
    Query,
}

const TREE_DELETES: &str = "rmtree remove_tree rm_rf rm_r remove_dir remove_entry remove_entry_secure removeSync \
    emptyDirSync emptyDir rimraf rimrafSync send2trash deleteDir";

/// The modules in which plain verbs such as `copy` are about files.
const FILE_MODULES: &str = "os shutil File FileUtils IO fs fsp fse promises Deno Bun";

impl FunctionCall<'_, '_> {
    fn owner(&self) -> &str {
        match self.before {
            [.., Token::Name(owner), Token::Sign(b'.')] => self.values.imported(owner),
            [.., Token::Sign(b'.')] => "?",
            _ => "",
        }
    }

    /// Whether it is a method of one of Python's `Path` objects, if it is about files at all.
    fn is_path_method(&self) -> bool {
        let owner = self.owner();
        self.language == Language::Python && !owner.is_empty() && !listed("os shutil io codecs gzip tarfile", owner)
    }

    pub fn act(&self) -> Option<Act> {
        let (name, owner) = (self.name, self.owner());
        let has_builtins = matches!(self.language, Language::Perl | Language::Php | Language::Other);
        let is_about_files = listed(FILE_MODULES, owner) || (owner.is_empty() && has_builtins);
        let is_recursive = || split(self.arguments, b"")[0].contains(&Token::Name("recursive"));
        Some(match name {
            _ if listed(TREE_DELETES, name) => Act::Delete(Depth::Tree),
            "rmSync" | "rmdirSync" | "rm" | "rmdir" if self.language == Language::JavaScript => {
                Act::Delete(Depth::Tree)
            }
            "remove" if listed("Deno fse fs-extra", owner) => Act::Delete(Depth::Tree),
            "sync" if owner == "rimraf" => Act::Delete(Depth::Tree),
            "unlink" | "rm" if self.language == Language::Other && is_recursive() => Act::Delete(Depth::Tree),
            "unlink" | "unlinkSync" | "rmdir" | "removedirs" | "rm_f" => Act::Delete(Depth::Entry),
            "remove" | "delete" | "rm" if listed("os File FileUtils", owner) => Act::Delete(Depth::Entry),
            _ if is_command(name, owner, self.language) => Act::Run,
            "open" | "fopen" | "openSync" if owner != "webbrowser" => Act::Open,
            "read_text" | "read_bytes" | "readFileSync" | "createReadStream" | "file_get_contents" => Act::Read,
            "read" | "readlines" | "binread" | "readFile" | "readfile" | "readTextFile" if is_about_files => Act::Read,
            "write_text" | "write_bytes" | "writeFileSync" | "createWriteStream" | "truncateSync" => {
                Act::Write(WriteKind::Replace)
            }
            "write" if listed("File IO Bun", owner) => Act::Write(WriteKind::Replace),
            "writeFile" | "writeTextFile" | "file_put_contents" | "truncate" if is_about_files => {
                Act::Write(WriteKind::Replace)
            }
            "appendFile" | "appendFileSync" => Act::Write(WriteKind::Edit),
            "copyfile" | "copy2" | "copytree" | "copyFile" | "copyFileSync" | "cpSync" | "cp_r" => Act::Like("cp"),
            "copy" | "cp" if is_about_files => Act::Like("cp"),
            "renameSync" => Act::Like("mv"),
            "move" | "rename" | "replace" | "mv" if is_about_files => Act::Like("mv"),
            "symlink" | "symlinkSync" | "ln_s" => Act::Like("ln"),
            "chmod" | "chmodSync" | "chmod_R" => Act::Like("chmod"),
            "chdir" => Act::ChangeFolder,
            "urlopen" | "Request" | "fetch" | "post_form" => Act::Request,
            "get" | "post" | "put" | "patch" | "delete" if listed("requests httpx axios HTTP", owner) => Act::Request,
            "execute" | "executescript" | "query" => Act::Query,
            _ => return None,
        })
    }

    pub fn judge(&self, call: &mut ProgramCall, act: Act) {
        call.reader.spend(MAX_TOKENS * 4 * self.subjects().len().max(1));
        match act {
            Act::Delete(depth) => self.subjects().iter().for_each(|target| delete(call, target, depth)),
            Act::Read => self.known_subjects().for_each(|path| drop(call.read(&path))),
            Act::Write(change) => self.known_subjects().for_each(|path| drop(call.write(&path, change))),
            Act::Open => self.open(call),
            Act::Like(program) => self.imitate(call, program),
            Act::Run => {
                let folder = self.named("cwd").or_else(|| self.named("chdir"));
                call.in_folder(folder.as_ref().map(|folder| folder.as_bstr()), |call| self.run(call));
            }
            // Where it goes to an unknown folder, that is mostly the project's or a temporary one.
            Act::ChangeFolder => {
                if let Some(folder) = self.subjects().first().and_then(|word| call.reader.resolve(word, Last::Follow)) {
                    call.reader.scope.cwd = Some(folder);
                }
            }
            Act::Request => self.request(call),
            Act::Query => self.known_subjects().for_each(|text| databases::run_if_destructive(call, &text)),
        }
    }

    fn argument(&self, index: usize) -> &[Token<'_>] {
        split(self.arguments, b",").get(index).copied().unwrap_or_default()
    }

    /// The value of `name=…` or `{name: …}` among the arguments, if it is known.
    fn named(&self, name: &str) -> Option<BString> {
        let tokens = split(self.arguments, b"")[0];
        let at = tokens
            .windows(2)
            .position(|pair| matches!(pair, [Token::Name(found), Token::Sign(b'=' | b':')] if *found == name))?;
        self.values.list(split(&tokens[at + 2..], b",")[0]).pop().filter(|value| value.is_known())
    }

    /// What it acts on: the object for a method of a path, or else the first argument.
    fn subjects(&self) -> Vec<BString> {
        let is_method = listed("unlink rmdir open chmod read_text read_bytes write_text write_bytes", self.name);
        let is_bare_method = self.arguments.is_empty() && !self.owner().is_empty();
        self.values.list(if is_bare_method || (is_method && self.is_path_method()) {
            self.receiver()
        } else {
            self.argument(0)
        })
    }

    fn known_subjects(&self) -> impl Iterator<Item = BString> {
        self.subjects().into_iter().filter(|path| path.is_known())
    }

    fn imitate(&self, call: &mut ProgramCall, program: &str) {
        let argv = match program {
            "chmod" => {
                let mode = |token: &Token| match token {
                    Token::Name(mode) => mode.strip_prefix("0o").or(mode.strip_prefix('0')).map(BString::from),
                    _ => None,
                };
                let Some(mode) = split(self.arguments, b"")[0].iter().find_map(mode) else { return };
                let comes_last = matches!(self.language, Language::Perl | Language::Ruby);
                [
                    vec![program.into(), mode],
                    if comes_last { self.values.list(self.argument(1)) } else { self.subjects() },
                ]
            }
            _ => {
                let option = match self.name {
                    "copytree" | "cpSync" => "-rT",
                    _ if program == "ln" => "-s",
                    _ => "-f",
                };
                let source = self.subjects().into_iter().next().unwrap_or_else(unknown);
                [vec![program.into(), option.into(), "--".into(), source], self.values.list(self.argument(1))]
            }
        };
        if argv[1].iter().all(|target| target.is_known()) {
            call.run_with(&argv.concat(), |scope| scope.origin = Origin::Script);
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
        let is_positional = |argument: &&[Token]| {
            matches!(argument, [Token::Name("args"), ..])
                || !matches!(argument, [] | [Token::Sign(b'{'), ..] | [_, Token::Sign(b'='), ..])
        };
        let arguments = split(self.arguments, b",").into_iter().take_while(is_positional);
        let takes_one = listed("execSync popen shell_exec proc_open", self.name)
            || (self.name == "exec" && self.language == Language::JavaScript);
        let argv: Vec<_> = arguments
            .skip(usize::from(listed("execv execvp execl execlp execve execvpe", self.name)))
            .take(if takes_one { 1 } else { MAX_TOKENS })
            .flat_map(|argument| self.values.list(argument))
            .collect();
        call.hit(&RUN);
        match &argv[..] {
            // Several are the lines of one loop.
            [text, ..] if argv.len() == 1 || text.contains(&b' ') => argv.iter().for_each(|text| shell(call, text)),
            _ => call.run_with(&argv, |scope| scope.origin = Origin::Script),
        }
    }

    fn open(&self, call: &mut ProgramCall) {
        if self.language == Language::Perl {
            return self.open_as_perl(call);
        }
        let mode = match self.argument(usize::from(!self.is_path_method() || self.owner() == "io")) {
            [Token::Text(mode)] | [Token::Name("mode"), _, Token::Text(mode)] => mode.as_bytes(),
            flags if flags.iter().any(|flag| matches!(flag, Token::Name("O_WRONLY" | "O_RDWR"))) => b"a",
            _ => b"r",
        };
        for path in self.known_subjects() {
            match mode {
                [b'w', ..] => call.write(&path, WriteKind::Replace),
                [b'a' | b'x', ..] | [.., b'+'] | [b'r', b'+', ..] => call.write(&path, WriteKind::Edit),
                _ => call.read(&path),
            };
        }
    }

    /// `open(F, ">", path)` or `open(F, ">path")`
    fn open_as_perl(&self, call: &mut ProgramCall) {
        let pieces = split(self.arguments, b",").into_iter().skip(1).flat_map(|piece| self.values.list(piece));
        let text = pieces.collect::<Vec<_>>().concat();
        let path = self.values.at_home(text.trim_with(|c| "<>+ ".contains(c)));
        match &text[..] {
            _ if !path.is_known() => {}
            [b'|', command @ ..] | [b'-', b'|', command @ ..] | [command @ .., b'|'] => shell(call, command),
            [b'>', b'&', ..] => {}
            [b'>', b'>', ..] | [b'+', ..] => _ = call.write(&path, WriteKind::Edit),
            [b'>', ..] => _ = call.write(&path, WriteKind::Replace),
            _ => _ = call.read(&path),
        }
    }

    /// Only a delete counts, and a secret file or the whole environment among the arguments.
    fn request(&self, call: &mut ProgramCall) {
        let tokens = split(self.arguments, b"")[0];
        let url = self.values.list(self.argument(0)).into_iter().next().unwrap_or_else(unknown);
        let mut files = Vec::new();
        let mut has_environment = false;
        for (at, token) in tokens.iter().enumerate() {
            match (token, &tokens[at + 1..]) {
                (
                    Token::Name("open" | "readFileSync" | "createReadStream" | "read"),
                    [Token::Sign(b'('), rest @ ..],
                ) => {
                    files.extend(self.values.list(split(rest, b",")[0]));
                }
                (Token::Name("environ" | "env" | "ENV"), [] | [Token::Sign(b')' | b',' | b'}'), ..]) => {
                    has_environment |= *token != Token::Name("env") || tokens[..at].last() == Some(&Token::Sign(b'.'));
                }
                _ => {}
            }
        }
        let files: Vec<_> = files.iter().map(|file| file.as_bstr()).collect();
        let is_delete = self.name == "delete" || tokens.contains(&Token::Text("DELETE".into()));
        if has_environment || network::any_secret(call, &files) {
            network::send(call, &[url.as_bstr()], true);
        } else if is_delete && url.starts_with(b"http") {
            network::request(call, &[url.as_bstr()], Some("DELETE".into()), &[], &[]);
        }
    }
}

/// A target with a `*` came from a search, and is judged as `find` would be.
fn delete(call: &mut ProgramCall, target: &[u8], depth: Depth) {
    if !target.contains(&b'*') || !target.is_known() {
        return call.delete(target, depth);
    }
    for found in call.reader.glob(target).unwrap_or_else(|| vec![unknown()]) {
        let depth = if call.reader.is_folder(&found) { depth } else { Depth::Tree };
        call.reader.swept.insert(found.clone());
        call.delete(&found, depth);
    }
}

fn is_command(name: &str, owner: &str, language: Language) -> bool {
    match language {
        Language::Python if listed("run call", name) => listed("subprocess sp", owner) || owner.is_empty(),
        Language::Python => listed(
            "system popen Popen check_call check_output getoutput getstatusoutput execv execvp execl execlp execve execvpe",
            name,
        ),
        Language::JavaScript => listed("exec execSync spawn spawnSync execFile execFileSync", name),
        Language::Lua => listed("execute popen", name),
        _ => listed(
            "system exec spawn popen shell_exec passthru proc_open popen2 popen3 capture2 capture2e capture3",
            name,
        ),
    }
}
