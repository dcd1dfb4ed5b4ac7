//! `report`: what each agent has done since some time, and what needs a person.

use miette::Result;
use serde_json::{Value, json};

use super::{Context, Exit, ui};
use crate::authority::request::State;
use crate::lane::{Activity, AgentState, Conflict, Lanes, Overview, Standing};
use crate::policy::settings::Span;
use crate::provenance::attribution::Attribution;
use crate::store::lanes::{IntegrationState, LaneStatus};
use crate::store::{RawPath, Timestamp};

/// More commits or stops than this are only counted.
const MOST_NAMED: usize = 5;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  lanekeeper report\n  lanekeeper report --since 3d --json")]
pub struct Args {
    /// How far back to look, such as 8h or 3d
    #[arg(long, value_name = "AGE", default_value = "24h")]
    since: Span,
    #[command(flatten)]
    format: ui::Format,
}

/// One agent's session.
struct Entry<'a> {
    activity: &'a Activity,
    commits: Vec<Attribution>,
    /// Its lane as it is now, unless a later session has worked there.
    lane: Option<&'a Overview>,
    awaits_push: bool,
    conflicts: &'a [Conflict],
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let lanes = Lanes::of(context)?;
    let (overviews, all) = (lanes.list(true)?, lanes.activity(Timestamp::now().minus(args.since.0))?);
    let (conflicts, commits) = (lanes.conflicts(&overviews)?, lanes.commits_by(all.iter().map(|it| &it.session))?);
    let entry = |(index, commits)| {
        let (activity, later): (&Activity, _) = (&all[index], &all[index + 1..]);
        let is_last_in =
            |it: &&Overview| it.lane.holds(&activity.session) && !later.iter().any(|next| it.lane.holds(&next.session));
        let lane = overviews.iter().find(is_last_in);
        let awaits_push = lane.is_some_and(|it| lanes.awaits_push(&it.lane));
        Entry { activity, commits, lane, awaits_push, conflicts: &conflicts }
    };
    let entries: Vec<_> = commits.into_iter().enumerate().map(entry).collect();
    args.format.show(&entries.iter().map(Entry::json).collect::<Vec<_>>(), || match entries.is_empty() {
        true => ui::note(format_args!("No agent has worked here in the last {}.", String::from(args.since))),
        false => ui::line(entries.iter().map(Entry::text).collect::<Vec<_>>().join("\n\n")),
    })?;
    Ok(Exit::Yes)
}

