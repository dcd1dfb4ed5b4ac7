//! `lane remove` and `lane prune`.

use std::path::PathBuf;

use miette::Result;
use serde::Serialize;
use serde_json::json;

use super::Report;
use crate::cli::{Exit, Planned, ui};
use crate::gate::{Force, OwnCommand};
use crate::lane::{self, Lanes, Removal};
use crate::store::lanes::{Lane, LaneName};

#[derive(clap::Args)]
pub struct Args {
    name: LaneName,
    /// The lane's exact path, as `lane path` prints it [default: ask, at a terminal]
    #[arg(long, value_name = "PATH")]
    confirm: Option<PathBuf>,
    /// Save uncommitted work in a snapshot, and remove the lane all the same
    #[arg(long)]
    force: bool,
    /// Give up a remote lane whose host is gone; whatever is there stays there
    #[arg(long, conflicts_with = "force")]
    forget: bool,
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

pub(super) fn plan<'a>(args: &Args, format: ui::Format, lanes: Lanes<'a>) -> Result<Planned<'a>> {
    let (forgets, name) = (args.forget, &args.name);
    let lane = if forgets { lanes.recorded(name)? } else { lanes.get(name)? };
    let unconfirmed = || lane::Error::Unconfirmed { name: lane.name.clone(), path: lane.shown_path().0.clone() };
    let is_asked = args.confirm.is_none() && lanes.caller().is_none() && ui::can_ask();
    let confirmed = args.confirm.as_ref().or(is_asked.then_some(&lane.shown_path().0)).ok_or_else(unconfirmed)?;
    let force = if args.force { Force::SaveFirst } else { Force::No };
    if forgets {
        lanes.expect_confirmed(&lane, confirmed)?
    } else {
        lanes.expect_removable(&lane, confirmed, force)?
    }
    Ok(Planned::new(OwnCommand::RemovesLanes(vec![lane.clone()], force), move || {
        if is_asked && !ui::ask(&format!("Remove lane {}, at {}?", lane.name, lane.shown_path().display())) {
            return Ok(Exit::No);
        }
        let removal =
            if forgets { lanes.forget(&lane.name)? } else { lanes.remove(&lane.name, lane.shown_path(), force)? };
        format.show(&report(&removal), || tell(&removal)).map(|()| Exit::Yes)
    }))
}

pub(super) fn plan_prune<'a>(args: &PruneArgs, format: ui::Format, lanes: Lanes<'a>) -> Result<Planned<'a>> {
    let prunable = lanes.prunable(args.landed)?;
    if prunable.is_empty() && !format.json {
        ui::note("There is no lane to prune.");
    }
    if args.dry_run {
        return Ok(Planned::reads(move || {
            let say =
                |lane: &Lane| ui::line(format_args!("Would remove lane {}, which is {}.", lane.name, lane.status()));
            let reports: Vec<_> = prunable.iter().map(Report::of).collect();
            format.show(&reports, || prunable.iter().for_each(say)).map(|()| Exit::Yes)
        }));
    }
    let effects = match &prunable[..] {
        [] => OwnCommand::Housekeeps(&["lane", "prune"]),
        lanes => OwnCommand::RemovesLanes(lanes.to_vec(), Force::No),
    };
    Ok(Planned::new(effects, move || {
        lanes.tidy()?;
        let remove = |lane: &Lane| lanes.remove(&lane.name, lane.shown_path(), Force::No).inspect(tell);
        let removals = prunable.iter().map(remove).collect::<Result<Vec<_>, _>>()?;
        format.show(&removals.iter().map(report).collect::<Vec<_>>(), || {}).map(|()| Exit::Yes)
    }))
}

fn report(removal: &Removal) -> impl Serialize {
    Report::of(&removal.lane).with(json!({ "branch_kept": removal.branch_kept, "snapshot": removal.snapshot }))
}

pub fn tell(removal: &Removal) {
    let Lane { name, branch, .. } = &removal.lane;
    match removal.branch_kept {
        true if removal.lane.remote.is_some() => ui::note(format_args!(
            "Removed lane {name}. {branch} is kept: `lanekeeper run --lane {name} --host HOST` goes on with it, on any host."
        )),
        true => ui::note(format_args!(
            "Removed lane {name}. {branch} is kept: `lanekeeper lane resume {name}` goes back to it."
        )),
        false => ui::note(format_args!("Removed lane {name}, and {branch}, which had nothing more to land.")),
    }
    if let Some(snapshot) = &removal.snapshot {
        ui::note(format_args!("`lanekeeper undo {snapshot}` brings it back, with the files that git had no copy of."));
    }
}
