//! The parts of a message that follow the project's conventions, and that no seal covers.

use bstr::{BString, ByteSlice};

use super::fold::{self, LONGEST_LINE};
use super::message::Message;
use super::{Claims, Field, Sealer};
use crate::policy::settings::TrailerTemplate;
use crate::repo::Commit;

impl Sealer<'_> {
    /// The message with the project's own trailers for each agent that the claims name.
    pub(super) fn with_credits(&self, message: &Message<'_>, claims: &Claims) -> BString {
        // A merge that a person asked for has claims, and no session.
        let agents = claims.contributors().into_iter().filter(|it| it.get(Field::Session).is_some());
        let lines = agents.flat_map(|agent| self.settings.also.iter().filter_map(move |it| credit(it, &agent)));
        message.with_missing(lines.filter(|_| !message.is_blank()))
    }
}

/// `None` if it asks for a task or the like, and there is none. An agent is credited even if its model is not known.
fn credit(template: &TrailerTemplate, agent: &Claims) -> Option<BString> {
    let value = |name: &str| match Field::of_label(name).ok_or(())? {
        field @ (Field::Name | Field::Model) => Ok(agent.get(field).unwrap_or_else(|| "unknown".to_owned())),
        field => agent.get(field).ok_or(()),
    };
    Some(fold::folded(template.fill(value).ok()?.as_bytes(), " ").into())
}

/// A subject, with a title after it if both fit on a line, and otherwise below it.
pub fn titled(subject: &str, title: Option<&str>) -> BString {
    match title.map(|title| title.split_whitespace().collect::<Vec<_>>().join(" ")) {
        Some(title) if fold::width(format!("{subject}: {title}").as_bytes()) <= LONGEST_LINE => {
            format!("{subject}: {title}\n").into()
        }
        Some(title) => [format!("{subject}\n\n").into_bytes(), fold::folded(title.as_bytes(), "")].concat().into(),
        None => format!("{subject}\n").into(),
    }
}

/// The message for these commits as one, oldest first. It keeps all that they say, but for our trailers.
///
/// `given` is a message to use in place of their texts.
pub fn squashed(commits: &[Commit], title: Option<&str>, given: Option<&str>) -> BString {
    let text: BString = match (given, commits) {
        (Some(given), _) => format!("{}\n", given.trim_end()).into(),
        (None, [only]) => return only.message.clone(),
        (None, _) => {
            let item = |commit| {
                let text = bare(commit).without_other_trailers().text();
                let (subject, body) = text.split_once_str("\n").unwrap_or((&text, b""));
                let body = if body.trim().is_empty() { Vec::new() } else { [body.trim_end(), b"\n\n"].concat() };
                [fold::folded(&[b"* ", subject].concat(), "  "), body].concat()
            };
            let list: Vec<_> = commits.iter().flat_map(item).collect();
            [&subject_of(commits, title)[..], b"\n", list.trim_end(), b"\n"].concat().into()
        }
    };
    Message::stored(&text).with_missing(commits.iter().flat_map(|commit| bare(commit).other_trailers()))
}

fn bare(commit: &Commit) -> Message<'_> {
    Message::stored(&commit.message).without_sealed_blocks().without_claims()
}

/// The title, unless the commits follow a convention that it does not.
fn subject_of(commits: &[Commit], title: Option<&str>) -> Vec<u8> {
    let mut subjects = commits.iter().filter(|commit| commit.parents.len() < 2).map(Commit::subject);
    let first = subjects.find(|subject| !subject.is_empty()).unwrap_or_else(|| "Squash".to_owned());
    let title = title.map(|title| title.split_whitespace().collect::<Vec<_>>().join(" "));
    let title = title.filter(|title| !title.is_empty() && (is_conventional(title) || !is_conventional(&first)));
    fold::folded(title.unwrap_or(first).as_bytes(), "")
}

/// Whether it starts as `fix: ` or `feat(cart)!: ` does.
fn is_conventional(subject: &str) -> bool {
    let kind = subject.split_once(": ").map(|(kind, _)| kind.trim_end_matches('!'));
    let kind = kind.map(|kind| kind.split_once('(').filter(|_| kind.ends_with(')')).map_or(kind, |(kind, _)| kind));
    kind.is_some_and(|kind| !kind.is_empty() && kind.bytes().all(|byte| byte.is_ascii_lowercase()))
}
