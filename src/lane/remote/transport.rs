//! Reaching a shell on a host, and finding or installing lanekeeper there.
//!
//! The lines that go to that shell hold no name, path or other text of the user's. All such travels on stdin.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufRead};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use bstr::ByteSlice;

use super::error::Error;
use super::wire::PROTOCOL;
use crate::policy::settings::{Host, HostName};
use crate::sys::{self, Environment};
use crate::{setup, store};

/// Where this binary is put on a host that has none.
const OWN_FOLDER: &str = ".local/share/lanekeeper/bin";
const GREETING: &str = "lanekeeper-host|";
/// What a login may print first.
const LONGEST_BANNER: u64 = 1 << 16;
const INSTALL_TIMEOUT: Duration = Duration::from_secs(20 * 60);

/// No credential of this machine's is lent, whatever `~/.ssh/config` says.
const SSH_OPTIONS: &str = "-T -a -x -k -o ClearAllForwardings=yes -o RemoteCommand=none -o ConnectTimeout=10 \
    -o ServerAliveInterval=30 -o ServerAliveCountMax=20";

/// How long a host may be silent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Patience {
    /// For a listing, which must not wait for a dead host, ask for a password, or install anything.
    Glance,
    Full,
}

#[derive(Clone)]
pub struct Transport {
    pub host: HostName,
    pub settings: Host,
    pub env: Environment,
}

/// What the host's shell has found.
pub struct Greeting {
    platform: String,
    version: String,
    protocol: String,
    path: String,
}

impl Transport {
    pub fn silence(&self, patience: Patience) -> Duration {
        let usual = Duration::from_millis(2500);
        let glance = self.settings.timeout.map(|span| span.0).filter(|span| !span.is_zero()).unwrap_or(usual);
        if patience == Patience::Glance { glance } else { glance.max(Duration::from_secs(20)) }
    }

    /// Greets, and then becomes `lanekeeper host`.
    pub fn serving(&self, patience: Patience) -> Result<Command, Error> {
        let script = format!(
            "cd; PATH=$PATH:$HOME/.local/bin:$HOME/.cargo/bin:$HOME/{OWN_FOLDER}; it=$(command -v lanekeeper); \
             ask() {{ test -n \"$it\" && \"$it\" \"$@\" 2>/dev/null </dev/null | head -n 1; }}; \
             echo; echo \"{GREETING}$(uname -sm)|$(ask --version)|$(ask host --protocol)|$it\"; \
             test -n \"$it\" && exec \"$it\" host"
        );
        self.command(&script, patience)
    }

    /// Copies this binary there. It takes its place only once it is whole, and has been seen to run.
    pub fn install(&self) -> Result<(), Error> {
        let failed = |why: String| Error::NotInstalled {
            host: self.host.clone(),
            why: format!("copying this one failed: {why}"),
        };
        let binary = setup::this_binary().map_err(|error| failed(sys::causes(&error)))?;
        let binary = std::fs::read(binary).map_err(|error| failed(error.to_string()))?;
        let (size, draft) = (binary.len(), format!(".draft-{}", store::random_hex::<4>()));
        let script = format!(
            "cd && mkdir -p {OWN_FOLDER} && cd {OWN_FOLDER} || exit; cat >{draft} && test $(wc -c <{draft}) -eq {size} \
             && chmod 755 {draft} && ./{draft} --version >/dev/null && mv {draft} lanekeeper || {{ rm -f {draft}; exit 1; }}"
        );
        let output = sys::output_of(&mut self.command(&script, Patience::Full)?, &binary, INSTALL_TIMEOUT);
        let output = output.map_err(|error| failed(error.to_string()))?;
        match output.status.success() {
            true => Ok(()),
            false => Err(failed(last_words(&output.stderr).unwrap_or_else(|| "the connection was cut".to_owned()))),
        }
    }

    /// `script` has no `'`, `\`, `!` or line end, so that every kind of login shell passes it on unchanged.
    fn command(&self, script: &str, patience: Patience) -> Result<Command, Error> {
        let (program, arguments) = match &self.settings.command {
            Some(line) => (self.env.expand_home(line.program.as_ref()), line.arguments.clone()),
            None if self.host.is_ssh_destination() => ("ssh".into(), vec![self.host.to_string()]),
            None => return Err(Error::NoDestination(self.host.clone())),
        };
        let mut env = self.env.clone();
        // A command such as `sudo -u` hands its variables on, and these would mislead the lanekeeper there.
        env.retain(|name| !name.as_encoded_bytes().starts_with(b"LANEKEEPER_"));
        let mut command = env.command(&program);
        if program.file_name() == Some(OsStr::new("ssh")) {
            command.args(SSH_OPTIONS.split_whitespace());
            command.args((patience == Patience::Glance).then_some("-oBatchMode=yes"));
        }
        command.args(arguments).arg(format!("sh -c '{script}'"));
        // Only one that may ask for a password has to share the terminal's signals.
        if patience == Patience::Glance || File::open("/dev/tty").is_err() {
            command.process_group(0);
        }
        Ok(command)
    }
}

impl Greeting {
    pub fn read(from: impl BufRead) -> io::Result<Self> {
        for line in from.take(LONGEST_BANNER).split(b'\n') {
            let line = line?.to_str_lossy().into_owned();
            let fields = line.strip_prefix(GREETING).map(|rest| Vec::from_iter(rest.splitn(4, '|').map(str::to_owned)));
            if let Some(Ok([platform, version, protocol, path])) = fields.map(<[String; 4]>::try_from) {
                return Ok(Self { platform, version, protocol, path });
            }
        }
        Err(io::ErrorKind::UnexpectedEof.into())
    }

    /// Why the two cannot work together, if they cannot.
    pub fn mismatch(&self, host: &HostName) -> Option<Error> {
        let (host, path) = (host.clone(), self.path.clone());
        let ours = concat!("lanekeeper ", env!("CARGO_PKG_VERSION"));
        let theirs = match (&*self.version, &*self.protocol) {
            _ if path.is_empty() && self.has_our_platform() => {
                return Some(Error::NotInstalled { host, why: "a listing installs none".to_owned() });
            }
            _ if path.is_empty() => {
                return Some(Error::NotInstalled { host, why: format!("this one does not run on {}", self.platform) });
            }
            ("", _) => "one that does not run there".to_owned(),
            (version, PROTOCOL) if version == ours => return None,
            (version, _) if version == ours => format!("another build of {version}"),
            (version, _) => version.to_owned(),
        };
        Some(Error::OtherVersion { host, path, theirs })
    }

    /// One that somebody installed there is theirs to replace.
    pub fn takes_our_binary(&self) -> bool {
        let is_ours = Path::new(&self.path).parent().is_some_and(|folder| folder.ends_with(OWN_FOLDER));
        self.has_our_platform() && (self.path.is_empty() || is_ours)
    }

    pub fn version(&self) -> Option<&str> {
        Some(&*self.version).filter(|version| !version.is_empty())
    }

    fn has_our_platform(&self) -> bool {
        let platform = self.platform.to_lowercase().replace("darwin", "macos").replace("arm64", "aarch64");
        platform.split(' ').eq([std::env::consts::OS, std::env::consts::ARCH])
    }
}

/// The end of what a transport has printed, on one line.
pub fn last_words(stderr: &[u8]) -> Option<String> {
    let lines: Vec<_> =
        stderr.split_str("\n").map(|line| line.trim().to_str_lossy()).filter(|it| !it.is_empty()).collect();
    Some(lines[lines.len().saturating_sub(3)..].join("; ")).filter(|words| !words.is_empty())
}
