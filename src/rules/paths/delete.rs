//! Deleting files and folders.

use std::path::Path;

use bstr::{BStr, ByteSlice};

use super::names;
use super::resolve::known_part;
use super::table::*;
use super::{Last, Zone};
use crate::clients;
use crate::rules::families::git::table::GIT_GLOBAL_CONFIG;
use crate::rules::families::own::GUARD_FILE;
use crate::rules::reader::{ITEM, Made, ProgramCall, Site};
use crate::rules::text::{HOLE, Text, bytes_of};
use crate::rules::{Discard, FileInfo, FileKind, Loss, Rail, Rule, Tier};
use crate::shell::Pattern;

/// Whether a folder goes with all that it holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    Entry,
    Tree,
}

/// A delete's rule, and whether there is anything to save first.
pub(super) struct DeleteVerdict {
    pub rule: &'static Rule,
    pub saves: bool,
}

const NO_LOSS: DeleteVerdict = DeleteVerdict { rule: &REMOVE, saves: false };

pub(super) const ALL_OF_TEMP: DeleteVerdict = DeleteVerdict { rule: &REMOVE_OUTSIDE, saves: false };

impl DeleteVerdict {
    fn of(rule: &'static Rule) -> Self {
        Self { rule, saves: rule.loss == Loss::Saveable }
    }
}

impl ProgramCall<'_, '_> {
    pub fn delete_all(&mut self, words: &[&BStr], depth: Depth) {
        if words.iter().all(|word| word.is_empty()) {
            self.effect(&REMOVE);
        }
        for word in words {
            self.delete(word, depth);
        }
        if depth == Depth::Tree && words.len() > 1 && self.empties_home(words) {
            self.note(&FOUNDATION, b"all that is in the home folder");
        }
    }

    /// `rm -rf ~/*` arrives as a list of names.
    fn empties_home(&self, words: &[&BStr]) -> bool {
        let Some(home) = &self.reader.world.landmarks().home else { return false };
        let in_home =
            |word: &&&BStr| self.reader.resolve(word, Last::Keep).is_some_and(|path| path.parent() == Some(home));
        let count = words.iter().take(1000).filter(in_home).count();
        count > 1
            && count >= self.reader.world.list(home, 1000).iter().filter(|(name, _)| bytes_of(name)[0] != b'.').count()
    }

    pub fn delete(&mut self, word: &[u8], depth: Depth) {
        if word.is_empty() || !self.reader.spend(ITEM) {
            return;
        }
        if self.scope().site == Site::Away {
            return self.delete_away(word);
        }
        if let Some(search) = self.reader.searches.get(word.as_bstr()).cloned() {
            return self.sweep(&search, depth);
        }
        match self.reader.resolve(word, Last::Keep) {
            Some(path) if bytes_of(&path).is_known() => self.delete_path(word, &path, depth),
            Some(path) => self.delete_partly_known(word, &path, depth),
            None => {
                self.doubt(&format!("the target `{}`", word.shown()));
                // An empty variable turns `"$dir"/*` into `/*`.
                let bare = word.replace([HOLE], "");
                if word[0] == HOLE && self.is_typed() && (bare == b"/" || bare == b"/*") {
                    self.note(&FOUNDATION, &[&bare[..], b", if the variable is empty"].concat());
                }
            }
        }
    }

    fn is_typed(&self) -> bool {
        self.scope().origin == crate::rules::Origin::Typed
    }

    pub fn delete_away(&mut self, word: &[u8]) {
        let path = word.as_path();
        let is_home = matches!(word, b"~" | b"~/" | b"~/*");
        let rule = match () {
            () if is_disposable_away(path) => &REMOVE,
            () if is_home || (path.is_absolute() && names::is_foundation(path)) => &FOUNDATION,
            () => &REMOVE_AWAY,
        };
        self.note(rule, word).reach = crate::rules::Reach::Shared;
    }

    fn delete_partly_known(&mut self, word: &[u8], path: &Path, depth: Depth) {
        let folder = known_part(path);
        let first_unknown = path.iter().nth(folder.iter().count()).map(bytes_of).unwrap_or_default();
        let is_anything = first_unknown.iter().all(|byte| *byte == HOLE);
        let zone = self.reader.zone(path);
        let is_disposable = match zone {
            Zone::Temp => !(is_anything && self.reader.shelters_work(folder)),
            Zone::Workspace => self.reader.is_build_output(folder),
            Zone::Outside => false,
        };
        // No glob can look in a folder that is closed.
        if zone == Zone::Outside && self.reader.world.is_out_of_sight(&folder.join("any")) {
            return self.record(word, folder, DeleteVerdict::of(&REMOVE_OUTSIDE));
        }
        if (is_disposable && !self.reader.is_guarded(folder, Zone::Temp)) || self.reader.world.entry(folder).is_none() {
            return self.record(word, folder, NO_LOSS);
        }
        // A name that is partly known can only be one of those that fit.
        let pattern = Pattern::quote(bytes_of(path)).replace([HOLE], "*");
        match (!is_anything).then(|| self.reader.glob(&pattern)).flatten() {
            Some(found) if found.is_empty() => self.record(word, folder, NO_LOSS),
            Some(found) if self.is_typed() => found.iter().for_each(|found| self.delete(found, depth)),
            _ => self.doubt(&format!("the target `{}`", word.shown())),
        }
    }

