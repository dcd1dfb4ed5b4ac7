//! What an approval is bound to.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::authority::{Session, SessionId};
use crate::policy::Policy;
use crate::rules::{Rail, Tier};
use crate::store::{self, RawPath};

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
        Self {
            session: session.map(|session| session.id.clone()),
            agent: session.and_then(|session| session.agent.name.clone()),
            mission: policy.contract().mission.clone(),
            task: policy.contract().task.clone(),
            policy: store::digest(serde_json::to_vec(policy)),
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
    /// The object ids that it acts on, by the name that `Resource` gives each.
    pub resources: BTreeMap<String, String>,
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

/// Something with an object id that an effect acts on.
pub enum Resource<'a> {
    /// A checkout's HEAD.
    Checkout(&'a str),
    Revision(&'a str),
    /// What is pushed to a remote's ref. `*` is any ref.
    Push {
        remote: &'a str,
        name: &'a str,
    },
}

const PUSH: &str = "push ";

impl Resource<'_> {
    pub fn name(&self) -> String {
        match self {
            Self::Checkout(path) => format!("checkout {path}"),
            Self::Revision(revision) => format!("revision {revision}"),
            Self::Push { remote, name } => format!("{PUSH}{remote} {name}"),
        }
    }
}

impl StoppedEffect {
    /// What makes two requests the same one.
    pub(in crate::authority) fn identity(&self) -> impl Serialize + PartialEq {
        (&self.rule, &self.operation, self.rail, &self.resources)
    }

    /// Whether approving `self` weighed all the danger in `other`.
    pub(super) fn outweighs(&self, other: &Self) -> bool {
        other.tier <= self.tier && (other.rail.is_none() || other.rail == self.rail)
    }

    pub(super) fn pushes(&self) -> bool {
        self.resources.keys().any(|name| name.starts_with(PUSH))
    }
}

/// Whether `granted` has the same ids for all that `wanted` pushes, or for its checkout if it pushes nothing.
///
/// A git hook is told refs, not a command, so this is how its view is matched with a shim's.
pub(super) fn contains(granted: &BTreeMap<String, String>, wanted: &StoppedEffect) -> bool {
    let kind = if wanted.pushes() { PUSH } else { "checkout " };
    let mut relevant = wanted.resources.iter().filter(|(name, _)| name.starts_with(kind)).peekable();
    let any_ref =
        |name: &str| name.rsplit_once(' ').is_some_and(|(remote, _)| granted.contains_key(&format!("{remote} *")));
    relevant.peek().is_some() && relevant.all(|(name, id)| granted.get(name) == Some(id) || any_ref(name))
}
