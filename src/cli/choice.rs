//! The snapshot or point that a command is about.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use miette::{Result, ensure, miette};

use super::{Context, ui};
use crate::snapshot::timeline::{Rewind, When};
use crate::snapshot::{self, Snapshot, SnapshotStore};
use crate::sys::fs::resolve_folders;

const LIST_ALL: &str = "`lanekeeper snapshots --all` lists every snapshot, and `lanekeeper timeline` each point";
const SEE_TIMELINE: &str = "`lanekeeper timeline` shows what has changed, and `lanekeeper undo --to` takes it back";

/// A snapshot or a point, or some paths of one.
#[derive(clap::Args)]
pub struct Choice {
    /// A snapshot's or a point's id, or its first 4 or more digits [default: the latest snapshot in this checkout, or
    /// the latest other version of the paths]
    id: Option<OsString>,
    /// Only these files and folders
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

pub struct Chosen {
    pub snapshot: Snapshot,
    /// Absolute. Empty means all of it.
    pub only: Vec<PathBuf>,
    pub origin: Origin,
}

pub enum Origin {
    Snapshot,
    /// With what it leaves out, in words.
    Point(Option<String>),
}

impl Origin {
    pub fn noun(&self) -> &'static str {
        match self {
            Self::Snapshot => "Snapshot",
            Self::Point(_) => "Point",
        }
    }
}

impl Choice {
    /// A first word that is no id is a path.
    pub fn find(&self, context: &Context) -> Result<Chosen> {
        let (storage, cwd) = (SnapshotStore::of(&context.store), context.env().cwd());
        let Some(first) = &self.id else { return latest(context) };
        let (word, only) = (first.to_string_lossy(), absolute(&self.paths, cwd));
        ensure!(!word.is_empty(), help = LIST_ALL, "the id is empty");
        // A short name such as `a` or `db` is far likelier a file's than an id's.
        let snapshot = match (word.trim().len() >= 4).then(|| storage.get(&word)) {
            None | Some(Err(snapshot::Error::Unknown(_))) => return self.find_elsewhere(&word, &storage, context),
            Some(found) => found?,
        };
        expect_all(&snapshot, &only, cwd)?;
        Ok(Chosen { snapshot, only, origin: Origin::Snapshot })
    }

    /// Every word is a path.
    pub fn at(&self, when: &When, context: &Context) -> Result<Chosen> {
        let timeline = super::timeline::here(context)?;
        let rewind = timeline.rewind(when, &context.snapshot_settings())?;
        of_point(rewind, self.all_as_paths(context), context)
    }

    fn find_elsewhere(&self, word: &str, storage: &SnapshotStore, context: &Context) -> Result<Chosen> {
        let (cwd, settings) = (context.env().cwd(), context.snapshot_settings());
        let by_id = context.timeline().map(|timeline| timeline.rewind_by_id(&When::from(word), &settings));
        if let Some(rewind) = by_id.transpose()?.flatten() {
            return of_point(rewind, absolute(&self.paths, cwd), context);
        }
        let only = self.all_as_paths(context);
        let snapshot = context.latest_version(&only)?.map_or_else(|| storage.latest_with(&only), |it| Ok(Some(it)))?;
        let unknown = || {
            miette!(
                help = LIST_ALL,
                "no snapshot has the id or the path `{}`, and no point has another version of it",
                ui::text(word)
            )
        };
        let snapshot = snapshot.ok_or_else(unknown)?;
        expect_all(&snapshot, &only, cwd)?;
        let origin = if storage.get(&snapshot.id.to_string()).is_ok() { Origin::Snapshot } else { Origin::Point(None) };
        Ok(Chosen { snapshot, only, origin })
    }

    fn all_as_paths(&self, context: &Context) -> Vec<PathBuf> {
        let words: Vec<_> = self.id.iter().map(PathBuf::from).chain(self.paths.clone()).collect();
        absolute(&words, context.env().cwd())
    }
}

fn absolute(paths: &[PathBuf], cwd: &Path) -> Vec<PathBuf> {
    paths.iter().map(|path| resolve_folders(&cwd.join(path))).collect()
}

fn latest(context: &Context) -> Result<Chosen> {
    let latest = context.latest_snapshot()?;
    let periods = context.timeline().and_then(|timeline| timeline.periods(2, &context.snapshot_settings()).ok());
    let changed = periods.into_iter().flatten().find(|period| !period.changes.is_empty());
    let help = if changed.is_some() { SEE_TIMELINE } else { LIST_ALL };
    let (snapshot, passed) = latest.ok_or_else(|| miette!(help = help, "there is no snapshot of this checkout"))?;
    if passed > 0 {
        ui::note(format_args!("Passing over {passed} later snapshots of files that had only just been made."));
    }
    // A landing is made of commits, which account for the files.
    if changed
        .filter(|period| period.head_moved_to.is_none() || !snapshot.files.is_empty())
        .is_some_and(|period| period.changes.iter().any(|it| !snapshot.has_below(&snapshot.checkout.join(&*it.path))))
    {
        ui::note(format_args!("Other files have changed too. For those, {SEE_TIMELINE}."));
    }
    Ok(Chosen { snapshot, only: Vec::new(), origin: Origin::Snapshot })
}

fn of_point(rewind: Rewind, only: Vec<PathBuf>, context: &Context) -> Result<Chosen> {
    let Rewind { snapshot, left_out, .. } = &rewind;
    for path in &only {
        let (name, top) = (ui::text(snapshot::shown(path, context.env().cwd())), ui::text(snapshot.checkout.display()));
        ensure!(
            path.starts_with(&*snapshot.checkout),
            help = format!("give a path in {top}"),
            "{name} is outside this checkout"
        );
        let help = "check the name; `lanekeeper timeline` says what points leave out";
        ensure!(rewind.holds(path), help = help, "point {} does not hold {name}", snapshot.id);
    }
    let origin = Origin::Point((left_out.count > 0).then(|| left_out.to_string()));
    Ok(Chosen { snapshot: rewind.snapshot, only, origin })
}

fn expect_all(snapshot: &Snapshot, paths: &[PathBuf], cwd: &Path) -> Result<()> {
    for path in paths {
        let (id, name) = (&snapshot.id, ui::text(snapshot::shown(path, cwd)));
        let help = format!("see `lanekeeper snapshots show {id}`");
        ensure!(snapshot.has_below(path), help = help, "snapshot {id} has no {name}");
    }
    Ok(())
}
