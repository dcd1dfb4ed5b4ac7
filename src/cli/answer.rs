//! Answering a request with one key, as `watch` and `requests --watch` do.

use std::time::Duration;

use miette::Result;

use super::{Context, approve};
use crate::authority::grant::{DEFAULT_LIFETIME, Extent};
use crate::authority::request::Request;
use crate::lane::remote::Hosts;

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
    pub fn give(self, request: &Request, hosts: &Hosts, context: &Context) -> Result<&'static str> {
        match hosts.holder_of(&request.id) {
            Some(mirror) => {
                context.supervisor()?;
                hosts.output_of(&mirror, &self.words(request.id.as_str()))?;
            }
            None => self.give_here(request, context)?,
        }
        Ok(match self {
            Self::Once | Self::Rule => "Approved.",
            Self::Always => "Approved until it is revoked.",
            Self::Deny(_) => "Denied.",
        })
    }

    fn give_here(&self, request: &Request, context: &Context) -> Result<()> {
        let grant = |extent| approve::approve(context, request, extent, DEFAULT_LIFETIME).map(drop);
        match self {
            Self::Once => grant(Extent::Once),
            Self::Rule => grant(Extent::Rule),
            Self::Always => approve::approve_always(context, request, None).map(drop),
            Self::Deny(reason) => approve::refuse(context, &mut request.clone(), given(reason).map(str::to_owned)),
        }
    }

    /// The command that gives it.
    fn words(&self, id: &str) -> Vec<String> {
        let approve = |flags: &[&str]| ["approve", id, "--yes"].iter().chain(flags).map(ToString::to_string).collect();
        match self {
            Self::Once => approve(&[]),
            Self::Rule => approve(&["--rule"]),
            Self::Always => approve(&["--always"]),
            Self::Deny(reason) => ["deny".to_owned(), id.to_owned()]
                .into_iter()
                .chain(given(reason).map(|it| format!("--reason={it}")))
                .collect(),
        }
    }
}

fn given(reason: &str) -> Option<&str> {
    Some(reason.trim()).filter(|reason| !reason.is_empty())
}
