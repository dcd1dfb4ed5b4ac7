//! Deleting what `find` and its kin turn up.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use bstr::{BString, ByteSlice};
use regex_lite::{Regex, RegexBuilder};

use super::delete::Verdict;
use super::table::*;
use super::{Depth, Last, Zone, names};
use crate::rules::reader::{Call, ITEM, OWN_PROCESS};
use crate::rules::text::{HOLE, Text, bytes_of};
use crate::rules::{Kind, Tier};
use crate::shell::Pattern;

/// A search that looks at more entries than this counts as deleting its whole root.
const MAX_ENTRIES: usize = 200_000;
/// What later searches find is simply unknown.
const MAX_SEARCHES: usize = 1000;

/// The files below one root that reach one action.
#[derive(Debug, Clone)]
pub struct Search {
    root: BString,
    path: Option<PathBuf>,
    test: Rc<Test>,
    action: usize,
    depths: std::ops::RangeInclusive<usize>,
    /// What the results have since been piped through.
    filters: Vec<Rc<Test>>,
}

#[derive(Debug)]
pub enum Test {
    All(Vec<Test>),
    Any(Vec<Test>),
    Not(Box<Test>),
    Name {
        pattern: Pattern,
        ignores_case: bool,
    },
    Path {
        pattern: Pattern,
        ignores_case: bool,
    },
    Regex(Regex),
    Kind(Kind),
    Empty,
    Prune,
    /// One of the search's actions, by number.
    Action(usize),
    /// A test that is not worked out, such as one of age.
    Maybe,
}

/// One entry being tested.
struct Candidate<'a> {
    shown: &'a [u8],
    kind: Kind,
    is_empty: &'a dyn Fn() -> bool,
    action: usize,
    is_reached: bool,
    is_pruned: bool,
}

impl Test {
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
    fn passes(&self, entry: &mut Candidate, mut surely: bool) -> Option<bool> {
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

    fn names_files(&self) -> bool {
        match self {
            Self::All(tests) | Self::Any(tests) => tests.iter().any(Self::names_files),
            other => matches!(other, Self::Name { .. } | Self::Path { .. } | Self::Regex(_) | Self::Empty),
        }
    }
}

impl Call<'_, '_> {
    /// The word that stands for each thing found. Deleting that word is judged by what the search would find.
    pub fn search(
        &mut self,
        root: &[u8],
        test: &Rc<Test>,
        action: usize,
        depths: std::ops::RangeInclusive<usize>,
    ) -> BString {
        let path = self.reader.resolve(root, Last::Keep);
        self.register(Search { root: root.into(), path, test: test.clone(), action, depths, filters: Vec::new() })
    }

    /// The word for those results of an earlier search that also pass a test.
    pub fn narrowed(&mut self, word: &[u8], test: &Rc<Test>) -> BString {
        let Some(mut search) = self.reader.searches.get(word.as_bstr()).map(|search| Search::clone(search)) else {
            return word.into();
        };
        search.filters.push(test.clone());
        self.register(search)
    }

    fn register(&mut self, search: Search) -> BString {
        // The length of the hole tells one search's word from another's.
        let hole = vec![HOLE; OWN_PROCESS.len() + 1 + self.reader.searches.len()];
        let word = BString::from([search.root.trim_end_with(|c| c == '/'), b"/", &hole].concat());
        if self.reader.searches.len() < MAX_SEARCHES {
            self.reader.searches.insert(word.clone(), Rc::new(search));
        }
        word
    }

    pub(super) fn sweep(&mut self, search: &Search, depth: Depth) {
        let Some(root) = search.path.as_deref().filter(|path| bytes_of(path).is_known()) else {
            return self.delete(&search.root, Depth::Tree);
        };
        let is_selective = search.test.names_files() || search.filters.iter().any(|filter| filter.names_files());
        let whole = self.weigh(root, Depth::Tree);
        match self.reader.zone(root) {
            Zone::Temp if !self.reader.shelters_work(root) && !self.reader.is_guarded(root, Zone::Temp) => {
                self.record(&search.root, root, Verdict { rule: &REMOVE, saves: false });
            }
            _ if whole.rule.tier == Tier::Dev => self.record(&search.root, root, whole),
            Zone::Workspace | Zone::Temp => match self.matches(search, root) {
                Some(found) => {
                    self.effect(&REMOVE);
                    for (shown, path) in found {
                        self.sweep_one(&shown, &path, depth, is_selective);
                    }
                }
                None => self.record(&search.root, root, whole),
            },
            // Another tree is not walked: it may be the whole disk.
            Zone::Outside if is_selective => {
                self.record(&search.root, root, Verdict { rule: &REMOVE_OUTSIDE, saves: false })
            }
            Zone::Outside => self.record(&search.root, root, whole),
        }
    }

    fn sweep_one(&mut self, shown: &[u8], path: &Path, depth: Depth, is_selective: bool) {
        let mut verdict = self.weigh(path, depth);
        let world = self.reader.world;
        if let Some(entry) = world.entry(path).filter(|_| verdict.saves && verdict.rule.tier == Tier::Dev) {
            let is_litter =
                is_selective && (entry.len == 0 || names::is_litter(path) || world.is_ignored(path, entry.kind));
            if !(entry.is_new || is_litter) || world.is_tracked(path) {
                verdict.rule = &REMOVE_TREE;
            }
        }
        self.record(shown, path, verdict);
    }

    /// What the search would find outside build output, each as it would be printed and as a path.
    fn matches(&mut self, search: &Search, root: &Path) -> Option<Vec<(BString, PathBuf)>> {
        let world = self.reader.world;
        let mut pending = vec![(search.root.clone(), root.to_owned(), world.entry(root)?.kind, 0)];
        let (mut found, mut left) = (Vec::new(), MAX_ENTRIES);
        while let Some((shown, path, kind, level)) = pending.pop() {
            let is_empty = || {
                if kind == Kind::Folder {
                    world.list(&path, 1).is_empty()
                } else {
                    world.entry(&path).is_some_and(|it| it.len == 0)
                }
            };
            let mut entry = Candidate {
                shown: &shown,
                kind,
                is_empty: &is_empty,
                action: search.action,
                is_reached: false,
                is_pruned: false,
            };
            if search.depths.contains(&level) {
                search.test.passes(&mut entry, true);
            }
            let is_build_output = || self.reader.is_build_folder(&path) && !world.is_tracked(&path);
            if kind == Kind::Folder && !entry.is_pruned && level < *search.depths.end() && !is_build_output() {
                let entries = world.list(&path, left + 1);
                left = left.checked_sub(entries.len())?;
                self.reader.spend(entries.len() * ITEM).then_some(())?;
                let start = shown.trim_end_with(|c| c == '/');
                let below = |(name, kind): (OsString, Kind)| {
                    ([start, b"/", bytes_of(&name)].concat().into(), path.join(name), kind, level + 1)
                };
                pending.extend(entries.into_iter().map(below));
            }
            if entry.is_reached && search.filters.iter().all(|filter| filter.passes(&mut entry, false) != Some(false)) {
                found.push((shown.clone(), path.clone()));
            }
        }
        found.sort_unstable();
        Some(found)
    }
}
