//! Reading one word: its quotes, parameters and substitutions.

use std::rc::Rc;

use bstr::ByteSlice;

use super::error::Result;
use super::names::is_name_byte;
use super::scanner::{METACHARACTERS, Scanner};
use super::{Error, Fallback, Limit, MAX_DEPTH, Operator, Parameter, Part, Word, unescape};

/// Where a word stands, which decides what ends it and which quotes count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Context {
    Plain,
    DoubleQuotes,
    /// A heredoc's body or arithmetic: all of the text, with quotes as ordinary characters.
    Heredoc,
    /// After the operator in `${…}`.
    Operand {
        quoted: bool,
    },
    /// Between `[` and `]`.
    Index,
    /// The brackets of an extended glob.
    Group,
}

impl Context {
    fn is_quoted(self) -> bool {
        matches!(self, Self::DoubleQuotes | Self::Heredoc | Self::Operand { quoted: true })
    }

    fn closer(self) -> Option<(u8, &'static str)> {
        match self {
            Self::Plain | Self::Heredoc => None,
            Self::DoubleQuotes => Some((b'"', "a double quote")),
            Self::Operand { .. } => Some((b'}', "a `${`")),
            Self::Index => Some((b']', "a `[`")),
            Self::Group => Some((b')', "a `(`")),
        }
    }
}

