//! `undo`: bringing a snapshot back.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use serde_json::json;

use super::{Context, Exit, ui};
use crate::authority::Session;
use crate::authority::events::{Event, Kind};
use crate::gate::Gate;
use crate::repo::Location;
use crate::rules::{self, Analysis, BranchChange, BranchChangeKind, FileAccess, Side};
use crate::snapshot::{self, Cause, Place, Snapshot, SnapshotStore, Step, Undo};
use crate::sys::fs::resolve_folders;

/// More steps than this are only counted.
const MOST_STEPS: usize = 20;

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
            let none = "there is no snapshot of this checkout; `lanekeeper snapshots --all` lists every one";
            let (latest, passed) = storage.latest_in(&Place::at(cwd))?.context(none)?;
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
                ensure!(!word.is_empty(), "the id is empty; `lanekeeper snapshots` lists them");
                paths.push(path);
                storage.latest_with(&paths)?.with_context(|| {
                    let word = ui::text(&word);
                    format!("no snapshot has the id or the path `{word}`; `lanekeeper snapshots --all` lists them")
                })?
            }
            found => found?,
        };
        for path in &paths {
            let (id, name) = (&snapshot.id, ui::text(snapshot::shown(path, cwd)));
            ensure!(snapshot.has_below(path), "snapshot {id} has no {name}; see `lanekeeper snapshots show {id}`");
        }
        Ok((snapshot, paths))
    }
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (storage, cwd) = (SnapshotStore::of(&context.store), context.env().cwd());
    let (snapshot, only) = args.choice.find(&storage, cwd)?;
    let id = &snapshot.id;
    let undo = Undo::new(&snapshot, &only, &storage, context.env())?;
    let steps = undo.steps();
    let pushes: Vec<_> = undo
        .remote_tips()
        .map(|(checkout, tip)| json!({ "in": checkout.to_string_lossy(), "run": tip.command() }))
        .collect();
    let report = |undone: bool, saved: Option<&snapshot::SnapshotId>, problems: &[String]| {
        let report = json!({ "id": id, "undone": undone, "steps": steps, "pushes": pushes, "saved": saved, "problems": problems });
        args.format.show(&report, || ())
    };

    let age = ui::age(snapshot.created.age());
    ui::note(format_args!("Snapshot {id}, {age} ago, before `{}`:", ui::text(&snapshot.command)));
    if snapshot.at_risk.uncovered.count > 0 {
        ui::warn(format_args!("it does not have {}", ui::text(&snapshot.at_risk.uncovered)));
    }
    if undo.is_needless() {
        ui::note("Everything is already as it was then.");
        return report(false, None, &[]).map(|()| Exit::Yes);
    }
    if args.dry_run {
        if !args.format.json {
            steps.iter().for_each(|step| ui::line(describe(step, cwd)));
        }
        return report(false, None, &[]).map(|()| Exit::Yes);
    }
    steps.iter().take(MOST_STEPS).for_each(|step| ui::note(describe(step, cwd)));
    if let Some(more) = steps.len().checked_sub(MOST_STEPS).filter(|more| *more > 0) {
        ui::note(format_args!("  and {more} more; --dry-run lists all"));
    }

    let session = context.session()?;
    if let Some(session) = &session {
        if let Some(path) = outside_workspace(&undo, &steps, session) {
            let path = ui::text(path.display());
            ui::fail(format_args!(
                "{path} is outside this session's workspace; a person may run `lanekeeper undo {id}`"
            ));
            return Ok(Exit::No);
        }
        if !context.admits(&analysis(&steps, &snapshot, session, context))? {
            return Ok(Exit::No);
        }
    }
    if !args.consent.given("Go back to that?")? {
        ui::note("Nothing was changed.");
        return Ok(Exit::No);
    }

    // A broken config may be the very thing that is being undone.
    let settings = context.policy().map(|policy| policy.config.snapshots).unwrap_or_default();
    let command = format!("lanekeeper undo {id}");
    let cause = Cause { command: &command, session: session.as_ref().map(|it| &it.id), checkout: &snapshot.checkout };
    let tips: Vec<_> = undo.remote_tips().collect();
    let undone = undo.apply(&cause, &settings)?;
    let event =
        Event { command: Some(command), snapshot: Some(id.to_string()), ..Event::new(Kind::Undone, session.as_ref()) };
    let message = undone.present.as_ref().map(|saved| format!("what it replaced is in snapshot {saved}"));
    context.record(Event { cwd: Some(cwd.into()), message, ..event })?;

    undone.problems.iter().for_each(|problem| ui::fail(ui::text(problem)));
    if let Some(saved) = &undone.present {
        let how = if undone.problems.is_empty() { "Restored" } else { "Restored in part" };
        ui::note(format_args!("{how}. `lanekeeper undo {saved}` takes this back."));
    }
    for (checkout, tip) in tips.into_iter().filter(|_| !args.format.json) {
        ui::note(ui::text(format_args!(
            "To put {}/{} back, run this in {}:",
            tip.remote,
            tip.branch,
            checkout.display()
        )));
        ui::line(ui::text(tip.command()));
    }
    report(true, undone.present.as_ref(), &undone.problems)?;
    Ok(Exit::from(undone.problems.is_empty()))
}

