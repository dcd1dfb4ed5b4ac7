//! Here: lending this machine's streams, terminal and signals to a command on a host.

use std::fs::File;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGCONT, SIGPIPE, SIGWINCH};
use signal_hook::iterator::Signals;
use signal_hook::low_level::signal_name;

use super::connection::Connection;
use super::error::Error;
use super::hosts::{Hosts, locked};
use super::task::{CHUNK, Start, Task, Terminal};
use super::transport::{Patience, last_words};
use super::wire::{self, Channel, FromHost, Receiver, ToHost};
use crate::authority::request::Request;
use crate::lane::error::Result;
use crate::store::RawPath;
use crate::store::lanes::Mirror;
use crate::sys;
use crate::sys::pty::{self, RawKeys, WindowSize};
use crate::sys::streams::{Input, Stream};

/// An agent outlasts a network that drops out for a while.
const LONGEST_SILENCE: Duration = Duration::from_secs(600);
/// After this much of it, Ctrl-C or a signal gives the host up.
const WORRYING_SILENCE: Duration = Duration::from_secs(3);
/// How many chunks of input may be under way.
const WINDOW: usize = 8;
/// All of this machine's variables that go there.
const VARIABLES: [&str; 3] = ["TERM", "COLORTERM", "NO_COLOR"];
const CTRL_C: u8 = 3;

/// What a command on a host gets of this one's input.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Attended {
    No,
    /// It may ask a question.
    AtTerminal,
    Fully,
}

impl Hosts {
    /// Runs it there as if it ran here. `on_request` hears of each request that an agent in it makes.
    pub fn relay(
        &self,
        mirror: &Mirror,
        task: Task,
        attended: Attended,
        on_request: &dyn Fn(&Request),
    ) -> Result<ExitStatus> {
        let is_typed = attended != Attended::No && Stream::Input.is_terminal() && !pty::is_in_background();
        let is_piped = attended == Attended::Fully && !Stream::Input.is_terminal();
        let screen = pty::standard_terminal().filter(|_| is_typed || attended == Attended::Fully);
        let terminal = screen.and_then(|screen| WindowSize::of(screen).ok()).map(|size| Terminal {
            size,
            input: is_typed,
            output: Stream::Output.is_terminal(),
            error: Stream::Error.is_terminal(),
        });
        let terminal = terminal.filter(|it| it.input || it.output || it.error);
        let variables = VARIABLES.iter().filter_map(|name| Some((name.to_string(), self.env.text(name)?.to_owned())));
        let start = Start { task, terminal, variables: variables.collect() };

        self.using(&mirror.host, Patience::Full, |connection| {
            let failed =
                |error: io::Error| Error::Failed { host: mirror.host.clone(), message: error.to_string(), help: None };
            let uplink = Arc::new(Uplink::of(connection).map_err(failed)?);
            let mut screen = screen.map(|it| it.try_clone_to_owned().map(File::from)).transpose().map_err(failed)?;
            let mut resizes = Signals::new([SIGWINCH]).map_err(failed)?;
            let (_keys, watching) = (is_typed.then(RawKeys::start).transpose().map_err(failed)?, resizes.handle());
            connection.allow_silence(LONGEST_SILENCE);
            connection.ask(mirror, &start, &[])?;

            let ((taken, room), for_input, for_sizes) = (mpsc::channel(), uplink.clone(), uplink.clone());
            match (is_typed, is_piped) {
                (true, _) => drop(std::thread::spawn(move || for_input.pass_keys())),
                (_, true) => drop(std::thread::spawn(move || for_input.pass_input(&room))),
                _ => uplink.send(&ToHost::Input, &[]),
            }
            std::thread::spawn(move || resizes.forever().for_each(|_| for_sizes.pass_size()));

            let meanwhile = |message, body: Vec<u8>| {
                let written = match message {
                    FromHost::Output(Channel::Terminal) => screen.iter_mut().try_for_each(|it| it.write_all(&body)),
                    FromHost::Output(Channel::Output) => Stream::Output.write(&body),
                    FromHost::Output(Channel::Error) => Stream::Error.write(&body),
                    FromHost::InputTaken => Ok(_ = taken.send(())),
                    FromHost::Request(request) => {
                        on_request(&request);
                        Ok(())
                    }
                    _ => Ok(()),
                };
                *locked(&uplink.last_heard) = Instant::now();
                if written.is_err() {
                    uplink.signal(SIGPIPE, Receiver::ItsGroup);
                }
            };
            let hand_on = |signal, is_from_keyboard| match signal {
                SIGCONT => {}
                _ if uplink.give_up_if_silent() => {}
                _ => uplink.signal(signal, if is_from_keyboard { Receiver::ItsGroup } else { Receiver::Command }),
            };
            let ended = sys::with_signals(hand_on, || connection.reply::<Start>(meanwhile));
            watching.close();
            uplink.finish();
            Ok(ExitStatus::from_raw(ended.map_err(failed)??.0))
        })
    }

