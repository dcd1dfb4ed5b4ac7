//! How a family lists its programs, and the tables that judge a program by its subcommands and options.
//!
//! A row's pattern is a list of alternatives with commas between them. In each, plain words match the operands in
//! order, and options match anywhere:
//!
//! | Token | Matches |
//! |---|---|
//! | `rm\|prune` | either word; `delete-*` and `*:drop` match by one end |
//! | `*`, `**` | any one operand; any number of them |
//! | `$` | the end of the operands |
//! | `-v\|--volumes`, `!--dry-run` | the option is on; it is not |
//!
//! Every row is tried and the strictest wins, so their order means nothing.

use bstr::BStr;

use super::options::{Options, Syntax};
use super::reader::ProgramCall;
use super::text::Text;
use super::{Rule, Tier};

pub struct Program {
    /// With spaces between them.
    pub names: &'static str,
    pub judge: Judge,
}

pub enum Judge {
    Always(&'static Rule),
    Table(Table),
    Code(fn(&mut ProgramCall)),
}

pub type Rows = &'static [(&'static str, &'static Rule)];

#[derive(Clone, Copy)]
pub struct Table {
    pub syntax: Syntax,
    /// A pattern for the runs that only report.
    pub dry_run: Option<&'static str>,
    pub rows: Rows,
    pub otherwise: &'static Rule,
}

pub const fn always(names: &'static str, rule: &'static Rule) -> Program {
    Program { names, judge: Judge::Always(rule) }
}

pub const fn code(names: &'static str, judge: fn(&mut ProgramCall)) -> Program {
    Program { names, judge: Judge::Code(judge) }
}

pub const fn table(names: &'static str, syntax: Syntax, otherwise: &'static Rule) -> Heading {
    Heading { names, table: Table::new(syntax, otherwise) }
}

/// Programs whose table has no rows yet.
pub struct Heading {
    names: &'static str,
    table: Table,
}

impl Heading {
    pub const fn dry_run(self, pattern: &'static str) -> Self {
        Self { table: self.table.dry_run(pattern), ..self }
    }

    pub const fn rows(self, rows: Rows) -> Program {
        Program { names: self.names, judge: Judge::Table(self.table.rows(rows)) }
    }
}

impl Table {
    pub const fn new(syntax: Syntax, otherwise: &'static Rule) -> Self {
        Self { syntax, dry_run: None, rows: &[], otherwise }
    }

    pub const fn dry_run(self, pattern: &'static str) -> Self {
        Self { dry_run: Some(pattern), ..self }
    }

    pub const fn rows(self, rows: Rows) -> Self {
        Self { rows, ..self }
    }

    pub fn is_dry_run(&self, options: &Options) -> bool {
        self.dry_run.is_some_and(|pattern| matches(pattern, options))
    }

    pub fn judge(&self, call: &mut ProgramCall) {
        let options = call.options(self.syntax);
        self.judge_options(call, &options);
    }

    pub fn judge_options(&self, call: &mut ProgramCall, options: &Options) {
        let ends_in_h = options.dashes.is_none() && call.args.last().is_some_and(|last| last == "-h");
        if options.word(0) == "help" || self.is_dry_run(options) {
            return;
        }
        if (options.has("--help") || ends_in_h) && call.name != "shutdown" {
            // In `go run ./cmd/x --help`, it is the project's own code that answers.
            if self.otherwise.tier == Tier::Dev && matches("run|test|tool *", options) {
                call.hit(self.otherwise);
            }
            return;
        }
        let matching = |operands: &[&BStr]| -> Vec<&'static Rule> {
            self.rows
                .iter()
                .filter(|(pattern, _)| matches_from(pattern, operands, options))
                .map(|(_, rule)| *rule)
                .collect()
        };
        let mut rules = matching(&options.operands);
        if rules.is_empty() {
            // The first operand may be the value of an option that the syntax does not list.
            if options.tail(0).len() < call.args.len() {
                rules = matching(options.operands_from(1));
                rules.retain(|rule| rule.tier == Tier::Dangerous);
            }
            rules.push(self.otherwise);
        }
        let strictest = rules.iter().map(|rule| rule.tier).max();
        for rule in rules.into_iter().filter(|rule| Some(rule.tier) == strictest) {
            call.hit(rule);
        }
    }
}

pub fn matches(pattern: &str, options: &Options) -> bool {
    matches_from(pattern, &options.operands, options)
}

fn matches_from(pattern: &str, operands: &[&BStr], options: &Options) -> bool {
    // The catalog's test cannot reach the patterns that code holds.
    debug_assert!(is_well_formed(pattern, options.syntax), "{pattern}");
    pattern.split(',').any(|alternative| fits(alternative.split_ascii_whitespace(), operands, options))
}

fn fits(mut tokens: std::str::SplitAsciiWhitespace, mut operands: &[&BStr], options: &Options) -> bool {
    while let Some(token) = tokens.next() {
        let passes = match token.as_bytes() {
            b"**" => return (0..=operands.len().min(16)).any(|skip| fits(tokens.clone(), &operands[skip..], options)),
            b"$" => operands.is_empty(),
            [b'-', ..] => options.is_on(token),
            [b'!', ..] => !options.is_on(&token[1..]),
            _ => operands
                .split_off_first()
                .is_some_and(|operand| token.split('|').any(|word| is_like(operand.text(), word))),
        };
        if !passes {
            return false;
        }
    }
    true
}

fn is_like(operand: &str, word: &str) -> bool {
    match word.split_once('*') {
        Some((start, end)) => operand.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => operand == word,
    }
}

/// Whether each token of a pattern could ever match.
pub fn is_well_formed(pattern: &str, syntax: Syntax) -> bool {
    let is_word = |word: &str| {
        !word.is_empty() && !word.starts_with(['-', '!']) && !word.contains('$') && word.matches('*').count() < 2
    };
    pattern.split(',').all(|alternative| {
        let mut has_ended = false;
        let is_valid = |token: &str| match token.as_bytes() {
            [b'-', ..] | [b'!', ..] => {
                token.strip_prefix('!').unwrap_or(token).split('|').all(|it| syntax.can_have(it))
            }
            b"$" => !std::mem::replace(&mut has_ended, true),
            _ => !has_ended && (token == "**" || token.split('|').all(is_word)),
        };
        !alternative.trim().is_empty() && alternative.split_ascii_whitespace().all(is_valid)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typo_is_not_well_formed() {
        assert!(is_well_formed("$, ** rm|delete-* * $ -f|--force !--dry-run", Syntax::gnu("")));
        for typo in ["", "a,", "a||b", "a$", "$ a", "*a*", "a|-f", "-f|force", "-force", "!a", "--", "--a=b"] {
            assert!(!is_well_formed(typo, Syntax::gnu("")), "{typo}");
        }
    }
}
