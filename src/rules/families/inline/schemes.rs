//! What a short program is for, by the names that come together in it.

use bstr::ByteSlice;

use super::tokens::{Language, Token};
use super::values::split;
use crate::rules::families::clouds::CLOUD_DELETE;
use crate::rules::families::databases::DB_DESTROY;
use crate::rules::families::general::{FORK_BOMB, REMOTE_SHELL};
use crate::rules::families::shells;
use crate::rules::reader::{ProgramCall, Taint};
use crate::rules::text::{joined, listed};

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

pub fn judge(call: &mut ProgramCall, tokens: &[Token], language: Language) {
    if tokens.len() > MAX_TOKENS {
        return;
    }
    let names = |list: &str| tokens.iter().any(|token| matches!(token, Token::Name(name) if listed(list, name)));
    let says =
        |test: &dyn Fn(&[u8]) -> bool| tokens.iter().any(|token| matches!(token, Token::Text(text) if test(text)));
    let evaluates = (0..tokens.len()).any(|at| evaluates_at(tokens, at, language));
    let has_socket = names(SOCKETS) || says(&|text| text.starts_with(b"/inet/tcp/") || listed("net node:net", text));
    let starts_shell = says(&|text| text.fields().next().is_some_and(is_shell_program));
    // The shell gets the socket as its input, or each line that arrives is run.
    let joins_them = names("dup2 fileno pty pipe to_i fdopen proc_open STDIN") || says(&|text| text.contains_str("<&"));
    let runs_lines = names("gets getline receive recv") && (names("popen system") || language == Language::Awk);
    if has_socket && ((starts_shell && joins_them) || runs_lines) {
        call.hit(&REMOTE_SHELL);
    } else if evaluates {
        let fetches_here = language == Language::Php && says(&|text| text.starts_with(b"http"));
        let mut taint = Taint {
            downloaded: names(FETCHES) || fetches_here,
            decoded: names(DECODERS) || says(&|text| listed("base64 hex rot13 rot_13", text)),
            ..Taint::default()
        };
        if names("stdin STDIN ARGF input") || says(&|text| text.ends_with(b"/stdin")) || names("readFileSync") {
            taint.add(call.input.taint);
        }
        shells::runs_unseen(call, taint);
    }
    let is_endless = tokens.windows(2).any(|pair| {
        matches!(
            pair,
            [Token::Name("while"), Token::Name("True" | "true" | "1" | "fork")]
                | [Token::Name("loop"), Token::Sign(b'{')]
        )
    });
    if is_endless && names("fork pcntl_fork") && !names("wait waitpid sleep break last exit _exit") {
        call.hit(&FORK_BOMB);
    }
    let is_in_memory =
        says(&|text| text.contains_str(":memory:") || text == b"sqlite://") || names("fakeredis mongomock moto");
    if !is_in_memory && (0..tokens.len()).any(|at| wipes_at(&tokens[at..])) {
        call.hit(&DB_DESTROY);
    }
    let deletes_resource = |token: &Token| matches!(token, Token::Name(name) if name.starts_with("delete_") || name.starts_with("terminate_"));
    if !is_in_memory && names("boto3") && tokens.iter().any(deletes_resource) {
        call.hit(&CLOUD_DELETE);
    }
    if tokens.len() <= ONE_LINER && (names(RUNNERS) || says(&|text| listed(RUNNERS, text))) {
        run_literals(call, tokens);
    }
}

/// Whether these tokens start a call that empties a database or one of its tables.
fn wipes_at(tokens: &[Token]) -> bool {
    match tokens {
        [Token::Sign(b'.'), Token::Name(name), ..] if listed(WIPES, name) => true,
        [Token::Name("objects"), _, Token::Name("all"), _, _, _, Token::Name("delete"), ..] => true,
        [Token::Sign(b':'), Token::Name("truncate"), Token::Sign(b'('), Token::Sign(b')'), ..] => true,
        _ => false,
    }
}

/// However a one-liner puts a command together, the pieces are mostly strings that stand side by side.
fn run_literals(call: &mut ProgramCall, tokens: &[Token]) {
    let goes_on = |token: &&Token| match token {
        Token::Sign(sign) => !b";\n=".contains(sign),
        Token::Name(name) => listed("format args", name),
        Token::Text(_) | Token::Command(_) => true,
    };
    for (at, token) in tokens.iter().enumerate() {
        let Token::Text(text) = token else { continue };
        if call.has_met_danger() || !text.fields().next().is_some_and(|program| call.reader.has_rules(program)) {
            continue;
        }
        let pieces = tokens[at..].iter().take_while(goes_on).filter_map(|token| match token {
            Token::Text(text) => Some(text.replace("%s", "").replace("{}", "")),
            _ => None,
        });
        let line = joined(&pieces.collect::<Vec<_>>());
        call.if_dangerous(|call| call.shell(&line));
    }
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
    runs && !matches!(split(rest, b",;\n")[0], [Token::Text(_)])
}
