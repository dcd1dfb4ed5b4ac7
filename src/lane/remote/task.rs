//! On the host: running a lanekeeper for the other machine, with a terminal wherever that one has one.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufRead, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde::{Deserialize, Serialize};
use signal_hook::low_level::signal_name;

use super::call::{Call, Visit};
use super::records::WhichRequests;
use super::wire::{self, Channel, FromHost, Receiver, ToHost, tell};
use crate::lane::error::Result;
use crate::policy::Layer;
use crate::store::lanes::LaneName;
use crate::store::{Identity, RawPath};
use crate::sys::fs::failed;
use crate::sys::pty::{Pty, WindowSize};
use crate::{session, setup};

pub const CHUNK: usize = 32 << 10;
const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };
const REQUEST_POLL: Duration = Duration::from_millis(500);
/// After the command has ended, so many reads empty a pipe. More could only come from what it has left running.
const LAST_READS: usize = 64;

#[derive(Serialize, Deserialize)]
pub enum Task {
    /// A lanekeeper command's words, to be run in the mirror.
    Command(Vec<RawPath>),
    Run(Box<RunOrder>),
}

/// `run --lane`, with its files already read.
#[derive(Serialize, Deserialize)]
pub struct RunOrder {
    pub lane: LaneName,
    /// Where to start, from the top of the lane.
    pub folder: RawPath,
    pub program: RawPath,
    pub arguments: Vec<RawPath>,
    pub layers: Vec<Layer>,
    pub agent: Identity,
}

#[derive(Serialize, Deserialize)]
pub struct Start {
    pub task: Task,
    pub terminal: Option<Terminal>,
    pub variables: Vec<(String, String)>,
}

/// The asking machine's terminal, and which streams are on it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Terminal {
    pub size: WindowSize,
    pub input: bool,
    pub output: bool,
    pub error: bool,
}

impl Call for Start {
    const NAME: &str = "start";
    /// A wait status.
    type Reply = i32;

    fn answer(self, visit: &mut Visit) -> Result<i32> {
        visit.lanes()?;
        let (binary, env) = (setup::this_binary().map_err(session::Error::from)?, visit.context.env().clone());
        let (mut command, mut seen, mut asked) = (env.command(&binary), BTreeSet::new(), Instant::now());
        let lane = if let Task::Run(order) = &self.task { Some(order.lane.to_string()) } else { None };
        let pass_on_requests = || {
            if lane.is_some() && asked.elapsed() > REQUEST_POLL {
                let pending = WhichRequests::Pending.answer(visit).into_iter().flatten().map(|(request, _)| request);
                for request in pending.filter(|request| request.lane == lane && seen.insert(request.id.clone())) {
                    tell(&FromHost::Request(Box::new(request)), &[]);
                }
                asked = Instant::now();
            }
        };
        let run = || {
            let mut order = tempfile::NamedTempFile::new()?;
            order.write_all(&serde_json::to_vec(&self.task)?)?;
            command.args(["host", "--task"]).arg(order.path()).envs(self.variables);
            attend(command, self.terminal, pass_on_requests)
        };
        Ok(run().map_err(failed("run", &binary))?.into_raw())
    }
}

