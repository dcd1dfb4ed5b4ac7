//! What `find` and its kin look for.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use bstr::{BString, ByteSlice};
use regex_lite::{Regex, RegexBuilder};

use crate::rules::FileKind;
use crate::rules::text::{Text, bytes_of};
use crate::shell::Pattern;

/// The files below one root that reach one action.
#[derive(Debug, Clone)]
pub struct Search {
    pub(super) root: BString,
    pub(super) path: Option<PathBuf>,
    pub(super) test: Rc<FindTest>,
    pub(super) action: usize,
    pub(super) depths: std::ops::RangeInclusive<usize>,
    /// What the results have since been piped through.
    pub(super) filters: Vec<Rc<FindTest>>,
}

impl Search {
    /// Whether it asks for files by name, and would find one at this path.
    pub(super) fn picks_out(&self, file: &Path) -> bool {
        let Some(inner) = self.path.as_ref().and_then(|root| file.strip_prefix(root).ok()) else { return false };
        let (shown, action) = (bytes_of(file), self.action);
        let mut entry =
            Candidate { shown, kind: FileKind::File, is_empty: &|| false, action, is_reached: false, is_pruned: false };
        self.test.passes(&mut entry, true);
        entry.is_reached && self.test.names_files() && self.depths.contains(&inner.iter().count())
    }
}

#[derive(Debug)]
pub enum FindTest {
    All(Vec<FindTest>),
    Any(Vec<FindTest>),
    Not(Box<FindTest>),
    Name {
        pattern: Pattern,
        ignores_case: bool,
    },
    Path {
        pattern: Pattern,
        ignores_case: bool,
    },
    Regex(Regex),
    Kind(FileKind),
    Empty,
    Prune,
    /// One of the search's actions, by number.
    Action(usize),
    /// A test that is not worked out, such as one of age.
    Maybe,
}

/// One entry being tested.
pub(super) struct Candidate<'a> {
    pub(super) shown: &'a [u8],
    pub(super) kind: FileKind,
    pub(super) is_empty: &'a dyn Fn() -> bool,
    pub(super) action: usize,
    pub(super) is_reached: bool,
    pub(super) is_pruned: bool,
}

impl FindTest {
    /// A POSIX regular expression, where it is one of the plain kind that all dialects read alike.
    pub fn regex(text: &[u8], is_extended: bool, ignores_case: bool) -> Self {
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-/.*^$ ~".contains(byte);
        let is_operator = |byte: &u8| b"(|)".contains(byte);
        let (mut regex, mut rest) = (String::new(), text);
        while !rest.is_empty() && regex.len() < 256 {
            let (piece, length) = match rest {
                [b'\\', b'.', ..] => (&rest[..2], 2),
                [b'\\', sign, ..] if is_operator(sign) && !is_extended => (&rest[1..2], 2),
                [byte, ..] if is_plain(byte) || (is_extended && is_operator(byte)) => (&rest[..1], 1),
                _ => return Self::Maybe,
            };
            regex.push_str(piece.text());
            rest = &rest[length..];
        }
        let built = RegexBuilder::new(&regex).case_insensitive(ignores_case).build();
        built.ok().filter(|_| rest.is_empty()).map_or(Self::Maybe, Self::Regex)
    }

    /// `None` if it could go either way. `surely` says that this test is certain to be tried.
    pub(super) fn passes(&self, entry: &mut Candidate, mut surely: bool) -> Option<bool> {
        let fits = |pattern: &Pattern, text: &[u8], ignores_case| {
            pattern.matches(&if ignores_case { text.to_lowercase() } else { text.to_vec() })
        };
        match self {
            Self::All(tests) | Self::Any(tests) => {
                let decisive = matches!(self, Self::Any(_));
                let mut result = Some(!decisive);
                for test in tests {
                    match test.passes(entry, surely) {
                        Some(passed) if passed == decisive => return Some(decisive),
                        Some(_) => {}
                        None => (result, surely) = (None, false),
                    }
                }
                result
            }
            Self::Not(test) => test.passes(entry, surely).map(|passed| !passed),
            Self::Name { pattern, ignores_case } => Some(fits(pattern, entry.shown.base_name(), *ignores_case)),
            Self::Path { pattern, ignores_case } => Some(fits(pattern, entry.shown, *ignores_case)),
            Self::Regex(regex) => entry.shown.to_str().ok().map(|text| regex.is_match(text)),
            Self::Kind(kind) => Some(*kind == entry.kind),
            Self::Empty => Some((entry.is_empty)()),
            Self::Prune => {
                entry.is_pruned |= surely;
                Some(true)
            }
            Self::Action(number) => {
                entry.is_reached |= *number == entry.action;
                None
            }
            Self::Maybe => None,
        }
    }

    pub(super) fn names_files(&self) -> bool {
        match self {
            Self::All(tests) | Self::Any(tests) => tests.iter().any(Self::names_files),
            other => matches!(other, Self::Name { .. } | Self::Path { .. } | Self::Regex(_) | Self::Empty),
        }
    }
}
