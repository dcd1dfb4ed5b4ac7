//! `lane`: making, inspecting, landing and removing lanes.

mod close;
mod drift;
mod host;
mod integrate;
mod list;
pub mod new;
pub mod remove;
pub mod stash;

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::{Context, Exit, ui};
use crate::authority::trust;
use crate::lane::{self, Lane, Lanes, Name};
use crate::repo::Location;
use crate::rules::{Analysis, Effect, Rule, Step};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  lanekeeper lane new fix-auth
  lanekeeper run --lane fix-auth -- claude
  lanekeeper lane diff fix-auth --stat
  lanekeeper lane integrate fix-auth --strategy squash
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
    /// Hand a lane to another owner
    Assign(new::AssignArgs),
    /// Use a lane's private stash
    Stash(stash::Args),
    /// Run a lane's checks on its merge with the target, and move nothing
    Check(integrate::CheckArgs),
    /// Give a person's word on a lane's risk, review or manual checks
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

#[derive(clap::Args)]
struct Which {
    /// The lane [default: the one that you are in]
    name: Option<Name>,
}

impl Which {
    fn lane(&self, lanes: &Lanes<'_>) -> lane::Result<Lane> {
        self.name.as_ref().map_or_else(|| lanes.here(), |name| lanes.get(name))
    }
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (format, lanes) = (args.format, &context.lanes()?);
    let ended = match args.command {
        Command::New(args) => new::run(&args, format, lanes, context),
        Command::List(args) => list::run(&args, format, lanes),
        Command::Show(which) => list::show(which.lane(lanes)?, format, lanes),
        Command::Path(which) => list::path(&which.lane(lanes)?, format),
        Command::Diff(args) => drift::diff(&args, format, lanes),
        Command::Drift(args) => drift::run(&args, format, lanes),
        Command::Resume(args) => new::resume(&args, format, lanes, context),
        Command::Assign(args) => new::assign(&args, format, lanes),
        Command::Stash(args) => stash::run(&args, format, lanes, context),
        Command::Check(args) => integrate::check(&args, format, lanes, context),
        Command::SignOff(args) => close::sign_off(&args, format, lanes, context),
        Command::Integrate(args) => integrate::run(&args, format, lanes, context),
        Command::Close(args) => close::run(&args, format, lanes, context),
        Command::Evidence(which) => close::evidence(&which.lane(lanes)?, format, lanes),
        Command::Remove(args) => remove::run(&args, format, lanes, context),
        Command::Prune(args) => remove::prune(&args, format, lanes, context),
        Command::Providers => list::providers(format, lanes),
    };
    match ended.map_err(anyhow::Error::downcast) {
        Err(Ok(lane::Error::Refused(refusal))) => {
            ui::fail(refusal);
            Ok(Exit::No)
        }
        Err(Ok(error)) => Err(error.into()),
        Err(Err(error)) => Err(error),
        Ok(exit) => Ok(exit),
    }
}

impl Context {
    /// The lanes of the repository that the caller is in.
    pub fn lanes(&self) -> Result<Lanes<'_>> {
        self.lanes_at(self.env().cwd())
    }

    /// The lanes of the repository that holds `dir`, with that checkout as the source of new ones.
    pub fn lanes_at(&self, dir: &Path) -> Result<Lanes<'_>> {
        let (caller, location) = (self.session()?, Location::find(dir));
        let policy = match &caller {
            Some(caller) => caller.policy.clone(),
            None => trust::load_policy(Some(&self.store), self.env(), location.as_ref().map(Location::main_checkout))?,
        };
        Ok(Lanes::new(&self.store, self.env(), dir, caller, policy, self)?)
    }
}

/// What each command's JSON says about a lane.
pub fn report(lane: &Lane) -> Value {
    json!({
        "name": lane.name, "path": lane.path, "branch": lane.branch, "status": lane.status(), "target": lane.target,
        "provider": lane.provider, "reason": lane.reason, "retention": lane.retention, "owner": lane.owner,
        "creator": lane.creator, "source": lane.source, "created": lane.created, "mission": lane.mission,
        "task": lane.task,
    })
}

/// A lane command as the gate reads it. An approval binds to these words.
fn analysis(words: &[&str], effect: Effect) -> Analysis {
    let words = || ["lanekeeper", "lane"].iter().chain(words);
    let argv = words().map(|word| Some(OsString::from(word))).collect();
    Analysis {
        parsed: true,
        steps: vec![Step { argv, text: shell_words::join(words()), cwd: None, effects: vec![effect] }],
    }
}

/// An effect on a lane. To the gate, one that is not the caller's is another checkout.
fn effect_on(lane: &Lane, rule: &'static Rule, lanes: &Lanes<'_>) -> Effect {
    let is_own = lanes.caller().is_some_and(|caller| lane.belongs_to(caller));
    Effect { writes: Vec::from_iter((!is_own).then(|| lane.path.0.clone())), ..Effect::new(rule) }
}
