//! `run`: a command, usually an agent, in a session of its own.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};

use anyhow::Result;

use super::check::Authority;
use super::{Context, Exit, ui};
use crate::authority::events::{Event, Kind};
use crate::authority::{Binding, Client, Identity, Session};
use crate::gate::sessions::{self, Terms};
use crate::policy::Layer;
use crate::setup::session_env;
use crate::store::Timestamp;
use crate::sys::{self, Environment, Process};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  lanekeeper run -- claude
  lanekeeper run --lane fix-auth --task AUTH-12 -- codex
  lanekeeper run --mode ci --contract release.toml -- ./agent.sh")]
pub struct Args {
    #[command(flatten)]
    authority: Authority,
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
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let parent = context.session()?;
    let flags = Layer::flags(args.authority.mode, args.authority.tier, args.mission.as_deref(), args.task.as_deref());
    let contract = args.contract.as_deref().map(Layer::contract).transpose()?;
    let layers: Vec<_> = contract.into_iter().chain([flags]).collect();
    let terms = Terms { parent: parent.as_ref(), layers: &layers, lane: None, agent: args.identity(parent.as_ref()) };
    let mut session = sessions::prepare(&context.store, &context.env, &terms)?;
    if session.policy.untrusted.is_some() && parent.is_none() {
        ui::note("lanekeeper: .lanekeeper.toml can only tighten the rules until you run `lanekeeper trust`.");
    }

    let status = within(context, &mut session, &context.env, |env| {
        let mut command = env.command(&args.command[0]);
        command.args(&args.command[1..]);
        Ok(launch(command))
    })?;
    Ok(Exit::Like(status))
}

impl Args {
    fn identity(&self, parent: Option<&Session>) -> Identity {
        let inherited = parent.map(|parent| parent.agent.clone()).unwrap_or_default();
        let program = std::path::Path::new(&self.command[0]).file_name();
        let client = program.and_then(Client::of_program).map(|client| client.name().to_owned());
        let name = self.agent.clone().or(client).or(inherited.name);
        Identity {
            name: name.or_else(|| Some(program?.to_string_lossy().into_owned())),
            role: self.role.clone().or(inherited.role),
            model: self.model.clone().or(inherited.model),
        }
    }
}

/// Starts the session, keeps this process in it while `work` runs with the session's environment, and ends it.
pub fn within<T>(
    context: &Context,
    session: &mut Session,
    env: &Environment,
    work: impl FnOnce(&Environment) -> Result<T>,
) -> Result<T> {
    let store = &context.store;
    let inside = session_env::prepare(store, session, env)?;
    session.process = Some(Process::current());
    sessions::start(store, session)?;
    Binding::sweep(store);
    let binding = session.bind(store, Process::current())?;
    let result = work(&inside);
    binding.release();

    // The work's own result matters more than this record of it.
    let ended = Session::update(store, &session.id, |session| session.ended = Some(Timestamp::now()));
    let recorded =
        ended.and_then(|ended| Event::new(Kind::SessionEnded, Some(&ended)).record(store, &ended.policy.config));
    if let Err(error) = recorded {
        ui::warn(format_args!("the end of session {} was not recorded: {error}", session.id));
    }
    result
}

/// Runs the command. One that cannot start gets the status that a shell would give it.
fn launch(mut command: Command) -> ExitStatus {
    sys::supervise(&mut command).unwrap_or_else(|error| {
        let (code, why) = match error.kind() {
            std::io::ErrorKind::NotFound => (127, "command not found; check its name and PATH".to_owned()),
            _ => (126, error.to_string()),
        };
        ui::fail(format_args!("{}: {why}", command.get_program().display()));
        std::os::unix::process::ExitStatusExt::from_raw(code << 8)
    })
}
