//! Loops that start processes without end.

use crate::rules::text::listed;
use crate::shell::{Command, Part, Word};

/// Whether a loop goes on for ever, leaves a job behind in each round, and never pauses.
pub(super) fn forks_without_end(command: &Command) -> bool {
    let body = match command {
        Command::Loop(body) if matches!(&**body, Command::Sequence(all) if all.first().is_some_and(is_constant)) => {
            body
        }
        Command::For { words, body, .. } if has_no_condition(words) => body,
        _ => return false,
    };
    let pauses = |command: &Command| listed("wait sleep read break exit return", name_of(command));
    runs(body, &|command| matches!(command, Command::Background(_))) && !runs(body, &pauses)
}

fn name_of(command: &Command) -> &[u8] {
    let Command::Simple(simple) = command else { return b"" };
    simple.words.first().and_then(Word::as_bare).unwrap_or_default()
}

/// `true`, the `false` of `until`, `[ 1 ]` or `(( 1 ))`.
fn is_constant(condition: &Command) -> bool {
    let Command::Simple(simple) = condition else { return false };
    match (name_of(condition), &simple.words[..]) {
        (b"[" | b"[[", [_, word, _]) => word.as_bare().is_some(),
        (b"let", [_, sum]) => arithmetic(sum).is_some_and(|text| text.trim_ascii() == b"1"),
        (name, _) => listed(": true false", name),
    }
}

/// `for ((start; ; step))`
fn has_no_condition(words: &[Word]) -> bool {
    let condition = words.first().and_then(arithmetic).and_then(|text| text.split(|byte| *byte == b';').nth(1));
    condition.is_some_and(|condition| condition.trim_ascii().is_empty())
}

fn arithmetic(word: &Word) -> Option<&[u8]> {
    let [Part::Opaque(inner)] = &word.0[..] else { return None };
    let [Part::Quoted(text)] = &inner.0[..] else { return None };
    Some(text)
}

/// Whether a command, or one that it waits for, passes a test.
fn runs(command: &Command, test: &dyn Fn(&Command) -> bool) -> bool {
    test(command)
        || match command {
            Command::Sequence(all) | Command::Pipeline(all) => all.iter().any(|it| runs(it, test)),
            Command::Chain(links) => links.iter().any(|(_, it)| runs(it, test)),
            Command::Case { arms, .. } => arms.iter().any(|(_, it)| runs(it, test)),
            Command::If { condition, then, otherwise } => [condition, then, otherwise].iter().any(|it| runs(it, test)),
            Command::Subshell(it) | Command::Loop(it) | Command::For { body: it, .. } | Command::Redirected(it, _) => {
                runs(it, test)
            }
            Command::Simple(_) | Command::Background(_) | Command::Function { .. } => false,
        }
}
