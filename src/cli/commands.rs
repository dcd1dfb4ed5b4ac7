//! The list of commands, and their grouped help.

use std::ffi::OsString;
use std::fmt::Write;

use clap::{CommandFactory, FromArgMatches};
use miette::Result;

use super::elsewhere::{self, Place, Subject};
use super::exit::{ERROR, Exit};
use super::planned::{Planned, is_refusal};
use super::{
    approve, attribution, blame, check, completions, contract, demo, doctor, grants, hook, host, init, key, lane, log,
    outside, pr, replay, report, requests, reseal, rules, run, session, shell_init, snapshots, status, supervisor,
    timeline, trust, ui, undo, uninstall, verify, watch,
};
use crate::authority::trust::adopt_clients;
use crate::gate::OwnCommand;
use crate::lane::remote::Attended;
use crate::sandbox::client;
use crate::sandbox::protocol::{Call, Words};
use crate::session::Context;
use crate::sys::Peer;

#[derive(clap::Parser)]
#[command(name = "lanekeeper", version, about, max_term_width = 100, arg_required_else_help = true)]
enum Command {
    /// Set up this repository: config, git hooks and shims
    Init(init::Args),
    /// Take lanekeeper out of this repository, restoring what it found
    Uninstall(uninstall::Args),
    /// Show the mode, session and doors in force here
    Status(status::Args),
    /// Probe each door, and print the fix for each fault
    Doctor(doctor::Args),
    /// Print the lines that put the shims on your own shell's PATH
    ShellInit(shell_init::Args),
    /// Print completions for a shell
    Completions(completions::Args),
    /// Write the manual pages to a folder
    Man(completions::ManArgs),
    /// Play the whole story in a throwaway repository
    Demo(demo::Args),

    /// Run an agent, or any command, in a guarded session
    Run(run::Args),
    /// Ask to run one command outside the sandbox
    Outside(outside::Args),
    /// Judge a command line without running it
    Check(check::Args),
    /// Show what would have been stopped in your agents' past sessions
    Replay(replay::Args),
    /// List and search the rules
    Rules(rules::Args),
    /// List, show, annotate and fork sessions
    Session(session::Args),
    /// Show the contract in force
    Contract(contract::Args),
    /// Answer a git hook or an agent client's hook
    Hook(hook::Args),

    /// Follow every lane and agent on one screen, and answer their requests
    Watch(watch::Args),
    /// Tell what each agent has done, and what needs you
    Report(report::Args),
    /// List the stopped commands that wait for an answer
    Requests(requests::Args),
    /// Let a stopped command run
    Approve(approve::Args),
    /// Refuse a request, with a reason that the agent sees
    Deny(approve::DenyArgs),
    /// List the approvals that stand until they are revoked
    Grants(grants::Args),
    /// Take an approval back
    Revoke(approve::RevokeArgs),
    /// Wait until a request is answered
    Wait(requests::WaitArgs),
    /// Trust this repository's config as it now is
    Trust(trust::Args),
    /// Manage the token by which a program can approve
    Supervisor(supervisor::Args),
    /// Show or check the journal
    Log(log::Args),

    /// List, inspect and prune saved work
    Snapshots(snapshots::Args),
    /// List the points that this checkout can be rewound to
    Timeline(timeline::Args),
    /// Bring back what a command discarded, or rewind to a point
    Undo(undo::Args),

    /// Check who made each commit
    Verify(verify::Args),
    /// Find commits by task, mission, model, agent or session
    Attribution(attribution::Args),
    /// Show which agent wrote each line of a file
    Blame(blame::Args),
    /// Adopt a stale or squashed commit, on the record
    Reseal(reseal::Args),
    /// Share a signing key with your team, or manage the secret one
    Key(key::Args),

    /// Make, inspect, integrate and remove lanes
    Lane(lane::Args),
    /// Open and follow pull requests
    Pr(pr::Args),

    /// Serve another machine's remote lanes
    #[command(hide = true)]
    Host(host::Args),
}

/// Each group's heading, by the command that starts it.
const GROUPS: [(&str, &str); 6] = [
    ("init", "Set up"),
    ("run", "Guard"),
    ("watch", "Supervise"),
    ("snapshots", "Undo"),
    ("verify", "Provenance"),
    ("lane", "Land work"),
];

