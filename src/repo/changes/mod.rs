//! What differs between HEAD, the index and the files, and putting such differences back.
//!
//! Real git answers, so that every ref format, index format and filter behaves as it does for the user.

mod history;
mod index;
mod objects;
mod status;

use bstr::{BString, ByteSlice};
pub use history::{Reach, StashEntry};
pub use index::{Index, Mark, Staged};
use serde::{Deserialize, Serialize};
pub use status::{Change, Paths};

use super::{Doing, ObjectId, Result};

/// An object id that is stored as hex.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Oid(pub ObjectId);

impl Oid {
    fn parse(hex: &[u8]) -> Result<Self> {
        ObjectId::from_hex(hex.trim()).map(Self).doing("read an object id")
    }

    pub fn short(self) -> String {
        self.0.to_hex_with_len(7).to_string()
    }
}

impl std::fmt::Display for Oid {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl From<Oid> for String {
    fn from(id: Oid) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for Oid {
    type Error = super::Error;

    fn try_from(hex: String) -> Result<Self> {
        Self::parse(hex.as_bytes())
    }
}

/// What a tree or the index has at a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    pub mode: u32,
    pub id: Oid,
}

impl Version {
    /// `None` for the mode of zeros by which git says that there is nothing.
    fn parse(mode: &[u8], id: &[u8]) -> Result<Option<Self>> {
        let mode = u32::from_str_radix(&mode.to_str_lossy(), 8).doing("read a file mode")?;
        Ok(Some(Self { mode, id: Oid::parse(id)? }).filter(|_| mode != 0))
    }

    pub fn is_submodule(self) -> bool {
        self.mode == 0o160_000
    }

    pub fn is_file(self) -> bool {
        self.mode & 0o170_000 == 0o100_000
    }
}

/// The records of output that `-z` has ended with NULs.
fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|record| !record.is_empty())
}

/// Exactly `N` fields, of which the last may hold spaces.
fn fields<const N: usize>(record: &[u8]) -> Result<[&[u8]; N]> {
    let fields: Vec<_> = record.splitn(N, |byte| *byte == b' ').collect();
    fields.try_into().map_err(|_| format!("`{}` has too few fields", record.as_bstr())).doing("read git's answer")
}

fn with_nuls<'a>(paths: impl IntoIterator<Item = &'a BString>) -> Vec<u8> {
    paths.into_iter().flat_map(|path| path.iter().copied().chain([0])).collect()
}
