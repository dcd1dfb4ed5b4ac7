//! What the index holds of a commit.

use serde::Serialize;

use crate::provenance::{Field, Status};

/// The fields that commits can be found by.
pub const SEARCHABLE: [Field; 5] = [Field::Name, Field::Model, Field::Session, Field::Mission, Field::Task];

#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Lines {
    pub added: u32,
    pub removed: u32,
}

/// One commit that has agent trailers, or that was asked about by name.
#[derive(Serialize)]
pub struct Attribution {
    pub commit: String,
    pub status: Status,
    /// Whether the claims are facts.
    pub verified: bool,
    pub subject: String,
    pub author: String,
    #[serde(flatten)]
    pub claims: serde_json::Map<String, serde_json::Value>,
    #[serde(flatten)]
    pub lines: Lines,
}

impl Attribution {
    pub fn claim(&self, field: Field) -> Option<String> {
        self.claims.get(field.label())?.as_str().map(str::to_owned)
    }
}
