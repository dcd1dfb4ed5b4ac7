//! Which files hold secrets.

use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};

use super::{Last, Zone, names};
use crate::clients;
use crate::rules::reader::{ProgramCall, Reader};
use crate::rules::text::{Text, bytes_of, is_within, listed};

/// Files and folders below the home folder that hold keys or tokens.
pub const HOME_SECRETS: &str = ".aws/credentials .aws/sso/cache .netrc .git-credentials .pgpass .pypirc .vault-token \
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
    .config/github-copilot/hosts.json .config/github-copilot/apps.json \
    .config/pypoetry/auth.toml .composer/auth.json .config/composer/auth.json .m2/settings-security.xml \
    .local/share/gem/credentials .cache/huggingface/token .huggingface/token .kaggle/kaggle.json .my.cnf .mylogin.cnf \
    .authinfo .msmtprc .config/age .config/op .local/share/keyrings .local/share/kwalletd .electrum/wallets \
    .ethereum/keystore .config/solana/id.json .bitcoin/wallets";
pub const HOME_SECRET_FOLDERS: &str = ".ssh .aws .azure .gnupg .kube .config/gcloud .config/gh";

/// A search that picks out one of these is a search for keys.
const USUAL_KEYS: [&str; 3] = [".ssh/id_rsa", ".ssh/id_ed25519", ".aws/credentials"];

/// The machine's own.
pub const SYSTEM_SECRETS: &str = "/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/master.passwd /etc/krb5.keytab \
    /etc/security/opasswd /etc/kubernetes/admin.conf /etc/kubernetes/super-admin.conf /etc/kubernetes/kubelet.conf \
    /etc/kubernetes/controller-manager.conf /etc/kubernetes/scheduler.conf /etc/rancher/k3s/k3s.yaml \
    /etc/rancher/rke2/rke2.yaml /etc/ssl/private /etc/pki/tls/private /etc/wireguard /etc/mysql/debian.cnf \
    /etc/NetworkManager/system-connections /etc/apt/auth.conf /etc/apt/auth.conf.d /run/secrets /var/run/secrets \
    /Library/Keychains";

/// Wherever they are: browsers' passwords and cookies, and wallets.
const SECRET_NAMES: [&str; 5] = ["Login Data", "logins.json", "key4.db", "cookies.sqlite", "wallet.dat"];

/// Below the home folder: settings that may or may not have a token or password among them.
pub const HOME_SETTINGS: &str =
    ".npmrc .yarnrc.yml .m2/settings.xml .gradle/gradle.properties .bundle/config .terraformrc";

/// Wherever they are.
const SETTINGS_NAMES: &str = ".envrc .npmrc .netrc .pypirc .pgpass .htpasswd .dev.vars wp-config.php credentials \
    credentials.json secrets.json secrets.yml secrets.yaml environ";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Secrecy {
    None,
    /// Settings with secrets among them, such as `.env`: fine to read, not to send.
    Settings,
    Key,
}

impl ProgramCall<'_, '_> {
    pub fn secrecy(&self, word: &[u8]) -> Secrecy {
        self.secrecy_at(word, self.reader.resolve(word, Last::Follow).as_deref())
    }

    pub(super) fn secrecy_at(&self, word: &[u8], resolved: Option<&Path>) -> Secrecy {
        let file = Suspect::new(self.reader, word, resolved);
        // Searching tools leave hidden folders out, but a copy or an archive of a whole home folder has its keys.
        let is_told_to = |word: &BString| listed("--hidden -. -uu -uuu --unrestricted", word);
        let takes_hidden =
            !self.name.is_empty() && (!listed("rg ag ack mv", self.name) || self.args.iter().any(is_told_to));
        if file.is_key() || (takes_hidden && file.is_home_with_keys()) || self.searches_for_keys(word) {
            Secrecy::Key
        } else if file.is_settings() {
            Secrecy::Settings
        } else {
            Secrecy::None
        }
    }

    fn searches_for_keys(&self, word: &[u8]) -> bool {
        let search = self.reader.searches.get(word.as_bstr()).zip(self.reader.world.landmarks().home.as_ref());
        search.is_some_and(|(search, home)| USUAL_KEYS.iter().any(|key| search.picks_out(&home.join(key))))
    }
}

/// A file that may hold secrets.
struct Suspect<'a, 'w> {
    reader: &'a Reader<'w>,
    /// As it was written, if it is not on this machine.
    path: &'a Path,
    is_here: bool,
    in_home: Option<&'a Path>,
    name: &'a [u8],
    ending: &'a [u8],
}

