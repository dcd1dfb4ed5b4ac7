//! Where a lane's private stash is kept: a ref for each entry, and never `refs/stash`.

use std::ffi::OsStr;

use super::name::LaneName;
use crate::repo::{self, ObjectId, RefName, Repo};

/// A lane's folder of refs. An entry's name in it is a number that only grows.
pub struct StashRefs(RefName);

#[derive(Debug, Clone)]
pub struct StashRef {
    pub number: u64,
    pub name: RefName,
    pub commit: ObjectId,
}

impl StashRefs {
    pub fn of(lane: &LaneName) -> Self {
        Self(RefName::new(format!("refs/lanekeeper/stash/{lane}/")))
    }

    /// Where the entries of a removed lane go when its name is used again.
    pub fn set_aside(lane: &LaneName, id: &str) -> Self {
        Self(RefName::new(format!("refs/lanekeeper/old-stash/{lane}-{id}/")))
    }

    pub fn name(&self, number: u64) -> RefName {
        RefName::new(format!("{}{number}", self.0))
    }

    /// Newest first.
    pub fn list(&self, repo: &Repo) -> repo::Result<Vec<StashRef>> {
        let numbered = |(name, commit): (RefName, _)| {
            Some(StashRef { number: str::from_utf8(name.within(&self.0)?).ok()?.parse().ok()?, name, commit })
        };
        let mut found: Vec<_> = repo.references(&self.0)?.into_iter().filter_map(numbered).collect();
        found.sort_by_key(|entry| std::cmp::Reverse(entry.number));
        Ok(found)
    }
}

/// The place in the stack that a word such as `stash@{1}` or `1` names.
pub fn stash_position(word: &OsStr) -> Option<usize> {
    match word.to_str()?.trim_start_matches("refs/") {
        "stash" => Some(0),
        word => word.strip_prefix("stash@{").and_then(|rest| rest.strip_suffix('}')).unwrap_or(word).parse().ok(),
    }
}
