//! `lane drift` and `lane diff`.

use miette::Result;
use serde_json::json;

use super::Which;
use crate::cli::{Exit, ui};
use crate::lane::{DriftedFile, Lanes};
use crate::repo::{ChangeKind, LineCount};
use crate::store::RawPath;
use crate::store::lanes::Lane;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub which: Which,
    /// Record the files as they are now, and measure drift from there
    #[arg(long)]
    pub record: bool,
}

#[derive(clap::Args)]
pub struct DiffArgs {
    #[command(flatten)]
    which: Which,
    /// List the files with their counts of lines, in place of the patch
    #[arg(long)]
    stat: bool,
}

pub fn run(lane: Lane, args: &Args, format: ui::Format, lanes: &Lanes<'_>) -> Result<Exit> {
    let lane = if args.record { lanes.record_baseline(&lane.name)? } else { lane };
    let drift = lanes.drift(&lane)?;
    let (recorded, present) = (&drift.recorded, &drift.present);
    let change = |change: &DriftedFile| json!({ "path": RawPath::from(&change.path), "change": change.kind });
    let report = json!({
        "name": lane.name, "drifted": drift.has_drifted(),
        "recorded": { "time": recorded.time, "head": recorded.head, "tree": recorded.tree },
        "present": { "head": present.head, "tree": present.tree },
        "changes": drift.changes.iter().map(change).collect::<Vec<_>>(),
    });
    format.show(&report, || {
        let verb = if drift.has_drifted() { "has drifted" } else { "has not drifted" };
        ui::line(format_args!("Lane {} {verb} since it was recorded {} ago.", lane.name, ui::age(recorded.time.age())));
        if recorded.head != present.head {
            ui::line(format_args!("  HEAD moved from {} to {}", recorded.head.short(), present.head.short()));
        }
        for DriftedFile { kind, path } in &drift.changes {
            ui::line(format_args!("  {:8} {}", word(*kind), ui::text(path.display())));
        }
    })?;
    Ok(Exit::from(!drift.has_drifted()))
}

pub fn diff(args: &DiffArgs, format: ui::Format, lanes: &Lanes<'_>) -> Result<Exit> {
    let work = lanes.work(&args.which.lane(lanes)?)?;
    if !args.stat && !format.json {
        match (work.patch()?, crate::sys::streams::Stream::Output.is_terminal()) {
            (patch, false) => ui::raw(&patch),
            (patch, true) => String::from_utf8_lossy(&patch).lines().for_each(ui::line),
        }
        return Ok(Exit::Yes);
    }
    let files = work.summary()?;
    let total = |of: fn(&LineCount) -> u64| files.iter().map(of).sum::<u64>();
    let file = |count: &LineCount| json!({ "path": RawPath::from(&count.path), "change": count.kind, "added": count.added, "deleted": count.deleted });
    let report = json!({
        "base": work.base, "files": files.iter().map(file).collect::<Vec<_>>(),
        "added": total(|count| count.added), "deleted": total(|count| count.deleted),
    });
    let row = |count: &LineCount| {
        [
            word(count.kind).to_owned(),
            count.added.to_string(),
            count.deleted.to_string(),
            count.path.display().to_string(),
        ]
    };
    format.show(&report, || match files.is_empty() {
        true => ui::note("The lane has changed nothing."),
        false => ui::table(["change", "added", "deleted", "path"], files.iter().map(row)),
    })?;
    Ok(Exit::Yes)
}

fn word(kind: ChangeKind) -> &'static str {
    match kind {
        ChangeKind::Added => "added",
        ChangeKind::Modified => "modified",
        ChangeKind::Deleted => "deleted",
    }
}
