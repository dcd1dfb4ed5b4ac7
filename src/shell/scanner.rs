//! A position in the text. Words hold commands and commands hold words, so all the parser's parts share it.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use bstr::{BString, ByteSlice};

use super::error::{MAX_PIECES, Result};
use super::{Limit, MAX_DEPTH, Word};

/// The bytes that end an unquoted word.
pub(super) const METACHARACTERS: &[u8] = b" \t\n;&|()<>";

pub(super) struct Scanner<'a> {
    pub text: &'a [u8],
    pub at: usize,
    pub depth: usize,
    /// Shared with the scanners of the texts inside this one.
    pub pieces: Rc<Cell<usize>>,
    /// Heredocs whose bodies begin on the next line.
    pub pending: Vec<Heredoc>,
    pub in_substitution: bool,
    pub dialect: Dialect,
    /// Where the latest line starts that is inside no other command.
    pub line_start: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    Bash,
    /// bash gave up on the line that starts here. It would have run those before it, so they keep their meaning.
    Zsh {
        from: usize,
    },
}

pub(super) struct Heredoc {
    pub delimiter: BString,
    pub strips_tabs: bool,
    pub expands: bool,
    pub body: Rc<OnceCell<Word>>,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let (pieces, pending) = Default::default();
        Self { text, at: 0, depth: 0, pieces, pending, in_substitution: false, dialect: Dialect::Bash, line_start: 0 }
    }

    /// For a text within this one, under the same limits.
    pub fn inner<'b>(&self, text: &'b [u8]) -> Scanner<'b> {
        Scanner { depth: self.depth, pieces: self.pieces.clone(), ..Scanner::new(text) }
    }

    pub fn count(&self, pieces: usize) -> Result<()> {
        self.pieces.update(|before| before + pieces);
        if self.pieces.get() > MAX_PIECES { Err(Limit::Expansion.into()) } else { Ok(()) }
    }

    /// Every recursion passes through here, which bounds the stack.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= MAX_DEPTH {
            return Err(Limit::Depth.into());
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    pub fn is_zsh(&self) -> bool {
        self.dialect != Dialect::Bash
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    pub fn peek(&self) -> Option<u8> {
        self.rest().first().copied()
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text.as_bytes());
        self.at += if found { text.len() } else { 0 };
        found
    }

    pub fn eat_any(&mut self, texts: &[&'static str]) -> Option<&'static str> {
        texts.iter().copied().find(|text| self.eat(text))
    }

    /// Whether `word` comes next, unquoted and whole.
    pub fn is_at_word(&self, word: &str) -> bool {
        let Some(mut after) = self.rest().strip_prefix(word.as_bytes()) else { return false };
        while let Some(joined) = after.strip_prefix(b"\\\n") {
            after = joined;
        }
        after.first().is_none_or(|byte| METACHARACTERS.contains(byte))
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.is_at_word(word) && self.eat(word)
    }

    /// Passes over spaces and a comment, up to the end of the line.
    pub fn skip_blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
        if self.peek() == Some(b'#') {
            self.at += self.rest().find_byte(b'\n').unwrap_or(self.rest().len());
        }
    }
}
