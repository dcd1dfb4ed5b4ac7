//! A lane's private stash, through `lane stash` and through plain `git stash` at the shim.

use std::ffi::OsString;
use std::ops::ControlFlow;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use serde_json::json;

use super::{analysis, effect_on};
use crate::cli::{Context, Exit, shim, ui};
use crate::lane::stash::{self, Call, Ending, Entry, Redirect, Stash};
use crate::lane::{Lanes, Name};
use crate::repo::Repo;
use crate::rules::{Discard, GitDiscard, GitPlace, OWN_COMMAND};
use crate::snapshot::{Cause, Coverage};
use crate::store::Timestamp;
use crate::sys::{self, Peer};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    /// The lane [default: the one that you are in]
    #[arg(long, global = true, value_name = "NAME")]
    lane: Option<Name>,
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

pub(super) fn run(args: &Args, format: ui::Format, lanes: &Lanes<'_>, context: &Context) -> Result<Exit> {
    let lane = super::Which { name: args.lane.clone() }.lane(lanes)?;
    let repo = lanes.inside(&lane)?;
    let stash = Stash::of(&repo, &lane.name);
    let (command, rest) = match &args.command {
        Command::List => return list(&stash, format),
        Command::Save { message } => {
            let message = message.iter().flat_map(|message| ["--message".into(), message.clone()]);
            ("push", ["--include-untracked".into()].into_iter().chain(message).collect())
        }
        Command::Apply(at) => ("apply", vec![at.entry.clone()]),
        Command::Pop(at) => ("pop", vec![at.entry.clone()]),
        Command::Drop(at) => ("drop", vec![at.entry.clone()]),
    };
    let words = ["stash", command, "--lane", lane.name.as_str()];
    if !context.admits(&analysis(&words, effect_on(&lane, &OWN_COMMAND, lanes)))? {
        return Ok(Exit::No);
    }
    let quiet = format.json.then(|| "--quiet".into());
    let arguments: Vec<OsString> = [command.into()].into_iter().chain(quiet).chain(rest).collect();
    let code = call(&repo, &lane.name, &[], &arguments, &context.peer.with_env(context.env().in_dir(&*lane.path)))?;
    if code == 0 && format.json { list(&stash, format) } else { Ok(Exit::from(code == 0)) }
}

fn list(stash: &Stash<'_>, format: ui::Format) -> Result<Exit> {
    let entries = stash.entries()?;
    let time = |entry: &Entry| {
        let since_epoch = Duration::from_secs(entry.stashed.time.try_into().unwrap_or(0));
        Timestamp::from(SystemTime::UNIX_EPOCH).plus(since_epoch)
    };
    let report = |entry: &Entry| {
        let stashed = &entry.stashed;
        json!({ "entry": entry.position, "commit": stashed.commit.to_string(), "message": stashed.message, "time": time(entry) })
    };
    let row = |entry: &Entry| [entry.position.to_string(), ui::age(time(entry).age()), entry.stashed.message.clone()];
    format.show(&entries.iter().map(report).collect::<Vec<_>>(), || match entries.is_empty() {
        true => ui::note("The lane's stash is empty."),
        false => ui::table(["entry", "age", "message"], entries.iter().map(row)),
    })?;
    Ok(Exit::Yes)
}

/// Runs a git command that is about a lane's stash, and breaks with its status. Any other goes on, with new arguments
/// if it names entries.
pub fn at_shim(arguments: &[OsString], peer: &Peer) -> ControlFlow<u8, Option<Vec<OsString>>> {
    let handled = || -> Result<_> {
        Ok(match stash::redirect(arguments, &peer.env)? {
            None => ControlFlow::Continue(None),
            Some(Redirect::Arguments(resolved)) => ControlFlow::Continue(Some(resolved)),
            Some(Redirect::NoSuchEntry(word)) => ControlFlow::Break(tell(Ending::NoSuchEntry(word), false)),
            Some(Redirect::Stash { repo, lane, options, arguments }) => {
                sys::ignore_broken_pipes();
                ControlFlow::Break(call(&repo, &lane, &options, &arguments, peer)?)
            }
        })
    };
    handled().unwrap_or_else(|error| {
        ui::fail(format_args!("cannot use the lane's stash: {error:#}"));
        ControlFlow::Break(shim::STOPPED)
    })
}

fn call(repo: &Repo, lane: &Name, options: &[OsString], arguments: &[OsString], peer: &Peer) -> Result<u8> {
    let before_loss = |entries: &[Entry]| {
        if let Err(error) = save(repo, entries, peer) {
            ui::warn(format_args!("`lanekeeper undo` will not bring this back: {error:#}"));
        }
    };
    let ending = Stash::of(repo, lane).run(&Call { options, arguments, env: &peer.env, before_loss: &before_loss })?;
    Ok(tell(ending, arguments.iter().any(|word| word == "-q" || word == "--quiet")))
}

/// The gate knows only of `refs/stash`, so the lane's entries are saved here.
fn save(repo: &Repo, entries: &[Entry], peer: &Peer) -> Result<()> {
    let (context, checkout) = (Context::new(peer.clone())?, repo.location().top());
    let discard = |entry: &Entry| Discard::Git {
        place: GitPlace::at(checkout),
        what: GitDiscard::Ref { name: entry.reference.as_str().into(), to: None },
    };
    let discards: Vec<_> = entries.iter().map(discard).collect();
    let plan = Coverage::of(&discards.iter().collect::<Vec<_>>(), &peer.env, &context.policy()?.config.snapshots);
    let session = context.session()?.map(|session| session.id);
    plan.save(&context.store, &Cause { command: "git stash drop", session: session.as_ref(), checkout })?;
    Ok(())
}

/// Says what git would have, and returns the status that git would have.
fn tell(ending: Ending, quiet: bool) -> u8 {
    match ending {
        Ending::Git(status) => return sys::pass_on(status),
        Ending::Done => return 0,
        Ending::Dropped(Entry { position, stashed, .. }) => {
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
