//! Running a command as a child that behaves as if it had replaced this process.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitOptions, kill_process, wait};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;
use signal_hook::low_level::siginfo::Origin;

/// Other threads wait for their own children. Orphans come to the first thread.
#[cfg(target_os = "linux")]
const OF_THIS_THREAD: WaitOptions = WaitOptions::from_bits_retain(libc::__WNOTHREAD as u32);
#[cfg(not(target_os = "linux"))]
const OF_THIS_THREAD: WaitOptions = WaitOptions::empty();

/// A signal that our caller ignores, as `nohup` does, must stay ignored for the child.
fn handed_on() -> impl Iterator<Item = i32> {
    [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2].into_iter().filter(|signal| !super::raw::is_ignored(*signal))
}

fn is_from_keyboard(origin: &Origin) -> bool {
    origin.process.is_none() && matches!(origin.signal, SIGINT | SIGQUIT)
}

/// Does `work`. Meanwhile `hand_on` gets each signal that would end or wake this process, and whether a terminal sent it.
pub fn with_signals<T>(hand_on: impl Fn(i32, bool) + Send, work: impl FnOnce() -> T) -> io::Result<T> {
    let mut signals = SignalsInfo::<WithOrigin>::new(handed_on().chain([libc::SIGCONT]))?;
    let listening = signals.handle();
    Ok(std::thread::scope(|scope| {
        scope.spawn(move || signals.forever().for_each(|origin| hand_on(origin.signal, is_from_keyboard(&origin))));
        let result = work();
        listening.close();
        result
    }))
}

/// Runs the command to its end, handing on the signals that are sent to this process. Meanwhile it does `chore` at
/// each `interval`, on this thread.
///
/// On Linux its orphans become our children, so that a daemon does not leave its ancestry behind.
pub fn supervise(command: &mut Command, interval: Duration, mut chore: impl FnMut()) -> io::Result<ExitStatus> {
    #[cfg(target_os = "linux")]
    match rustix::process::set_child_subreaper(Some(rustix::process::getpid())) {
        // qemu-user, which runs another processor's containers, does not know the call.
        Ok(()) | Err(rustix::io::Errno::INVAL) => {}
        Err(errno) => return Err(errno.into()),
    }
    let mut signals = SignalsInfo::<WithOrigin>::new(handed_on().chain([SIGCHLD]))?;
    let (listening, (wake, woken)) = (signals.handle(), mpsc::channel());
    let child = Pid::from_child(&command.spawn()?);
    let hand_on = move || {
        for origin in signals.forever() {
            // The terminal sends its keys to the whole process group, so the child has those already.
            let from_keyboard = is_from_keyboard(&origin);
            if origin.signal == SIGCHLD {
                let _ = wake.send(());
            } else if let Some(signal) = Signal::from_named_raw(origin.signal).filter(|_| !from_keyboard) {
                // If it has just ended, the next `wait` says so.
                let _ = kill_process(child, signal);
            }
        }
    };
    let mut reap = || {
        let mut last_chore = Instant::now();
        loop {
            while let Some((pid, status)) = wait(WaitOptions::NOHANG | OF_THIS_THREAD)? {
                if pid == child {
                    return Ok(ExitStatus::from_raw(status.as_raw()));
                }
            }
            match interval.checked_sub(last_chore.elapsed()) {
                Some(rest) => _ = woken.recv_timeout(rest),
                None => {
                    chore();
                    last_chore = Instant::now();
                }
            }
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(hand_on);
        let status = reap();
        listening.close();
        status
    })
}

/// The exit code that passes `status` on. If a signal ended the child, it ends this process too.
pub fn pass_on(status: ExitStatus) -> u8 {
    if let Some(signal) = status.signal() {
        // Where the signal cannot be raised again, the shell's code for it will do.
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    }
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
}
