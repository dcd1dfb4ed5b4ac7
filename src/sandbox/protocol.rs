//! What a door inside the sandbox and `run` say to each other.
//!
//! The door sends one byte, the version, with its three standard streams. Then each message is a length and JSON.
//! A door sends what it was asked to do, and never a verdict.

use std::ffi::OsString;
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::store::RawPath;
use crate::sys::Environment;

pub const VERSION: u8 = 1;
/// Above the most that Linux lets a program's arguments and variables take, spelled in hex.
const LONGEST: u32 = 16 << 20;

/// Arguments, which are bytes.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Words(Vec<RawPath>);

impl Words {
    pub fn of(words: &[OsString]) -> Self {
        Self(words.iter().map(RawPath::from).collect())
    }

    pub fn to_vec(&self) -> Vec<OsString> {
        self.0.iter().map(|word| word.as_os_str().to_owned()).collect()
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Variables(Vec<(RawPath, RawPath)>);

impl Variables {
    pub fn of(env: &Environment) -> Self {
        Self(env.vars().map(|(name, value)| (name.into(), value.into())).collect())
    }

    pub fn into_pairs(self) -> impl Iterator<Item = (OsString, OsString)> {
        self.0.into_iter().map(|(name, value)| (name.0.into(), value.0.into()))
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Request {
    pub call: Call,
    pub cwd: RawPath,
    pub vars: Variables,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Call {
    /// A program's name, then its arguments.
    Shim(Words),
    /// lanekeeper's part of a git hook.
    GitHook { hook: String, arguments: Words, input: RawPath },
    /// One of lanekeeper's commands, or a client's hook.
    Command(Words),
    /// git's remote-helper protocol, on the caller's streams.
    Remote { name: String, url: RawPath },
    /// Sign the commit or tag on standard input. The key is git's choice, and counts only if the person made none.
    Sign { format: SignatureFormat, key: RawPath },
    /// The arguments for a git that a program on the way out has started.
    Reenter(Words),
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub enum SignatureFormat {
    OpenPgp,
    Ssh,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    /// The caller may become the program, with these variables.
    Run(Variables),
    Exit(u8),
    /// `run` has started the program itself, and takes its signals.
    Started,
    /// That program's wait status.
    Ended(i32),
    /// The caller is to start this program, and report its end.
    Start {
        argv: Words,
        vars: Variables,
    },
}

/// What a caller says while it waits.
#[derive(Debug, Serialize, Deserialize)]
pub enum Notice {
    Signal { number: i32, from_keyboard: bool },
    Ended(i32),
}

pub fn send(mut socket: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let json = serde_json::to_vec(message)?;
    let length = u32::try_from(json.len()).ok().filter(|length| *length <= LONGEST).ok_or(ErrorKind::FileTooLarge)?;
    socket.write_all(&[&length.to_be_bytes()[..], &json].concat())
}

pub fn receive<T: DeserializeOwned>(mut socket: impl Read) -> io::Result<T> {
    let mut length = [0; 4];
    socket.read_exact(&mut length)?;
    let length = Some(u32::from_be_bytes(length)).filter(|length| *length <= LONGEST).ok_or(ErrorKind::FileTooLarge)?;
    // Memory is taken as the bytes arrive, and not on the sender's word.
    let mut json = Vec::new();
    socket.take(length.into()).read_to_end(&mut json)?;
    Ok(serde_json::from_slice(&json)?)
}

#[cfg(test)]
mod tests {
    use std::os::unix::ffi::OsStringExt;

    use super::*;

    #[test]
    fn arguments_arrive_as_bytes() {
        let ((near, far), words) = (UnixStream::pair().unwrap(), [OsString::from_vec(b"a\xff\n".to_vec()), "".into()]);
        send(&near, &Call::Shim(Words::of(&words))).unwrap();
        assert!(matches!(receive(&far).unwrap(), Call::Shim(got) if got.to_vec() == words));
    }

    #[test]
    fn a_message_that_is_too_long_cut_off_or_unknown_is_an_error() {
        for bytes in [&b"\xff\xff\xff\xff"[..], b"\0\0\0\x09{\"Shim\"", b"\0\0\0\x07\"Allow\"", b"\0"] {
            let (mut near, far) = UnixStream::pair().unwrap();
            near.write_all(bytes).unwrap();
            drop(near);
            assert!(receive::<Call>(&far).is_err(), "{bytes:?}");
        }
    }
}
