//! Proving each protection, by having a confined thread try to get past it on files and sockets made for the purpose.

use std::io::{self, ErrorKind};
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::{fs, io::Error};

use rustix::process::{Pid, test_kill_process};

use super::plan;
use crate::sys::{Cell, Environment, Rights, socket};

pub struct Probe {
    /// What the sandbox should refuse.
    pub harm: &'static str,
    pub is_refused: bool,
    /// The Linux that began to.
    pub since: &'static str,
}

/// `None` where there is no sandbox at all.
pub fn run(env: &Environment) -> io::Result<Option<Vec<Probe>>> {
    let Ok(abi) = plan::usable_abi(env) else { return Ok(None) };
    let folder = tempfile::tempdir()?;
    let [file, secret, daemon] =
        ["file", "secret", "socket"].map(|name| crate::sys::fs::resolve(&folder.path().join(name)));
    fs::write(&file, "").and_then(|()| fs::write(&secret, ""))?;
    let _listener = socket::listen(&daemon)?;
    let mut other = Command::new("/bin/sh").args(["-c", "read line"]).stdin(Stdio::piped()).spawn()?;
    let pid = Pid::from_child(&other);

    let refused = |tried: io::Result<()>| tried.is_err_and(|error| error.kind() == ErrorKind::PermissionDenied);
    let probe = |harm, since, tried| Probe { harm, is_refused: refused(tried), since };
    let probes = Cell::new(Rights { hidden: vec![secret.clone()], ..Rights::default() }, abi).hold(|| {
        vec![
            probe("writing outside", "6.2", fs::write(&file, "changed")),
            probe("deleting outside", "6.2", fs::remove_file(&file)),
            probe("reading a secret", "6.2", fs::read(&secret).map(drop)),
            probe("signalling another process", "6.12", test_kill_process(pid).map_err(Error::from)),
            probe("using a daemon's socket", "7.1", socket::connect(&daemon).map(drop::<UnixStream>)),
        ]
    });
    other.wait()?;
    probes.map(Some)
}
