//! Commands, by recursive descent. `|` binds tightest, then `&&` and `||`, then `;`, `&` and newlines.

use std::mem;
use std::rc::Rc;

use bstr::BString;

use super::error::{Result, require};
use super::names::is_name_byte;
use super::scanner::{Dialect, Scanner};
use super::{Command, Connector, Error, Limit, MAX_LENGTH, Script, Simple, Word};

/// The reserved words that end a list, and so start no command.
const CLOSERS: [&str; 10] = ["then", "elif", "else", "fi", "do", "done", "esac", "}", "in", "]]"];

/// Reads as much of `text` as is valid shell. What bash would refuse is read as zsh, if it is valid there.
pub fn parse(text: &[u8]) -> Script {
    if text.len() > MAX_LENGTH {
        return Script { commands: Vec::new(), error: Some(Limit::Length.into()) };
    }
    let mut bash = Scanner::new(text);
    let script = bash.script();
    match script.error {
        // Like one that is too long, it is stopped unread.
        Some(Error::Limit(Limit::Expansion)) => return Script { commands: Vec::new(), ..script },
        None | Some(Error::Limit(_)) => return script,
        Some(_) => {}
    }
    let mut zsh = Scanner { dialect: Dialect::Zsh { from: bash.line_start }, ..Scanner::new(text) };
    Some(zsh.script()).filter(|script| script.error.is_none()).unwrap_or(script)
}

