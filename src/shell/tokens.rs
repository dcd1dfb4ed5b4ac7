//! Splitting text into simple commands, and the operators and reserved words between them.

use std::cell::OnceCell;
use std::mem;
use std::rc::Rc;

use bstr::{BString, ByteSlice};

use super::words::Context;
use super::{Command, Error, Limit, MAX_DEPTH, Part, Redirect, RedirectKind, Script, Simple, Word, grammar, is_name};

pub(super) type Result<T> = std::result::Result<T, Error>;

pub(super) enum Token {
    Simple(Simple),
    /// An operator, or a reserved word that closes nothing.
    Mark(&'static str),
    /// The end of a compound command, with the redirections that follow it.
    Close(&'static str, Vec<Redirect>),
    For(BString, Vec<Word>),
    Case(Word),
    Patterns(Vec<Word>),
    Function(BString),
}

impl Token {
    fn ends_command(&self) -> bool {
        matches!(self, Self::Simple(_) | Self::Close(..))
    }
}

struct Heredoc {
    delimiter: BString,
    strips_tabs: bool,
    expands: bool,
    body: Rc<OnceCell<Word>>,
}

pub(super) struct Scanner<'a> {
    pub text: &'a [u8],
    pub at: usize,
    pub depth: usize,
    /// Heredocs whose bodies begin on the next line.
    pending: Vec<Heredoc>,
    in_substitution: bool,
}

/// The statement being read: all up to a `;` or newline outside every compound command.
#[derive(Default)]
struct Statement {
    tokens: Vec<Token>,
    open: usize,
    /// Each `elif` nests what follows it one level deeper.
    elifs: usize,
    negated: bool,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a [u8], depth: usize) -> Self {
        Self { text, at: 0, depth, pending: Vec::new(), in_substitution: false }
    }

    pub fn script(mut self) -> Script {
        let mut commands = Vec::new();
        let error = self.statements(&mut commands).err();
        Script { commands, error }
    }

