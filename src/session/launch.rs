//! A command, usually an agent, in a session of its own.

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, ErrorKind};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;

use super::context::Context;
use super::error::{Error, Result};
use super::lane_env;
use super::leftovers::Leftovers;
use super::prepare::{SessionOptions, descend_from, prepare};
use super::recorder::{self, Recorder};
use crate::authority::events;
use crate::clients::Client;
use crate::gate::IN_CALL_VARIABLE;
use crate::policy::{Layer, Policy};
use crate::repo::Location;
use crate::sandbox::{self, Host, way_out};
use crate::setup::clients::{self, Attachment, OffSwitch};
use crate::store::lanes::Registry;
use crate::store::{Identity, LaneBinding, Session};
use crate::sys::{self, Environment};

pub struct Launch<'a> {
    pub context: &'a Context,
    pub program: &'a Path,
    pub arguments: &'a [OsString],
    /// A contract file and the flags, in the order in which they are laid over the config.
    pub layers: &'a [Layer],
    /// What is not said comes from the program's name, or from the caller's session.
    pub agent: Identity,
}

impl Launch<'_> {
    /// Runs it where the caller stands.
    pub fn here(&self) -> Result<ExitStatus> {
        let env = self.context.general_env();
        self.run(self.prepare(env, None)?, env, |_| Ok(()), || {})
    }

    pub fn prepare(&self, env: &Environment, lane: Option<LaneBinding>) -> Result<Session> {
        let parent = self.context.session()?;
        let agent = self.identity(parent.as_ref());
        prepare(&self.context.store, env, &SessionOptions { parent: parent.as_ref(), layers: self.layers, lane, agent })
    }

    /// Goes on with a forked session, which has its source's journal up to the checkpoint.
    pub fn take_up(&self, mut fork: Session) -> Result<Session> {
        let parent = self.context.session()?;
        fork.policy = self.layers.iter().try_fold(fork.policy, Policy::with)?;
        let Identity { name, role, model } = self.identity(parent.as_ref());
        fork.agent = Identity { name, role: role.or(fork.agent.role), model: model.or(fork.agent.model) };
        fork.process = Some(self.context.peer.process());
        if let Some(parent) = &parent {
            descend_from(&mut fork, parent);
        }
        Ok(Session::update(&self.context.store, &fork.id.clone(), |stored| *stored = fork)?)
    }

    /// `once_live` runs first, when others can see that the session has begun. `chore` runs now and then.
    pub fn run<E: From<Error>>(
        &self,
        mut session: Session,
        env: &Environment,
        once_live: impl FnOnce(&Session) -> Result<(), E>,
        mut chore: impl FnMut(),
    ) -> Result<ExitStatus, E> {
        let Context { store, progress, .. } = self.context;
        if session.policy.untrusted.is_some() && session.parent.is_none() {
            progress.note("lanekeeper: .lanekeeper.toml can only tighten the rules until you run `lanekeeper trust`.");
        }
        // One that is started inside a sandbox shares it.
        if session.policy.wants_sandbox() && !self.context.peer.is_served() {
            session.sandbox = Some(session.id.clone());
        }
        let (prepared, env) = (session.clone(), self.fitted_to_lane(&session, env)?);
        self.context.within(&mut session, &env, |env, host| {
            once_live(&prepared)?;
            let (mut arguments, mut env) = (self.arguments.to_vec(), env.clone());
            if let Some(host) = host {
                self.enter_sandbox(host, &mut arguments, &mut env);
            }
            let attachment = self.attach(&mut arguments, &mut env);
            // A script that is not committed is not in the lane.
            let is_elsewhere = self.program.components().count() > 1 && !env.cwd().join(self.program).exists();
            let program = if is_elsewhere { self.context.env().cwd().join(self.program) } else { self.program.into() };
            env.remove(IN_CALL_VARIABLE);
            let watching = self.watching_env(&prepared, host);
            let mut recorder = Recorder::start(self.context, &prepared, &self.line(), &watching, host);
            let tick = || {
                recorder.iter_mut().for_each(Recorder::tick);
                chore();
            };
            let ended = match self.context.peer.visit() {
                Some(visit) => {
                    way_out::start_at_caller(&visit.socket, &[vec![program.clone().into()], arguments].concat(), &env)
                }
                None => sys::supervise(env.command(&program).args(arguments), recorder::TICK, tick),
            };
            recorder.into_iter().for_each(Recorder::end);
            if let Some(Err(error)) = host.and_then(|host| host.client_folder.as_ref()).map(|it| it.keep_login()) {
                progress.warn_of("the client's new login was not kept", &error);
            }
            if let Err(error) = attachment.release(store) {
                progress.warn_of("the client's hook stays in place until `lanekeeper uninstall`", &error);
            }
            let status = ended.unwrap_or_else(|error| self.not_started(&program, &error));
            self.note_end(&prepared, status);
            Ok(status)
        })
    }

    fn fitted_to_lane(&self, session: &Session, env: &Environment) -> Result<Environment> {
        let location = Location::find(&session.workspace).filter(|_| session.lane.is_some());
        let lane = location.map(|found| Registry::of(&self.context.store, &found).at(&found)).transpose()?.flatten();
        Ok(lane.map_or_else(|| env.clone(), |lane| lane_env::for_lane(&lane, &lane.path, env)))
    }

    /// Records how the command ended, and names what it has left running.
    fn note_end(&self, session: &Session, status: ExitStatus) {
        // What runs below a sandbox's `run` is the outer session's.
        let left = Some(Leftovers::below_us()).filter(|left| !left.is_empty() && !self.context.peer.is_served());
        if let Some(left) = &left {
            let until = session.lane.as_ref().map(|lane| format!(" until lane {} is removed", lane.name));
            self.context.progress.note(&format!("lanekeeper: left running{}: {left}", until.unwrap_or_default()));
            if session.sandbox.is_some() {
                self.context.progress.note("lanekeeper: with their sandbox's `run` gone, they can start only tier 0.");
            }
        }
        // Ending the session fails in the same way, and says so.
        let _ = Session::update(&self.context.store, &session.id, |stored| {
            stored.exit = status.code().or(status.signal().map(|signal| 128 + signal));
            stored.left_running = left.iter().flat_map(Leftovers::processes).collect();
        });
    }

    /// Tells the person what the sandbox leaves open, and fits a client to it.
    fn enter_sandbox(&self, host: &Host, arguments: &mut Vec<OsString>, env: &mut Environment) {
        // The threads that serve the sandbox could be led to read this process's own environment.
        host.withheld.iter().for_each(|name| sys::blank_variable(name));
        let switched = self.client().filter(|client| clients::switch_off_sandbox(*client, arguments, env));
        let switched =
            switched.map(|client| format!("{client}'s own sandbox is off, since it cannot start inside this one"));
        host.notes.iter().chain(&switched).for_each(|note| self.context.progress.note(&format!("lanekeeper: {note}.")));
    }

    /// For the git that takes the session's points, which reads the workspace's config.
    fn watching_env(&self, session: &Session, host: Option<&Host>) -> Environment {
        let (env, store) = (self.context.general_env(), &self.context.store);
        match (host, Location::clone_around(&session.workspace)) {
            (Some(host), _) => host.env.clone(),
            (None, Some((top, _))) => sandbox::for_clone(top, store, env, &session.policy),
            (None, None) => env.clone(),
        }
    }

    fn line(&self) -> String {
        let words = [self.program.as_os_str()].into_iter().chain(self.arguments.iter().map(|word| &**word));
        events::abridged(&shell_words::join(words.map(|word| word.to_string_lossy())))
    }

    /// Makes the program call our hook, if it is a known client.
    fn attach(&self, arguments: &mut Vec<OsString>, env: &mut Environment) -> Attachment {
        let warn = |subject: &dyn Display, why: &dyn Display, fix: &str| {
            self.context.progress.warn(&format!(
                "{subject} runs without lanekeeper's hook: {why}.\nIts file tools, and commands that pass no shim or git \
                 hook, are unguarded. {fix}"
            ));
        };
        let install = |client| format!("`lanekeeper init --agent {client} --user` installs the hook for good.");
        let Some(client) = self.client() else {
            let suspect = Client::suspected_in(self.program.as_os_str(), self.arguments);
            if let Some(client) = suspect {
                let subject = format!("if this starts {client}, it");
                if let Some(switch) = OffSwitch::behind_launcher(client, arguments, env) {
                    warn(&subject, &switch, "Remove that to have the hook.");
                } else if !clients::has_hook(client, env) {
                    let why = "`run` attaches it only to a program that it knows for the client";
                    warn(&subject, &why, &install(client));
                }
            }
            return Attachment::default();
        };
        let attached = clients::attach(&self.context.store, client, arguments, env);
        match &attached {
            Ok(Attachment { off_switch: Some(switch), .. }) => warn(&client, switch, "Remove that to have the hook."),
            Ok(_) => {}
            Err(error) => warn(&client, &sys::explained(error), &install(client)),
        }
        attached.unwrap_or_default()
    }

    fn client(&self) -> Option<Client> {
        Client::started_as(self.program.as_os_str(), self.context.env())
    }

    /// Says what a shell would, and gives the status that it would.
    fn not_started(&self, program: &Path, error: &io::Error) -> ExitStatus {
        let (code, why) = match error.kind() {
            ErrorKind::NotFound => (127, "command not found; check its name and PATH".to_owned()),
            _ => (126, error.to_string()),
        };
        self.context.progress.note(&format!("lanekeeper: {}: {why}", program.display()));
        ExitStatus::from_raw(code << 8)
    }

    fn identity(&self, parent: Option<&Session>) -> Identity {
        let (given, inherited) = (self.agent.clone(), parent.map(|parent| parent.agent.clone()).unwrap_or_default());
        let program = self.program.file_name();
        let client = self.client().map(|client| client.name().to_owned());
        // A client names its own model.
        let model = given.model.or(inherited.model.filter(|_| client.is_none()));
        Identity {
            name: given.name.or(client).or(inherited.name).or_else(|| Some(program?.to_string_lossy().into_owned())),
            role: given.role.or(inherited.role),
            model,
        }
    }
}
