//! Standard streams and the terminal.

use std::io;
use std::os::fd::{AsRawFd, IntoRawFd};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::termios::{LocalModes, OptionalActions, Termios, tcgetattr, tcsetattr};
use std::io::Read;

use super::streams::Input;

/// Fills any closed standard stream until `exec`, so that a message cannot land in a file that took its number.
pub fn reserve_standard_streams() {
    while let Ok(null) = rustix::fs::open("/dev/null", OFlags::RDWR | OFlags::CLOEXEC, Mode::empty()) {
        if null.as_raw_fd() > 2 {
            break;
        }
        let _ = null.into_raw_fd();
    }
}

/// Ends this process, with the status of SIGHUP, as soon as the terminal on stdin is closed.
pub fn exit_on_hangup() -> io::Result<()> {
    let wait = || {
        let stdin = io::stdin();
        let mut watched = [PollFd::new(&stdin, PollFlags::empty())];
        if rustix::io::retry_on_intr(|| poll(&mut watched, None)).is_ok()
            && watched[0].revents().contains(PollFlags::HUP)
        {
            std::process::exit(128 + libc::SIGHUP);
        }
    };
    std::thread::Builder::new().spawn(wait).map(drop)
}

/// Reads single keys from the terminal on stdin, and puts the terminal back when dropped.
pub struct Keyboard {
    before: Termios,
}

impl Keyboard {
    pub fn open() -> io::Result<Self> {
        let before = tcgetattr(io::stdin())?;
        let mut keys = before.clone();
        // Ctrl-C arrives as a key too, so that the terminal is always put back.
        keys.local_modes -= LocalModes::ICANON | LocalModes::ECHO | LocalModes::ISIG;
        keys.special_codes[rustix::termios::SpecialCodeIndex::VMIN] = 1;
        tcsetattr(io::stdin(), OptionalActions::Now, &keys)?;
        Ok(Self { before })
    }

    /// A whole line, typed with the terminal's own echo and editing.
    pub fn line(&self) -> io::Result<String> {
        let (keys, mut lines) = (tcgetattr(io::stdin())?, self.before.clone());
        lines.local_modes -= LocalModes::ISIG;
        tcsetattr(io::stdin(), OptionalActions::Now, &lines)?;
        let line = read_line();
        tcsetattr(io::stdin(), OptionalActions::Now, &keys)?;
        line
    }

    /// The next key, or `None` if none comes in time. The end of input reads as Ctrl-D.
    pub fn key(&self, patience: Duration) -> io::Result<Option<u8>> {
        let stdin = io::stdin();
        let patience = Timespec::try_from(patience).map_err(io::Error::other)?;
        if poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&patience))? == 0 {
            return Ok(None);
        }
        let mut key = [4];
        rustix::io::read(&stdin, &mut key)?;
        Ok(Some(key[0]))
    }
}

impl Drop for Keyboard {
    fn drop(&mut self) {
        // Nothing more can be done for a terminal that has gone.
        let _ = tcsetattr(io::stdin(), OptionalActions::Now, &self.before);
    }
}

/// One line from stdin, read a byte at a time so that the program which runs next gets the rest.
pub fn read_line() -> io::Result<String> {
    let (mut line, mut byte) = (Vec::new(), [0]);
    while Input.read(&mut byte)? == 1 && byte != *b"\n" {
        line.extend(byte);
    }
    Ok(String::from_utf8_lossy(&line).into_owned())
}
