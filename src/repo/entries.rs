//! Listing the index.

use bstr::BString;

use super::error::Result;
use super::id::Version;
use super::index::{Index, version_of};
use super::pathspec::Paths;
use super::repository::Repo;

impl Repo {
    /// The entries among `paths` whose version is `wanted`. A conflict has one for each side.
    pub fn entries(
        &self,
        index: &Index,
        paths: Paths<'_>,
        wanted: impl Fn(Version) -> bool,
    ) -> Result<Vec<(BString, Version)>> {
        let mut scope = self.scope(paths)?;
        let files = index.0.entries().iter().filter(|entry| !entry.mode.is_sparse());
        Ok(files
            .map(|entry| (entry.path(&index.0), version_of(entry)))
            .filter(|(name, version)| wanted(*version) && scope.holds(name, version.is_submodule()))
            .map(|(name, version)| (name.to_owned(), version))
            .collect())
    }
}
