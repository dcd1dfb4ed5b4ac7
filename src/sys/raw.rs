//! The calls that have no safe wrapper. This is the only `unsafe` code.
#![allow(unsafe_code)]

use std::ffi::{CString, OsStr, OsString, c_char};
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

/// Defines the C `main`, which calls `$run` with the arguments as bytes.
///
/// Rust's own start-up ignores `SIGPIPE` and reopens closed descriptors, and a shim must hand both on as it got them.
#[doc(hidden)]
#[macro_export]
macro_rules! entry_point {
    ($run:path) => {
        #[allow(unsafe_code)]
        #[unsafe(no_mangle)]
        extern "C" fn main(count: std::ffi::c_int, argv: *const *const std::ffi::c_char) -> std::ffi::c_int {
            use std::os::unix::ffi::OsStrExt;
            let argument = |index| {
                // SAFETY: the C runtime passes `count` valid strings, which outlive `main`.
                let text = unsafe { std::ffi::CStr::from_ptr(*argv.offset(index as isize)) };
                std::ffi::OsStr::from_bytes(text.to_bytes()).to_owned()
            };
            $run((0..count).map(argument).collect()).into()
        }
    };
}

pub(super) fn exec<'a>(
    program: &Path,
    argv: &[OsString],
    vars: impl Iterator<Item = (&'a OsStr, &'a OsStr)>,
) -> io::Error {
    fn strings<T: Into<Vec<u8>>>(items: impl Iterator<Item = T>) -> io::Result<Vec<CString>> {
        items.map(|item| Ok(CString::new(item)?)).collect()
    }
    fn pointers(strings: &[CString]) -> Vec<*const c_char> {
        strings.iter().map(|text| text.as_ptr()).chain([std::ptr::null()]).collect()
    }
    let attempt = || -> io::Result<std::convert::Infallible> {
        let program = CString::new(program.as_os_str().as_bytes())?;
        let argv = strings(argv.iter().map(|word| word.as_bytes()))?;
        let vars = strings(vars.map(|(name, value)| [name.as_bytes(), value.as_bytes()].join(&b'=')))?;
        // SAFETY: both arrays end in null and point into strings that outlive the call.
        unsafe { libc::execve(program.as_ptr(), pointers(&argv).as_ptr(), pointers(&vars).as_ptr()) };
        Err(io::Error::last_os_error())
    };
    let Err(error) = attempt();
    error
}

/// Makes a write to a closed pipe an error rather than a fatal signal. Not for a process that will `exec`.
pub fn ignore_broken_pipes() {
    // SAFETY: ignoring a signal installs no handler.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
}

/// The path that this program was started by, with links not followed.
#[cfg(target_os = "linux")]
pub fn invoked_path() -> Option<PathBuf> {
    let path = rustix::param::linux_execfn().to_bytes();
    (!path.is_empty()).then(|| OsStr::from_bytes(path).into())
}

/// The path that this program was started by, with links not followed.
#[cfg(not(target_os = "linux"))]
pub fn invoked_path() -> Option<PathBuf> {
    std::env::current_exe().ok().filter(|path| path.as_os_str() != OsStr::new(""))
}

#[cfg(target_os = "macos")]
pub(super) fn process_info(pid: u32) -> Option<libc::proc_bsdinfo> {
    let mut info = std::mem::MaybeUninit::<libc::proc_bsdinfo>::zeroed();
    let size = size_of::<libc::proc_bsdinfo>() as libc::c_int;
    // SAFETY: the buffer has the size that is passed, and all zeroes are a valid `proc_bsdinfo`.
    let (written, info) = unsafe {
        let written = libc::proc_pidinfo(pid as libc::c_int, libc::PROC_PIDTBSDINFO, 0, info.as_mut_ptr().cast(), size);
        (written, info.assume_init())
    };
    (pid != 0 && written == size).then_some(info)
}

/// What `KERN_PROCARGS2` says of a process.
#[cfg(target_os = "macos")]
pub(super) fn process_arguments(pid: u32) -> Option<Vec<u8>> {
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, pid.cast_signed()];
    // Given less than the most that arguments can take, the kernel returns their end.
    // SAFETY: the call takes no pointer.
    let mut size = usize::try_from(unsafe { libc::sysconf(libc::_SC_ARG_MAX) }).ok()?;
    let mut block = vec![0_u8; size];
    // SAFETY: the name has three parts, and the buffer has the size that is passed.
    let failed =
        unsafe { libc::sysctl(name.as_mut_ptr(), 3, block.as_mut_ptr().cast(), &mut size, std::ptr::null_mut(), 0) };
    block.truncate(size);
    (failed == 0).then_some(block)
}

