//! The result of judging a line.

use std::fmt;

use serde::Serialize;

use super::{Allowance, Mode};
use crate::names::named_enum;
use crate::rules::{Action, Actions, Loss, Rail, Tier};

named_enum! {
    /// Ordered from the most lenient to the strictest.
    #[derive(PartialOrd, Ord)]
    "decision" enum Decision {
        Allow = "allow",
        Escalate = "escalate",
        Deny = "deny",
    }
}

#[derive(Debug, Clone, Serialize)]
#[must_use]
pub struct Verdict {
    pub tier: Tier,
    pub tier_name: &'static str,
    pub decision: Decision,
    /// The tier up to which the mode runs this line's effects.
    pub authorized: Tier,
    /// How many tiers the line is above that.
    pub missing: u8,
    pub parsed: bool,
    pub mode: Mode,
    pub findings: Vec<Finding>,
    /// The tier up to which the policy runs everything.
    #[serde(skip)]
    usual: Tier,
}

impl Verdict {
    /// Network reads are tier 0, but a contract can ask whether a session made any.
    pub fn needs_no_record(&self) -> bool {
        let reads_network = self.findings.iter().any(|finding| finding.actions.contains(crate::rules::Action::Network));
        (self.tier, self.decision) == (Tier::ReadOnly, Decision::Allow) && !reads_network
    }

    pub(super) fn new(findings: Vec<Finding>, mode: Mode, usual: Tier, parsed: bool) -> Self {
        let tier = findings.iter().map(|finding| finding.tier).max().unwrap_or(Tier::ReadOnly);
        let short = findings.iter().filter(|finding| finding.tier > finding.authorized);
        let authorized = short.map(|finding| finding.authorized).min().unwrap_or(tier.max(usual));
        Self {
            tier,
            tier_name: tier.name(),
            decision: findings.iter().map(|finding| finding.decision).max().unwrap_or(Decision::Allow),
            authorized,
            missing: u8::from(tier).saturating_sub(authorized.into()),
            parsed,
            mode,
            findings,
            usual,
        }
    }

    /// Takes the id of a standing grant, or none, for each finding that stops the line, and allows those that have one.
    pub fn with_grants(mut self, grants: impl Iterator<Item = Option<String>>) -> Self {
        let stopped = self.findings.iter_mut().filter(|finding| finding.decision != Decision::Allow);
        for (finding, grant) in
            stopped.zip(grants).filter(|(it, grant)| it.decision == Decision::Escalate && grant.is_some())
        {
            (finding.decision, finding.objection, finding.authorized) = (Decision::Allow, None, finding.tier);
            finding.grant = grant;
        }
        Self::new(self.findings, self.mode, self.usual, self.parsed)
    }

    /// The findings that stop the line.
    pub fn stopped(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.decision != Decision::Allow)
    }
}

/// One rule's match, and the decision on it.
#[derive(Debug, Clone, Serialize)]
pub struct Finding {
    pub rule: String,
    pub tier: Tier,
    pub decision: Decision,
    pub command: String,
    pub reason: String,
    pub detail: Option<String>,
    pub safer: Option<String>,
    pub rail: Option<Rail>,
    pub actions: Actions,
    pub loss: Loss,
    /// Why it is stopped.
    pub objection: Option<Objection>,
    /// The allowance that lets it run or, if it is stopped, that would.
    pub allowance: Option<Allowance>,
    /// The standing grant that lets it run.
    pub grant: Option<String>,
    /// The step of the reading that it is about, and the effect of that step, unless it is about the whole step.
    #[serde(skip)]
    pub source: (usize, Option<usize>),
    #[serde(skip)]
    pub(super) authorized: Tier,
}

/// The setting that holds a session to its tier.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Limit {
    Mode(Mode),
    Tier,
    MaxTier,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Objection {
    /// Its tier is above what the session runs.
    Tier {
        limit: Limit,
        authorized: Tier,
    },
    Rail(Rail),
    /// It reaches outside the session's lane. The text says where.
    OutsideLane(String),
    Tool(String),
    Action {
        action: Action,
        reason: Option<String>,
    },
    ExternalContext,
    DurableMemory,
    /// The command itself needs a person's word. The text says why.
    Review(String),
}

impl fmt::Display for Objection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tier { limit, authorized } => match limit {
                Limit::Mode(mode) => write!(f, "Mode {mode} runs this only up to tier {authorized}."),
                Limit::Tier => write!(f, "`--tier`, or the config's `tier`, authorises only up to tier {authorized}."),
                Limit::MaxTier => write!(f, "The config's `max_tier` caps every mode at tier {authorized}."),
            },
            Self::Rail(Rail::SelfApproval) => write!(f, "Only the supervisor may do this, from outside every session."),
            Self::Rail(Rail::ProtectedBranch) => write!(f, "The branch is protected, so no mode runs this unasked."),
            Self::Rail(_) => write!(f, "This crosses a rail, so no mode runs it unasked."),
            Self::OutsideLane(text) | Self::Review(text) => f.write_str(text),
            Self::Tool(name) => write!(f, "The contract does not allow the tool `{name}`."),
            Self::Action { action, reason: None } => write!(f, "The contract asks to approve each {action}."),
            Self::Action { action, reason: Some(reason) } => {
                write!(f, "The contract asks to approve each {action}: {reason}")
            }
            Self::ExternalContext => write!(f, "The contract does not allow reading from the network."),
            Self::DurableMemory => write!(f, "The contract does not allow writing agents' instruction files."),
        }
    }
}

impl Serialize for Objection {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
