//! The remotes that are folders on this machine.

use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};

use super::run::Git;
use crate::rules::paths::Last;
use crate::rules::text::{Text, bytes_of};

impl Git<'_, '_, '_> {
    /// A scratch repository's remote that is itself a scratch folder.
    pub(super) fn is_scratch_remote(&self, remote: &BString) -> bool {
        let is_scratch = |folder: &Option<PathBuf>| folder.as_ref().is_some_and(|it| self.call.reader.is_scratch(it));
        is_scratch(&self.repo) && self.folders_of(remote).iter().all(is_scratch)
    }

    /// Where each of a remote's URLs leads. `None` for one that is no folder on this machine.
    pub(super) fn folders_of(&self, remote: &BString) -> Vec<Option<PathBuf>> {
        let mut configured = ["pushurl", "url"].into_iter().map(|key| self.settings(&format!("remote.{remote}.{key}")));
        let urls = configured.find(|urls| !urls.is_empty()).unwrap_or_else(|| vec![remote.clone()]);
        let folder = |url: &BString| {
            let path = url.strip_prefix(b"file://").unwrap_or(url);
            let (base, path) = match path {
                [b'~', b'/', below @ ..] => (self.call.reader.world.landmarks().home.clone()?, below),
                [b'/', ..] => (PathBuf::new(), path),
                _ if !path.is_known() && !path.starts_with(b".") => return None,
                // git starts a relative path at the top of the checkout.
                _ if path.starts_with(b".") || (path.contains(&b'/') && !path.contains(&b':')) => {
                    (self.work_top().or_else(|| self.call.scope().cwd.clone())?, path)
                }
                _ => return None,
            };
            self.call.reader.resolve(bytes_of(&base.join(path.as_path())), Last::Follow)
        };
        urls.iter().map(folder).collect()
    }

    /// Whether a folder is a checkout or a git folder of the repository that is pushed from.
    pub(super) fn is_this_repository(&self, folder: &Path) -> bool {
        let world = self.call.reader.world;
        let Some(ours) = self.known_repo().and_then(|dir| world.checkout(&dir)) else { return false };
        // git also tries the path with `.git` at its end.
        let named = [bytes_of(folder).as_bytes(), b".git"].concat();
        let is_ours = |path: &Path| {
            let found = world.checkout(path).filter(|found| found.common_dir == ours.common_dir);
            found.is_some_and(|it| path == it.top || path == it.top.join(".git") || path.starts_with(&it.common_dir))
        };
        bytes_of(folder).is_known() && (is_ours(folder) || named.as_path() == ours.common_dir)
    }
}
