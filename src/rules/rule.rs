//! A built-in rule, and the words that it is described in.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::names::named_enum;

/// One thing that commands can do. Rules are statics, so they cost nothing at start-up.
#[derive(Debug)]
pub struct Rule {
    /// Stable: grants and the journal store it.
    pub id: &'static str,
    pub tier: Tier,
    pub reach: Reach,
    pub rail: Option<Rail>,
    pub actions: Actions,
    pub loss: Loss,
    pub reason: &'static str,
    pub safer: Option<Safer>,
    /// Lines that match this rule. The tests run each.
    pub examples: &'static [&'static str],
}

/// Another way to the same end.
#[derive(Debug, Clone, Copy)]
pub struct Safer {
    /// One sentence of advice.
    pub advice: &'static str,
    /// A line that follows the advice. The tests show that it is below tier 3.
    pub command: &'static str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "u8", try_from = "u8")]
pub enum Tier {
    ReadOnly,
    Dev,
    System,
    Dangerous,
}

impl Tier {
    pub const ALL: [Self; 4] = [Self::ReadOnly, Self::Dev, Self::System, Self::Dangerous];

    pub fn name(self) -> &'static str {
        match self {
            Self::ReadOnly => "read-only",
            Self::Dev => "dev",
            Self::System => "system",
            Self::Dangerous => "dangerous",
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is no tier; use 0 (read-only), 1 (dev), 2 (system) or 3 (dangerous)")]
pub struct UnknownTier(String);

impl From<Tier> for u8 {
    fn from(tier: Tier) -> Self {
        tier as Self
    }
}

impl TryFrom<u8> for Tier {
    type Error = UnknownTier;

    fn try_from(number: u8) -> Result<Self, UnknownTier> {
        let tier = Self::ALL.get(usize::from(number));
        tier.copied().ok_or_else(|| UnknownTier(number.to_string()))
    }
}

impl std::str::FromStr for Tier {
    type Err = UnknownTier;

    fn from_str(text: &str) -> Result<Self, UnknownTier> {
        let name = text.trim().replace('_', "-");
        let named = |tier: &Self| name == tier.to_string() || name.eq_ignore_ascii_case(tier.name());
        let tier = Self::ALL.into_iter().find(named);
        tier.ok_or_else(|| UnknownTier(text.to_owned()))
    }
}

impl fmt::Display for Tier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        u8::from(*self).fmt(f)
    }
}

/// How far an effect is felt. The modes above `safe` draw their lines here.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reach {
    /// The workspace and temp folders, or nothing at all.
    Workspace,
    /// The workspace repository's branches, stashes and other local history.
    History,
    /// The rest of this machine.
    Machine,
    /// Other hosts, clouds, registries and databases; and whatever cannot be shown to stay on this machine.
    Shared,
}

/// Whether what a rule destroys can be brought back.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Loss {
    /// It destroys nothing.
    None,
    /// A snapshot can save it, when the effect lists its discards.
    Saveable,
    /// No snapshot can help, as with databases and clouds.
    Permanent,
}

/// A line that no mode crosses without an approval.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rail {
    /// Destroying root, home, a system tree, a device or `.git`.
    Foundation,
    ProtectedBranch,
    /// Reading private keys, or sending secrets out.
    Secrets,
    GlobalGitConfig,
    CloudResources,
    /// Switching off lanekeeper, its hooks or its journal.
    Guard,
    /// Acting as the supervisor. For an agent, not even an approval allows it.
    SelfApproval,
}

named_enum! {
    /// A kind of thing that a contract can ask to approve, whatever its tier.
    #[derive(PartialOrd, Ord)]
    "action" enum Action {
        Network = "network",
        SecretAccess = "secret-access",
        OutsideWorkspaceWrite = "outside-workspace-write",
        DestructiveShell = "destructive-shell",
        DependencyChange = "dependency-change",
        SchemaMigration = "schema-migration",
        Deployment = "deployment",
        HighRiskTool = "high-risk-tool",
    }
}

impl Action {
    pub const ALL: [Self; 8] = [
        Self::Network,
        Self::SecretAccess,
        Self::OutsideWorkspaceWrite,
        Self::DestructiveShell,
        Self::DependencyChange,
        Self::SchemaMigration,
        Self::Deployment,
        Self::HighRiskTool,
    ];

    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// A set of actions that can be built in a `const`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Actions(u8);

impl Actions {
    pub const NONE: Self = Self(0);

    #[must_use]
    pub const fn with(self, action: Action) -> Self {
        Self(self.0 | 1 << action as u8)
    }

    #[must_use]
    pub const fn without(self, action: Action) -> Self {
        Self(self.0 & !(1 << action as u8))
    }

    pub const fn contains(self, action: Action) -> bool {
        self.0 & 1 << action as u8 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Action> {
        Action::ALL.into_iter().filter(move |action| self.contains(*action))
    }
}

impl Serialize for Actions {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}