/// Runs the command to its end, with its streams and signals on the connection.
fn attend(mut command: Command, terminal: Option<Terminal>, chore: impl FnMut()) -> io::Result<ExitStatus> {
    let pty = terminal.map(|terminal| Pty::open(terminal.size)).transpose()?;
    let stream = |is_on_it: fn(Terminal) -> bool| match pty.as_ref().filter(|_| terminal.is_some_and(is_on_it)) {
        Some(pty) => pty.inside.try_clone().map(Stdio::from),
        None => Ok(Stdio::piped()),
    };
    command.stdin(stream(|it| it.input)?).stdout(stream(|it| it.output)?).stderr(stream(|it| it.error)?);
    let mut child = command.spawn()?;
    // The terminal reports its end only once this process holds none of its inside.
    drop(command);
    let screen = pty.map(|pty| pty.outside);
    let copy = || screen.as_ref().map(File::try_clone).transpose();

    let piped = child.stdin.take().map(|pipe| File::from(OwnedFd::from(pipe)));
    let input = if piped.is_some() { piped } else { copy()? };
    let (pid, has_ended, resized) = (Pid::from_child(&child), Arc::new(AtomicBool::new(false)), copy()?);
    let ended = has_ended.clone();
    let (listening, wait) = mpsc::channel::<()>();
    std::thread::spawn(move || {
        // Before the reply, so that the next call is not read here.
        let connection = io::stdin().lock();
        drop(listening);
        listen(connection, input, resized.as_ref(), pid, &ended);
    });
    let _ = wait.recv();

    let pipes = [child.stdout.take().map(OwnedFd::from), child.stderr.take().map(OwnedFd::from)];
    let sources = pipes.into_iter().map(|pipe| pipe.map(File::from)).chain([screen]);
    let sources = sources.zip([Channel::Output, Channel::Error, Channel::Terminal]);
    let status = pass_output(&mut child, sources.filter_map(|(file, channel)| Some((file?, channel))).collect(), chore);
    has_ended.store(true, Ordering::Relaxed);
    status
}

fn pass_output(
    child: &mut Child,
    mut sources: Vec<(File, Channel)>,
    mut chore: impl FnMut(),
) -> io::Result<ExitStatus> {
    let mut buffer = vec![0; CHUNK];
    let mut pass = |patience: Timespec| -> io::Result<bool> {
        let mut watched: Vec<_> = sources.iter().map(|(file, _)| PollFd::new(file, PollFlags::IN)).collect();
        let count = rustix::io::retry_on_intr(|| poll(&mut watched, Some(&patience)))?;
        let mut is_ready = Vec::from_iter(watched.iter().map(|it| !it.revents().is_empty())).into_iter();
        sources.retain_mut(|(file, channel)| match (is_ready.next() == Some(true)).then(|| file.read(&mut buffer)) {
            None => true,
            Some(Ok(length @ 1..)) => {
                tell(&FromHost::Output(*channel), &buffer[..length]);
                true
            }
            Some(_) => false,
        });
        Ok(count > 0)
    };
    loop {
        pass(TICK)?;
        if let Some(status) = child.try_wait()? {
            for _ in 0..LAST_READS {
                if !pass(Timespec::default())? {
                    break;
                }
            }
            return Ok(status);
        }
        chore();
    }
}

/// Takes the connection's messages until the other machine has had the reply.
fn listen(
    mut connection: impl BufRead,
    input: Option<File>,
    terminal: Option<&File>,
    child: Pid,
    has_ended: &AtomicBool,
) {
    let signal = |signal, to| {
        // Until it has made its own group, there is only the process.
        let _ = match to {
            _ if has_ended.load(Ordering::Relaxed) => Ok(()),
            Receiver::Command => kill_process(child, signal),
            Receiver::ItsGroup => kill_process_group(child, signal).or_else(|_| kill_process(child, signal)),
        };
    };
    // A command that reads nothing must not keep a signal waiting behind its input.
    let (typed, chunks) = mpsc::channel::<Vec<u8>>();
    std::thread::spawn(move || {
        let Some(mut input) = input else { return };
        while chunks.recv().is_ok_and(|chunk| !chunk.is_empty() && input.write_all(&chunk).is_ok()) {
            tell(&FromHost::InputTaken, &[]);
        }
    });
    loop {
        match wire::receive(&mut connection) {
            Ok((ToHost::Input, chunk)) => _ = typed.send(chunk),
            Ok((ToHost::Signal { name, to }, _)) => {
                let number = (1..32).find(|number| signal_name(*number) == Some(&name));
                number.and_then(Signal::from_named_raw).into_iter().for_each(|named| signal(named, to));
            }
            Ok((ToHost::Resized(size), _)) => _ = terminal.map(|terminal| size.give_to(terminal)),
            Ok((ToHost::Done | ToHost::Call { .. }, _)) => return,
            // As when a terminal is closed.
            Err(_) => return signal(Signal::HUP, Receiver::ItsGroup),
        }
    }
}
