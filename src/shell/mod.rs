//! A line becomes simple commands, with words, redirections and pipes. No I/O.
//!
//! tree-sitter-bash supplies the grammar, but it misreads words: it drops substitutions in heredocs and parameter
//! operands, splits a word at a line continuation, and takes arguments for part of a redirection. So `tokens` and
//! `words` read those as bash does, and `grammar` shows tree-sitter only the outline that is left.

mod braces;
mod escapes;
mod grammar;
mod pattern;
mod syntax;
mod tokens;
mod words;

use std::ffi::OsStr;

pub use escapes::unescape;
pub use pattern::Pattern;
pub use syntax::*;

/// The longest text that is read, in bytes.
pub const MAX_LENGTH: usize = 2 << 20;
/// How deep commands, substitutions, wrappers and scripts may nest.
pub const MAX_DEPTH: usize = 100;
/// The most words that one word may expand to.
pub const MAX_WORDS: usize = 100_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("{0} is never closed")]
    Unclosed(&'static str),
    #[error("it has a syntax error")]
    Syntax,
    #[error(transparent)]
    Limit(#[from] Limit),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Limit {
    #[error("longer than {} MiB", MAX_LENGTH >> 20)]
    Length,
    #[error("nested more than {MAX_DEPTH} levels deep")]
    Depth,
    #[error("it expands to too many words or commands")]
    Expansion,
}

/// Reads as much of `text` as is valid shell.
pub fn parse(text: &[u8]) -> Script {
    if text.len() > MAX_LENGTH {
        return Script { commands: Vec::new(), error: Some(Limit::Length.into()) };
    }
    tokens::Scanner::new(text, 0).script()
}

/// Whether a variable could have this name.
pub fn is_name(text: &[u8]) -> bool {
    text.first().is_some_and(|first| !first.is_ascii_digit()) && text.iter().copied().all(is_name_byte)
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Whether a program's file name is that of a shell which reads this language.
pub fn is_shell(name: &OsStr) -> bool {
    matches!(name.as_encoded_bytes(), b"sh" | b"bash" | b"zsh" | b"dash" | b"ksh")
}
