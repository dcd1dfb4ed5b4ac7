//! Running a lane's checks and set-up commands, with none of the caller's secrets.

use std::path::Path;

use super::{Lanes, Result};
use crate::authority::trust;
use crate::policy::{Policy, settings, wildcard_match};
use crate::session::{Finished, Job, lane_env};
use crate::store::lanes::Author;
use crate::store::lanes::Lane;
use crate::sys::Environment;

/// The variables that say who the user is and where their tools are. Tokens and the caller's session are not here.
const PASSED: &str = "PATH HOME USER LOGNAME SHELL LANG LC_* TZ TMPDIR XDG_* SSL_CERT_* NODE_EXTRA_CA_CERTS \
    *_PROXY *_proxy GIT_CONFIG_NOSYSTEM GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CEILING_DIRECTORIES \
    CARGO_HOME RUSTUP_HOME GOPATH GOROOT GOCACHE GOMODCACHE JAVA_HOME ANDROID_HOME DEVELOPER_DIR SDKROOT \
    PYENV_ROOT NVM_DIR VOLTA_HOME PNPM_HOME ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR GEM_HOME GEM_PATH \
    REQUESTS_CA_BUNDLE CURL_CA_BUNDLE PIP_CERT CARGO_HTTP_CAINFO UV_NATIVE_TLS npm_config_registry NPM_CONFIG_REGISTRY \
    PIP_INDEX_URL UV_DEFAULT_INDEX UV_INDEX_URL GOPROXY";

impl Lanes<'_> {
    /// Set-up or teardown. What a person has trusted since an agent's session began takes the place of what it pinned.
    pub(super) fn trusted_lines(&self, pick: fn(&settings::Lanes) -> &Vec<String>) -> Result<Vec<String>> {
        let file = self
            .caller()
            .map(|_| trust::RepositoryConfig::read(self.repo.location().main_checkout()))
            .transpose()?
            .flatten();
        let trust = file.as_ref().map(|file| file.trust(Some(self.store))).transpose()?;
        let present = Policy::new(None, file.as_ref().map(|file| &file.layer).zip(trust))?;
        Ok(Some(pick(&present.config.lanes)).filter(|lines| !lines.is_empty()).unwrap_or(pick(self.settings())).clone())
    }

    pub(super) fn run_in(&self, folder: &Path, lane: &Lane, line: &[u8], author: Author) -> Result<Finished> {
        let settings = self.settings();
        let patterns = || PASSED.split_whitespace().chain(settings.pass_env.iter().map(String::as_str));
        let given = lane_env::without_pythons_of(self.repo.location(), self.env);
        let passed = given.vars().filter(|(name, _)| {
            let name = name.as_encoded_bytes();
            !name.starts_with(b"LANEKEEPER_") && patterns().any(|pattern| wildcard_match(pattern.as_bytes(), name))
        });
        let mut env = Environment::new(passed.map(|(name, value)| (name.into(), value.into())), folder.to_owned());
        // An agent could otherwise put a `cargo` of its own in front of the real one.
        if let Some(path) = lane.search_path.as_ref().filter(|_| self.caller.is_some()) {
            env.set("PATH", path.as_os_str());
        }
        env.set("CI", "true");
        env.set("LANEKEEPER_MAIN_CHECKOUT", self.home()?.location().top());
        let env = lane_env::for_lane(lane, folder, &env);
        Ok(self.context.run_job(&Job { line, env, author, timeout: settings.timeout.0, sandboxed: lane.sandboxed })?)
    }
}
