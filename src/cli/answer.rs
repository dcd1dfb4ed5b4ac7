//! Answering a request with one key, as `watch` and `requests --watch` do.

use std::time::Duration;

use miette::Result;

use super::{Context, approve};
use crate::authority::grant::{DEFAULT_LIFETIME, Extent};
use crate::authority::request::Request;

/// A key that comes sooner than this after a question was typed for something else.
pub const READING_TIME: Duration = Duration::from_millis(400);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Answer {
    Once,
    Rule,
    Always,
    /// With what the agent is told.
    Deny(String),
}

impl Answer {
    pub fn of_key(key: char) -> Option<Self> {
        match key.to_ascii_lowercase() {
            'y' | 'a' => Some(Self::Once),
            'r' => Some(Self::Rule),
            // No letter, so that no stray word can give it.
            '!' => Some(Self::Always),
            'n' | 'd' => Some(Self::Deny(String::new())),
            _ => None,
        }
    }

    /// Returns what has been done, in words.
    pub fn give(self, request: &Request, context: &Context) -> Result<&'static str> {
        let grant = |extent| approve::approve(context, request, extent, DEFAULT_LIFETIME).map(|_| "Approved.");
        match self {
            Self::Once => grant(Extent::Once),
            Self::Rule => grant(Extent::Rule),
            Self::Always => approve::approve_always(context, request, None).map(|_| "Approved until it is revoked."),
            Self::Deny(reason) => {
                let reason = Some(reason.trim().to_owned()).filter(|reason| !reason.is_empty());
                approve::refuse(context, &mut request.clone(), reason).map(|()| "Denied.")
            }
        }
    }
}
