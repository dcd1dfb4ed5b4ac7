//! Where a session's repository led when the session began. A remote that is added later is not the project's.

use std::collections::BTreeSet;

use bstr::{BStr, ByteSlice};
use serde::{Deserialize, Serialize};

use super::redact;
use crate::repo::{Address, BranchName, Repo};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct KnownRemotes {
    /// `HOST/PATH` in lower case, or the path of a folder.
    addresses: BTreeSet<String>,
    /// The branch that the session began on, and those that it was the first to push.
    pub own_branches: Vec<BranchName>,
}

impl KnownRemotes {
    pub fn of(repo: &Repo) -> Self {
        let urls =
            |name: &String| [repo.remote_urls(name).unwrap_or_default(), repo.push_urls(name.as_str().into())].concat();
        Self {
            addresses: repo.remote_names().iter().flat_map(urls).map(|url| address(url.as_bstr())).collect(),
            own_branches: repo.current_branch().into_iter().flatten().collect(),
        }
    }

    /// Whether a URL leads to one of them, by any protocol.
    pub fn has(&self, url: &BStr) -> bool {
        self.addresses.contains(&address(url))
    }

    /// Whether `OWNER/NAME`, `HOST/OWNER/NAME` or a URL is one of them.
    pub fn has_project(&self, name: &str) -> bool {
        let name = address(name.into()).to_lowercase();
        let is_named = |known: &String| *known == name || known.split_once('/').is_some_and(|(_, path)| path == name);
        self.addresses.iter().any(is_named)
    }
}

fn address(url: &BStr) -> String {
    match Address::parse(url) {
        Some(Address { host, path }) => format!("{host}/{}", path.to_lowercase()),
        None => redact(&url.to_str_lossy()),
    }
}
