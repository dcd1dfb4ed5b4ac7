//! Enough of SQL to tell reading from writing from destroying.

use bstr::{BString, ByteSlice};

use crate::rules::text::listed;

#[derive(Debug, PartialEq, Eq)]
pub enum Statement {
    Read,
    Write,
    Schema,
    /// With its first words.
    Destroy(String),
    /// A client's escape to the shell.
    Shell(BString),
}

/// Servers differ on whether a backslash escapes a quote, so text that has one is read both ways.
pub fn statements(text: &[u8]) -> Vec<Statement> {
    let mut found = scan(text);
    if text.windows(2).any(|pair| matches!(pair, [b'\\', b'\'' | b'"'])) {
        let escaped = scan(&text.replace(r"\\", "__").replace(r"\'", "__").replace("\\\"", "__"));
        found.extend(escaped.into_iter().filter(|it| !matches!(it, Statement::Shell(_))));
    }
    found
}

fn scan(mut text: &[u8]) -> Vec<Statement> {
    let (mut found, mut words) = (Vec::new(), Vec::<String>::new());
    let past =
        |text: &'_ [u8], from: usize, end: &[u8]| text[from..].find(end).map_or(text.len(), |at| from + at + end.len());
    while let Some(&first) = text.first() {
        let length = match text {
            [b'-', b'-', ..] => past(text, 2, b"\n"),
            // MySQL runs what is in `/*! … */`.
            [b'/', b'*', b'!', ..] => 3 + text[3..].iter().take_while(|byte| byte.is_ascii_digit()).count(),
            [b'/', b'*', ..] => past(text, 2, b"*/"),
            [b'\'' | b'"' | b'`', ..] => {
                words.push("?".into());
                past(text, 1, &[first])
            }
            [b'\\' | b'.', ..] if words.is_empty() || text.starts_with(b"\\g") || text.starts_with(b"\\G") => {
                let length =
                    text.find_byteset(if text.starts_with(b"\\!") { "\n" } else { "\n;" }).unwrap_or(text.len());
                found.extend(classify(&std::mem::take(&mut words)));
                found.push(client_command(&text[1..length]));
                length
            }
            _ if words.is_empty() && text.starts_with(b"system ") => {
                let length = past(text, 0, b"\n");
                found.push(client_command(&text[..length]));
                length
            }
            [b';', ..] => {
                found.extend(classify(&std::mem::take(&mut words)));
                1
            }
            _ => {
                let length =
                    text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"_\0".contains(byte)).count();
                words
                    .extend((length > 0 || first == b'=').then(|| text[..length.max(1)].to_str_lossy().to_lowercase()));
                length.max(1)
            }
        };
        text = &text[length..];
    }
    found.extend(classify(&words));
    found
}

fn client_command(text: &[u8]) -> Statement {
    let name = text.fields().next().unwrap_or_default();
    let copies_in = name == b"copy" && !text.to_lowercase().contains_str(" to ");
    match name {
        [b'!', ..] => Statement::Shell(text[1..].into()),
        b"shell" | b"system" => Statement::Shell(text.trim_start()[name.len()..].into()),
        _ if copies_in || listed("i ir include read import restore gexec", name) => Statement::Write,
        _ => Statement::Read,
    }
}

fn classify(words: &[String]) -> Option<Statement> {
    let mut words: Vec<&str> = words.iter().map(String::as_str).collect();
    let has = |words: &[&str], list: &str| words.iter().any(|word| listed(list, word));
    // These carry another statement inside them.
    if listed("with do begin", words.first()?) || (words[0] == "explain" && has(&words, "analyze")) {
        let is_verb = |at: &usize| {
            listed("insert update delete drop truncate alter create", words[*at]) && words[at - 1] != "for"
        };
        let Some(start) = (1..words.len()).find(is_verb) else {
            return Some(if words[0] == "do" { Statement::Write } else { Statement::Read });
        };
        words.drain(..start);
    }
    let condition = words.iter().position(|word| *word == "where").map(|at| &words[at + 1..]);
    let is_everything = condition.is_none_or(|condition| match condition {
        ["1" | "true"] | [.., "or", "true"] | [.., "or", "1", "=", "1"] => true,
        [left, "=", right] => left == right && *left != "?",
        _ => false,
    });
    let destroys = match words[..] {
        ["drop", kind, ..] => !listed("index view trigger function procedure policy temporary", kind),
        ["truncate", ..]
        | ["reset", "master", ..]
        | ["purge", "binary", ..]
        | ["create", "or", "replace", "table" | "database" | "schema", ..] => true,
        ["delete" | "update", ..] => is_everything,
        // ClickHouse spells a delete this way.
        ["alter", "table", .., "delete", "where", _] => is_everything,
        ["alter", ..] => words.windows(2).any(|pair| {
            listed("drop truncate", pair[0])
                && !listed("constraint default not index foreign primary key check", pair[1])
        }),
        _ => false,
    };
    Some(match words[0] {
        _ if destroys => Statement::Destroy(words[..words.len().min(3)].join(" ")),
        "create" | "alter" | "drop" | "rename" => Statement::Schema,
        "select" if has(&words, "into pg_terminate_backend pg_cancel_backend setval") => Statement::Write,
        "pragma" if has(&words, "=") => Statement::Write,
        "copy" if has(&words, "stdout") => Statement::Read,
        verb if listed(
            "select show explain describe desc pragma table values use set start commit rollback end from summarize",
            verb,
        ) =>
        {
            Statement::Read
        }
        _ => Statement::Write,
    })
}
