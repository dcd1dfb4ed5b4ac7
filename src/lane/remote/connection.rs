//! One open line to a host's lanekeeper.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read, Seek};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Child;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::call::Call;
use super::error::Error;
use super::transport::{Greeting, Patience, Transport, last_words};
use super::wire::{self, FromHost, ToHost};
use crate::lane::error::{Refusal, Result};
use crate::policy::settings::HostName;
use crate::session::Progress;
use crate::store::lanes::Mirror;

/// Its ends are sockets and not pipes, since those can time out.
pub struct Connection {
    host: HostName,
    transport: Option<Child>,
    pub to_host: UnixStream,
    pub from_host: BufReader<UnixStream>,
    complaints: File,
    progress: &'static dyn Progress,
}

impl Connection {
    pub fn open(transport: &Transport, patience: Patience, progress: &'static dyn Progress) -> Result<Self, Error> {
        let (mut connection, mut greeting) = Self::greet(transport, patience, progress)?;
        let host = &transport.host;
        if greeting.mismatch(host).is_some() && patience == Patience::Full && greeting.takes_our_binary() {
            let old = greeting.version().map(|it| format!(", in place of the {it} that was put there before"));
            progress.note(&format!("Installing lanekeeper on {host}{}.", old.unwrap_or_default()));
            transport.install()?;
            (connection, greeting) = Self::greet(transport, patience, progress)?;
        }
        greeting.mismatch(host).map_or(Ok(connection), Err)
    }

    fn greet(
        transport: &Transport,
        patience: Patience,
        progress: &'static dyn Progress,
    ) -> Result<(Self, Greeting), Error> {
        let (host, command) = (transport.host.clone(), transport.serving(patience)?);
        let program = command.get_program().display().to_string();
        let start = move || {
            // It holds the far ends, which must close with the transport.
            let mut command = command;
            let ((to_host, input), (from_host, output)) = (UnixStream::pair()?, UnixStream::pair()?);
            let complaints = tempfile::tempfile()?;
            command.stdin(OwnedFd::from(input)).stdout(OwnedFd::from(output)).stderr(complaints.try_clone()?);
            let (host, from_host) = (transport.host.clone(), BufReader::new(from_host));
            io::Result::Ok(Self { host, transport: Some(command.spawn()?), to_host, from_host, complaints, progress })
        };
        let mut connection = start().map_err(|error| Error::NoTransport { host, program, why: error.to_string() })?;
        connection.allow_silence(transport.silence(patience));
        let greeting = Greeting::read(&mut connection.from_host).map_err(|error| connection.lost(&error))?;
        Ok((connection, greeting))
    }

    pub fn allow_silence(&self, longest: Duration) {
        // These fail only for a socket that is closed, which the next use reports.
        let _ =
            (self.to_host.set_write_timeout(Some(longest)), self.from_host.get_ref().set_read_timeout(Some(longest)));
    }

    pub fn ask<C: Call>(&mut self, mirror: &Mirror, call: &C, body: &[u8]) -> Result<()> {
        let arguments = serde_json::to_value(call).map_err(|error| Error::Garbled(error.to_string()))?;
        let message = ToHost::Call { name: C::NAME.to_owned(), mirror: mirror.folder.clone(), arguments };
        Ok(wire::send(&self.to_host, &message, body).map_err(|error| self.lost(&error))?)
    }

    /// Waits for the reply. What comes before it, other than narration, goes to `meanwhile`.
    pub fn reply<C: Call>(&mut self, mut meanwhile: impl FnMut(FromHost, Vec<u8>)) -> Result<(C::Reply, Vec<u8>)> {
        loop {
            let (message, body) = wire::receive(&mut self.from_host).map_err(|error| self.lost(&error))?;
            let host = self.host.clone();
            match message {
                FromHost::Reply(reply) => {
                    return Ok((wire::typed(&reply).map_err(|it| Error::Garbled(it.to_string()))?, body));
                }
                FromHost::Failed { message, help, is_refusal: true } => {
                    return Err(Refusal::OnHost { host, message, help }.into());
                }
                FromHost::Failed { message, help, .. } => return Err(Error::Failed { host, message, help }.into()),
                FromHost::Note(note) => self.progress.note(&format!("{host}: {note}")),
                FromHost::Warning(warning) => self.progress.warn(&format!("{host}: {warning}")),
                other => meanwhile(other, body),
            }
        }
    }

    /// Ends the transport, and says what became of it.
    fn lost(&mut self, error: &io::Error) -> Error {
        if let Some(pid) = self.transport.as_ref().map(Pid::from_child) {
            // It may have ended by itself, and has a group of its own only where it cannot ask for a password.
            let _ = kill_process_group(pid, Signal::TERM).or_else(|_| kill_process(pid, Signal::TERM));
        }
        let mut said = Vec::new();
        let _ = self.complaints.rewind().and_then(|()| self.complaints.read_to_end(&mut said));
        let why = match (error.kind(), last_words(&said)) {
            (ErrorKind::InvalidData, _) => return Error::Garbled(error.to_string()),
            (ErrorKind::WouldBlock | ErrorKind::TimedOut, None) => "it does not answer".to_owned(),
            (ErrorKind::WouldBlock | ErrorKind::TimedOut, Some(words)) => format!("it does not answer ({words})"),
            (_, words) => words.unwrap_or_else(|| "the connection was cut".to_owned()),
        };
        Error::Unreachable { host: self.host.clone(), why }
    }
}

impl Drop for Connection {
    /// The transport ends by itself once its input closes. Killing an ssh could end others that share its connection.
    fn drop(&mut self) {
        let _ = self.to_host.shutdown(std::net::Shutdown::Both);
        if let Some(mut transport) = self.transport.take() {
            let _ = std::thread::Builder::new().spawn(move || transport.wait());
        }
    }
}
