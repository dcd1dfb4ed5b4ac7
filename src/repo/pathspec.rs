//! The part of a checkout that a question is about.

use std::path::Path;

use bstr::{BString, ByteSlice};
use gix::pathspec::{Defaults, Search};

use super::error::{Doing, Result};
use super::names::name_of;
use super::repository::Repo;

#[derive(Debug, Clone, Copy)]
pub enum Paths<'a> {
    All,
    /// These files and folders, named from the top.
    Exactly(&'a [BString]),
    /// Pathspecs as they were typed in the canonical `dir`. Those that gix cannot place stand for everything.
    Typed {
        dir: &'a Path,
        pathspecs: &'a [BString],
    },
}

/// `Paths`, ready for matching.
pub(super) struct Scope(pub Search);

impl Scope {
    pub fn holds(&mut self, name: &[u8], is_folder: bool) -> bool {
        let found = self.0.pattern_matching_relative_path(name.as_bstr(), Some(is_folder), &mut |_, _, _, _| false);
        found.is_some_and(|found| !found.is_excluded())
    }

    /// False only if it holds nothing in this folder.
    pub fn may_enter(&self, folder: &[u8]) -> bool {
        self.0.common_prefix().iter().zip(folder).all(|(wanted, found)| wanted == found)
    }
}

impl Repo {
    pub(super) fn scope(&self, paths: Paths<'_>) -> Result<Scope> {
        let top = self.location.top();
        let search = match paths {
            Paths::All => None,
            Paths::Exactly(names) => search(names, Defaults { literal: true, ..Defaults::default() }, top, top),
            Paths::Typed { dir, pathspecs } => {
                self.gix.pathspec_defaults().ok().and_then(|it| search(pathspecs, it, dir, top))
            }
        };
        search.map_or_else(|| Search::from_specs(None, None, top), Ok).map(Scope).doing("read the pathspecs")
    }
}

/// Whether it has magic or a wildcard.
pub(super) fn is_pattern(spec: &[u8]) -> bool {
    spec.starts_with(b":") || spec.find_byteset(b"*?[\\").is_some()
}

/// `None` where gix could match less than git does.
fn search(specs: &[BString], defaults: Defaults, dir: &Path, top: &Path) -> Option<Search> {
    let prefix = dir.strip_prefix(top).ok()?;
    // gix would read a folder such as `[id]` as a part of the pattern.
    if is_pattern(name_of(prefix)) && specs.iter().any(|spec| is_pattern(spec)) {
        return None;
    }
    let parse = |spec: &BString| {
        let mut pattern = gix::pathspec::parse(spec, defaults).ok().filter(|it| it.attributes.is_empty())?;
        pattern.normalize(prefix, top).ok()?;
        Some(pattern)
    };
    let mut patterns = specs.iter().map(parse).collect::<Option<Vec<_>>>()?;
    // gix would take `.` at the top for the start of a name. Exclusions by themselves leave all the rest.
    if patterns.iter().any(|it| it.always_matches() && !it.is_excluded()) {
        patterns.retain(|it| it.is_excluded());
    }
    Search::from_specs(patterns, None, top).ok()
}
