//! What a short program is for, by the names that come together in it.

use bstr::ByteSlice;

use super::tokens::{Language, Token};
use super::values::split;
use crate::rules::families::clouds::CLOUD_DELETE;
use crate::rules::families::databases::DB_DESTROY;
use crate::rules::families::general::{FORK_BOMB, REMOTE_SHELL};
use crate::rules::families::shells;
use crate::rules::paths::Last;
use crate::rules::reader::{ProgramCall, Taint};
use crate::rules::text::{HOLE, listed};

/// In a longer program, names that come together may have nothing to do with each other.
const MAX_TOKENS: usize = 600;

const ONE_LINER: usize = 100;

const RUNNERS: &str = "system popen Popen execute spawn spawnl spawnlp spawnv spawnvp spawnSync execSync Command \
    create_subprocess_shell create_subprocess_exec systemlist shell";
const WIPES: &str = "flushall flushAll flushdb flushDb drop_database dropDatabase drop_collection drop_all destroy_all";
const FETCHES: &str = "urlopen urlretrieve requests httpx fetch HTTP LWP URI curl_exec recv";
const DECODERS: &str = "b64decode urlsafe_b64decode b32decode b85decode a85decode decodebytes unhexlify fromhex decompress \
    atob fromCharCode base64_decode gzinflate str_rot13 hex2bin decode_base64 decode64 strict_decode64 unpack unpack1 pack";
const SOCKETS: &str =
    "socket Socket TCPSocket TCPServer fsockopen stream_socket_client create_connection createConnection net";

/// The libraries of clouds and hosted services, in which a method that deletes does so for real.
const SERVICE_MODULES: &str = "boto3 aiobotocore aws-sdk @aws-sdk google @google-cloud azure @azure kubernetes @kubernetes \
    stripe braintree square twilio elasticsearch opensearchpy @elastic algoliasearch meilisearch pinecone firebase-admin \
    firebase_admin cloudflare digitalocean";
const DATABASE_MODULES: &str = "psycopg psycopg2 asyncpg pg8000 pg postgres mysql mysql2 pymysql MySQLdb pyodbc django";

struct Code<'t, 'a> {
    tokens: &'t [Token<'a>],
    language: Language,
}

impl Code<'_, '_> {
    fn names(&self, list: &str) -> bool {
        self.tokens.iter().any(|token| matches!(token, Token::Name(name) if listed(list, name)))
    }

    fn says(&self, test: impl Fn(&[u8]) -> bool) -> bool {
        self.tokens.iter().any(|token| matches!(token, Token::Text(text) if test(text)))
    }

    /// Whether it loads one of these modules, or a part of one.
    fn imports(&self, list: &str) -> bool {
        let is_listed = |path: &[u8]| listed(list, path.split_str("/").next().unwrap_or_default());
        self.tokens.windows(3).any(|three| match three {
            [Token::Name("import" | "from") | Token::Sign(b','), Token::Name(module), _] => listed(list, module),
            [Token::Name("from" | "require"), Token::Text(path), _] => is_listed(path),
            [Token::Name("require" | "import"), Token::Sign(b'('), Token::Text(path)] => is_listed(path),
            // `require("pg").Client` has become `pg.Client`.
            [Token::Name(path), Token::Sign(b'.'), _] => {
                self.language == Language::JavaScript && is_listed(path.as_bytes())
            }
            _ => false,
        })
    }

    /// The shell gets the socket as its input, or each line that arrives is run.
    fn is_remote_shell(&self) -> bool {
        let has_socket =
            self.names(SOCKETS) || self.says(|it| it.starts_with(b"/inet/tcp/") || listed("net node:net", it));
        let starts_shell = self.says(|text| text.fields().next().is_some_and(is_shell_program));
        let joins_them =
            self.names("dup2 fileno pty pipe to_i fdopen proc_open STDIN") || self.says(|text| text.contains_str("<&"));
        let runs_lines =
            self.names("gets getline receive recv") && (self.names("popen system") || self.language == Language::Awk);
        has_socket && ((starts_shell && joins_them) || runs_lines)
    }

    /// Where the text that it runs as code may come from.
    fn evaluated(&self, input: Taint) -> Taint {
        if !(0..self.tokens.len()).any(|at| evaluates_at(self.tokens, at, self.language)) {
            return Taint::default();
        }
        let reads_input = self.names("stdin STDIN ARGF input readFileSync") || self.says(|it| it.ends_with(b"/stdin"));
        let mut taint = if reads_input { input } else { Taint::default() };
        taint.downloaded |=
            self.names(FETCHES) || (self.language == Language::Php && self.says(|it| it.starts_with(b"http")));
        taint.decoded |= self.names(DECODERS) || self.says(|text| listed("base64 hex rot13 rot_13", text));
        taint
    }

    fn forks_without_end(&self) -> bool {
        let is_endless = self.tokens.windows(2).any(|pair| {
            matches!(
                pair,
                [Token::Name("while"), Token::Name("True" | "true" | "1" | "fork")]
                    | [Token::Name("loop"), Token::Sign(b'{')]
            )
        });
        is_endless && self.names("fork pcntl_fork") && !self.names("wait waitpid sleep break last exit _exit")
    }

    fn works_on_throwaway_data(&self) -> bool {
        self.names("fakeredis mongomock moto mock")
            || self.says(|text| {
                text.contains_str(":memory:") || text == b"sqlite://" || text.starts_with(b"sqlite:////tmp/")
            })
    }

