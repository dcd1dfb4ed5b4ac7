//! Working out the plain expressions that name a path or a command.

use std::cell::Cell;
use std::collections::HashMap;

use bstr::{BString, ByteSlice};

use super::tokens::{Language, Token};
use crate::rules::text::{HOLE, Text, listed, unknown};

const MAX_NESTING: usize = 8;
/// An expression of more tokens, or a longer value, is not a plain one.
pub const MAX_TOKENS: usize = 200;
const MAX_LENGTH: usize = 4096;

const TEMP_MAKERS: &str = "mkdtemp mkdtempSync mktemp mkstemp mktmpdir TemporaryDirectory NamedTemporaryFile";
/// What they make. It ends in a hole.
const NEW_TEMP: &[u8] = b"/tmp/new-\0";

/// The most values of one loop that an expression is worked out for.
const MAX_ROUNDS: usize = 64;

#[derive(Default)]
pub struct Values<'a> {
    home: BString,
    variables: HashMap<&'a str, Vec<BString>>,
    /// The real names of what was imported under another.
    imports: HashMap<&'a str, &'a str>,
    /// Which of a loop's values its name has, while an expression is worked out for each.
    round: Cell<Option<usize>>,
}

/// Splits at a sign that is outside all brackets, and stops at a bracket that closes an earlier one.
pub fn split<'t, 'a>(tokens: &'t [Token<'a>], signs: &[u8]) -> Vec<&'t [Token<'a>]> {
    let tokens = &tokens[..tokens.len().min(MAX_TOKENS)];
    let (mut pieces, mut start, mut open, mut end) = (Vec::new(), 0, 0, tokens.len());
    for (at, token) in tokens.iter().enumerate() {
        match token {
            Token::Sign(b'(' | b'[' | b'{') => open += 1,
            Token::Sign(b')' | b']' | b'}') if open == 0 => {
                end = at;
                break;
            }
            Token::Sign(b')' | b']' | b'}') => open -= 1,
            Token::Sign(sign) if open == 0 && signs.contains(sign) => {
                pieces.push(&tokens[start..at]);
                start = at + 1;
            }
            _ => {}
        }
    }
    pieces.push(&tokens[start..end]);
    pieces
}

fn trim<'t, 'a>(mut tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    while let [Token::Sign(b'\n'), rest @ ..] | [rest @ .., Token::Sign(b'\n')] = tokens {
        tokens = rest;
    }
    tokens
}

impl<'a> Values<'a> {
    pub fn new(home: BString) -> Self {
        Self { home, ..Self::default() }
    }

