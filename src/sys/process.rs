//! Processes and their ancestors.

use std::ffi::OsString;
use std::fmt;
use std::num::NonZero;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde::{Deserialize, Serialize};

/// One process. The start time tells it from a later one with the same pid.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process {
    pub pid: u32,
    pub started: u64,
}

impl Process {
    /// This process. Where the system hides start times, the pid stands alone.
    pub fn current() -> Self {
        let pid = std::process::id();
        ancestry(pid).next().unwrap_or(Self { pid, started: 0 })
    }

    pub fn is_alive(self) -> bool {
        status(self.pid).is_some_and(|status| status.process == self && !status.exited)
    }

    /// Has the command start in this process's group, where it can read the same terminal and gets its keys. Where that
    /// cannot be, the command gets a group of its own and this returns false.
    pub fn share_group_with(self, command: &mut Command) -> bool {
        let [theirs, ours] = [self.pid, std::process::id()].map(super::raw::group_and_session);
        if theirs == ours {
            return true;
        }
        let group = theirs.zip(ours).filter(|(theirs, ours)| theirs.1 == ours.1).map_or(0, |((group, _), _)| group);
        command.process_group(group);
        group != 0
    }
}

/// How many threads can run at once.
pub fn cores() -> usize {
    // Asking reads several files.
    static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZero::get));
    *CORES
}

/// Asks them to end, and kills those that have not after `patience`.
pub fn stop_all(processes: &[Process], patience: Duration) {
    let alive = || processes.iter().filter(|process| process.is_alive());
    for signal in [Signal::TERM, Signal::KILL] {
        // One that cannot be signalled has ended, or is another user's.
        alive().filter_map(|it| Pid::from_raw(it.pid.cast_signed())).for_each(|pid| _ = kill_process(pid, signal));
        let asked = Instant::now();
        while alive().next().is_some() && asked.elapsed() < patience {
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}

impl fmt::Display for Process {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.pid, self.started)
    }
}

struct Status {
    process: Process,
    parent: u32,
    exited: bool,
}

/// A process, then its parent, and so on.
pub(super) fn ancestry(mut pid: u32) -> impl Iterator<Item = Process> {
    std::iter::from_fn(move || {
        let status = status(pid)?;
        pid = status.parent;
        Some(status.process)
    })
}

#[cfg(target_os = "linux")]
fn status(pid: u32) -> Option<Status> {
    use std::io::Read;

    // One read, where `fs::read` takes four system calls: every shim call comes through here.
    let mut buffer = [0; 1024];
    let mut file = std::fs::File::open(format!("/proc/{pid}/stat")).ok()?;
    let length = file.read(&mut buffer).ok()?;
    // The fields follow the program's name, which may itself hold spaces and brackets.
    let name_end = memchr::memrchr(b')', &buffer[..length])?;
    let mut fields = str::from_utf8(&buffer[name_end + 1..length]).ok()?.split_ascii_whitespace();
    let exited = matches!(fields.next()?, "Z" | "X");
    let parent = fields.next()?.parse().ok()?;
    let started = fields.nth(17)?.parse().ok()?;
    Some(Status { process: Process { pid, started }, parent, exited })
}

#[cfg(target_os = "macos")]
fn status(pid: u32) -> Option<Status> {
    let info = super::raw::process_info(pid)?;
    let process = Process { pid, started: info.pbi_start_tvsec * 1_000_000 + info.pbi_start_tvusec };
    Some(Status { process, parent: info.pbi_ppid, exited: info.pbi_status == libc::SZOMB })
}

/// The arguments that a process was started with.
#[cfg(target_os = "linux")]
pub fn arguments_of(process: Process) -> Option<Vec<OsString>> {
    let bytes = std::fs::read(format!("/proc/{}/cmdline", process.pid)).ok()?;
    let words = bytes.strip_suffix(b"\0").unwrap_or(&bytes).split(|byte| *byte == 0);
    Some(words.map(|word| OsString::from_vec(word.to_vec())).collect())
}

/// The arguments that a process was started with.
#[cfg(target_os = "macos")]
pub fn arguments_of(process: Process) -> Option<Vec<OsString>> {
    arguments_in(&super::raw::process_arguments(process.pid)?)
}

/// macOS gives their count, the program's path, padding, and then the arguments and the variables.
#[cfg(any(test, target_os = "macos"))]
fn arguments_in(block: &[u8]) -> Option<Vec<OsString>> {
    let (count, rest) = block.split_first_chunk()?;
    let words = rest.split(|byte| *byte == 0).skip(1).skip_while(|word| word.is_empty());
    let count = usize::try_from(i32::from_ne_bytes(*count)).ok()?;
    Some(words.take(count).map(|word| OsString::from_vec(word.to_vec())).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn macos_arguments_keep_their_spaces_and_leave_out_the_variables() {
        let block = [&4_i32.to_ne_bytes()[..], b"/usr/bin/git\0\0\0\0git\0-m\0\0a b\0HOME=/\0"].concat();
        assert_eq!(arguments_in(&block).unwrap(), ["git", "-m", "", "a b"]);
        assert_eq!(arguments_in(b"\x01"), None);
    }
}
