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
