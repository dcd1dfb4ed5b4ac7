//! Which variables stay out of the sandbox.

use std::ffi::OsStr;
use std::path::Path;

use bstr::ByteSlice;

use super::places;
use crate::clients::Client;
use crate::policy::{Policy, wildcard_match};
use crate::sys::Environment;

/// A name with one of these between its underscores holds a secret.
const SECRET_WORDS: &str = "TOKEN SECRET SECRETS PASSWORD PASSWD PASSPHRASE PASS PAT CREDENTIAL CREDENTIALS AUTH \
    AUTHTOKEN APIKEY PGPASSWORD";
/// Further secrets, and the ways to agents and daemons that hold some.
const PATTERNS: &str = "*_KEY *_KEYS *_KEY_ID GPG_AGENT_INFO DBUS_SESSION_BUS_ADDRESS SSH_AGENT_PID TMUX STY \
    *_ASKPASS VSCODE_GIT_IPC_HANDLE OP_SESSION_* BW_SESSION";

/// Patterns for the secrets that may come in all the same.
pub struct Passed(Vec<String>);

impl Passed {
    pub fn new(policy: &Policy, client: Option<Client>, env: &Environment) -> Self {
        let own = client.iter().flat_map(|client| client.own_variables).map(|pattern| (*pattern).to_owned());
        let files = places::in_home(client.and_then(|client| client.providers_file), env);
        let named = files.iter().filter_map(|file| provider_keys(file)).flatten();
        Self(policy.config.sandbox.pass_env.iter().cloned().chain(own).chain(named).collect())
    }

    pub fn withholds(&self, name: &OsStr) -> bool {
        let name = name.as_encoded_bytes();
        let upper = name.to_ascii_uppercase();
        let has_word = upper.split_str("_").any(|word| SECRET_WORDS.split_whitespace().any(|it| it.as_bytes() == word));
        let is_secret = has_word || PATTERNS.split_whitespace().any(|it| wildcard_match(it.as_bytes(), &upper));
        // No setting lets lanekeeper's own keys in.
        is_secret && (name.starts_with(b"LANEKEEPER_") || !self.0.iter().any(|it| wildcard_match(it.as_bytes(), name)))
    }
}

fn provider_keys(file: &Path) -> Option<Vec<String>> {
    let settings: toml::Table = std::fs::read_to_string(file).ok()?.parse().ok()?;
    let providers = settings.get("model_providers")?.as_table()?.values();
    Some(providers.filter_map(|provider| Some(provider.get("env_key")?.as_str()?.to_owned())).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_stay_out_and_a_client_keeps_only_its_own() {
        let passed = Passed::new(&Policy::default(), "claude".parse().ok(), &Environment::new([], "/".into()));
        let withheld = |name: &str| passed.withholds(name.as_ref());
        for name in
            "GH_TOKEN AWS_SECRET_ACCESS_KEY AWS_ACCESS_KEY_ID npm_config__authToken SSH_AUTH_SOCK TWINE_PASSWORD \
            CARGO_REGISTRIES_X_TOKEN OPENAI_API_KEY LANEKEEPER_SEAL_KEY"
                .split_whitespace()
        {
            assert!(withheld(name), "{name}");
        }
        for name in ["PATH", "GIT_AUTHOR_NAME", "GIT_CONFIG_KEY_0", "TOKENIZERS_PARALLELISM", "ANTHROPIC_API_KEY"] {
            assert!(!withheld(name), "{name}");
        }
    }
}
