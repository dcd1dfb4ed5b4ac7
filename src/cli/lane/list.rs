//! `lane list`, `lane show`, `lane path` and `lane providers`.

use miette::Result;
use serde::Serialize;
use serde_json::json;

use super::report::With;
use super::{Report, integrate};
use crate::cli::{Exit, ui};
use crate::lane::{self, Lanes, Overview, Standing, Unmanaged, provider};
use crate::repo::ObjectId;
use crate::store::RawPath;
use crate::store::lanes::{IntegrationState, Lane, LaneStatus};

#[derive(clap::Args)]
pub struct Args {
    /// Include lanes that have been removed
    #[arg(long, short)]
    all: bool,
}

pub fn run(args: &Args, format: ui::Format, lanes: &Lanes<'_>) -> Result<Exit> {
    let own = lanes.list(args.all)?;
    let others = lanes.unmanaged(&own)?;
    let conflicts =
        lanes.conflicts(&own).inspect_err(|error| ui::warn(format_args!("conflicts are not marked: {error}")));
    let conflicts = conflicts.unwrap_or_default();
    let rivals = |overview: &Overview| Vec::from_iter(conflicts.iter().filter_map(|it| it.other_than(&overview.lane)));
    let name_of = |other: &Unmanaged| other.checkout.path.file_name().unwrap_or_default().display().to_string();
    let other_report = |other: &Unmanaged| {
        let path = RawPath::from(&other.checkout.path);
        json!({ "name": name_of(other), "path": path, "branch": other.branch, "status": "unmanaged" })
    };
    let other_row = |other: &Unmanaged| {
        let branch = other.branch.as_ref().map_or("-".to_owned(), ToString::to_string);
        [&name_of(other), "-", "unmanaged", "-", "-", "-", "-", "-", "-", &branch, "-"].map(str::to_owned)
    };
    let own_report = |it: &Overview| json!(With { report: Summary::of(it), more: json!({ "conflicts": rivals(it) }) });
    let header =
        ["name", "owner", "status", "dirty", "ahead", "behind", "checks", "landing", "age", "branch", "conflicts"];
    if format.json {
        ui::json(&Vec::from_iter(own.iter().map(own_report).chain(others.iter().map(other_report))))?;
    } else if own.is_empty() && others.is_empty() {
        ui::note("No lanes yet. `lanekeeper lane new NAME` makes one.");
    } else {
        ui::table(header, own.iter().map(|it| row(it, &rivals(it))).chain(others.iter().map(other_row)));
    }
    Ok(Exit::Yes)
}

#[derive(Serialize)]
struct Summary<'a> {
    #[serde(flatten)]
    lane: Report<'a>,
    tip: Option<ObjectId>,
    dirty: Option<bool>,
    ahead: Option<usize>,
    behind: Option<usize>,
    checks: Option<Standing>,
    integration: Option<IntegrationState>,
    closed: bool,
}

impl<'a> Summary<'a> {
    fn of(overview: &'a Overview) -> Self {
        let &Overview { ref lane, tip, distance, checks, .. } = overview;
        let dirty = overview.is_dirty();
        let ((ahead, behind), integration) = (distance.unzip(), lane.integration.as_ref().map(|last| last.state));
        Self { lane: Report::of(lane), tip, dirty, ahead, behind, checks, integration, closed: lane.closure.is_some() }
    }
}

fn row(overview: &Overview, rivals: &[&str]) -> [String; 11] {
    let Overview { lane, distance, .. } = overview;
    [
        lane.name.to_string(),
        lane.owner.name.clone(),
        lane.mirror().map_or(overview.status.to_string(), |mirror| format!("{} on {}", overview.status, mirror.host)),
        ui::or_dash(overview.is_dirty().map(|dirty| if dirty { "yes" } else { "no" })),
        ui::or_dash(distance.map(|(ahead, _)| ahead)),
        ui::or_dash(distance.map(|(_, behind)| behind)),
        ui::or_dash(overview.checks),
        ui::or_dash(lane.integration.as_ref().map(|last| last.state)),
        ui::age(lane.created.age()),
        lane.branch.to_string(),
        match rivals {
            [first, _, _, _, ..] => format!("{first} and {} more", rivals.len() - 1),
            _ => ui::or_dash(Some(rivals.join(", ")).filter(|names| !names.is_empty())),
        },
    ]
}

