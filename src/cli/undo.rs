//! `undo`: bringing a snapshot or a point back.

use std::path::{Path, PathBuf};

use miette::Result;
use serde::Serialize;
use serde_json::{Value, json};

use super::choice::{Choice, Chosen, Origin};
use super::{Context, Exit, Planned, ui};
use crate::gate::OwnCommand;
use crate::snapshot::timeline::When;
use crate::snapshot::{self, RemoteTip, Snapshot, SnapshotId, SnapshotStore, Undo, UndoStep, Undone};
use crate::store::lanes::LaneName;

/// More steps than this are only counted.
const MOST_STEPS: usize = 20;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  lanekeeper undo
  lanekeeper undo 3f9a --yes
  lanekeeper undo src/main.rs
  lanekeeper undo --to 10m
  lanekeeper undo --to start src
  lanekeeper undo --lane fix-auth --to 1h")]
pub struct Args {
    #[command(flatten)]
    choice: Choice,
    /// Go back to a point: its id, an age (10m), a time (14:30), or `start`, that of the latest session here
    #[arg(long, value_name = "WHEN")]
    to: Option<When>,
    /// In that lane, with paths from its top [default: this checkout]
    #[arg(long, value_name = "NAME")]
    pub lane: Option<LaneName>,
    /// Only say what would change
    #[arg(long, short = 'n')]
    dry_run: bool,
    #[command(flatten)]
    consent: ui::Consent,
    #[command(flatten)]
    format: ui::Format,
}

pub fn plan(args: Args, context: &Context) -> Result<Planned<'_>> {
    let (storage, cwd) = (SnapshotStore::of(&context.store), context.env().cwd());
    let chosen = args.to.as_ref().map_or_else(|| args.choice.find(context), |when| args.choice.at(when, context));
    let Chosen { snapshot, only, origin } = chosen?;
    let undo = Undo::new(&snapshot, &only, &storage, context.env())?;
    let (id, age, steps) = (&snapshot.id, ui::age(snapshot.created.age()), undo.steps());
    let before =
        if snapshot.command.is_empty() { String::new() } else { format!(", before `{}`", ui::text(&snapshot.command)) };
    ui::note(format_args!("{} {id}, {age} ago{before}:", origin.noun()));
    if let Origin::Point(Some(left_out)) = origin {
        ui::note(format_args!("It leaves out {}.", ui::text(left_out)));
    }
    if snapshot.at_risk.uncovered.count > 0 {
        ui::warn(format_args!("it does not have {}", ui::text(&snapshot.at_risk.uncovered)));
    }
    let push = |(checkout, tip): (&Path, &RemoteTip)| json!({ "in": checkout.to_string_lossy(), "run": tip.command() });
    let pushes = undo.remote_tips().map(push).collect();
    let report = Report { id: id.clone(), undone: false, steps, pushes, saved: None, problems: Vec::new() };

    if undo.is_needless() {
        ui::note("Everything is already as it was then.");
        return Ok(Planned::reads(move || args.format.show(&report, || ()).map(|()| Exit::Yes)));
    }
    if args.dry_run {
        return Ok(Planned::reads(move || {
            let list = || report.steps.iter().for_each(|step| ui::line(describe(step, cwd)));
            args.format.show(&report, list).map(|()| Exit::Yes)
        }));
    }
    report.steps.iter().take(MOST_STEPS).for_each(|step| ui::note(describe(step, cwd)));
    if let Some(more) = report.steps.len().checked_sub(MOST_STEPS).filter(|more| *more > 0) {
        ui::note(format_args!("  and {more} more; --dry-run lists all"));
    }
    let effects = OwnCommand::undoes(id, &undo);
    Ok(Planned::new(effects, move || apply(&args, &snapshot, &only, report, context)))
}

#[derive(Serialize)]
struct Report {
    id: SnapshotId,
    undone: bool,
    steps: Vec<UndoStep>,
    pushes: Vec<Value>,
    saved: Option<SnapshotId>,
    problems: Vec<String>,
}

fn apply(args: &Args, snapshot: &Snapshot, only: &[PathBuf], report: Report, context: &Context) -> Result<Exit> {
    if !args.consent.given("Go back to that?")? {
        ui::note("Nothing was changed.");
        return Ok(Exit::No);
    }
    let Undone { present, problems } = context.undo(snapshot, only)?;
    problems.iter().for_each(|problem| ui::fail(ui::text(problem)));
    if let Some(saved) = &present {
        let how = if problems.is_empty() { "Restored" } else { "Restored in part" };
        let lane = args.lane.as_ref().map(|name| format!(" --lane {name}")).unwrap_or_default();
        ui::note(format_args!("{how}. `lanekeeper undo{lane} {saved}` takes this back."));
    }
    let report = Report { undone: true, saved: present, problems, ..report };
    args.format.show(&report, || {
        for git in snapshot.repositories.iter().filter(|_| only.is_empty()) {
            for tip in &git.remote_tips {
                let (RemoteTip { remote, branch, .. }, checkout) = (tip, git.checkout.display());
                ui::note(ui::text(format_args!("To put {remote}/{branch} back, run this in {checkout}:")));
                ui::line(ui::text(tip.command()));
            }
        }
    })?;
    Ok(Exit::from(report.problems.is_empty()))
}

fn describe(step: &UndoStep, cwd: &Path) -> String {
    let shown = |path: &Path| snapshot::shown(path, cwd).to_string();
    let (verb, what) = match step {
        UndoStep::Restore { path } => ("restore", shown(path)),
        UndoStep::Remove { path } => ("remove", shown(path)),
        UndoStep::Stage { path } => ("index", shown(path)),
        UndoStep::MoveRef { name, to: Some(to), .. } => ("move", format!("{name} to {}", to.short())),
        UndoStep::MoveRef { name, to: None, .. } => ("delete", name.to_string()),
        UndoStep::MoveHead { to, .. } => ("move", format!("HEAD to {to}")),
        UndoStep::RestoreStash { message, .. } => ("stash", message.clone()),
        UndoStep::DropStash { message, .. } => ("drop", message.clone()),
    };
    format!("  {verb:7} {}", ui::text(what))
}
