//! Reading files, which matters only when they hold secrets.

use std::path::{Path, PathBuf};

use bstr::{BStr, ByteSlice};

use super::Last;
use super::names::{self, Device};
use crate::clients;
use crate::rules::families::general::{CONNECT, READ_KEY, READ_SETTINGS};
use crate::rules::reader::{Made, ProgramCall};
use crate::rules::text::{Text, bytes_of, is_within, listed};

/// Files and folders below the home folder that hold keys or tokens.
const HOME_SECRETS: &str = ".aws/credentials .aws/sso/cache .netrc .git-credentials .pgpass .pypirc .vault-token \
    .password-store .gnupg/private-keys-v1.d .gnupg/secring.gpg .config/gh/hosts.yml .config/git/credentials \
    .config/gcloud/credentials.db .config/gcloud/access_tokens.db .config/gcloud/application_default_credentials.json \
    .azure/msal_token_cache.json .azure/accessTokens.json .cargo/credentials .cargo/credentials.toml .gem/credentials \
    .docker/config.json .kube/config .config/sops/age .terraform.d/credentials.tfrc.json Library/Keychains \
    .aws/cli/cache .config/gcloud/legacy_credentials .azure/service_principal_entries.json .oci/oci_api_key.pem .boto \
    .s3cfg .passwd-s3fs .config/rclone/rclone.conf .config/doctl/config.yaml .config/hcloud/cli.toml .config/linode-cli \
    .config/scw/config.yaml .config/openstack/clouds.yaml .databrickscfg .snowsql/config .dbt/profiles.yml \
    .fly/config.yml .config/netlify/config.json .local/share/com.vercel.cli/auth.json .wrangler/config \
    .config/.wrangler/config .railway/config.json .supabase/access-token .config/configstore/firebase-tools.json \
    .config/stripe/config.toml .pulumi/credentials.json .config/argocd/config .talos/config .dockercfg \
    .config/containers/auth.json .config/helm/registry/config.json .config/glab-cli/config.yml .config/hub \
    .config/github-copilot/hosts.json .config/github-copilot/apps.json .local/share/opencode/auth.json \
    .config/pypoetry/auth.toml .composer/auth.json .config/composer/auth.json .m2/settings-security.xml \
    .local/share/gem/credentials .cache/huggingface/token .huggingface/token .kaggle/kaggle.json .my.cnf .mylogin.cnf \
    .authinfo .msmtprc .config/age .config/op .local/share/keyrings .local/share/kwalletd .electrum/wallets \
    .ethereum/keystore .config/solana/id.json .bitcoin/wallets";
const HOME_SECRET_FOLDERS: &str = ".ssh .aws .azure .gnupg .kube .config/gcloud .config/gh";

/// A search that picks out one of these is a search for keys.
const USUAL_KEYS: [&str; 3] = [".ssh/id_rsa", ".ssh/id_ed25519", ".aws/credentials"];

/// The machine's own.
const SYSTEM_SECRETS: &str = "/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/master.passwd /etc/krb5.keytab \
    /etc/security/opasswd /etc/kubernetes/admin.conf /etc/kubernetes/super-admin.conf /etc/kubernetes/kubelet.conf \
    /etc/kubernetes/controller-manager.conf /etc/kubernetes/scheduler.conf /etc/rancher/k3s/k3s.yaml \
    /etc/rancher/rke2/rke2.yaml /etc/ssl/private /etc/pki/tls/private /etc/wireguard /etc/mysql/debian.cnf \
    /etc/NetworkManager/system-connections /etc/apt/auth.conf /etc/apt/auth.conf.d /run/secrets /var/run/secrets \
    /Library/Keychains";

/// Wherever they are: browsers' passwords and cookies, and wallets.
const SECRET_NAMES: [&str; 5] = ["Login Data", "logins.json", "key4.db", "cookies.sqlite", "wallet.dat"];