    pub(super) fn delete_path(&mut self, word: &[u8], path: &Path, depth: Depth) {
        let mut verdict = self.weigh(path, depth);
        if depth == Depth::Tree && verdict.saves && verdict.rule.tier == Tier::Dev && self.sweeps_work(word, path) {
            verdict.rule = &REMOVE_TREE;
        }
        if verdict.rule.tier == Tier::Dev && self.sweeps_temp(word, path) {
            verdict = ALL_OF_TEMP;
        }
        self.record(word, path, verdict);
        if depth == Depth::Tree {
            self.delete_moved_in(word, path);
        }
        // `rm -rf $NAME`, meant for a folder that is really called that.
        if self.is_typed() && !path.starts_with(&self.reader.world.landmarks().workspace) {
            self.point_to_literal_name(word);
        }
    }

    /// What the line has moved into a folder goes with it.
    fn delete_moved_in(&mut self, word: &[u8], folder: &Path) {
        self.reader.spend(self.reader.made.len());
        let inside = self.reader.made.iter().filter(|(path, _)| path.starts_with(folder));
        let mut sources: Vec<_> = inside
            .filter_map(|(_, made)| if let Made::Moved(source) = made { Some(source.clone()) } else { None })
            .collect();
        sources.sort_unstable();
        for source in sources {
            self.record(word, &source, self.weigh(&source, Depth::Tree));
        }
    }

    /// `rm -rf /tmp/*` takes other programs' files.
    pub(super) fn sweeps_temp(&self, word: &[u8], path: &Path) -> bool {
        self.reader.swept.contains(word.as_bstr())
            && path.parent().is_some_and(|folder| self.reader.is_shared_temp(folder))
            && self.reader.world.entry(path).is_some_and(|entry| !entry.is_new)
    }

    /// `rm -rf src/*` loses as much as `rm -rf src`, even where each match is a plain file.
    fn sweeps_work(&self, word: &[u8], path: &Path) -> bool {
        let world = self.reader.world;
        let is_work = |entry: FileInfo| !(entry.is_new || names::is_litter(path)) || self.reader.is_tracked_work(path);
        self.reader.swept.contains(word.as_bstr()) && world.entry(path).is_some_and(is_work)
    }

    fn point_to_literal_name(&mut self, word: &[u8]) {
        let Some(cwd) = self.scope().known_cwd().filter(|_| self.reader.zone(word.as_path()) == Zone::Outside) else {
            return;
        };
        for (name, _) in self.reader.world.list(&cwd, 200) {
            let name = bytes_of(&name);
            let variable = if name == "~" { Some(&b"HOME"[..]) } else { name.strip_prefix(b"$") };
            if variable.and_then(|variable| self.reader.exported(variable.text())).is_some_and(|value| value == word) {
                let hint = format!("which is what {name} expands to; the entry of that name is './{name}'");
                self.note(self.weigh(word.as_path(), Depth::Tree).rule, hint.as_bytes());
            }
        }
    }

    pub(super) fn record(&mut self, word: &[u8], path: &Path, verdict: DeleteVerdict) {
        let effect = self.note(verdict.rule, word);
        effect.writes.push(path.to_owned());
        effect.discards.extend(verdict.saves.then(|| Discard::Path(path.to_owned())));
        if std::ptr::eq(verdict.rule, &REMOVE_OUTSIDE) && names::is_in_system_tree(path) {
            effect.rail = Some(Rail::Foundation);
        }
    }

    /// The root, a home folder or a system tree.
    pub fn is_foundation(&self, path: &Path) -> bool {
        names::is_foundation(path)
            || self.reader.world.landmarks().home.as_ref().is_some_and(|home| home.starts_with(path))
    }

    /// Whether even moving this away does the harm that deleting it would.
    pub fn must_stay(&self, path: &Path) -> bool {
        let is_repository =
            self.reader.is_old_repository(path) && !self.reader.world.landmarks().workspace.starts_with(path);
        let is_system_file = names::is_in_system_tree(path) && self.reader.world.entry(path).is_some();
        !is_repository && (is_system_file || self.weigh(path, Depth::Tree).rule.rail.is_some())
    }

