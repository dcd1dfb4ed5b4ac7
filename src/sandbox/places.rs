//! The usual places of caches, secrets and devices, as data. The rules' lists of secrets and caches count too.

use std::path::{Path, PathBuf};

use crate::clients::Client;
use crate::sys::Environment;

/// Below the home folder.
pub const MORE_SECRETS: &str = ".docker .config/glab-cli .config/containers .config/sops .oci .pki .mozilla .thunderbird \
    .librewolf .config/mozilla .config/google-chrome .config/google-chrome-beta .config/chromium .config/BraveSoftware \
    .config/microsoft-edge .config/vivaldi .config/opera snap/firefox snap/chromium .var/app .config/1Password \
    .config/Bitwarden .config/Slack .config/Signal .config/discord .Xauthority .bash_history .zsh_history \
    .psql_history .mysql_history .local/share/fish/fish_history";

/// Below the home folder, besides the rules' lists.
pub const MORE_CACHES: &str = ".cargo/.package-cache .cargo/.package-cache-mutate .cargo/.global-cache go/pkg \
    .gradle/daemon .gradle/native .gradle/wrapper .gradle/jdks .gradle/notifications .gradle/workers .gradle/.tmp \
    .m2/wrapper .cache/fontconfig .cache/gopls .cache/staticcheck .cache/virtualenv .local/share/virtualenv";

/// The caches that are made if the program is on `PATH`, since it could not make them itself.
pub const FIRST_CACHES: [(&str, &str); 12] = [
    ("npm", ".npm .cache/node-gyp .cache/node .cache/ms-playwright"),
    ("pnpm", ".local/share/pnpm/store .cache/pnpm"),
    ("yarn", ".cache/yarn .yarn/berry/cache"),
    ("cargo", ".cargo/registry .cargo/git"),
    ("python3", ".cache/pip .cache/pre-commit"),
    ("poetry", ".cache/pypoetry"),
    ("bun", ".bun/install/cache"),
    ("deno", ".cache/deno"),
    ("uv", ".cache/uv"),
    ("go", "go/pkg .cache/go-build"),
    ("mvn", ".m2/repository"),
    (
        "gradle",
        ".gradle/caches .gradle/daemon .gradle/native .gradle/wrapper .gradle/notifications .gradle/workers .gradle/.tmp",
    ),
];

/// Variables that move a place in the home folder.
const MOVED: [(&str, &str); 24] = [
    (".cache", "XDG_CACHE_HOME"),
    (".config", "XDG_CONFIG_HOME"),
    (".local/share", "XDG_DATA_HOME"),
    (".local/share/pnpm", "PNPM_HOME"),
    (".local/state", "XDG_STATE_HOME"),
    (".cargo", "CARGO_HOME"),
    (".npm", "npm_config_cache"),
    (".npm", "NPM_CONFIG_CACHE"),
    (".cache/pip", "PIP_CACHE_DIR"),
    (".cache/uv", "UV_CACHE_DIR"),
    ("go", "GOPATH"),
    ("go/pkg/mod", "GOMODCACHE"),
    (".cache/go-build", "GOCACHE"),
    (".gradle", "GRADLE_USER_HOME"),
    (".config/gh", "GH_CONFIG_DIR"),
    (".config/glab-cli", "GLAB_CONFIG_DIR"),
    (".docker", "DOCKER_CONFIG"),
    (".gnupg", "GNUPGHOME"),
    (".kube/config", "KUBECONFIG"),
    (".aws/credentials", "AWS_SHARED_CREDENTIALS_FILE"),
    (".azure", "AZURE_CONFIG_DIR"),
    (".config/gcloud", "CLOUDSDK_CONFIG"),
    (".config/gcloud/application_default_credentials.json", "GOOGLE_APPLICATION_CREDENTIALS"),
    (".Xauthority", "XAUTHORITY"),
];

/// All else in `/dev` is hidden, since root could read a whole disk there.
pub const DEVICES: &str = "/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /dev/ptmx /dev/pts /dev/dri \
    /dev/nvidiactl /dev/nvidia0 /dev/nvidia-uvm";

/// By which programs look up hosts and users.
pub const NAME_SERVICES: &str =
    "/run/nscd /var/run/nscd /run/systemd/resolve /run/systemd/userdb /var/lib/sss/pipes/nss";

/// Each place that these names stand for: in the home folder, and wherever a variable has moved it.
pub fn in_home<'a>(names: impl IntoIterator<Item = &'a str>, env: &Environment) -> Vec<PathBuf> {
    let clients = Client::all().flat_map(Client::movers).map(|(name, start)| (start, name));
    let moved: Vec<_> =
        MOVED.into_iter().chain(clients).filter_map(|(start, variable)| Some((start, env.path(variable)?))).collect();
    let places = |name: &str| -> Vec<PathBuf> {
        let elsewhere = moved.iter().filter_map(|(start, to)| Some(to.join(Path::new(name).strip_prefix(start).ok()?)));
        env.home()
            .map(|home| home.join(name))
            .into_iter()
            .chain(elsewhere)
            .map(|it| it.components().collect())
            .collect()
    };
    names.into_iter().flat_map(places).collect()
}
