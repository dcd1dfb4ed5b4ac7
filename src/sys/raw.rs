//! The calls that have no safe wrapper. This is the only `unsafe` code.
#![allow(unsafe_code)]

use std::ffi::{CString, OsStr, OsString, c_char};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::Environment;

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

/// Replaces this process, and returns only the error if that fails. Unlike `Command::exec`, it resets no signal.
pub fn exec(program: &Path, argv: &[OsString], env: &Environment) -> io::Error {
    fn strings<T: Into<Vec<u8>>>(items: impl Iterator<Item = T>) -> io::Result<Vec<CString>> {
        items.map(|item| Ok(CString::new(item)?)).collect()
    }
    fn pointers(strings: &[CString]) -> Vec<*const c_char> {
        strings.iter().map(|text| text.as_ptr()).chain([std::ptr::null()]).collect()
    }
    let attempt = || -> io::Result<std::convert::Infallible> {
        let program = CString::new(program.as_os_str().as_bytes())?;
        let argv = strings(argv.iter().map(|word| word.as_bytes()))?;
        let vars = strings(env.vars().map(|(name, value)| [name.as_bytes(), value.as_bytes()].join(&b'=')))?;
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

pub(super) fn is_ignored(signal: libc::c_int) -> bool {
    let mut action = std::mem::MaybeUninit::<libc::sigaction>::zeroed();
    // SAFETY: with no new action this only reads the present one, and all zeroes are a valid `sigaction`.
    unsafe {
        libc::sigaction(signal, std::ptr::null(), action.as_mut_ptr());
        action.assume_init().sa_sigaction == libc::SIG_IGN
    }
}
