//! The `lane` commands, and what each does.

use miette::Result;

use super::{Which, close, drift, integrate, list, new, remove, shell, stash, sync};
use crate::cli::elsewhere::Subject;
use crate::cli::{Context, Planned, ui};
use crate::gate::OwnCommand;
use crate::lane::Lanes;
use crate::lane::remote::Attended;
use crate::store::lanes::LaneName;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  lanekeeper lane new fix-auth
  lanekeeper run --lane fix-auth -- claude
  lanekeeper lane diff fix-auth --stat
  lanekeeper lane integrate fix-auth --push --remove
  lanekeeper lane prune --landed")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    format: ui::Format,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make a lane: a worktree on a branch of its own
    New(new::Args),
    /// List the lanes, and the worktrees that others made
    List(list::Args),
    /// Show all that is known about a lane
    Show(Which),
    /// Print a lane's folder
    Path(Which),
    /// Show what a lane has changed, uncommitted work included
    Diff(drift::DiffArgs),
    /// List what has changed since the lane's files were last recorded
    Drift(drift::Args),
    /// Take a lane over, checking its branch out again if its folder is gone
    Resume(new::ResumeArgs),
    /// Open your own shell in a lane
    Shell(shell::Args),
    /// Bring the target's newer commits into a lane
    Sync(sync::Args),
    /// Foresee which lanes clash with each other, or with their targets
    Conflicts,
    /// Hand a lane to another owner
    Assign(new::AssignArgs),
    /// Use a lane's private stash
    Stash(stash::Args),
    /// Run a lane's checks on its merge with the target, and move nothing
    Check(integrate::CheckArgs),
    /// Sign off a lane's risk, review or manual checks
    SignOff(close::SignOffArgs),
    /// Merge a lane aside, check the result, then move the target
    Integrate(integrate::Args),
    /// Record a lane's summary, and write its evidence packet
    Close(close::Args),
    /// Print a lane's evidence packet
    Evidence(Which),
    /// Remove a lane's folder, and its branch if that has landed
    Remove(remove::Args),
    /// Clear away lanes whose folders are gone, and whatever a crash has left
    Prune(remove::PruneArgs),
    /// List the ways to make a lane, and what each can do
    Providers,
}

impl Args {
    pub fn subject(&self) -> Option<(Subject<'_>, Attended)> {
        match &self.command {
            Command::Shell(args) => Some((Subject::Lane(&args.name), Attended::Fully)),
            Command::Stash(args) => Some((Subject::Lane(args.lane.as_ref()?), Attended::No)),
            _ => None,
        }
    }

    /// A new lane may name a contract's file, and a sandbox could not write in it.
    pub fn needs_main_repository(&self) -> bool {
        !matches!(self.command, Command::New(_))
    }
}

pub fn plan(args: Args, context: &Context) -> Result<Planned<'_>> {
    let (format, lanes) = (args.format, Lanes::of(context)?);
    let uses = |verb, name: &LaneName| OwnCommand::UsesLane { verb, name: name.clone() };
    Ok(match args.command {
        Command::New(args) => Planned::new(uses("new", &args.name), move || new::run(&args, format, &lanes)),
        Command::List(args) => Planned::reads(move || list::run(&args, format, &lanes)),
        Command::Show(which) => Planned::reads(move || list::show(which.at_a_glance(&lanes)?, format, &lanes)),
        Command::Path(which) => Planned::reads(move || list::path(&which.at_a_glance(&lanes)?, format)),
        Command::Diff(args) => Planned::reads(move || drift::diff(&args, format, &lanes)),
        Command::Drift(args) => {
            let lane = args.which.lane(&lanes)?;
            let effects = if args.record { uses("drift", &lane.name) } else { OwnCommand::Reads };
            Planned::new(effects, move || drift::run(lane, &args, format, &lanes))
        }
        Command::Resume(args) => Planned::new(uses("resume", &args.name), move || new::resume(&args, format, &lanes)),
        Command::Shell(args) => Planned::new(uses("shell", &args.name), move || shell::run(&args, &lanes)),
        Command::Sync(args) => {
            let name = args.which.lane(&lanes)?.name;
            Planned::new(uses("sync", &name), move || sync::run(&name, &args, format, &lanes))
        }
        Command::Conflicts => Planned::reads(move || sync::conflicts(format, &lanes)),
        Command::Assign(args) => Planned::new(uses("assign", &args.name), move || new::assign(&args, format, &lanes)),
        Command::Stash(args) => stash::plan(args, format, &lanes, context)?,
        Command::Check(args) => {
            let lane = args.which.lane(&lanes)?;
            lanes.expect_entry(&lane)?;
            Planned::new(uses("check", &lane.name), move || integrate::check(&lane.name, &args, format, &lanes))
        }
        Command::SignOff(args) => Planned::supervises(move || close::sign_off(&args, format, &lanes, context)),
        Command::Integrate(args) => integrate::plan(&args, format, lanes)?,
        Command::Close(args) => {
            let name = args.which.lane(&lanes)?.name;
            Planned::new(uses("close", &name), move || close::run(&name, &args, format, &lanes, context))
        }
        Command::Evidence(which) => Planned::reads(move || close::evidence(&which.lane(&lanes)?, format, &lanes)),
        Command::Remove(args) => remove::plan(&args, format, lanes)?,
        Command::Prune(args) => remove::plan_prune(&args, format, lanes)?,
        Command::Providers => Planned::reads(move || list::providers(format, &lanes)),
    })
}
