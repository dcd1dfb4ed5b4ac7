//! Redirections, and the heredoc bodies that follow the end of their line.

use std::cell::OnceCell;
use std::mem;
use std::rc::Rc;

use bstr::{BString, ByteSlice};

use super::error::Result;
use super::scanner::{Heredoc, Scanner};
use super::words::Context;
use super::{Error, Part, Redirect, RedirectKind, Word, is_name};

impl Scanner<'_> {
    pub(super) fn redirects(&mut self) -> Result<Vec<Redirect>> {
        let mut redirects = Vec::new();
        loop {
            self.skip_blanks();
            let Some(redirect) = self.redirect()? else { return Ok(redirects) };
            redirects.push(redirect);
        }
    }

    fn redirect(&mut self) -> Result<Option<Redirect>> {
        let rest = self.rest();
        let prefix = match rest.strip_prefix(b"{").and_then(|rest| rest[..rest.len().min(64)].split_once_str("}")) {
            Some((name, _)) if is_name(name) => name.len() + 2,
            _ => rest.iter().take_while(|byte| byte.is_ascii_digit()).count(),
        };
        let redirects = match &rest[prefix..] {
            [b'<' | b'>', b'(', ..] => false,
            [b'<' | b'>', ..] => true,
            other => prefix == 0 && other.starts_with(b"&>"),
        };
        if !redirects {
            return Ok(None);
        }
        self.at += prefix;
        let operators = ["&>>", "&>", "<<<", "<<-", "<<", "<>", "<&", "<", ">>", ">|", ">&", ">"];
        let operator = self.eat_any(&operators).ok_or(Error::Syntax)?;
        let descriptor = match prefix {
            0 => u32::from(!operator.starts_with('<')),
            _ => rest[..prefix].to_str_lossy().parse().unwrap_or(u32::MAX),
        };
        self.skip_blanks();
        let start = self.at;
        let word = self.required_word()?;
        let kind = match operator {
            "<" => RedirectKind::Read(word),
            ">" | ">|" | "&>" => RedirectKind::Replace(word),
            ">>" | "&>>" | "<>" => RedirectKind::Append(word),
            "<&" | ">&" => RedirectKind::Duplicate(word),
            "<<<" => RedirectKind::HereString(word),
            _ => {
                let (delimiter, expands) = delimiter(&self.text[start..self.at], &word);
                let body = Rc::new(OnceCell::new());
                self.pending.push(Heredoc { delimiter, strips_tabs: operator == "<<-", expands, body: body.clone() });
                RedirectKind::Heredoc(body)
            }
        };
        Ok(Some(Redirect { descriptor, kind }))
    }

    /// Passes over blanks and newlines, and reads the heredoc bodies among them.
    pub(super) fn skip_lines(&mut self) -> Result<()> {
        self.skip_blanks();
        while self.eat("\n") {
            for heredoc in mem::take(&mut self.pending) {
                let text = self.heredoc_text(&heredoc);
                let body = match heredoc.expands {
                    true => self.inner(&text).nested(|body| body.word_in(Context::Heredoc))?,
                    false => Word(vec![Part::Quoted(text)]),
                };
                heredoc.body.get_or_init(|| body);
            }
            self.skip_blanks();
        }
        Ok(())
    }

    fn heredoc_text(&mut self, heredoc: &Heredoc) -> BString {
        let mut text = BString::default();
        let mut line_start = 0;
        while let Some(whole) = self.rest().lines_with_terminator().next() {
            let starts_line = line_start == text.len();
            let line = if heredoc.strips_tabs && starts_line { whole.trim_start_with(|c| c == '\t') } else { whole };
            let after_delimiter = line.strip_prefix(heredoc.delimiter.as_bytes());
            if let Some(after) = after_delimiter.filter(|after| self.in_substitution && after.starts_with(b")")) {
                self.at += whole.len() - after.len();
                break;
            }
            self.at += whole.len();
            let line = line.strip_suffix(b"\n").unwrap_or(line);
            if heredoc.expands && line.iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 1 {
                text.extend_from_slice(&line[..line.len() - 1]);
                continue;
            }
            text.extend_from_slice(line);
            if text[line_start..] == heredoc.delimiter[..] {
                text.truncate(line_start);
                break;
            }
            text.push(b'\n');
            line_start = text.len();
        }
        text
    }
}

/// A heredoc's delimiter, which loses its quotes but is not expanded, and whether the body is.
fn delimiter(spelling: &[u8], word: &Word) -> (BString, bool) {
    let is_quote = |byte: &u8| b"'\"\\".contains(byte);
    let texts = word.0.iter().map(|part| match part {
        Part::Bare(text) | Part::Quoted(text) => Some(text.as_bytes()),
        _ => None,
    });
    match texts.collect::<Option<Vec<_>>>() {
        Some(texts) => (texts.concat().into(), word.as_bare().is_some()),
        None => (spelling.iter().copied().filter(|byte| !is_quote(byte)).collect(), !spelling.iter().any(is_quote)),
    }
}
