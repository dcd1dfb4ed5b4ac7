//! A lane's private stash, through `lane stash` and through plain `git stash` at the shim.

use std::ffi::OsString;
use std::ops::ControlFlow;
use std::time::{Duration, SystemTime};

use miette::Result;
use serde_json::json;

use super::Which;
use crate::cli::exit::STOPPED;
use crate::cli::{Context, Exit, Planned, ui};
use crate::gate::OwnCommand;
use crate::lane::Lanes;
use crate::lane::stash::{self, Ending, Redirect, Stash, StashCall, StashItem};
use crate::rules::GitCall;
use crate::store::Timestamp;
use crate::store::lanes::LaneName;
use crate::sys::{self, Environment};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    /// The lane [default: the one that you are in]
    #[arg(long, global = true, value_name = "NAME")]
    pub lane: Option<LaneName>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Put away the uncommitted changes, untracked files included
    #[command(alias = "push")]
    Save {
        #[arg(long, short)]
        message: Option<OsString>,
    },
    /// List the entries, newest first
    List,
    /// Bring an entry's changes back, and keep it
    Apply(Position),
    /// Bring an entry's changes back, and drop it
    Pop(Position),
    /// Drop an entry. `lanekeeper undo` can bring it back
    Drop(Position),
}

#[derive(clap::Args)]
struct Position {
    /// Its number in the list, or `stash@{N}`
    #[arg(default_value = "0")]
    entry: OsString,
}

pub(super) fn plan<'a>(args: Args, format: ui::Format, lanes: &Lanes<'_>, context: &'a Context) -> Result<Planned<'a>> {
    let lane = Which { name: args.lane }.lane(lanes)?;
    let (repo, name, env) = (lanes.inside(&lane)?, lane.name.clone(), context.env().in_dir(&*lane.path));
    let (verb, rest, dropped) = match args.command {
        Command::List => return Ok(Planned::reads(move || list(&Stash::of(&repo, &name), format))),
        Command::Save { message } => {
            let message = message.into_iter().flat_map(|message| ["--message".into(), message]);
            ("push", ["--include-untracked".into()].into_iter().chain(message).collect(), None)
        }
        Command::Apply(at) => ("apply", vec![at.entry], None),
        Command::Pop(at) => ("pop", vec![at.entry], None),
        Command::Drop(at) => ("drop", vec![at.entry.clone()], Some(at.entry)),
    };
    let quiet = format.json.then(|| "--quiet".into());
    let arguments: Vec<OsString> = [verb.into()].into_iter().chain(quiet).chain(rest).collect();
    Ok(Planned::new(OwnCommand::UsesStash { verb, lane: Box::new(lane), dropped }, move || {
        let stash = Stash::of(&repo, &name);
        let code = call(&stash, &StashCall { options: &[], arguments: &arguments, env: &env })?;
        if code == 0 && format.json { list(&stash, format) } else { Ok(Exit::from(code == 0)) }
    }))
}

fn list(stash: &Stash<'_>, format: ui::Format) -> Result<Exit> {
    let entries = stash.entries()?;
    let time = |entry: &StashItem| {
        let since_epoch = Duration::from_secs(entry.stashed.time.try_into().unwrap_or(0));
        Timestamp::from(SystemTime::UNIX_EPOCH).plus(since_epoch)
    };
    let report = |entry: &StashItem| {
        let stashed = &entry.stashed;
        json!({ "entry": entry.position, "commit": stashed.commit.to_string(), "message": stashed.message.to_string(), "time": time(entry) })
    };
    let row =
        |entry: &StashItem| [entry.position.to_string(), ui::age(time(entry).age()), entry.stashed.message.to_string()];
    format.show(&entries.iter().map(report).collect::<Vec<_>>(), || match entries.is_empty() {
        true => ui::note("The lane's stash is empty."),
        false => ui::table(["entry", "age", "message"], entries.iter().map(row)),
    })?;
    Ok(Exit::Yes)
}

/// Runs a git command that is about a lane's stash, and breaks with its status. Any other goes on, with new arguments
/// if it names entries.
pub fn at_shim(git: GitCall, env: &Environment) -> ControlFlow<u8, Option<Vec<OsString>>> {
    let handled = || -> Result<_> {
        Ok(match stash::redirect(git, env)? {
            None => ControlFlow::Continue(None),
            Some(Redirect::Arguments(resolved)) => ControlFlow::Continue(Some(resolved)),
            Some(Redirect::NoSuchEntry(word)) => ControlFlow::Break(tell(Ending::NoSuchEntry(word), false)),
            Some(Redirect::Stash { repo, lane, options, arguments }) => {
                sys::ignore_broken_pipes();
                ControlFlow::Break(call(
                    &Stash::of(&repo, &lane),
                    &StashCall { options: &options, arguments: &arguments, env },
                )?)
            }
        })
    };
    handled().unwrap_or_else(|error| {
        ui::error(&*error.context("cannot use the lane's stash"));
        ControlFlow::Break(STOPPED)
    })
}

fn call(stash: &Stash<'_>, call: &StashCall<'_>) -> Result<u8> {
    Ok(tell(stash.run(call)?, call.arguments.iter().any(|word| word == "-q" || word == "--quiet")))
}

/// Says what git would have, and returns the status that git would have.
fn tell(ending: Ending, quiet: bool) -> u8 {
    match ending {
        Ending::Git(status) => return sys::pass_on(status),
        Ending::Done => return 0,
        Ending::Dropped(StashItem { position, stashed, .. }) => {
            if !quiet {
                ui::line(format_args!("Dropped stash@{{{position}}} ({})", stashed.commit));
            }
            return 0;
        }
        Ending::Kept(status) => {
            ui::line("The stash entry is kept in case you need it again.");
            return sys::pass_on(status);
        }
        Ending::Empty => ui::note("No stash entries found."),
        Ending::NoSuchEntry(word) => {
            ui::fail(format_args!(
                "{} is not in this lane's stash; `git stash list` shows it",
                ui::text(word.display())
            ));
        }
        Ending::Usage(problem) => ui::fail(problem),
    }
    1
}