impl Scanner<'_> {
    pub(super) fn script(&mut self) -> Script {
        let mut commands = Vec::new();
        let error = self.list(&mut commands).and_then(|()| require(self.peek().is_none())).err();
        Script { commands, error }
    }

    /// The commands of `$(…)`, after its opening bracket.
    pub(super) fn substitution(&mut self) -> Result<Rc<Script>> {
        let outer = (mem::take(&mut self.pending), mem::replace(&mut self.in_substitution, true));
        let mut commands = Vec::new();
        self.nested(|scanner| scanner.list(&mut commands))?;
        self.peek().ok_or(Error::Unclosed("a `$(`"))?;
        require(self.eat(")"))?;
        let unread = mem::replace(&mut self.pending, outer.0);
        self.pending.extend(unread);
        self.in_substitution = outer.1;
        Ok(Rc::new(Script { commands, error: None }))
    }

    /// Reads commands up to whatever is not one. After an error, `commands` has those before it.
    fn list(&mut self, commands: &mut Vec<Command>) -> Result<()> {
        loop {
            self.skip_blanks();
            let ends_line = self.depth == 0 && self.peek() == Some(b'\n');
            self.skip_lines()?;
            if ends_line {
                self.line_start = self.at;
            }
            if self.peek().is_none_or(|byte| b");".contains(&byte)) || self.is_at_closer() {
                return Ok(());
            }
            let chain = self.chain()?;
            if (self.is_zsh() && self.eat("&|")) || self.eat("&") {
                commands.push(Command::Background(chain.into()));
                continue;
            }
            commands.push(chain);
            let ends_arm = matches!(self.rest(), [b';', b';' | b'&', ..]);
            if ends_arm || !(self.eat(";") || self.peek() == Some(b'\n')) {
                return Ok(());
            }
        }
    }

    fn is_at_closer(&self) -> bool {
        CLOSERS.iter().any(|word| self.is_at_word(word)) || (self.is_zsh() && self.is_at_word("end"))
    }

    /// The list inside a compound command, which may not be empty.
    fn body(&mut self) -> Result<Vec<Command>> {
        let mut commands = Vec::new();
        self.list(&mut commands)?;
        require(!commands.is_empty())?;
        Ok(commands)
    }

    pub(super) fn body_until(&mut self, closer: &str) -> Result<Vec<Command>> {
        let commands = self.body()?;
        require(self.eat_word(closer))?;
        Ok(commands)
    }

    pub(super) fn chain(&mut self) -> Result<Command> {
        let mut links = vec![(Connector::And, self.pipeline()?)];
        while let Some(operator) = self.eat_any(&["&&", "||"]) {
            self.skip_lines()?;
            links.push((if operator == "&&" { Connector::And } else { Connector::Or }, self.pipeline()?));
        }
        Ok(if links.len() == 1 { links.remove(0).1 } else { Command::Chain(links) })
    }

    fn pipeline(&mut self) -> Result<Command> {
        let (start, mut negated) = (self.at, false);
        loop {
            if self.eat_word("!") {
                negated = !negated;
            } else if !self.eat_time() {
                break;
            }
            self.skip_blanks();
        }
        if self.at > start && self.peek().is_none_or(|byte| b";\n".contains(&byte)) {
            return Ok(Command::Sequence(Vec::new()));
        }
        let mut stages = vec![self.command()?];
        while !self.rest().starts_with(b"||") && self.eat_any(&["|&", "|"]).is_some() {
            self.skip_lines()?;
            stages.push(self.command()?);
        }
        if stages.len() > 1 {
            return Ok(Command::Pipeline(stages));
        }
        Ok(match stages.remove(0) {
            Command::Simple(simple) => Command::Simple(Simple { negated, ..simple }),
            // Nothing is concluded from the status of a sequence, so it needs no turning round.
            compound if negated => Command::Sequence(vec![compound]),
            compound => compound,
        })
    }

    /// The reserved word `time` changes nothing that is judged. With other options than `-p` it is the program.
    fn eat_time(&mut self) -> bool {
        let start = self.at;
        if self.eat_word("time") {
            self.skip_blanks();
            for option in ["-p", "--"] {
                self.eat_word(option);
                self.skip_blanks();
            }
            if self.peek() == Some(b'-') {
                self.at = start;
            }
        }
        self.at > start
    }

    fn command(&mut self) -> Result<Command> {
        self.count(4)?;
        if let Some(command) = self.zsh_command()? {
            Ok(command)
        } else if self.eat_word("function") {
            let name = self.bare_word()?;
            self.eat_empty_brackets();
            self.function(name)
        } else if self.eat_word("coproc") {
            Ok(Command::Background(self.coprocess()?.into()))
        } else {
            self.compound()?.map_or_else(|| self.simple(), Ok)
        }
    }

    /// Only a compound command can be given a name. Otherwise the first word is the program.
    fn coprocess(&mut self) -> Result<Command> {
        self.skip_blanks();
        if let Some(unnamed) = self.compound()? {
            return Ok(unnamed);
        }
        require(!self.is_at_closer() && !self.is_at_word("function") && !self.is_at_word("coproc"))?;
        let start = self.at;
        self.at += self.rest().iter().take_while(|byte| is_name_byte(**byte)).count();
        if self.is_at_word("") {
            self.skip_blanks();
            if let Some(named) = self.compound()? {
                return Ok(named);
            }
        }
        self.at = start;
        self.simple()
    }

    /// A simple command, or the definition of a function, which starts like one.
    fn simple(&mut self) -> Result<Command> {
        require(!self.is_at_closer() && !self.is_at_word("!"))?;
        let mut simple = Simple { redirects: self.redirects()?, ..Simple::default() };
        while !self.is_at_lone_brace() {
            let Some(word) = self.word()? else { break };
            simple.words.push(word);
            simple.redirects.extend(self.redirects()?);
        }
        match (&simple.words[..], &simple.redirects[..]) {
            ([], []) => Err(Error::Syntax),
            ([name], []) if self.eat_empty_brackets() => self.function(name.as_bare().ok_or(Error::Syntax)?.into()),
            _ => Ok(Command::Simple(simple)),
        }
    }

    pub(super) fn eat_empty_brackets(&mut self) -> bool {
        let start = self.at;
        let found = ["(", ")"].iter().all(|bracket| {
            self.skip_blanks();
            self.eat(bracket)
        });
        self.at = if found { self.at } else { start };
        found
    }

    pub(super) fn function(&mut self, name: BString) -> Result<Command> {
        self.skip_lines()?;
        let body = match self.compound()? {
            None if self.is_zsh() => self.nested(Self::simple)?,
            body => body.ok_or(Error::Syntax)?,
        };
        Ok(Command::Function { name, body: Rc::new(body) })
    }

    /// A compound command with its redirections, if one starts here.
    fn compound(&mut self) -> Result<Option<Command>> {
        let command = if let Some(sum) = self.arithmetic()? {
            Command::Simple(Simple { words: vec![Word::bare(b"let"), Word(vec![sum])], ..Simple::default() })
        } else if self.eat_word("[[") {
            Command::Simple(Simple { words: self.test()?, ..Simple::default() })
        } else if self.eat("(") {
            let body = self.nested(Self::body)?;
            require(self.eat(")"))?;
            Command::Subshell(sequence(body).into())
        } else if self.eat_word("{") {
            let mut commands = self.nested(|scanner| scanner.body_until("}"))?;
            commands.extend(self.always_block()?);
            Command::Sequence(commands)
        } else if self.eat_word("if") {
            self.nested(Self::conditional)?
        } else if self.eat_word("while") || self.eat_word("until") {
            self.nested(Self::while_loop)?
        } else if self.eat_word("for") || self.eat_word("select") {
            self.nested(Self::for_loop)?
        } else if self.eat_word("case") {
            self.nested(Self::case)?
        } else {
            return Ok(None);
        };
        let redirects = self.redirects()?;
        // After a redirection's file, no word is reserved.
        require(redirects.is_empty() || !self.is_at_closer())?;
        Ok(Some(match command {
            Command::Simple(simple) => Command::Simple(Simple { redirects, ..simple }),
            _ if redirects.is_empty() => command,
            _ => Command::Redirected(command.into(), redirects),
        }))
    }

    /// The words of `[[ … ]]`, in which operators are words too.
    fn test(&mut self) -> Result<Vec<Word>> {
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

    /// What follows `if` or `elif`.
    pub(super) fn conditional(&mut self) -> Result<Command> {
        let condition = sequence(self.body()?);
        if !self.eat_word("then") {
            return self.short_conditional(condition);
        }
        let then = sequence(self.body()?);
        let otherwise = if self.eat_word("elif") {
            self.nested(Self::conditional)?
        } else if self.eat_word("else") {
            sequence(self.body_until("fi")?)
        } else {
            require(self.eat_word("fi"))?;
            Command::Sequence(Vec::new())
        };
        Ok(Command::If { condition: condition.into(), then: then.into(), otherwise: otherwise.into() })
    }

    fn while_loop(&mut self) -> Result<Command> {
        let mut commands = self.body()?;
        if self.eat_word("do") {
            commands.extend(self.body_until("done")?);
        } else {
            commands.push(self.short_body()?);
        }
        Ok(Command::Loop(Command::Sequence(commands).into()))
    }

    fn for_loop(&mut self) -> Result<Command> {
        self.skip_blanks();
        let (name, words) = if let Some(sum) = self.arithmetic()? {
            self.skip_blanks();
            ("_".into(), vec![Word(vec![sum])])
        } else {
            let name = self.bare_word()?;
            if let Some(command) = self.zsh_for(&name)? {
                return Ok(command);
            }
            self.skip_lines()?;
            (name, if self.eat_word("in") { self.words()? } else { self.inner(b"\"$@\"").words()? })
        };
        Ok(Command::For { name, words, body: self.loop_body()?.into() })
    }

    pub(super) fn loop_body(&mut self) -> Result<Command> {
        self.skip_blanks();
        self.eat(";");
        self.skip_lines()?;
        match () {
            () if self.eat_word("{") => self.body_until("}").map(sequence),
            () if self.eat_word("do") => self.body_until("done").map(sequence),
            () => self.short_body(),
        }
    }

    fn case(&mut self) -> Result<Command> {
        let subject = self.required_word()?;
        self.skip_lines()?;
        require(self.eat_word("in"))?;
        self.skip_lines()?;
        let mut arms = Vec::new();
        while !self.eat_word("esac") {
            let (patterns, mut commands) = (self.patterns()?, Vec::new());
            self.list(&mut commands)?;
            arms.push((patterns, sequence(commands)));
            require(self.eat_any(&[";;&", ";;", ";&"]).is_some() || self.is_at_word("esac"))?;
            self.skip_lines()?;
        }
        Ok(Command::Case { subject, arms })
    }

    fn patterns(&mut self) -> Result<Vec<Word>> {
        self.eat("(");
        let mut patterns = Vec::new();
        loop {
            patterns.push(self.required_word()?);
            self.skip_blanks();
            if !self.eat("|") {
                return require(self.eat(")")).map(|()| patterns);
            }
        }
    }

    pub(super) fn bare_word(&mut self) -> Result<BString> {
        Ok(self.required_word()?.as_bare().ok_or(Error::Syntax)?.into())
    }
}

fn sequence(mut commands: Vec<Command>) -> Command {
    if commands.len() == 1 { commands.remove(0) } else { Command::Sequence(commands) }
}
