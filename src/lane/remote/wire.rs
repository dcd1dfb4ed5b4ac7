//! What the two machines say to each other: a line of JSON, then as many bytes as it announces.

use std::io::{self, BufRead, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::authority::request::Request;
use crate::store::RawPath;
use crate::sys::pty::WindowSize;

/// Two builds work together only if this and their versions agree.
pub const PROTOCOL: &str = "1";
const LONGEST_LINE: u64 = 256 << 20;

#[derive(Serialize, Deserialize)]
pub enum ToHost {
    Call {
        name: String,
        mirror: RawPath,
        arguments: Value,
    },
    /// For the command that runs. With no bytes, its input has ended.
    Input,
    Signal {
        name: String,
        to: Receiver,
    },
    Resized(WindowSize),
    /// Nothing more will come for that command.
    Done,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Receiver {
    Command,
    /// As from a terminal.
    ItsGroup,
}

#[derive(Serialize, Deserialize)]
pub enum FromHost {
    Reply(Value),
    Failed {
        message: String,
        help: Option<String>,
        is_refusal: bool,
    },
    /// Sent all the time, so that silence means a dead connection and never slow work.
    Alive,
    Note(String),
    Warning(String),
    Output(Channel),
    InputTaken,
    Request(Box<Request>),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Channel {
    Terminal,
    Output,
    Error,
}

pub fn send(mut to: impl Write, message: &impl Serialize, body: &[u8]) -> io::Result<()> {
    let mut line = serde_json::to_vec(&(message, body.len()))?;
    line.push(b'\n');
    to.write_all(&line).and_then(|()| to.write_all(body)).and_then(|()| to.flush())
}

/// A message that was cut short is an error, so nothing ever acts on a part of one.
pub fn receive<T: DeserializeOwned>(mut from: impl BufRead) -> io::Result<(T, Vec<u8>)> {
    let (mut line, mut body) = (Vec::new(), Vec::new());
    from.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)?;
    if !line.ends_with(b"\n") {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let (message, length) =
        serde_json::from_slice(&line).map_err(|it| io::Error::new(io::ErrorKind::InvalidData, it))?;
    match from.take(length).read_to_end(&mut body)? as u64 == length {
        true => Ok((message, body)),
        false => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}

/// A call's arguments, or its reply. By way of text, the readers of stored records serve, and the binary needs no others.
pub fn typed<T: DeserializeOwned>(value: &Value) -> serde_json::Result<T> {
    serde_json::from_slice(value.to_string().as_bytes())
}

/// On the host. If the connection has gone, the work is finished all the same, and the next read ends this process.
pub fn tell(message: &FromHost, body: &[u8]) {
    let _ = send(io::stdout().lock(), message, body);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_message_is_received() {
        let mut sent = Vec::new();
        send(&mut sent, &FromHost::Note("a\nb".into()), b"\n\0\xff").unwrap();
        let (message, body) = receive(&sent[..]).unwrap();
        assert!(matches!(message, FromHost::Note(text) if text == "a\nb") && body == b"\n\0\xff");
        for length in 0..sent.len() {
            let error = receive::<FromHost>(&sent[..length]).err().unwrap();
            assert_eq!(error.kind(), io::ErrorKind::UnexpectedEof, "{length}");
        }
    }

    #[test]
    fn a_false_length_takes_no_memory() {
        assert!(receive::<FromHost>(format!("[\"Alive\",{}]\n", u64::MAX).as_bytes()).is_err());
    }
}
