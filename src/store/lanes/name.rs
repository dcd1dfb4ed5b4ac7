//! A lane's name.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::repo::BranchName;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum BadName {
    #[error("a lane's name is up to 100 letters, digits, `-`, `_` and dots, and starts with a letter or digit")]
    Letters,
    #[error("a lane's name cannot be `HEAD`, have `..` in it, or end in a dot or `.lock`, since a branch's cannot")]
    NoBranch,
}

/// Safe as a file's name, as part of a ref's, and as a command's argument.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct LaneName(String);

impl LaneName {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl std::str::FromStr for LaneName {
    type Err = BadName;

    fn from_str(name: &str) -> Result<Self, BadName> {
        let is_plain = name.len() <= 100
            && name.starts_with(char::is_alphanumeric)
            && name.chars().all(|letter| letter.is_alphanumeric() || "-_.".contains(letter));
        match is_plain {
            true if BranchName::new(name).is_valid() => Ok(Self(name.to_owned())),
            true => Err(BadName::NoBranch),
            false => Err(BadName::Letters),
        }
    }
}

impl TryFrom<String> for LaneName {
    type Error = BadName;

    fn try_from(name: String) -> Result<Self, BadName> {
        name.parse()
    }
}

impl fmt::Display for LaneName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