    /// What a lanekeeper command prints there. Its failure is an error.
    pub fn output_of(&self, mirror: &Mirror, words: &[String]) -> Result<Vec<u8>> {
        let task =
            Task::Command([RawPath::from("lanekeeper")].into_iter().chain(words.iter().map(Into::into)).collect());
        self.using(&mirror.host, Patience::Glance, |connection| {
            connection.ask(mirror, &Start { task, terminal: None, variables: Vec::new() }, &[])?;
            let (mut output, mut errors) = (Vec::new(), Vec::new());
            let ended = connection.reply::<Start>(|message, body| match message {
                FromHost::Output(Channel::Output) => output.extend(body),
                _ => errors.extend(body),
            });
            // If this fails, so does the next call.
            let _ = wire::send(&connection.to_host, &ToHost::Done, &[]);
            let message = last_words(&errors).unwrap_or_default();
            if ended?.0 == 0 {
                Ok(output)
            } else {
                Err(Error::Failed { host: mirror.host.clone(), message, help: None }.into())
            }
        })
    }
}

/// The way to the host, for the threads that wait for keys and signals. A failure shows where the replies are read.
struct Uplink {
    /// `None` once the command is over, and the connection is free for other calls.
    to_host: Mutex<Option<UnixStream>>,
    from_host: UnixStream,
    last_heard: Mutex<Instant>,
}

impl Uplink {
    fn of(connection: &Connection) -> io::Result<Self> {
        let (to_host, from_host) = (connection.to_host.try_clone()?, connection.from_host.get_ref().try_clone()?);
        Ok(Self { to_host: Mutex::new(Some(to_host)), from_host, last_heard: Mutex::new(Instant::now()) })
    }

    fn send(&self, message: &ToHost, body: &[u8]) {
        let _ = locked(&self.to_host).as_ref().map(|to_host| wire::send(to_host, message, body));
    }

    fn finish(&self) {
        let _ = locked(&self.to_host).take().map(|to_host| wire::send(to_host, &ToHost::Done, &[]));
    }

    fn signal(&self, signal: i32, to: Receiver) {
        self.send(&ToHost::Signal { name: signal_name(signal).unwrap_or_default().to_owned(), to }, &[]);
    }

    fn give_up_if_silent(&self) -> bool {
        locked(&self.last_heard).elapsed() > WORRYING_SILENCE && self.from_host.shutdown(Shutdown::Both).is_ok()
    }

    fn pass_size(&self) {
        if let Some(Ok(size)) = pty::standard_terminal().map(WindowSize::of) {
            self.send(&ToHost::Resized(size), &[]);
        }
    }

    fn pass_keys(&self) {
        let mut keys = [0; 4096];
        while let length @ 1.. = read_input(&mut keys) {
            if !(keys[..length].contains(&CTRL_C) && self.give_up_if_silent()) {
                self.send(&ToHost::Input, &keys[..length]);
            }
        }
    }

    /// `room` has a message for each chunk that the command has taken.
    fn pass_input(&self, room: &mpsc::Receiver<()>) {
        let mut chunk = vec![0; CHUNK];
        for sent in 1.. {
            let length = read_input(&mut chunk);
            self.send(&ToHost::Input, &chunk[..length]);
            if length == 0 || (sent >= WINDOW && room.recv().is_err()) {
                return;
            }
        }
    }
}

/// Input that cannot be read has ended.
fn read_input(buffer: &mut [u8]) -> usize {
    loop {
        match Input.read(buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            read => return read.unwrap_or(0),
        }
    }
}
