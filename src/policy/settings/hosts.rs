//! The `[hosts.NAME]` tables, and the name by which a host is asked for.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{CommandLine, Span};
use crate::names::normal;

/// An ssh destination, or a name in the user's config. It can never pass for an option.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct HostName(String);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Hosts(BTreeMap<String, Host>);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Host {
    /// It takes one shell line as its last argument. Without it, the host's name goes to ssh.
    pub command: Option<CommandLine>,
    /// The folder there that holds repositories and their lanes.
    pub root: Option<PathBuf>,
    /// Whether the ignored files that `.worktreeinclude` lists may go there.
    pub worktreeinclude: bool,
    /// How long it may be silent before a listing calls it unreachable.
    pub timeout: Option<Span>,
}

impl Hosts {
    /// One that the config does not name has the defaults.
    pub fn get(&self, name: &HostName) -> Host {
        let found = self.0.iter().find(|(key, _)| normal(key) == normal(&name.0));
        found.map(|(_, host)| host.clone()).unwrap_or_default()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl HostName {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// ssh hands a destination to a shell in `ProxyCommand` and `Match exec`, so only plain ones go to it.
    pub fn is_ssh_destination(&self) -> bool {
        self.0.chars().all(|letter| letter.is_alphanumeric() || "@.-_:/%+[]".contains(letter))
    }
}

impl std::str::FromStr for HostName {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let name = name.trim();
        match name.is_empty() || name.starts_with('-') || name.contains(char::is_control) {
            true => Err("a host is an ssh destination such as me@box, or a name under [hosts] in your config"),
            false => Ok(Self(name.to_owned())),
        }
    }
}

impl TryFrom<String> for HostName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        name.parse()
    }
}

impl fmt::Display for HostName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
