//! A word becomes an absolute path, with `..` and links resolved as the kernel would.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::rules::FileKind;
use crate::rules::reader::{Made, Reader, Site};
use crate::rules::text::{HOLE, Text, bytes_of};

const MAX_LINKS: usize = 40;
/// No system accepts a longer path.
const MAX_PATH: usize = 4096;

/// Whether a link at the end of a path is followed. A trailing slash follows it anyway.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Last {
    Follow,
    Keep,
}

impl Reader<'_> {
    /// `None` if even the path's start is unknown, or it is not on this machine. The result may have holes.
    pub fn resolve(&self, word: &[u8], last: Last) -> Option<PathBuf> {
        if self.scope.site == Site::Away || word.first().is_none_or(|first| *first == HOLE) || word.len() > MAX_PATH {
            return None;
        }
        let follows_last = last == Last::Follow || word.ends_with(b"/") || word.ends_with(b"/.");
        let mut path = if word[0] == b'/' { PathBuf::new() } else { self.scope.cwd.clone()? };
        let parts_of = |path: &Path| path.iter().rev().map(OsString::from).collect::<Vec<_>>();
        let (mut pending, mut links) = (parts_of(word.as_path()), 0);
        while let Some(part) = pending.pop() {
            match part.as_encoded_bytes() {
                b"." => {}
                // An unknown name may stand for any number of folders.
                b".." if bytes_of(&path).ends_with(&[b'/', HOLE]) => return None,
                b".." => drop(path.pop()),
                _ => {
                    path.push(part);
                    let target = self.target_of(&path, follows_last || !pending.is_empty());
                    if let Some(target) = target.filter(|_| links < MAX_LINKS) {
                        links += 1;
                        path.pop();
                        pending.extend(parts_of(&target));
                    }
                }
            }
        }
        Some(path).filter(|path| path.as_os_str().len() <= MAX_PATH).map(|path| self.respelled(path))
    }

    pub fn kind_at(&self, word: &[u8], last: Last) -> Option<FileKind> {
        Some(self.world.entry(&self.resolve(word, last)?)?.kind)
    }

    pub fn is_folder(&self, word: &[u8]) -> bool {
        self.kind_at(word, Last::Follow) == Some(FileKind::Folder)
    }

    fn target_of(&self, path: &Path, follows: bool) -> Option<PathBuf> {
        match self.made.get(path) {
            Some(Made::Moved(source)) => Some(source.clone()),
            Some(Made::Link(target)) => follows.then(|| target.clone()),
            Some(Made::File(_)) => None,
            // These links would lead to our own descriptors, not the command's.
            None if ["/dev/fd", "/dev/stdin", "/dev/stdout", "/dev/stderr", "/proc/self"]
                .iter()
                .any(|it| path == Path::new(it)) =>
            {
                None
            }
            None => follows.then(|| self.world.link_target(path))?,
        }
    }

    /// On a disk that ignores case, `shop` may be the workspace `Shop`.
    fn respelled(&self, path: PathBuf) -> PathBuf {
        let landmarks = self.world.landmarks();
        let identity = |path: &Path| self.world.entry(path).map(|entry| entry.identity);
        for known in [&landmarks.workspace].into_iter().chain(&landmarks.home).chain(&landmarks.own) {
            let shared = path.iter().zip(known).take_while(|(typed, real)| typed.eq_ignore_ascii_case(real)).count();
            if path.iter().zip(known).take(shared).all(|(typed, real)| typed == real) {
                continue;
            }
            let [typed, real] = [&path, known].map(|whole| whole.iter().take(shared).collect::<PathBuf>());
            if identity(&typed).is_some_and(|found| Some(found) == identity(&real)) {
                return real.iter().chain(path.iter().skip(shared)).collect();
            }
        }
        path
    }
}

/// The part of a path before its first hole.
pub fn known_part(path: &Path) -> &Path {
    path.ancestors().find(|start| bytes_of(start).is_known()).unwrap_or(path)
}
