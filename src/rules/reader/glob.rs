//! Matching a pattern against the disk.

use bstr::{BString, ByteSlice};

use super::{ITEM, Reader, Site};
use crate::rules::FileKind;
use crate::rules::paths::Last;
use crate::rules::text::{Text, bytes_of};
use crate::shell::Pattern;

/// The most entries that one pattern may look at.
const MAX_ENTRIES: usize = 20_000;

impl Reader<'_> {
    /// The paths that match, sorted, or `None` if their folder is unknown or there are too many to look at.
    pub fn glob(&mut self, pattern: &[u8]) -> Option<Vec<BString>> {
        let mut found = vec![BString::default()];
        let mut left = MAX_ENTRIES;
        if self.scope.cwd.is_none() && self.scope.site == Site::Here && !pattern.starts_with(b"/") {
            return None;
        }
        // A run of slashes is one slash, and must not be one more pass over all that was found.
        let mut pattern = pattern.to_vec();
        pattern.dedup_by(|later, earlier| (*later, *earlier) == (b'/', b'/'));
        let mut parts = pattern.split_str("/").peekable();
        let mut ends_literally = false;
        while let Some(part) = parts.next() {
            let slash: &[u8] = if parts.peek().is_some() { b"/" } else { b"" };
            if part == b"**" && !slash.is_empty() {
                found = self.with_folders_below(found, &mut left)?;
                continue;
            }
            let matcher = Pattern::new(part);
            ends_literally = matcher.is_literal();
            if ends_literally {
                let name = [&Pattern::unquote(part)[..], slash].concat();
                self.spend(found.len() * name.len()).then_some(())?;
                found.iter_mut().for_each(|path| path.extend_from_slice(&name));
                continue;
            }
            let mut deeper = Vec::new();
            for start in &found {
                self.spend(ITEM * start.split_str("/").count()).then_some(())?;
                let Some(folder) = self.resolve(&[start, &b"."[..]].concat(), Last::Follow) else { continue };
                let entries = self.world.list(&folder, left + 1);
                left = left.checked_sub(entries.len())?;
                self.spend(entries.len() * (ITEM + part.len())).then_some(())?;
                let names = entries.iter().map(|(name, _)| bytes_of(name));
                let matching = names.filter(|name| (part[0] == b'.' || name[0] != b'.') && matcher.matches(name));
                deeper.extend(matching.map(|name| BString::from([start.as_bytes(), name, slash].concat())));
            }
            found = deeper;
        }
        if ends_literally {
            found.retain(|path| {
                let entry =
                    self.resolve(path, Last::Keep).filter(|_| path.is_known()).and_then(|path| self.world.entry(&path));
                entry.is_some_and(|entry| !path.ends_with(b"/") || entry.kind == FileKind::Folder)
            });
        }
        if takes_everything(pattern.base_name()) {
            self.swept.extend(found.iter().cloned());
        }
        found.sort_unstable();
        found.dedup();
        Some(found)
    }

    /// `**/` is any depth to zsh and one level to bash, so it counts as both. Nothing in build output is worth finding.
    fn with_folders_below(&mut self, starts: Vec<BString>, left: &mut usize) -> Option<Vec<BString>> {
        let mut found = starts.clone();
        let mut pending: Vec<_> = starts.into_iter().map(|start| (start, true)).collect();
        while let Some((start, is_first_level)) = pending.pop() {
            let Some(folder) = self.resolve(&[&start, &b"."[..]].concat(), Last::Follow) else { continue };
            let entries = self.world.list(&folder, *left + 1);
            *left = left.checked_sub(entries.len())?;
            self.spend(entries.len() * ITEM).then_some(())?;
            for (name, kind) in entries.iter().filter(|(name, _)| bytes_of(name)[0] != b'.') {
                let path = BString::from([start.as_bytes(), bytes_of(name), b"/"].concat());
                if *kind == FileKind::Folder && !self.is_build_output(&folder.join(name)) {
                    pending.push((path.clone(), false));
                }
                if *kind == FileKind::Folder || (*kind == FileKind::Link && is_first_level) {
                    found.push(path);
                }
            }
        }
        Some(found)
    }
}

/// `*`, `**`, `*.*`, `.*` and the like.
fn takes_everything(name: &[u8]) -> bool {
    name.contains(&b'*') && name.iter().all(|byte| b"*?.[!^]".contains(byte))
}