const EXAMPLES: &str = "Examples:
  lanekeeper init --detect
  lanekeeper run --lane fix-auth -- claude
  lanekeeper lane integrate fix-auth
  lanekeeper verify main~3..main

Exit status: 0 yes, 1 no (stopped, failed, conflict, drifted), 2 error.";

fn definition() -> clap::Command {
    let command = Command::command();
    let mut listing = String::new();
    for each in command.get_subcommands().filter(|each| !each.is_hide_set()) {
        if let Some((_, heading)) = GROUPS.iter().find(|(first, _)| *first == each.get_name()) {
            let _ = writeln!(listing, "\n{heading}:");
        }
        let _ = writeln!(listing, "  {:12} {}", each.get_name(), each.get_about().unwrap_or_default());
    }
    let template =
        format!("{{about-with-newline}}\n{{usage-heading}} {{usage}}\n{listing}\nOptions:\n{{options}}{{after-help}}");
    command.help_template(template).after_help(EXAMPLES)
}

fn parse(argv: &[OsString]) -> Result<Command, clap::Error> {
    Command::from_arg_matches(&definition().try_get_matches_from(argv)?)
}

/// Whether it writes in the main repository, and takes no file's name from its caller.
pub fn needs_main_repository(argv: &[OsString]) -> bool {
    match parse(argv) {
        Ok(Command::Lane(args)) => args.needs_main_repository(),
        Ok(Command::Session(_)) => true,
        _ => false,
    }
}

impl Command {
    /// What it is about, if that may be in another checkout or on a host, and what input it needs there.
    fn subject(&self) -> Option<(Subject<'_>, Attended)> {
        Some(match self {
            Self::Timeline(args) => (Subject::Lane(args.lane.as_ref()?), Attended::No),
            Self::Snapshots(args) => (Subject::Checkout(args.lane.as_ref()?), Attended::No),
            Self::Undo(args) => (Subject::Checkout(args.lane.as_ref()?), Attended::AtTerminal),
            Self::Lane(args) => args.subject()?,
            Self::Approve(args) => (Subject::Answer(&args.id), Attended::AtTerminal),
            Self::Deny(args) => (Subject::Answer(&args.id), Attended::No),
            Self::Revoke(args) => (Subject::Answer(&args.id), Attended::No),
            Self::Wait(args) => (Subject::Request(&args.id), Attended::No),
            _ => return None,
        })
    }

    /// Whether it works in a sandbox as it is, with no help from `run`.
    fn needs_no_state(&self) -> bool {
        matches!(
            self,
            Self::Completions(_) | Self::Rules(_) | Self::ShellInit(_) | Self::Replay(_) | Self::Man(_) | Self::Demo(_)
        )
    }
}

pub fn run(argv: Vec<OsString>, peer: Peer) -> Result<Exit> {
    // Each command that needs the config reports its faults itself.
    let adopted = adopt_clients(&peer.env);
    let command = match parse(&argv) {
        Ok(command) => command,
        Err(usage) if peer.is_served() => miette::bail!("{usage}"),
        Err(usage) => {
            // A closed pipe is no error.
            let _ = usage.print();
            if let (Err(fault), clap::error::ErrorKind::ValueValidation) = (adopted, usage.kind()) {
                ui::error(&fault);
            }
            return Ok(if usage.use_stderr() { Exit::Code(ERROR) } else { Exit::Yes });
        }
    };
    match (client::socket(&peer), &command) {
        (_, Command::Hook(_)) | (None, _) if !peer.is_served() => {}
        (Some(_), Command::Man(_) | Command::Demo(_)) => return without_state(command, &peer),
        (Some(socket), _) if !command.needs_no_state() => {
            return Ok(Exit::Like(client::ask(socket, Call::Command(Words::of(&argv)), &peer.env)?.status()));
        }
        (None, _) if command.needs_no_state() => miette::bail!("that command runs inside the sandbox"),
        _ => {}
    }
    let ended = match (Context::new(peer.clone(), &ui::Narrator), command) {
        (_, Command::Host(args)) => host::run(args, peer, run),
        (Ok(context), command) => run_in_place(command, &argv, context),
        // With no place for a state folder there is no session, and these need neither.
        (Err(_), command @ (Command::Completions(_) | Command::Man(_) | Command::Demo(_) | Command::Hook(_))) => {
            without_state(command, &peer)
        }
        (Err(error), _) => Err(error.into()),
    };
    match ended {
        Err(refusal) if is_refusal(&refusal) => {
            ui::error(&*refusal);
            Ok(Exit::No)
        }
        ended => ended,
    }
}

