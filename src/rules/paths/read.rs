//! Reading files, which matters only when they hold secrets.

use std::path::{Path, PathBuf};

use bstr::{BStr, ByteSlice};

use super::{Last, names};
use crate::clients;
use crate::rules::families::general::{READ_KEY, READ_SETTINGS};
use crate::rules::reader::{Made, ProgramCall};
use crate::rules::text::{Text, bytes_of, is_within, listed};

/// Files and folders below the home folder that hold keys or tokens.
const HOME_SECRETS: &str = ".aws/credentials .aws/sso/cache .netrc .git-credentials .pgpass .pypirc .vault-token \
    .password-store .gnupg/private-keys-v1.d .gnupg/secring.gpg .config/gh/hosts.yml .config/git/credentials \
    .config/gcloud/credentials.db .config/gcloud/access_tokens.db .config/gcloud/application_default_credentials.json \
    .azure/msal_token_cache.json .azure/accessTokens.json .cargo/credentials .cargo/credentials.toml .gem/credentials \
    .docker/config.json .kube/config .config/sops/age .terraform.d/credentials.tfrc.json Library/Keychains";
const HOME_SECRET_FOLDERS: &str = ".ssh .aws .gnupg .kube .config/gcloud .config/gh";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Secrecy {
    None,
    /// Settings with secrets among them, such as `.env`: fine to read, not to send.
    Settings,
    Key,
}

impl ProgramCall<'_, '_> {
    /// Judges a read, and returns the path if it is on this machine.
    pub fn read(&mut self, word: &[u8]) -> Option<PathBuf> {
        let path = self.reader.resolve(word, Last::Follow);
        if let Some(Made::File(content)) = path.as_ref().and_then(|path| self.reader.made.get(path)) {
            self.taint.add(content.taint);
        }
        let rule = match self.secrecy_at(word, path.as_deref()) {
            Secrecy::None => return path,
            Secrecy::Settings => &READ_SETTINGS,
            Secrecy::Key => &READ_KEY,
        };
        self.note(rule, word);
        self.taint.secret = true;
        path
    }

    pub fn read_all(&mut self, words: &[&BStr]) {
        for word in words {
            self.read(word);
        }
    }

    pub fn secrecy(&self, word: &[u8]) -> Secrecy {
        self.secrecy_at(word, self.reader.resolve(word, Last::Follow).as_deref())
    }

    fn secrecy_at(&self, word: &[u8], path: Option<&Path>) -> Secrecy {
        let world = self.reader.world;
        let named = path.unwrap_or(word.as_path());
        let name = bytes_of(named).base_name();
        let ending = names::ending_of(named);
        let in_home = match (path, &world.landmarks().home) {
            (Some(path), Some(home)) => path.strip_prefix(home).ok(),
            _ => named.strip_prefix("~").ok(),
        };
        let is_own_key = |own: &PathBuf| {
            named.starts_with(own.join("keys")) || (named == own && world.entry(&own.join("keys")).is_some())
        };
        let is_public = ending == b"pub"
            || name.starts_with(b"known_hosts")
            || listed("config authorized_keys allowed_signers", name);
        let in_ssh = named.parent().is_some_and(|folder| folder.ends_with(".ssh"))
            || named.starts_with("/etc/ssh") && name.ends_with(b"_key");
        let holds_key = || {
            let start = path.and_then(|path| world.read(path, 4096));
            start.is_some_and(|start| start.contains_str("PRIVATE KEY")) && !world.is_tracked(named)
        };
        let is_key_name = listed("pem key ppk", ending) || (name.starts_with(b"id_") && ending.is_empty());
        if (in_ssh && !is_public)
            || in_home.is_some_and(|inner| {
                listed(HOME_SECRET_FOLDERS, bytes_of(inner))
                    || is_within(HOME_SECRETS, inner)
                    || clients::paths::is_credential(inner)
            })
            || listed("/etc/shadow /etc/gshadow /etc/master.passwd", bytes_of(named))
            || (ending != b"pub" && world.landmarks().own.iter().any(is_own_key))
            || (is_key_name && holds_key() && self.reader.zone(named) != super::Zone::Temp)
        {
            return Secrecy::Key;
        }
        let is_sample = listed("example sample template dist defaults schema", ending);
        let is_settings = name.starts_with(b".env.")
            || listed("env tfstate tfvars p12 pfx", ending)
            || (is_key_name && ending != b"pem");
        let is_listed = listed(
            ".envrc .npmrc .netrc credentials credentials.json secrets.json secrets.yml secrets.yaml environ",
            name,
        );
        if (is_settings || is_listed) && !is_sample { Secrecy::Settings } else { Secrecy::None }
    }
}
