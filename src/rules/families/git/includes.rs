//! The config files that a git command is told to include. Their settings count as if each were given with `-c`.

use std::path::Path;
use std::sync::Arc;

use bstr::{BStr, BString, ByteSlice};

use super::run::Git;
use crate::rules::paths::Last;
use crate::rules::text::{Text, bytes_of, unknown};

/// git's own limit.
const MAX_DEPTH: usize = 10;

type Setting = (BString, BString);

/// A condition is taken to hold.
fn is_include(key: &[u8]) -> bool {
    let key = key.to_ascii_lowercase();
    key == b"include.path" || (key.starts_with(b"includeif.") && key.ends_with(b".path"))
}

impl Git<'_, '_, '_> {
    pub(super) fn read_includes(&mut self) {
        if self.line.config.iter().any(|(key, _)| is_include(key)) {
            let config = self.with_included(self.line.config.clone(), Path::new(""), 0);
            Arc::make_mut(&mut self.line).config = config;
        }
    }

    fn with_included(&mut self, settings: Vec<Setting>, folder: &Path, depth: usize) -> Vec<Setting> {
        let mut all = Vec::new();
        for (key, value) in settings {
            let named = is_include(&key).then(|| self.with_home_spelled_out(value.as_bstr()));
            all.push((key, value));
            let Some(named) = named else { continue };
            match self.settings_in(&folder.join(named.as_path()), depth) {
                Some(included) => all.extend(included),
                None => self.call.doubt("the config that git includes"),
            }
        }
        all
    }

    fn settings_in(&mut self, file: &Path, depth: usize) -> Option<Vec<Setting>> {
        let reader = &mut *self.call.reader;
        let file = reader.resolve(bytes_of(file), Last::Follow).filter(|file| bytes_of(file).is_known())?;
        let text = reader.text_of(&reader.content_of(&file));
        if depth >= MAX_DEPTH || !text.is_known() || !reader.spend(text.len() * 16) {
            return None;
        }
        let settings = reader.world.git_settings_in(text.as_bstr())?;
        Some(self.with_included(settings, file.parent()?, depth + 1))
    }

    /// A path from git's config.
    pub(super) fn with_home_spelled_out(&self, path: &BStr) -> BString {
        match path.as_bytes() {
            [b'~', b'/', below @ ..] => {
                [&self.call.reader.exported("HOME").unwrap_or_else(unknown)[..], b"/", below].concat().into()
            }
            [b'~' | b'%', ..] => unknown(),
            _ => path.into(),
        }
    }
}
