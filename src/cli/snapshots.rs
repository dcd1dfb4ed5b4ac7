//! `snapshots`: looking at what has been saved, and pruning it.

use std::path::Path;

use miette::Result;
use serde_json::json;

use super::choice::{Choice, Chosen};
use super::{Context, Exit, ui};
use crate::gate::OwnCommand;
use crate::policy::settings::{Size, Span};
use crate::snapshot::{self, GitState, LONG_RUN, PathState, Place, Role, Snapshot, SnapshotStore, Undo, Weight};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  lanekeeper snapshots
  lanekeeper snapshots diff 3f9a src
  lanekeeper snapshots prune --older-than 7d")]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    listing: Listing,
    /// In that lane [default: this checkout]
    #[arg(long, global = true, value_name = "NAME")]
    pub lane: Option<crate::store::lanes::LaneName>,
    #[command(flatten)]
    format: ui::Format,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List this checkout's snapshots, newest first
    List(Listing),
    /// Show what a snapshot or a point holds
    Show(Choice),
    /// Show how going back to a snapshot or a point would change files
    Diff(Choice),
    /// Remove the snapshots that are past the age or the total size, in every checkout
    Prune {
        /// In place of `max_age`, such as 7d; 0s removes all
        #[arg(long, value_name = "AGE")]
        older_than: Option<Span>,
        /// In place of `max_total`, such as 500MB
        #[arg(long, value_name = "SIZE")]
        max_total: Option<bytesize::ByteSize>,
    },
}

#[derive(clap::Args)]
struct Listing {
    /// Those of every checkout, and runs of scratch files in full
    #[arg(long, short)]
    all: bool,
    /// Only the newest N
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
}

impl Args {
    pub fn effects(&self) -> OwnCommand {
        match self.command {
            None | Some(Command::List(_) | Command::Show(_) | Command::Diff(_)) => OwnCommand::Reads,
            Some(Command::Prune { .. }) => OwnCommand::Housekeeps(&["snapshots", "prune"]),
        }
    }
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (storage, cwd) = (SnapshotStore::of(&context.store), context.env().cwd());
    match args.command.unwrap_or(Command::List(args.listing)) {
        Command::List(listing) => list(&storage, &listing, cwd, args.format)?,
        Command::Show(choice) => {
            let Chosen { mut snapshot, only, origin } = choice.find(context)?;
            snapshot.files.retain(|entry| only.is_empty() || only.iter().any(|path| entry.path.starts_with(path)));
            args.format.show(&snapshot, || show(&snapshot, origin.noun(), &storage, cwd))?;
        }
        Command::Diff(choice) => {
            let Chosen { snapshot, only, .. } = choice.find(context)?;
            diff(&Undo::new(&snapshot, &only, &storage, context.env())?, cwd, args.format)?;
        }
        Command::Prune { older_than, max_total } => {
            let mut settings = context.policy()?.config.snapshots;
            if older_than.is_some() || max_total.is_some() {
                let help = "leave out the flags, or ask a person";
                miette::ensure!(
                    context.session()?.is_none(),
                    help = help,
                    "an agent may prune only by the configured limits"
                );
            }
            settings.max_age = older_than.unwrap_or(settings.max_age);
            settings.max_total = max_total.map_or(settings.max_total, |size| Size(size.0));
            let pruned = storage.prune(&settings)?;
            let (freed, size) = (snapshot::size(pruned.freed), snapshot::size(pruned.size));
            let said = format!("Removed {} ({freed}), kept {} ({size}).", pruned.removed, pruned.kept);
            args.format.show(&pruned, || ui::line(said))?;
        }
    }
    Ok(Exit::Yes)
}

