//! Ids. They become file names, so parsing one lets nothing else through.

use super::values::{digest, random_hex};

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("`{0}` is no id; an id is the letters and digits that lanekeeper printed")]
pub struct BadId(String);

macro_rules! id_type {
    ($(#[$meta:meta])* $name:ident, $length:literal) => {
        $(#[$meta])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        #[serde(try_from = "String")]
        pub struct $name(String);

        impl $name {
            /// The id that these fields always give.
            pub fn derived(fields: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
                Self(digest(fields)[..$length].to_owned())
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl std::str::FromStr for $name {
            type Err = BadId;

            fn from_str(text: &str) -> Result<Self, BadId> {
                let id = text.trim();
                let valid = (1..=64).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
                valid.then(|| Self(id.to_ascii_lowercase())).ok_or_else(|| BadId(text.to_owned()))
            }
        }

        impl TryFrom<String> for $name {
            type Error = BadId;

            fn try_from(text: String) -> Result<Self, BadId> {
                text.parse()
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

id_type!(SessionId, 12);
id_type!(RepositoryId, 32);
id_type!(
    /// Names a request, and the grant that approves it.
    RequestId,
    8
);

impl SessionId {
    pub fn random() -> Self {
        Self::derived([random_hex::<16>()])
    }
}
