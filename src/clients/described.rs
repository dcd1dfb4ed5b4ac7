//! The described clients that this process knows.
//!
//! Rules and paths ask for every client from places that have no config at hand, so they are kept beside the table.

use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock, PoisonError};

use super::description::{ClientName, Description};
use super::spec::ClientSpec;

pub type Descriptions = BTreeMap<ClientName, Description>;

static KNOWN: OnceLock<Vec<ClientSpec>> = OnceLock::new();

/// Only a process's first call counts, so nobody whom `run` serves can add a client to it.
pub fn adopt(descriptions: &Descriptions) {
    KNOWN.get_or_init(|| descriptions.iter().map(|(name, description)| description.spec(name)).collect());
}

pub(super) fn specs() -> &'static [ClientSpec] {
    KNOWN.get().map_or(&[], Vec::as_slice)
}

/// For a client that a record names, whose description has not been read yet, or has been removed.
pub(super) fn by_name_alone(name: ClientName) -> &'static ClientSpec {
    static MADE: Mutex<BTreeMap<ClientName, &'static ClientSpec>> = Mutex::new(BTreeMap::new());
    let mut made = MADE.lock().unwrap_or_else(PoisonError::into_inner);
    made.entry(name).or_insert_with_key(|name| Box::leak(Box::new(name.bare_spec())))
}