fn describe(step: &Step, cwd: &Path) -> String {
    let shown = |path: &Path| snapshot::shown(path, cwd).to_string();
    let (verb, what) = match step {
        Step::Restore { path } => ("restore", shown(path)),
        Step::Remove { path } => ("remove", shown(path)),
        Step::Stage { path } => ("index", shown(path)),
        Step::MoveRef { name, to: Some(to), .. } => ("move", format!("{name} to {}", to.short())),
        Step::MoveRef { name, to: None, .. } => ("delete", name.clone()),
        Step::MoveHead { to, .. } => ("move", format!("HEAD to {to}")),
        Step::RestoreStash { message, .. } => ("stash", message.clone()),
        Step::DropStash { message, .. } => ("drop", message.clone()),
    };
    format!("  {verb:7} {}", ui::text(what))
}

fn outside_workspace<'a>(undo: &'a Undo<'_>, steps: &'a [Step], session: &Session) -> Option<&'a Path> {
    let git_dir = Location::find(&session.workspace).map(|found| found.git_dir);
    // A linked worktree keeps the state of a merge outside itself.
    let is_own =
        |path: &Path| path.starts_with(&*session.workspace) || git_dir.is_some() && path.parent() == git_dir.as_deref();
    let repositories = undo.repositories().filter(|it| session.repository.as_deref() != Some(it));
    steps.iter().filter_map(Step::path).chain(undo.moved_checkouts()).chain(repositories).find(|path| !is_own(path))
}

/// The undo as the gate judges it: its mode, its lane and the files that it guards hold here too.
fn analysis(steps: &[Step], snapshot: &Snapshot, session: &Session, context: &Context) -> Analysis {
    let gate = Gate::for_session(context.store.clone(), &context.peer, session.clone());
    let world = gate.world();
    let mut analysis = rules::read_argv(&["lanekeeper", "undo", &snapshot.id.to_string()].map(OsString::from), &world);
    let branches = steps.iter().filter_map(|step| {
        let Step::MoveRef { repository, name, to } = step else { return None };
        Some(BranchChange {
            repo: Some(repository.to_path_buf()),
            name: Some(name.strip_prefix("refs/heads/")?.into()),
            kind: if to.is_some() { BranchChangeKind::Rewrite } else { BranchChangeKind::Delete },
            side: Side::Local,
        })
    });
    if let Some(effect) = analysis.steps.iter_mut().flat_map(|step| &mut step.effects).next() {
        effect.branches.extend(branches);
    }
    let paths = steps.iter().filter_map(Step::path).filter(|path| path.starts_with(&*session.workspace));
    let edits: Vec<_> = paths.map(|path| (FileAccess::Edit, path)).collect();
    for some in edits.chunks(100) {
        analysis.steps.extend(rules::read_files(some, &world).steps);
    }
    analysis
}