impl Scanner<'_> {
    /// The next word, unless an operator or the end comes first.
    pub(super) fn word(&mut self) -> Result<Option<Word>> {
        self.word_in(Context::Plain).map(|word| Some(word).filter(|word| !word.0.is_empty()))
    }

    pub(super) fn words(&mut self) -> Result<Vec<Word>> {
        let mut words = Vec::new();
        loop {
            self.skip_blanks();
            let Some(word) = self.word()? else { return Ok(words) };
            words.push(word);
        }
    }

    pub(super) fn required_word(&mut self) -> Result<Word> {
        self.skip_blanks();
        self.word()?.ok_or(Error::Syntax)
    }

    pub(super) fn word_in(&mut self, context: Context) -> Result<Word> {
        let mut word = Word::default();
        self.extend(&mut word, context)?;
        word.0.shrink_to_fit();
        Ok(word)
    }

    fn extend(&mut self, word: &mut Word, context: Context) -> Result<()> {
        let quoted = context.is_quoted();
        while let Some(byte) = self.peek() {
            if context == Context::Plain && METACHARACTERS.contains(&byte) {
                if self.bracketed(word)? {
                    continue;
                }
                return Ok(());
            }
            self.at += 1;
            let parts = word.0.len();
            match byte {
                _ if context.closer().is_some_and(|(closer, _)| closer == byte) => return Ok(()),
                b'\\' => self.escape(word, context),
                b'\'' if !quoted => {
                    let length = self.rest().find_byte(b'\'').ok_or(Error::Unclosed("a single quote"))?;
                    word.push_text(&self.rest()[..length], true);
                    self.at += length + 1;
                }
                b'"' if context != Context::Heredoc => self.double_quotes(word)?,
                b'`' => word.0.push(self.backquotes(context)?),
                b'$' => self.dollar(word, context)?,
                b'(' if context == Context::Group => self.nested(|scanner| scanner.extend(word, context))?,
                b'[' if context == Context::Index => self.nested(|scanner| scanner.extend(word, context))?,
                _ => {
                    let plain = self.rest().iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
                    word.push_text(&self.text[self.at - 1..self.at + plain], quoted);
                    self.at += plain;
                }
            }
            self.count(word.0.len().saturating_sub(parts))?;
        }
        context.closer().map_or(Ok(()), |(_, what)| Err(Error::Unclosed(what)))
    }

    /// The forms in which a bracket belongs to the word.
    fn bracketed(&mut self, word: &mut Word) -> Result<bool> {
        if self.eat("<(") || self.eat(">(") {
            word.0.push(Part::Process(self.substitution()?));
            return Ok(true);
        }
        let last = match word.0.last() {
            _ if self.peek() != Some(b'(') => return Ok(false),
            Some(Part::Bare(text)) => text.last(),
            _ => None,
        };
        match last {
            Some(b'=') if word.assignment().is_some() => word.0.push(Part::Array(self.nested(Self::items)?.into())),
            Some(b'=') if self.is_zsh() && word.as_bare() == Some(b"=") => {
                self.at += 1;
                word.0 = vec![Part::Process(self.substitution()?)];
            }
            // An extended glob matches no more than `*` does.
            Some(b'?' | b'*' | b'+' | b'@' | b'!')
                if !word.as_bare().is_some_and(|_| self.rest().starts_with(b"()")) =>
            {
                if let Some(Part::Bare(text)) = word.0.last_mut() {
                    text.pop();
                }
                word.push_text(b"*", false);
                self.at += 1;
                let group = self.word_in(Context::Group)?;
                if group.runs_for_each_match() {
                    return Err(Error::Syntax);
                }
                if group.changes_each_match() {
                    word.0.insert(0, Part::Opaque(Rc::default()));
                }
                if group.0.iter().any(|part| !matches!(part, Part::Bare(_) | Part::Quoted(_))) {
                    word.0.push(Part::Opaque(Rc::new(group)));
                }
            }
            _ if self.is_zsh() && !word.0.is_empty() && !self.rest().starts_with(b"()") => {
                self.at += 1;
                let group = self.word_in(Context::Group)?;
                word.push_zsh_group(group, self.is_at_word(""))?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The words between brackets, from the opening one on.
    pub(super) fn items(&mut self) -> Result<Vec<Word>> {
        self.at += 1;
        let mut items = Vec::new();
        loop {
            self.skip_lines()?;
            if self.eat(")") {
                return Ok(items);
            }
            items.push(self.word()?.ok_or(Error::Unclosed("an array"))?);
        }
    }

    fn escape(&mut self, word: &mut Word, context: Context) {
        let escapes = |byte: u8| match context {
            Context::Heredoc => b"$`\\".contains(&byte),
            Context::DoubleQuotes => b"$`\\\"".contains(&byte),
            Context::Operand { quoted: true } => b"$`\\\"}".contains(&byte),
            _ => true,
        };
        match self.peek() {
            Some(b'\n') => self.at += 1,
            Some(byte) if escapes(byte) => {
                self.at += 1;
                word.push_text(&[byte], true);
            }
            _ => word.push_text(b"\\", true),
        }
    }

    fn double_quotes(&mut self, word: &mut Word) -> Result<()> {
        if self.peek() == Some(b'"') {
            word.push_text(b"", true);
        }
        self.extend(word, Context::DoubleQuotes)
    }

    /// The text up to the next `closer` that no backslash escapes.
    fn escaped_text(&mut self, closer: u8, what: &'static str) -> Result<&[u8]> {
        let (rest, mut length) = (self.rest(), 0);
        while *rest.get(length).ok_or(Error::Unclosed(what))? != closer {
            length += if rest[length] == b'\\' { 2 } else { 1 };
        }
        self.at += length + 1;
        Ok(&rest[..length])
    }

    fn backquotes(&mut self, context: Context) -> Result<Part> {
        let escapes = |byte: &u8| b"$`\\".contains(byte) || (*byte == b'"' && context == Context::DoubleQuotes);
        let mut bytes = self.escaped_text(b'`', "a backquote")?.iter().copied().peekable();
        let mut text = Vec::new();
        while let Some(byte) = bytes.next() {
            text.push(if byte == b'\\' { bytes.next_if(escapes).unwrap_or(byte) } else { byte });
        }
        let script = self.nested(|outer| Ok(outer.inner(&text).script()))?;
        Ok(Part::Substitution { script: Rc::new(script), quoted: context.is_quoted() })
    }

    /// `((…))`, unless the brackets turn out to open two subshells.
    pub(super) fn arithmetic(&mut self) -> Result<Option<Part>> {
        let Some(rest) = self.rest().strip_prefix(b"((") else { return Ok(None) };
        let mut open = 1_usize;
        let end = rest.iter().position(|byte| {
            open = open + usize::from(*byte == b'(') - usize::from(*byte == b')');
            open == 0 || open > MAX_DEPTH
        });
        // With this limit no byte is looked ahead at more often than that.
        if open > MAX_DEPTH {
            return Err(Limit::Depth.into());
        }
        let Some(end) = end.filter(|end| rest.get(end + 1) == Some(&b')')) else { return Ok(None) };
        let inner = self.inner(&rest[..end]).nested(|inner| inner.word_in(Context::Heredoc))?;
        self.at += end + 4;
        Ok(Some(Part::Opaque(Rc::new(inner))))
    }

    fn dollar(&mut self, word: &mut Word, context: Context) -> Result<()> {
        let quoted = context.is_quoted();
        while self.eat("\\\n") {}
        if let Some(sum) = self.arithmetic()? {
            word.0.push(sum);
        } else if self.eat("(") {
            word.0.push(Part::Substitution { script: self.substitution()?, quoted });
        } else if self.eat("{") {
            word.0.push(self.nested(|scanner| scanner.braced(quoted))?);
        } else if self.eat("[") {
            word.0.push(Part::Opaque(Rc::new(self.nested(|scanner| scanner.word_in(Context::Index))?)));
        } else if !quoted && self.eat("'") {
            let text = unescape(self.escaped_text(b'\'', "a single quote")?);
            word.push_text(text.split_str("\0").next().unwrap_or_default(), true);
        } else if !quoted && self.eat("\"") {
            self.double_quotes(word)?;
        } else {
            let name = match self.peek() {
                Some(b'0'..=b'9') => self.take(1),
                _ => self.name(),
            };
            if name.is_empty() {
                word.push_text(b"$", quoted);
            } else {
                let parameter = Parameter { name: name.into(), index: None, operation: None };
                word.0.push(Part::Parameter { parameter: Rc::new(parameter), quoted });
            }
        }
        Ok(())
    }

    fn take(&mut self, length: usize) -> Vec<u8> {
        self.at += length;
        self.text[self.at - length..self.at].to_vec()
    }

    fn name(&mut self) -> Vec<u8> {
        if self.peek().is_some_and(|byte| b"@*#?-$!".contains(&byte)) {
            return self.take(1);
        }
        let mut name = Vec::new();
        loop {
            name.extend(self.take(self.rest().iter().take_while(|byte| is_name_byte(**byte)).count()));
            if !self.eat("\\\n") {
                return name;
            }
        }
    }

    /// What follows `${`.
    fn braced(&mut self, quoted: bool) -> Result<Part> {
        let operand = Context::Operand { quoted };
        let name = self.name();
        if name.is_empty() || (matches!(&name[..], b"#" | b"!") && self.peek() != Some(b'}')) {
            return Ok(Part::Opaque(Rc::new(self.word_in(operand)?)));
        }
        let index = if self.eat("[") { Some(self.word_in(Context::Index)?) } else { None };
        let operation = match self.eat("}") {
            true => None,
            false => Some(match self.operator() {
                operator @ Operator::Fallback { .. } => (operator, self.word_in(operand)?),
                // A pattern stays a pattern inside double quotes.
                operator => (operator, self.word_in(Context::Operand { quoted: false })?),
            }),
        };
        Ok(Part::Parameter { parameter: Rc::new(Parameter { name: name.into(), index, operation }), quoted })
    }

    fn operator(&mut self) -> Operator {
        let colon = self.eat(":");
        let kinds =
            [("-", Fallback::Default), ("=", Fallback::Assign), ("+", Fallback::Alternative), ("?", Fallback::Fail)];
        match kinds.into_iter().find(|(sign, _)| self.eat(sign)) {
            Some((_, kind)) => Operator::Fallback { kind, colon },
            None if !colon && self.eat("#") => Operator::TrimStart { longest: self.eat("#") },
            None if !colon && self.eat("%") => Operator::TrimEnd { longest: self.eat("%") },
            None => Operator::Other,
        }
    }
}
