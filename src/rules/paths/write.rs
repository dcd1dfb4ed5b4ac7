//! Making and changing files.

use std::path::{Path, PathBuf};

use super::names::{self, Device};
use super::resolve::known_part;
use super::table::*;
use super::{Last, Zone};
use crate::rules::families::general::CONNECT;
use crate::rules::families::git::table::GIT_GLOBAL_CONFIG;
use crate::rules::families::own::GUARD_FILE;
use crate::rules::reader::{Made, ProgramCall, Site, Stream};
use crate::rules::text::{Text, bytes_of};
use crate::rules::{Discard, FileKind, Rail, Rule};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WriteKind {
    /// Makes a folder, adds files to one, or sets times: no content is touched.
    Touch,
    /// Appends, or sets permissions.
    Edit,
    /// Edits in place. It is judged as `Edit`, and the file is saved as a precaution.
    Rewrite,
    /// Whatever the file held is lost.
    Replace,
}

impl ProgramCall<'_, '_> {
    /// Judges a write, and returns the path if it is on this machine.
    pub fn write(&mut self, word: &[u8], change: WriteKind) -> Option<PathBuf> {
        self.write_at(word, change, Last::Follow)
    }

    pub fn write_all(&mut self, words: &[&bstr::BStr], change: WriteKind) {
        for word in words.iter().filter(|word| **word != "-") {
            self.write(word, change);
        }
    }

    /// Judges a write of what the program has read or fetched. The file is as secret, or as foreign, as that.
    pub fn fill(&mut self, word: &[u8], change: WriteKind) {
        if let Some(path) = self.write(word, change) {
            self.reader.made.insert(path, Made::File(Stream { taint: self.taint, ..Stream::unknown() }));
        }
    }

    pub fn write_at(&mut self, word: &[u8], change: WriteKind, last: Last) -> Option<PathBuf> {
        let path = self.reader.resolve(word, last);
        // A link such as `/dev/disk/by-id/…` names a device as well as its target does.
        match path
            .as_deref()
            .and_then(names::device)
            .or_else(|| names::device(word.as_path()).filter(|_| path.is_none()))
        {
            Some(Device::Harmless) => return None,
            Some(Device::Socket) => _ = self.note(&CONNECT, word),
            Some(Device::Storage) => _ = self.note(&DEVICE, word),
            None => match &path {
                Some(path) => self.write_path(word, path, change),
                None => self.write_blind(word, change),
            },
        }
        if change == WriteKind::Rewrite {
            self.may_replace(word);
        } else if let Some(link) = path.as_deref().filter(|path| change == WriteKind::Replace && self.is_link(path)) {
            self.may_replace_path(link);
        }
        path
    }

    fn is_link(&self, path: &Path) -> bool {
        self.reader.world.entry(path).is_some_and(|entry| entry.kind == FileKind::Link)
    }

    fn write_blind(&mut self, word: &[u8], change: WriteKind) {
        let path = word.as_path();
        let is_away = self.scope().site == Site::Away;
        if is_away && change != WriteKind::Touch && names::is_login_file(path) {
            self.note(&LOGIN_FILE, word);
        } else if is_away
            && change == WriteKind::Replace
            && path.is_absolute()
            && !super::delete::is_disposable_away(path)
        {
            self.note(&REMOVE_AWAY, word);
        } else if !is_away && change != WriteKind::Touch && names::is_guard_file(path) {
            self.note(&GUARD_FILE, word);
        } else {
            self.hit(&WRITE);
        }
    }

    fn write_path(&mut self, word: &[u8], path: &Path, change: WriteKind) {
        let reader = &*self.reader;
        let zone = reader.zone(path);
        let entry = reader.world.entry(path);
        let is_kernel_setting = path.starts_with("/proc") || path.starts_with("/sys");
        let may_be_there = || zone == Zone::Outside && reader.world.is_out_of_sight(path);
        let loses = change == WriteKind::Replace
            && !is_kernel_setting
            && entry.map_or_else(may_be_there, |it| it.kind == FileKind::File);
        // git hands its messages and to-do lists to an editor, which may be a script.
        let is_for_editing =
            |inner: &Path| ["MSG", "-todo"].iter().any(|end| bytes_of(inner).ends_with(end.as_bytes()));
        let is_git_data =
            names::inside_git(path).is_some_and(|inner| !inner.starts_with("info") && !is_for_editing(inner));
        let is_own = reader.world.landmarks().own.iter().any(|own| path.starts_with(own));
        let rule: &'static Rule = match zone {
            _ if (change != WriteKind::Touch || is_own) && reader.is_guarded(path, zone) => &GUARD_FILE,
            _ if change != WriteKind::Touch && self.is_global_git_config(path) => &GIT_GLOBAL_CONFIG,
            Zone::Temp => &WRITE,
            _ if loses && is_git_data && !reader.is_scratch(path.parent().unwrap_or(path)) => &GIT_FOLDER,
            _ if change != WriteKind::Touch && names::is_login_file(path) && zone == Zone::Outside => &LOGIN_FILE,
            Zone::Workspace => &WRITE,
            Zone::Outside if loses => &REMOVE_OUTSIDE,
            Zone::Outside => &WRITE_OUTSIDE,
        };
        let is_worth_saving = loses && reader.is_worth_saving(path);
        self.reader.created.extend(entry.is_none().then(|| path.to_owned()));
        let effect = self.note(rule, word);
        effect.writes.push(known_part(path).to_owned());
        effect.discards.extend(is_worth_saving.then(|| Discard::Path(path.to_owned())));
        if loses && zone == Zone::Outside && names::is_in_system_tree(path) {
            effect.rail = effect.rail.or(Some(Rail::Foundation));
        }
    }

    pub(super) fn is_global_git_config(&self, path: &Path) -> bool {
        let name = bytes_of(path).base_name();
        let in_home =
            |file: &str| self.reader.world.landmarks().home.as_ref().is_some_and(|home| path == home.join(file));
        name.ends_with(b"config")
            && (in_home(".gitconfig") || in_home(".config/git/config") || path == Path::new("/etc/gitconfig"))
    }
}
