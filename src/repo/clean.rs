//! What `git clean` would remove.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};

use super::error::{Doing, Result};
use super::index::Index;
use super::names::path_of;
use super::pathspec::{Paths, is_pattern};
use super::repository::Repo;
use super::untracked::UntrackedKind;
use crate::rules::{CleanDepth, Ignored};
use crate::sys::fs::resolve_folders;

/// A `git clean`, as it was typed in the canonical `dir`.
pub struct Clean<'a> {
    pub dir: &'a Path,
    pub pathspecs: &'a [BString],
    /// The patterns of `-e`.
    pub excludes: &'a [BString],
    pub ignored: Ignored,
    pub depth: CleanDepth,
}

impl Repo {
    /// A folder stands for all that it holds.
    pub fn cleaned(&self, index: &Index, clean: &Clean<'_>) -> Result<Vec<PathBuf>> {
        let Clean { dir, pathspecs, excludes, ignored, depth } = *clean;
        // With patterns git removes whole folders by rules of its own, beyond what the patterns match.
        if ignored == Ignored::Only || !excludes.is_empty() || pathspecs.iter().any(|spec| is_pattern(spec)) {
            return self.rehearse_clean(clean);
        }
        let (top, here) = (self.work_dir()?, [".".into()]);
        let paths = Paths::Typed { dir, pathspecs: if pathspecs.is_empty() { &here } else { pathspecs } };
        let (mut going, mut holding) = (BTreeSet::new(), BTreeSet::new());
        self.visit_untracked(index, paths, |found| {
            let path = top.join(path_of(&found.name));
            let is_spared = found.is_ignored && ignored == Ignored::Kept;
            let is_in_reach = match found.kind {
                UntrackedKind::File => true,
                UntrackedKind::Folder => depth != CleanDepth::Files,
                UntrackedKind::Repository => depth == CleanDepth::Repositories,
            };
            if is_in_reach && !is_spared {
                going.insert(path);
                return ignored == Ignored::Kept || depth != CleanDepth::Repositories;
            }
            holding.extend(path.ancestors().map(Path::to_owned));
            !is_spared && dir.starts_with(&path)
        })?;
        going.retain(|path| !holding.contains(path));
        Ok(going.iter().filter(|path| path.parent().is_none_or(|folder| !going.contains(folder))).cloned().collect())
    }

    /// Reads git's dry run, whose language is pinned.
    pub(super) fn rehearse_clean(&self, clean: &Clean<'_>) -> Result<Vec<PathBuf>> {
        let depth = match clean.depth {
            CleanDepth::Files => "-f",
            CleanDepth::Folders => "-fd",
            CleanDepth::Repositories => "-ffd",
        };
        let ignored = match clean.ignored {
            Ignored::Kept => None,
            Ignored::Too => Some("-x"),
            Ignored::Only => Some("-X"),
        };
        let git = self.git()?.moved_to(clean.dir).args(["clean", "--dry-run", "--no-quiet", depth]).args(ignored);
        let git = clean.excludes.iter().fold(git, |git, pattern| git.arg("--exclude").bytes(pattern));
        let output = git.arg("--").args(clean.pathspecs.iter().map(|spec| path_of(spec))).run()?;
        let resolve = |quoted: &[u8]| {
            let unquoted = gix::quote::ansi_c::undo(quoted.as_bstr()).map_err(|error| error.to_string());
            let (name, _) = unquoted.doing("read a name from `git clean`")?;
            Ok(resolve_folders(&clean.dir.join(path_of(&name))))
        };
        output.lines().filter_map(|line| line.strip_prefix(b"Would remove ")).map(resolve).collect()
    }
}
