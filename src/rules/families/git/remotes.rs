//! The remotes that are folders on this machine.

use std::path::{Path, PathBuf};

use bstr::{BStr, BString, ByteSlice};

use super::run::Git;
use crate::rules::paths::{Last, is_settled};
use crate::rules::text::{Text, bytes_of};

const URL_KEYS: [&str; 2] = ["pushurl", "url"];

impl Git<'_, '_, '_> {
    /// Whether a push to this remote reaches only repositories that the session has made.
    pub(super) fn is_own_remote(&self, remote: &BString) -> bool {
        let reader = &*self.call.reader;
        let from_scratch = self.repo.as_ref().is_some_and(|dir| reader.is_scratch(dir));
        let is_own = |url: &BString| {
            let Some(folder) = self.folder_at(url) else { return false };
            let mut found = spellings(&folder).into_iter().filter(|folder| self.is_repository(folder)).peekable();
            match found.peek() {
                Some(_) => found.all(|folder| reader.is_scratch(&folder)),
                None => from_scratch && reader.is_scratch(&folder),
            }
        };
        let mut urls = self.urls_of(remote);
        // What the line sets may fail, or be meant for another repository.
        if !from_scratch {
            urls.extend(self.urls_on_disk(remote));
        }
        let rewritten = |url: &BString| match self.known_repo().filter(|_| url.is_known()) {
            Some(dir) => reader.world.push_urls(&dir, url.as_bstr()),
            None => Vec::new(),
        };
        !self.rewrites_urls() && urls.iter().all(|url| is_own(url) && rewritten(url).iter().all(is_own))
    }

    /// Whether the line itself sets a `url.….insteadOf`.
    pub(super) fn rewrites_urls(&self) -> bool {
        let mut settings = self.call.reader.git_settings.iter().chain(&self.line.config);
        settings.any(|(key, _)| key.to_lowercase().starts_with(b"url."))
    }

    /// Notes the URL that the line gives a remote of the checkout at `top`.
    pub(super) fn note_remote(&mut self, top: PathBuf, name: &BStr, url: BString) {
        self.call.reader.new_remotes.insert((top, name.into()), url);
    }

    /// Where each of a remote's URLs leads. `None` for one that is no folder on this machine.
    pub(super) fn folders_of(&self, remote: &BString) -> Vec<Option<PathBuf>> {
        self.urls_of(remote).iter().map(|url| self.folder_at(url)).collect()
    }

    fn urls_of(&self, remote: &BString) -> Vec<BString> {
        let [pushed, fetched] = URL_KEYS.map(|key| self.settings(&format!("remote.{remote}.{key}")));
        let added = self.top().and_then(|top| self.call.reader.new_remotes.get(&(top, remote.clone())).cloned());
        let choices = [pushed, Vec::from_iter(added), fetched];
        choices.into_iter().find(|urls| !urls.is_empty()).unwrap_or_else(|| vec![remote.clone()])
    }

    fn urls_on_disk(&self, remote: &BString) -> Vec<BString> {
        let mut configured = URL_KEYS.into_iter().map(|key| self.settings_on_disk(&format!("remote.{remote}.{key}")));
        configured.find(|urls| !urls.is_empty()).unwrap_or_default()
    }

    fn folder_at(&self, url: &BString) -> Option<PathBuf> {
        // git starts a relative path at the top of the checkout.
        self.folder_from(self.work_top().or_else(|| self.call.scope().cwd.clone()), url)
    }

    /// The folder on this machine that a URL names, where a relative one begins at `start`.
    pub(super) fn folder_from(&self, start: Option<PathBuf>, url: &[u8]) -> Option<PathBuf> {
        let reader = &*self.call.reader;
        let path = url.strip_prefix(b"file://").unwrap_or(url);
        let (base, below) = match path {
            [b'~', b'/', below @ ..] => (reader.exported("HOME")?.as_path().to_owned(), below),
            [b'/', ..] => (PathBuf::new(), path),
            [b'.', ..] => (start?, path),
            _ if !path.is_known() || path.contains(&b':') => return None,
            _ => (start?, path),
        };
        let folder = reader.resolve(bytes_of(&base.join(below.as_path())), Last::Follow)?;
        // A plain name is more likely that of a remote which cannot be seen.
        let is_path = path.starts_with(b".") || path.contains(&b'/');
        (is_path || spellings(&folder).iter().any(|folder| self.is_repository(folder))).then_some(folder)
    }

    /// Whether a checkout or a git folder is at exactly this path, or will be.
    fn is_repository(&self, folder: &Path) -> bool {
        let reader = &*self.call.reader;
        let top = folder.parent().filter(|_| folder.ends_with(".git")).unwrap_or(folder);
        (is_settled(top) && reader.new_checkouts.contains_key(top))
            || reader.world.checkout(folder).is_some_and(|found| found.top == top || found.git_dir == folder)
    }

    /// Whether a folder is a checkout or a git folder of the repository that is pushed from.
    pub(super) fn is_this_repository(&self, folder: &Path) -> bool {
        let world = self.call.reader.world;
        let Some(ours) = self.known_repo().and_then(|dir| world.checkout(&dir)) else { return false };
        let is_ours = |path: &Path| {
            let found = world.checkout(path).filter(|found| found.common_dir == ours.common_dir);
            found.is_some_and(|it| path == it.top || path == it.top.join(".git") || path.starts_with(&it.common_dir))
        };
        bytes_of(folder).is_known() && (is_ours(folder) || spellings(folder).contains(&ours.common_dir))
    }
}

/// git also tries a path with `.git` at its end.
fn spellings(folder: &Path) -> [PathBuf; 2] {
    [folder.to_owned(), [bytes_of(folder).as_bytes(), b".git"].concat().as_path().to_owned()]
}
