//! Running a child to its end, or to a timeout.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, ErrorKind, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Output, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use super::cell::Cell;
use super::environment::Environment;
use super::raw;

/// Replaces this process, and returns only the error if that fails. Unlike `Command::exec`, it resets no signal.
pub fn exec(program: &Path, argv: &[OsString], env: &Environment) -> io::Error {
    env.cell().map_or(Ok(()), Cell::enter).err().unwrap_or_else(|| raw::exec(program, argv, env.vars()))
}

/// All that the command prints when it is fed `input`. Running out of time is an error of kind `TimedOut`.
pub fn output_of(command: &mut Command, input: &[u8], timeout: Duration) -> io::Result<Output> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let (stdin, pid) = (child.stdin.take().filter(|_| !input.is_empty()), Pid::from_child(&child));
    let finish = || {
        std::thread::scope(|scope| {
            // A child that exits without reading its input says so by its status.
            let _feeder = stdin.map(|mut stdin| scope.spawn(move || stdin.write_all(input)));
            child.wait_with_output()
        })
    };
    finish_in_time(pid, timeout, finish)
}

/// As `output_of` with no input, but each line of standard output goes to `visit` as it comes.
pub fn lines_of(command: &mut Command, timeout: Duration, mut visit: impl FnMut(&[u8])) -> io::Result<Output> {
    let (printed, stdout) = io::pipe()?;
    let child = command.stdin(Stdio::null()).stdout(stdout).stderr(Stdio::piped()).spawn()?;
    // The command's own end of the pipe would keep it open.
    command.stdout(Stdio::null());
    finish_in_time(Pid::from_child(&child), timeout, || {
        std::thread::scope(|scope| {
            let waiter = scope.spawn(|| child.wait_with_output());
            io::BufReader::new(printed).split(b'\n').try_for_each(|line| line.map(|line| visit(&line)))?;
            waiter.join().expect("a panic ends the process")
        })
    })
}

fn finish_in_time(child: Pid, timeout: Duration, finish: impl FnOnce() -> io::Result<Output>) -> io::Result<Output> {
    // It gets the chance to remove its lock files.
    within(timeout, || _ = kill_process(child, Signal::TERM), finish).unwrap_or_else(|| {
        Err(io::Error::new(ErrorKind::TimedOut, format!("it was stopped after {} s", timeout.as_secs())))
    })
}

/// How a job ended, with both of its output streams in one file.
pub struct Logged {
    /// `None` if it ran out of time.
    pub status: Option<ExitStatus>,
    log: File,
}

/// Runs the command as a job: nothing that it starts outlives it, or this process.
pub fn run_job(command: &mut Command, timeout: Duration) -> io::Result<Logged> {
    // This shell leads the job's process group, and ends all of it when its input closes: when the job is over or out
    // of time, and when lanekeeper dies in any way.
    let mut group_leader = Command::new("/bin/sh");
    group_leader.args(["-c", "read line; kill -s KILL 0"]).env_clear().process_group(0);
    let mut group_leader = group_leader.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    // Not a pipe, which a daemon would hold open.
    let (keepalive, log) = (group_leader.stdin.take(), tempfile::tempfile()?);
    command.process_group(group_leader.id().cast_signed()).stdin(Stdio::null());
    command.stdout(log.try_clone()?).stderr(log.try_clone()?);
    let status = within(timeout, move || drop(keepalive), || command.status());
    group_leader.wait()?;
    Ok(Logged { status: status.transpose()?, log })
}

impl Logged {
    /// The whole lines among the last `most` bytes of the output.
    pub fn tail(mut self, most: u64) -> io::Result<String> {
        let start = self.log.seek(io::SeekFrom::Start(self.log.metadata()?.len().saturating_sub(most)))?;
        let mut bytes = Vec::new();
        self.log.take(most).read_to_end(&mut bytes)?;
        let text = String::from_utf8_lossy(&bytes);
        // A line that was cut could hold the end of a secret without the start that gives it away.
        Ok(text.split_once('\n').filter(|_| start > 0).map_or(&*text, |(_, rest)| rest).to_owned())
    }
}

/// Does `work`, and calls `stop` to cut it short if it takes too long. `None` if it did.
fn within<T>(timeout: Duration, stop: impl FnOnce() + Send, work: impl FnOnce() -> T) -> Option<T> {
    std::thread::scope(|scope| {
        let (working, watch) = mpsc::channel::<()>();
        let timer = scope.spawn(move || (watch.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout)).then(stop));
        let result = work();
        drop(working);
        matches!(timer.join(), Ok(None)).then_some(result)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const NEVER: Duration = Duration::from_secs(600);

    fn shell(script: &str) -> Command {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", script]);
        command
    }

    #[test]
    fn more_input_and_output_than_a_pipe_holds() {
        let input = vec![b'x'; 1 << 20];
        let output = output_of(&mut shell("cat; echo done >&2; exit 3"), &input, NEVER).unwrap();
        assert_eq!((output.status.code(), output.stdout, &output.stderr[..]), (Some(3), input, &b"done\n"[..]));
    }

    #[test]
    fn a_child_that_hangs_is_stopped() {
        let error = output_of(&mut shell("exec sleep 600"), b"", Duration::ZERO).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::TimedOut);
        assert_eq!(run_job(&mut shell("sleep 600; true"), Duration::from_millis(50)).unwrap().status, None);
    }

    #[test]
    fn a_job_ends_with_its_command_and_keeps_whole_lines() {
        let job = run_job(&mut shell("sleep 600 & echo first; echo second >&2"), NEVER).unwrap();
        assert!(job.status.unwrap().success());
        assert_eq!(job.tail(10).unwrap(), "second\n");
    }
}
