//! The commands that only zsh has: short loops and conditionals, `repeat`, `foreach`, `always` and nameless functions.

use bstr::BString;

use super::error::{Result, require};
use super::names::is_name_byte;
use super::scanner::{Dialect, Scanner};
use super::{Command, Error, Simple, Word};

/// Each name of a `for` is one more loop to read.
const MAX_NAMES: usize = 8;

impl Scanner<'_> {
    pub(super) fn zsh_command(&mut self) -> Result<Option<Command>> {
        if !self.is_zsh() {
            return Ok(None);
        }
        let start = self.at;
        if self.eat_word("repeat") {
            let words = vec![self.required_word()?];
            return Ok(Some(Command::For { name: "_".into(), words, body: self.nested(Self::loop_body)?.into() }));
        }
        if self.eat_word("foreach") {
            let (name, words) = (self.bare_word()?, self.bracketed_list()?.ok_or(Error::Syntax)?);
            self.eat(";");
            let body = self.nested(|scanner| scanner.body_until("end"))?;
            return Ok(Some(Command::For { name, words, body: Command::Sequence(body).into() }));
        }
        if self.eat_empty_brackets() || self.eat_word("function") {
            self.skip_blanks();
            if self.is_at_word("{") {
                // A function with no name is called at once, with the words after it.
                let name = b"(anonymous)";
                let definition = self.function(name.into())?;
                let words = [vec![Word::bare(name)], self.words()?].concat();
                let call = Simple { words, redirects: self.redirects()?, negated: false };
                return Ok(Some(Command::Sequence(vec![definition, Command::Simple(call)])));
            }
        }
        self.at = start;
        Ok(None)
    }

    /// What follows the first name in `for x (a b)` and `for key value in …`.
    pub(super) fn zsh_for(&mut self, name: &BString) -> Result<Option<Command>> {
        if !self.is_zsh() {
            return Ok(None);
        }
        let mut more_names = Vec::new();
        self.skip_blanks();
        while self.peek().is_some_and(is_name_byte) && !self.is_at_word("in") && !self.is_at_word("do") {
            require(more_names.len() < MAX_NAMES)?;
            more_names.push(self.bare_word()?);
            self.skip_blanks();
        }
        let words = match self.bracketed_list()? {
            Some(words) => words,
            None if self.eat_word("in") => self.words()?,
            None => return require(more_names.is_empty()).map(|()| None),
        };
        // The names share the words, so any of them may get any word.
        let each = |body: Command, name| Command::For { name, words: words.clone(), body: body.into() };
        Ok(Some(each(more_names.into_iter().fold(self.loop_body()?, each), name.clone())))
    }

    fn bracketed_list(&mut self) -> Result<Option<Vec<Word>>> {
        self.skip_blanks();
        (self.peek() == Some(b'(')).then(|| self.items()).transpose()
    }

    /// A body without `do` or `then`.
    pub(super) fn short_body(&mut self) -> Result<Command> {
        require(self.is_zsh())?;
        self.chain()
    }

    /// What follows the condition in `if [[ a ]] { b } else { c }`.
    pub(super) fn short_conditional(&mut self, condition: Command) -> Result<Command> {
        let then = self.short_body()?;
        let otherwise = match () {
            () if self.eat_word("elif") => self.nested(Self::conditional)?,
            () if self.eat_word("else") => self.loop_body()?,
            () => Command::Sequence(Vec::new()),
        };
        Ok(Command::If { condition: condition.into(), then: then.into(), otherwise: otherwise.into() })
    }

    pub(super) fn always_block(&mut self) -> Result<Option<Command>> {
        self.skip_blanks();
        (self.is_zsh() && self.eat_word("always")).then(|| self.nested(Self::loop_body)).transpose()
    }

    /// zsh needs no `;` before the `}` of a group.
    pub(super) fn is_at_lone_brace(&self) -> bool {
        matches!(self.dialect, Dialect::Zsh { from } if self.at >= from) && self.is_at_word("}")
    }
}
