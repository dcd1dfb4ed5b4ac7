//! Running real git, for what gix cannot do.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::{Command, Output};
use std::time::Duration;

use bstr::ByteSlice;

use super::error::{Doing, Error, Result};
use super::location::Location;
use crate::sys::{self, Environment};

/// The variables by which git's caller, or a hook's, would point our git at another repository or index.
const LOCATION_VARIABLES: [&str; 9] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
];

/// Long enough for a checkout of any size, so it only ends a git that hangs.
const TIMEOUT: Duration = Duration::from_secs(30 * 60);

/// Such as `2.47.3`.
pub fn git_version(env: &Environment) -> Result<String> {
    let answer = Git::in_dir(Path::new("/"), env)?.arg("version").run()?;
    Ok(answer.fields().nth(2).unwrap_or_default().to_str_lossy().into_owned())
}

/// The records of git's `-z` output.
pub fn nul_split(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split_str("\0").filter(|record| !record.is_empty())
}

/// Records as git's `-z` input.
pub fn nul_joined(records: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<u8> {
    records.into_iter().flat_map(|record| [record.as_ref(), b"\0"].concat()).collect()
}

/// One run of the real git, never of a shim. Hooks are off, and git asks no questions.
pub struct Git {
    command: Command,
    input: Vec<u8>,
}

impl Git {
    /// Nor does it start a file monitor that the repository's config names.
    const OWN_ARGUMENTS: [&str; 4] = ["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"];

    /// At the top of a checkout, even one that git would not find by itself.
    pub fn at(location: &Location, env: &Environment) -> Result<Self> {
        let git = Self::in_dir(location.top(), env)?;
        Ok(match location.is_detached() {
            true => git.env("GIT_DIR", &location.git_dir).env("GIT_WORK_TREE", location.top()),
            false => git,
        })
    }

    pub fn in_dir(dir: &Path, env: &Environment) -> Result<Self> {
        Self::new(dir, env, Self::OWN_ARGUMENTS)
    }

    /// For what is done in the user's name, and so must pass their hooks.
    pub fn with_hooks(dir: &Path, env: &Environment) -> Result<Self> {
        Self::new(dir, env, ["-c", "color.ui=never", "-c", "core.fsmonitor=false"])
    }

    fn new(dir: &Path, env: &Environment, own_arguments: [&str; 4]) -> Result<Self> {
        let program = sys::real_program("git".as_ref(), env).ok_or(Error::NoGit)?;
        let mut command = env.command(program);
        for name in LOCATION_VARIABLES {
            command.env_remove(name);
        }
        command.current_dir(dir).args(own_arguments);
        command.envs([("LC_ALL", "C"), ("GIT_TERMINAL_PROMPT", "0"), ("GIT_OPTIONAL_LOCKS", "0")]);
        Ok(Self { command, input: Vec::new() })
    }

    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.command.arg(argument);
        self
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    pub fn bytes(self, argument: &[u8]) -> Self {
        self.arg(OsStr::from_bytes(argument))
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Before the command's name.
    pub fn setting(self, key: &str, value: &str) -> Self {
        self.args(["-c", &format!("{key}={value}")])
    }

    pub fn moved_to(mut self, dir: &Path) -> Self {
        self.command.current_dir(dir);
        self
    }

    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = input.into();
        self
    }

    /// In a process group of its own, so that a signal to ours cannot leave git's lock files behind.
    pub fn apart(mut self) -> Self {
        std::os::unix::process::CommandExt::process_group(&mut self.command, 0);
        self
    }

    /// git's standard output. Any status but 0 is an error.
    pub fn run(mut self) -> Result<Vec<u8>> {
        let output = self.output()?;
        if output.status.success() { Ok(output.stdout) } else { Err(self.failure(&output)) }
    }

    /// As `run`, for a command that says "no" with status 1.
    pub fn answer(mut self) -> Result<Option<Vec<u8>>> {
        let output = self.output()?;
        match output.status.code() {
            Some(0) => Ok(Some(output.stdout)),
            Some(1) => Ok(None),
            _ => Err(self.failure(&output)),
        }
    }

    /// Whatever git printed, with whatever status.
    pub fn output(&mut self) -> Result<Output> {
        let output = sys::output_of(&mut self.command, &self.input, TIMEOUT);
        output.doing(format!("run `git {}`", self.describe()))
    }

    /// As `run`, with each line handed over as soon as git has printed it.
    pub fn each_line(mut self, visit: impl FnMut(&[u8])) -> Result<()> {
        let output =
            sys::lines_of(&mut self.command, TIMEOUT, visit).doing(format!("run `git {}`", self.describe()))?;
        if output.status.success() { Ok(()) } else { Err(self.failure(&output)) }
    }

    /// For a caller that starts it in a way of its own.
    pub fn into_command(self) -> Command {
        self.command
    }

    pub fn failure(&self, output: &Output) -> Error {
        // git's own words for it are as vague as "unable to write file".
        if let Some(folder) = self.command.get_current_dir().filter(|folder| sys::fs::is_full(folder)) {
            return Error::DiskFull(folder.to_owned());
        }
        Error::Git { command: self.describe(), stderr: output.stderr.trim().to_str_lossy().into_owned() }
    }

    fn describe(&self) -> String {
        let arguments: Vec<_> = self.command.get_args().collect();
        let settings = arguments.chunks(2).take_while(|pair| pair[0] == "-c").count();
        shell_words::join(arguments.into_iter().skip(2 * settings).take(8).map(OsStr::to_string_lossy))
    }
}