    fn deletes_from_service(&self) -> bool {
        let deletes = |name: &str| {
            let starts = ["delete", "terminate", "purge", "destroy", "clearObjects", "clear_objects"];
            name == "del" || starts.iter().any(|start| name.starts_with(start))
        };
        let calls_it = |three: &[Token]| match three {
            [Token::Sign(b'.'), Token::Name(name), Token::Sign(b'(')] => deletes(name),
            [Token::Name("new"), Token::Name(name), _] => name.starts_with("Delete") && name.ends_with("Command"),
            _ => false,
        };
        self.imports(SERVICE_MODULES) && self.tokens.windows(3).any(calls_it)
    }
}

pub fn judge(call: &mut ProgramCall, tokens: &[Token], language: Language) {
    if tokens.len() > MAX_TOKENS {
        return;
    }
    let code = Code { tokens, language };
    if code.is_remote_shell() {
        call.hit(&REMOTE_SHELL);
    } else {
        shells::runs_unseen(call, code.evaluated(call.input.taint));
    }
    if code.forks_without_end() {
        call.hit(&FORK_BOMB);
    }
    if !code.works_on_throwaway_data() {
        if (0..tokens.len()).any(|at| wipes_at(&tokens[at..])) {
            call.hit(&DB_DESTROY);
        }
        if code.deletes_from_service() {
            call.hit(&CLOUD_DELETE);
        }
    }
    if tokens.len() <= ONE_LINER && (code.names(RUNNERS) || code.says(|text| listed(RUNNERS, text))) {
        run_literals(call, tokens);
    }
}

/// Whether it talks to a database server, or opens a database file that somebody would miss.
pub fn opens_database(call: &ProgramCall, tokens: &[Token], language: Language) -> bool {
    let opens_file = |three: &[Token]| match three {
        [Token::Name("connect" | "Database" | "DatabaseSync"), Token::Sign(b'('), Token::Text(file)] => {
            call.reader.resolve(file, Last::Follow).is_some_and(|path| call.reader.is_worth_saving(&path))
        }
        _ => false,
    };
    let code = Code { tokens, language };
    code.imports(DATABASE_MODULES)
        || code.says(|text| text.contains_str("://") && (text.starts_with(b"postgres") || text.starts_with(b"mysql")))
        || tokens.windows(3).any(opens_file)
}

/// Whether these tokens start a call that empties a database or one of its tables.
fn wipes_at(tokens: &[Token]) -> bool {
    match tokens {
        [Token::Sign(b'.'), Token::Name(name), ..] if listed(WIPES, name) => true,
        [Token::Name("objects"), _, Token::Name("all"), _, _, _, Token::Name("delete"), ..] => true,
        [Token::Sign(b':'), Token::Name("truncate"), Token::Sign(b'('), Token::Sign(b')'), ..] => true,
        // With no filter, these take every row.
        [Token::Name("deleteMany" | "delete_many"), Token::Sign(b'('), filter @ ..] => {
            matches!(split(filter, b",")[0], [] | [Token::Sign(b'{'), Token::Sign(b'}')])
        }
        _ => false,
    }
}

/// However a one-liner puts a command together, the pieces are mostly strings that stand side by side.
fn run_literals(call: &mut ProgramCall, tokens: &[Token]) {
    for (at, token) in tokens.iter().enumerate() {
        let Token::Text(text) = token else { continue };
        if !call.has_met_danger() && text.fields().next().is_some_and(|program| call.reader.has_rules(program)) {
            call.if_dangerous(|call| call.shell(&line_from(&tokens[at..])));
        }
    }
}

/// The strings at the start of these tokens, put together. What a variable would add is a hole.
fn line_from(tokens: &[Token]) -> Vec<u8> {
    let (mut line, mut is_added) = (Vec::new(), true);
    for token in tokens {
        match token {
            Token::Text(text) => match ["%s", "{}"].into_iter().find(|mark| line.contains_str(mark)) {
                Some(mark) => line = line.replacen(mark, text, 1),
                None => line.extend_from_slice(&[if is_added { &b""[..] } else { b" " }, text].concat()),
            },
            Token::Name("format" | "args") => {}
            Token::Sign(sign) if !b";\n=".contains(sign) => {}
            _ => break,
        }
        is_added = *token == Token::Sign(b'+');
    }
    line.extend(is_added.then_some(HOLE));
    line.replace("%s", [HOLE]).replace("{}", [HOLE])
}

fn is_shell_program(word: &[u8]) -> bool {
    word.rsplit_str("/").next().is_some_and(|name| listed("sh bash zsh dash cmd.exe", name))
}

/// Whether this token runs, as code or as a command, something other than a literal.
fn evaluates_at(tokens: &[Token], at: usize, language: Language) -> bool {
    let Token::Name(name) = tokens[at] else { return false };
    let is_method = tokens[..at].last() == Some(&Token::Sign(b'.'));
    let runs = match name {
        // Other objects have methods of these names, as a regular expression has.
        "eval" | "exec" => !(is_method || name == "exec" && language == Language::JavaScript),
        "load" | "loadstring" => language == Language::Lua,
        _ => listed("system execSync shell_exec Function runInThisContext runInNewContext instance_eval", name),
    };
    let rest = tokens[at + 1..].strip_prefix(&[Token::Sign(b'(')]).unwrap_or(&tokens[at + 1..]);
    // `platform.system()` only asks.
    let has_nothing = tokens[at + 1..].starts_with(&[Token::Sign(b'('), Token::Sign(b')')]);
    runs && !has_nothing && !matches!(split(rest, b",;\n")[0], [Token::Text(_)])
}
