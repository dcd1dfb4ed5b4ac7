//! Running a lane's checks and set-up commands, with none of the caller's secrets.

use std::path::Path;

use super::{Lanes, Result};
use crate::policy::wildcard_match;
use crate::session::{Finished, Job};
use crate::store::lanes::Author;
use crate::store::lanes::Lane;
use crate::sys::Environment;

/// The variables that say who the user is and where their tools are. Tokens and the caller's session are not here.
const PASSED: &str = "PATH HOME USER LOGNAME SHELL LANG LC_* TZ TMPDIR XDG_* SSL_CERT_* NODE_EXTRA_CA_CERTS \
    *_PROXY *_proxy GIT_CONFIG_NOSYSTEM GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CEILING_DIRECTORIES \
    CARGO_HOME RUSTUP_HOME GOPATH GOROOT GOCACHE GOMODCACHE JAVA_HOME ANDROID_HOME DEVELOPER_DIR SDKROOT \
    PYENV_ROOT NVM_DIR VOLTA_HOME PNPM_HOME ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR GEM_HOME GEM_PATH";

impl Lanes<'_> {
    pub(super) fn run_in(&self, folder: &Path, lane: &Lane, line: &str, author: Author) -> Result<Finished> {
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
        Ok(self.context.run_job(&Job { line, env, author, timeout: settings.timeout.0, sandboxed: lane.sandboxed })?)
    }
}