fn run_in_place(command: Command, argv: &[OsString], context: Context) -> Result<Exit> {
    context.follow_move();
    let place = command.subject().map(|(subject, attended)| elsewhere::go_to(&subject, attended, argv, &context));
    let context = match place.transpose()? {
        Some(Place::Done(exit)) => return Ok(exit),
        Some(Place::Here(Some(moved))) => moved,
        Some(Place::Here(None)) | None => context,
    };
    plan(command, &context)?.admit_and_run(&context)
}

fn without_state(command: Command, peer: &Peer) -> Result<Exit> {
    match command {
        Command::Completions(args) => completions::run(args, definition()),
        Command::Man(args) => completions::man(args, definition()),
        Command::Demo(args) => demo::run(args, &peer.env),
        Command::Hook(args) => hook::run(args, peer),
        _ => miette::bail!("that command needs the state folder"),
    }
}

/// What each command does. None runs but through its plan.
fn plan(command: Command, context: &Context) -> Result<Planned<'_>> {
    Ok(match command {
        Command::Init(args) => Planned::new(args.effects(), || init::run(args, context)),
        Command::Uninstall(args) => Planned::new(OwnCommand::AsTyped(&["uninstall"]), || uninstall::run(args, context)),
        Command::Status(args) => Planned::reads(|| status::run(args, context)),
        Command::Doctor(args) => Planned::reads(|| doctor::run(args, context)),
        Command::ShellInit(args) => Planned::reads(|| shell_init::run(args, context)),
        Command::Completions(args) => Planned::reads(|| completions::run(args, definition())),
        Command::Man(args) => Planned::new(args.effects(), || completions::man(args, definition())),
        Command::Demo(args) => Planned::new(OwnCommand::Housekeeps(&["demo"]), || demo::run(args, context.env())),
        Command::Run(args) => Planned::new(args.effects(), || run::run(args, context)),
        Command::Outside(args) => Planned::new(args.effects(), move || outside::run(&args, context)),
        Command::Check(args) => Planned::reads(|| check::run(args, context)),
        Command::Replay(args) => Planned::reads(|| replay::run(args, context)),
        Command::Rules(args) => Planned::reads(|| rules::run(args)),
        Command::Session(args) => Planned::new(args.effects()?, || session::run(args, context)),
        Command::Contract(args) => Planned::reads(|| contract::run(args, context)),
        // A hook is a door itself.
        Command::Hook(args) => Planned::reads(|| hook::run(args, &context.peer)),
        Command::Watch(args) => Planned::supervises(|| watch::run(args, context)),
        Command::Report(args) => Planned::reads(|| report::run(args, context)),
        Command::Requests(args) => Planned::new(args.effects(), || requests::run(args, context)),
        Command::Approve(args) => Planned::supervises(|| approve::run(args, context)),
        Command::Deny(args) => Planned::supervises(|| approve::deny(args, context)),
        Command::Grants(args) => Planned::reads(|| grants::run(args, context)),
        Command::Revoke(args) => Planned::supervises(|| approve::revoke(args, context)),
        Command::Wait(args) => Planned::reads(|| requests::wait(args, context)),
        Command::Trust(args) => Planned::supervises(|| trust::run(args, context)),
        Command::Supervisor(args) => Planned::new(args.effects(), || supervisor::run(args, context)),
        Command::Log(args) => Planned::reads(|| log::run(args, context)),
        Command::Snapshots(args) => Planned::new(args.effects(), || snapshots::run(args, context)),
        Command::Timeline(args) => Planned::reads(|| timeline::run(args, context)),
        Command::Undo(args) => undo::plan(args, context)?,
        Command::Verify(args) => Planned::reads(|| verify::run(args, context)),
        Command::Attribution(args) => Planned::reads(|| attribution::run(args, context)),
        Command::Blame(args) => Planned::reads(|| blame::run(args, context)),
        Command::Reseal(args) => Planned::supervises(|| reseal::run(args, context)),
        Command::Key(args) => Planned::new(args.effects(), || key::run(args, context)),
        Command::Lane(args) => lane::plan(args, context)?,
        Command::Pr(args) => pr::plan(args, context)?,
        Command::Host(_) => miette::bail!("`host` is for another machine's lanekeeper"),
    })
}
