//! Splitting Python, JavaScript, Perl, Ruby, PHP, Lua and awk into names, strings and signs.

use bstr::{BString, ByteSlice};

use crate::rules::text::HOLE;
use crate::shell::{is_name, unescape};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Python,
    JavaScript,
    Perl,
    Ruby,
    Php,
    Lua,
    Awk,
    /// R, Julia, Tcl and the like, as far as they look like the others.
    Other,
}

#[derive(Debug, PartialEq)]
pub enum Token<'a> {
    Name(&'a str),
    /// With holes for what is interpolated.
    Text(BString),
    /// Backquotes, where they run a command.
    Command(BString),
    Sign(u8),
}

pub fn tokens(mut code: &[u8], language: Language) -> Vec<Token<'_>> {
    let is_name_byte = |byte: &u8| byte.is_ascii_alphanumeric() || b"_$".contains(byte);
    let mut tokens = Vec::new();
    let mut last_literal = "";
    while let Some(&first) = code.first() {
        let length = match code {
            [b'#', ..] if language != Language::JavaScript => code.find_byte(b'\n').unwrap_or(code.len()),
            [b'/', b'/', ..] if language == Language::JavaScript => code.find_byte(b'\n').unwrap_or(code.len()),
            [b'/', b'*', ..] if language == Language::JavaScript => code.find("*/").map_or(code.len(), |end| end + 2),
            [b'/', rest @ ..] if language != Language::Python && starts_value(tokens.last()) => {
                1 + literal(rest, b"/").1
            }
            [b'\'' | b'"' | b'`', ..] => {
                let is_triple = language == Language::Python && code.starts_with(&[first; 3]);
                let quote = &code[..if is_triple { 3 } else { 1 }];
                let (text, length) = literal(&code[quote.len()..], quote);
                last_literal = text.to_str().unwrap_or_default();
                let prefix = tokens.pop_if(|last| {
                    language == Language::Python && matches!(last, Token::Name("f" | "r" | "b" | "rf" | "fr"))
                });
                let mark = match (language, first) {
                    (Language::Python, _) => matches!(prefix, Some(Token::Name("f" | "rf" | "fr"))).then_some("{"),
                    (Language::JavaScript, b'`') => Some("${"),
                    (Language::Ruby, b'"' | b'`') => Some("#{"),
                    _ => None,
                };
                let whole = || match (language, first) {
                    (Language::Perl, b'"' | b'`') => unescape(text).replace("$ENV{HOME}", "~").into(),
                    _ => with_holes(unescape(text), mark),
                };
                match mark.filter(|mark| text.contains_str(mark) && tokens.last() != Some(&Token::Name("$"))) {
                    _ if first == b'`' && language != Language::JavaScript => tokens.push(Token::Command(whole())),
                    Some(mark) => tokens.extend(as_sum(text, mark)),
                    None => tokens.push(Token::Text(whole())),
                }
                quote.len() + length
            }
            [b'q' | b'%', b'x', open @ (b'(' | b'{' | b'/'), rest @ ..]
                if matches!(language, Language::Perl | Language::Ruby) =>
            {
                let (text, length) = literal(rest, &[closer_of(*open)]);
                tokens.push(Token::Command(text.into()));
                3 + length
            }
            // A module that is loaded in passing is as good as its name.
            [b')', b'.', ..]
                if matches!(tokens[..], [.., Token::Name("require" | "__import__"), _, Token::Text(_)]) =>
            {
                tokens.truncate(tokens.len() - 3);
                tokens.push(Token::Name(last_literal.trim_start_matches("node:").trim_end_matches("/promises")));
                1
            }
            // `getattr(object, "name")(…)` is `object.name(…)`.
            [b')', b'(', ..]
                if matches!(tokens[..], [.., Token::Name("getattr"), _, Token::Name(_), _, Token::Text(_)]) =>
            {
                let object = tokens.split_off(tokens.len() - 5).swap_remove(2);
                tokens.extend([object, Token::Sign(b'.'), Token::Name(last_literal)]);
                1
            }
            // `object["name"](…)` is `object.name(…)`.
            [b']', b'(', ..] if matches!(tokens[..], [.., Token::Sign(b'['), Token::Text(_)]) => {
                tokens.truncate(tokens.len() - 2);
                tokens.extend([Token::Sign(b'.'), Token::Name(last_literal)]);
                1
            }
            [b'q' | b'%', b'w', open @ (b'(' | b'{' | b'['), rest @ ..]
                if matches!(language, Language::Perl | Language::Ruby) =>
            {
                let (text, length) = literal(rest, &[closer_of(*open)]);
                tokens.push(Token::Sign(b'['));
                tokens.extend(text.fields().flat_map(|word| [Token::Text(word.into()), Token::Sign(b',')]));
                tokens.push(Token::Sign(b']'));
                3 + length
            }
            [b'[', b'[', rest @ ..] if language == Language::Lua => {
                let (text, length) = literal(rest, b"]]");
                tokens.push(Token::Text(text.into()));
                2 + length
            }
            // PHP and Perl join strings with a dot, and Lua with two.
            [b'.', b'.', ..] if language == Language::Lua => {
                tokens.push(Token::Sign(b'+'));
                2
            }
            [b'.', ..] if matches!(language, Language::Perl | Language::Php) => {
                tokens.push(Token::Sign(b'+'));
                1
            }
            [b'q', open @ (b'(' | b'{'), rest @ ..] | [b'q' | b'%', b'q', open @ (b'(' | b'{'), rest @ ..]
                if matches!(language, Language::Perl | Language::Ruby) =>
            {
                let (text, length) = literal(rest, &[closer_of(*open)]);
                tokens.push(Token::Text(text.into()));
                code.len() - rest.len() + length
            }
            // Ruby and Elixir end some names with a `!`.
            [b'!', b'(', ..] if matches!(tokens[..], [.., Token::Sign(b'.'), Token::Name(_)]) => 1,
            _ if is_name_byte(&first) => {
                let length = code.iter().take_while(|byte| is_name_byte(byte)).count();
                tokens.push(Token::Name(code[..length].to_str().unwrap_or_default()));
                length
            }
            _ => {
                tokens.extend((!b" \t\r".contains(&first)).then_some(Token::Sign(first)));
                1
            }
        };
        code = &code[length..];
    }
    tokens
}

