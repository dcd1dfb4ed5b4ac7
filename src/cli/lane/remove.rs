//! `lane remove` and `lane prune`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::{analysis, effect_on};
use crate::cli::{Context, Exit, ui};
use crate::lane::{self, Force, Lane, Lanes, Name, Removal};
use crate::rules::{LANE_FORCE_REMOVE, LANE_REMOVE};

#[derive(clap::Args)]
pub struct Args {
    name: Name,
    /// The lane's exact path, as `lane path` prints it
    #[arg(long, value_name = "PATH")]
    confirm: Option<PathBuf>,
    /// Save uncommitted work in a snapshot, and remove the lane all the same
    #[arg(long)]
    force: bool,
}

#[derive(clap::Args)]
pub struct PruneArgs {
    /// Also remove the lanes that have been integrated and hold nothing more
    #[arg(long)]
    landed: bool,
    /// List them, and remove nothing
    #[arg(long)]
    dry_run: bool,
}

pub(super) fn run(args: &Args, format: ui::Format, lanes: &Lanes<'_>, context: &Context) -> Result<Exit> {
    let lane = lanes.get(&args.name)?;
    let unconfirmed = || lane::Error::WrongPath { name: lane.name.clone(), path: lane.path.0.clone() };
    let confirmed = args.confirm.as_ref().ok_or_else(unconfirmed)?;
    let force = if args.force { Force::SaveFirst } else { Force::No };
    lanes.expect_removable(&lane, confirmed, force)?;
    let Some(removal) = remove(&lane, force, lanes, context)? else { return Ok(Exit::No) };
    format.show(&report(&removal), || tell(&removal))?;
    Ok(Exit::Yes)
}

/// Takes a removal through the gate. `None` if it was stopped there.
pub fn remove(lane: &Lane, force: Force, lanes: &Lanes<'_>, context: &Context) -> Result<Option<Removal>> {
    let (rule, flag) = if force == Force::No { (&LANE_REMOVE, None) } else { (&LANE_FORCE_REMOVE, Some("--force")) };
    let words: Vec<_> = ["remove", lane.name.as_str()].into_iter().chain(flag).collect();
    let mut analysis = analysis(&words, effect_on(lane, rule, lanes));
    analysis.steps[0].argv.push(Some(lane.id.clone().into()));
    Ok(context.admits(&analysis)?.then(|| lanes.remove(&lane.name, &lane.path, force)).transpose()?)
}

pub(super) fn prune(args: &PruneArgs, format: ui::Format, lanes: &Lanes<'_>, context: &Context) -> Result<Exit> {
    if !args.dry_run {
        lanes.tidy()?;
    }
    let mut reports = Vec::new();
    for lane in lanes.prunable(args.landed)? {
        if args.dry_run {
            reports.push(super::report(&lane));
            if !format.json {
                ui::line(format_args!("Would remove lane {}, which is {}.", lane.name, lane.status()));
            }
            continue;
        }
        let Some(removal) = remove(&lane, Force::No, lanes, context)? else { return Ok(Exit::No) };
        reports.push(report(&removal));
        tell(&removal);
    }
    format.show(&reports, || {
        if reports.is_empty() {
            ui::note("There is no lane to prune.");
        }
    })?;
    Ok(Exit::Yes)
}

fn report(removal: &Removal) -> Value {
    let mut report = super::report(&removal.lane);
    report["branch_kept"] = json!(removal.branch_kept);
    report["snapshot"] = json!(removal.snapshot);
    report
}

pub fn tell(removal: &Removal) {
    let Lane { name, branch, .. } = &removal.lane;
    match removal.branch_kept {
        true => ui::note(format_args!(
            "Removed lane {name}. {branch} is kept: `lanekeeper lane resume {name}` goes back to it."
        )),
        false => ui::note(format_args!("Removed lane {name}, and {branch}, which had nothing more to land.")),
    }
    if let Some(snapshot) = &removal.snapshot {
        ui::note(format_args!("`lanekeeper undo {snapshot}` brings it back, with the files that git had no copy of."));
    }
}
