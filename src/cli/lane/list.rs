//! `lane list`, `lane show`, `lane path` and `lane providers`.

use anyhow::Result;
use serde_json::{Value, json};

use super::{integrate, report};
use crate::cli::{Exit, ui};
use crate::lane::{self, Lane, Lanes, Overview, Status, Unmanaged, provider};
use crate::store::RawPath;

#[derive(clap::Args)]
pub struct Args {
    /// Include lanes that have been removed
    #[arg(long, short)]
    all: bool,
}

pub fn run(args: &Args, format: ui::Format, lanes: &Lanes<'_>) -> Result<Exit> {
    let (own, others) = (lanes.list(args.all)?, lanes.unmanaged()?);
    let name_of = |other: &Unmanaged| other.checkout.path.file_name().unwrap_or_default().display().to_string();
    let other_report = |other: &Unmanaged| {
        let path = RawPath::from(&other.checkout.path);
        json!({ "name": name_of(other), "path": path, "branch": other.branch, "status": "unmanaged" })
    };
    let other_row = |other: &Unmanaged| {
        let branch = other.branch.as_deref().unwrap_or("-");
        [&name_of(other), "-", "unmanaged", "-", "-", "-", "-", "-", "-", branch].map(str::to_owned)
    };
    let all: Vec<_> = own.iter().map(summary).chain(others.iter().map(other_report)).collect();
    let header = ["name", "owner", "status", "dirty", "ahead", "behind", "checks", "landing", "age", "branch"];
    format.show(&all, || match all.is_empty() {
        true => ui::note("No lanes yet. `lanekeeper lane new NAME` makes one."),
        false => ui::table(header, own.iter().map(row).chain(others.iter().map(other_row))),
    })?;
    Ok(Exit::Yes)
}

fn summary(overview: &Overview) -> Value {
    let Overview { lane, distance, .. } = overview;
    let mut summary = report(lane);
    summary["tip"] = json!(overview.tip);
    summary["dirty"] = json!(overview.dirty);
    summary["ahead"] = json!(distance.map(|(ahead, _)| ahead));
    summary["behind"] = json!(distance.map(|(_, behind)| behind));
    summary["checks"] = json!(overview.checks);
    summary["integration"] = json!(lane.integration.as_ref().map(|last| last.state));
    summary["closed"] = json!(lane.closure.is_some());
    summary
}

fn row(overview: &Overview) -> [String; 10] {
    fn cell(value: Option<impl ToString>) -> String {
        value.map_or_else(|| "-".to_owned(), |value| value.to_string())
    }
    let Overview { lane, distance, .. } = overview;
    [
        lane.name.to_string(),
        lane.owner.name.clone(),
        overview.status.to_string(),
        cell(overview.dirty.map(|dirty| if dirty { "yes" } else { "no" })),
        cell(distance.map(|(ahead, _)| ahead)),
        cell(distance.map(|(_, behind)| behind)),
        cell(overview.checks),
        cell(lane.integration.as_ref().map(|last| last.state)),
        ui::age(lane.created.age()),
        lane.branch.clone(),
    ]
}

pub fn show(lane: Lane, format: ui::Format, lanes: &Lanes<'_>) -> Result<Exit> {
    let (contracts, user) = (lanes.contracts(&lane)?, lanes.live_session(&lane)?.map(|session| session.id));
    let overview = lanes.overview(lane)?;
    let (lane, contract) = (&overview.lane, contracts.main());
    let owed: Vec<_> = contracts.required_checks().iter().map(|wanted| wanted.name()).collect();
    let mut whole = summary(&overview);
    whole["in_use_by"] = json!(user);
    whole["contract"] = json!(contract);
    whole["verify"] = json!(owed);
    whole["check_run"] = json!(lane.checks);
    whole["sign_offs"] = json!(lane.sign_offs);
    whole["last_integration"] = json!(lane.integration);
    whole["closure"] = json!(lane.closure);

    let source = format!("{} {}", lane.source.branch.as_deref().unwrap_or("commit"), lane.source.commit.short());
    let fields = [
        ("title", contract.title()),
        ("status", Some(overview.status.to_string())),
        ("path", Some(lane.path.display().to_string())),
        ("branch", Some(lane.branch.clone())),
        ("target", lane.target.clone()),
        ("commits", overview.distance.map(|(ahead, behind)| format!("{ahead} ahead, {behind} behind"))),
        ("files", overview.dirty.map(|dirty| if dirty { "uncommitted changes" } else { "clean" }.to_owned())),
        ("owner", Some(lane.owner.to_string())),
        ("in use by", user.map(|session| format!("session {session}"))),
        ("made", Some(format!("{} ago by {}, from {source}", ui::age(lane.created.age()), lane.creator))),
        ("reason", Some(lane.reason.to_string())),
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
    if lane.status() == Status::Removed {
        return Err(lane::Error::NotActive(lane.name.clone(), Status::Removed).into());
    }
    format.show(&report(lane), || ui::raw(&[lane.path.as_bytes(), b"\n"].concat()))?;
    Ok(Exit::Yes)
}

pub fn providers(format: ui::Format, lanes: &Lanes<'_>) -> Result<Exit> {
    let mut all = Vec::new();
    for kind in provider::ALL {
        let (capabilities, obstacle) = (provider::of(kind).capabilities(), lanes.obstacle_to(kind)?);
        all.push(json!({ "name": kind, "capabilities": capabilities, "available": obstacle.is_none(), "obstacle": obstacle }));
    }
    format.show(&all, || {
        for provider in &all {
            let able = |wanted: bool| {
                let names =
                    provider["capabilities"].as_object().into_iter().flatten().filter(|(_, has)| **has == wanted);
                Some(names.map(|(name, _)| name.replace('_', " ")).collect::<Vec<_>>().join(", "))
            };
            let obstacle = provider["obstacle"].as_str().map(str::to_owned);
            let fields = ui::fields([("can", able(true)), ("cannot", able(false)), ("not here", obstacle)]);
            ui::line(format_args!("{}\n{fields}", provider["name"].as_str().unwrap_or_default()));
        }
    })?;
    Ok(Exit::Yes)
}