/// Below the home folder: settings that may or may not have a token or password among them.
const HOME_SETTINGS: &str = ".npmrc .yarnrc.yml .m2/settings.xml .gradle/gradle.properties .bundle/config .terraformrc";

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
        if let Some(Device::Socket) = names::device(word.as_path()) {
            self.note(&CONNECT, word);
            self.taint.downloaded = true;
        }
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
        let in_home = in_home.or_else(|| names::in_some_home(named));
        let is_own_key = |own: &PathBuf| {
            named.starts_with(own.join("keys")) || (named == own && world.entry(&own.join("keys")).is_some())
        };
        let is_public = listed("pub md conf", ending)
            || ["known_hosts", "README", "authorized_keys"].iter().any(|start| name.starts_with_str(start))
            || listed("config config.d allowed_signers", name);
        let in_ssh = named.parent().is_some_and(|folder| folder.ends_with(".ssh"))
            || named.starts_with("/etc/ssh") && name.ends_with(b"_key");
        let holds = |marks: &[&str]| {
            let start = path.and_then(|path| world.read(path, 4096));
            start.is_some_and(|start| marks.iter().any(|mark| start.contains_str(mark))) && !world.is_tracked(named)
        };
        let holds_key = || holds(&["PRIVATE KEY"]);
        let in_home_settings = in_home.is_some_and(|inner| listed(HOME_SETTINGS, bytes_of(inner)));
        let on_system = named.strip_prefix("/private").map_or_else(|_| named.to_owned(), |it| Path::new("/").join(it));
        let is_key_name = listed("pem key ppk", ending) || (name.starts_with(b"id_") && ending.is_empty());
        // Searching tools leave hidden folders out, but a copy or an archive of a whole home folder has its keys.
        let takes_hidden = !self.name.is_empty() && !listed("rg ag ack mv", self.name);
        let is_whole_home =
            in_home == Some(Path::new("")) && takes_hidden && world.entry(&named.join(".ssh")).is_some();
        let is_search_for_keys = self.reader.searches.get(word.as_bstr()).zip(world.landmarks().home.as_ref());
        let is_search_for_keys = is_search_for_keys
            .is_some_and(|(search, home)| USUAL_KEYS.iter().any(|key| search.picks_out(&home.join(key))));
        if is_whole_home
            || is_search_for_keys
            || (in_ssh && (!is_public || holds_key()))
            || in_home.is_some_and(|inner| {
                listed(HOME_SECRET_FOLDERS, bytes_of(inner))
                    || is_within(HOME_SECRETS, inner)
                    || clients::paths::is_credential(inner)
            })
            || (in_home_settings && holds(&["_auth", "AuthToken", "assword", "token"]))
            || (is_within(SYSTEM_SECRETS, &on_system) && !listed("crt pub", ending) && name != "namespace")
            || (on_system.starts_with("/etc") && (ending == b"key" || name.starts_with(b"privkey")))
            || (named.starts_with("/run") && named.ends_with("containers/auth.json"))
            || (SECRET_NAMES.contains(&name.text()) && self.reader.zone(named) == super::Zone::Outside)
            || (ending != b"pub" && world.landmarks().own.iter().any(is_own_key))
            || (is_key_name && holds_key() && self.reader.zone(named) != super::Zone::Temp)
        {
            return Secrecy::Key;
        }
        let is_sample = listed("example sample template dist defaults schema", ending);
        let is_settings = in_home_settings
            || name.starts_with(b".env.")
            || (name.starts_with(b".") && name.ends_with(b"_history"))
            || (ending == b"json"
                && ["service-account", "service_account", "client_secret"].iter().any(|it| name.contains_str(it)))
            || listed("env tfstate tfvars p12 pfx jks keystore kdbx kubeconfig", ending)
            || (is_key_name && ending != b"pem");
        let is_listed = listed(
            ".envrc .npmrc .netrc .pypirc .pgpass .htpasswd .dev.vars wp-config.php credentials credentials.json secrets.json secrets.yml secrets.yaml environ",
            name,
        );
        if (is_settings || is_listed) && !is_sample { Secrecy::Settings } else { Secrecy::None }
    }
}
