//! The paths and signatures that callers have yet to move from.

use std::path::PathBuf;

use super::{ObjectId, Paths, RefName, RefUpdate, Repo, Result};

pub mod changes {
    #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
    pub struct Oid(pub crate::repo::ObjectId);

    impl Oid {
        pub fn short(self) -> String {
            self.0.short()
        }
    }

    impl std::fmt::Display for Oid {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            self.0.fmt(f)
        }
    }
}

pub mod history {
    pub use crate::repo::Range;
}

pub mod worktree {
    pub use crate::repo::{
        ChangeKind, Files, Filling, LineCount, Merged, Shadow, Sign, StashEntry, Untracked, Worktree as Checkout,
        WorktreeHead as Head,
    };

    pub struct Change {
        pub kind: ChangeKind,
        pub path: std::path::PathBuf,
    }
}

impl Repo {
    pub fn tree_changes(&self, from: ObjectId, to: ObjectId) -> Result<Vec<worktree::Change>> {
        let differences = self.differences(Some(from), Some(to), Paths::All)?.into_iter();
        Ok(differences.map(|it| worktree::Change { kind: it.kind(), path: PathBuf::from(it.file()) }).collect())
    }

    pub fn pin(&self, pins: impl IntoIterator<Item = (String, Option<ObjectId>)>) -> Result<()> {
        self.update_refs(pins.into_iter().map(|(name, id)| RefUpdate::pin(RefName::new(name), id)), "lanekeeper")
    }

    pub fn pins(&self, folder: &str) -> Result<Vec<(String, ObjectId)>> {
        Ok(self.references(&RefName::new(folder))?.into_iter().map(|(name, id)| (name.to_string(), id)).collect())
    }

    pub fn is_branch_name(name: &str) -> bool {
        super::BranchName::new(name).is_valid()
    }
}

impl ObjectId {
    pub fn kind(self) -> gix::hash::Kind {
        self.0.kind()
    }
}
