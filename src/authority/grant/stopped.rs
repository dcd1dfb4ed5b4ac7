//! What an approval is bound to.

use serde::{Deserialize, Serialize};

use super::Resources;
use crate::policy::{Allowance, Policy};
use crate::rules::{Rail, Tier};
use crate::store::{self, RawPath, Session, SessionId};

/// Who asks, and under what terms. A grant is void for any other.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subject {
    /// `None` for a person's own shell.
    pub session: Option<SessionId>,
    pub agent: Option<String>,
    pub mission: Option<String>,
    pub task: Option<String>,
    /// A hash of the policy.
    pub policy: String,
    pub workspace: RawPath,
}

impl Subject {
    pub fn new(session: Option<&Session>, policy: &Policy, workspace: RawPath) -> Self {
        // JSON cannot hold a path that is not UTF-8, and such a policy must still differ from every other.
        let text = serde_json::to_string(policy).unwrap_or_else(|_| format!("{policy:?}"));
        Self {
            session: session.map(|session| session.id.clone()),
            agent: session.and_then(|session| session.agent.name.clone()),
            mission: policy.contract().mission.clone(),
            task: policy.contract().task.clone(),
            policy: store::digest([text]),
            workspace,
        }
    }
}

/// One stopped effect.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StoppedEffect {
    pub rule: String,
    pub tier: Tier,
    pub rail: Option<Rail>,
    /// Whether its tier is all that stops it.
    pub for_tier_only: bool,
    /// The step, without its secrets.
    pub command: String,
    pub reason: String,
    /// A hash of the exact arguments, directory and targets.
    pub operation: String,
    /// What `operation` was made from. Only the door that read the step has it.
    #[serde(skip)]
    pub invocation: Invocation,
    pub program: Option<String>,
    pub precision: Precision,
    pub resources: Resources,
    /// Where its arguments are late, a hash of its whole line, since its own words do not tell it from others.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<String>,
    /// A hash of its arguments and paths that is the same in each checkout. `None` where its arguments are late.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub anywhere: Option<String>,
    /// A hash of the variables that its line exports to it. `None` at a door that sees no line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variables: Option<String>,
    /// The allowance that would cover it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub allowance: Option<Allowance>,
}

/// A step, apart from the rule that it matched.
#[derive(Debug, Clone, Default)]
pub struct Invocation {
    /// A hash of its arguments.
    pub words: String,
    /// A hash of its directory and targets.
    pub paths: String,
}

impl Invocation {
    pub fn operation(&self, rule: &str) -> String {
        store::digest([rule, &self.words, &self.paths])
    }
}

/// How much of an effect is known where it was stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Precision {
    Exact,
    /// An earlier step of the line makes its object ids, so they bind at the first door that sees them.
    LateIds,
    /// Only running the line reveals its arguments.
    LateArguments,
}

impl StoppedEffect {
    /// What makes two requests the same one.
    pub(in crate::authority) fn identity(&self) -> impl Serialize + PartialEq {
        (
            &self.rule,
            self.line.as_ref().unwrap_or(&self.operation),
            self.rail,
            self.precision,
            &self.resources,
            &self.variables,
        )
    }

    /// `KUBECONFIG=dev` and `KUBECONFIG=prod` make two commands of the same words.
    pub(super) fn has_variables_of(&self, other: &Self) -> bool {
        self.variables.as_ref().zip(other.variables.as_ref()).is_none_or(|(own, others)| own == others)
    }

    /// Whether a lasting approval of `self` may stand for `other`, which must have no objection that `self` lacked.
    pub(super) fn stands_for(&self, other: &Self) -> bool {
        self.outweighs(other) && (other.for_tier_only || !self.for_tier_only)
    }

    /// Whether approving `self` weighed all the danger in `other`.
    pub(super) fn outweighs(&self, other: &Self) -> bool {
        other.tier <= self.tier && (other.rail.is_none() || other.rail == self.rail)
    }
}