impl Entry<'_> {
    fn json(&self) -> Value {
        let Activity { session, state, last_command, stops, .. } = self.activity;
        let committed = self.commits.iter().map(|it| json!({ "commit": it.commit, "subject": it.subject }));
        let stopped = stops.iter().map(|stop| {
            let (id, state) = stop.request.as_ref().map(|(request, state)| (&request.id, state)).unzip();
            json!({ "command": stop.command, "request": id, "state": state })
        });
        let uncommitted = self.lane.and_then(|it| it.uncommitted.as_ref());
        json!({
            "session": session.id, "lane": session.lane.as_ref().map(|lane| &lane.name), "agent": session.agent.name,
            "task": session.task(), "started": session.started, "ended": session.ended, "exit": session.exit,
            "state": state.to_string().split(' ').next(), "last_command": last_command,
            "commits": self.commits.len(), "committed": committed.collect::<Vec<_>>(),
            "stops": stops.len(), "stopped": stopped.collect::<Vec<_>>(),
            "checks": self.lane.and_then(|it| it.checks), "integration": self.landing(),
            "uncommitted": uncommitted.map(|paths| paths.iter().map(RawPath::from).collect::<Vec<_>>()),
            "needs": self.needs(),
        })
    }

    fn text(&self) -> String {
        let Activity { session, state, last_command, stops, .. } = self.activity;
        let place =
            session.lane.as_ref().map_or(session.workspace.display().to_string(), |it| format!("lane {}", it.name));
        let when = match session.ended {
            Some(ended) => format!(
                "{} ago, after {}",
                ui::age(ended.age()),
                ui::age(session.started.age().saturating_sub(ended.age()))
            ),
            None => format!("started {} ago", ui::age(session.started.age())),
        };
        let commits = self.commits.iter().rev().map(|it| format!("{:.7} {}", it.commit, it.subject));
        let stops = stops.iter().map(|stop| {
            let state = stop.request.as_ref().map_or(State::Denied, |(_, state)| *state);
            format!("{} ({state})", ui::shortened(&stop.command))
        });
        let uncommitted = self.lane.iter().flat_map(|it| &it.uncommitted).flatten().map(|it| it.display().to_string());
        let mut fields = vec![("task", session.task().map(str::to_owned))];
        fields.extend(
            some_of("commit", commits).chain(some_of("stopped", stops)).chain(some_of("uncommitted", uncommitted)),
        );
        fields.extend([
            ("last ran", last_command.as_deref().filter(|_| *state != AgentState::Exited(0)).map(ui::shortened)),
            ("checks", self.lane.and_then(|it| it.checks).map(|standing| standing.to_string())),
            ("landing", self.landing().map(|state| state.to_string())),
        ]);
        fields.extend(self.needs().into_iter().map(|need| ("needs you", Some(need))));
        let agent = session.agent.name.as_deref().unwrap_or("an agent");
        let heading = ui::text(format_args!("{agent} in {place}: {state} ({when}), session {}", session.id));
        format!("{heading}\n{}", ui::fields(fields)).trim_end().to_owned()
    }

    fn landing(&self) -> Option<IntegrationState> {
        Some(self.lane?.lane.integration.as_ref()?.state)
    }

    fn needs(&self) -> Vec<String> {
        let Activity { session, state, is_over, .. } = self.activity;
        let waits = self.activity.pending().map(|it| format!("it waits for `lanekeeper approve {}`", it.id));
        let has_failed = matches!(state, AgentState::Exited(1..)) || (*is_over && session.ended.is_none());
        let failure = has_failed.then(|| format!("it did not finish; see `lanekeeper log --session {}`", session.id));
        let lane = self.lane.filter(|it| *is_over && it.status != LaneStatus::Removed).and_then(|overview| {
            let (lane, name) = (&overview.lane, &overview.lane.name);
            let rivals: Vec<_> = self.conflicts.iter().filter_map(|it| it.other_than(lane)).collect();
            let has_commits = overview.distance.is_some_and(|(ahead, _)| ahead > 0);
            Some(match overview.checks {
                _ if overview.is_dirty() == Some(true) => {
                    format!("its work is not committed; see `lanekeeper lane diff {name}`")
                }
                Some(Standing::Failed) => format!("its checks failed; see `lanekeeper lane check {name}`"),
                _ if !rivals.is_empty() => {
                    format!("it conflicts with {}; see `lanekeeper lane conflicts`", rivals.join(", "))
                }
                _ if self.awaits_push => {
                    format!("it is not pushed; `lanekeeper lane integrate {name} --push` does that")
                }
                _ if !has_commits || self.landing() == Some(IntegrationState::Integrated) => return None,
                _ => format!("its commits can land with `lanekeeper lane integrate {name}`"),
            })
        });
        waits.chain(failure).chain(lane).collect()
    }
}

/// A field for each of the first few, and one that counts the rest.
fn some_of(
    label: &'static str,
    all: impl Iterator<Item = String>,
) -> impl Iterator<Item = (&'static str, Option<String>)> {
    let mut all: Vec<_> = all.collect();
    let more = all.len().checked_sub(MOST_NAMED + 1).map(|more| format!("and {} more", more + 1));
    all.truncate(MOST_NAMED);
    all.into_iter().chain(more).map(move |text| (label, Some(text)))
}
