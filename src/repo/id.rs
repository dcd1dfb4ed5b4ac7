//! Object ids, and what a tree or the index has at a path.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::error::{Doing, Error, Result};

/// It is stored as hex, which gix's own type would not be.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct ObjectId(pub(super) gix::ObjectId);

impl ObjectId {
    /// Space around the digits, such as the end of a line of git's, is passed over.
    pub fn from_hex(hex: &[u8]) -> Result<Self> {
        gix::ObjectId::from_hex(hex.trim_ascii()).map(Self).doing("read an object id")
    }

    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_bytes()
    }

    /// Whether it is the zeros by which git says that there is no object.
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// The zeros of the same length.
    pub fn null(self) -> Self {
        Self(self.0.kind().null())
    }

    pub fn short(self) -> String {
        self.to_hex_with_len(7)
    }

    pub fn to_hex_with_len(self, digits: usize) -> String {
        self.0.to_hex_with_len(digits).to_string()
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl From<gix::Id<'_>> for ObjectId {
    fn from(id: gix::Id<'_>) -> Self {
        Self(id.detach())
    }
}

impl From<ObjectId> for String {
    fn from(id: ObjectId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for ObjectId {
    type Error = Error;

    fn try_from(hex: String) -> Result<Self> {
        Self::from_hex(hex.as_bytes())
    }
}

/// What a tree or the index has at a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    /// One of the modes that git writes today.
    pub mode: u32,
    pub id: ObjectId,
}

impl Version {
    pub(super) const FOLDER: u32 = 0o040_000;
    pub(super) const FILE: u32 = 0o100_644;
    pub(super) const PROGRAM: u32 = 0o100_755;
    pub(super) const LINK: u32 = 0o120_000;
    pub(super) const SUBMODULE: u32 = 0o160_000;

    pub fn is_submodule(self) -> bool {
        self.mode == Self::SUBMODULE
    }

    pub fn is_file(self) -> bool {
        self.mode & 0o170_000 == 0o100_000
    }

    pub fn is_folder(self) -> bool {
        self.mode == Self::FOLDER
    }
}
