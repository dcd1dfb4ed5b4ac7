//! git's config: the part outside any repository, and writing it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use bstr::{BString, ByteSlice};

use super::error::Result;
use super::repository::Repo;

/// Each value of a key in the system's and the user's config, which is all that git reads outside a repository.
pub fn global_config(key: &str) -> Vec<BString> {
    gix::config::File::from_globals().ok().and_then(|config| config.strings(key)).unwrap_or_default()
}

/// The keys and values in a config file's text, in order. Includes are not followed.
pub fn settings_in(text: &[u8]) -> Option<Vec<(BString, BString)>> {
    let file = gix::config::File::from_bytes_no_includes(text, gix::config::file::Metadata::api(), Default::default());
    let mut settings = Vec::new();
    for section in file.ok()?.sections() {
        let header = section.header();
        let start = bstr::join(".", [header.name()].into_iter().chain(header.subsection_name()));
        settings.extend(
            section
                .body()
                .into_iter()
                .map(|(name, value)| ([&start, &b"."[..], name.as_bytes()].concat().into(), value)),
        );
    }
    Some(settings)
}

/// A value as a config file spells it, quotes included.
pub fn config_quoted(value: impl AsRef<OsStr>) -> Vec<u8> {
    let escaped = value.as_ref().as_bytes().replace("\\", r"\\").replace("\"", "\\\"").replace("\n", r"\n");
    [b"\"", &escaped[..], b"\""].concat()
}

impl Repo {
    /// `None` unsets it, if it is set.
    pub fn set_local_config(&self, key: &str, value: Option<&str>) -> Result<()> {
        let Some(value) = value else {
            return self.git()?.args(["config", "--local", "--unset-all", "--", key]).output().map(drop);
        };
        self.git()?.args(["config", "--local", "--", key, value]).run().map(drop)
    }
}
