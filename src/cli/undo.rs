//! `undo`: bringing a snapshot back.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use miette::{Result, ensure, miette};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Context, Exit, Planned, ui};
use crate::gate::OwnCommand;
use crate::snapshot::{self, Place, RemoteTip, Snapshot, SnapshotId, SnapshotStore, Undo, UndoStep, Undone};
use crate::sys::fs::resolve_folders;

/// More steps than this are only counted.
const MOST_STEPS: usize = 20;

const LIST_ALL: &str = "`lanekeeper snapshots --all` lists every one";

#[derive(clap::Args)]
#[command(after_help = "Examples:
  lanekeeper undo
  lanekeeper undo 3f9a --yes
  lanekeeper undo src/main.rs")]
pub struct Args {
    #[command(flatten)]
    choice: Choice,
    /// Only say what would change
    #[arg(long, short = 'n')]
    dry_run: bool,
    #[command(flatten)]
    consent: ui::Consent,
    #[command(flatten)]
    format: ui::Format,
}

/// A snapshot, or some paths of one.
#[derive(clap::Args)]
pub struct Choice {
    /// A snapshot's id, or its first 4 or more digits [default: the latest in this checkout, or the latest with the paths]
    id: Option<OsString>,
    /// Only these files and folders
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

impl Choice {
    /// The snapshot, and the absolute paths. A first word that is no snapshot's id is a path.
    pub fn find(&self, storage: &SnapshotStore, cwd: &Path) -> Result<(Snapshot, Vec<PathBuf>)> {
        let mut paths: Vec<_> = self.paths.iter().map(|path| resolve_folders(&cwd.join(path))).collect();
        let Some(first) = &self.id else {
            let none = || miette!(help = LIST_ALL, "there is no snapshot of this checkout");
            let (latest, passed) = storage.latest_in(&Place::at(cwd))?.ok_or_else(none)?;
            if passed > 0 {
                ui::note(format_args!("Passing over {passed} later snapshots of files that had only just been made."));
            }
            return Ok((latest, paths));
        };
        let word = first.to_string_lossy();
        let path = resolve_folders(&cwd.join(first));
        // A short name such as `a` or `db` is far likelier a file's than an id's.
        let by_id =
            if word.trim().len() < 4 { Err(snapshot::Error::Unknown(word.to_string())) } else { storage.get(&word) };
        let snapshot = match by_id {
            Err(snapshot::Error::Unknown(_)) => {
                ensure!(!word.is_empty(), help = "`lanekeeper snapshots` lists them", "the id is empty");
                paths.push(path);
                storage.latest_with(&paths)?.ok_or_else(|| {
                    miette!(help = LIST_ALL, "no snapshot has the id or the path `{}`", ui::text(&word))
                })?
            }
            found => found?,
        };
        for path in &paths {
            let (id, name) = (&snapshot.id, ui::text(snapshot::shown(path, cwd)));
            ensure!(
                snapshot.has_below(path),
                help = format!("see `lanekeeper snapshots show {id}`"),
                "snapshot {id} has no {name}"
            );
        }
        Ok((snapshot, paths))
    }
}

pub fn plan(args: Args, context: &Context) -> Result<Planned<'_>> {
    let (storage, cwd) = (SnapshotStore::of(&context.store), context.env().cwd());
    let (snapshot, only) = args.choice.find(&storage, cwd)?;
    let undo = Undo::new(&snapshot, &only, &storage, context.env())?;
    let (id, age, steps) = (&snapshot.id, ui::age(snapshot.created.age()), undo.steps());
    ui::note(format_args!("Snapshot {id}, {age} ago, before `{}`:", ui::text(&snapshot.command)));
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
        ui::note(format_args!("{how}. `lanekeeper undo {saved}` takes this back."));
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
