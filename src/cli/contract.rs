//! `contract show`: the contract in force.

use miette::Result;
use serde_json::{Value, json};

use super::{Context, Exit, ui};
use crate::policy::Policy;
use crate::policy::contract::{Check, CheckKind, Scope};
use crate::store::{Session, SessionId};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    format: ui::Format,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show a session's contract, or the one that a new session would get here
    Show {
        /// The session [default: the caller's]
        #[arg(long, value_name = "ID")]
        session: Option<SessionId>,
    },
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let Command::Show { session } = args.command;
    let policy = match session {
        Some(id) => Session::get(&context.store, &id)?.policy,
        None => context.policy()?,
    };
    args.format.show(&report(&policy), || ui::line(describe(&policy)))?;
    Ok(Exit::Yes)
}

/// Every field, set or not.
pub fn report(policy: &Policy) -> Value {
    let of = |config: &crate::policy::Config| {
        let contract = &config.contract;
        json!({
            "id": contract.id, "title": contract.title(), "objective": contract.objective,
            "type": contract.kind, "risk": contract.risk, "mode": config.mode(), "scope": contract.scope,
            "tools": contract.tools, "verify": contract.verify, "approve": contract.approve, "trust": contract.trust,
            "closeout": contract.closeout, "mission": contract.mission, "task": contract.task, "parent": contract.parent,
        })
    };
    let mut report = of(&policy.config);
    report["untrusted"] = json!(policy.untrusted.as_deref().map(of));
    report["inherited"] = policy.inherited.iter().map(of).collect();
    report
}

pub fn describe(policy: &Policy) -> String {
    let contract = policy.contract();
    let list = |items: Vec<String>| (!items.is_empty()).then(|| items.join(", "));
    let chosen = |choices: &[(bool, &str)]| {
        choices.iter().filter(|(on, _)| *on).map(|(_, name)| (*name).to_owned()).collect::<Vec<_>>()
    };
    let scope = match &contract.scope {
        Scope::Root(root) => root.display().to_string(),
        named => json!(named).as_str().unwrap_or_default().to_owned(),
    };
    let (trust, closeout) = (&contract.trust, &contract.closeout);
    let mut owed = chosen(&[
        (closeout.summary, "a summary"),
        (closeout.checks, "passed checks"),
        (closeout.evidence, "an evidence packet"),
    ]);
    owed.extend(closeout.criteria.iter().cloned());
    let head = [
        ("id", contract.id.clone()),
        ("title", contract.title()),
        ("objective", contract.objective.clone().filter(|objective| Some(objective) != contract.title().as_ref())),
        ("type", Some(contract.kind.to_string())),
        ("risk", Some(contract.risk.to_string())),
        ("mode", Some(policy.mode().to_string())),
        ("scope", Some(scope)),
        ("mission", contract.mission.clone()),
        ("task", contract.task.clone()),
        ("parent", contract.parent.clone()),
        ("only tools", list(contract.tools.allow.clone())),
        ("denied tools", list(contract.tools.deny.clone())),
        ("approve", list(contract.approve.iter().map(|asked| asked.action.name().to_owned()).collect())),
        (
            "trust",
            list(chosen(&[
                (!trust.external_context, "no network reads"),
                (!trust.durable_memory, "no writes to instruction files"),
                (trust.low_trust_requires_review, "review after network reads"),
            ])),
        ),
        ("closeout", list(owed)),
        (
            "untrusted",
            policy
                .untrusted
                .as_ref()
                .map(|_| "the repository's config only tightens this; see `lanekeeper trust`".to_owned()),
        ),
        (
            "bound by",
            list(policy.inherited.iter().map(|config| format!("a parent in mode {}", config.mode())).collect()),
        ),
    ];
    ui::fields(head.into_iter().chain(contract.verify.iter().map(|each| ("verify", Some(check(each))))))
}

fn check(check: &Check) -> String {
    let what = match &check.kind {
        CheckKind::Manual(what) => format!("sign-off: {what}"),
        kind => kind.to_string(),
    };
    if check.required { what } else { what + " (optional)" }
}
