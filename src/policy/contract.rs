//! A contract: what a session or lane is for, and what it owes.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Mode;
use super::lenient::{TextOr, is_default};
use crate::names::{UnknownName, named_enum, normal};
use crate::rules::Action;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Contract {
    #[serde(skip_serializing_if = "is_default")]
    pub id: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub objective: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    title: Option<String>,
    #[serde(rename = "type")]
    pub kind: Kind,
    pub risk: Risk,
    /// Moved to the config's own `mode` as soon as the layer is laid in.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) mode: Option<Mode>,
    pub scope: Scope,
    pub tools: Tools,
    pub verify: Vec<Check>,
    pub approve: Vec<Approval>,
    pub trust: TrustTerms,
    pub closeout: Closeout,
    #[serde(skip_serializing_if = "is_default")]
    pub mission: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub task: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub parent: Option<String>,
}

impl Contract {
    pub fn title(&self) -> Option<String> {
        let first_line = || Some(self.objective.as_ref()?.lines().next()?.trim().chars().take(80).collect());
        self.title.clone().or_else(first_line)
    }
}

named_enum! {
    #[derive(Default)]
    "contract type" enum Kind {
        #[default]
        AdHoc = "ad-hoc" | "adhoc",
        CodeChange = "code-change",
        Investigation = "investigation",
        Review = "review",
        Planning = "planning",
        Documentation = "documentation",
        Verification = "verification",
        Orchestration = "orchestration",
    }
}

named_enum! {
    #[derive(Default)]
    "risk" enum Risk {
        Low = "low",
        Medium = "medium",
        High = "high",
        Critical = "critical",
        #[default]
        Unknown = "unknown",
    }
}

/// What counts as the workspace.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", try_from = "TextOr<Root>")]
pub enum Scope {
    CurrentDirectory,
    /// The checkout that the session starts in.
    #[default]
    Worktree,
    /// The repository's main checkout. A lane's session stays in its lane all the same.
    Repository,
    /// A folder, relative to the top of the checkout.
    Root(PathBuf),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Root {
    root: PathBuf,
}

impl TryFrom<TextOr<Root>> for Scope {
    type Error = UnknownName;

    fn try_from(written: TextOr<Root>) -> Result<Self, UnknownName> {
        let name = match written {
            TextOr::Table(Root { root }) => return Ok(Self::Root(root)),
            TextOr::Text(name) => name,
        };
        match &*normal(&name) {
            "current-directory" | "cwd" => Ok(Self::CurrentDirectory),
            "worktree" => Ok(Self::Worktree),
            "repository" | "repo" => Ok(Self::Repository),
            _ if name.contains('/') => Ok(Self::Root(name.into())),
            _ => {
                let known = ["current-directory", "worktree", "repository", "{ root = \"PATH\" }"];
                Err(UnknownName { kind: "scope", name, known: known.map(String::from).into() })
            }
        }
    }
}

/// Programs and clients' tools, by lower-case name.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tools {
    #[serde(deserialize_with = "tool_names")]
    pub allow: Vec<String>,
    #[serde(deserialize_with = "tool_names")]
    pub deny: Vec<String>,
}

fn tool_names<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let names = Vec::<String>::deserialize(deserializer)?;
    Ok(names.iter().map(|name| name.trim().to_lowercase()).filter(|name| !name.is_empty()).collect())
}

/// Something that a lane's work must pass before it lands.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "TextOr<WrittenCheck>")]
pub struct Check {
    #[serde(skip_serializing_if = "is_default")]
    pub name: Option<String>,
    pub required: bool,
    #[serde(flatten)]
    pub kind: CheckKind,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckKind {
    /// A shell line that must exit 0.
    Command(String),
    Diff(DiffLimits),
    Policy(PolicyCheck),
    /// What a person must sign off.
    Manual(String),
}

impl fmt::Display for CheckKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Command(text) | Self::Manual(text) => f.write_str(text),
            Self::Diff(limits) => {
                let sizes = [(limits.max_files, "files"), (limits.max_lines, "lines")];
                let sizes = sizes.into_iter().filter_map(|(limit, unit)| Some(format!("{} {unit}", limit?)));
                write!(f, "diff within {}", limits.paths.iter().cloned().chain(sizes).collect::<Vec<_>>().join(", "))
            }
            Self::Policy(policy) => policy.fmt(f),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DiffLimits {
    /// Patterns or folders that the changed paths must be in. Empty allows all.
    pub paths: Vec<String>,
    pub max_files: Option<u64>,
    pub max_lines: Option<u64>,
}

named_enum! {
    "policy check" enum PolicyCheck {
        CleanJournal = "clean-journal",
        ValidSeals = "valid-seals",
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct WrittenCheck {
    name: Option<String>,
    required: Option<bool>,
    command: Option<String>,
    diff: Option<DiffLimits>,
    policy: Option<PolicyCheck>,
    manual: Option<String>,
}

impl TryFrom<TextOr<WrittenCheck>> for Check {
    type Error = &'static str;

    fn try_from(written: TextOr<WrittenCheck>) -> Result<Self, Self::Error> {
        let WrittenCheck { name, required, command, diff, policy, manual } = match written {
            TextOr::Text(command) => WrittenCheck { command: Some(command), ..WrittenCheck::default() },
            TextOr::Table(table) => table,
        };
        let kind = match (command, diff, policy, manual) {
            (Some(command), None, None, None) if command.is_empty() => return Err("a check's command is empty"),
            (Some(command), None, None, None) => CheckKind::Command(command),
            (None, Some(limits), None, None) => CheckKind::Diff(limits),
            (None, None, Some(policy), None) => CheckKind::Policy(policy),
            (None, None, None, Some(what)) => CheckKind::Manual(what),
            _ => return Err("a check needs exactly one of `command`, `diff`, `policy` and `manual`"),
        };
        Ok(Self { name, required: required.unwrap_or(true), kind })
    }
}

/// An action that escalates whatever its tier.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "TextOr<WrittenApproval>")]
pub struct Approval {
    pub action: Action,
    pub reason: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenApproval {
    action: Action,
    reason: Option<String>,
}

impl TryFrom<TextOr<WrittenApproval>> for Approval {
    type Error = UnknownName;

    fn try_from(written: TextOr<WrittenApproval>) -> Result<Self, UnknownName> {
        Ok(match written {
            TextOr::Text(name) => Self { action: name.parse()?, reason: None },
            TextOr::Table(table) => Self { action: table.action, reason: table.reason },
        })
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TrustTerms {
    /// Whether the agent may read from the network.
    pub external_context: bool,
    /// Whether it may write the files that later agents read as instructions.
    pub durable_memory: bool,
    /// Whether work from a session that read the network needs a sign-off to integrate.
    pub low_trust_requires_review: bool,
}

impl Default for TrustTerms {
    fn default() -> Self {
        Self { external_context: true, durable_memory: true, low_trust_requires_review: false }
    }
}

/// What `lane close` needs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Closeout {
    pub summary: bool,
    /// No required check is unresolved.
    pub checks: bool,
    pub evidence: bool,
    pub criteria: Vec<String>,
}

impl Default for Closeout {
    fn default() -> Self {
        Self { summary: true, checks: true, evidence: false, criteria: Vec::new() }
    }
}