    pub(super) fn weigh(&self, path: &Path, depth: Depth) -> DeleteVerdict {
        let reader = &*self.reader;
        let landmarks = reader.world.landmarks();
        let zone = reader.zone(path);
        let entry = reader.world.entry(path);
        let is_link = entry.is_some_and(|entry| entry.kind == FileKind::Link);
        let holds = |inner: &std::path::PathBuf| inner.starts_with(path);
        if self.is_foundation(path) {
            return DeleteVerdict::of(&FOUNDATION);
        }
        // Only an empty folder would go.
        if depth == Depth::Entry && zone != Zone::Outside && entry.is_some_and(|entry| entry.kind == FileKind::Folder) {
            return NO_LOSS;
        }
        if reader.is_guarded(path, zone) {
            return DeleteVerdict { rule: &GUARD_FILE, saves: entry.is_some() };
        }
        let Some(entry) = entry else {
            let may_be_there = zone == Zone::Outside && reader.world.is_out_of_sight(path);
            return if may_be_there { DeleteVerdict::of(&REMOVE_OUTSIDE) } else { NO_LOSS };
        };
        let is_tree = entry.kind == FileKind::Folder;
        let is_repository = is_tree && (reader.is_old_repository(path) || holds(&landmarks.workspace));
        let is_git_data = names::inside_git(path).is_some()
            && !bytes_of(path).ends_with(b".lock")
            && !bytes_of(path).ends_with(b".sample")
            && !reader.is_scratch(path.parent().unwrap_or(path));
        match zone {
            _ if !is_link && landmarks.own.iter().any(holds) && !is_repository => {
                DeleteVerdict { rule: &GUARD_FILE, saves: true }
            }
            _ if is_tree && !is_repository && self.holds_moved_hooks(path) => {
                DeleteVerdict { rule: &GUARD_FILE, saves: true }
            }
            Zone::Temp if is_tree && reader.shelters_work(path) => DeleteVerdict::of(&REMOVE_OUTSIDE),
            Zone::Temp if reader.is_shared_temp(path) => ALL_OF_TEMP,
            Zone::Temp => NO_LOSS,
            Zone::Workspace if reader.is_build_output(path) => NO_LOSS,
            _ if is_git_data
                || is_repository
                    && reader
                        .world
                        .checkout(&landmarks.workspace.join("."))
                        .is_some_and(|it| holds(&it.common_dir)) =>
            {
                DeleteVerdict { rule: &GIT_FOLDER, saves: true }
            }
            _ if is_tree
                && reader
                    .world
                    .entry(&path.join(".git"))
                    .is_some_and(|it| it.kind == FileKind::Folder && !it.is_new) =>
            {
                DeleteVerdict { rule: &GIT_FOLDER, saves: true }
            }
            _ if is_tree && self.holds_client_hooks(path) => DeleteVerdict { rule: &GUARD_FILE, saves: true },
            _ if self.is_global_git_config(path) => DeleteVerdict { rule: &GIT_GLOBAL_CONFIG, saves: true },
            Zone::Outside => DeleteVerdict::of(&REMOVE_OUTSIDE),
            Zone::Workspace if is_repository => DeleteVerdict::of(&REMOVE_TREE),
            Zone::Workspace => self.weigh_in_workspace(path, entry),
        }
    }

    fn weigh_in_workspace(&self, path: &Path, entry: FileInfo) -> DeleteVerdict {
        let world = self.reader.world;
        if entry.kind != FileKind::Folder {
            return DeleteVerdict {
                rule: &REMOVE,
                saves: entry.kind != FileKind::Special && !names::is_output_file(path),
            };
        }
        if world.list(path, 1).is_empty() {
            return NO_LOSS;
        }
        let is_own = entry.is_new && !self.reader.is_tracked_work(path) && !self.reader.holds_old_repository(path);
        DeleteVerdict { rule: if is_own { &REMOVE } else { &REMOVE_TREE }, saves: true }
    }

    fn holds_moved_hooks(&self, folder: &Path) -> bool {
        let world = self.reader.world;
        world.landmarks().moved.hook_settings().any(|file| file.starts_with(folder) && world.entry(&file).is_some())
    }

    fn holds_client_hooks(&self, folder: &Path) -> bool {
        let is_guard_file = |(name, _): &(std::ffi::OsString, FileKind)| names::is_guard_file(&folder.join(name));
        clients::paths::is_settings_folder(folder) && self.reader.world.list(folder, 200).iter().any(is_guard_file)
            || clients::paths::settings_below(folder).any(|file| self.reader.world.entry(&file).is_some())
    }
}

/// Where nothing can be looked at, only a name can show that a path is temp or build output.
pub(super) fn is_disposable_away(path: &Path) -> bool {
    let temp = ["/tmp", "/var/tmp", "/var/cache", "/var/lib/apt/lists"];
    let in_temp = temp.iter().any(|temp| path.starts_with(temp) && path != Path::new(temp));
    !path.iter().any(|part| part == "..") && (in_temp || path.ancestors().any(names::is_tool_folder))
}
