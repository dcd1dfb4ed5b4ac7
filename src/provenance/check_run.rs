//! Which check run passed on a tree, so that a commit of that tree can name it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Result;
use crate::repo::ObjectId;
use crate::store::{Record, Store, record};

#[derive(Serialize, Deserialize)]
struct CheckedTree {
    run: String,
}

impl Record for CheckedTree {
    const VERSION: u32 = 1;
}

fn path(store: &Store, tree: ObjectId) -> PathBuf {
    store.path(format!("checked-trees/{tree}.json"))
}

/// Notes that a run's checks passed on exactly this tree.
pub fn record_check_run(store: &Store, tree: ObjectId, run: &str) -> Result<()> {
    Ok(record::write(&path(store, tree), &CheckedTree { run: run.to_owned() })?)
}

pub(super) fn check_run_of(store: &Store, tree: ObjectId) -> Result<Option<String>> {
    Ok(record::read::<CheckedTree>(&path(store, tree))?.map(|found| found.run))
}