fn closer_of(open: u8) -> u8 {
    match open {
        b'(' => b')',
        b'{' => b'}',
        b'[' => b']',
        other => other,
    }
}

/// Whether a `/` here opens a regular expression.
fn starts_value(previous: Option<&Token>) -> bool {
    previous.is_none_or(|token| matches!(token, Token::Sign(sign) if b"(,=~!&|;{}\n".contains(sign)))
}

/// The text before `closer`, and the length with it. A one-line literal that is never closed ends with its line.
fn literal<'a>(code: &'a [u8], closer: &[u8]) -> (&'a [u8], usize) {
    let mut at = 0;
    while at < code.len() && !(code[at] == b'\n' && closer.len() == 1 && closer != b"`") {
        if code[at..].starts_with(closer) {
            return (&code[..at], at + closer.len());
        }
        at += if code[at] == b'\\' { 2 } else { 1 };
    }
    let end = at.min(code.len());
    (&code[..end], end)
}

/// A template as the sum that it stands for: `f"a{b}"` is `("a" + b + "")`.
fn as_sum<'a>(text: &'a [u8], mark: &str) -> Vec<Token<'a>> {
    let mut pieces = text.split_str(mark);
    let mut sum = vec![Token::Sign(b'('), Token::Text(unescape(pieces.next().unwrap_or_default()))];
    for piece in pieces {
        let (expression, rest) = piece.split_once_str("}").unwrap_or_default();
        let name = expression.to_str().ok().filter(|_| is_name(expression));
        let value = name.map_or_else(|| Token::Text([stand_in(expression)].into()), Token::Name);
        sum.extend([Token::Sign(b'+'), value, Token::Sign(b'+'), Token::Text(unescape(rest))]);
    }
    sum.push(Token::Sign(b')'));
    sum
}

fn with_holes(text: BString, mark: Option<&str>) -> BString {
    let Some(mark) = mark else { return text };
    let mut pieces = text.split_str(mark);
    let mut holed = BString::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let (expression, rest) = piece.split_once_str("}").unwrap_or_default();
        holed.push(stand_in(expression));
        holed.extend_from_slice(rest);
    }
    holed
}

/// Of the expressions in a template, only the home folder is worked out.
fn stand_in(expression: &[u8]) -> u8 {
    let homes = ["home()", "homedir()", "Dir.home", ".HOME", "'HOME']", "\"HOME\"]"];
    if homes.iter().any(|end| expression.ends_with_str(end)) { b'~' } else { HOLE }
}
