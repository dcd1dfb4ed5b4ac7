//! Both ends of a terminal that is shown on another machine.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;

use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::stdio::{stderr, stdin, stdout};
use rustix::termios::{self, InputModes, OptionalActions, Termios, Winsize, tcgetattr, tcsetattr};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct WindowSize {
    rows: u16,
    columns: u16,
}

impl WindowSize {
    pub fn of(terminal: impl AsFd) -> io::Result<Self> {
        let Winsize { ws_row, ws_col, .. } = termios::tcgetwinsize(terminal)?;
        Ok(Self { rows: ws_row, columns: ws_col })
    }

    pub fn give_to(self, terminal: impl AsFd) -> io::Result<()> {
        let size = Winsize { ws_row: self.rows, ws_col: self.columns, ws_xpixel: 0, ws_ypixel: 0 };
        Ok(termios::tcsetwinsize(terminal, size)?)
    }
}

/// A new terminal.
pub struct Pty {
    /// What is written here is typed, and what is read here is shown.
    pub outside: File,
    pub inside: File,
}

impl Pty {
    pub fn open(size: WindowSize) -> io::Result<Self> {
        let outside = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
        rustix::io::fcntl_setfd(&outside, rustix::io::FdFlags::CLOEXEC)?;
        grantpt(&outside).and_then(|()| unlockpt(&outside))?;
        let (name, flags) = (ptsname(&outside, Vec::new())?, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC);
        let inside = rustix::fs::open(OsStr::from_bytes(name.as_bytes()), flags, Mode::empty())?;
        let mut modes = tcgetattr(&inside)?;
        modes.input_modes |= InputModes::IUTF8;
        tcsetattr(&inside, OptionalActions::Now, &modes)?;
        size.give_to(&inside)?;
        Ok(Self { outside: outside.into(), inside: inside.into() })
    }
}

/// A standard stream that is a terminal, if any is.
pub fn standard_terminal() -> Option<BorrowedFd<'static>> {
    [stdout(), stderr(), stdin()].into_iter().find(IsTerminal::is_terminal)
}

/// Leaves the parent's process group and terminal, for the terminal that this process's streams are on.
pub fn lead_own_session() -> io::Result<()> {
    rustix::process::setsid()?;
    // A parent that is killed cannot hang up.
    #[cfg(target_os = "linux")]
    rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::HUP))?;
    Ok(standard_terminal().map_or(Ok(()), rustix::process::ioctl_tiocsctty)?)
}

/// Whether this is a background job, which would be stopped for reading its terminal.
pub fn is_in_background() -> bool {
    let own = super::raw::group_and_session(std::process::id()).map(|(group, _)| group);
    termios::tcgetpgrp(stdin()).is_ok_and(|foreground| Some(foreground.as_raw_nonzero().get()) != own)
}

/// While this lives, the terminal on stdin passes every key on as it is.
pub struct RawKeys {
    before: Termios,
}

impl RawKeys {
    pub fn start() -> io::Result<Self> {
        let before = tcgetattr(stdin())?;
        let mut raw = before.clone();
        raw.make_raw();
        // What reaches the screen through a pipe still needs its line ends.
        if !(stdout().is_terminal() && stderr().is_terminal()) {
            raw.output_modes = before.output_modes;
        }
        tcsetattr(stdin(), OptionalActions::Drain, &raw)?;
        Ok(Self { before })
    }
}

impl Drop for RawKeys {
    fn drop(&mut self) {
        // Nothing more can be done for a terminal that has gone.
        let _ = tcsetattr(stdin(), OptionalActions::Drain, &self.before);
    }
}
