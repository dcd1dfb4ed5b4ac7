//! What lanes need from the layers above: a way to run commands in a session, and someone to tell.

use std::path::Path;
use std::process::ExitStatus;
use std::time::Duration;

use super::{Error, Lane, Lanes, Result};
use crate::policy::wildcard_match;
use crate::sys::Environment;

/// The variables that say who the user is and where their tools are. Tokens and the caller's session are not here.
const PASSED: &str = "PATH HOME USER LOGNAME SHELL LANG LC_* TZ TMPDIR XDG_* SSL_CERT_* NODE_EXTRA_CA_CERTS \
    *_PROXY *_proxy GIT_CONFIG_NOSYSTEM GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CEILING_DIRECTORIES \
    CARGO_HOME RUSTUP_HOME GOPATH GOROOT GOCACHE GOMODCACHE JAVA_HOME ANDROID_HOME DEVELOPER_DIR SDKROOT \
    PYENV_ROOT NVM_DIR VOLTA_HOME PNPM_HOME ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR GEM_HOME GEM_PATH";

pub trait Host {
    fn run(&self, job: &Job<'_>) -> Result<Finished, Box<dyn std::error::Error + Send + Sync>>;
    fn note(&self, message: &str);
    fn warn(&self, message: &str);
    /// Draws the files written and the files in all, from another thread.
    fn progress(&self) -> fn(usize, usize);
}

/// A shell line to run in a `ci` session of its own, whose workspace is the environment's folder.
pub struct Job<'a> {
    pub line: &'a str,
    pub env: Environment,
    /// Whether a person wrote the line. One that an agent wrote may do only what mode `ci` allows anybody.
    pub vouched: bool,
    pub timeout: Duration,
}

pub struct Finished {
    /// `None` if it ran out of time.
    pub status: Option<ExitStatus>,
    /// The end of what it printed.
    pub output: String,
}

impl Finished {
    /// How it failed, if it did.
    pub fn failure(&self) -> Option<String> {
        match self.status {
            Some(status) => (!status.success()).then(|| format!("ended with {status}")),
            None => Some("ran past `lanes.timeout`, and was stopped".to_owned()),
        }
    }
}

impl Lanes<'_> {
    pub(super) fn run_in(&self, folder: &Path, lane: &Lane, line: &str, vouched: bool) -> Result<Finished> {
        let settings = self.settings();
        let patterns = || PASSED.split_whitespace().chain(settings.pass_env.iter().map(String::as_str));
        let passed = self.env.vars().filter(|(name, _)| {
            let name = name.as_encoded_bytes();
            !name.starts_with(b"LANEKEEPER_") && patterns().any(|pattern| wildcard_match(pattern.as_bytes(), name))
        });
        let mut env = Environment::new(passed.map(|(name, value)| (name.into(), value.into())), folder.to_owned());
        // An agent could otherwise put a `cargo` of its own in front of the real one.
        if let Some(path) = lane.search_path.as_ref().filter(|_| self.caller.is_some()) {
            env.set("PATH", path.as_os_str());
        }
        env.set("CI", "true");
        env.set("LANEKEEPER_LANE", lane.name.as_str());
        env.set("LANEKEEPER_MAIN_CHECKOUT", self.home()?.location().top());
        let job = Job { line, env, vouched, timeout: settings.timeout.0 };
        self.host.run(&job).map_err(|source| Error::Job { line: line.to_owned(), source })
    }
}
