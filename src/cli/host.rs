//! `host`: what another machine's lanekeeper starts on this one, for its remote lanes.

use std::path::PathBuf;

use miette::{IntoDiagnostic, Result};

use super::exit::Exit;
use super::ui;
use crate::lane::Lanes;
use crate::lane::remote::{self, PROTOCOL, RunOrder, Task};
use crate::session::{Context, Launch};
use crate::sys::{Peer, pty};

#[derive(clap::Args)]
pub struct Args {
    /// Print the version of what is said on stdin and stdout
    #[arg(long)]
    protocol: bool,
    /// Do what this file says, for the `host` that wrote it
    #[arg(long, value_name = "FILE")]
    task: Option<PathBuf>,
}

/// `command` runs any other of lanekeeper's commands.
pub fn run(args: Args, mut peer: Peer, command: fn(Vec<std::ffi::OsString>, Peer) -> Result<Exit>) -> Result<Exit> {
    if args.protocol {
        ui::line(PROTOCOL);
        return Ok(Exit::Yes);
    }
    // Whoever can log in here is the supervisor, and their terminal is on the other machine.
    peer.at_terminal = true;
    // It could only have been forwarded, or inherited from the other machine's side of a `sudo`.
    peer.env.remove("SSH_AUTH_SOCK");
    let context = Context::new(peer.clone(), &ui::Narrator)?;
    context.supervisor()?;
    let Some(file) = args.task else {
        remote::serve(&peer);
        return Ok(Exit::Yes);
    };
    pty::lead_own_session().into_diagnostic()?;
    match serde_json::from_slice(&std::fs::read(file).into_diagnostic()?).into_diagnostic()? {
        Task::Command(words) => command(words.into_iter().map(|word| word.0.into()).collect(), peer),
        Task::Run(order) => work(*order, &context),
    }
}

fn work(order: RunOrder, context: &Context) -> Result<Exit> {
    let RunOrder { lane, folder, program, arguments, layers, agent } = order;
    let (lanes, arguments) = (Lanes::of(context)?, Vec::from_iter(arguments.into_iter().map(|word| word.0.into())));
    let launch = Launch { context, program: &program, arguments: &arguments, layers: &layers, agent };
    Ok(Exit::Like(lanes.work_in(&lanes.get(&lane)?, &folder, &launch)?))
}
