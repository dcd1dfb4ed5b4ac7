//! What a commit's trailers say about who made it.

use bstr::{BString, ByteSlice};
use serde::ser::SerializeMap;

use super::fold;
use crate::store::Session;

/// A longer value is cut.
const MAX_VALUE: usize = 256;
/// A longer word gets a space, since a trailer folds only at one. This many fit a line of `Agent-Includes`.
const MAX_WORD: usize = 85;

/// The trailers that a seal covers, and the seal's own. Other tools use `Agent-` keys too, so the list is closed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field {
    Name,
    Role,
    Model,
    Session,
    Mission,
    Task,
    Authorization,
    Verification,
    /// The supervisor who took responsibility with `reseal`.
    AdoptedBy,
    /// Another contributor's claims, from a commit that was folded into this one.
    Includes,
    Seal,
}

impl Field {
    /// In the order of the variants.
    const ALL: [(Self, &str, &str); 11] = [
        (Self::Name, "Agent-Name", "agent"),
        (Self::Role, "Agent-Role", "role"),
        (Self::Model, "Agent-Model", "model"),
        (Self::Session, "Agent-Session", "session"),
        (Self::Mission, "Agent-Mission", "mission"),
        (Self::Task, "Agent-Task", "task"),
        (Self::Authorization, "Agent-Authorization", "authorization"),
        (Self::Verification, "Agent-Verification", "verification"),
        (Self::AdoptedBy, "Agent-Adopted-By", "adopted_by"),
        (Self::Includes, "Agent-Includes", "includes"),
        (Self::Seal, "Agent-Seal", "seal"),
    ];

    pub(super) fn key(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    /// Its name in JSON, and inside `Agent-Includes`.
    pub fn label(self) -> &'static str {
        Self::ALL[self as usize].2
    }

    /// git ignores the case of a trailer's key.
    pub(super) fn of_key(key: &[u8]) -> Option<Self> {
        Self::ALL.iter().find(|(_, known, _)| key.eq_ignore_ascii_case(known.as_bytes())).map(|(field, ..)| *field)
    }

    pub(super) fn of_label(label: &str) -> Option<Self> {
        Self::ALL.iter().find(|(.., known)| label == *known).map(|(field, ..)| *field)
    }
}

/// Trailers, in the order in which they are written.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Claims(pub(super) Vec<(Field, BString)>);

impl Claims {
    pub fn of_session(session: &Session) -> Self {
        Self::default()
            .with(Field::Name, session.agent.name.as_deref())
            .with(Field::Role, session.agent.role.as_deref())
            .with(Field::Model, session.agent.model.as_deref())
            .with(Field::Session, Some(session.id.as_str()))
            .with(Field::Mission, session.mission())
            .with(Field::Task, session.task())
    }

    /// Sets a field, or with no value removes it. Whatever the value holds, it stays on one line.
    #[must_use]
    pub fn with(mut self, field: Field, value: Option<&str>) -> Self {
        self.0.retain(|(known, _)| *known != field);
        let line = with_short_words(&one_line(value.unwrap_or_default()));
        if !line.is_empty() {
            let at = self.0.iter().take_while(|(known, _)| *known < field).count();
            self.0.insert(at, (field, line.into()));
        }
        self
    }

    /// Each way in which a release has written this value.
    pub fn spellings(value: &str) -> [String; 2] {
        [with_short_words(&one_line(value)), one_line(value)]
    }

    pub fn get(&self, field: Field) -> Option<String> {
        self.all(field).next().map(ToString::to_string)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn all(&self, field: Field) -> impl Iterator<Item = &BString> {
        self.0.iter().filter(move |(known, _)| *known == field).map(|(_, value)| value)
    }

    /// The fields about the commit's own maker.
    pub fn own(&self) -> impl Iterator<Item = &(Field, BString)> {
        self.0.iter().filter(|(field, _)| *field < Field::Includes)
    }

    /// The maker's own claims, then those of each contributor that it includes.
    pub fn contributors(&self) -> Vec<Self> {
        let included = self.all(Field::Includes).map(|line| {
            let words = shell_words::split(&line.to_str_lossy()).unwrap_or_default();
            let pairs = words.iter().filter_map(|word| word.split_once('='));
            let known = pairs.filter_map(|(label, value)| Some((Field::of_label(label)?, value.into())));
            Self(known.filter(|(field, _)| *field < Field::Includes).collect())
        });
        [Self(self.own().cloned().collect())].into_iter().chain(included).filter(|one| !one.is_empty()).collect()
    }

    /// One block for the work of several: the first one's claims, and a line for each of the others.
    ///
    /// A check run is about one tree, so none is carried over.
    pub(super) fn combined(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut distinct: Vec<Self> = Vec::new();
        for contributor in parts.into_iter().flat_map(|part| part.contributors()) {
            let contributor = contributor.with(Field::Verification, None);
            let covers = |wider: &Self, narrower: &Self| narrower.0.iter().all(|claim| wider.0.contains(claim));
            match distinct.iter_mut().find(|known| covers(known, &contributor) || covers(&contributor, known)) {
                Some(known) if known.0.len() < contributor.0.len() => *known = contributor,
                Some(_) => {}
                None => distinct.push(contributor),
            }
        }
        let mut contributors = distinct.into_iter();
        let mut combined = contributors.next().unwrap_or_default();
        for other in contributors {
            let word = |(field, value): &(Field, BString)| {
                format!("{}={}", field.label(), shell_words::quote(&value.to_str_lossy()))
            };
            combined.0.push((Field::Includes, other.0.iter().map(word).collect::<Vec<_>>().join(" ").into()));
        }
        combined
    }

    /// As lines of a commit message.
    pub(super) fn lines(&self) -> Vec<u8> {
        self.lines_behind("")
    }

    /// Indented, as `git merge --squash` leaves them, so that they are a record and no claim.
    pub(super) fn quoted_lines(&self) -> Vec<u8> {
        self.lines_behind(" ")
    }

    fn lines_behind(&self, indent: &str) -> Vec<u8> {
        let line =
            |(field, value): &(Field, BString)| [format!("{indent}{}: ", field.key()).as_bytes(), value].concat();
        self.0.iter().flat_map(|claim| fold::folded(&line(claim), &format!("{indent} "))).collect()
    }
}

fn one_line(value: &str) -> String {
    let words = value.split(|letter: char| letter.is_whitespace() || letter.is_control());
    let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    line[..line.floor_char_boundary(MAX_VALUE)].trim_end().to_owned()
}

fn with_short_words(line: &str) -> String {
    let (mut spaced, mut word) = (String::new(), 0);
    for letter in line.chars() {
        // Quoting makes four characters of an apostrophe.
        let width = if letter == '\'' { 4 } else { letter.len_utf16() };
        word = if letter == ' ' { 0 } else { word + width };
        if word > MAX_WORD {
            spaced.push(' ');
            word = width;
        }
        spaced.push(letter);
    }
    spaced
}

impl serde::Serialize for Claims {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        for (field, ..) in Field::ALL.iter().take_while(|(field, ..)| *field < Field::Includes) {
            if let Some(value) = self.all(*field).next() {
                map.serialize_entry(field.label(), &value.to_str_lossy())?;
            }
        }
        if self.all(Field::Includes).next().is_some() {
            let others = Self(self.0.iter().filter(|(field, _)| *field == Field::Includes).cloned().collect());
            map.serialize_entry(Field::Includes.label(), &others.contributors())?;
        }
        map.end()
    }
}