    /// Takes note of the name that gets a value at this token. Returns how many tokens it may have worked through.
    pub fn learn(&mut self, tokens: &[Token<'a>], at: usize, language: Language) -> usize {
        let (name, values) = match &tokens[at..] {
            [Token::Name(_), Token::Sign(b'='), Token::Sign(b'='), ..] => return 0,
            // `wipe = shutil.rmtree`
            [
                Token::Name(other),
                Token::Sign(b'='),
                Token::Name("os" | "shutil" | "fs"),
                Token::Sign(b'.'),
                Token::Name(name),
                Token::Sign(b';' | b'\n'),
                ..,
            ] => {
                self.imports.insert(other, name);
                return 0;
            }
            [Token::Name(name), Token::Sign(b'='), rest @ ..] => (name, self.list(split(rest, b";\n,")[0])),
            // `root: Path = …`
            [
                Token::Name(name),
                Token::Sign(b':'),
                Token::Name("Path" | "str" | "string"),
                Token::Sign(b'='),
                rest @ ..,
            ] => (name, self.list(split(rest, b";\n,")[0])),
            [Token::Name(name), Token::Name("as"), Token::Name(other), ..] => {
                self.imports.insert(other, name);
                return 0;
            }
            [Token::Name(name), Token::Sign(b':'), Token::Name(other), Token::Sign(b',' | b'}'), ..]
                if name.ends_with("Sync") =>
            {
                self.imports.insert(other, name);
                return 0;
            }
            [Token::Name(name), Token::Name("in" | "of"), rest @ ..] => (name, self.items(rest)),
            // In `[use(x) for x in items]`, the name is used before it is given its values.
            [Token::Sign(b'['), rest @ ..] if language == Language::Python => {
                let inner = split(rest, b"")[0];
                match inner.iter().position(|token| *token == Token::Name("for")).map(|at| &inner[at + 1..]) {
                    Some([Token::Name(name), Token::Name("in"), rest @ ..]) => (name, self.items(rest)),
                    _ => return MAX_TOKENS,
                }
            }
            // `with make() as name`
            [Token::Sign(b')'), Token::Name("as"), Token::Name(name), ..] => {
                let made = &tokens[at.saturating_sub(MAX_TOKENS)..=at];
                let start = made.iter().rposition(|token| *token == Token::Name("with")).map_or(0, |at| at + 1);
                (name, self.list(&made[start..]))
            }
            _ => return 0,
        };
        let work = MAX_TOKENS * values.len();
        self.variables.insert(name, values);
        work
    }

    pub fn imported(&self, name: &'a str) -> &'a str {
        self.imports.get(name).copied().unwrap_or(name)
    }

    /// A list's items, or the one value of anything else.
    pub fn list(&self, tokens: &[Token]) -> Vec<BString> {
        let items = |inner| {
            split(inner, b",")
                .into_iter()
                .filter(|item| !trim(item).is_empty())
                .map(|item| self.value(item, 0))
                .collect()
        };
        match trim(tokens) {
            [Token::Sign(b'['), inner @ .., Token::Sign(b']')] => items(inner),
            [Token::Sign(b'('), inner @ .., Token::Sign(b')')] if split(inner, b",").len() > 1 => items(inner),
            [Token::Name(name)] if self.variables.contains_key(name) => self.variables[name].clone(),
            // `"git status".split()` and `shlex.split("git status")` are as good as the text.
            [Token::Text(text), Token::Sign(b'.'), Token::Name("split"), ..]
            | [.., Token::Name("split"), Token::Sign(b'('), Token::Text(text), _] => vec![text.clone()],
            [Token::Name(_), Token::Sign(b'='), value @ ..] => self.list(value),
            _ => self.in_each_round(tokens),
        }
    }

    /// An expression's value, or one for each of the values of the one loop whose name is in it.
    fn in_each_round(&self, tokens: &[Token]) -> Vec<BString> {
        let mut loops = tokens.iter().filter_map(|token| match token {
            Token::Name(name) => self.variables.get(name).filter(|values| values.len() > 1),
            _ => None,
        });
        let rounds = match (loops.next(), loops.next()) {
            (Some(values), None) if values.len() <= MAX_ROUNDS => values.len(),
            _ => return vec![self.value(tokens, 0)],
        };
        let in_round = |round| {
            self.round.set(Some(round));
            self.value(tokens, 0)
        };
        let values = (0..rounds).map(in_round).collect();
        self.round.set(None);
        values
    }

    /// What a loop goes through, from the tokens after its `in`. A search is its pattern.
    fn items(&self, tokens: &[Token]) -> Vec<BString> {
        let tokens = split(tokens, b":;\n")[0];
        let tokens = &tokens[..tokens.iter().position(|token| *token == Token::Name("if")).unwrap_or(tokens.len())];
        let items = self.list(tokens);
        let is_list = matches!(tokens.first(), Some(Token::Sign(b'['))) || items.len() > 1;
        if is_list || items.iter().all(|item| item.contains(&b'*')) { items } else { vec![unknown()] }
    }

    /// The path with a leading `~` spelled out.
    pub fn at_home(&self, path: &[u8]) -> BString {
        match path {
            [b'~'] | [b'~', b'/', ..] => [&self.home[..], &path[1..]].concat().into(),
            _ => path.into(),
        }
    }

    /// `path.method(…)`, for the methods that give another path or search below one.
    fn method(&self, tokens: &[Token], level: usize) -> Option<BString> {
        let is_call = |pair: &[Token]| matches!(pair, [Token::Sign(b'.'), Token::Name(_), Token::Sign(b'(')]);
        let at = tokens.windows(3).rposition(is_call)?;
        let (owner, Token::Name(name), arguments) = (&tokens[..at], &tokens[at + 1], &tokens[at + 3..]) else {
            return None;
        };
        let is_module = matches!(owner.last(), Some(Token::Name(name)) if listed("glob Dir path fs", name) && !self.variables.contains_key(name));
        (split(arguments, b"")[0].len() + 1 == arguments.len() && !is_module).then_some(())?;
        let argument = || self.value(split(arguments, b",")[0], level + 1);
        let rest = match *name {
            "glob" | "joinpath" => vec![argument()],
            "rglob" => vec!["**".into(), argument()],
            "iterdir" => vec!["*".into()],
            "with_suffix" => {
                let path = self.value(owner, level + 1);
                let ending = path.base_name().rfind_byte(b'.').map_or(0, |at| path.base_name().len() - at);
                return Some([&path[..path.len() - ending], &argument()].concat().into());
            }
            "expanduser" | "resolve" | "absolute" if arguments.len() == 1 => Vec::new(),
            _ => return None,
        };
        Some(join([self.value(owner, level + 1)].into_iter().chain(rest)))
    }

    fn value(&self, tokens: &[Token], level: usize) -> BString {
        let sum = |terms: &[Token]| {
            split(terms, b"+").into_iter().flat_map(|term| self.term(trim(term), level).to_vec()).collect()
        };
        Some(join(split(tokens, b"/").into_iter().map(sum)))
            .filter(|value| value.len() <= MAX_LENGTH)
            .map_or_else(unknown, |value| self.at_home(&value))
    }

    fn term(&self, tokens: &[Token], level: usize) -> BString {
        if level > MAX_NESTING {
            return unknown();
        }
        if let Some(path) = self.method(tokens, level) {
            return path;
        }
        let is_part_of_name = |token: &&Token| matches!(token, Token::Name(_) | Token::Sign(b'.'));
        let (name, rest) = tokens.split_at(tokens.iter().take_while(is_part_of_name).count());
        let arguments = || split(&rest[1..], b",").into_iter().map(|argument| self.value(argument, level + 1));
        let ends_call = || rest.len() == split(&rest[1..], b"")[0].len() + 2;
        match (name.last(), rest) {
            // Python and awk join strings that stand side by side.
            (None, [Token::Text(_), ..]) if rest.iter().all(|token| !matches!(token, Token::Sign(_))) => rest
                .iter()
                .flat_map(|token| if let Token::Text(text) = token { text.to_vec() } else { vec![HOLE] })
                .collect(),
            (None, [Token::Sign(b'('), ..]) if ends_call() => self.value(&rest[1..], level + 1),
            (Some(Token::Name("HOME" | "home")), []) => self.home.clone(),
            // A temporary file's path.
            (Some(Token::Name("name")), []) if tokens.len() == 3 => {
                Some(self.term(&tokens[..1], level + 1)).filter(|path| *path == NEW_TEMP).unwrap_or_else(unknown)
            }
            (Some(Token::Name("glob")), [Token::Text(pattern)]) => pattern.clone(),
            (Some(Token::Name("$ENV")), [_, Token::Name("HOME"), _]) => self.home.clone(),
            (Some(Token::Name(name)), []) => match self.variables.get(name).map(Vec::as_slice) {
                Some([value]) if tokens.len() == 1 => value.clone(),
                Some(values) if tokens.len() == 1 => {
                    self.round.get().and_then(|round| values.get(round)).cloned().unwrap_or_else(unknown)
                }
                _ => unknown(),
            },
            (
                Some(Token::Name("environ" | "getenv" | "get" | "ENV" | "$ENV" | "$_SERVER")),
                [_, Token::Text(key), _],
            ) if key == "HOME" => self.home.clone(),
            (Some(Token::Name(function)), [Token::Sign(b'('), ..]) if ends_call() => match *function {
                "home" | "homedir" => self.home.clone(),
                "cwd" | "getcwd" => ".".into(),
                "gettempdir" | "tmpdir" => "/tmp".into(),
                _ if listed(TEMP_MAKERS, function) => NEW_TEMP.into(),
                "glob" | "iglob" | "globSync" | "list" | "sorted" => arguments().next().unwrap_or_else(unknown),
                "new" if name.first() == Some(&Token::Name("Pathname")) => join(arguments()),
                _ if listed(
                    "Path Pathname File str text join resolve abspath realpath expanduser expand_path",
                    function,
                ) =>
                {
                    if rest.len() == 2 {
                        ".".into()
                    } else {
                        join(arguments())
                    }
                }
                _ => unknown(),
            },
            _ => unknown(),
        }
    }
}

fn join(parts: impl Iterator<Item = BString>) -> BString {
    let parts: Vec<_> = parts.collect();
    if parts.iter().all(|part| !part.is_known() && part.len() == 1) {
        unknown()
    } else {
        bstr::join("/", parts).as_bstr().into()
    }
}
