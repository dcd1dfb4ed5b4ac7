//! `rules`: the built-in rules, listed, searched or shown.

use miette::Result;
use serde::Serialize;

use super::{Exit, ui};
use crate::rules::{self, Actions, Loss, Rail, Reach, Rule, Tier};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  lanekeeper rules docker
  lanekeeper rules --tier 3
  lanekeeper rules git.reset-hard")]
pub struct Args {
    #[command(flatten)]
    format: ui::Format,
    /// Only the rules of this tier
    #[arg(long, value_name = "N")]
    tier: Option<Tier>,
    /// Words to look for in a rule's id, reason and examples. A whole id shows that rule in full
    words: Vec<String>,
}

#[derive(Serialize)]
struct Listed {
    id: &'static str,
    tier: Tier,
    tier_name: &'static str,
    reach: Reach,
    rail: Option<Rail>,
    actions: Actions,
    loss: Loss,
    reason: &'static str,
    safer: Option<Safer>,
    examples: &'static [&'static str],
}

#[derive(Serialize)]
struct Safer {
    advice: &'static str,
    command: &'static str,
}

impl From<&Rule> for Listed {
    fn from(&Rule { id, tier, reach, rail, actions, loss, reason, safer, examples }: &Rule) -> Self {
        let safer = safer.map(|rules::Safer { advice, command }| Safer { advice, command });
        Self { id, tier, tier_name: tier.name(), reach, rail, actions, loss, reason, safer, examples }
    }
}

pub fn run(args: Args) -> Result<Exit> {
    let is_named = |rule: &&Rule| args.words == [rule.id];
    let is_wanted = |rule: &&Rule| {
        let text = [&[rule.id, rule.reason], rule.examples].concat().join("\n").to_lowercase();
        args.tier.is_none_or(|tier| tier == rule.tier)
            && args.words.iter().all(|word| text.contains(&word.to_lowercase()))
    };
    let named = rules::catalog().find(is_named);
    let mut found: Vec<Listed> =
        named.map_or_else(|| rules::catalog().filter(is_wanted).map(Listed::from).collect(), |rule| vec![rule.into()]);
    found.sort_by_key(|rule| rule.id);
    args.format.show(&found, || match &found[..] {
        [] => ui::note("No built-in rule mentions that. `lanekeeper check -- LINE` shows the rules that a line meets."),
        [rule] => show(rule),
        all => ui::table(
            ["tier", "rule", "reason"],
            all.iter().map(|rule| [rule.tier.to_string(), rule.id.into(), rule.reason.into()]),
        ),
    })?;
    Ok(Exit::from(!found.is_empty()))
}

fn show(rule: &Listed) {
    let actions: Vec<_> = rule.actions.iter().map(|action| action.name()).collect();
    let fields = [
        ("Tier", Some(format!("{} ({})", rule.tier, rule.tier_name))),
        ("Reach", name_of(rule.reach)),
        ("Rail", name_of(rule.rail)),
        ("Loss", name_of(rule.loss).filter(|_| rule.loss != Loss::None)),
        ("Actions", (!actions.is_empty()).then(|| actions.join(", "))),
        ("Safer", rule.safer.as_ref().map(|safer| format!("{} `{}`", safer.advice, safer.command))),
    ];
    let examples = rule.examples.iter().map(|example| ("Example", Some((*example).to_owned())));
    ui::line(format!("{}: {}\n{}", rule.id, rule.reason, ui::fields(fields.into_iter().chain(examples))));
}

/// A value's name in JSON.
fn name_of(value: impl Serialize) -> Option<String> {
    Some(serde_json::to_value(value).ok()?.as_str()?.to_owned())
}
