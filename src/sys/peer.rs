//! The process that a request comes from, as a value.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::Arc;

use bstr::ByteSlice;

use super::environment::Environment;
use super::process::{self, Process};
use super::streams::Streams;

/// Who is calling. Nothing below the command line asks the system about its own process.
#[derive(Debug, Clone)]
pub struct Peer {
    pub env: Environment,
    pid: u32,
    /// Whether a person could answer a question on its standard streams.
    pub at_terminal: bool,
    visit: Option<Arc<Visit>>,
}

/// How a caller in a sandbox has reached this process.
#[derive(Debug)]
pub struct Visit {
    pub socket: UnixStream,
    pub streams: Streams,
    /// The state folder that serves it, whatever its variables say.
    pub state: PathBuf,
}

impl Peer {
    /// This process, taken to have no terminal.
    pub fn current() -> Self {
        Self { env: Environment::current(), pid: std::process::id(), at_terminal: false, visit: None }
    }

    /// Another process, with the variables that it was started with, as far as the system shows them.
    pub fn of(pid: u32) -> Option<Self> {
        process::ancestry(pid).next()?;
        let cwd = std::fs::read_link(format!("/proc/{pid}/cwd")).unwrap_or_else(|_| "/".into());
        let block = std::fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
        let owned = |bytes: &[u8]| OsStr::from_bytes(bytes).to_owned();
        let vars = block.split_str("\0").filter_map(|entry| entry.split_once_str("="));
        let env = Environment::new(vars.map(|(name, value)| (owned(name), owned(value))), cwd);
        Some(Self { env, pid, at_terminal: false, visit: None })
    }

    /// A caller at a socket of this process. `None` unless this process has started it, or an ancestor of it.
    pub fn visiting(pid: u32, env: Environment, visit: Visit) -> Option<Self> {
        let is_ours = process::ancestry(pid).skip(1).any(|above| above.pid == std::process::id());
        is_ours.then(|| Self { env, pid, at_terminal: false, visit: Some(Arc::new(visit)) })
    }

    pub fn visit(&self) -> Option<&Visit> {
        self.visit.as_deref()
    }

    pub fn is_served(&self) -> bool {
        self.visit.is_some()
    }

    /// Its ancestry up to the process that serves it, which may have other sandboxes too.
    pub fn ancestry_within_sandbox(&self) -> impl Iterator<Item = Process> + use<> {
        let server = self.is_served().then(std::process::id);
        self.ancestry().take_while(move |process| Some(process.pid) != server)
    }

    pub fn pid(&self) -> u32 {
        self.pid
    }

    /// The same process, acting with other variables or in another folder.
    #[must_use]
    pub fn with_env(&self, env: Environment) -> Self {
        Self { env, visit: self.visit.clone(), ..*self }
    }

    /// Where the system hides start times, the pid stands alone.
    pub fn process(&self) -> Process {
        self.ancestry().next().unwrap_or(Process { pid: self.pid, started: 0 })
    }

    /// The process, then its parent, and so on.
    pub fn ancestry(&self) -> impl Iterator<Item = Process> + use<> {
        process::ancestry(self.pid)
    }

    /// Its parent, and so on.
    pub fn ancestors(&self) -> impl Iterator<Item = Process> + use<> {
        self.ancestry().skip(1)
    }
}