pub fn show(lane: Lane, format: ui::Format, lanes: &Lanes<'_>) -> Result<Exit> {
    let (contracts, user) = (lanes.contracts(&lane)?, lanes.live_session(&lane)?.map(|session| session.id));
    let user = user.or_else(|| lane.remote_checkout()?.in_use_by.clone());
    let overview = lanes.overview(lane)?;
    let (lane, contract) = (&overview.lane, contracts.main());
    let owed: Vec<_> = contracts.required_checks().iter().map(|wanted| wanted.name()).collect();
    let more = json!({
        "in_use_by": user, "contract": contract, "verify": owed, "check_run": lane.checks, "sign_offs": lane.sign_offs,
        "last_integration": lane.integration, "closure": lane.closure,
    });
    let whole = With { report: Summary::of(&overview), more };
    let source = format!(
        "{} {}",
        lane.source.branch.clone().map_or("commit".to_owned(), String::from),
        lane.source.commit.short()
    );
    let fields = [
        ("title", contract.title()),
        ("status", Some(overview.status.to_string())),
        ("host", lane.remote.as_ref().map(|remote| remote.mirror.host.to_string())),
        ("path", Some(lane.shown_path().display().to_string())),
        ("branch", Some(lane.branch.to_string())),
        ("target", lane.target.clone().map(String::from)),
        ("commits", overview.distance.map(|(ahead, behind)| format!("{ahead} ahead, {behind} behind"))),
        ("files", overview.is_dirty().map(|dirty| if dirty { "uncommitted changes" } else { "clean" }.to_owned())),
        ("owner", Some(lane.owner.to_string())),
        ("in use by", user.map(|session| format!("session {session}"))),
        ("made", Some(format!("{} ago by {}, from {source}", ui::age(lane.created.age()), lane.creator))),
        ("reason", Some(lane.reason.to_string())),
        ("ports", lane.shown_port().map(|first| format!("ten, from {first}"))),
        ("provider", Some(lane.provider.to_string())),
        ("retention", Some(lane.retention.to_string())),
        ("mission", lane.mission.clone()),
        ("task", lane.task.clone()),
        ("verify", (!owed.is_empty()).then(|| owed.join("; "))),
        ("checks", overview.checks.map(|standing| standing.to_string())),
        ("landing", lane.integration.as_ref().map(|last| format!("{} ({})", last.state, last.target))),
        ("summary", lane.closure.as_ref().and_then(|closure| closure.summary.clone())),
    ];
    format.show(&whole, || {
        ui::line(format_args!("Lane {}\n{}", lane.name, ui::fields(fields)));
        lane.checks.iter().for_each(integrate::print_results);
    })?;
    Ok(Exit::Yes)
}

pub fn path(lane: &Lane, format: ui::Format) -> Result<Exit> {
    if lane.status() == LaneStatus::Removed {
        return Err(lane::Error::NotActive(lane.name.clone(), LaneStatus::Removed).into());
    }
    format.show(&Report::of(lane), || ui::raw(&[lane.shown_path().as_bytes(), b"\n"].concat()))?;
    Ok(Exit::Yes)
}

pub fn providers(format: ui::Format, lanes: &Lanes<'_>) -> Result<Exit> {
    #[derive(Serialize)]
    struct Listed {
        name: provider::Kind,
        capabilities: provider::Capabilities,
        available: bool,
        obstacle: Option<String>,
    }
    let mut all = Vec::new();
    for name in provider::ALL {
        let (capabilities, obstacle) = (provider::of(name).capabilities(), lanes.obstacle_to(name)?);
        all.push(Listed { name, capabilities, available: obstacle.is_none(), obstacle });
    }
    format.show(&all, || {
        for Listed { name, capabilities, obstacle, .. } in &all {
            let capabilities = json!(capabilities);
            let able = |wanted: bool| {
                let names = capabilities.as_object().into_iter().flatten().filter(|(_, has)| **has == wanted);
                Some(names.map(|(name, _)| name.replace('_', " ")).collect::<Vec<_>>().join(", "))
            };
            let fields = ui::fields([("can", able(true)), ("cannot", able(false)), ("not here", obstacle.clone())]);
            ui::line(format_args!("{name}\n{fields}"));
        }
    })?;
    Ok(Exit::Yes)
}
