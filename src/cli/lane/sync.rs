//! `lane sync` and `lane conflicts`.

use miette::Result;
use serde_json::json;

use super::Which;
use crate::cli::{Exit, ui};
use crate::lane::{Conflict, Lanes, SyncBy, Synced};
use crate::store::RawPath;
use crate::store::lanes::LaneName;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub which: Which,
    /// Merge the target in, and leave the lane's commits as they are
    #[arg(long)]
    merge: bool,
}

pub fn run(name: &LaneName, args: &Args, format: ui::Format, lanes: &Lanes<'_>) -> Result<Exit> {
    let Synced { target, before, outcome } =
        lanes.sync(name, if args.merge { SyncBy::Merge } else { SyncBy::Rebase })?;
    let conflicts: &[RawPath] = outcome.as_ref().err().map_or(&[], Vec::as_slice);
    let (state, tip) = outcome.as_ref().map_or(("conflict", before), |tip| ("synced", *tip));
    let report = json!({ "name": name, "state": state, "conflicts": conflicts, "target": target, "tip": tip });
    format.show(&report, || match &outcome {
        Ok(tip) if *tip == before => ui::line(format_args!("Lane {name} has all of {target} already.")),
        Ok(tip) => ui::line(format_args!("Lane {name} has all of {target} now, and is at {}.", tip.short())),
        Err(_) => {
            ui::line(format_args!("Lane {name} conflicts with {target}, and nothing has changed:"));
            conflicts.iter().for_each(|path| ui::line(format_args!("  {}", ui::text(path.display()))));
            let verb = if args.merge { "merge" } else { "rebase" };
            ui::note(format_args!("With the lane's work committed, resolve them there with `git {verb} {target}`."));
        }
    })?;
    Ok(Exit::from(outcome.is_ok()))
}

pub fn conflicts(format: ui::Format, lanes: &Lanes<'_>) -> Result<Exit> {
    let conflicts = lanes.conflicts(&lanes.list(false)?)?;
    let row = |Conflict { lanes: [lane, other], files, .. }: &Conflict| {
        let files: Vec<_> = files.iter().map(|file| file.display().to_string()).collect();
        [lane.clone(), other.clone(), files.join(", ")]
    };
    format.show(&conflicts, || match conflicts.is_empty() {
        true => ui::note("No lane conflicts with another, or with its target."),
        false => ui::table(["lane", "with", "files"], conflicts.iter().map(row)),
    })?;
    Ok(Exit::from(conflicts.is_empty()))
}
