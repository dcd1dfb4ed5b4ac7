//! Asking `run`, from inside the sandbox.

use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;
use std::time::Duration;

use super::error::{Error, Result};
use super::host::SOCKET_VARIABLE;
use super::protocol::{self, Call, Notice, Reply, Request, Variables};
use crate::sys::{self, Environment, Peer, socket};

pub enum Answer {
    /// The caller may become the program, in this environment.
    Run(Environment),
    Ended(ExitStatus),
}

impl Answer {
    pub fn status(&self) -> ExitStatus {
        if let Self::Ended(status) = self { *status } else { ExitStatus::default() }
    }
}

/// The socket of the sandbox that this process is in, by its own account.
pub fn socket(peer: &Peer) -> Option<&Path> {
    peer.env.path(SOCKET_VARIABLE).filter(|_| !peer.is_served())
}

pub fn ask(socket: &Path, call: Call, env: &Environment) -> Result<Answer> {
    ask_with(socket, call, env, [&io::stdin(), &io::stdout(), &io::stderr()])
}

pub fn ask_with(socket: &Path, call: Call, env: &Environment, streams: [&dyn AsFd; 3]) -> Result<Answer> {
    let converse = || {
        let run = socket::connect(socket)?;
        socket::send_streams(&run, protocol::VERSION, streams)?;
        protocol::send(&run, &Request { call, cwd: env.cwd().into(), vars: Variables::of(env) })?;
        answer(&run, env)
    };
    converse().map_err(Error::Gone)
}

fn answer(run: &UnixStream, env: &Environment) -> io::Result<Answer> {
    let with = |vars: Variables| Environment::new(vars.into_pairs(), env.cwd().to_owned());
    Ok(match protocol::receive(run)? {
        Reply::Run(vars) => Answer::Run(with(vars)),
        Reply::Exit(code) => Answer::Ended(ExitStatus::from_raw(i32::from(code) << 8)),
        Reply::Ended(status) => Answer::Ended(ExitStatus::from_raw(status)),
        Reply::Started => {
            let hand_on = |number, from_keyboard| _ = protocol::send(run, &Notice::Signal { number, from_keyboard });
            sys::with_signals(hand_on, || answer(run, env))??
        }
        Reply::Start { argv, vars } => {
            let argv = argv.to_vec();
            let (program, arguments) = argv.split_first().ok_or(io::ErrorKind::InvalidData)?;
            let ended = sys::supervise(with(vars).command(program).args(arguments), Duration::from_secs(3600), || {});
            protocol::send(run, &Notice::Ended(ended.map_or(127 << 8, ExitStatus::into_raw)))?;
            answer(run, env)?
        }
    })
}