    /// The commands of `$(…)`, after its opening bracket.
    pub fn substitution(&mut self) -> Result<Rc<Script>> {
        let outer = (mem::take(&mut self.pending), mem::replace(&mut self.in_substitution, true));
        let mut commands = Vec::new();
        self.nested(|scanner| scanner.statements(&mut commands))?;
        let unread = mem::replace(&mut self.pending, outer.0);
        self.pending.extend(unread);
        self.in_substitution = outer.1;
        Ok(Rc::new(Script { commands, error: None }))
    }

    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.deepen()?;
        let result = read(self);
        self.depth -= 1;
        result
    }

    fn deepen(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(Limit::Depth.into()) } else { Ok(()) }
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

    fn eat_any(&mut self, texts: &[&'static str]) -> Option<&'static str> {
        texts.iter().copied().find(|text| self.eat(text))
    }

    /// Takes `word` if it stands alone.
    fn eat_word(&mut self, word: &str) -> bool {
        let after = self.rest().strip_prefix(word.as_bytes());
        after.is_some_and(|after| after.first().is_none_or(|byte| b" \t\n;&|()<>".contains(byte))) && self.eat(word)
    }

    fn skip_blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
        if self.peek() == Some(b'#') {
            self.at += self.rest().find_byte(b'\n').unwrap_or(self.rest().len());
        }
    }

    pub fn skip_lines(&mut self) -> Result<()> {
        self.skip_blanks();
        while self.newline()? {
            self.skip_blanks();
        }
        Ok(())
    }

    fn newline(&mut self) -> Result<bool> {
        if !self.eat("\n") {
            return Ok(false);
        }
        for heredoc in mem::take(&mut self.pending) {
            let text = self.heredoc_text(&heredoc);
            let body = match heredoc.expands {
                true => Scanner::new(&text, self.depth).nested(|body| body.word_in(Context::Heredoc))?,
                false => Word(vec![Part::Quoted(text)]),
            };
            heredoc.body.get_or_init(|| body);
        }
        Ok(true)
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

    fn statements(&mut self, commands: &mut Vec<Command>) -> Result<()> {
        let mut statement = Statement::default();
        loop {
            self.skip_blanks();
            let after_command = statement.tokens.last().is_some_and(Token::ends_command);
            let at_end = self.peek().is_none();
            if at_end && self.in_substitution {
                return Err(Error::Unclosed("a `$(`"));
            }
            if at_end || (self.in_substitution && statement.open == 0 && self.eat(")")) {
                if !statement.tokens.is_empty() {
                    commands.push(grammar::statement(statement.tokens)?);
                }
                return Ok(());
            }
            if self.newline()? {
                statement.tokens.extend(after_command.then_some(Token::Mark(";")));
            } else {
                self.token(&mut statement)?;
            }
            if statement.open == 0 && matches!(statement.tokens.last(), Some(Token::Mark(";" | "&"))) {
                let done = mem::take(&mut statement);
                self.depth -= done.elifs;
                commands.push(grammar::statement(done.tokens)?);
            }
        }
    }

    fn token(&mut self, statement: &mut Statement) -> Result<()> {
        if statement.open > 0 && self.eat_any(&[";;&", ";;", ";&"]).is_some() {
            statement.tokens.push(Token::Mark(";;"));
            return self.patterns(statement);
        }
        let operators = ["&&", "||", "|&", "|", "&", ";"];
        if let Some(operator) = (!self.rest().starts_with(b"&>")).then(|| self.eat_any(&operators)).flatten() {
            statement.tokens.push(Token::Mark(if operator == "|&" { "|" } else { operator }));
            return Ok(());
        }
        if self.eat(")") {
            return self.close(")", statement);
        }
        let inner = ["then", "else", "elif", "do", "fi", "done", "esac", "}"];
        if let Some(word) = inner.into_iter().find(|word| self.eat_word(word)) {
            if statement.tokens.last().is_some_and(Token::ends_command) {
                statement.tokens.push(Token::Mark(";"));
            }
            if matches!(word, "fi" | "done" | "esac" | "}") {
                return self.close(word, statement);
            }
            if word == "elif" {
                statement.elifs += 1;
                self.deepen()?;
            }
            statement.tokens.push(Token::Mark(word));
            return Ok(());
        }
        if statement.tokens.last().is_some_and(Token::ends_command) {
            return Err(Error::Syntax);
        }
        self.command_start(statement)
    }

    fn command_start(&mut self, statement: &mut Statement) -> Result<()> {
        if let Some(sum) = self.arithmetic()? {
            let redirects = self.redirects()?;
            let words = vec![Word::bare(b"let"), Word(vec![sum])];
            statement.tokens.push(Token::Simple(Simple { words, redirects, negated: false }));
        } else if self.eat("(") {
            self.open(Token::Mark("("), statement)?;
        } else if let Some(word) = ["if", "while", "until", "{"].into_iter().find(|word| self.eat_word(word)) {
            self.open(Token::Mark(word), statement)?;
        } else if self.eat_word("for") || self.eat_word("select") {
            let header = self.for_header()?;
            self.open(header, statement)?;
        } else if self.eat_word("case") {
            let subject = self.required_word()?;
            self.skip_lines()?;
            self.eat_word("in").then_some(()).ok_or(Error::Syntax)?;
            self.open(Token::Case(subject), statement)?;
            self.patterns(statement)?;
        } else if self.eat_word("function") {
            let name = self.required_word()?;
            self.empty_brackets();
            statement.tokens.push(Token::Function(name.as_bare().ok_or(Error::Syntax)?.into()));
        } else if self.eat_word("!") {
            statement.negated = true;
        } else if !self.skip_prefix() {
            let token = self.simple(mem::take(&mut statement.negated))?;
            statement.tokens.push(token);
        }
        Ok(())
    }

    /// `time` and `coproc` change nothing that is judged. With options, `time` is read as the program.
    fn skip_prefix(&mut self) -> bool {
        let start = self.at;
        if self.eat_word("time") {
            self.skip_blanks();
            if !self.eat_word("-p") && self.peek().is_none_or(|byte| b"-;\n".contains(&byte)) {
                self.at = start;
            }
        } else if self.eat_word("coproc") {
            self.skip_blanks();
            let name = self.rest().iter().take_while(|byte| super::is_name_byte(**byte)).count();
            self.at += if self.rest()[name..].starts_with(b" { ") { name } else { 0 };
        }
        self.at > start
    }

    fn open(&mut self, token: Token, statement: &mut Statement) -> Result<()> {
        statement.open += 1;
        statement.tokens.push(token);
        self.deepen()
    }

    fn close(&mut self, word: &'static str, statement: &mut Statement) -> Result<()> {
        statement.open = statement.open.checked_sub(1).ok_or(Error::Syntax)?;
        self.depth -= 1;
        statement.tokens.push(Token::Close(word, self.redirects()?));
        Ok(())
    }

    fn for_header(&mut self) -> Result<Token> {
        self.skip_blanks();
        let token = if let Some(sum) = self.arithmetic()? {
            Token::For("_".into(), vec![Word(vec![sum])])
        } else {
            let name = self.required_word()?.as_bare().ok_or(Error::Syntax)?.into();
            self.skip_lines()?;
            let words = match self.eat_word("in") {
                true => self.words()?,
                false => Scanner::new(b"\"$@\"", self.depth).words()?,
            };
            Token::For(name, words)
        };
        self.skip_blanks();
        self.eat(";");
        Ok(token)
    }

    /// What follows `in` or `;;` in a `case`: the next arm's patterns, or `esac`.
    fn patterns(&mut self, statement: &mut Statement) -> Result<()> {
        self.skip_lines()?;
        if self.eat_word("esac") {
            return self.close("esac", statement);
        }
        self.eat("(");
        let mut patterns = Vec::new();
        loop {
            patterns.push(self.required_word()?);
            self.skip_blanks();
            match self.eat_any(&["|", ")"]).ok_or(Error::Syntax)? {
                "|" => {}
                _ => break,
            }
        }
        statement.tokens.push(Token::Patterns(patterns));
        Ok(())
    }

    fn empty_brackets(&mut self) -> bool {
        let after = self.rest().trim_start().strip_prefix(b"(").and_then(|rest| rest.trim_start().strip_prefix(b")"));
        after.map(|after| self.at = self.text.len() - after.len()).is_some()
    }

    fn simple(&mut self, negated: bool) -> Result<Token> {
        let mut simple = Simple { negated, ..Simple::default() };
        if self.eat_word("[[") {
            simple.words = self.condition()?;
        }
        loop {
            simple.redirects.extend(self.redirects()?);
            let Some(word) = self.word()? else { break };
            simple.words.push(word);
        }
        if self.peek() != Some(b'(') {
            let is_empty = simple.words.is_empty() && simple.redirects.is_empty();
            return if is_empty { Err(Error::Syntax) } else { Ok(Token::Simple(simple)) };
        }
        match &simple.words[..] {
            [name] if self.empty_brackets() => Ok(Token::Function(name.as_bare().ok_or(Error::Syntax)?.into())),
            _ => Err(Error::Syntax),
        }
    }

    /// The words of `[[ … ]]`, in which operators are words too.
    fn condition(&mut self) -> Result<Vec<Word>> {
        let mut words = vec![Word::bare(b"[[")];
        loop {
            self.skip_lines()?;
            if self.eat_word("]]") {
                words.push(Word::bare(b"]]"));
                return Ok(words);
            }
            match self.word()? {
                Some(word) => words.push(word),
                None => {
                    words.push(Word::bare(self.rest().get(..1).ok_or(Error::Unclosed("a `[[`"))?));
                    self.at += 1;
                }
            }
        }
    }

    fn words(&mut self) -> Result<Vec<Word>> {
        let mut words = Vec::new();
        loop {
            self.skip_blanks();
            let Some(word) = self.word()? else { return Ok(words) };
            words.push(word);
        }
    }

    fn required_word(&mut self) -> Result<Word> {
        self.skip_blanks();
        self.word()?.ok_or(Error::Syntax)
    }

    fn redirects(&mut self) -> Result<Vec<Redirect>> {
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