/// The process group and the session of a process. One whose leader is outside our pid namespace is 0, which rustix's
/// types cannot hold.
pub(super) fn group_and_session(pid: u32) -> Option<(libc::pid_t, libc::pid_t)> {
    // SAFETY: the calls take no pointer.
    let (group, session) = unsafe { (libc::getpgid(pid.cast_signed()), libc::getsid(pid.cast_signed())) };
    (group >= 0 && session >= 0).then_some((group, session))
}

/// The process at a socket's other end. It too is 0 if it is outside our pid namespace.
#[cfg(target_os = "linux")]
pub(super) fn peer_pid(socket: BorrowedFd<'_>) -> io::Result<u32> {
    use std::os::fd::AsRawFd;

    let mut peer = libc::ucred { pid: 0, uid: 0, gid: 0 };
    let mut size = size_of_val(&peer) as libc::socklen_t;
    // SAFETY: the buffer has the size that is passed.
    let failed = unsafe {
        libc::getsockopt(socket.as_raw_fd(), libc::SOL_SOCKET, libc::SO_PEERCRED, (&raw mut peer).cast(), &mut size)
    };
    if failed == 0 { Ok(peer.pid.cast_unsigned()) } else { Err(io::Error::last_os_error()) }
}

pub(super) fn is_ignored(signal: libc::c_int) -> bool {
    let mut action = std::mem::MaybeUninit::<libc::sigaction>::zeroed();
    // SAFETY: with no new action this only reads the present one, and all zeroes are a valid `sigaction`.
    unsafe {
        libc::sigaction(signal, std::ptr::null(), action.as_mut_ptr());
        action.assume_init().sa_sigaction == libc::SIG_IGN
    }
}

/// 0 where there is no Landlock, or it is switched off.
#[cfg(target_os = "linux")]
pub(super) fn landlock_version() -> u8 {
    const ASK_VERSION: u32 = 1;
    // SAFETY: with this flag the call takes no attributes, and makes nothing.
    let version =
        unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, std::ptr::null::<u8>(), 0usize, ASK_VERSION) };
    u8::try_from(version).unwrap_or(0)
}

/// It allocates nothing and takes no lock, so it can run between `fork` and `exec`.
#[cfg(target_os = "linux")]
pub(super) fn confine_thread(ruleset: BorrowedFd<'_>) -> io::Result<()> {
    use std::os::fd::AsRawFd;

    use rustix::thread::{CapabilitySet as Can, capabilities, set_capabilities, set_no_new_privs};

    // Root's other powers, such as to read any process's environment, would lead round the rules.
    let kept =
        Can::CHOWN | Can::DAC_OVERRIDE | Can::FOWNER | Can::SETUID | Can::SETGID | Can::KILL | Can::NET_BIND_SERVICE;
    let mut sets = capabilities(None)?;
    [&mut sets.effective, &mut sets.permitted, &mut sets.inheritable].into_iter().for_each(|set| *set &= kept);
    set_capabilities(None, sets)?;
    set_no_new_privs(true)?;
    // SAFETY: the call takes a descriptor, which is open, and no pointer.
    match unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0u32) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

#[cfg(not(target_os = "linux"))]
pub(super) fn landlock_version() -> u8 {
    0
}

#[cfg(not(target_os = "linux"))]
pub(super) fn confine_thread(_: BorrowedFd<'_>) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub(super) fn confine_at_start(command: &mut Command, ruleset: Result<Arc<OwnedFd>, io::ErrorKind>) {
    // SAFETY: the closure makes system calls and nothing else.
    unsafe { command.pre_exec(move || confine_thread(ruleset.as_ref().map_err(|kind| *kind)?.as_fd())) };
}

/// Overwrites a variable's value in the memory that `/proc/self/environ` shows. No other thread may be running.
pub fn blank_variable(name: &OsStr) {
    let Ok(name) = CString::new(name.as_bytes()) else { return };
    // SAFETY: the value is a writable string that nothing else refers to, and its length stays within it.
    unsafe {
        let value = libc::getenv(name.as_ptr());
        if !value.is_null() {
            value.write_bytes(0, libc::strlen(value));
        }
    }
}
