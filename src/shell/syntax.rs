//! The shape of a parsed line.

use std::cell::OnceCell;
use std::rc::Rc;

use bstr::{BString, ByteSlice};

use super::{Error, is_name};

#[derive(Debug)]
pub struct Script {
    /// The commands before the error, if there is one. A shell may well run them.
    pub commands: Vec<Command>,
    pub error: Option<Error>,
}

#[derive(Debug)]
pub enum Command {
    Simple(Simple),
    Pipeline(Vec<Command>),
    /// Commands joined by `&&` and `||`. The first connector is `And`.
    Chain(Vec<(Connector, Command)>),
    Sequence(Vec<Command>),
    Subshell(Box<Command>),
    Background(Box<Command>),
    If {
        condition: Box<Command>,
        then: Box<Command>,
        otherwise: Box<Command>,
    },
    /// `while` or `until`: its condition, then its body.
    Loop(Box<Command>),
    For {
        name: BString,
        words: Vec<Word>,
        body: Box<Command>,
    },
    Case {
        subject: Word,
        arms: Vec<(Vec<Word>, Command)>,
    },
    Function {
        name: BString,
        body: Rc<Command>,
    },
    Redirected(Box<Command>, Vec<Redirect>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Connector {
    And,
    Or,
}

#[derive(Debug, Default)]
pub struct Simple {
    /// Assignments first, if there are any.
    pub words: Vec<Word>,
    pub redirects: Vec<Redirect>,
    /// It follows `!`.
    pub negated: bool,
}

#[derive(Debug)]
pub struct Redirect {
    pub descriptor: u32,
    pub kind: RedirectKind,
}

#[derive(Debug)]
pub enum RedirectKind {
    Read(Word),
    Replace(Word),
    Append(Word),
    /// `>&`, whose word is a descriptor or else a file.
    Duplicate(Word),
    HereString(Word),
    /// The body comes on a later line, and is filled in when that is read.
    Heredoc(Rc<OnceCell<Word>>),
}

#[derive(Debug, Clone, Default)]
pub struct Word(pub Vec<Part>);

#[derive(Debug, Clone)]
pub enum Part {
    /// Unquoted text, in which braces, tildes and globs have their meaning.
    Bare(BString),
    Quoted(BString),
    Parameter {
        parameter: Rc<Parameter>,
        quoted: bool,
    },
    Substitution {
        script: Rc<Script>,
        quoted: bool,
    },
    /// `<(…)` or `>(…)`.
    Process(Rc<Script>),
    /// Arithmetic or a rare form of expansion. Its value is not worked out, but the substitutions in it run.
    Opaque(Rc<Word>),
    /// The list in `name=(…)`.
    Array(Rc<[Word]>),
}

#[derive(Debug)]
pub struct Parameter {
    pub name: BString,
    pub index: Option<Word>,
    pub operation: Option<(Operator, Word)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    /// `:-`, `:=`, `:+` and `:?`, or the same without the colon, for which an empty value counts as set.
    Fallback {
        kind: Fallback,
        colon: bool,
    },
    TrimStart {
        longest: bool,
    },
    TrimEnd {
        longest: bool,
    },
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fallback {
    Default,
    Assign,
    Alternative,
    Fail,
}

/// A word of the form `name=value`.
pub struct Assignment {
    pub name: BString,
    /// It is `name+=value`.
    pub appends: bool,
    pub value: Word,
}

impl Command {
    /// Whether it is, or plainly lists, a command of just these words.
    pub fn spells_out(&self, argv: &[&[u8]]) -> bool {
        match self {
            Self::Simple(Simple { words, .. }) => {
                let words = words.iter().skip_while(|word| word.assignment().is_some());
                !argv.is_empty() && words.map(Word::literal).eq(argv.iter().map(|word| Some(word.to_vec())))
            }
            Self::Pipeline(commands) | Self::Sequence(commands) => commands.iter().any(|it| it.spells_out(argv)),
            Self::Chain(links) => links.iter().any(|(_, it)| it.spells_out(argv)),
            Self::Subshell(inner) | Self::Background(inner) | Self::Redirected(inner, _) => inner.spells_out(argv),
            _ => false,
        }
    }
}

impl Word {
    /// Its text, if it has no variable or substitution.
    fn literal(&self) -> Option<Vec<u8>> {
        self.0.iter().try_fold(Vec::new(), |start, part| match part {
            Part::Bare(text) | Part::Quoted(text) => Some([&start[..], text].concat()),
            _ => None,
        })
    }

    pub(super) fn bare(text: &[u8]) -> Self {
        Self(vec![Part::Bare(text.into())])
    }

    /// The text of a word that has no quotes or expansions.
    pub fn as_bare(&self) -> Option<&[u8]> {
        match &self.0[..] {
            [Part::Bare(text)] => Some(text),
            _ => None,
        }
    }

    pub fn assignment(&self) -> Option<Assignment> {
        let (Part::Bare(first), rest) = self.0.split_first()? else { return None };
        if let Some(name) = first.split_once_str("[").map(|(name, _)| name).filter(|name| is_name(name)) {
            // Setting one element leaves an array whose value is not worked out.
            let closes =
                |part: &Part| matches!(part, Part::Bare(text) if text.contains_str("]=") || text.contains_str("]+="));
            let value = Self(vec![Part::Opaque(Rc::new(self.clone()))]);
            return self.0.iter().any(closes).then(|| Assignment { name: name.into(), appends: false, value });
        }
        let (target, start) = first.split_once_str("=")?;
        let name = Some(target.strip_suffix(b"+").unwrap_or(target)).filter(|name| is_name(name))?;
        let start = (!start.is_empty()).then(|| Part::Bare(start.into()));
        let value = Self(start.into_iter().chain(rest.iter().cloned()).collect());
        Some(Assignment { name: name.into(), appends: name != target, value })
    }

    pub(super) fn push_text(&mut self, text: &[u8], quoted: bool) {
        match (self.0.last_mut(), quoted) {
            (Some(Part::Quoted(last)), true) | (Some(Part::Bare(last)), false) => last.extend_from_slice(text),
            (_, true) => self.0.push(Part::Quoted(text.into())),
            (_, false) => self.0.push(Part::Bare(text.into())),
        }
    }
}