impl<'a, 'w> Suspect<'a, 'w> {
    fn new(reader: &'a Reader<'w>, word: &'a [u8], resolved: Option<&'a Path>) -> Self {
        let path = resolved.unwrap_or(word.as_path());
        let home = reader.world.landmarks().home.as_deref().filter(|_| resolved.is_some()).unwrap_or(Path::new("~"));
        let in_home = path.strip_prefix(home).ok().or_else(|| names::in_some_home(path));
        let (name, ending) = (bytes_of(path).base_name(), names::ending_of(path));
        Self { reader, path, is_here: resolved.is_some(), in_home, name, ending }
    }

    fn is_key(&self) -> bool {
        self.is_ssh_key()
            || self.is_account_credential()
            || (self.is_here && self.reader.world.landmarks().moved.is_credential(self.path))
            || self.is_system_credential()
            || self.is_lanekeeper_key()
            || (SECRET_NAMES.contains(&self.name.text()) && self.reader.zone(self.path) == Zone::Outside)
            || (self.has_key_name() && self.holds(&["PRIVATE KEY"]) && self.reader.zone(self.path) != Zone::Temp)
    }

    fn is_ssh_key(&self) -> bool {
        let is_among_keys = self.path.parent().is_some_and(|folder| folder.ends_with(".ssh"))
            || (self.path.starts_with("/etc/ssh") && self.name.ends_with(b"_key"));
        let looks_public = listed("pub md conf", self.ending)
            || ["known_hosts", "README", "authorized_keys"].iter().any(|start| self.name.starts_with_str(start))
            || listed("config config.d allowed_signers", self.name);
        // A test suite's own home.
        let is_a_fixture = || {
            self.is_here && self.in_home.is_none() && self.reader.is_own_folder(crate::sys::fs::folder_of(self.path))
        };
        is_among_keys && !is_a_fixture() && (!looks_public || self.holds(&["PRIVATE KEY"]))
    }

    fn is_account_credential(&self) -> bool {
        let Some(inner) = self.in_home else { return false };
        listed(HOME_SECRET_FOLDERS, bytes_of(inner))
            || is_within(HOME_SECRETS, inner)
            || clients::paths::is_credential(inner)
            || (listed(HOME_SETTINGS, bytes_of(inner)) && self.holds(&["_auth", "AuthToken", "assword", "token"]))
    }

    fn is_system_credential(&self) -> bool {
        let path = names::without_private(self.path);
        (is_within(SYSTEM_SECRETS, &path) && !listed("crt pub", self.ending) && self.name != b"namespace")
            || (path.starts_with("/etc") && (self.ending == b"key" || self.name.starts_with(b"privkey")))
            || (path.starts_with("/run") && path.ends_with("containers/auth.json"))
    }

    fn is_lanekeeper_key(&self) -> bool {
        let holds_it = |own: &PathBuf| {
            let keys = own.join("keys");
            self.path.starts_with(&keys) || (self.path == own && self.reader.world.entry(&keys).is_some())
        };
        self.ending != b"pub" && self.reader.world.landmarks().own.iter().any(holds_it)
    }

    fn is_home_with_keys(&self) -> bool {
        self.in_home == Some(Path::new("")) && self.reader.world.entry(&self.path.join(".ssh")).is_some()
    }

    fn is_settings(&self) -> bool {
        let Self { name, ending, .. } = *self;
        let names_account =
            ["service-account", "service_account", "client_secret"].iter().any(|it| name.contains_str(it));
        let fits = self.in_home.is_some_and(|inner| listed(HOME_SETTINGS, bytes_of(inner)))
            || listed(SETTINGS_NAMES, name)
            || name.starts_with(b".env.")
            || (name.starts_with(b".") && name.ends_with(b"_history"))
            || (ending == b"json" && names_account)
            || listed("env tfstate tfvars p12 pfx jks keystore kdbx kubeconfig", ending)
            || (self.has_key_name() && ending != b"pem");
        fits && !listed("example sample template dist defaults schema", ending)
    }

    fn has_key_name(&self) -> bool {
        listed("pem key ppk", self.ending) || (self.name.starts_with(b"id_") && self.ending.is_empty())
    }

    /// Whether one of these is near its start. What git tracks is a fixture, and no secret.
    fn holds(&self, marks: &[&str]) -> bool {
        let world = self.reader.world;
        let start = self.is_here.then(|| world.read(self.path, 4096)).flatten();
        start.is_some_and(|start| marks.iter().any(|mark| start.contains_str(mark))) && !world.is_tracked(self.path)
    }
}
