//! `run`: a command, usually an agent, in a session of its own.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use anyhow::Result;

use super::check::Authority;
use super::{Context, Exit, agent_setup, lane, ui};
use crate::authority::events::{Event, Kind};
use crate::authority::{Binding, Client, Identity, Session};
use crate::gate::sessions::{self, SessionOptions};
use crate::lane::{CreateOptions, Lane, Lanes, Name};
use crate::policy::{Layer, Policy};
use crate::repo::Location;
use crate::setup::session_env;
use crate::store::Timestamp;
use crate::sys::{self, Environment};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  lanekeeper run -- claude
  lanekeeper run --lane fix-auth --task AUTH-12 -- codex
  lanekeeper run --mode ci --contract release.toml -- ./agent.sh")]
pub struct Args {
    /// Work in this lane, which is made or resumed
    #[arg(long, value_name = "NAME")]
    lane: Option<Name>,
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
    #[command(flatten, next_help_heading = "A new lane")]
    new_lane: lane::new::Flags,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let parent = context.session()?;
    let flags = Layer::flags(args.authority.mode, args.authority.tier, args.mission.as_deref(), args.task.as_deref());
    let contract = args.contract.as_deref().map(Layer::contract).transpose()?;
    let layers: Vec<_> = contract.iter().cloned().chain([flags]).collect();
    let options =
        SessionOptions { parent: parent.as_ref(), layers: &layers, lane: None, agent: args.identity(parent.as_ref()) };
    let Some(name) = &args.lane else {
        anyhow::ensure!(args.new_lane == Default::default(), "the flags for a new lane need one; add --lane NAME");
        let mut session = sessions::prepare(&context.store, context.env(), &options)?;
        return Ok(Exit::Like(args.start(context, &mut session, context.env(), || Ok(()))?));
    };

    if !lane::new::is_allowed("new", name, context)? {
        return Ok(Exit::No);
    }
    let lanes = context.lanes()?;
    let lane = args.open_lane(name, contract.as_ref(), &lanes)?;
    let env = inside(&lane, context.env());
    let mut session = match lanes.waiting_fork(&lane)? {
        Some(fork) => take_up(fork, &options, context)?,
        None => sessions::prepare(&context.store, &env, &SessionOptions { lane: Some(lane.binding()), ..options })?,
    };
    let owner = session.clone();
    let status = args.start(context, &mut session, &env, || Ok(lanes.hand_to(name, &owner)?))?;
    match lanes.retain(name, status.success()) {
        Ok(removal) => removal.iter().for_each(lane::remove::tell),
        Err(error) => ui::warn(format_args!("lane {name} is kept: {:#}", anyhow::Error::from(error))),
    }
    Ok(Exit::Like(status))
}

/// The environment in the lane: in the same subfolder as now, if the lane has it.
fn inside(lane: &Lane, env: &Environment) -> Environment {
    let within =
        Location::find(env.cwd()).and_then(|here| Some(lane.path.join(env.cwd().strip_prefix(here.top()).ok()?)));
    let within = within.and_then(|folder| folder.canonicalize().ok()).filter(|folder| folder.starts_with(&*lane.path));
    let mut env = env.in_dir(within.filter(|folder| folder.is_dir()).unwrap_or_else(|| lane.path.0.clone()));
    env.set("PWD", env.cwd().to_owned());
    // These would lead git back to the checkout that the caller is in.
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"].into_iter().for_each(|name| env.remove(name));
    env
}

/// The first run in a fork's lane is the forked session, which has the journal up to the checkpoint.
fn take_up(mut fork: Session, options: &SessionOptions<'_>, context: &Context) -> Result<Session> {
    fork.policy = options.layers.iter().try_fold(fork.policy, Policy::with)?;
    let Identity { name, role, model } = options.agent.clone();
    fork.agent = Identity { name, role: role.or(fork.agent.role), model: model.or(fork.agent.model) };
    fork.process = Some(context.peer.process());
    if let Some(parent) = options.parent {
        fork.descend_from(parent);
    }
    Ok(Session::update(&context.store, &fork.id.clone(), |stored| *stored = fork)?)
}

impl Args {
    fn open_lane(&self, name: &Name, contract: Option<&Layer>, lanes: &Lanes<'_>) -> Result<Lane> {
        let (mission, task) = (self.mission.as_deref(), self.task.as_deref());
        let (lane, is_new) =
            lanes.open_or_create(name, &CreateOptions { contract, mission, task, ..self.new_lane.options() })?;
        let verb = if is_new { "made" } else { "resumed" };
        ui::note(format_args!("lanekeeper: {verb} lane {name} at {}", ui::text(lane.path.display())));
        if !is_new && let Some(other) = lanes.live_session(&lane)? {
            ui::warn(format_args!("session {} is working in this lane too", other.id));
        }
        Ok(lane)
    }

    /// Runs the command in the session. `once_live` runs first, when others can see that the session has begun.
    fn start(
        &self,
        context: &Context,
        session: &mut Session,
        env: &Environment,
        once_live: impl FnOnce() -> Result<()>,
    ) -> Result<ExitStatus> {
        if session.policy.untrusted.is_some() && session.parent.is_none() {
            ui::note("lanekeeper: .lanekeeper.toml can only tighten the rules until you run `lanekeeper trust`.");
        }
        within(context, session, env, |env| {
            once_live()?;
            // A script that is not committed is not in the lane.
            let program = Path::new(&self.command[0]);
            let is_elsewhere = program.components().count() > 1 && !env.cwd().join(program).exists();
            let program = if is_elsewhere { context.env().cwd().join(program) } else { program.into() };
            Ok(agent_setup::attached(context, &self.command, env, |arguments, env| {
                let mut command = env.command(program);
                command.args(arguments);
                launch(command)
            }))
        })
    }

    fn identity(&self, parent: Option<&Session>) -> Identity {
        let inherited = parent.map(|parent| parent.agent.clone()).unwrap_or_default();
        let program = Path::new(&self.command[0]).file_name();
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
    session.process = Some(context.peer.process());
    sessions::start(store, session)?;
    Binding::sweep(store);
    let binding = session.bind(store, context.peer.process())?;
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
