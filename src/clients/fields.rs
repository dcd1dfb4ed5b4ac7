//! The fields of a payload, and what can be wrong with them.

use std::io;

use serde_json::{Map, Value};

/// Room for any file that a model could write in one call.
pub const MAX_BYTES: u64 = 16 << 20;
/// A small value takes fifty times its text in memory, and a hook that runs out of it gives no answer.
const MAX_VALUES: usize = 300_000;

#[derive(Debug, thiserror::Error)]
pub enum BadPayload {
    #[error("it cannot be read ({0})")]
    Unreadable(#[from] io::Error),
    #[error("it is larger than {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    #[error("it holds more than {MAX_VALUES} values")]
    TooMany,
    #[error("it is not JSON ({0})")]
    NotJson(#[from] serde_json::Error),
    #[error("it is not a JSON object")]
    NotAnObject,
    #[error("it has no `{0}`")]
    Missing(&'static str),
    #[error("its `{0}` is not text")]
    NotText(&'static str),
}

pub type Result<T> = std::result::Result<T, BadPayload>;

pub fn parse(json: &[u8]) -> Result<Value> {
    let (mut in_string, mut is_escaped) = (false, false);
    let starts_value = |byte: &&u8| {
        in_string ^= **byte == b'"' && !is_escaped;
        is_escaped = **byte == b'\\' && !is_escaped;
        !in_string && b",[{".contains(byte)
    };
    if json.len() > MAX_VALUES && json.iter().filter(starts_value).count() > MAX_VALUES {
        return Err(BadPayload::TooMany);
    }
    Ok(serde_json::from_slice(json)?)
}

/// A JSON object, whose values are asked for by a list of names. The first is the one that errors use.
#[derive(Clone, Copy)]
pub struct Fields<'a>(pub &'a Map<String, Value>);

impl<'a> Fields<'a> {
    /// Null and the empty string count as absent.
    pub fn get(self, names: &[&str]) -> Option<&'a Value> {
        names.iter().filter_map(|name| self.0.get(*name)).find(|value| !value.is_null() && *value != "")
    }

    pub fn text(self, names: &[&'static str]) -> Result<Option<&'a str>> {
        self.get(names).map(|value| value.as_str().ok_or(BadPayload::NotText(names[0]))).transpose()
    }

    pub fn required(self, names: &[&'static str]) -> Result<&'a str> {
        self.text(names)?.ok_or(BadPayload::Missing(names[0]))
    }

    /// An id or a name. No verdict depends on one, so an odd one is dropped and not refused.
    pub fn label(self, names: &[&str]) -> Option<String> {
        label(self.get(names)?.as_str()?)
    }
}

pub fn label(text: &str) -> Option<String> {
    (!text.is_empty() && text.len() <= 512 && !text.contains(char::is_control)).then(|| text.to_owned())
}
