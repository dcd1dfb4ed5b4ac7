//! Exit statuses.

use std::process::ExitStatus;

/// How a command ends, short of an error.
#[must_use]
pub enum Exit {
    Yes,
    /// Stopped, failed, in conflict or drifted.
    No,
    /// As a child process ended.
    Like(ExitStatus),
    Code(u8),
}

pub const ERROR: u8 = 2;

impl From<bool> for Exit {
    fn from(yes: bool) -> Self {
        if yes { Self::Yes } else { Self::No }
    }
}

/// A shim's status for a command that it did not run.
pub const STOPPED: u8 = 126;
