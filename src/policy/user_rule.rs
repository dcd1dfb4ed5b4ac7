//! A `[[rule]]` from a config file.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::lenient::{self, is_default};
use super::settings::CommandLine;
use super::wildcard_match;
use crate::rules::{Action, Actions, Tier};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self", deny_unknown_fields)]
pub struct UserRule {
    #[serde(default, skip_serializing_if = "is_default")]
    id: Option<String>,
    command: CommandLine,
    #[serde(deserialize_with = "lenient::tier")]
    pub tier: Tier,
    #[serde(default, skip_serializing_if = "is_default")]
    reason: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub safer: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    actions: Vec<Action>,
    /// Commands that must match. They have done their job once the file is read, so a session does not store them.
    #[serde(default, skip_serializing)]
    examples: Vec<CommandLine>,
    /// Commands that must not match.
    #[serde(default, skip_serializing)]
    counterexamples: Vec<CommandLine>,
}

impl Serialize for UserRule {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for UserRule {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let rule = Self::deserialize(deserializer)?;
        rule.check_examples().map_err(serde::de::Error::custom)?;
        Ok(rule)
    }
}

impl UserRule {
    pub fn id(&self) -> String {
        self.id.clone().unwrap_or_else(|| format!("config.{}", self.words().collect::<Vec<_>>().join("-")))
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        [&self.command.program].into_iter().chain(&self.command.arguments).map(String::as_str)
    }

    pub fn command(&self) -> String {
        self.command.clone().into()
    }

    pub fn reason(&self) -> String {
        self.reason.clone().unwrap_or_else(|| format!("The config puts `{}` at tier {}.", self.command(), self.tier))
    }

    pub fn actions(&self) -> Actions {
        self.actions.iter().copied().fold(Actions::NONE, Actions::with)
    }

    /// Whether the rule applies: its options appear anywhere, and its other words are the first operands.
    pub fn matches(&self, argv: &[Option<OsString>]) -> bool {
        let Some(arguments) = self.arguments_of(argv) else { return false };
        let (options, operands): (Vec<_>, Vec<_>) =
            self.command.arguments.iter().partition(|word| word.starts_with('-'));
        let mut operands = operands.into_iter().peekable();
        let mut may_be_a_value = false;
        for argument in &arguments {
            let Some(wanted) = operands.peek() else { break };
            // `+nightly` picks a toolchain, and is no operand.
            let is_option = argument.starts_with(b"-") || argument.starts_with(b"+");
            if wildcard_match(wanted.as_bytes(), argument) {
                operands.next();
            } else if !is_option && !may_be_a_value {
                return false;
            }
            may_be_a_value = argument.starts_with(b"-") && !argument.contains(&b'=');
        }
        operands.peek().is_none() && options.iter().all(|option| arguments.iter().any(|word| has_option(word, option)))
    }

    /// Whether the command starts with exactly the rule's words. Only then may the rule lower a tier.
    pub fn matches_exactly(&self, argv: &[Option<OsString>]) -> bool {
        let patterns = &self.command.arguments;
        argv.iter().all(Option::is_some)
            && self.arguments_of(argv).is_some_and(|arguments| {
                arguments.len() >= patterns.len()
                    && patterns.iter().zip(arguments).all(|(pattern, word)| wildcard_match(pattern.as_bytes(), word))
            })
    }

    /// Whether one of its words is this branch, or a refspec that ends in it.
    pub(super) fn names_branch(&self, name: &[u8]) -> bool {
        let mut targets = self.words().filter_map(|word| word.rsplit([':', '+']).next());
        targets.any(|target| target.strip_prefix("refs/heads/").unwrap_or(target).as_bytes() == name)
    }

    /// The known arguments, if this is the rule's program.
    fn arguments_of<'a>(&self, argv: &'a [Option<OsString>]) -> Option<Vec<&'a [u8]>> {
        let (program, arguments) = argv.split_first()?;
        let wanted = base_name(self.command.program.as_ref());
        let known = || arguments.iter().flatten().map(|word| word.as_bytes()).collect();
        wildcard_match(wanted, base_name(program.as_ref()?)).then(known)
    }

    fn check_examples(&self) -> Result<(), String> {
        let matches = |line: &&CommandLine| {
            let words = [&line.program].into_iter().chain(&line.arguments).skip_while(|word| word.contains('='));
            self.matches(&words.map(|word| Some(word.into())).collect::<Vec<_>>())
        };
        let missed = self.examples.iter().find(|line| !matches(line)).map(|line| ("does not match its example", line));
        let caught = || self.counterexamples.iter().find(matches).map(|line| ("matches its counterexample", line));
        missed.or_else(caught).map_or(Ok(()), |(fault, line)| {
            let line = String::from(line.clone());
            Err(format!("the rule for `{}` {fault} `{line}`; correct one of the two", self.command()))
        })
    }
}

pub(super) fn base_name(program: &OsStr) -> &[u8] {
    Path::new(program).file_name().unwrap_or(program).as_bytes()
}

/// Whether `word` is the option, with a value attached or in a bundle of short ones.
fn has_option(word: &[u8], option: &str) -> bool {
    let short_letters = |word: &'_ [u8]| match word {
        [b'-', letters @ ..] if !letters.is_empty() && letters.iter().all(u8::is_ascii_alphabetic) => {
            Some(letters.to_vec())
        }
        _ => None,
    };
    let bundled = short_letters(word).zip(short_letters(option.as_bytes()));
    wildcard_match(option.as_bytes(), word)
        || word.strip_prefix(option.as_bytes()).is_some_and(|rest| rest.starts_with(b"="))
        || bundled.is_some_and(|(given, wanted)| wanted.iter().all(|letter| given.contains(letter)))
}