fn list(storage: &SnapshotStore, listing: &Listing, cwd: &Path, format: ui::Format) -> Result<()> {
    let place = Place::at(cwd);
    let snapshots = storage.newest_first()?.filter(|snapshot| listing.all || place.has(snapshot));
    let without_files = |snapshot| Snapshot { files: Vec::new(), repositories: Vec::new(), ..snapshot };
    let snapshots: Vec<_> = snapshots.take(listing.limit.unwrap_or(usize::MAX)).map(without_files).collect();
    if format.json {
        let summary = |Snapshot { id, created, command, session, checkout, weight, at_risk, .. }| json!({ "id": id, "created": created, "command": command, "session": session, "checkout": checkout, "weight": weight, "at_risk": at_risk });
        return ui::json(&snapshots.into_iter().map(summary).collect::<Vec<_>>());
    }
    if snapshots.is_empty() {
        ui::note(if listing.all { "No snapshots." } else { "No snapshots of this checkout; --all lists every one." });
        return Ok(());
    }
    let row = |snapshot: &Snapshot| {
        let mut command = ui::shortened(&snapshot.command);
        if listing.all {
            command += &format!("  (in {})", snapshot.checkout.display());
        }
        let holds = snapshot.at_risk.counted().unwrap_or_else(|| "nothing that git lacks".to_owned());
        [snapshot.id.to_string(), ui::age(snapshot.created.age()), holds, command]
    };
    let mut rows = Vec::new();
    for run in snapshots.chunk_by(|one, next| one.weight == Weight::Scratch && next.weight == Weight::Scratch) {
        if listing.all || run.len() < LONG_RUN {
            rows.extend(run.iter().map(row));
        } else {
            let folded = format!("{} more of scratch files", run.len() - 1);
            rows.extend([row(&run[0]), ["…".to_owned(), String::new(), folded, String::new()]]);
        }
    }
    ui::table(["id", "age", "holds", "before"], rows);
    Ok(())
}

fn show(snapshot: &Snapshot, noun: &str, storage: &SnapshotStore, cwd: &Path) {
    let uncovered = &snapshot.at_risk.uncovered;
    let about = [
        ("before", Some(snapshot.command.clone())),
        ("taken", Some(snapshot.created.to_string())),
        ("in", Some(snapshot.checkout.display().to_string())),
        ("session", snapshot.session.as_ref().map(ToString::to_string)),
        ("holds", snapshot.at_risk.named()),
        ("left out", (uncovered.count > 0).then(|| uncovered.to_string())),
    ];
    let git = snapshot.repositories.iter().flat_map(|git| git_fields(git, storage));
    ui::line(format_args!("{noun} {}\n{}", snapshot.id, ui::fields(about.into_iter().chain(git))));

    let rows = snapshot.files.iter().filter_map(|entry| {
        let (mode, size) = match &entry.state {
            PathState::Absent | PathState::Folder { .. } => return None,
            PathState::Link { target } => ("link".to_owned(), target.as_bytes().len() as u64),
            PathState::File { mode, content } => (format!("{mode:o}"), content.size),
            PathState::Blob { mode, size, .. } => (format!("{mode:o}"), *size),
        };
        let role = match entry.role {
            Role::Edited => "edited",
            Role::Untracked => "untracked",
            Role::Ignored => "ignored",
            Role::Committed => "committed",
            Role::Git => "git",
            Role::File | Role::Layout => "file",
        };
        Some([role.to_owned(), mode, snapshot::size(size).to_string(), snapshot::shown(&entry.path, cwd).to_string()])
    });
    let rows: Vec<_> = rows.collect();
    if !rows.is_empty() {
        ui::line("");
        ui::table(["kind", "mode", "size", "path"], rows);
    }
}

fn git_fields(git: &GitState, storage: &SnapshotStore) -> Vec<(&'static str, Option<String>)> {
    let refs = git.refs.iter().map(|it| ("ref", it.target.map(|target| format!("{} at {}", it.name, target.short()))));
    let pushes = git.remote_tips.iter().map(|tip| ("put back", Some(tip.command())));
    let rest = [
        ("HEAD", git.head.as_ref().map(ToString::to_string)),
        ("pack", git.pack.map(|pack| storage.contents.path(&pack).display().to_string())),
    ];
    refs.chain(pushes).chain(rest).collect()
}

fn diff(undo: &Undo<'_>, cwd: &Path, format: ui::Format) -> Result<()> {
    let mut all = Vec::new();
    for diff in undo.diffs().take_while(|_| !ui::output_ended()) {
        let diff = diff?;
        if format.json {
            let path = crate::store::RawPath::from(diff.path);
            all.push(json!({ "path": path, "exists": diff.exists, "existed": diff.existed, "hunks": diff.hunks }));
            continue;
        }
        let name = ui::text(snapshot::shown(diff.path, cwd));
        let side = |is_there, side| {
            if is_there { format!("{side}/{}", name.trim_start_matches('/')) } else { "/dev/null".to_owned() }
        };
        let (now, then) = (side(diff.exists, 'a'), side(diff.existed, 'b'));
        match diff.hunks {
            Some(hunks) => ui::line(format!("--- {now}\n+++ {then}\n{hunks}").strip_suffix('\n').unwrap_or_default()),
            None => ui::line(format_args!("Binary files {now} and {then} differ")),
        }
    }
    format.show(&all, || ())
}
