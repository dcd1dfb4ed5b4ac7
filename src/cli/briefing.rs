//! What an agent is told at its session's start.

use crate::policy::{Allowance, Config, Mode, Policy};
use crate::rules::Tier;
use crate::store::Session;

pub fn of(session: &Session) -> String {
    let (policy, workspace) = (&session.policy, session.workspace.display());
    let place = match &session.lane {
        Some(lane) => format!(
            "You are in lane {}, at {workspace}. Leave the repository's other checkouts and branches alone.",
            lane.name
        ),
        None if session.repository.is_some() => format!("You are in the checkout at {workspace}, and in no lane."),
        None => format!("You are in the folder {workspace}."),
    };
    let sandbox = if session.sandbox.is_some() { " A sandbox keeps your writes there." } else { "" };
    let rest = match policy.asks() {
        true => {
            "Anything else is stopped, with a request id for a person to approve. Do not work around a stop: pass it \
             on, run `lanekeeper wait ID`, then run the same command again."
        }
        false => "Anything else is denied, and no approval can change that.",
    };
    let rewind = match policy.config.snapshots.timeline && session.repository.is_some() {
        true => "`lanekeeper timeline` lists earlier states, and `lanekeeper undo --to ID [PATH]` restores one",
        false => "`lanekeeper snapshots` lists what commands have discarded, and `lanekeeper undo PATH` restores it",
    };
    format!(
        "lanekeeper guards this session. {place}{sandbox}\n\
         In mode {}, these run unasked: {}. `lanekeeper check -- LINE` says what a line would meet.\n\
         {rest}\n\
         To rewind, {rewind}.",
        policy.mode(),
        unasked(session),
    )
}

fn unasked(session: &Session) -> String {
    let policy = &session.policy;
    let lacks_lane = session.lane.is_none() && policy.configs().any(|config| config.mode() == Mode::WorktreeAuto);
    let by_tier = match policy.usual_tier() {
        _ if lacks_lane => return "reading, and changes only in a worktree that you started in".to_owned(),
        Tier::ReadOnly => return "reading".to_owned(),
        Tier::Dev => "reading, and edits, builds, tests and commits in that folder",
        Tier::System => "all that discards nothing",
        Tier::Dangerous => "all but changes to the guard, to keys and to the system itself",
    };
    let is_given =
        |allowance: &&Allowance| policy.asks() && policy.configs().all(|config| config.allow.contains(allowance));
    let allowances = Allowance::ALL.iter().filter(is_given).map(|allowance| allowance.covers());
    [by_tier].into_iter().chain(by_mode(policy)).chain(allowances).collect::<Vec<_>>().join("; ")
}

/// What the mode adds to its tier, unless something else narrows it.
fn by_mode(policy: &Policy) -> Option<&'static str> {
    let is_plain = |config: &Config| config.mode() == policy.mode() && config.tier.or(config.max_tier).is_none();
    match policy.configs().all(is_plain).then(|| policy.mode())? {
        Mode::LocalAuto | Mode::WorktreeAuto => Some("changes to local history, and discards that can be undone"),
        Mode::AllowAllLocal => Some("all else that changes only this machine"),
        Mode::Suggest | Mode::Safe | Mode::AllowAll | Mode::Ci => None,
    }
}
