//! `run`: a command, usually an agent, in a session of its own.

use std::ffi::OsString;
use std::path::PathBuf;

use miette::Result;

use super::check::Authority;
use super::{Context, Exit, lane};
use crate::gate::OwnCommand;
use crate::lane::{CreateOptions, Lanes};
use crate::policy::Layer;
use crate::session::Launch;
use crate::store::Identity;
use crate::store::lanes::LaneName;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  lanekeeper run -- claude
  lanekeeper run --lane fix-auth --task AUTH-12 -- codex
  lanekeeper run --lane fix-auth --allow feature-branches,pull-requests -- claude
  lanekeeper run --sandbox --lane night-shift -- claude
  lanekeeper run --mode ci --contract release.toml -- ./agent.sh")]
pub struct Args {
    /// Work in this lane, which is made or resumed
    #[arg(long, value_name = "NAME")]
    lane: Option<LaneName>,
    #[command(flatten)]
    authority: Authority,
    /// Have the kernel keep writes in the workspace, and keys out of reach (Linux)
    #[arg(long)]
    sandbox: bool,
    /// The agent's name, for trailers [default: the program's name]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// The agent's role, for trailers
    #[arg(long)]
    role: Option<String>,
    /// The agent's model, for trailers
    #[arg(long)]
    model: Option<String>,
    /// The mission that the work belongs to
    #[arg(long, value_name = "ID")]
    mission: Option<String>,
    /// The task that the work belongs to
    #[arg(long, value_name = "ID")]
    task: Option<String>,
    /// A contract, in TOML or JSON
    #[arg(long, value_name = "FILE")]
    contract: Option<PathBuf>,
    /// The command and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
    command: Vec<OsString>,
    #[command(flatten, next_help_heading = "A new lane")]
    new_lane: lane::new::Flags,
}

impl Args {
    pub fn effects(&self) -> OwnCommand {
        self.lane.clone().map_or(OwnCommand::StartsSession, |name| OwnCommand::UsesLane { verb: "new", name })
    }
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (mission, task) = (args.mission.as_deref(), args.task.as_deref());
    let contract = args.contract.as_deref().map(Layer::contract).transpose()?;
    let flags = [args.authority.layer(), Layer::purpose(mission, task), Layer::sandbox(args.sandbox)];
    let launch = Launch {
        context,
        program: args.command[0].as_ref(),
        arguments: &args.command[1..],
        layers: &contract.iter().cloned().chain(flags).collect::<Vec<_>>(),
        agent: Identity { name: args.agent, role: args.role, model: args.model },
    };
    let Some(name) = &args.lane else {
        miette::ensure!(
            args.new_lane == Default::default(),
            help = "add --lane NAME",
            "the flags for a new lane need one"
        );
        return Ok(Exit::Like(launch.here()?));
    };
    let options = CreateOptions {
        contract: contract.as_ref(),
        mission,
        task,
        sandboxed: args.sandbox,
        ..args.new_lane.options()
    };
    let (status, removal) = Lanes::of(context)?.run(name, &options, &launch)?;
    removal.iter().for_each(lane::remove::tell);
    Ok(Exit::Like(status))
}
