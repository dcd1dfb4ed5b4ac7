//! What `watch` shows, read from the lanes and the journal.

use std::path::PathBuf;
use std::time::Duration;

use bstr::ByteSlice;
use miette::Result;

use crate::authority::request::Request;
use crate::cli::{Context, timeline, ui};
use crate::lane::{Activity, AgentState, Lanes, Overview};
use crate::snapshot::timeline::Timeline;
use crate::store::Timestamp;
use crate::store::lanes::{LaneName, LaneStatus, Mirror};

/// How far back sessions are shown.
const RECENT: Duration = Duration::from_secs(24 * 3600);
const MOST_LINES: usize = 5000;
const MOST_POINTS: usize = 100;

/// A lane with its latest agent, or an agent that has no lane.
#[derive(Clone)]
pub struct Row {
    /// What it is known by from one reading to the next.
    pub key: String,
    pub lane: Option<LaneName>,
    pub folder: PathBuf,
    pub mirror: Option<Mirror>,
    pub agent: String,
    pub task: Option<String>,
    pub state: Option<AgentState>,
    pub last_command: Option<String>,
    pub changes: String,
    pub checks: String,
    pub requests: Vec<Request>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pane {
    Diff,
    Timeline,
}

/// The lanes' files, which are slow to read.
pub struct Checkouts {
    overviews: Vec<Overview>,
    /// The names of those that will conflict.
    clashing: Vec<LaneName>,
}

impl Checkouts {
    pub fn read(lanes: &Lanes<'_>) -> Result<Self> {
        let overviews = lanes.list(false)?;
        let conflicts = lanes.conflicts(&overviews)?;
        let clashing = overviews.iter().filter(|it| conflicts.iter().any(|each| each.other_than(&it.lane).is_some()));
        Ok(Self { clashing: clashing.map(|it| it.lane.name.clone()).collect(), overviews })
    }

    pub fn rows(&self, lanes: &Lanes<'_>) -> Result<Vec<Row>> {
        let all = lanes.activity(Timestamp::now().minus(RECENT))?;
        let of_lane = |overview: &Overview| {
            let (lane, own) =
                (&overview.lane, Vec::from_iter(all.iter().filter(|it| overview.lane.holds(&it.session))));
            let latest = own.iter().rfind(|it| !it.is_over).or(own.last());
            let changes = [
                overview.distance.map(|(ahead, _)| ahead).filter(|ahead| *ahead > 0).map(|ahead| format!("+{ahead}")),
                overview
                    .uncommitted
                    .as_ref()
                    .filter(|paths| !paths.is_empty())
                    .map(|paths| format!("~{}", paths.len())),
                self.clashing.contains(&lane.name).then(|| "!".to_owned()),
            ];
            let lost = (overview.status == LaneStatus::Unreachable).then(|| overview.status.to_string());
            let checks = lost.or(lane.integration.as_ref().map(|last| last.state.to_string()));
            Row {
                key: lane.id.clone(),
                lane: Some(lane.name.clone()),
                folder: lane.path.0.clone(),
                mirror: lane.mirror().cloned(),
                agent: latest.map_or(lane.owner.name.clone(), |it| agent_of(it)),
                task: latest.and_then(|it| task_of(it)).or(lane.task.clone()),
                state: latest.map(|it| it.state),
                last_command: latest.and_then(|it| it.last_command.clone()),
                changes: changes.into_iter().flatten().collect::<Vec<_>>().join(" "),
                checks: checks.or(overview.checks.map(|standing| standing.to_string())).unwrap_or_default(),
                requests: own.iter().flat_map(|it| it.pending()).cloned().collect(),
            }
        };
        // A lane that is newer than this reading has its agent shown alone until the next.
        let is_alone = |it: &&Activity| {
            let is_in_a_row = self.overviews.iter().any(|overview| overview.lane.holds(&it.session));
            !is_in_a_row && (it.session.lane.is_none() || !it.is_over)
        };
        let of_agent = |activity: &Activity| Row {
            key: activity.session.id.to_string(),
            lane: activity.session.lane.as_ref().and_then(|bound| bound.name.parse().ok()),
            folder: activity.session.workspace.0.clone(),
            mirror: None,
            agent: agent_of(activity),
            task: task_of(activity),
            state: Some(activity.state),
            last_command: activity.last_command.clone(),
            changes: String::new(),
            checks: String::new(),
            requests: activity.pending().cloned().collect(),
        };
        Ok(self.overviews.iter().map(of_lane).chain(all.iter().rev().filter(is_alone).map(of_agent)).collect())
    }
}

fn agent_of(activity: &Activity) -> String {
    activity.session.agent.name.clone().unwrap_or_default()
}

fn task_of(activity: &Activity) -> Option<String> {
    activity.session.task().map(str::to_owned).or_else(|| activity.session.policy.contract().title())
}

impl Pane {
    /// Its lines for a row, safe to show.
    pub fn read(self, row: &Row, lanes: &Lanes<'_>, context: &Context) -> Result<Vec<String>> {
        Ok(match (self, &row.lane) {
            (Self::Diff, Some(name)) => {
                let patch = lanes.work(&lanes.get(name)?)?.patch()?;
                patch.lines().take(MOST_LINES).map(|line| ui::text(line.replace("\t", "    ").as_bstr())).collect()
            }
            (Self::Diff, None) => vec!["It has no lane. Tab shows what it has changed.".to_owned()],
            (Self::Timeline, Some(name)) if let Some(mirror) = &row.mirror => {
                let words = ["timeline".to_owned(), format!("--lane={name}"), format!("--limit={MOST_POINTS}")];
                lanes.hosts().output_of(mirror, &words)?.lines().map(|line| ui::text(line.as_bstr())).collect()
            }
            (Self::Timeline, _) => {
                let timeline = Timeline::at(&context.store, &row.folder, context.env());
                let periods = timeline.map(|it| it.periods(MOST_POINTS, &context.snapshot_settings())).transpose()?;
                periods.iter().flatten().map(|period| ui::text(timeline::row(period).join("  "))).collect()
            }
        })
    }
}
